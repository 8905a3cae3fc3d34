"""Catalogue-wide look-ups. Each is built on first use, and outlasts writes that add no item."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from settee.catalogue.ages import age_limits
from settee.catalogue.availability import Availability
from settee.catalogue.library import find_held
from settee.catalogue.names import ItemNames
from settee.catalogue.sequels import find_prerequisites
from settee.catalogue.titles import IS_TITLED
from settee.data import Dataset
from settee.models import ItemSimilarity, Scorer
from settee.models.content.fields import DETAILS
from settee.support.arrays import Bools, Floats, Ints
from settee.support.lazy import lazy


@dataclass(frozen=True, eq=False)
class ItemIndexes:
    data: Dataset  # its ratings may be older than the recommender's
    scorer: Scorer
    at_fit: "ItemIndexes | None" = None  # what comes from ratings stays as it was at the fit

    def extended(self, data: Dataset, scorer: Scorer) -> "ItemIndexes":
        if data.catalogue is self.data.catalogue:
            return self
        return ItemIndexes(data, scorer, self.at_fit or self)

    @lazy
    def names(self) -> ItemNames:
        return ItemNames(self.data)

    @lazy
    def rating_counts(self) -> Ints:
        if self.at_fit:
            counts = self.at_fit.rating_counts
            return np.pad(counts, (0, len(self.data.items) - len(counts)))
        return np.bincount(self.data.ratings.item, minlength=len(self.data.items))

    @lazy
    def is_described(self) -> Bools:
        """The items that the default model can place by what they are, with no ratings."""
        catalogue, described = self.data.catalogue, np.zeros(len(self.data.items), bool)
        for name in set(DETAILS).intersection(catalogue.columns):
            described |= catalogue[name].is_not_null().to_numpy()
        return described

    @lazy
    def has_thin_records(self) -> bool:
        return (self.at_fit or self).data.has_thin_records

    @lazy
    def similarity(self) -> ItemSimilarity:
        if self.at_fit:
            return self.at_fit.similarity.extended(self.data)
        return ItemSimilarity.of(self.data, self.scorer)

    @lazy
    def sequels(self) -> tuple[Ints, Ints]:
        """The items that follow an earlier film, and that film for each."""
        data = self.data
        if self.at_fit:
            if _titled(data.catalogue).equals(_titled(self.at_fit.data.catalogue)):
                return self.at_fit.sequels
            data = replace(data, ratings=self.at_fit.data.ratings)
        earlier = find_prerequisites(data)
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


def _titled(catalogue: pl.DataFrame) -> pl.DataFrame:
    """What sequels are found from. An item that is only an id, as in a live log, has no part."""
    facts = catalogue.select("item", "title", "^(year|genres|collection|overview)$")
    collected = pl.col("collection").is_not_null() if "collection" in facts.columns else False
    return facts.filter(IS_TITLED | collected)
