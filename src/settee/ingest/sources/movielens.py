"""The MovieLens releases, MovieTweetings, and one person's export from movielens.org."""

import polars as pl

from settee.ingest.formats.delimited import DIALECTS, Dialect
from settee.ingest.sources.base import ExportColumns, source
from settee.ingest.values.sheet import Sheet

_RATINGS = ("user", "item", "rating", "timestamp")
_GENRES = (
    "Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy Film-Noir "
    "Horror Musical Mystery Romance Sci-Fi Thriller War Western"
)
_FLAGS = ("", "", "", "", *_GENRES.split())  # two dates, an address and "unknown" come first
DIALECTS += [
    Dialect("::", False, r"[^:,;\t]+::[^:]+::[\d.]+::\d+\s*$", _RATINGS),
    *(Dialect(m, False, rf"\d+{m}\d+{m}[\d.]+{m}\d{{9,}}\s*$", _RATINGS) for m in "\t,"),
    Dialect("::", False, r"\d+::.+::", ("movie", "title", "genres")),
    Dialect("|", False, r"\d+\|.*(\|[01]){19}\s*$", ("movie", "title", *_FLAGS)),
]


def as_films(items: pl.DataFrame) -> pl.DataFrame:
    """Put a release's genres in one column, and write its IMDb ids in full."""
    flags = {genre: genre.lower() for genre in _GENRES.split() if genre.lower() in items.columns}
    if len(flags) == len(_GENRES.split()):
        named = [
            pl.when(pl.col(flag).cast(pl.String) == "1").then(pl.lit(genre))
            for genre, flag in flags.items()
        ]
        genres = pl.concat_str(named, separator="|", ignore_nulls=True).replace("", None)
        items = items.with_columns(genres=genres).drop(flags.values())
    ids = items["item"]
    # MovieTweetings' ids are IMDb's, and a few of them have lost their zeros.
    is_full = ids.str.contains(r"^\d{7,8}$")
    if (
        ids.str.contains(r"^\d+$").all()
        and 2 * is_full.sum() > len(ids)
        and ids.str.starts_with("0").any()
    ):
        items = items.with_columns(imdb="item")
    if "imdb" in items.columns:
        items = items.with_columns(pl.col("imdb").str.zfill(7).str.replace(r"^(\d+)$", "tt$1"))
    return items if "kind" in items.columns else items.with_columns(kind=pl.lit("film"))


@source("MovieLens", "movie_id", "imdb_id", "average_rating", "title", scale=(0.5, 5))
def personal_export(sheet: Sheet) -> ExportColumns:
    sheet.skip(sheet.numbers("rating") < 0, "hidden, not rated")
    return {
        "imdb": sheet.text("imdb_id"),
        "tmdb": sheet.text("tmdb_id"),
        "title": sheet.text("title"),
        "kind": "film",
        "rating": sheet.ratings("rating"),
        "wanted": "rating" not in sheet,
    }
