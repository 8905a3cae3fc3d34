"""A BoardGameGeek collection. A game may be listed once for each copy."""

import polars as pl

from settee.ingest.sources.base import ExportColumns, source, unless_zero
from settee.ingest.values.sheet import Sheet

_WISHES = ("wanttoplay", "wishlist", "want", "wanttobuy")
_DO_NOT_BUY = 5  # the lowest priority on a wishlist


@source("BoardGameGeek", "objectname", "objectid", "rating", scale=(1, 10))
def collection(sheet: Sheet) -> ExportColumns:
    def count(heading: str) -> pl.Series:
        return sheet.numbers(heading, strict=False).replace(0, None)

    sheet.skip(sheet.text("itemtype").str.to_lowercase() == "expansion", "an expansion")
    wishes = {heading: count(heading).is_not_null() for heading in _WISHES}
    wishes["wishlist"] &= count("wishlistpriority").ne_missing(_DO_NOT_BUY)
    rating = unless_zero(sheet, "rating")
    return {
        "own": "boardgamegeek " + sheet.text("objectid"),
        "title": sheet.text("originalname").fill_null(sheet.text("objectname")),
        "also": sheet.text("objectname"),
        "year": sheet.text("yearpublished"),
        "kind": "game",
        "min_players": count("minplayers"),
        "max_players": count("maxplayers"),
        "runtime": count("playingtime"),
        "rating": rating,
        "seen": rating.is_not_null() | count("numplays").is_not_null(),
        "wanted": pl.DataFrame(wishes).max_horizontal(),
    }
