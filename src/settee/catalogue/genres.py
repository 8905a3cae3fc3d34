"""Genres: splitting cells such as `Comedy|Drama`, and recognising those for children."""

import polars as pl

from settee.support.arrays import Bools

_SYNONYMS = {"animated": "animation", "sciencefiction": "scifi", "noir": "filmnoir"}
_YOUNG = (
    "child(ren)?['’]?s?|kids?|family|kinder(en)?|familie|famille|familial|enfants?|jeunesse"  # noqa: RUF001
    "|familia|família|familiar|infantil|famiglia|bambini|barn|familj|familijny|preschool"
)
# The whole genre must say so: a family drama is about a family, not for one.
_FOR_CHILDREN = rf"(?i)^({_YOUNG})(\W*({_YOUNG}|and|youth|films?|movies?|tv|series|programme?s?))*$"


def split_genres(cells: pl.Series) -> pl.Series:
    """Split each cell at `|`, `,` and `;` into a list of trimmed names. An empty cell gives [].

    >>> split_genres(pl.Series(["Comedy|Drama", " War, Film-Noir ", None])).to_list()
    [['Comedy', 'Drama'], ['War', 'Film-Noir'], []]
    """
    return _as_text(cells).fill_null("").str.extract_all(r"[^|,;\s](?:[^|,;]*[^|,;\s])?")


def item_genres(catalogue: pl.DataFrame) -> pl.Series:
    """List each item's genres. The lists are empty if the catalogue has no `genres` column."""
    return split_genres(_cells(catalogue))


def unite_genres(rows: pl.DataFrame) -> pl.Series:
    """Give the rows that describe one `item` all their genres, in one spelling each.

    >>> rows = {"item": [1, 1], "genres": ["Animation|Children", "Animated|Comedy"]}
    >>> unite_genres(pl.DataFrame(rows))[1]
    'Animation|Children|Comedy'
    """
    genre = pl.col("genres")
    listed = rows.select("item", genres=item_genres(rows)).explode("genres").drop_nulls()
    meaning = genre.str.to_lowercase().str.replace_all(r"\W", "").replace(_SYNONYMS)
    listed = listed.with_columns(genre.first().over(meaning)).unique(maintain_order=True)
    united = listed.group_by("item").agg(genre.str.join("|"))
    return rows.select("item").join(united, "item", "left", maintain_order="left")["genres"]


def has_genres(catalogue: pl.DataFrame) -> bool:
    return bool(split_genres(_cells(catalogue).unique()).list.len().sum())


def is_for_children(catalogue: pl.DataFrame) -> Bools:
    """Mark the items with a children's or family genre. Animation is not one."""
    cells = _cells(catalogue)
    distinct = cells.unique()
    suits = split_genres(distinct).list.eval(pl.element().str.contains(_FOR_CHILDREN)).list.any()
    return cells.is_in(distinct.filter(suits).implode()).fill_null(False).to_numpy()


def _cells(catalogue: pl.DataFrame) -> pl.Series:
    missing = pl.Series("genres", dtype=pl.String).clear(len(catalogue))
    return _as_text(catalogue.get_column("genres", default=missing))


def _as_text(cells: pl.Series) -> pl.Series:
    is_list = isinstance(cells.dtype, pl.List)
    return cells.cast(pl.List(pl.String)).list.join("|") if is_list else cells.cast(pl.String)
