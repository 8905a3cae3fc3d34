"""Rank items for evaluation, so that their order in the catalogue never decides a tie."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from settee.evaluation.metrics import RankedLists
from settee.strategies import OneShot, Opinions, Panel, Strategy
from settee.strategies.ranking import at_least, near_top_k
from settee.support.arrays import Floats, Ints, offsets
from settee.support.lazy import lazy

_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True, eq=False)
class TieAwareRanker:
    """Ranks a panel's items under any strategy, breaking ties by seed, not by catalogue order."""

    panel: Panel
    places: Ints  # each row's index in the whole request, so that blocking changes no result
    seed: int

    def rank(self, strategy: Strategy, k: int) -> RankedLists:
        panel = self.panel
        if isinstance(strategy, OneShot) and type(strategy).top_k_merit is OneShot.top_k_merit:
            tiebreak = panel.total() if strategy.breaks_ties_by_mean(panel) else None
            lists = top_k_with_ties(panel.among_allowed(strategy.merit(panel)), k, tiebreak)
            if (lists.tied == 1).all():
                return lists
            entries = pl.Series(self.places[lists.row].astype(np.int64) << 32 | lists.column)
            return replace(lists, tie_keys=entries.hash(self.seed).to_numpy())
        # Other rules settle ties by column as they go, so they get the columns shuffled.
        panel, columns = self._shuffled
        picks = strategy.select(panel, min(k, columns.shape[1])).items
        row, place = np.nonzero(picks >= 0)
        return RankedLists(
            len(picks), k, row, columns[row, picks[row, place]], place, np.ones_like(row)
        )

    @lazy
    def _shuffled(self) -> tuple[Panel, Ints]:
        """Shuffle the columns once, and rotate that order by a different offset in each row."""
        count, width = self.panel.allowed.shape
        order = np.tile(np.random.default_rng(self.seed).permutation(width), 2)
        starts = (self.places * _GOLDEN % 1 * width).astype(np.intp)
        columns = np.lib.stride_tricks.sliding_window_view(order, width)[starts]
        return gather_panel(self.panel, np.arange(count), columns), columns


def top_k_with_ties(merit: Floats, k: int, tiebreak: Floats | None = None) -> RankedLists:
    """Select the top k of each row, and every item tied with them. -inf excludes an item."""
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
    return RankedLists(count, k, row[near], column[near], above[near], tied[tier[near]])


def gather_panel(panel: Panel, rows: Ints, columns: Ints) -> Panel:
    """Select groups from a panel, each with its own columns. Rows and columns may repeat."""
    return replace(
        panel,
        opinions=_GatheredOpinions(panel.opinions, rows, columns),
        weights=panel.weights[rows],
        allowed=panel.allowed[rows[:, None], columns],
        names=panel.names[rows],
        influence=None if panel.influence is None else panel.influence[rows],
        contagion=None if panel.contagion is None else panel.contagion[rows],
    )


@dataclass(frozen=True, eq=False)
class _GatheredOpinions(Opinions):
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
