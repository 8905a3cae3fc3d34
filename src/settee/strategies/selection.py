"""The two selection loops: top-k by a fixed merit, and greedy selection one pick at a time."""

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
from settee.support.budget import checkpoint
from settee.support.lazy import lazy

MAX_GREEDY_PICKS = 1000  # ranking a whole catalogue greedily would take n^2
_CACHE_BYTES = 2**20
_KEPT_PER_PICK = 36  # candidates that `prune` keeps for each pick


class OneShot(BaseStrategy):
    """Gives each item a merit, and takes the k best."""

    # Whether merits often tie. If so, and scores are not ratings, the mean score breaks the ties.
    coarse: ClassVar[bool] = False

    @abstractmethod
    def merit(self, panel: Panel) -> Floats:
        """Groups x items: higher is better, and -inf drops an item."""

    def top_k_merit(self, panel: Panel, k: int) -> tuple[Floats, tuple[str, ...]]:
        """Merits that need only be exact for the top k, and notes on any approximation."""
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


class Shortlisting(OneShot):
    """A OneShot strategy that saves work when it knows k, and so implements `top_k_merit`."""

    def merit(self, panel: Panel) -> Floats:
        return self.top_k_merit(panel, panel.allowed.shape[1])[0]


class Step(NamedTuple):
    """A greedy strategy's scoring of the open items for one pick. Each array is groups x items."""

    merit: Floats
    focus: Bools | None = None  # groups x voices: the voices that this pick favours
    tiebreaks: Iterable[Floats] = ()  # a generator runs only if there is a tie
    score: Floats | None = None  # what to report, if not the merit
    say: Floats | None = None  # groups x voices, summing to 1, if the merit is a weighted mean


