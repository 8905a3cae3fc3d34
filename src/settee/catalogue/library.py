"""Which items a media server's library holds."""

import polars as pl

from settee.catalogue.availability import read_flags
from settee.support.arrays import Bools

IN_LIBRARY = "in_library"


def find_held(catalogue: pl.DataFrame) -> Bools | None:
    """Mark the items that the library holds now. None if no library is among the sources.

    >>> find_held(pl.DataFrame({"in_library": ["TRUE", "false", None]})).tolist()
    [True, False, False]
    """
    return read_flags(catalogue, IN_LIBRARY)
