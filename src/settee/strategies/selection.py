"""The two ways to make a list: score every item once, or choose item by item."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import ClassVar, NamedTuple

import numpy as np

from settee.strategies.base import BaseStrategy, Slate
from settee.strategies.panel import Panel
from settee.strategies.ranking import (
    above,
    additive_mask,
    any_voice,
    clear_columns,
    gather,
    largest,
    near_top_k,
    pack_columns,
    top_k,
    top_one,
)
from settee.support.arrays import Bools, Floats, Ints
from settee.support.lazy import lazy

LONGEST_EVENING = 1000  # picks made one by one: to rank a whole catalogue so would take n^2
_CACHE_BYTES = 2**20
_BET = 36  # hopefuls for each pick


class OneShot(BaseStrategy):
    """Gives each item a merit, and takes the k best."""

    # Whether merits often tie. Then, where scores are not ratings, the mean score settles them.
    coarse: ClassVar[bool] = False

    @abstractmethod
    def merit(self, panel: Panel) -> Floats:
        """Groups x items: higher is better, and -inf drops an item."""

    def top_k_merit(self, panel: Panel, k: int) -> tuple[Floats, tuple[str, ...]]:
        """Merits that need be right only for the k best, and notes on any short cut taken."""
        return self.merit(panel), ()

    def breaks_ties_by_mean(self, panel: Panel) -> bool:
        return self.coarse and not panel.on_scale

    def scores(self, panel: Panel, items: Ints, merits: Floats) -> Floats:
        """What to report for the picks, if that is not their merits."""
        return merits

    def select(self, panel: Panel, k: int) -> Slate:
        if not panel.allowed.size or not k:
            return _blank(panel, k)
        merit, notes = self.top_k_merit(panel, k)
        tiebreak = panel.total if self.breaks_ties_by_mean(panel) else None
        items = top_k(panel.among_allowed(merit), k, tiebreak)
        scores = self.scores(panel, items, gather(merit, items))
        return Slate(items, np.where(items >= 0, scores, np.nan), notes=notes)


class Step(NamedTuple):
    """What a rule makes of the open items, for one pick. Each array is groups x items."""

    merit: Floats
    focus: Bools | None = None  # groups x voices: whom this pick is meant to serve
    tiebreaks: Iterable[Floats] = ()  # a generator runs only if there is a tie
    score: Floats | None = None  # what to report, if not the merit


class PartialSlate:
    """A list in the making. A rule may first narrow it to the items that stand a chance."""

    def __init__(self, panel: Panel, k: int, hasty: bool) -> None:
        self.panel, self.k = panel, k
        self.sure = True  # that nothing set aside by `bet_on` would have won
        self.items = np.full((len(panel.allowed), k), -1)
        self.made = 0
        self.closed = additive_mask(
            panel.allowed
        )  # groups x items: 0, or -inf once out of the running
        self._hasty = hasty
        self._ceiling: Floats | None = None
        self._columns: Ints | None = None
        self._rows = np.arange(len(panel.allowed))
        self._last: Ints = np.zeros_like(self._rows)

    @property
    def latest(self) -> Ints:
        """Groups x 1: the panel's column of the last pick, or -1."""
        return self.items[:, self.made - 1, None]

    def narrow(self, hopefuls: Bools) -> None:
        """Keep only these, of groups x items. From here on, read the panel through `view`."""
        self._columns = pack_columns(hopefuls & self.panel.allowed)
        self.closed = additive_mask(self._columns >= 0)

    def bet_on(self, ceilings: Floats) -> None:
        """Narrow to the items with the highest `ceilings`, which no merit of theirs can exceed.

        If a pick is not above every ceiling that was set aside, the list is made again in full.
        """
        count = _BET * self.k
        if self._hasty and ceilings.shape[1] > 4 * count:
            ceilings = self.panel.among_allowed(ceilings)
            self._ceiling = largest(ceilings, count)[:, 0]
            self.narrow(ceilings >= self._ceiling[:, None])

    def favourites(self, count: int) -> Bools:
        """Groups x items: at least whatever is among some voice's `count` best."""
        scores, bars = self.panel.scores, self.closed[:, None]
        step = max(1, _CACHE_BYTES // scores[0].nbytes)
        parts = (scores[n : n + step] + bars[n : n + step] for n in range(0, len(scores), step))
        return np.concatenate([any_voice(near_top_k(part, count)) for part in parts])

    def view(self, values: Floats) -> Floats:
        return values if self._columns is None else gather(values, self._columns)

    def still_open(self, values: Floats) -> Floats:
        """Groups x voices x items, with -inf for what is out of the running."""
        return values + self.closed[:, None]

    def of_last_pick(self, values: Floats) -> Floats:
        """Groups x voices, from groups x voices x items."""
        return values[self._rows, :, self._last]

    def by_mean(self, groups: Bools | bool = True) -> Iterator[Floats]:
        """The tiebreak of the higher mean score, for some or all of the groups."""
        if np.any(groups):
            yield self._total if np.all(groups) else self._total * np.asarray(groups)[:, None]

    def gaining(self, gain: Floats, focus: Bools | None = None) -> Step:
        """The largest gain wins. The mean decides if nothing gains, or scores are not ratings."""

        def tiebreaks() -> Iterator[Floats]:
            most = (gain + self.closed).max(axis=1)
            yield from self.by_mean(~above(most, 0) | (not self.panel.on_scale))

        return Step(gain, focus, tiebreaks())

    def take(self, step: Step) -> Floats:
        """Make the next pick, and give its score. A group that has run out gets none."""
        merit = step.merit + self.closed
        self._last = top_one(merit, step.tiebreaks)
        cells = self._rows, self._last
        found = merit[cells] > -np.inf
        if self._ceiling is not None:
            self.sure &= bool((above(merit[cells], self._ceiling) | ~found).all())
        columns = self._last if self._columns is None else self._columns[cells]
        self.items[:, self.made] = np.where(found, columns, -1)
        self.closed[cells] = -np.inf
        self.made += 1
        return np.where(found, (merit if step.score is None else step.score)[cells], np.nan)

    @lazy
    def _total(self) -> Floats:
        return self.view(self.panel.total())


class ItemByItem(BaseStrategy):
    """Weighs the open items afresh after each pick."""

    @abstractmethod
    def steps(self, panel: Panel, evening: PartialSlate) -> Iterator[Step]:
        """Yield a Step for each pick, without end. After a yield, `evening` holds that pick."""

    def eligible(self, panel: Panel) -> Bools:
        """Groups x items: the candidates that the rule does not drop."""
        return panel.allowed

    def select(self, panel: Panel, k: int) -> Slate:
        slate = self._choose(panel, k, hasty=True)
        if k <= LONGEST_EVENING or (slate.items[:, LONGEST_EVENING - 1] < 0).all():
            return slate
        left = clear_columns(self.eligible(panel), slate.items)
        rest = top_k(panel.mean() + additive_mask(left), k - LONGEST_EVENING)
        slate.items[:, LONGEST_EVENING:] = rest
        slate.scores[:, LONGEST_EVENING:] = np.where(rest >= 0, gather(panel.mean(), rest), np.nan)
        note = f"The rule chose a shortlist of {LONGEST_EVENING:,}; the rest follow by average."
        return replace(slate, notes=(note,))

    def _choose(self, panel: Panel, k: int, hasty: bool) -> Slate:
        slate = _blank(panel, k)
        if not (k and panel.allowed.any()):
            return slate
        picks = min(k, LONGEST_EVENING, panel.allowed.shape[1])
        evening = PartialSlate(panel, picks, hasty)
        focus = np.zeros((len(slate.items), picks, panel.voices), bool)
        for place, step in zip(range(picks), self.steps(panel, evening), strict=False):
            slate.scores[:, place] = evening.take(step)
            if not evening.sure:
                return self._choose(panel, k, hasty=False)
            if evening.latest.max() < 0:
                break
            if step.focus is not None:
                focus[:, place, : step.focus.shape[1]] = step.focus
        slate.items[:, :picks] = evening.items
        return replace(slate, focus=focus)


def _blank(panel: Panel, k: int) -> Slate:
    shape = len(panel.allowed), k
    return Slate(np.full(shape, -1), np.full(shape, np.nan))
