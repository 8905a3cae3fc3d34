"""Catalogue-wide look-ups. Each is built on first use, and outlasts writes that add no item."""

from dataclasses import dataclass

import numpy as np

from settee.catalogue.ages import age_limits
from settee.catalogue.availability import Availability
from settee.catalogue.library import find_held
from settee.catalogue.names import ItemNames
from settee.catalogue.sequels import find_earlier
from settee.data import Dataset
from settee.models import ItemSimilarity, Scorer
from settee.support.arrays import Bools, Floats, Ints
from settee.support.lazy import lazy


@dataclass(frozen=True, eq=False)
class ItemIndexes:
    data: Dataset  # its ratings may be older than the recommender's
    scorer: Scorer

    @lazy
    def names(self) -> ItemNames:
        return ItemNames(self.data)

    @lazy
    def rating_counts(self) -> Ints:
        return np.bincount(self.data.ratings.item, minlength=len(self.data.items))

    @lazy
    def similarity(self) -> ItemSimilarity:
        return ItemSimilarity.of(self.data, self.scorer)

    @lazy
    def sequels(self) -> tuple[Ints, Ints]:
        """The items that follow an earlier film, and that film for each."""
        earlier = find_earlier(self.data)
        sequels = np.flatnonzero(earlier >= 0)
        return sequels, earlier[sequels]

    @lazy
    def age_limits(self) -> Floats | None:
        return age_limits(self.data.catalogue)

    @lazy
    def availability(self) -> Availability:
        return Availability.of(self.data.catalogue)

    @lazy
    def in_library(self) -> Bools | None:
        return find_held(self.data.catalogue)
