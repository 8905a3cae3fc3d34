"""Short walks from the items that a chooser knows. They reach the rare ones that factors miss."""

from dataclasses import dataclass

import numpy as np

from settee.data import NOBODY, Events, Profiles
from settee.models.default.audience import Audience
from settee.models.default.matrices import inverse, lengths, onward, rescaled, selection, without
from settee.models.default.source import Named, lift, standing
from settee.support.arrays import Floats, Sparse
from settee.support.stored import stored

_DAMPING = 10  # added to an item's count, so that a rare item's few rows do not lead every walk
_WALK_NOISE = 0.03  # less than this arriving at an item says little
_WINDOW = 5  # how many rows apart two items may lie in someone's history and still be close


@stored("choice-walks")
@dataclass(frozen=True, eq=False)
class Walks:
    """Through the rows of other people and groups who know the same items."""

    out: Sparse  # items x rows: first people, then groups
    back: Sparse  # rows x items
    usual: Floats  # where a walk from anywhere ends
    people: int
    together: bool  # whether to walk from the history too

    @classmethod
    def fit(cls, rows: Sparse, people: int, together: bool) -> "Walks":
        out, back = rows.T.tocsr(), rescaled(rows, inverse(lengths(rows), 0.5))
        out = rescaled(out, inverse(lengths(out) + _DAMPING))
        return cls(out, back, _shares(back), people, together)

    def signals(self, audience: Audience) -> Named:
        rows, people, known = self.back.shape[0], audience.members.people, audience.known
        own = audience.mean(selection(np.where(people < self.people, people, NOBODY), rows))
        own = own + selection(np.where(known == NOBODY, NOBODY, known + self.people), rows)
        starts = {"walk": audience.met, "history walk": audience.chose}
        for name, start in list(starts.items())[: 1 + self.together]:
            arrived = onward(without(start @ self.out, own), self.back)
            yield f"{name} excess", _excess(arrived, self.usual, _WALK_NOISE)
            yield name, lift(arrived)


@stored("choice-agreement")
@dataclass(frozen=True, eq=False)
class Agreement:
    """What those who agree with the members liked, and those who disagree did not."""

    by_item: Sparse  # ratings above the mean, as items x people
    by_person: Sparse
    mean: float

    @classmethod
    def fit(cls, profiles: Profiles) -> "Agreement":
        rated = profiles.rated()
        mean = float(rated.ratings.sum(dtype=np.float64) / max(len(rated.ratings), 1))
        above = rated.matrix(np.sign(rated.ratings - mean))
        by_item = above.T.tocsr()
        return cls(
            rescaled(by_item, inverse(lengths(by_item), 0.5)),
            rescaled(above, inverse(rated.lengths, 0.5)),
            mean,
        )

    def signals(self, audience: Audience) -> Named:
        rated = audience.members.rated()
        above = audience.mean(rated.matrix(np.sign(rated.ratings - self.mean)))
        own = audience.mean(selection(rated.people, self.by_person.shape[0]))
        yield "agreement", standing(onward(without(above @ self.by_item, own), self.by_person))


@stored("choice-successions")
@dataclass(frozen=True, eq=False)
class Successions:
    """Items that people met just before or after the ones that the members know."""

    close: Sparse  # items x items
    usual: Floats

    @classmethod
    def fit(cls, rows: Events, width: int, seed: int) -> "Successions":
        from scipy.sparse import csr_array

        shuffled = rows.take(np.random.default_rng(seed).permutation(len(rows)))  # for equal times
        rows = shuffled.take(np.lexsort((shuffled.time, shuffled.who)))
        close = csr_array((width, width), dtype=np.float32)
        for gap in range(1, _WINDOW + 1):
            same = rows.who[gap:] == rows.who[:-gap]
            cells = rows.item[gap:][same], rows.item[:-gap][same]
            close += csr_array(
                (np.full(same.sum(), gap**-0.5, np.float32), cells), shape=close.shape
            )
        close += close.T
        counts = np.bincount(rows.item, minlength=width)
        return cls(rescaled(close, inverse(counts + _DAMPING, 0.5)), _shares(close))

    def signals(self, audience: Audience) -> Named:
        arrived = (audience.met @ self.close).toarray()
        noise = 10 * arrived.mean(axis=1, keepdims=True) + 1e-9
        yield "succession", _excess(arrived, self.usual, noise)


def _shares(rows: Sparse) -> Floats:
    totals: Floats = rows.sum(axis=0)
    return totals / max(float(totals.sum()), 1)


def _excess(arrived: Floats, usual: Floats, noise: Floats | float) -> Floats:
    """The log of what arrived at each item against what its popularity alone would bring."""
    ratio: Floats = (arrived + noise) / (arrived.sum(axis=1, keepdims=True) * usual + noise)
    return 2 * np.log(ratio, out=ratio)
