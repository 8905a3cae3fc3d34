"""File formats: from bytes or a frame to a `RawTable` of cells."""