class PartialSlate:
    """The state of a greedy selection. A strategy may first narrow it to a shortlist."""

    def __init__(self, panel: Panel, k: int, may_prune: bool) -> None:
        self.panel, self.k = panel, k
        self.exact = True  # no item dropped by `prune` could have won so far
        self.items = np.full((len(panel.allowed), k), -1)
        self.size = 0
        self.closed = additive_mask(panel.allowed)  # -inf once an item is picked or excluded
        self._may_prune = may_prune
        self._ceiling: Floats | None = None
        self._columns: Ints | None = None
        self._rows = np.arange(len(panel.allowed))
        self._last: Ints = np.zeros_like(self._rows)

    @property
    def latest(self) -> Ints:
        """Groups x 1: the panel's column of the last pick, or -1."""
        return self.items[:, self.size - 1, None]

    def narrow(self, shortlist: Bools) -> None:
        """Keep only these, of groups x items. From here on, read the panel through `view`."""
        self._columns = pack_columns(shortlist & self.panel.allowed)
        self.closed = additive_mask(self._columns >= 0)

    def prune(self, ceilings: Floats) -> None:
        """Narrow to the items with the highest `ceilings`, which are upper bounds on their merit.

        If a pick does not beat every dropped item's bound, selection restarts without pruning.
        """
        count = _KEPT_PER_PICK * self.k
        if self._may_prune and ceilings.shape[1] > 4 * count:
            ceilings = self.panel.among_allowed(ceilings)
            self._ceiling = largest(ceilings, count)[:, 0]
            self.narrow(ceilings >= self._ceiling[:, None])

    def favourites(self, count: int) -> Bools:
        """Groups x items: a superset of every voice's top `count` items."""
        scores, mask = self.panel.scores, self.closed[:, None]
        step = max(1, _CACHE_BYTES // scores[0].nbytes)
        parts = (scores[n : n + step] + mask[n : n + step] for n in range(0, len(scores), step))
        return np.concatenate([any_voice(near_top_k(part, count)) for part in parts])

    def view(self, values: Floats) -> Floats:
        return values if self._columns is None else gather(values, self._columns)

    def mask_closed(self, values: Floats) -> Floats:
        """Groups x voices x items, with -inf for picked and excluded items."""
        return values + self.closed[:, None]

    def of_last_pick(self, values: Floats) -> Floats:
        """Groups x voices: the last pick's entries in groups x voices x items."""
        return values[self._rows, :, self._last]

    def mean_tiebreak(self, groups: Bools | bool = True) -> Iterator[Floats]:
        """Yield the tie-break by mean score, for some or all of the groups."""
        if np.any(groups):
            yield self._total if np.all(groups) else self._total * np.asarray(groups)[:, None]

    def step_by_gain(self, gain: Floats, focus: Bools | None = None) -> Step:
        """Rank by gain. The mean breaks ties if no gain is positive or scores are not ratings."""

        def tiebreaks() -> Iterator[Floats]:
            most = (gain + self.closed).max(axis=1)
            yield from self.mean_tiebreak(~above(most, 0) | (not self.panel.on_scale))

        return Step(gain, focus, tiebreaks())

    def take(self, step: Step) -> Floats:
        """Make the next pick and return its score, which is NaN for a group with no items left."""
        merit = step.merit + self.closed
        self._last = top_one(merit, step.tiebreaks)
        cells = self._rows, self._last
        found = merit[cells] > -np.inf
        if self._ceiling is not None:
            self.exact &= bool((above(merit[cells], self._ceiling) | ~found).all())
        columns = self._last if self._columns is None else self._columns[cells]
        self.items[:, self.size] = np.where(found, columns, -1)
        self.closed[cells] = -np.inf
        self.size += 1
        return np.where(found, (merit if step.score is None else step.score)[cells], np.nan)

    @lazy
    def _total(self) -> Floats:
        return self.view(self.panel.total())


class ItemByItem(BaseStrategy):
    """A greedy strategy: it scores the open items again after each pick."""

    @abstractmethod
    def steps(self, panel: Panel, partial: PartialSlate) -> Iterator[Step]:
        """Yield a Step for each pick, without end. After a yield, `partial` holds that pick."""

    def eligible(self, panel: Panel) -> Bools:
        """Groups x items: the candidates that the rule does not drop."""
        return panel.allowed

    def select(self, panel: Panel, k: int) -> Slate:
        slate = self._choose(panel, k, may_prune=True)
        if k <= MAX_GREEDY_PICKS or (slate.items[:, MAX_GREEDY_PICKS - 1] < 0).all():
            return slate
        left = clear_columns(self.eligible(panel), slate.items)
        rest = top_k(panel.mean() + additive_mask(left), k - MAX_GREEDY_PICKS)
        slate.items[:, MAX_GREEDY_PICKS:] = rest
        slate.scores[:, MAX_GREEDY_PICKS:] = np.where(rest >= 0, gather(panel.mean(), rest), np.nan)
        note = f"The rule chose a shortlist of {MAX_GREEDY_PICKS:,}; the rest follow by average."
        return replace(slate, notes=(note,))

    def _choose(self, panel: Panel, k: int, may_prune: bool) -> Slate:
        slate = _blank(panel, k)
        if not (k and panel.allowed.any()):
            return slate
        picks = min(k, MAX_GREEDY_PICKS, panel.allowed.shape[1])
        partial = PartialSlate(panel, picks, may_prune)
        focus = np.zeros((len(slate.items), picks, panel.voices), bool)
        say = np.full(focus.shape, np.nan)
        for place, step in zip(range(picks), self.steps(panel, partial), strict=False):
            checkpoint()
            slate.scores[:, place] = partial.take(step)
            if not partial.exact:
                return self._choose(panel, k, may_prune=False)
            if partial.latest.max() < 0:
                break
            if step.focus is not None:
                focus[:, place, : step.focus.shape[1]] = step.focus
            if step.say is not None:
                say[:, place] = step.say
        slate.items[:, :picks] = partial.items
        return replace(slate, focus=focus, say=None if np.isnan(say).all() else say)


def _blank(panel: Panel, k: int) -> Slate:
    shape = len(panel.allowed), k
    return Slate(np.full(shape, -1), np.full(shape, np.nan))
