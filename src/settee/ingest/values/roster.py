"""The `people` rows that a reader makes up, so that someone with no rating is still a person.

Listing everyone would hide the check that a `people` file spells its names as the ratings do.
"""

import polars as pl

from settee.support.errors import plain


def unrated(everyone: pl.Series, rated: pl.Series) -> pl.DataFrame:
    return with_lookalikes(everyone.filter(~everyone.is_in(rated.unique().implode())), everyone)


def with_lookalikes(some: pl.Series, everyone: pl.Series) -> pl.DataFrame:
    """Ada and ADA in one source are two. Listed alone, either looks like a misspelling."""
    wanted = set(map(plain, some))
    names = everyone.drop_nulls().unique(maintain_order=True) if wanted else ()
    return pl.DataFrame({"person": [n for n in names if plain(n) in wanted]}, {"person": pl.String})
