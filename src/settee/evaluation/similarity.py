"""Pearson correlation between people's ratings."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from settee.data import Dataset
from settee.support.arrays import Floats, Ints, Sparse

_SAMPLED = 8  # members of a large group whose similarity is reported


def pairwise_similarity(data: Dataset, people: Ints) -> tuple[Floats, Floats]:
    """People x people: the correlations, and the numbers of co-rated items."""
    return _pearson(data, people, people, lambda a, b: (a @ b.T).toarray())


def mean_similarity(data: Dataset, groups: list[Ints]) -> Floats:
    """The mean over each group's pairs of members; NaN for a group of one."""
    pairs = [(n, *pair) for n, g in enumerate(groups) for pair in combinations(g[:_SAMPLED], 2)]
    total = np.zeros(len(groups))
    table = np.array(pairs, int).reshape(-1, 3)
    for group, one, other in (part.T for part in np.array_split(table, len(table) // 10_000 + 1)):
        similarity, _ = _pearson(data, one, other, lambda a, b: a.multiply(b).sum(axis=1))
        total += np.bincount(group, similarity, len(groups))
    with np.errstate(invalid="ignore"):
        return total / np.bincount(table[:, 0], minlength=len(groups))


def _pearson(
    data: Dataset, ones: Ints, others: Ints, dot: Callable[[Sparse, Sparse], Floats]
) -> tuple[Floats, Floats]:
    """Correlations and numbers of co-rated items. `dot` pairs the rows: all, or one to one.

    Ratings are compared on the items that both rated, around each person's overall mean. Rows that
    only say "consumed" are compared as 0 or 1 over the whole catalogue.
    """

    def matrices(people: Ints) -> tuple[Sparse, Sparse, Sparse]:
        rows = data.profiles.take(people).rated()
        means = np.bincount(rows.rows, rows.ratings, len(rows)) / rows.lengths.clip(min=1)
        deviations = rows.ratings - means[rows.rows]
        return rows.matrix(), rows.matrix(deviations), rows.matrix(deviations**2)

    (has, deviation, square), (other_has, other_deviation, other_square) = map(
        matrices, (ones, others)
    )
    shared = dot(has, other_has)
    top: Floats
    if data.is_binary:
        from scipy.sparse import csr_array

        def column(values: Floats) -> Sparse:
            return csr_array(values[:, None])

        share, other_share = (
            rows.sum(axis=1, dtype=float) / len(data.items) for rows in (has, other_has)
        )
        top = shared / len(data.items) - dot(column(share), column(other_share))
        bottom = dot(column(share * (1 - share)), column(other_share * (1 - other_share)))
        shared = np.full(shared.shape, len(data.items))
    else:
        top = dot(deviation, other_deviation)
        bottom = dot(square, other_has) * dot(has, other_square) * (shared >= 2)
    return np.divide(top, np.sqrt(bottom), out=np.zeros(top.shape), where=bottom > 1e-18), shared
