"""IMDb's exports of ratings, the watchlist and other lists."""

import polars as pl

from settee.ingest.sources.base import ExportColumns, source, where
from settee.ingest.values.sheet import Sheet

# IMDb writes the title type in the language of the site.
_GAME = "game|videospiel|jeu|gioco|juego|jogo|गेम"


@source("IMDb", "Const", "Title", scale=(1, 10))
def ratings_or_list(sheet: Sheet) -> ExportColumns:
    def is_type(pattern: str) -> pl.Series:
        return sheet.text("Title Type").str.contains(f"(?i){pattern}")

    sheet.skip(
        is_type("pisod|pisód|folge|aflevering|एपिसोड"), "an episode (only whole series count)"
    )
    kind = where(is_type(_GAME), "game", where(is_type("s[eé]rie|सीरीज़"), "series", "film"))
    ids = sheet.text("Const")
    older = (name for name in sheet.headings if name.endswith(" rated") and name != "date rated")
    rating = sheet.ratings(sheet.first("Your Rating", "You rated", *older))  # or "Ada rated"
    return {
        "imdb": ids,
        "title": sheet.text("Title"),
        "also": sheet.text("Original Title"),
        "year": sheet.text("Year"),
        "kind": where(~is_type("mini"), kind, None),  # film sites list mini-series as films
        "genres": sheet.text("Genres").str.replace_all(", *", "|"),
        "runtime": sheet.numbers("Runtime", strict=False),
        "directors": sheet.text("Directors").str.replace_all(", *", "|"),
        "votes": sheet.numbers("Num Votes", strict=False),
        "public_rating": sheet.numbers("IMDb Rating", strict=False),
        "rating": rating,
        "time": sheet.times(sheet.first("Date Rated", "Created"), per=[ids]),
        "wanted": rating.is_null() & ("Position" in sheet),
    }
