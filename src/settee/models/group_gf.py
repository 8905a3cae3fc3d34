"""Group-GF (Kim et al., WWW 2025): graph filtering over three views of item similarity."""

from dataclasses import dataclass

import numpy as np

from settee.data import Dataset, Profiles
from settee.models.base import MODELS, Scorer
from settee.models.group_models import AskedGroups, GroupModelScorer
from settee.models.memory import check_memory
from settee.support.arrays import Floats, Ints, Sparse
from settee.support.errors import check_range
from settee.support.stored import stored

# The coefficients of P, P^2 and P^3 in the low-pass filter of each order.
_FILTERS = {1: (1.0,), 2: (2.0, -1.0), 3: (0.71, 0.1, -0.01)}
_MANY_REPEATS = 0.1  # of the history's rows


@MODELS.register("group-gf")
@dataclass(frozen=True)
class GroupGF:
    """Passes a group's history through polynomial filters of three item graphs.

    The graphs come from people's rows, groups' rows, and both. `alpha` weighs the second and `beta`
    the third. The defaults are the authors' for CAMRa2011.

    `repeats` says whether a group may choose an item again. By default the training rows decide.
    """

    alpha: float = 0.3
    beta: float = 0.3
    power: float = 0.9  # of each similarity
    member_order: int = 1
    group_order: int = 2
    unified_order: int = 3
    repeats: bool | None = None

    def __post_init__(self) -> None:
        check_range("alpha", self.alpha, 0, 1)
        check_range("beta", self.beta, 0, 1)
        check_range("alpha + beta", round(self.alpha + self.beta, 9), 0, 1)
        check_range("power", self.power, 0.01, 10)
        for name in ("member_order", "group_order", "unified_order"):
            check_range(name, getattr(self, name), 1, len(_FILTERS), whole=True)

    def fit(self, data: Dataset, seed: int = 0) -> Scorer:
        people, (groups, _) = data.profiles, data.histories(np.arange(len(data.groups)))
        both = Profiles.stack([people, groups])
        cells = min(len(data.items) ** 2, int(np.square(both.lengths).sum()))
        check_memory(32 * cells, "Group-GF's three item graphs", "Use another model.")
        # Membership joins the first two matrices as extra columns, which changes only row degrees.
        memberships = np.bincount(data.membership.people, minlength=len(people))
        graphs = (
            self._similarities(people, memberships),
            self._similarities(groups, data.membership.sizes),
            self._similarities(both, 0),
        )
        weights = 1 - self.alpha - self.beta, self.alpha, self.beta
        orders = self.member_order, self.group_order, self.unified_order
        filters = tuple(
            tuple(weight * term for term in _FILTERS[order])
            for weight, order in zip(weights, orders, strict=True)
        )
        repeats = self.repeats
        if repeats is None:
            repeated = len(data.history) - len(groups.items)
            repeats = data.allows_repeats or repeated > _MANY_REPEATS * len(data.history)
        return GroupModelScorer.of(GraphFilters(graphs, filters, repeats), data)

    def _similarities(self, rows: Profiles, extra_degree: Ints | int) -> Sparse:
        """The Gram matrix of the degree-normalised rows, to an elementwise power."""
        degrees = (rows.lengths + extra_degree)[rows.rows] * np.bincount(rows.items)[rows.items]
        normalised = rows.matrix((degrees**-0.5).astype(np.float32))
        graph = (normalised.T @ normalised).tocsr()
        graph.data **= self.power
        return graph


@stored("group-gf")
@dataclass(frozen=True, eq=False)
class GraphFilters:
    graphs: tuple[Sparse, ...]
    filters: tuple[tuple[float, ...], ...]  # for each graph, the coefficients of its powers
    repeats: bool = False

    def score_groups(self, groups: AskedGroups, items: Ints) -> Floats:
        """Without `repeats`, what a group has already chosen ranks last, as in the authors' code.

        A group with no history uses the mean of its members' rows instead (ours).
        """
        history = groups.history.matrix().toarray()
        members = groups.profiles.matrix().toarray().reshape(*groups.members.shape, -1)
        signal = np.where(history.any(axis=1, keepdims=True), history, members.mean(axis=1))
        scores = np.zeros_like(signal)
        for graph, coefficients in zip(self.graphs, self.filters, strict=True):
            filtered = signal
            for coefficient in coefficients if any(coefficients) else ():
                filtered = filtered @ graph
                scores += coefficient * filtered
        return (scores if self.repeats else np.where(history > 0, np.nan, scores))[:, items]
