"""Who gains from a pick and who gives way, judged by the figures that the table shows."""

from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from settee.results.selection import TOP, Selection
from settee.strategies.ranking import above, additive_mask, at_least, is_max
from settee.strategies.wording import format_member, join_names
from settee.support.arrays import Bools, Floats
from settee.support.lazy import lazy

_LARGE = 50  # with this many candidates, one of a member's top ten is no sacrifice


@dataclass(frozen=True, eq=False)
class Stakes:
    """One pick, against the candidates that were left when it was made."""

    selection: Selection
    place: int

    def sentences(self) -> list[str]:
        return [sentence for sentence in (self._gain(), self._sacrifice()) if sentence]

    @lazy
    def gaining(self) -> Bools:
        """Who has it in their top ten or as their best choice; else whose figure is highest."""
        return self._near_top | (self._first if self._first.any() else self._keenest)

    @lazy
    def giving_way(self) -> Bools:
        """Whoever is furthest below their best, leaving out those with the highest figure."""
        losing = ~(self._first | self._keenest | self._near_top)
        furthest = is_max(self._best - self._own + additive_mask(losing)) & losing
        text = self.selection.figures.text
        for member in np.flatnonzero(furthest).tolist():  # a loss too small to print is none
            furthest[member] = text(self._best[member]) != text(self._own[member])
        return furthest

    def _gain(self) -> str:
        if np.count_nonzero(self.selection.context.panel.allowed) == 1:
            return "It is the only candidate"
        if self._first.any():
            sole = self._first & above(self._own, self.selection.best_left[:, self.place + 1])
            names = (
                ("the best left", "the joint best left")
                if self.place
                else ("the first choice", "a joint first choice")
            )
            kinds = zip(names, (sole, self._first & ~sole), strict=True)
            clauses = [f"{kind} for {self._who(some)}" for kind, some in kinds if some.any()]
        elif not self._near_top.any():
            equally = self._keenest.all()
            return (
                "It suits everyone equally"
                if equally
                else f"It suits {self._who(self._keenest)} best"
            )
        else:
            clauses = []
        if (others := self._near_top & ~self._first).any():
            clauses.append(f"in the top ten for {self._who(others)}")
        return "It is " + ", and ".join(clauses)

    def _sacrifice(self) -> str:
        giving = self.giving_way
        if giving.sum() != 1:
            return f"{self._who(giving)} give way" if giving.any() else ""
        member = int(giving.argmax())
        rather = int(self._left[member].argmax())
        own, best = map(self.selection.figures.text, (self._own[member], self._best[member]))
        title = self.selection.context.title(int(self.selection.contenders[0][self.place + rather]))
        return f"{self._who(giving)} gives way ({own}, against {best} for {title})"

    def _who(self, chosen: Bools) -> str:
        members = self.selection.context.members
        if chosen.all():
            return "both" if len(members) == 2 else "everyone"
        return join_names([format_member(members[n]) for n in np.flatnonzero(chosen)])

    @lazy
    def _own(self) -> Floats:
        return self._left[:, 0]

    @lazy
    def _left(self) -> Floats:
        """Members x contenders: their scores for this pick, and for what could have come next."""
        return self.selection.contenders[1][:, self.place :]

    @property
    def _best(self) -> Floats:
        return self.selection.best_left[:, self.place]

    @lazy
    def _first(self) -> Bools:
        return ~above(self._best, self._own)

    @lazy
    def _keenest(self) -> Bools:
        """Whose figure is highest, as it is printed."""
        text, highest = self.selection.figures.text, self._own.max()
        alike = takewhile(lambda score: text(score) == text(highest), np.unique(self._own)[::-1])
        keenest: Bools = self._own >= min(alike)
        return keenest

    @lazy
    def _near_top(self) -> Bools:
        """Who has it among their ten best of all the candidates, even if it loses every tie."""
        selection = self.selection
        if selection.context.is_table or np.count_nonzero(selection.context.panel.allowed) < _LARGE:
            return np.zeros(len(self._own), bool)
        as_good = at_least(selection.contenders[1], self._own[:, None])
        near: Bools = np.count_nonzero(as_good, axis=1) <= TOP
        return near
