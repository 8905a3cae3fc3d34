"""The result of `recommend` and `decide`. Whatever is costly is worked out when first read."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import compress
from typing import TYPE_CHECKING, Any, overload

import numpy as np
import polars as pl

from settee.results import plots, tastes
from settee.results.context import ExplanationContext
from settee.results.display import PicksTable, inert
from settee.results.reasons import Reasons
from settee.results.selection import Selection
from settee.results.stakes import Stakes
from settee.results.table import lay_out
from settee.strategies import STRATEGIES, BaseStrategy, Strategy
from settee.strategies.fixed_order import FixedOrder
from settee.strategies.history import MoodTracker, own_ratings, past_shares, score_shares
from settee.support.arrays import Floats
from settee.support.budget import checkpoint
from settee.support.errors import SetteeError, quoted
from settee.support.lazy import lazy

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Picks(Sequence["Pick"]):
    """A list for one group, best first. It prints as a table, in notebooks too.

    >>> from settee import decide
    >>> picks = decide({"Emma": {"A": 3, "B": 8}, "Sara": {"A": 9, "B": 7}})
    >>> picks.items, picks.scores, picks[0].ratings
    (['B', 'A'], [7.5, 6.0], {'Emma': 8.0, 'Sara': 7.0})
    """

    def __init__(self, selection: Selection, notes: Iterable[str] = ()) -> None:
        self._selection, self._reasons = selection, Reasons(selection)
        self._context, self._columns = selection.context, selection.columns
        self.notes = [*notes, *selection.slate.notes]
        self.members = self._context.members
        self.scale = self._context.panel.scale
        self.private = self._context.private
        self.known = self._context.known

    @classmethod
    def select(
        cls, context: ExplanationContext, strategy: Strategy, k: int | None, notes: Iterable[str]
    ) -> "Picks":
        """Run `strategy` on the context's panel, for `k` picks or else for every candidate."""
        panel = context.panel
        candidates = int(np.count_nonzero(panel.allowed))
        slate = strategy.select(panel, max(1, min(k or candidates, candidates)))
        picks = cls(Selection(context, strategy, slate), notes)
        picks.notes += picks._remarks(k, candidates)
        return picks

    @lazy
    def strategy(self) -> str:
        return STRATEGIES.spec(self._selection.strategy)

    @lazy
    def items(self) -> list[str]:
        return self._context.ids(self._columns)

    @lazy
    def titles(self) -> list[str]:
        return [self._context.title(column) for column in self._columns.tolist()]

    @lazy
    def scores(self) -> list[Any]:
        """What the strategy gave each pick. None in private: a score can be someone's rating."""
        if self.private:
            return [None] * len(self)
        return list(self._selection.slate.scores[0, : len(self)].tolist())

    @lazy
    def match(self) -> dict[str, list[float]]:
        """Each member's figure that the strategy ranked by, from 0 to 100. Empty in private.

        Where the group is ranked as a whole, every member has the group's figure.
        """
        if self.private:
            return {}
        selection = self._selection
        return self._by_member(selection.figures.match(selection.member_scores[:, self._columns]))

    @lazy
    def ratings(self) -> dict[str, list[float]]:
        """Each member's rating of each pick, known or predicted. Empty in private."""
        return {} if self.private else self._by_member(self._context.ratings(self._columns))

    @lazy
    def satisfaction(self) -> dict[str, list[float]]:
        """Each member's mood after each pick, where 0 is indifference. Empty in private."""
        if self.private:
            return {}
        return self._by_member(MoodTracker(self._context.panel).follow(self._columns[None])[0])

    @lazy
    def shares(self) -> dict[str, list[float]]:
        """For each evening of `past`, a member's scores for it over the best that they could have
        had. Empty in private, and with no past."""
        panel = self._context.panel
        if self.private or panel.past is None:
            return {}
        if panel.merged:  # the members have only ratings
            panel = replace(panel.for_past, merged=False)
            return self._by_member(past_shares(panel, own_ratings(panel))[0])
        return self._by_member(score_shares(panel)[0])

    @lazy
    def similarity(self) -> dict[tuple[str, str], float]:
        """For each pair of members, the correlation of their ratings. Empty in private."""
        return {} if self.private else tastes.by_pair(self._context)

    @lazy
    def tastes(self) -> str:
        """How alike the members' tastes are, in words."""
        return tastes.in_words(self._context)

    def why_not(self, item: object) -> str:
        """Why this item is not on the list."""
        return self._reasons.why_not(item)

    def instead(self, sequence: Iterable[object]) -> "Picks":
        """A sequence of your own, with the ratings and satisfaction that it would give."""
        if isinstance(sequence, str | bytes) or not isinstance(sequence, Iterable):
            raise SetteeError(f"Give a list of items, not {quoted(sequence)}.")
        columns, notes = [], []
        for item in sequence:
            if (column := self._context.column(item)) is None:
                raise SetteeError(self._context.why_excluded(item))
            if not self._context.panel.allowed[0, column]:
                notes.append(self._context.why_excluded(item))
            columns.append(column)
        given = FixedOrder(tuple(columns))
        slate = given.select(self._context.panel, len(columns))
        return Picks(Selection(self._context, given, slate), notes)

    def to_dict(self, start: int = 0) -> dict[str, Any]:
        """The result as plain data for JSON, less the first `start` picks."""
        known = {} if self.known is None else {"known": dict(self.known)}
        # An inferred scale may be the lowest and the highest rating.
        scale = {} if self.private else {"scale": [self.scale.low, self.scale.high]}
        return {
            "strategy": self.strategy,
            "notes": list(self.notes),
            "picks": [pick.to_dict() for pick in self[start:]],
            **scale,
            **known,
        }

    def to_frame(self) -> pl.DataFrame:
        """A row for each pick, with `match:NAME`, `rating:NAME` and `satisfaction:NAME`."""
        details = pl.DataFrame([pick.details for pick in self]) if self and self[0].details else ()
        by_member = {"match": self.match, "rating": self.ratings, "satisfaction": self.satisfaction}
        return pl.DataFrame(
            [
                pl.Series("rank", range(1, len(self) + 1), pl.Int64),
                pl.Series("item", self.items, pl.String),
                pl.Series("title", self.titles, pl.String),
                pl.Series("score", self.scores, pl.Float64),
                *details,
                *(
                    pl.Series(f"{kind}:{member}", values, pl.Float64)
                    for kind, lists in by_member.items()
                    for member, values in lists.items()
                ),
                pl.Series("reason", [pick.reason for pick in self], pl.String),
            ]
        )

    def plot(self) -> "Figure":
        """Satisfaction after each pick, above a grid of members by picks."""
        if self.private or not self:
            raise SetteeError("There is nothing to plot: the list is empty or private.")
        return plots.of_picks(self.satisfaction, self.ratings, self.titles, self.scale)

    def table(self) -> str:
        """The text table, without the notes."""
        return self._table.text()

    def __str__(self) -> str:
        notes = [f"Note: {inert(note)}" for note in self.notes]
        return "\n".join([self.table(), *([""] if notes else []), *notes])

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return self._table.html(self.notes)

    def __len__(self) -> int:
        return len(self._columns)

    @overload
    def __getitem__(self, place: int) -> "Pick": ...
    @overload
    def __getitem__(self, place: slice) -> list["Pick"]: ...
    def __getitem__(self, place: int | slice) -> "Pick | list[Pick]":
        places = range(len(self))[place]
        return Pick(self, places) if isinstance(places, int) else [self[n] for n in places]

    @lazy
    def _table(self) -> PicksTable:
        return lay_out(self._selection, [pick.reason for pick in self])

    def _by_member(self, values: Floats) -> dict[str, list[float]]:
        return dict(zip(self.members, values.tolist(), strict=True))

    def _remarks(self, k: int | None, candidates: int) -> Iterator[str]:
        panel, strategy = self._context.panel, self._selection.strategy
        if not candidates:
            yield "There are no candidates, so there is nothing to pick."
            return
        if len(self) < min(k or candidates, candidates):
            dropped = candidates - len(self)
            yield f"{self.strategy} rules out {dropped:,} of the {candidates:,} candidates."
        elif len(self) < (k or 0):
            yield f"The list is short, since the candidates number only {candidates:,}."
        if isinstance(strategy, BaseStrategy):
            yield from strategy.notes(panel)
            if not strategy.traits.weighted and np.ptp(panel.weights) > 0:
                yield f"Weights have no effect on {STRATEGIES.name(strategy)}."


