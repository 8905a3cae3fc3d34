"""Small data with a planted structure."""

from dataclasses import replace

import numpy as np
import polars as pl

from settee.data import Profiles, Tables, build

COLUMNS = {
    "ratings": ["person", "item", "rating", "time"],
    "history": ["group", "item", "rating", "time"],
    "groups": ["group", "person"],
    "items": ["item", "genres", "year"],
}


def dataset(**tables):
    frames = {
        name: pl.DataFrame(rows, COLUMNS[name][: len(rows[0])], orient="row")
        for name, rows in tables.items()
    }
    return build(Tables(frames))


def guests(data, *people):
    """Profiles from mappings of item id to rating."""
    cells = [
        (row, data.items.number(item), rating)
        for row, ratings in enumerate(people)
        for item, rating in ratings.items()
    ]
    rows, items, ratings = np.array(cells, float).reshape(-1, 3).T
    return Profiles.of(rows.astype(int), items, ratings, (len(people), len(data.items)))


def camps(rng, people=240, each=8):
    """Person p is in camp p % 4, and has consumed some of the 25 items that camp likes."""
    return [
        (f"p{p}", f"{p % 4}-{item}")
        for p in range(people)
        for item in rng.choice(25, each, replace=False)
    ]


def camp_of(data):
    return np.array([int(item[0]) for item in data.items])


def block(data, members, known=-1, weights=None):
    groups = data.block(np.array([[data.people.number(p) for p in members]]), np.array([known]))
    return groups if weights is None else replace(groups, weights=np.array([weights], np.float32))
