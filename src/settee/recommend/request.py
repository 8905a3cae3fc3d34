"""Resolves a request's options against the data, and builds the panel for a block of groups."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl

from settee.data import NOBODY, Groups
from settee.data.groups import normalise_weights
from settee.recommend.adjustments import Adjustments, Sequels, trust_levels
from settee.recommend.approaches import APPROACHES, Predictions
from settee.recommend.exclusions import Exclusion, ExclusionRules
from settee.recommend.fitted import FittedModel
from settee.recommend.groups import GroupResolver, ResolvedGroup
from settee.recommend.item_filters import ItemFilters
from settee.recommend.options import Names, RecommendOptions
from settee.recommend.past import Past, shown_items
from settee.recommend.shortlist import UNPROMISING, Shortlister
from settee.strategies import LONG_TERM, STRATEGIES, Learned, Panel, Strategy
from settee.strategies.influence import GroupInfluence, parse_weights
from settee.strategies.satisfaction import Satisfaction
from settee.support.arrays import ALL, Bools, Floats, Ints
from settee.support.errors import unknown
from settee.support.lazy import lazy

_FILTERS = "among", "exclude", "where", "like", "at"


class GroupQuery(NamedTuple):
    """One of the groups in a request."""

    position: int
    id: str
    group: ResolvedGroup
    past: list[Ints]


@dataclass(frozen=True, eq=False)
class Block:
    """Groups of one size, ready for a strategy."""

    places: Ints  # each group's position in the request
    ids: list[str]
    groups: Groups
    panel: Panel
    items: Ints  # the item number of each of the panel's columns
    strategy: Strategy
    exclusions: list[Exclusion]
    adjustments: Adjustments | None
    youngest: Floats | None  # each group's lowest age, if any ages are known


class Request:
    """Checks the options once, so that any later error belongs to one group."""

    def __init__(
        self, fitted: FittedModel, options: RecommendOptions, airings: pl.DataFrame | None = None
    ) -> None:
        self.fitted, self.options = fitted, options
        self.approach = APPROACHES[fitted.approach]
        has_windows = fitted.indexes.availability.window is not None
        if options.at is not None and ("guide" in fitted.data.frames or not has_windows):
            airings = fitted.schedule.at(options.at)
        self.airings = airings
        self.resolver = GroupResolver(fitted, options.guests)
        self.past = Past(fitted.data, fitted.item_names, options.past)
        self.filters = ItemFilters(fitted, options, airings)
        self._rules = ExclusionRules(fitted, options, self.filters.watchlists)
        self.strategy = self._choose_strategy()
        self.weights = self._parse_weights()
        self._satisfaction = Satisfaction.parse(options.satisfaction)

    def query(self, position: int, name: str, members: Names) -> GroupQuery:
        group = self.resolver.resolve(members)
        return GroupQuery(position, name, group, self.past.evenings(name, group.known))

    def block(self, queries: Sequence[GroupQuery], k: int | None = None) -> Block:
        """The groups must have one size, and must all have a history or all have none.

        If only the best `k` are wanted, the panel may hold only a shortlist.
        """
        fitted, approach = self.fitted, self.approach
        names = np.array([query.group.names for query in queries], object)
        groups = self.resolver.block([query.group for query in queries])
        social = self._social(groups, names)
        if social.weights is not None:
            weights = normalise_weights(social.weights).astype(groups.members.ratings.dtype)
            groups = replace(groups, weights=weights)

        past = shown_items([query.past for query in queries])
        exclusions = list(self._rules.apply(groups, social.youngest, past))
        offered = np.ones((len(groups), len(fitted.data.items)), bool)
        for exclusion in exclusions:
            offered &= ~exclusion.mask
        scorers = fitted.scorers
        if not approach.members and not len(groups.history.items):
            scorers = replace(scorers, scorer=fitted.popularity)
        voices = approach.voices(groups, self.strategy, scorers.scorer.unrated_is_zero)
        adjustments = self._adjustments(groups, voices, offered, past)

        listed, by_ranker = self.filters.listed, isinstance(self.strategy, Learned)
        allowed, needed = offered & listed, listed.copy()
        finder = Shortlister.of(scorers, groups, voices, adjustments, by_ranker)
        if (shortlist := finder.shortlist(listed, k) if finder else None) is not None:
            exclusions.append(Exclusion(UNPROMISING, allowed ^ shortlist))
            allowed, needed = shortlist, np.logical_or.reduce(shortlist)
        if past is not None:  # moods and debts are worked out from these columns
            needed[past[past >= 0]] = True
        items = np.flatnonzero(needed)
        past = None if past is None else np.where(past >= 0, items.searchsorted(past), -1)
        columns = ALL if len(items) == len(needed) else items

        applied = adjustments
        if finder and columns is not ALL:
            applied = finder.restrict(needed, listed, shortlist)
        panel = Panel(
            Predictions(scorers, groups, voices, columns, approach.one_voice, applied),
            fitted.data.scale,
            voices.weights,
            allowed[:, columns],
            names,
            past=past,
            influence=social.influence,
            contagion=social.contagion,
            satisfaction=self._satisfaction,
            merged=approach.one_voice,
            unfiltered=None if past is None else self._unfiltered_panel(queries),
        )
        places = np.array([query.position for query in queries])
        ids = [query.id for query in queries]
        return Block(
            places,
            ids,
            groups,
            panel,
            items,
            self.strategy,
            exclusions,
            adjustments,
            social.youngest,
        )

    def _unfiltered_panel(self, queries: Sequence[GroupQuery]) -> Callable[[], Panel] | None:
        """How to build these groups' panel with none of tonight's filters, if there are any."""
        if all(getattr(self.options, name) is None for name in _FILTERS):
            return None

        @cache
        def build() -> Panel:
            return self._unfiltered.block(queries, k=1).panel

        return build

    @lazy
    def _unfiltered(self) -> "Request":
        request = Request(self.fitted, RecommendOptions.of(self.options, **dict.fromkeys(_FILTERS)))
        request.resolver = self.resolver  # it numbered the groups' guests
        return request

    def _adjustments(
        self, groups: Groups, voices: Groups, offered: Bools, past: Ints | None
    ) -> Adjustments | None:
        """Build the score adjustments, or None. Only `like` applies to non-default models."""
        fitted, filters, rules = self.fitted, self.filters, self._rules
        if not fitted.is_default:
            is_plain = filters.likeness is None or fitted.missing
            return None if is_plain else Adjustments(offered, likeness=filters.likeness)
        wanted = sequels = None
        if "watchlist" in fitted.data.frames:
            wanted = rules.wanted(groups)[groups.member_rows]
        later, earlier = fitted.indexes.sequels
        if len(later):
            sequels = Sequels(later, earlier, ~rules.seen_by_everyone(groups, past, earlier))
        sizes = voices.members.lengths[voices.member_rows]
        trust = trust_levels(sizes, fitted.indexes.has_thin_records)
        return Adjustments(offered, wanted, sequels, filters.likeness, trust, filters.scope)

    def _social(self, groups: Groups, names: np.ndarray) -> GroupInfluence:
        """The members' weights, influence and ages."""
        rule = self.weights if isinstance(self.weights, str) else None
        social = GroupInfluence()
        if rule is not None or self.fitted.data.frames.keys() & {"people", "relations"}:
            social = self.fitted.social_graph.for_groups(groups.people, rule)
        if isinstance(self.weights, dict):
            return social.with_weights(self.weights, names)
        return social

    def _choose_strategy(self) -> Strategy:
        given = self.options.strategy
        if given == Learned.name:
            return Learned()
        if given is not None:
            return STRATEGIES.parse(given)
        has_members = not (self.approach.one_voice or self.fitted.is_group_model)
        if self.options.past is not None and has_members:
            return STRATEGIES.parse(LONG_TERM)
        return Learned() if self.fitted.approach == "learned" else STRATEGIES.parse("average")

    def _parse_weights(self) -> dict[str, float] | str | None:
        weights = parse_weights(self.options.weights)
        if isinstance(weights, str):
            # Refuses a rule that the data cannot serve, before any group is blamed for it.
            self.fitted.social_graph.for_groups(np.array([[NOBODY]]), weights)
        elif strangers := [name for name in weights or () if not self.resolver.knows(name)]:
            raise unknown("person", strangers[0], self.fitted.data.people.numbers)
        return weights
