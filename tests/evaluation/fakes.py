"""Models whose results can be worked out without Settee."""

from dataclasses import dataclass, field

import numpy as np

from settee.models import MODELS, Scorer


class Log(list):
    """A list that a model shares with the copies that an evaluation fits."""

    def __deepcopy__(self, memo):
        return self


@dataclass
class Fixed(Scorer):
    """Gives everyone the same scores, by item id, and keeps what it was fitted on and asked."""

    by_item: dict = field(default_factory=dict)
    name: str = "fixed"
    fits: list = field(default_factory=Log)
    asked: list = field(default_factory=Log)

    def fit(self, data, seed=0):
        self.fits.append(data)
        self.scores = np.array([self.by_item.get(item, 1) for item in data.items], np.float32)
        return self

    def score(self, profiles, items=slice(None)):
        self.asked.append(len(profiles))
        return np.tile(self.scores[items], (len(profiles), 1))


@dataclass
class Recording:
    """One of Settee's models, which keeps what it was fitted on."""

    name: str
    fits: list = field(default_factory=Log)

    def fit(self, data, seed=0):
        self.fits.append(data)
        return MODELS.parse(self.name).fit(data, seed)


def chance(candidates, k=10):
    """The NDCG of one right answer among this many, in a random order."""
    return (1 / np.log2(np.arange(k) + 2)).sum() / candidates
