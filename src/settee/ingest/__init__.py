"""From the files that people have to a Dataset, and back to tidy files.

files -> pages of cells -> a Sheet -> parts (tidy, grid or export) -> one scale and one catalogue
"""

from settee.ingest.reading import read, read_tables
from settee.ingest.streaming import read_upload, stream_groups
from settee.ingest.writing import check_output, csv_text, write_tables

__all__ = [
    "check_output",
    "csv_text",
    "read",
    "read_tables",
    "read_upload",
    "stream_groups",
    "write_tables",
]
