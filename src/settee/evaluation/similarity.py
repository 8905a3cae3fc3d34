"""Pearson correlation between people's ratings."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from settee.data import Dataset
from settee.support.arrays import Floats, Ints, Sparse
from settee.support.correlation import correlate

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

    def centre(people: Ints) -> tuple[Sparse, Sparse]:
        rows = data.profiles.take(people).rated()
        means = np.bincount(rows.rows, rows.ratings, len(rows)) / rows.lengths.clip(min=1)
        return rows.matrix(), rows.matrix((rows.ratings - means[rows.rows]) / data.scale.span)

    one, other = centre(ones), centre(others)
    if data.is_binary:
        return _correlate_binary(one[0], other[0], dot)
    return correlate(one, other, dot)


def _correlate_binary(
    one: Sparse, other: Sparse, dot: Callable[[Sparse, Sparse], Floats]
) -> tuple[Floats, Floats]:
    """The phi coefficient, which is Pearson's for 0 and 1 without filling in the zeros."""
    from scipy.sparse import csr_array

    def multiply(a: Floats, b: Floats) -> Floats:
        return dot(csr_array(a[:, None]), csr_array(b[:, None]))

    items = one.shape[1]
    share, other_share = (rows.sum(axis=1, dtype=float) / items for rows in (one, other))
    covariance = dot(one, other) / items - multiply(share, other_share)
    norms = np.sqrt(multiply(share * (1 - share), other_share * (1 - other_share)))
    return covariance / np.where(norms > 0, norms, np.inf), np.full(norms.shape, items)
