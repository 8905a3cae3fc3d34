"""Successive guides: a later one corrects what an earlier one said was on."""

import polars as pl

from settee.data import Tables
from settee.ingest.parsed import ParsedSource
from settee.viewing.tidy import outlasting, starting_during

_AIRING = ("channel", "start", "series")


def with_latest_guide(parts: list[ParsedSource]) -> list[ParsedSource]:
    kept, later = [], Tables()
    for part in reversed(parts):
        if "guide" in part.tables:
            part = _corrected(part, later["guide"]) if "guide" in later else part
            later += Tables({"guide": part.tables["guide"]})
        kept.append(part)
    return kept[::-1]


def _corrected(part: ParsedSource, later: pl.DataFrame) -> ParsedSource:
    """Without the programmes that are replaced, nor the ratings that an import drew from them."""
    guide = part.tables["guide"]
    standing = outlasting(guide, later)
    part = part.keep_rows("guide", standing, "a programme whose time a later guide fills")
    if "views" not in part.tables:
        return part
    cancelled = guide.join(pl.concat([standing, later]), _AIRING, "anti")
    tuned_in = starting_during(part.tables["views"], cancelled)
    moments = pl.concat([cancelled.select(_AIRING), tuned_in]).select(item="series", time="start")
    for name in ("ratings", "history"):
        if name in part.tables:
            rows = part.tables[name].join(moments, moments.columns, "anti", maintain_order="left")
            part = part.keep_rows(name, rows, "a rating from a programme that was replaced")
    return part
