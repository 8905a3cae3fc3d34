"""The filters of a request that are the same for every group, such as `among` and `where`."""

from datetime import UTC, datetime

import numpy as np
import polars as pl

from settee.catalogue.filters import apply_filter
from settee.catalogue.names import listed
from settee.recommend.fitted import FittedModel
from settee.recommend.options import Names, RecommendOptions
from settee.support.arrays import Bools, Floats, Ints
from settee.support.errors import SetteeError

WATCHLISTS = ("any-watchlist", "all-watchlists")
_ALIKE_ENOUGH = 0.75  # of the highest similarity
_FEWEST_IN_SCOPE = 100  # a shorter list keeps the order that it has in the full ranking


class ItemFilters:
    """Each mask covers every item in the catalogue."""

    def __init__(
        self, fitted: FittedModel, options: RecommendOptions, airings: pl.DataFrame | None
    ) -> None:
        self._fitted, among = fitted, options.among
        self.passes: dict[str, Bools] = {}  # for each reason to leave items out, those that stay
        self.listed = np.ones(len(fitted.data.items), bool)  # the items that pass every filter
        self.notes: list[str] = []
        self.watchlists = among if isinstance(among, str) and among in WATCHLISTS else None
        if self.watchlists and "watchlist" not in fitted.data.frames:
            raise SetteeError(f"among={among} needs watchlists, and this data has none.")

        library = None if options.beyond_library else fitted.indexes.in_library
        if among is not None and not self.watchlists:
            self._require("it is not among the candidates", self._mask(self._numbers(among)))
        elif library is not None:
            self._require("it is not in the library", library)
        if options.where is not None:
            met, notes = apply_filter(fitted.data.catalogue, options.where, self.listed)
            self.notes += notes
            self._require("it does not meet the filter", met)
        if airings is not None:
            self._require("it is not on air", self._mask(airings["number"].to_numpy()))
        moment = _find_moment(fitted, options, airings)
        for reason, available in fitted.indexes.availability.filters(moment).items():
            if among is not None and not self.watchlists:
                self._note_left_out(reason, available)
            self._require(reason, available)
        self.like = self._numbers(options.like)
        self.likeness = self._apply_like() if len(self.like) else None

        # The items over which the members' say is evened out. `exclude` does not change them.
        is_short = np.count_nonzero(self.listed) < _FEWEST_IN_SCOPE
        self.scope = library if is_short else self.listed
        if options.exclude is not None:
            self._require("it is excluded", ~self._mask(self._numbers(options.exclude)))

    def _apply_like(self) -> Floats:
        """Leave out the items of `like`, and return how alike each other one is to the nearest."""
        likeness = self._fitted.indexes.similarity.nearest_of(self.like)
        likeness[self.like] = 0
        self._require("you asked for something like it", ~self._mask(self.like))
        if self._fitted.missing:  # known ratings are shown as they are, so they cannot be weighted
            is_alike = likeness >= _ALIKE_ENOUGH * likeness.max()
            self._note_left_out("it is not alike enough", is_alike)
            self._require("it is not alike enough", is_alike)
        return likeness

    def _note_left_out(self, reason: str, passes: Bools) -> None:
        if count := int(np.count_nonzero(self.listed & ~passes)):
            self.notes.append(note_left_out(count, reason))

    def _require(self, reason: str, passes: Bools) -> None:
        self.passes[reason] = passes
        self.listed = self.listed & passes

    def _numbers(self, names: Names | None) -> Ints:
        if names is None:
            return np.empty(0, np.intp)
        names = listed(names, "items")
        self.notes += self._fitted.item_names.note_numeric_titles(names)
        return self._fitted.item_names.numbers(names)

    def _mask(self, items: Ints) -> Bools:
        marked = np.zeros_like(self.listed)
        marked[items] = True
        return marked


def note_left_out(count: int, reason: str) -> str:
    return f"Left out {count:,} of the candidates, each because {reason}."


def _find_moment(
    fitted: FittedModel, options: RecommendOptions, airings: pl.DataFrame | None
) -> datetime:
    """When the picks would be watched: `at`, the start of a plan, or now."""
    if options.at is not None:
        return fitted.schedule.moment(options.at)
    return datetime.now(UTC) if airings is None or airings.is_empty() else airings["start"][0]
