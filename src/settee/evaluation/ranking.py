"""A strategy's lists, with no favour shown among tied items."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from settee.evaluation.metrics import Lists
from settee.strategies import OneShot, Opinions, Panel, Strategy
from settee.strategies.ranking import at_least, near_top_k
from settee.support.arrays import Floats, Ints, offsets
from settee.support.lazy import lazy

_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True, eq=False)
class Ballot:
    """A panel that any number of strategies rank. Its scores are worked out once for them all."""

    panel: Panel
    places: Ints  # a number for each row that does not depend on how rows are cut into blocks
    seed: int

    def lists(self, strategy: Strategy, k: int) -> Lists:
        panel = self.panel
        if isinstance(strategy, OneShot) and type(strategy).top_k_merit is OneShot.top_k_merit:
            tiebreak = panel.total() if strategy.breaks_ties_by_mean(panel) else None
            lists = best_of(panel.among_allowed(strategy.merit(panel)), k, tiebreak)
            if (lists.tied == 1).all():
                return lists
            entries = pl.Series(self.places[lists.row].astype(np.int64) << 32 | lists.column)
            return replace(lists, lots=entries.hash(self.seed).to_numpy())
        # Other rules settle ties by column as they go, so they get the columns shuffled.
        panel, columns = self._shuffled
        picks = strategy.select(panel, min(k, columns.shape[1])).items
        row, place = np.nonzero(picks >= 0)
        return Lists(len(picks), k, row, columns[row, picks[row, place]], place, np.ones_like(row))

    @lazy
    def _shuffled(self) -> tuple[Panel, Ints]:
        """One seeded order of the columns, which each row starts at a point of its own."""
        count, width = self.panel.allowed.shape
        order = np.tile(np.random.default_rng(self.seed).permutation(width), 2)
        starts = (self.places * _GOLDEN % 1 * width).astype(np.intp)
        columns = np.lib.stride_tricks.sliding_window_view(order, width)[starts]
        return gathered(self.panel, np.arange(count), columns), columns


def best_of(merit: Floats, k: int, tiebreak: Floats | None = None) -> Lists:
    """The top k of each row, with every item that ties for a place in it. -inf bars an item."""
    count, width = merit.shape
    row, column = np.divmod(np.flatnonzero(near_top_k(merit, k)), width)
    tier = row
    for key in [merit] if tiebreak is None else [merit, tiebreak]:
        column = column[np.lexsort((-key[row, column], tier))]
        score = key[row, column]
        opens = np.ones(len(row), bool)
        opens[1:] = (tier[1:] != tier[:-1]) | ~at_least(score[1:], score[:-1])
        tier = opens.cumsum() - 1
    tied = np.bincount(tier)
    above = offsets(tied)[tier] - offsets(np.bincount(row, minlength=count))[row]
    near = above < k
    return Lists(count, k, row[near], column[near], above[near], tied[tier[near]])


def gathered(panel: Panel, rows: Ints, columns: Ints) -> Panel:
    """A panel of these groups, each with columns of its own. Either may repeat."""
    return replace(
        panel,
        opinions=_Gathered(panel.opinions, rows, columns),
        weights=panel.weights[rows],
        allowed=panel.allowed[rows[:, None], columns],
        names=panel.names[rows],
        influence=None if panel.influence is None else panel.influence[rows],
        contagion=None if panel.contagion is None else panel.contagion[rows],
    )


@dataclass(frozen=True, eq=False)
class _Gathered(Opinions):
    whole: Opinions
    rows: Ints
    columns: Ints

    @property
    def on_scale(self) -> bool:  # type: ignore[override]
        return self.whole.on_scale

    @lazy
    def scores(self) -> Floats:
        return self._by_voice(self.whole.scores)

    @lazy
    def ratings(self) -> Floats:
        return self.scores if self.on_scale else self._by_voice(self.whole.ratings)

    @lazy
    def member_ratings(self) -> Floats:
        return self._by_voice(self.whole.member_ratings)

    def choices(self) -> Floats | None:
        choices = self.whole.choices()
        return None if choices is None else choices[self.rows[:, None], self.columns]

    def _by_voice(self, views: Floats) -> Floats:
        voices = np.arange(views.shape[1])[:, None]
        return views[self.rows[:, None, None], voices, self.columns[:, None]]
