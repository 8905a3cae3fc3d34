"""What the reader of a report should know about the data as a whole."""

import polars as pl

from settee.data import Tables
from settee.ingest.parsed import ParsedSource, people_in
from settee.ingest.schema.validation import TYPED_BY_HAND
from settee.support.errors import quoted

_MOST_PEOPLE_NOTED = 20


def lookalikes(tables: Tables) -> list[str]:
    """Ids such as Ada and ADA. They are two, but may have been meant as one."""
    if not 0 < len(tables.frames.get("ratings", ())) <= TYPED_BY_HAND:
        return []
    ratings, notes = tables["ratings"], []
    for column, kind in (("person", "people"), ("item", "items")):
        names = ratings[column].unique(maintain_order=True)
        folded = names.str.normalize("NFKC").str.to_lowercase().str.strip_chars(". ")
        if (twins := folded.filter(folded.is_duplicated())).len():
            first, second = map(quoted, names.filter(folded == twins[0])[:2])
            notes.append(f"{first} and {second} are two {kind}. If they are one, spell them alike.")
    return notes


def acquaintance(tables: Tables, parts: list[ParsedSource]) -> list[str]:
    """How much is known about each person who brought an export."""
    people = people_in([part.tables for part in parts if part.source or part.owner])
    if not 0 < len(people) <= _MOST_PEOPLE_NOTED:
        return []
    ratings, wishes = tables["ratings"], tables["watchlist"].unique()
    rows = ratings.filter(pl.col("person").is_in(people))
    raters = ratings.join(rows, "item", "semi").group_by("item").agg(n=pl.col("person").n_unique())
    rows = rows.group_by("person", "item").agg(pl.col("rating").max()).join(raters, "item")
    notes = []
    for person in people:
        own, wanted = rows.filter(person=person), len(wishes.filter(person=person))
        rated = own["rating"].count()
        notes.append(
            f"{person}: {rated:,} rated, {len(own) - rated:,} more seen, {wanted:,} on the "
            f"watchlist. Others have seen {(own['n'] > 1).sum():,} of those {len(own):,}."
        )
    return notes
