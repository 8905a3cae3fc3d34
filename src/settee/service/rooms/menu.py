"""What a room chooses among, and how each item is shown."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from settee.catalogue.ages import suits_age
from settee.catalogue.filters import apply_filter
from settee.recommend import Recommender
from settee.service.rooms.room import Setup
from settee.support.arrays import Bools

_MOST_GENRES = 24


class Card(NamedTuple):
    item: str
    title: str
    facts: tuple[str, ...] = ()


def describe(rec: Recommender, setup: Setup, item: str) -> Card:
    if setup.is_list or item not in rec.data.items:
        return Card(item, item)
    row = rec.data.catalogue.row(rec.data.items.numbers[item], named=True)
    year, runtime = (_shown(row.get(column)) for column in ("year", "runtime"))
    genres = re.split(r"\s*[|,;]\s*", _shown(row.get("genres")))[:3]
    facts = (year, ", ".join(genres), runtime and f"{runtime} min")
    title = row["title"].removesuffix(f" ({year})")
    return Card(item, title, tuple(filter(None, facts)))


def offers(rec: Recommender, setup: Setup, item: str) -> bool:
    return item in (setup.entries or ()) if setup.is_list else item in rec.data.items


def genres(catalogue: pl.DataFrame) -> list[str]:
    """The commonest ones, by name."""
    if "genres" not in catalogue.columns:
        return []
    words = catalogue["genres"].cast(pl.String).str.extract_all(r"[^|,;]+").explode()
    counts = words.str.strip_chars().drop_nulls().value_counts(name="items")
    common = counts.sort("items", "genres", descending=True)["genres"].head(_MOST_GENRES)
    return sorted(genre for genre in common if genre[:1].isalnum())


def too_old(rec: Recommender, setup: Setup) -> Bools:
    """The items that are not known to suit the youngest viewer."""
    if setup.youngest is None or rec.age_limits is None:
        return np.zeros(len(rec.data.items), bool)
    return ~suits_age(rec.age_limits, setup.youngest)


def suitable(rec: Recommender, setup: Setup) -> Bools:
    """The items that pass the host's filters."""
    return apply_filter(rec.data.catalogue, setup.where)[0] & ~too_old(rec, setup)


def _shown(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value or "")
