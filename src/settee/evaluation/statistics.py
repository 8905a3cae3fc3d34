"""Means over groups with confidence intervals, and paired tests between contenders.

The group is the unit of analysis: all its rows, in every fold, count as one observation.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from settee.evaluation.findings import Findings, Metric
from settee.support.arrays import Bools, Floats, Ints, Sparse
from settee.support.errors import check_choice

LEVEL = 0.95
_MOST_SIZES = 8  # beyond this many group sizes, they are put in bands
_SIZE_BANDS = (1, 2, 3, 4, 5, 7, 11, 21)


class Estimate(NamedTuple):
    value: float | None
    low: float | None = None
    high: float | None = None
    p: float | None = None  # against a true value of 0


class GroupSample:
    """Each contender's results, lined up by group."""

    def __init__(self, rows: pl.DataFrame, members: Mapping[str, Sequence[str]] | None) -> None:
        self.contenders: list[str] = rows["contender"].unique(maintain_order=True).to_list()
        groups = rows["group"].unique(maintain_order=True)
        self._rows = rows
        self._shape = (len(self.contenders), len(groups))
        self._cell = _numbered(rows["contender"]) * len(groups) + _numbered(rows["group"])
        self._incidence = (
            None if members is None else _incidence([members[group] for group in groups])
        )

    def holds(self, metric: Metric) -> bool:
        return metric.name in self._rows.columns

    def means(self, metric: Metric) -> list[Estimate]:
        means, residuals, judged = self._residuals(metric)
        return [
            self._estimate(*row) for row in zip(means, residuals, judged.sum(axis=1), strict=True)
        ]

    def differences(self, metric: Metric, against: str) -> list[Estimate]:
        """Each contender minus `against`, paired by group. With equal weights, a paired t-test."""
        means, residuals, judged = self._residuals(metric)
        base = self.contenders.index(against)
        counts = (judged | judged[base]).sum(axis=1)
        gaps = zip(means - means[base], residuals - residuals[base], counts, strict=True)
        return [self._estimate(*row) for row in gaps]

    def _residuals(self, metric: Metric) -> tuple[Floats, Floats, Bools]:
        """The weighted means, each group's weighted residual, and which groups were judged."""
        values = self._rows[metric.name].cast(pl.Float64).to_numpy()
        weights = self._rows[metric.weight].fill_null(0).to_numpy() if metric.weight else 1.0
        weights = np.where(np.isnan(values), 0, weights)
        sums, weights = (
            np.bincount(self._cell, part, np.prod(self._shape)).reshape(self._shape)
            for part in (np.nan_to_num(values) * weights, weights)
        )
        total = weights.sum(axis=1, keepdims=True)
        with np.errstate(invalid="ignore"):
            means = sums.sum(axis=1, keepdims=True) / total
            return means[:, 0], (sums - means * weights) / total, weights > 0

    def _estimate(self, value: float, residuals: Floats, groups: int) -> Estimate:
        from scipy.special import stdtr, stdtrit

        if np.isnan(value) or groups < 2:
            return Estimate(None if np.isnan(value) else float(value))
        variance = float(residuals @ residuals)
        if self._incidence is not None:
            # Add the covariance of groups that share a person, once for each person shared.
            by_person = np.square(residuals @ self._incidence).sum()
            variance += max(0.0, by_person - np.square(residuals) @ self._incidence.sum(axis=1))
        error = np.sqrt(variance * groups / (groups - 1))
        margin = error * stdtrit(groups - 1, (1 + LEVEL) / 2)
        p = 1.0 if abs(value) < 1e-12 else 2 * stdtr(groups - 1, -abs(value) / max(error, 1e-30))
        return Estimate(float(value), float(value - margin), float(value + margin), float(p))


def leaderboard(findings: Findings) -> pl.DataFrame:
    """A row for each contender, best first: each metric with its `_low` and `_high`, and `p`.

    `p` tests the first metric against the leader's, corrected for the number of contenders.
    Self-judged models cannot be compared, so each has its own leader.
    """
    first = findings.metrics[0]
    board = means(GroupSample(findings.per_group, findings.members), findings.metrics)
    if findings.totals is not None:
        board = board.join(findings.totals, "contender", "left", maintain_order="left")
    blocks = []
    for block in comparable(findings, board):
        block = block.sort(
            first.name, descending=not first.lower_is_better, nulls_last=True, maintain_order=True
        )
        tests = compare(sample_of(findings, block), first, block["contender"][0])
        blocks.append(
            block.join(tests["contender", "p"], "contender", "left", maintain_order="left")
        )
    return pl.concat(blocks)