@dataclass(frozen=True, repr=False)
class Pick:
    """One row of `Picks`."""

    _picks: Picks
    _place: int

    @property
    def rank(self) -> int:
        return self._place + 1

    @property
    def item(self) -> str:
        return self._picks.items[self._place]

    @property
    def title(self) -> str:
        return self._picks.titles[self._place]

    @property
    def score(self) -> Any:
        return self._picks.scores[self._place]

    @property
    def match(self) -> dict[str, float]:
        return {name: own[self._place] for name, own in self._picks.match.items()}

    @property
    def ratings(self) -> dict[str, float]:
        return {name: own[self._place] for name, own in self._picks.ratings.items()}

    @property
    def satisfaction(self) -> dict[str, float]:
        return {name: own[self._place] for name, own in self._picks.satisfaction.items()}

    @property
    def estimated(self) -> list[str]:
        """The members whose figure is a guess: an empty cell, or too few ratings to go by."""
        picks = self._picks
        guessed = () if picks.private else picks._selection.guessed[:, self._place]
        return list(compress(picks.members, guessed))

    @property
    def details(self) -> dict[str, Any]:
        """The channel and times, for what is on air."""
        return dict(self._picks._context.details(int(self._picks._columns[self._place])))

    @property
    def reason(self) -> str:
        return self._picks._reasons.why(self._place)

    @property
    def gives_way(self) -> list[str]:
        """The members who give up most for it: nobody if all do alike, or in private."""
        picks = self._picks
        if picks.private or not picks._selection.compares_members:
            return []
        return list(compress(picks.members, Stakes(picks._selection, self._place).giving_way))

    def to_dict(self) -> dict[str, Any]:
        checkpoint()  # a reason for a large group takes a while
        fields = "rank", "item", "title", "score", "match", "ratings", "satisfaction", "reason"
        plain = {field: getattr(self, field) for field in fields}
        for name, value in self.details.items():
            plain[name] = value.isoformat() if isinstance(value, datetime) else value
        return {**plain, "estimated": self.estimated} if self.estimated else plain

    def __repr__(self) -> str:
        return f"<Pick {self.rank}: {self.title!r}>"
