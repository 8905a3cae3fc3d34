"""Ranking metrics for each member, and their aggregates for a group.

Each metric is its expected value over all orders of the tied items. Those that compare members
have no closed form, and use one random order.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from settee.data import Scale
from settee.evaluation.findings import Metric
from settee.support.arrays import Bools, Floats, Ints, offsets
from settee.support.errors import check_range
from settee.support.lazy import lazy

Values = dict[str, Floats]


@dataclass(frozen=True, eq=False)
class RankedLists:
    """Top-k lists with ties. An entry is an item that may be in a list, sorted by row and rank."""

    count: int
    k: int
    row: Ints
    column: Ints
    above: Ints  # how many items are strictly ahead of it
    tied: Ints  # how many share its place, itself included
    tie_keys: Ints | None = None  # where there are ties, a random number for each entry

    def break_ties(self) -> "RankedLists":
        """Put tied items in the order of their `tie_keys`."""
        if self.tie_keys is None:
            return self
        order = np.lexsort((self.tie_keys, self.above, self.row))
        place = np.arange(len(order)) - offsets(np.bincount(self.row))[self.row]
        shown = place < self.k
        row, column = self.row[shown], self.column[order][shown]
        return RankedLists(self.count, self.k, row, column, place[shown], np.ones_like(row))

    @lazy
    def chance(self) -> Floats:
        """How likely each entry is to be among the first k."""
        return self.exposure(np.ones(self.k))

    def exposure(self, worth: Floats) -> Floats:
        """Each entry's mean `worth` over the places that it may take; later places are worth 0."""
        total = np.append(0, np.cumsum(worth))
        first, last = (np.minimum(n, len(worth)) for n in (self.above, self.above + self.tied))
        return np.asarray((total[last] - total[first]) / self.tied)

    def total(self, values: Floats | Bools, weights: Floats) -> Floats:
        """Sum the weighted values of each list: from entries x members to lists x members."""
        sums = [np.bincount(self.row, member * weights, self.count) for member in values.T]
        return np.stack(sums, axis=1, dtype=float)

    def first_hit(self, relevant: Bools) -> Floats:
        """Lists x members x k: the chance that the first relevant item is at each place."""
        above = np.full((self.count, relevant.shape[1]), self.k)
        entry, member = np.nonzero(relevant)
        np.minimum.at(above, (self.row[entry], member), self.above[entry])
        best = self.above[entry] == above[self.row[entry], member]
        entry, cell = entry[best], (self.row[entry[best]], member[best])
        tied, hits = np.ones_like(above), np.zeros_like(above)
        tied[cell] = self.tied[entry]
        np.add.at(hits, cell, 1)
        drawn = np.arange(self.k) - above[..., None]  # tied items already passed at each place
        hazard = (drawn >= 0) * hits[..., None] / np.maximum(tied[..., None] - drawn, 1)
        return -np.diff(np.cumprod(1 - hazard.clip(max=1), axis=2), axis=2, prepend=1)

    def at_least(self, relevant: Bools, hits: int) -> Floats:
        """Lists x members: the chance of `hits` relevant items or more."""
        from scipy.stats import hypergeom

        is_sure = self.above + self.tied <= self.k
        sure, unsure = (self.total(relevant, part * 1.0) for part in (is_sure, ~is_sure))
        everything = np.ones((len(self.row), 1))
        taken, tied = (self.total(everything, part * 1.0) for part in (is_sure, ~is_sure))
        lucky = hypergeom.sf(
            hits - sure - 1, tied.clip(min=1), unsure, np.minimum(self.k - taken, tied)
        )
        return np.where(sure >= hits, 1.0, lucky)


def relevance_threshold(scale: Scale, given: float | None) -> float:
    """The lowest rating that counts as relevant: by default, three quarters of the way up."""
    relevant = scale.liked if given is None else given
    check_range("relevant", relevant, scale.low, scale.high)
    return relevant


def discounts(k: int) -> Floats:
    return 1 / np.log2(np.arange(k) + 2)


