"""Remove people from a Dataset, first keeping the numbering and then compacting it."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import polars as pl

from settee.data import Dataset, Events, Ids, Membership
from settee.data.overlay import flatten
from settee.support.arrays import Bools, Ints, offsets
from settee.support.errors import VACANT


def ended_groups(data: Dataset, people: Collection[str]) -> Bools:
    """Mark the groups to erase with these people: theirs alone, or named after one, as ada+bo."""
    members = data.membership
    gone = data.people.names.is_in(people).to_numpy()[members.people]
    leaving = np.bincount(members.groups[gone], minlength=len(members))
    ended: Bools = (leaving > 0) & (leaving == members.sizes)
    for group, person in zip(members.groups[gone], members.people[gone], strict=True):
        name = data.groups[group]
        ended[group] |= "+" in name and f"+{data.people[person]}+" in f"+{name}+"
    return ended


def accounts_among(data: Dataset, groups: Bools) -> list[str]:
    """List those of the marked groups that are shared accounts in the viewing log."""
    names = data.groups.names.filter(groups)
    in_log = names.is_in(data.table("views")["person"].implode())
    return names.filter(in_log & ~names.is_in(data.people.names.implode())).to_list()


def remove_people(data: Dataset, people: Collection[str]) -> Dataset:
    """Remove people, leaving their numbers vacant so that a model of `data` still applies."""
    gone, ended = data.people.names.is_in(people).to_numpy(), ended_groups(data, people)
    data, members = flatten(data), data.membership
    stays = ~gone[members.people] & ~ended[members.groups]
    sizes = np.bincount(members.groups[stays], minlength=len(members))
    erased_ids = {
        "person": [*people, *accounts_among(data, ended)],
        "other": people,
        "group": data.groups.names.filter(ended).to_list(),
    }

    def others(events: Events, dropped: Bools) -> Events:
        return events.take(~dropped[events.who])

    def unnamed(frame: pl.DataFrame) -> pl.DataFrame:
        for column in erased_ids.keys() & frame.columns:
            frame = frame.remove(pl.col(column).is_in(erased_ids[column]))
        return frame

    return replace(
        data,
        people=_vacate(data.people, gone),
        groups=_vacate(data.groups, ended),
        ratings=others(data.ratings, gone),
        occasions=others(data.occasions, gone),
        history=others(data.history, ended),
        group_occasions=others(data.group_occasions, ended),
        membership=Membership(offsets(sizes), members.people[stays]),
        frames={name: unnamed(frame) for name, frame in data.frames.items()},
    )


def compact(data: Dataset) -> Dataset:
    """Renumber people and groups, dropping the vacant numbers."""
    people, person, _ = _occupied(data.people)
    groups, group, remains = _occupied(data.groups)
    if len(people) == len(data.people) and len(groups) == len(data.groups):
        return data
    members = data.membership

    def renumbered(events: Events, numbers: Ints) -> Events:
        return replace(events, who=numbers[events.who])

    return replace(
        data,
        people=people,
        groups=groups,
        ratings=renumbered(data.ratings, person),
        occasions=renumbered(data.occasions, person),
        history=renumbered(data.history, group),
        group_occasions=renumbered(data.group_occasions, group),
        membership=Membership(offsets(members.sizes[remains]), person[members.people]),
    )


def count_in_use(ids: Ids) -> int:
    return len(_occupied(ids)[0])


def _vacate(ids: Ids, gone: Bools) -> Ids:
    names = [f"{VACANT}{n}" if gone[n] else name for n, name in enumerate(ids)]
    return Ids.of(ids.kind, names)


def _occupied(ids: Ids) -> tuple[Ids, Ints, Bools]:
    """Return the ids in use, a map from old numbers to new, and a mask of the old ones kept."""
    stays = ~ids.names.str.starts_with(VACANT).to_numpy()
    return Ids(ids.kind, ids.names.filter(stays)), (np.cumsum(stays) - 1).astype(np.int32), stays
