"""Which items a group may be offered, and why the others are barred."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from settee.catalogue.filters import gaps, matching
from settee.catalogue.names import ItemNames
from settee.data import Dataset, Groups
from settee.support.arrays import Bools, Floats, Ints
from settee.support.errors import SetteeError, check_choice

HIDE_SEEN = ("any", "all", "none")
WATCHLISTS = ("any-watchlist", "all-watchlists")


@dataclass(frozen=True, eq=False)
class Candidates:
    data: Dataset
    filters: dict[str, Bools]  # for each reason to bar an item, which items escape it
    listed: Bools  # the items that escape them all
    hide_seen: str
    watchlists: str | None
    age_limits: Floats | None
    notes: tuple[str, ...]

    @classmethod
    def of(
        cls,
        items: ItemNames,
        age_limits: Floats | None,
        *,
        among: Any,
        exclude: Any,
        where: Any,
        on_air: Ints | None,
        hide_seen: str | None,
    ) -> "Candidates":
        data = items.data
        if hide_seen is None:
            hide_seen = "none" if data.feedback == "viewing" else "any"
        check_choice("hide_seen", hide_seen, HIDE_SEEN)

        def marked(numbers: Ints) -> Bools:
            marks = np.zeros(len(data.items), bool)
            marks[numbers] = True
            return marks

        watchlists = among if isinstance(among, str) and among in WATCHLISTS else None
        if watchlists and "watchlist" not in data.frames:
            raise SetteeError(f"among={watchlists} needs watchlists, and this data has none.")
        filters = {}
        if among is not None and not watchlists:
            filters["it is not among the candidates"] = marked(items.numbers(among))
        if exclude is not None:
            filters["it is excluded"] = ~marked(items.numbers(exclude))
        if where is not None:
            filters["it does not meet the filter"] = matching(data.catalogue, where)
        if on_air is not None:
            filters["it is not on air"] = marked(on_air)
        listed = np.logical_and.reduce([np.ones(len(data.items), bool), *filters.values()])
        notes = tuple(gaps(data.catalogue, where))
        return cls(data, filters, listed, hide_seen, watchlists, age_limits, notes)

    def allowed(self, groups: Groups, youngest: Floats | None, past: Ints | None) -> Bools:
        """Groups x every item in the catalogue."""
        allowed = np.tile(self.listed, (len(groups), 1))
        for _, barred in self.bars(groups, youngest, past):
            allowed &= ~barred
        return allowed

    def bars(
        self, groups: Groups, youngest: Floats | None, past: Ints | None
    ) -> Iterator[tuple[str, Bools]]:
        """The reasons that differ from group to group, each with the items that it bars."""
        if youngest is not None and self.age_limits is not None:
            yield "the youngest member is under its age limit", self.age_limits > youngest[:, None]
        if self.watchlists:
            everyone = self.watchlists == "all-watchlists"
            reason = "not on everyone's watchlist" if everyone else "on nobody's watchlist"
            yield f"it is {reason}", ~_held(self._wished(groups), groups.seats, everyone)
        if self.hide_seen != "none":
            everyone = self.hide_seen == "all"
            seen = _held(self._seen(groups), groups.seats, everyone)
            seen[groups.history.rows, groups.history.items] = True
            if past is not None:
                seen[np.nonzero(past >= 0)[0], past[past >= 0]] = True
            yield f"{'everyone' if everyone else 'someone'} has seen it", seen

    def _seen(self, groups: Groups) -> Bools:
        members = groups.members
        seen = np.zeros((len(members), members.width), bool)
        seen[members.rows, members.items] = True
        if len(self.data.history):
            seen[self.data.seen_in_company(members.people)] = True
        return seen

    def _wished(self, groups: Groups) -> Bools:
        data, people = self.data, groups.members.people
        lists = data.table("watchlist")
        wishes = pl.DataFrame(
            {
                "person": data.people.encode(lists["person"]),
                "item": data.items.encode(lists["item"]),
            }
        )
        members = pl.DataFrame({"person": people.astype(np.int32)}).with_row_index("row")
        rows, items = wishes.join(members, "person")["row", "item"].to_numpy().T
        wished = np.zeros((len(people), len(data.items)), bool)
        wished[rows, items] = True
        return wished


def _held(marks: Bools, seats: Ints, by_everyone: bool) -> Bools:
    """From members x items to groups x items: whether any member has the mark, or everyone."""
    return np.asarray(marks[seats].all(axis=1) if by_everyone else marks[seats].any(axis=1))
