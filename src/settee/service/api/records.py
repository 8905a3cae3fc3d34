"""Store, read and erase what is known about people, items and groups."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Annotated, TypeVar

import numpy as np
import polars as pl
from fastapi import APIRouter, HTTPException, Path, Request
from pydantic import Field

from settee.data import Dataset, Ids
from settee.service import limits
from settee.service.api import log_rows, rows
from settee.service.api.fields import Id
from settee.service.api.log_rows import describe_items
from settee.service.api.replies import Group, Profile, Stored
from settee.service.api.running import WRITING, run_while_connected
from settee.service.api.target import Target
from settee.service.context import Service
from settee.service.problems import explain, in_row
from settee.service.replay import to_frame
from settee.service.store import journal
from settee.support.budget import checkpoint
from settee.support.errors import SetteeError, UnknownNameError, quoted
from settee.viewing.households import list_residents

router = APIRouter(prefix="/v1", tags=["Records"])

PathId = Annotated[Id, Path(description="The id, percent-encoded.")]
R = TypeVar("R")
Batch = Annotated[list[R], Field(max_length=limits.BATCH_ROWS, fail_fast=True)]


@router.post("/ratings")
async def add_ratings(request: Request, batch: Batch[rows.Rating]) -> Stored:
    """Store ratings. A row for a new person or item creates them."""
    return await _write(request, lambda: _append(request, "ratings", _validate(request, batch)))


@router.post("/views")
async def add_views(request: Request, batch: Batch[log_rows.View]) -> Stored:
    """Store rows of a viewing log. They become ratings, groups and history."""

    def write() -> Stored:
        views = _validate(request, batch)
        return _append(request, "views", views, describe_items(_data(request), batch, views))

    return await _write(request, write)


@router.post("/guide")
async def add_guide(request: Request, batch: Batch[log_rows.Airing]) -> Stored:
    """Extend or correct the guide. A new series becomes an item."""

    def write() -> Stored:
        airings, data = _validate(request, batch), _data(request)
        changed = _count_unlisted(to_frame("guide", airings), data.table("guide"))
        guide = {"received": datetime.now(UTC).isoformat(), "airings": airings}
        _append(request, "guide", [guide] if changed else [], describe_items(data, batch, airings))
        return Stored(rows=len(batch), changed=changed)

    return await _write(request, write)


@router.post("/items")
async def add_items(request: Request, batch: Batch[rows.Item]) -> Stored:
    """Add items to the catalogue, or change some of their columns."""

    def write() -> Stored:
        checked = _validate(request, batch)
        if len(set(_data(request).catalogue.columns).union(*checked)) > limits.CATALOGUE_COLUMNS:
            raise SetteeError(f"The catalogue may have {limits.CATALOGUE_COLUMNS} columns at most.")
        return _append(request, "items", checked)

    return await _write(request, write)


@router.delete("/items/{id:path}", status_code=204)
def withdraw_item(request: Request, id: PathId) -> None:
    """Stop offering an item. Its ratings still count, and POST /v1/items brings it back."""
    _number_or_404(request, _data(request).items, id)
    _append(request, "items", [{"item": id, "withdrawn": "true"}])


@router.post("/people")
async def add_people(request: Request, batch: Batch[rows.Person]) -> Stored:
    """Store people's ages, roles and weights."""
    return await _write(request, lambda: _append(request, "people", _validate(request, batch)))


@router.get("/people/{id:path}")
def get_person(request: Request, id: PathId) -> Profile:
    """What is known about one person."""
    data = _data(request)
    person = _number_or_404(request, data.people, id)
    profile = data.profiles_of(np.array([person]))
    ratings = [None if np.isnan(rating) else float(str(rating)) for rating in profile.ratings]
    details = data.table("people").filter(pl.col("person") == id).drop("person").to_dicts()
    members, groups = data.membership.by_person
    return Profile(
        person=id,
        ratings=dict(zip(data.items.decode(profile.items), ratings, strict=True)),
        groups=data.groups.decode(groups[members == person]).to_list(),
        details=details[0] if details else {},
    )