def accuracy(lists: RankedLists, relevant: Bools, wanted: Ints) -> Values:
    """Binary-relevance metrics, lists x members. `wanted` counts relevant items; 0 gives NaN."""
    discount = discounts(lists.k)
    hits, first = lists.total(relevant, lists.chance), lists.first_hit(relevant)
    ideal = discount.cumsum()[wanted.clip(1, lists.k) - 1]
    values = {
        "ndcg": lists.total(relevant, lists.exposure(discount)) / ideal,
        "precision": hits / lists.k,
        "recall": hits / wanted.clip(min=1),
        "hit": first.sum(axis=2),
        "mrr": first @ (1 / np.arange(1, lists.k + 1)),
        "dfh": first @ discount,
    }
    return {name: np.where(wanted > 0, value, np.nan) for name, value in values.items()}


def utility(lists: RankedLists, gains: Floats, best: Floats) -> Values:
    """Graded NDCG and share. `best` is lists x members x places: each member's own top gains."""
    discount = discounts(lists.k)
    return {
        "ndcg": ratio(
            lists.total(gains, lists.exposure(discount)), best @ discount[: best.shape[2]]
        ),
        "share": ratio(lists.total(gains, lists.chance), best.sum(axis=2)),
    }


def aggregate_members(judge: Callable[[RankedLists], Values], lists: RankedLists) -> Values:
    """Each metric's mean, `_min`, `_minmax` and `_jain` over the members who could be judged.

    The last three use one order of the ties: expected values are more alike, and would look fair.
    """
    members, drawn = judge(lists), lists.break_ties()
    values: Values = {}
    for name, value in (members if drawn is lists else judge(drawn)).items():
        judged = (~np.isnan(value)).sum(axis=1)
        total, lowest = np.nansum(value, axis=1), np.fmin.reduce(value, axis=1)
        several = judged > 1
        values |= {
            name: ratio(np.nansum(members[name], axis=1), judged),
            f"{name}_min": lowest,
            f"{name}_minmax": ratio(lowest, several * np.fmax.reduce(value, axis=1)),
            f"{name}_jain": ratio(total**2, several * judged * np.nansum(value**2, axis=1)),
        }
    judged = (~np.isnan(members["hit"])).sum(axis=1)
    return values | {"zrecall": 1 - values["hit"], "judged": judged}


def ratio(top: Floats, bottom: Floats | Ints) -> Floats:
    """Divide, with NaN where the divisor is 0."""
    quotient = np.full(top.shape, np.nan)
    np.divide(top, bottom, out=quotient, where=bottom > 0)
    return quotient


_LIST_METRICS = {
    "ndcg": ("NDCG", "Gain, discounted by place, as a share of the most possible"),
    "share": ("Share", "The list's summed ratings, as a share of the member's own best list"),
    "recall": ("Recall", "The share of relevant items that are in the list"),
    "precision": ("Precision", "Relevant items in the list, divided by k"),
    "hit": ("Hit", "Whether the list holds a relevant item"),
    "mrr": ("MRR", "1 / the place of the first hit"),
    "dfh": ("DFH", "1 / log2(1 + the place of the first hit)"),
}
_FAIRNESS_METRICS = {
    "min": ("Min {}", "The worst-off member's {}"),
    "minmax": ("Min/max {}", "The worst-off member's {} over the best-off member's"),
    "jain": ("Jain {}", "Jain's index of the members' {}, which is 1 when all are equal"),
}
Fraction = partial(Metric, bounds=(0, 1))
ZRECALL = Fraction("zrecall", "zRecall", "The share of members with no hit", lower_is_better=True)
NOVELTY = Metric("novelty", "Novelty", "The mean of -log2(the share of people who know a pick)")
COVERAGE = Metric("coverage", "Coverage", "The share of the catalogue that is in some list")


def list_metrics(names: tuple[str, ...], k: int) -> list[Metric]:
    texts = {name: _LIST_METRICS[name] for name in names}
    return [Fraction(name, f"{label}@{k}", meaning) for name, (label, meaning) in texts.items()]


def fairness_metrics(metrics: list[Metric]) -> list[Metric]:
    """Describe the columns that `aggregate_members` adds for these metrics."""
    return [ZRECALL] + [
        Fraction(f"{metric.name}_{name}", label.format(metric.label), meaning.format(metric.label))
        for metric in metrics
        for name, (label, meaning) in _FAIRNESS_METRICS.items()
    ]
