"""A Dataset with a fitted model: the one way in for Python, the command line and the service."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self, TypeVar

import numpy as np
import polars as pl

from settee import bundle
from settee.catalogue.names import listed
from settee.data import Dataset
from settee.models import MODELS, Model, fit_scorer
from settee.models.default.ranker import enough_choices, fit_ranker, known_choices
from settee.recommend import many, single
from settee.recommend.approaches import check_approach
from settee.recommend.fitted import FittedModel
from settee.recommend.options import Names, RecommendOptions
from settee.recommend.request import Block, Request
from settee.results import Picks
from settee.strategies import Learned
from settee.support.arrays import Floats
from settee.support.errors import SetteeError, check_range
from settee.support.files import StrPath
from settee.support.stored import stored
from settee.support.threads import one_blas_thread, over_ranges

R = TypeVar("R")
_PEOPLE_AT_ONCE = 128


@stored("recommender")
@dataclass(frozen=True, eq=False, repr=False)
class Recommender(FittedModel):
    """Made by `settee.fit` or `settee.load`. It never changes, so threads can share one.

    Each call that asks for picks takes a `RecommendOptions` as `options`, or its fields as
    keywords: `strategy`, `among`, `exclude`, `where`, `guests`, `past` and the rest.
    """

    @classmethod
    def fit(cls, data: Dataset, model: str | Model, approach: str, seed: int) -> Self:
        """The work of `settee.fit`, which checks the arguments."""
        spec = MODELS.parse(model)
        # A benchmark's answers must not reach a model, or leave in a saved one.
        data = replace(data, frames={name: f for name, f in data.frames.items() if name != "test"})
        scorer = fit_scorer(spec, data, seed)
        return cls(data, MODELS.spec(spec), scorer, len(data.items), seed).using(approach)

    def recommend(
        self,
        group: Names,
        k: int | None = 10,
        *,
        options: RecommendOptions | None = None,
        **keywords: object,
    ) -> Picks:
        """The best `k` items for a list of people, or for one known group's id."""
        return self.recommend_through(group, 0, k, RecommendOptions.of(options, **keywords))

    def recommend_through(
        self, group: Names, offset: int, k: int | None, options: RecommendOptions
    ) -> Picks:
        """A page of `k` picks, with the `offset` that come before it."""
        _check_k(k)
        with one_blas_thread():
            return single.recommend(Request(self, options), group, k, offset)

    def recommend_many(
        self,
        groups: object,
        k: int | None = 10,
        *,
        on_error: many.OnError | None = None,
        options: RecommendOptions | None = None,
        **keywords: object,
    ) -> pl.DataFrame:
        """A frame `group, rank, item, score`.

        `groups` maps ids to members, lists known groups' ids, or is a frame `group, person`.
        A bad group does not stop the rest: it goes to `on_error(id, error)`, else into a warning.
        """
        _check_k(k)
        request = Request(self, RecommendOptions.of(options, **keywords))
        return many.recommend(request, groups, k, on_error)

    def plan(
        self,
        group: Names,
        start: str | datetime,
        end: str | datetime,
        *,
        options: RecommendOptions | None = None,
        **keywords: object,
    ) -> Picks:
        """Programmes from the guide that fill `start` to `end`, keeping the members level."""
        options = RecommendOptions.of(options, **keywords)
        if options.at is not None:
            raise SetteeError("A plan runs from its start to its end, and takes no `at`.")
        if options.strategy is None:  # the plan itself makes up for the past
            strategy = Learned.name if self.approach == "learned" else "average"
            options = replace(options, strategy=strategy)
        request = Request(self, options, self.schedule.between(start, end))
        with one_blas_thread():
            return single.plan(request, group)

    def predict(self, people: Names, items: Names, *, clip: bool = True) -> Floats:
        """Predicted ratings, pair by pair, on the data's scale. A known rating stays as it is."""
        who = np.array([self.data.people.number(p) for p in listed(people, "people")], np.intp)
        what = self.item_names.numbers(items)
        if len(who) != len(what) and 1 not in (len(who), len(what)):
            raise SetteeError(
                f"predict works pair by pair, but got {len(who):,} people and {len(what):,} items."
            )
        who, what = np.broadcast_arrays(who, what)
        order = np.argsort(who, kind="stable")
        distinct, firsts = np.unique(who[order], return_index=True)
        bounds = np.append(firsts, len(who))
        predicted = np.empty(len(who))

        def rate(start: int, stop: int) -> None:
            pairs = order[bounds[start] : bounds[stop]]
            columns, column = np.unique(what[pairs], return_inverse=True)
            ratings = self.scorers.ratings(self.data.profiles_of(distinct[start:stop]), columns)
            predicted[pairs] = ratings[np.searchsorted(distinct[start:stop], who[pairs]), column]

        over_ranges(rate, len(distinct), _PEOPLE_AT_ONCE)
        return self.data.scale.clip(predicted) if clip else predicted

    def save(self, path: StrPath) -> None:
        """Write a folder that `settee.load` opens. It holds the data, so keep it as private."""
        bundle.write(replace(self, rater=self.rating_predictor), path)

    def using(self, approach: str) -> Self:
        """The same fitted model under another approach. Only `learned` has more to fit."""
        check_approach(approach)
        rec = replace(self, asked_approach=approach)
        may_learn = approach == "learned" or (approach == "auto" and self.is_default)
        if self.ranker is not None or self.is_group_model or not may_learn:
            return rec
        validation, notes = known_choices(self.data)
        if approach == "auto" and not enough_choices(self.data, validation):
            return replace(rec, fit_notes=notes)
        if self.fitted_items < len(self.data.items):  # a ranker must know the model's items
            return rec.refit(self.data)
        ranker = fit_ranker(self.data, self.scorer, validation, self.seed)
        return replace(rec, ranker=ranker, fit_notes=(*notes, *ranker.notes))

    def with_data(self, data: Dataset) -> Self:
        """This model over `settee.data.extend(self.data, ...)`. New rows count with no refit."""
        scorer, rater = self.scorer.extended(data, self.fitted_items), self.rating_predictor
        rater = scorer if rater is self.scorer else rater.extended(data, self.fitted_items)
        ranker = self.ranker and self.ranker.extended(data)
        rec = replace(self, data=data, scorer=scorer, rater=rater, ranker=ranker)
        self.share_indexes(rec)
        return rec

    def refit(self, data: Dataset) -> Self:
        """The same model, approach and seed, fitted afresh."""
        return self.fit(data, self.model, self.asked_approach, self.seed)

    def over_panels(
        self,
        work: Callable[[Block], R],
        groups: object,
        *,
        on_error: many.OnError | None = None,
        options: RecommendOptions | None = None,
        **keywords: object,
    ) -> Iterator[R]:
        """Split `groups` into blocks, and yield `work(block)` for each, on every core.

        A bad group raises, unless `on_error` takes it.
        """
        request = Request(self, RecommendOptions.of(options, **keywords))
        return many.over_blocks(request, work, groups, on_error)

    def __repr__(self) -> str:
        return f"<Recommender: model {self.model}, approach {self.approach}, on {self.data!r}>"

    @property
    def notes(self) -> list[str]:
        """What was fitted and why."""
        chose = " (chosen by auto)" if self.asked_approach == "auto" else ""
        return [f"Model {self.model}, approach {self.approach}{chose}.", *self.fit_notes]


def _check_k(k: int | None) -> None:
    if k is not None:
        check_range("k", k, 1, whole=True)
