"""Two-step walks: from what a chooser knows, through the rows that share it, to other items."""

from dataclasses import dataclass

import numpy as np

from settee.data import Dataset
from settee.models.choice.audience import Audience, rows_of
from settee.models.choice.source import Named, inverse, lift
from settee.support.arrays import Floats, Sparse
from settee.support.stored import stored


@stored("choice-walks")
@dataclass(frozen=True, eq=False)
class Walks:
    """Through people's and groups' rows. It reaches the rare items that factors miss."""

    out: Sparse  # items x rows
    back: Sparse  # rows x items
    together: bool  # whether to walk from the history too

    @classmethod
    def fit(cls, rows: Sparse, together: bool) -> "Walks":
        return cls(_rescaled(rows.T.tocsr()), _rescaled(rows), together)

    def signals(self, audience: Audience) -> Named:
        yield "walk", lift(_onward(audience.met @ self.out, self.back))
        if self.together:
            yield "history walk", lift(_onward(audience.chose @ self.out, self.back))
            root = np.sqrt(np.diff(self.out.indptr), dtype=np.float32)
            reached = _onward(
                audience.history.matrix(root[audience.history.items]) @ self.out, self.back
            )
            yield "history cosine", lift(reached / np.maximum(root, 1))


@stored("choice-similar-groups")
@dataclass(frozen=True, eq=False)
class SimilarGroups:
    """What the groups that share members or choices with this one chose."""

    by_item: Sparse  # items x groups
    by_person: Sparse  # people x groups
    choices: Sparse  # groups x items

    @classmethod
    def fit(cls, data: Dataset, choices: Sparse) -> "SimilarGroups":
        from scipy.sparse import csr_array

        members = data.membership
        cells = (np.ones(len(members.people), np.float32), (members.people, members.groups))
        by_person = csr_array(cells, shape=(len(data.people), len(data.groups)))
        damped = _rescaled(choices, inverse(np.diff(choices.indptr) + members.sizes, 0.5))
        return cls(_rescaled(choices.T.tocsr()), _rescaled(by_person), damped)

    def signals(self, audience: Audience) -> Named:
        sizes = np.diff(audience.starts).astype(np.float32)
        shared_people = audience.mean(rows_of(self.by_person, audience.members.people))
        alike = (audience.chose @ self.by_item + _rescaled(shared_people, sizes)).tocsr()
        alike.data[alike.indices == np.repeat(audience.known, np.diff(alike.indptr))] = 0
        yield "similar groups", lift(_onward(alike, self.choices))


def _rescaled(rows: Sparse, factors: Floats | None = None) -> Sparse:
    """Each row times its factor; by default, divided by its number of cells."""
    lengths = np.diff(rows.indptr)
    factors = inverse(lengths) if factors is None else factors
    cells = (rows.data * np.repeat(factors, lengths), rows.indices, rows.indptr)
    return type(rows)(cells, shape=rows.shape)


def _onward(reached: Sparse, back: Sparse) -> Floats:
    """`reached @ back` as an array. A walk that reached many rows is quicker dense."""
    if 10 * reached.nnz < reached.shape[0] * reached.shape[1]:
        return np.asarray((reached @ back).toarray())
    return np.ascontiguousarray(reached.toarray() @ back)
