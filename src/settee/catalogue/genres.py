"""Split catalogue cells that hold several values, such as the genres in `Comedy|Drama`."""

import polars as pl


def split_genres(cells: pl.Series) -> pl.Series:
    """Split each cell at `|`, `,` and `;` into a list of trimmed names. An empty cell gives [].

    >>> split_genres(pl.Series(["Comedy|Drama", " War, Film-Noir ", None])).to_list()
    [['Comedy', 'Drama'], ['War', 'Film-Noir'], []]
    """
    if isinstance(cells.dtype, pl.List):
        cells = cells.cast(pl.List(pl.String)).list.join("|")
    return cells.cast(pl.String).fill_null("").str.extract_all(r"[^|,;\s](?:[^|,;]*[^|,;\s])?")


def item_genres(catalogue: pl.DataFrame) -> pl.Series:
    """List each item's genres. The lists are empty if the catalogue has no `genres` column."""
    missing = pl.Series("genres", dtype=pl.String).clear(len(catalogue))
    return split_genres(catalogue.get_column("genres", default=missing))
