"""One request's options, and the panels that they give for blocks of groups."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict

import numpy as np
import polars as pl

from settee.data import NOBODY, Groups
from settee.recommend.approaches import APPROACHES, Predictions
from settee.recommend.candidates import Candidates
from settee.recommend.groups import Party, Roster, each_group
from settee.recommend.past import Past, PastEvening
from settee.strategies import LONG_TERM, STRATEGIES, Learned, Panel, Strategy
from settee.strategies.influence import parse_weights
from settee.strategies.satisfaction import Satisfaction
from settee.support.arrays import ALL, Floats, Ints
from settee.support.errors import SetteeError, check_choice, unknown
from settee.support.threads import thread_count

if TYPE_CHECKING:
    from settee.recommend.recommender import Recommender

_BLOCK_BYTES = 8 * 2**20  # of one groups x voices x items array
_FEWEST_TO_SPLIT = 16


class Options(TypedDict, total=False):
    """The keywords of `Recommender.recommend`, which explains them."""

    strategy: Any
    among: Any
    exclude: Any
    where: Any
    at: Any
    hide_seen: str | None
    weights: Any
    guests: Any
    past: Any
    satisfaction: Any


class Entry(NamedTuple):
    place: int
    id: str
    party: Party
    evenings: list[PastEvening]


@dataclass(frozen=True, eq=False)
class Block:
    """Groups of one size, ready for a strategy."""

    places: Ints  # where each group stands in the request
    ids: list[str]
    groups: Groups
    panel: Panel
    items: Ints  # the item number of each of the panel's columns
    strategy: Strategy
    youngest: Floats | None


class Request:
    """Options are checked here once, so that a later error belongs to one group."""

    def __init__(
        self, rec: "Recommender", options: Options, airings: pl.DataFrame | None = None
    ) -> None:
        for name in options:
            check_choice("option", name, Options.__annotations__)
        self.rec = rec
        self.approach = APPROACHES[rec.approach]
        at = options.get("at")
        self.airings = airings if at is None else rec.schedule.at(at)
        self.roster = Roster(rec.item_names, options.get("guests"))
        self.past = Past(rec.item_names, options.get("past"))
        self.candidates = Candidates.of(
            rec.item_names,
            rec.age_limits,
            among=options.get("among"),
            exclude=options.get("exclude"),
            where=options.get("where"),
            on_air=None if self.airings is None else self.airings["number"].to_numpy(),
            hide_seen=options.get("hide_seen"),
        )
        self.strategy = self._strategy(options.get("strategy"), options.get("past") is not None)
        self._satisfaction = Satisfaction.parse(options.get("satisfaction"))
        self.weights = self._checked(parse_weights(options.get("weights")))

    def entry(self, place: int, name: str, group: Any) -> Entry:
        party = self.roster.party(group)
        return Entry(place, name, party, self.past.evenings(name, party))

    def lots(
        self, groups: Any, on_error: Callable[[str, SetteeError], None]
    ) -> list[Sequence[Entry]]:
        """The groups that are valid, sorted into lots that each make one block."""
        data = self.rec.data
        has_history = np.zeros(len(data.groups) + 1, bool)  # the last is NOBODY's
        has_history[data.history.who] = self.approach.history
        alike: dict[tuple[int, bool], list[Entry]] = {}
        for place, (name, group) in enumerate(each_group(groups)):
            try:
                entry = self.entry(place, name, group)
            except SetteeError as error:
                on_error(name, error)
                continue
            kind = len(entry.party.people), has_history[entry.party.known]
            alike.setdefault(kind, []).append(entry)
        return [lot for entries in alike.values() for lot in _lots(entries, len(data.items))]

    def block(self, entries: Sequence[Entry]) -> Block:
        rec, approach = self.rec, self.approach
        parties = [entry.party for entry in entries]
        names = np.array([party.names for party in parties], object)
        groups = self.roster.block(parties)
        by_rule = self.weights if isinstance(self.weights, str) else None
        circle = rec.social_graph.for_groups(groups.people, by_rule)
        if isinstance(self.weights, dict):
            circle = circle.with_weights(self.weights, names)
        if circle.weights is not None:
            groups = groups.weighted(circle.weights)

        pasts = [entry.evenings for entry in entries]
        past = Past.padded(pasts)
        allowed = self.candidates.allowed(groups, circle.youngest, past)
        wanted = self.candidates.listed.copy()
        if past is not None:  # moods and debts are worked out from these columns
            wanted[past[past >= 0]] = True
            past = np.where(past >= 0, np.cumsum(wanted)[past] - 1, -1)
        items = np.flatnonzero(wanted)
        columns = ALL if wanted.all() else items

        voiceless = not approach.members and not len(groups.history.items)
        voices = approach.voices(groups, self.strategy)
        judges = replace(rec.judges, scorer=rec.popularity) if voiceless else rec.judges
        panel = Panel(
            Predictions(judges, groups, voices, columns, approach.one_voice),
            rec.data.scale,
            voices.weights,
            allowed[:, columns],
            names,
            past=past,
            influence=circle.influence,
            contagion=circle.contagion,
            satisfaction=self._satisfaction,
            merged=approach.one_voice,
            absent=Past.absences(pasts, names),
        )
        places = np.array([entry.place for entry in entries])
        ids = [entry.id for entry in entries]
        return Block(places, ids, groups, panel, items, self.strategy, circle.youngest)

    def _strategy(self, given: Any, has_past: bool) -> Strategy:
        if given == Learned.name:
            return Learned()
        if given is not None:
            return STRATEGIES.parse(given)
        if has_past and not self.approach.one_voice:
            return STRATEGIES.parse(LONG_TERM)
        return Learned() if self.rec.approach == "learned" else STRATEGIES.parse("average")

    def _checked(self, weights: dict[str, float] | str | None) -> dict[str, float] | str | None:
        if isinstance(weights, str):
            # Raises if the data lacks what these weights need.
            self.rec.social_graph.for_groups(np.array([[NOBODY]]), weights)
        elif weights and (strangers := [name for name in weights if not self.roster.knows(name)]):
            raise unknown("person", strangers[0], self.rec.data.people.numbers)
        return weights


def _lots(entries: list[Entry], items: int) -> Iterator[Sequence[Entry]]:
    """Even lots that fit the cache, and as many as give each thread an equal share."""
    size = len(entries[0].party.people)
    most = max(1, _BLOCK_BYTES // (4 * size * max(items, size)))
    count = ceil(len(entries) / most)
    if len(entries) >= _FEWEST_TO_SPLIT:
        count += -count % thread_count()
    step = ceil(len(entries) / count)
    return (entries[start : start + step] for start in range(0, len(entries), step))
