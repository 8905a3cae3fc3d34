"""The ratings that rows run on. All but ml-latest-small are generated or simulated."""

import os
from pathlib import Path

import numpy as np

import settee
from settee.data import build
from settee.data.generated import generate
from settee.datasets.simulation import simulate
from settee.viewing import derive_ratings


def _movielens():
    folder = Path(os.environ.get("SETTEE_DATA", "data")) / "ml-latest-small"
    return settee.read(folder) if folder.is_dir() else None


SHAPES = {
    "5x20": lambda: build(generate(5, 20, 50)),
    "ml-latest-small": _movielens,
    "tv": lambda: build(derive_ratings(simulate(homes=1000, days=181, seed=0))),
    "1m": lambda: build(generate(6040, 3706, 1_000_000)),
    "10m": lambda: build(generate(70_000, 10_000, 10_000_000)),
    "sparse": lambda: build(generate(150_000, 100_000, 1_500_000)),
}


def write(name: str, folder: Path) -> bool:
    """Put a shape's ratings where `Shape` looks for them. False if its data is not here."""
    folder.mkdir()
    if name not in SHAPES:
        return True
    if (data := SHAPES[name]()) is None:
        return False
    person, item = (
        np.unique(numbers, return_inverse=True)[1].astype(np.int32)  # only those with ratings
        for numbers in (data.ratings.who, data.ratings.item)
    )
    np.savez(folder / "ratings.npz", person=person, item=item, rating=data.ratings.rating)
    np.save(folder / "scale.npy", [data.scale.low, data.scale.high])
    return True
