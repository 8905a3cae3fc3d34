"""Which items a media server's library holds."""

import polars as pl

from settee.support.arrays import Bools

IN_LIBRARY = "in_library"


def find_held(catalogue: pl.DataFrame) -> Bools | None:
    """Mark the items that the library holds now. None if no library is among the sources.

    >>> find_held(pl.DataFrame({"in_library": ["TRUE", "false", None]})).tolist()
    [True, False, False]
    """
    if IN_LIBRARY not in catalogue.columns:
        return None
    marks = catalogue[IN_LIBRARY].cast(pl.String).str.to_lowercase()
    return marks.is_in(["true", "yes", "1"]).fill_null(False).to_numpy()
