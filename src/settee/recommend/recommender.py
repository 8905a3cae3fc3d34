"""A Dataset with a fitted model: the one way in for Python, the command line and the service."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar, Unpack

import numpy as np
import polars as pl

from settee import bundle
from settee.catalogue.ages import age_limits
from settee.catalogue.names import ItemNames, listed
from settee.data import Dataset
from settee.models import MODELS, Scorer, fallback_ratings
from settee.models.default.ranker import Ranker, enough_choices, fit_ranker, known_choices
from settee.recommend import many
from settee.recommend.approaches import Judges, check_approach
from settee.recommend.context import Context
from settee.recommend.new_items import grown
from settee.recommend.request import Block, Options, Request
from settee.recommend.similarity import Likeness
from settee.results import Picks
from settee.strategies import Learned, Strategy
from settee.strategies.influence import SocialGraph
from settee.support.arrays import Floats
from settee.support.errors import (
    SetteeError,
    check_range,
)
from settee.support.files import StrPath
from settee.support.lazy import lazy
from settee.support.stored import stored
from settee.support.threads import one_blas_thread, over_ranges
from settee.viewing import Schedule

R = TypeVar("R")
_PEOPLE_AT_ONCE = 128


@stored("recommender")
@dataclass(frozen=True, eq=False, repr=False)
class Recommender:
    """Made by `settee.fit` or `settee.load`. It never changes, so threads can share one."""

    data: Dataset
    model: str
    scorer: Scorer
    fitted_items: int
    seed: int
    asked_approach: str = "auto"
    ranker: Ranker | None = None
    fit_notes: tuple[str, ...] = ()
    rater: Scorer | None = None  # None until ratings are first needed

    def recommend(
        self,
        group: str | int | Iterable[str | int],
        k: int | None = 10,
        *,
        strategy: str | Strategy | None = None,
        among: Any = None,
        exclude: Any = None,
        where: Any = None,
        at: Any = None,
        hide_seen: str | None = None,
        weights: Mapping[Any, float] | str | None = None,
        guests: Mapping[Any, Any] | None = None,
        past: Any = None,
        satisfaction: Any = None,
        private: bool = False,
    ) -> Picks:
        """The best `k` items for a list of people, or for one known group's id.

        Args:
            strategy: How to combine the members. By default the learned ranker where there is
                one, else average; with `past`, the best long-term rule.
            among: The only candidates; or "any-watchlist" or "all-watchlists".
            exclude: Items never to offer.
            where: Conditions on catalogue columns, such as "year>=1990,genres=Comedy|Drama".
            at: A time, or "now": offer only what is on air then.
            hide_seen: Hide what "any" member has seen, or "all" have, or "none". The default is
                "any", and "none" for series from viewing logs.
            weights: `{person: number}`, where others count 1; or "roles" or "activity".
            guests: `{name: {item: rating}}` for new people, who join the group with no refit.
            past: Earlier evenings, each a list of items; or "history", the group's own.
            satisfaction: The options of the satisfaction model, such as `{"decay": 0.5}`.
            private: Keep every member's ratings out of the result.
        """
        _check_k(k)
        options = Options(
            strategy=strategy,
            among=among,
            exclude=exclude,
            where=where,
            at=at,
            hide_seen=hide_seen,
            weights=weights,
            guests=guests,
            past=past,
            satisfaction=satisfaction,
        )
        with one_blas_thread():
            return Context.of(Request(self, options), group).picks(k, private)

    def recommend_many(
        self,
        groups: Any,
        k: int | None = 10,
        *,
        on_error: many.OnError | None = None,
        **options: Unpack[Options],
    ) -> pl.DataFrame:
        """A frame `group, rank, item, score`, with the options of `recommend`.

        `groups` maps ids to members, lists known groups' ids, or is a frame `group, person`.
        A bad group does not stop the rest: it goes to `on_error(id, error)`, else into a warning.
        `past` may also map each group's id to its own evenings.
        """
        _check_k(k)
        return many.recommend(Request(self, options), groups, k, on_error)

    def plan(
        self, group: Any, start: Any, end: Any, *, private: bool = False, **options: Unpack[Options]
    ) -> Picks:
        """Programmes from the guide that fill `start` to `end`, keeping the members level."""
        if options.get("at") is not None:
            raise SetteeError("A plan runs from its start to its end, and takes no `at`.")
        if options.get("strategy") is None:  # the plan itself makes up for the past
            options["strategy"] = Learned() if self.approach == "learned" else "average"
        request = Request(self, options, self.schedule.between(start, end))
        with one_blas_thread():
            return Context.of(request, group).planned(private)

    def predict(self, people: Any, items: Any, *, clip: bool = True) -> Floats:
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
            ratings = self.judges.ratings(self.data.profiles.take(distinct[start:stop]), columns)
            predicted[pairs] = ratings[np.searchsorted(distinct[start:stop], who[pairs]), column]

        over_ranges(rate, len(distinct), _PEOPLE_AT_ONCE)
        return self.data.scale.clip(predicted) if clip else predicted

    def save(self, path: StrPath) -> None:
        """Write a folder that `settee.load` opens. It holds the data, so keep it as private."""
        bundle.write(replace(self, rater=self._rater), path)

    def using(self, approach: str) -> "Recommender":
        """The same fitted model under another approach. Only `learned` has more to fit."""
        check_approach(approach)
        rec = replace(self, asked_approach=approach)
        is_default = self.model.partition(":")[0] == "auto"
        may_learn = approach == "learned" or (approach == "auto" and is_default)
        if self.ranker is not None or not may_learn:
            return rec
        validation, notes = known_choices(self.data)
        if approach == "auto" and not enough_choices(self.data, validation):
            return replace(rec, fit_notes=notes)
        if self.fitted_items < len(self.data.items):  # a ranker must know the model's items
            return rec.refit(self.data)
        ranker = fit_ranker(self.data, self.scorer, validation, self.seed)
        return replace(rec, ranker=ranker, fit_notes=(*notes, *ranker.notes))

    def with_data(self, data: Dataset) -> "Recommender":
        """This model over `settee.data.extend(self.data, ...)`. New rows count with no refit."""
        return replace(self, data=data, rater=self._rater)

    def refit(self, data: Dataset) -> "Recommender":
        """The same model, approach and seed, fitted afresh."""
        from settee.recommend.fitting import fit

        return fit(data, model=self.model, approach=self.asked_approach, seed=self.seed)

    def over_panels(
        self,
        work: Callable[[Block], R],
        groups: Any,
        *,
        on_error: many.OnError | None = None,
        **options: Unpack[Options],
    ) -> Iterator[R]:
        """`work(block)` for blocks that cover `groups`, on every core.

        A bad group raises, unless `on_error` takes it.
        """
        return many.over_blocks(Request(self, options), work, groups, on_error)

    def __repr__(self) -> str:
        return f"<Recommender: model {self.model}, approach {self.approach}, on {self.data!r}>"

    @property
    def approach(self) -> str:
        """The approach in use: what `auto` chose, if it was left to choose."""
        if self.asked_approach != "auto":
            return self.asked_approach
        if self.ranker is not None:
            return "learned"
        return "members+history" if len(self.data.history) else "members"

    @property
    def notes(self) -> list[str]:
        """What was fitted and why."""
        chose = " (chosen by auto)" if self.asked_approach == "auto" else ""
        return [f"Model {self.model}, approach {self.approach}{chose}.", *self.fit_notes]

    @property
    def judges(self) -> Judges:
        ranker = self.ranker if self.approach == "learned" else None
        judges = Judges(self.scorer, lambda: self._rater, ranker)
        return grown(judges, self.fitted_items, len(self.data.items))

    @lazy
    def popularity(self) -> Scorer:
        """What ranks for a group that has no voice at all."""
        return MODELS.parse("popular").fit(self.data)

    @lazy
    def item_names(self) -> ItemNames:
        return ItemNames(self.data)

    @lazy
    def likeness(self) -> Likeness:
        return Likeness(self.data)

    @lazy
    def social_graph(self) -> SocialGraph:
        return SocialGraph.of(self.data)

    @lazy
    def age_limits(self) -> Floats | None:
        return age_limits(self.data.catalogue)

    @lazy
    def schedule(self) -> Schedule:
        return Schedule.of(self.data)

    @lazy
    def _rater(self) -> Scorer:
        return self.rater or fallback_ratings(self.data, self.scorer)


def _check_k(k: int | None) -> None:
    if k is not None:
        check_range("k", k, 1, whole=True)
