"""The worked examples, and random tables with many ties."""

import json
from pathlib import Path

from hypothesis import strategies as st

EXAMPLES = json.loads(Path(__file__).with_name("examples.json").read_text())


def table(name):
    given = EXAMPLES["tables"][name]
    return {
        who: dict(zip(given["items"], row, strict=True)) for who, row in given["ratings"].items()
    }


MASTHOFF, BLOG = table("masthoff"), table("blog")


@st.composite
def situations(draw):
    """Keywords for `decide`: a table, its scale and k, perhaps with weights and a past."""
    low, high, step = draw(st.sampled_from([(1, 5, 1), (1, 10, 1), (0, 1, 0.1), (-2, 2, 1)]))
    members, items = draw(st.integers(1, 5)), draw(st.integers(1, 8))
    rating = st.integers(0, round((high - low) / step)).map(lambda n: round(low + n * step, 1))
    ratings = {f"u{u}": {f"i{i}": draw(rating) for i in range(items)} for u in range(members)}
    order, past = draw(st.permutations(list(ratings["u0"]))), []
    for length in draw(st.lists(st.integers(1, 2), max_size=3)):
        if len(order) > length:
            past.append(order[:length])
            order = order[length:]
    weights = st.fixed_dictionaries(dict.fromkeys(ratings, st.integers(1, 3)))
    return {
        "table": ratings,
        "scale": (low, high),
        "k": draw(st.integers(1, items + 1)),
        "weights": draw(st.none() | weights),
        "past": past or None,
    }
