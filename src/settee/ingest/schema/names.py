"""People's and items' names: variant spellings, and people who have no rating."""

import polars as pl

from settee.support.errors import plain

TYPED_BY_HAND = 20_000  # rows or cells, at most
_GENERATED = r"[a-z][A-Z]|\pL\d|\d\pL|_"


def fold_case(names: pl.Series) -> pl.Series:
    """Convert to lower case, without full stops or spaces at either end."""
    return names.str.normalize("NFKC").str.to_lowercase().str.strip_chars(". ")


def unify(names: pl.Series) -> pl.Series:
    """Give one spelling to typed names that differ in case or a full stop. Codes stay exact.

    >>> unify(pl.Series(["ADA", "Ada.", "Ada", "bo"])).to_list()
    ['Ada', 'Ada', 'Ada', 'bo']
    """
    spellings = names.drop_nulls().unique(maintain_order=True)
    folded = fold_case(spellings)
    if folded.is_unique().all() or 4 * spellings.str.contains(_GENERATED).sum() > len(spellings):
        return names
    name = pl.col("name")
    best = name.sort_by(
        ~name.str.contains(r"^\p{Lu}.*\p{Ll}"), name.str.len_chars(), maintain_order=True
    )
    rows = pl.DataFrame({"name": spellings, "key": folded})
    return names.replace(spellings, rows.select(best.first().over("key")).to_series())


def list_unrated(everyone: pl.Series, rated: pl.Series) -> pl.DataFrame:
    """Make `people` rows for those with no rating, so that they are still people.

    Listing everyone would defeat the check that a `people` file spells names as the ratings do.
    """
    return with_lookalikes(everyone.filter(~everyone.is_in(rated.unique().implode())), everyone)


def with_lookalikes(some: pl.Series, everyone: pl.Series) -> pl.DataFrame:
    """Add each person's lookalikes, such as 7 for 007: alone, one looks like a misspelling."""
    wanted = set(map(plain, some))
    names = everyone.drop_nulls().unique(maintain_order=True) if wanted else ()
    return pl.DataFrame({"person": [n for n in names if plain(n) in wanted]}, {"person": pl.String})
