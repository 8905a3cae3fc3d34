"""Resolves the names of people, known groups and guests to their numbers in the data."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from settee.catalogue.names import listed
from settee.data import NOBODY, Groups, Profiles, as_id
from settee.recommend.fitted import FittedModel
from settee.recommend.options import Names
from settee.support.budget import checkpoint
from settee.support.errors import SetteeError, check_range, quoted, unknown
from settee.viewing.households import list_residents

LARGEST_GROUP = 10_000


class ResolvedGroup(NamedTuple):
    """One group. Guests are numbered on from the last person in the data."""

    people: list[int]
    names: list[str]
    known: int  # the known group whose history applies, or NOBODY


class GroupResolver:
    """Finds people, groups and this request's guests by name."""

    def __init__(self, fitted: FittedModel, guests: object) -> None:
        self._fitted = fitted
        self._data = data = fitted.data
        # A table has its own limit, on cells.
        self._largest = max(LARGEST_GROUP, len(data.people) if fitted.missing else 0)
        guests = {} if guests is None else guests
        if not isinstance(guests, Mapping):
            raise SetteeError("guests maps each guest's name to their ratings: {name: {item: 4}}.")
        self._guests = {as_id(name): len(data.people) + n for n, name in enumerate(guests)}
        self._profiles = [
            _guest_profile(fitted, as_id(name), ratings) for name, ratings in guests.items()
        ]

    def resolve(self, members: Names) -> ResolvedGroup:
        """A list of people, or a known group's id. Guests join whether or not they are listed."""
        is_id = isinstance(members, str | int | np.integer)
        group = self._known(as_id(members)) if is_id else self._listed(members)
        for name, number in self._guests.items():
            if number not in group.people:
                group.people.append(number)
                group.names.append(name)
        if not 0 < len(group.people) <= self._largest:
            raise SetteeError(f"A group needs from 1 to {self._largest:,} members.")
        return group

    def knows(self, name: str) -> bool:
        return name in self._guests or name in self._data.people

    def block(self, groups: Sequence[ResolvedGroup]) -> Groups:
        """The profiles and histories of groups of one size."""
        people = np.array([group.people for group in groups])
        known = np.array([group.known for group in groups])
        guests = Profiles.stack(self._profiles) if people.max() >= len(self._data.people) else None
        return self._data.block(people, known, guests)

    def _known(self, name: str) -> ResolvedGroup:
        data = self._data
        if name not in data.groups:
            return self._household(name)
        known = data.groups.number(name)
        if people := data.membership[known].tolist():
            if len(data.group_occasions) and not data.histories(np.array([known]))[0].lengths[0]:
                known = self._with_most_history(frozenset(people))  # a log credits only one name
            return ResolvedGroup(people, [data.people[person] for person in people], known)
        # An account whose people are not known is one member, whose profile is its history.
        self._profiles.append(data.histories(np.array([known]))[0])
        return ResolvedGroup([len(data.people) + len(self._profiles) - 1], [name], known)

    def _household(self, name: str) -> ResolvedGroup:
        """Everyone who watches in one of a log's households; or a login, which may be a home's."""
        data, households = self._data, self._fitted.households
        if people := list_residents(data, households.get(name, ())):
            return self._listed(people)
        if name in data.people and data.from_logs:
            return self._listed([name])
        if name in data.people:
            raise SetteeError(f"{quoted(name)} is a person, not a group. Give people as a list.")
        raise unknown("group", name, [*data.groups, *households])

    def _listed(self, members: Names) -> ResolvedGroup:
        names = [name if type(name) is str else as_id(name) for name in listed(members, "people")]
        numbers = self._data.people.numbers
        try:
            people = [numbers[name] if name in numbers else self._guests[name] for name in names]
        except KeyError as missing:
            raise unknown("person", missing.args[0], numbers | self._guests) from None
        stored = frozenset(people)
        if len(stored) < len(people):
            twice = next(name for n, name in enumerate(names) if name in names[:n])
            raise SetteeError(f"{quoted(twice)} is listed twice in the group.")
        if self._guests:
            stored = stored.difference(self._guests.values())
        return ResolvedGroup(people, names, self._with_most_history(stored))

    def _with_most_history(self, people: frozenset[int]) -> int:
        same = self._data.membership.by_people.get(people) if people else None
        if not same:
            return NOBODY
        if len(same) == 1:
            return same[0]
        return same[int(self._data.histories(np.array(same))[0].lengths.argmax())]


def each_group(groups: Any) -> Iterator[tuple[str, Any]]:
    """The id and the members of each of many groups; a known group's id stands for both."""
    if isinstance(groups, pl.LazyFrame):
        groups = groups.collect()
    if hasattr(groups, "columns"):  # a polars or pandas frame
        yield from _frame_groups(groups)
    elif isinstance(groups, Mapping):
        yield from ((as_id(name), members) for name, members in groups.items())
    else:
        entries = listed(groups, "groups")
        labels = groups.index if _is_pandas(groups) else range(len(entries))
        for label, group in zip(labels, entries, strict=True):
            is_list = isinstance(group, Iterable) and not isinstance(group, str)
            yield as_id(label if is_list else group), group


def _frame_groups(frame: Any) -> Iterator[tuple[str, Any]]:
    columns = set(frame.columns)
    if columns == {"group"}:
        yield from each_group(list(dict.fromkeys(frame["group"])))
        return
    if _is_pandas(frame) or columns != {"group", "person"}:
        from settee.ingest import read_tables

        frame = read_tables(groups=frame)["groups"]
    if frame["person"].dtype.is_nested():
        frame = frame.explode("person")
    people = pl.col("person").cast(pl.String).drop_nulls().unique(maintain_order=True)
    for name, members in frame.group_by("group", maintain_order=True).agg(people).iter_rows():
        yield as_id(name), members or name


def _is_pandas(value: Any) -> bool:
    return hasattr(value, "iloc")


def _guest_profile(fitted: FittedModel, name: str, ratings: Any) -> Profiles:
    """Build a guest's profile from {item: rating}, or from a list of the items they have seen."""
    data, items = fitted.data, fitted.item_names
    if name in data.people or name in data.table("people")["person"]:
        raise SetteeError(
            f"The guest {quoted(name)} has the name of a known person. A guest has no age or "
            "weight, so make that person a member, with these ratings; or use another name."
        )
    if _is_pandas(ratings):  # its values may be the ratings, or the items
        raise SetteeError(f"Give the guest {quoted(name)} {{item: rating}}, or a list of items.")
    if not isinstance(ratings, Mapping):
        ratings = dict.fromkeys(listed(ratings, f"items for the guest {quoted(name)}"))
    cells = {}
    for item, rating in ratings.items():
        checkpoint()  # each title is a search of the catalogue
        if rating is not None:
            label = f"The rating of {quoted(item)} by {quoted(name)}"
            check_range(label, rating, data.scale.low, data.scale.high)
        unrated = np.nan if data.is_explicit else data.scale.high
        cells[items.number(item)] = unrated if rating is None else rating
    numbers = np.array(sorted(cells), np.int32)
    values = np.array(
        [cells[number] for number in numbers.tolist()],
        data.ratings.select(numbers[:0]).rating.dtype,
    )
    return Profiles(np.array([0, len(cells)]), numbers, values, np.array([NOBODY]), len(data.items))
