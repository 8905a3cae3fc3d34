"""Store, read and erase what is known about people, items and groups."""

from collections.abc import Sequence
from typing import Annotated, TypeVar

import numpy as np
import polars as pl
from fastapi import APIRouter, HTTPException, Request
from pydantic import Field

from settee.catalogue.names import ItemNames
from settee.data import Dataset, Ids
from settee.service import limits
from settee.service.api import rows
from settee.service.api.fields import Id
from settee.service.api.replies import Group, Profile, Stored
from settee.service.context import Service
from settee.service.problems import explain, in_row
from settee.service.replay import replay
from settee.service.store import journal
from settee.support.errors import SetteeError, UnknownNameError, quoted, unknown

router = APIRouter(prefix="/v1", tags=["Records"])

R = TypeVar("R")
Batch = Annotated[list[R], Field(max_length=limits.BATCH_ROWS, fail_fast=True)]


@router.post("/ratings")
def add_ratings(request: Request, batch: Batch[rows.Rating]) -> Stored:
    """Store ratings. A row for a new person or item creates them."""
    # For known items only the scale and zone matter, so a stream of ratings need not rebuild the
    # Dataset for each one. But a later row may have brought a title, or made the data take ratings.
    data = Service.of(request).live.cached_data()
    if data.is_binary or any(row.item not in data.items for row in batch):
        data = _data(request)
    return _append(request, "ratings", _validate(batch, data))


@router.post("/views")
def add_views(request: Request, batch: Batch[rows.View]) -> Stored:
    """Store rows of a viewing log. They become ratings, groups and history."""
    data = _data(request)
    channels = set(data.table("guide")["channel"].unique())
    for index, view in enumerate(batch):
        if view.channel and not (view.episode or view.series or view.channel in channels):
            lack = unknown("channel", view.channel, channels) if channels else "There is no guide."
            raise SetteeError(in_row(index, f"{lack} Give the view's series."))
    if checked := _validate(batch, data):
        replay(data, {"views": checked})  # rows that the log refuses must not reach the journal
    return _append(request, "views", checked)


@router.post("/items")
def add_items(request: Request, batch: Batch[rows.Item]) -> Stored:
    """Add items to the catalogue, or change some of their columns."""
    data = _data(request)
    checked = _validate(batch, data)
    if len(set(data.catalogue.columns).union(*checked)) > limits.CATALOGUE_COLUMNS:
        raise SetteeError(f"The catalogue may have {limits.CATALOGUE_COLUMNS} columns at most.")
    return _append(request, "items", checked)


@router.post("/people")
def add_people(request: Request, batch: Batch[rows.Person]) -> Stored:
    """Store people's ages, roles and weights."""
    return _append(request, "people", _validate(batch, _data(request)))


@router.get("/people/{id:path}")
def get_person(request: Request, id: Id) -> Profile:
    """What is known about one person."""
    data = _data(request)
    person = _number_or_404(request, data.people, id)
    profile = data.profiles.take(np.array([person]))
    ratings = [None if np.isnan(rating) else float(str(rating)) for rating in profile.ratings]
    details = data.table("people").filter(pl.col("person") == id).drop("person").to_dicts()
    groups = data.membership.groups[data.membership.people == person]
    return Profile(
        person=id,
        ratings=dict(zip(data.items.decode(profile.items), ratings, strict=True)),
        groups=data.groups.decode(groups).to_list(),
        details=details[0] if details else {},
    )


@router.delete("/people/{id:path}", status_code=204)
def erase_person(request: Request, id: Id) -> None:
    """Erase a person from answers and the export at once, and start a refit without them."""
    _number_or_404(request, _data(request).people, id)
    Service.of(request).live.erase(id)


@router.post("/groups/{id:path}/history")
def add_history(request: Request, id: Id, batch: Batch[rows.Occasion]) -> Stored:
    """We watched this. To record the same item again, give its time."""
    data = _data(request)
    _number_or_404(request, data.groups, id)
    for index, row in enumerate(batch):
        if row.group not in (None, id):
            raise SetteeError(in_row(index, f"It is for {quoted(row.group)}, another group."))
    return _append(request, "history", [{**row, "group": id} for row in _validate(batch, data)])


@router.put("/groups/{id:path}")
def put_group(request: Request, id: Id, group: rows.Membership) -> Stored:
    """Create a group, or change its members. Its history stays, but for a log's part."""
    people = _data(request).people
    members = [people[people.number(member)] for member in dict.fromkeys(group.members)]
    return _append(request, "groups", [{"group": id, "members": members}])


@router.get("/groups/{id:path}")
def get_group(request: Request, id: Id) -> Group:
    """A group's members and history."""
    data = _data(request)
    members = data.people.decode(data.membership[_number_or_404(request, data.groups, id)])
    history = data.table("history").filter(pl.col("group") == id).drop("group")
    history = history.sort("time", maintain_order=True)
    return Group(group=id, members=members.to_list(), history=history.to_dicts())


def _data(request: Request) -> Dataset:
    return Service.of(request).live.current().data


def _number_or_404(request: Request, ids: Ids, name: str) -> int:
    try:
        return ids.number(name)
    except UnknownNameError as error:
        raise HTTPException(404, explain(request, error)) from None


def _validate(batch: Sequence[rows.Row], data: Dataset) -> list[journal.Row]:
    checked: list[journal.Row] = []
    items = ItemNames(data)
    items.prefetch(name for row in batch for key, name in row if name and key in ("item", "series"))
    for index, row in enumerate(batch):
        try:
            checked.append(row.resolve(items))
        except SetteeError as error:
            raise SetteeError(in_row(index, error)) from None
    return checked


def _append(request: Request, kind: str, checked: list[journal.Row]) -> Stored:
    return Stored(rows=len(checked), changed=Service.of(request).live.append(kind, checked))
