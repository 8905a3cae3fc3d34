"""User-based collaborative filtering, as in Kim & Lee (2015) and LensKit."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from operator import call
from typing import Any, ClassVar

import numpy as np

from settee.data import Dataset, Profiles
from settee.models.base import MODELS, Scorer
from settee.models.fold_in import cached_or_fold_in, fingerprints
from settee.models.linalg.layout import row_sums, take_columns
from settee.models.linalg.neighbours import NeighbourSearch, unpack
from settee.models.popular import popularity
from settee.models.user_knn_zeros import ZeroFilledNeighbours
from settee.support.arrays import ALL, Bools, Columns, Floats, Ints, Sparse
from settee.support.errors import check_choice, check_range
from settee.support.stored import stored
from settee.support.threads import in_parallel, over_ranges

_PROFILES_A_JOB = 32
_DAMPING = 20  # ratings at the overall mean, added to each item's for an empty profile


@MODELS.register("user-knn")
@dataclass(frozen=True)
class UserKNN:
    """Predicts a person's mean rating plus the weighted mean of their neighbours' deviations.

    `neighbours=fixed` uses the `k` most similar people; `per-item`, the `k` most similar among
    those who rated the item. Only positive similarities count. With `unrated=zero`, profiles are
    vectors over the whole catalogue, so both kinds of neighbours and of similarity are the same.
    """

    k: int = 50
    similarity: str = "cosine"
    neighbours: str = "per-item"
    unrated: str = "unknown"

    def __post_init__(self) -> None:
        check_range("k", self.k, 1, whole=True)
        check_choice("similarity", self.similarity, ("cosine", "pearson"))
        check_choice("kind of neighbours", self.neighbours, ("per-item", "fixed"))
        check_choice("meaning of unrated", self.unrated, ("unknown", "zero"))

    def fit(self, data: Dataset, seed: int = 0) -> Scorer:
        if self.unrated == "zero":
            return ZeroFilledNeighbours.fit(data, self.k)
        rated = not data.is_binary
        kind = NeighbourRatings if rated else NeighbourVotes
        k = max(min(self.k, len(data.people)), 1)
        rows, norms = _unit_rows(data.profiles, centred=rated)
        pearson = rated and self.similarity == "pearson"
        parts: list[Callable[[], Any]] = [
            rows.T.tocsr,
            partial(_item_means if rated else popularity, data),
            partial(fingerprints, data.profiles),
        ]
        by_column, prior, prints = in_parallel(call, parts)
        column_of = None
        if self.neighbours == "per-item":
            by_rarity = np.argsort(np.diff(by_column.indptr), kind="stable")
            by_column, column_of = by_column[by_rarity], np.argsort(by_rarity).astype(np.int32)
            rows = by_column.T.tocsr()
        search = NeighbourSearch(rows, by_column, pearson)
        fixed = search.all_nearest(k, "people") if self.neighbours == "fixed" else None
        deviations = (rows.data * np.repeat(norms, np.diff(rows.indptr))).astype(np.float32)
        return kind(search, deviations, prior, k, column_of, fixed, prints)


@stored("user-knn")
@dataclass(frozen=True, eq=False)
class NeighbourRatings(Scorer):
    """The fitted user-kNN scorer: it predicts ratings from those of the nearest people."""

    on_scale: ClassVar[bool] = True

    search: NeighbourSearch  # people's deviations from their own means, scaled to length 1
    deviations: Floats  # the same cells, unscaled
    prior: Floats  # the scores of an empty profile
    k: int
    column_of: Ints | None  # each item's column in `search`, where those run from rare to popular
    fixed: Ints | None  # each person's neighbours, unless they depend on the item
    fingerprints: Ints

    def score(self, profiles: Profiles, items: Columns = ALL) -> Floats:
        prior = self.prior[items]
        columns = items if self.column_of is None else self.column_of[items]
        scores = np.empty((len(profiles), len(prior)), np.float32)

        def predict(start: int, stop: int) -> None:
            some = profiles.take(np.arange(start, stop))
            sums, weights = self._sum_neighbours(self._neighbours(some))
            scores[start:stop], unknown = self._combine(some, sums, weights, columns)
            scores[start:stop][unknown] = prior

        over_ranges(predict, len(profiles), _PROFILES_A_JOB)
        return scores

    def _combine(
        self, profiles: Profiles, sums: Floats, weights: Floats, columns: Columns
    ) -> tuple[Floats, Bools]:
        """The scores, and a mask of the profiles that must fall back on the prior."""
        rated = profiles.rated()
        sums /= np.maximum(weights, np.finfo(np.float32).tiny, out=weights)
        sums += _row_means(rated, rated.ratings).astype(np.float32)[:, None]
        return take_columns(sums, columns), rated.lengths == 0

    def _neighbours(self, profiles: Profiles) -> Ints:
        if self.fixed is None:
            return self._nearest(profiles, len(self.fingerprints))

        def find(changed: Profiles) -> Ints:
            keys = self._nearest(changed, self.k)
            return np.pad(keys, ((0, 0), (0, self.k - keys.shape[1])))

        return cached_or_fold_in(profiles, self.fingerprints, self.fixed, find)

    def _nearest(self, profiles: Profiles, k: int) -> Ints:
        queries, _ = _unit_rows(profiles, centred=self.on_scale)
        if self.column_of is not None:
            queries.indices = self.column_of[queries.indices]
        return self.search.nearest(queries, profiles.people, k)

    def _sum_neighbours(self, keys: Ints) -> tuple[Floats, Floats]:
        from settee.models.kernels.user_knn import sum_neighbours

        sums, weights = np.zeros((2, len(keys), len(self.prior)), np.float32)
        tallies = np.empty(len(self.prior), np.int32)
        rows = *self.search.layout, self.deviations
        sum_neighbours(*rows, *unpack(keys), self.k, tallies, sums, weights)
        return sums, weights


@stored("user-knn-votes")
@dataclass(frozen=True, eq=False)
class NeighbourVotes(NeighbourRatings):
    """For implicit feedback: an item scores the summed similarity of the neighbours who had it."""

    on_scale: ClassVar[bool] = False

    def _combine(
        self, profiles: Profiles, sums: Floats, weights: Floats, columns: Columns
    ) -> tuple[Floats, Bools]:
        return take_columns(weights, columns) / np.float32(self.k), weights.sum(axis=1) == 0


def _unit_rows(profiles: Profiles, *, centred: bool) -> tuple[Sparse, Floats]:
    """Mean-centred ratings, or ones if not `centred`, with each row normalised; and the norms."""
    if centred:
        profiles = profiles.rated()
        values = profiles.ratings.astype(np.float64)
        means = np.repeat(_row_means(profiles, values), profiles.lengths)
        values -= means
        # 0.2 is the mean of 0.1, 0.2 and 0.3, though not quite in single precision.
        values *= abs(values) > 1e-7 * abs(means)
    else:
        values = np.ones(len(profiles.items))
    norms = np.sqrt(row_sums(profiles.starts, values * values))
    values *= np.repeat(1 / np.where(norms > 0, norms, 1), profiles.lengths)
    return profiles.matrix(values), norms


def _row_means(profiles: Profiles, values: Floats) -> Floats:
    sums: Floats = row_sums(profiles.starts, values.astype(np.float64, copy=False))
    return sums / np.maximum(profiles.lengths, 1.0)


def _item_means(data: Dataset) -> Floats:
    rated = data.profiles.rated()
    mean = rated.ratings.mean(dtype=np.float64) if len(rated.items) else data.scale.midpoint
    totals = np.bincount(rated.items, rated.ratings, rated.width) + _DAMPING * mean
    means: Floats = totals / (np.bincount(rated.items, minlength=rated.width) + _DAMPING)
    return means.astype(np.float32)