def comparable(findings: Findings, board: pl.DataFrame) -> list[pl.DataFrame]:
    """Split a leaderboard into the blocks of contenders that share a ground truth."""
    return board.partition_by("model") if findings.self_judged else [board]


def sample_of(findings: Findings, block: pl.DataFrame) -> GroupSample:
    rows = findings.per_group.filter(pl.col("contender").is_in(block["contender"].implode()))
    return GroupSample(rows, findings.members)


def means(sample: GroupSample, metrics: Sequence[Metric]) -> pl.DataFrame:
    """The metrics that the sample holds, with their intervals."""
    columns = [pl.Series("contender", sample.contenders)]
    for metric in filter(sample.holds, metrics):
        value, low, high, _ = zip(*sample.means(metric), strict=True)
        parts = {"": value, "_low": low, "_high": high}
        columns += [
            pl.Series(metric.name + end, part, pl.Float64).clip(*metric.bounds)
            for end, part in parts.items()
        ]
    return pl.DataFrame(columns)


def compare(sample: GroupSample, metric: Metric, against: str) -> pl.DataFrame:
    """Every other contender's difference from `against`, with Holm's correction on `p`."""
    tests = zip(sample.contenders, sample.differences(metric, against), strict=True)
    rows = [(name, *test) for name, test in tests if name != against]
    numbers = dict.fromkeys(("difference", "low", "high", "p"), pl.Float64)
    frame = pl.DataFrame(rows, {"contender": pl.String, **numbers}, orient="row")
    rank = pl.col("p").rank("ordinal")
    scaled = (pl.col("p") * (pl.col("p").count() + 1 - rank)).clip(upper_bound=1)
    return frame.with_columns(scaled.sort_by(rank, nulls_last=True).cum_max().gather(rank - 1))


def breakdown(findings: Findings, column: str, metric: Metric) -> pl.DataFrame:
    """The metric, with its interval, for each band of a column that describes the groups."""
    rows = findings.per_group
    check_choice("breakdown", column, [c for c in ("size", "history", "kind") if c in rows.columns])
    if column == "kind":
        bands = rows[column].cast(pl.Enum(rows[column].unique(maintain_order=True)))
    else:
        bands = _bands(rows[column], findings.history_breaks)
    parts = []
    for band in bands.unique().sort():
        part = rows.filter(bands == band)
        table = means(GroupSample(part, findings.members), [metric])
        about = pl.DataFrame({column: band, "groups": part["group"].n_unique()})
        parts.append(about.join(table, how="cross", maintain_order="right"))
    return pl.concat(parts)


def _bands(values: pl.Series, breaks: Sequence[int] | None) -> pl.Series:
    """Label each value with its band, such as "5 to 6". The labels sort as numbers."""
    numbers = values.fill_null(0).to_numpy().astype(int)
    starts: Any = np.unique(numbers)
    if values.name == "history":
        quartiles = np.quantile(numbers, [0, 0.25, 0.5, 0.75], method="lower")
        starts = breaks or quartiles
    elif len(starts) > _MOST_SIZES:
        starts = _SIZE_BANDS
    starts = sorted({*map(int, starts), *([] if numbers.min() >= min(starts) else [0])})
    edges = pairwise([*starts, max(numbers.max(), starts[-1]) + 1])
    labels = [f"{low:,}" if end == low + 1 else f"{low:,} to {end - 1:,}" for low, end in edges]
    bands = np.searchsorted(starts, numbers, "right") - 1
    return pl.Series(labels, dtype=pl.Enum(labels)).gather(bands)


def _numbered(names: pl.Series) -> Ints:
    order = pl.Enum(names.unique(maintain_order=True))
    return names.cast(order).to_physical().to_numpy().astype(np.int64)


def _incidence(groups: Sequence[Sequence[str]]) -> Sparse:
    """A groups x people matrix, with 1 for each member."""
    from scipy.sparse import csr_array

    people = _numbered(pl.Series([person for group in groups for person in group], dtype=pl.String))
    rows = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    return csr_array((np.ones(len(rows)), (rows, people)))
