"""Small data sets with many ties, and the profiles to ask about."""

from dataclasses import replace

import numpy as np
import polars as pl
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from settee.data import NOBODY, Profiles, Scale, Tables, build

# One monkeypatch may serve all of a test's examples.
patched_once = settings(
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow]
)


def dataset(table, width=None, scale=(1, 5)):
    """From a list of `{item number: rating or None}`. All None means consumed rows."""
    rows = [(who, *cell) for who, row in enumerate(table) for cell in row.items()]
    schema = {"person": pl.Int64, "item": pl.Int64, "rating": pl.Float64}
    ratings = pl.DataFrame(rows, schema, orient="row")
    items = pl.DataFrame({"item": range(width or ratings["item"].max() + 1)})
    return build(Tables({"ratings": ratings, "items": items}, scale=Scale(*scale)))


@st.composite
def datasets(draw, ratings=(1, 2, 3, 4, 5, None)):
    width = draw(st.integers(1, 9))
    profile = st.dictionaries(st.integers(0, width - 1), st.sampled_from(ratings), min_size=1)
    table = draw(st.lists(profile, min_size=1, max_size=12))
    table[0][0] = ratings[0]
    return dataset(table, width)


def strangers(profiles):
    return replace(profiles, people=np.full(len(profiles), NOBODY))


def guest(ratings, width):
    items, values = np.array(list(ratings), int), np.array(list(ratings.values()), float)
    return Profiles.of(np.zeros(len(items), int), items, values, (1, width))


def askers(data):
    """Everyone; everyone as a guest; everyone with someone else's ratings; and an empty profile."""
    known = data.profiles
    changed = replace(known, people=np.roll(known.people, 1))
    return Profiles.stack([known, strangers(known), changed, guest({}, known.width)])


def dense(profiles, values, blank=0.0):
    matrix = np.full((len(profiles), profiles.width), blank)
    matrix[profiles.rows, profiles.items] = values
    return matrix
