"""The figures of docs/accuracy.md: `python -m benchmarks.accuracy DATA [STUDY ...]`.

DATA holds the public data sets, each in its own folder. Every figure comes from `settee.evaluate`.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

import settee
from settee.data import Dataset, Tables, extend

SEEDS = range(3)
TRENDING = tuple(f"trending:half_life={share}" for share in (0.01, 0.03, 0.1))
EASE = "ease:regularization=250"
RATINGS = {
    "ml-latest-small": ("coupled:relevant=4,disliked=2", "random:size=4"),
    "movietweetings": ("coupled:relevant=8,disliked=5", "random:size=4,ratings=10"),
}
CHOICES = {
    "camra2011": ("camra2011", "choice", 10),
    "mafengwo": ("mafengwo", "choice", 10),
    "weeplaces": ("weeplaces", "choice", 20),
    "weeplaces-unknown": ("weeplaces", "choice:drop_known=true", 20),
    "weeplaces-uncopied": ("weeplaces", "choice", 20),
}
FAMILIES = (
    "average,multiplicative,borda,least-misery,most-pleasure,"
    "average-without-misery,fairness,gfar,ep-fuzzda"
)


def on_next_ratings(folder: Path, models: tuple[str, ...] = (EASE, "popular")) -> pl.DataFrame:
    """Four cuts in time. The ratio is to whichever half-life of `trending` does best on them."""
    report = settee.evaluate(
        folder,
        RATINGS[folder.name][0],
        models=["auto", *TRENDING, *models],
        split="time:cuts=4",
        groups="random:size=4,ratings=5",
    )
    best = pl.col("ndcg").filter(pl.col("model").str.starts_with("trending")).max()
    board = report.leaderboard.with_columns(ndcg_ratio=pl.col("ndcg") / best)
    return board.select("model", "^ndcg(|_low|_high|_ratio)$", "disliked", "p")


def on_ratings(folder: Path, seed: int, models: tuple[str, ...] = ("popular",)) -> pl.DataFrame:
    """A random split, without times. NDCG and disliked picks are also given as ratios to EASE's."""
    protocol, groups = RATINGS[folder.name]
    report = settee.evaluate(
        folder, protocol, models=["auto", EASE, *models], split="random", groups=groups, seed=seed
    )
    scores = pl.col("ndcg", "disliked")
    is_ease = pl.col("model").str.starts_with("ease")
    return report.leaderboard.with_columns(
        (scores / scores.filter(is_ease).first()).name.suffix("_ratio"), seed=seed
    ).select("seed", "model", "^ndcg(|_low|_high|_ratio)$", "^disliked(|_ratio)$", "rmse", "p")


def without_sequel_rule(folder: Path) -> pl.DataFrame:
    """The default's runs above, with the titles erased: then no film is known to be a sequel."""
    data, (protocol, groups) = settee.read(folder), RATINGS[folder.name]
    untitled = replace(data, catalogue=data.catalogue.with_columns(title="item"))
    runs = [("time:cuts=4", "random:size=4,ratings=5", 0), *(("random", groups, n) for n in SEEDS)]
    boards = []
    for split, kind, seed in runs:
        report = settee.evaluate(
            untitled, protocol, models="auto", split=split, groups=kind, seed=seed
        )
        board = report.leaderboard.filter(model="auto")
        boards.append(board.select("ndcg", split=pl.lit(split), seed=seed))
    return pl.concat(boards)


def on_choices(data: Path, study: str, models: str = "auto,popular", seed: int = 0) -> pl.DataFrame:
    name, protocol, k = CHOICES[study]
    benchmark = settee.read(data / name)
    if study.endswith("uncopied"):
        benchmark = without_copies(benchmark)
    board = settee.evaluate(benchmark, protocol, models=models, k=k, seed=seed).leaderboard
    return board.select("model", "^(ndcg|recall)(|_low|_high)$")


def without_copies(data: Dataset) -> Dataset:
    """With no member's own row for anything that their group chose in the held-out tables."""
    held = pl.concat(data.table(name)["group", "item"] for name in ("validation", "test"))
    copies = held.join(data.table("groups"), "group")
    rows = data.table("ratings").with_row_index().join(copies, ["person", "item"], "anti")
    return replace(data, ratings=data.ratings.take(rows["index"].sort().to_numpy()))


def on_tourism(folder: Path, parts: int = 5) -> float:
    """How often the ranker's first item is a group's choice, having learned from other groups."""
    data = settee.read(folder)
    choices, hits = data.table("test"), 0.0
    for part in range(parts):
        held = np.arange(len(choices)) % parts == part
        others = Tables({"history": choices.filter(~held)["group", "item"]})
        fold = extend(replace(data, frames={"test": choices.filter(held)}), others)
        report = settee.evaluate(fold, "choice", models="auto", approaches="learned")
        hits += report.leaderboard["top"].item() * held.sum()
    return hits / len(choices)


def say_of_heavy_and_light(folder: Path, pairs: int = 200) -> tuple[float, float]:
    """How many of ten picks lie in each one's own top 30, for a heavy rater with a light one."""
    data = settee.read(folder)
    rec, rng = settee.fit(data), np.random.default_rng(0)
    by_activity = np.array_split(np.argsort(data.profiles.lengths, kind="stable"), 5)
    shared = []
    for pair in zip(*(rng.choice(by_activity[fifth], pairs) for fifth in (-1, 0)), strict=True):
        names = [data.people[person] for person in pair]
        seen = data.items.decode(data.profiles.take(np.array(pair)).items).to_list()
        picks = set(rec.recommend(names).items)
        own = (rec.recommend([name], k=30, exclude=seen).items for name in names)
        shared.append([len(picks.intersection(top)) for top in own])
    heavy, light = np.mean(shared, axis=0)
    return float(heavy), float(light)


def strategies(folder: Path) -> Iterator[pl.DataFrame]:
    protocol, _ = RATINGS[folder.name]
    for kind in ("random", "divergent"):
        report = settee.evaluate(
            folder,
            protocol,
            models="auto",
            strategies=FAMILIES,
            split="random",
            groups=f"{kind}:size=4",
        )
        columns = "strategy", "^ndcg(|_low|_high)$", "disliked", "zrecall", "p"
        yield report.leaderboard.select(*columns, groups=pl.lit(kind))


def run(data: Path, study: str) -> object:
    if study.startswith("next-"):
        return on_next_ratings(data / study.removeprefix("next-"))
    if study == "mafengwo":
        return pl.concat(on_choices(data, study, "auto", seed) for seed in range(4))
    if study in RATINGS:
        return pl.concat(on_ratings(data / study, seed) for seed in SEEDS)
    if study in CHOICES:
        return on_choices(data, study)
    if study == "tourism":
        return on_tourism(data / study)
    films = data / "ml-latest-small"
    if study == "sequels":
        return without_sequel_rule(films)
    return pl.concat(strategies(films)) if study == "strategies" else say_of_heavy_and_light(films)


def main(data: str, *studies: str) -> None:
    every = [
        *(f"next-{name}" for name in RATINGS),
        *RATINGS,
        "sequels",
        *CHOICES,
        "tourism",
        "equal-say",
        "strategies",
    ]
    if unknown := set(studies) - set(every):
        sys.exit(f"There is no study {min(unknown)}. Choose from {', '.join(every)}.")
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=160, float_precision=3):
        pl.Config.set_tbl_formatting("ASCII_MARKDOWN")
        for study in studies or every:
            print(study, run(Path(data), study), "", sep="\n", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
