"""`decide`: `recommend` over a table of known ratings."""

from typing import Any, get_args

import numpy as np

from settee.recommend.known_ratings import KnownRatingsScorer, Missing
from settee.recommend.options import Names, RecommendOptions
from settee.recommend.recommender import Recommender
from settee.recommend.table import RatingTable
from settee.results import Picks
from settee.strategies import Strategy
from settee.support.errors import SetteeError, check_choice, quoted


def decide(
    table: object,
    strategy: str | Strategy | None = None,
    k: int | None = None,
    *,
    members: Names | None = None,
    missing: Missing = "estimate",
    options: RecommendOptions | None = None,
    **keywords: Any,
) -> Picks:
    """Choose from known ratings.

    >>> decide({"Emma": {"A": 3, "B": 8}, "Sara": {"A": 8, "B": 9}}, "borda").items
    ['B', 'A']

    Args:
        table: A path, a polars or pandas frame (a grid or rows), or {person: {item: rating}}.
        strategy: A name, `name:option=value`, or an object.
        k: How many picks; None ranks every item.
        members: Who is watching; by default, everyone in the table.
        missing: For an empty cell: `estimate` it, `drop` the item, or raise an `error`.
        keywords: Any field of `RecommendOptions`, and any keyword of `settee.read`: `scale`, the
            tables `people`, `relations` and `items`, and the options for reading a file.
    """
    asked = {name: keywords.pop(name) for name in RecommendOptions.names() if name in keywords}
    if strategy is not None:
        asked["strategy"] = strategy
    rec = from_table(table, missing=missing, **keywords)
    who = list(rec.data.people) if members is None else members
    return rec.recommend(who, k, options=options, **asked)


def from_table(table: object, *, missing: Missing = "estimate", **reading: Any) -> Recommender:
    """A Recommender that ranks by the ratings in `table`. The arguments are those of `decide`."""
    check_choice("way to treat empty cells", missing, get_args(Missing))
    rated = RatingTable.read(table, **reading)
    data = rated.to_dataset(reading.get("scale"))
    if missing == "error" and len(empty := np.argwhere(np.isnan(rated.ratings))):
        member, item = empty[0]
        raise SetteeError(
            f"{quoted(rated.members[member])} has not rated {quoted(rated.items[item])}. "
            'Fill in the cell, or set missing to "estimate" or "drop".'
        )
    scorer = KnownRatingsScorer(data.profiles, data.scale, missing)
    return Recommender(data, "known ratings", scorer, len(data.items), 0, "members", rater=scorer)
