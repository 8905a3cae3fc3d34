"""Contract tests for your own models and strategies."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from numpy.testing import assert_allclose, assert_equal

from settee.data import NOBODY, Dataset, Profiles, Scale, Tables, build
from settee.data.generated import generate
from settee.ingest import read
from settee.models import MODELS, Model, Scorer, fit_scorer
from settee.models.default.contract import check_feature
from settee.models.default.group_batch import empty_rows
from settee.models.group_models import GroupModelScorer, GroupRanker
from settee.recommend import fit
from settee.strategies.contract import check_strategy
from settee.support.arrays import Floats
from settee.support.files import StrPath

__all__ = ["check_feature", "check_model", "check_strategy"]


def check_model(model: str | Model, data: Dataset | StrPath | None = None) -> None:
    """Raise an AssertionError that says how `model` breaks the contract, if it does.

    It is tried on `data`, or else on small generated data sets that cover the edge cases. A group
    model, which has `score_groups`, is also asked about listed groups, unlisted ones and guests.

    >>> check_model("popular")
    """
    options = MODELS.parse(model)
    data = data if isinstance(data, Dataset | None) else read(data)
    for label, sample in _samples() if data is None else [("your data", data)]:
        try:
            _check_scorer(options, sample)
            _check_picks(options, sample)
        except Exception as error:
            error.add_note(f"While checking {MODELS.spec(options)} on {label}.")
            raise


def _samples() -> Iterator[tuple[str, Dataset]]:
    tables = generate(people=30, items=40, ratings=300)
    rows, rating = tables["ratings"], pl.col("rating")

    def of(ratings: pl.DataFrame, **kind: Any) -> Dataset:
        return build(Tables({**_with_groups(ratings), "items": tables["items"]}, **kind))

    yield "ratings", of(rows)
    yield "consumed rows", of(rows.drop("rating"))
    yield "viewing shares", of(rows.with_columns(rating / 5), feedback="viewing")
    yield "a scale through zero", of(rows.with_columns(50 * (rating - 3)), scale=Scale(-100, 100))
    yield "items seen but unrated", of(rows.with_columns(pl.when(rating != 3).then(rating)))
    yield "ratings all alike", of(rows.with_columns(rating=4))
    yield "one person", of(rows.filter(person="1"))
    yield "one person and one item", build(Tables(_with_groups(rows.head(1))))


def _with_groups(ratings: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """Put the people in pairs, and give each pair a few of its members' rows as its history."""
    rows = ratings.with_columns(group=pl.format("g{}", pl.col("person").cast(int) // 2))
    history = rows.drop("person").gather_every(10)
    groups = rows.select("group", "person").unique(maintain_order=True)
    return {"ratings": ratings, "groups": groups, "history": history}


def _check_scorer(model: Model, data: Dataset) -> None:
    scorer = fit_scorer(model, data, seed=0)
    known = data.profiles.take(np.arange(min(len(data.people), 8)))
    guests = replace(known, people=np.full(len(known), NOBODY))
    profiles = Profiles.stack([known, guests, empty_rows(1, len(data.items))])
    for array in (profiles.starts, profiles.items, profiles.ratings, profiles.people):
        array.flags.writeable = False

    scores = _checked(scorer.score(profiles), profiles)
    same = partial(assert_allclose, rtol=1e-4, atol=1e-4 * abs(scores).max())
    second = scorer.score(profiles)
    same(second, scores, err_msg="Two calls give different scores. Is dropout still on?")
    second.fill(np.nan)
    same(scorer.score(profiles), scores, err_msg="Each call must give a new array.")
    some = np.arange(len(data.items))[::-3]
    same(scorer.score(profiles, some), scores[:, some], err_msg="Scores depend on `items`.")
    alone = [profiles.take(np.array([row])) for row in range(len(profiles))]
    same(np.vstack([*map(scorer.score, alone)]), scores, err_msg="Scores depend on the batch.")
    with ThreadPoolExecutor(4) as pool:
        at_once = np.vstack([*pool.map(scorer.score, alone)])
    same(at_once, scores, err_msg="Scores differ when several threads ask at once.")
    if (ratings := scorer.rate(profiles)) is not None:
        _checked(ratings, profiles)
    if (blended := _blend_evenly(scorer, profiles)) is not None:
        same(blended[0], scores.mean(axis=0), err_msg="blend must equal mix @ score.")
    again = fit_scorer(model, data, seed=0).score(profiles)
    same(again, scores, err_msg="The same seed must give the same scores. Does fit start afresh?")
    if isinstance(scorer, GroupModelScorer):
        _check_groups(scorer.ranker, data)


def _check_groups(ranker: GroupRanker, data: Dataset) -> None:
    """Ask about listed groups, then the same people with no id, then with a guest among them."""
    sizes = data.membership.sizes
    listed = np.flatnonzero(sizes == sizes.max(initial=1))[:8]
    people = np.array([data.membership[group] for group in listed] or [np.zeros(1, int)])
    hosts = np.column_stack([people[:, 1:], np.full(len(people), len(data.people))])
    people = np.vstack([people, people, hosts])
    known = np.append(listed, np.full(len(people) - len(listed), NOBODY))

    def score(rows: slice) -> Floats:
        guest = empty_rows(1, len(data.items))
        return ranker.score(data.block(people[rows], known[rows], guest))

    scores, alone = score(slice(None)), [slice(row, row + 1) for row in range(len(people))]
    same = partial(assert_allclose, rtol=1e-4, atol=1e-4 * abs(scores).max())
    same(np.vstack([*map(score, alone)]), scores, err_msg="A group's scores depend on the batch.")
    with ThreadPoolExecutor(4) as pool:
        at_once = np.vstack([*pool.map(score, alone)])
    same(at_once, scores, err_msg="A group's scores differ when several threads ask at once.")


def _checked(scores: Floats, profiles: Profiles) -> Floats:
    assert_equal(scores.shape, (len(profiles), profiles.width), "Give profiles x items.")
    assert_equal(scores.dtype, np.float32, "Give single precision.")
    assert_equal(np.isfinite(scores).all(), True, "Give finite numbers.")
    return scores.copy()


def _blend_evenly(scorer: Scorer, profiles: Profiles) -> Floats | None:
    from scipy.sparse import csr_array

    mix = csr_array(np.full((1, len(profiles)), 1 / len(profiles), np.float32))
    return scorer.blend(profiles, mix)


def _check_picks(model: Model, data: Dataset) -> None:
    rec = fit(data, model=model, approach="members")
    picks = rec.recommend(list(data.people)[:3], k=3, hide_seen="none")
    assert_equal(len(picks.items), min(3, len(data.items)), "A group must get its picks.")