@router.delete("/people/{id:path}", status_code=204)
def erase_person(request: Request, id: PathId) -> None:
    """Erase a person from answers and the export at once, and start a refit without them."""
    _number_or_404(request, _data(request).people, id)
    Service.of(request).live.erase(id)


@router.post("/groups/{id:path}/history")
async def add_history(request: Request, id: PathId, batch: Batch[rows.Occasion]) -> Stored:
    """We watched this. To record the same item again, give its time."""

    def write() -> Stored:
        rec = Service.of(request).live.current()
        if Target(rec).is_only_a_household(id):
            advice = "Give it its members with PUT /v1/groups/{id} first."
            raise HTTPException(404, f"{quoted(id)} is a household, and not yet a group. {advice}")
        _number_or_404(request, rec.data.groups, id)
        for index, row in enumerate(batch):
            if row.group not in (None, id):
                raise SetteeError(in_row(index, f"It is for {quoted(row.group)}, another group."))
        checked = _validate(request, batch)
        return _append(request, "history", [{**row, "group": id} for row in checked])

    return await _write(request, write)


@router.put("/groups/{id:path}")
def put_group(request: Request, id: PathId, group: rows.MembersBody) -> Stored:
    """Create a group, or change its members. Its history stays, but for a log's part."""
    people = _data(request).people
    members = [people[people.number(member)] for member in dict.fromkeys(group.members)]
    return _append(request, "groups", [{"group": id, "members": members}])


@router.get("/groups/{id:path}")
def get_group(request: Request, id: PathId) -> Group:
    """The members and history of a group, or of a log's household."""
    rec = Service.of(request).live.current()
    data = rec.data
    if id not in data.groups and (members := list_residents(data, rec.households.get(id, ()))):
        groups = data.membership.by_people.get(frozenset(map(data.people.number, members)), [])
    else:
        groups = [_number_or_404(request, data.groups, id)]
        members = data.people.decode(data.membership[groups[0]]).to_list()
    history = data.history.rows_of(np.array(groups, np.int32))
    occasions = data.decode(history, data.groups).drop("group").sort("time", maintain_order=True)
    return Group(group=id, members=members, history=occasions.to_dicts())


def _data(request: Request) -> Dataset:
    return Service.of(request).live.snapshot().data


def _number_or_404(request: Request, ids: Ids, name: str) -> int:
    try:
        return ids.number(name)
    except UnknownNameError as error:
        raise HTTPException(404, explain(request, error)) from None


def _validate(request: Request, batch: Sequence[rows.Row]) -> list[journal.Row]:
    """Validate each row and convert it to a journal row. Cross-row errors are caught at commit."""
    rec = Service.of(request).live.current()
    target, checked = Target(rec), []
    rec.item_names.prefetch(name for row in batch if (name := row.item_name()))
    for index, row in enumerate(batch):
        checkpoint()
        try:
            checked.append(row.to_journal(target))
        except SetteeError as error:
            raise SetteeError(in_row(index, error)) from None
    return checked


def _count_unlisted(airings: pl.DataFrame, guide: pl.DataFrame) -> int:
    listed = airings.with_row_index().join(guide, ["channel", "start", "end", "series"])
    is_same = pl.col("episode").is_null() | (pl.col("episode") == pl.col("episode_right"))
    return len(airings) - listed.filter(is_same)["index"].n_unique()


async def _write(request: Request, write: Callable[[], Stored]) -> Stored:
    return await run_while_connected(request, WRITING, write)


def _append(
    request: Request, kind: str, checked: list[journal.Row], items: Sequence[journal.Row] = ()
) -> Stored:
    return Stored(rows=len(checked), changed=Service.of(request).live.append(kind, checked, items))
