"""Response bodies, for the OpenAPI document."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict


class Reply(BaseModel):
    model_config = ConfigDict(extra="allow", use_attribute_docstrings=True)


class Problem(Reply):
    detail: str
    """What went wrong, and what to change."""


class PickReply(Reply):
    model_config = ConfigDict(title="Pick")

    rank: int
    """The place in the whole list, from 1."""
    item: str
    """The item's id."""
    title: str
    """Its title, or else its id."""
    score: float | None
    """What the strategy ranked it by."""
    match: dict[str, float | None]
    """For each member, the figure that the strategy saw, from 0 to 100. Empty in private."""
    ratings: dict[str, float | None]
    """Each member's known or predicted rating. Empty in private."""
    satisfaction: dict[str, float | None]
    """Each member's mood after this pick, where 0 is indifference. Empty in private."""
    reason: str
    """Why it was picked, in a sentence or two."""
    estimated: list[str] = []
    """The members whose figure is a guess, for lack of ratings."""
    channel: str | None = None
    """Where it is on, with `at` and in a plan."""
    start: datetime | None = None
    """When that airing starts."""
    end: datetime | None = None
    """When it ends."""


class Result(Reply):
    strategy: str
    """The rule that chose."""
    notes: list[str]
    """What a reader should know, such as why the list is short."""
    picks: list[PickReply]
    """Best first; in a plan, in order of time."""
    scale: list[float] | None = None
    """The lowest and the highest rating. Left out in private."""
    known: dict[str, int] | None = None
    """For each member, how many of their items the model can learn from."""


class Version(Reply):
    model: str
    """The model's name and options."""
    model_version: int
    """Rises with each refit."""
    revision: int
    """Rises with each write that changes something. Every write up to it counts."""


class ModelResult(Result, Version):
    """A result, with the model and revision that gave it. The same two give the same result."""


class Stored(Reply):
    rows: int
    """How many rows were sent."""
    changed: int
    """How many of them changed anything."""


class Profile(Reply):
    person: str
    """Their id."""
    ratings: dict[str, float | None]
    """By item. Null means seen but unrated."""
    groups: list[str]
    """The groups that they belong to."""
    details: dict[str, Any]
    """Their row of the people table, if any."""


class Group(Reply):
    group: str
    """Its id."""
    members: list[str]
    """In the order of their turns."""
    history: list[dict[str, Any]]
    """Rows of item, rating and time, oldest first."""


class Status(Version):
    fitted_revision: int
    """The last revision that the model was fitted on. Later rows count too, without a refit."""
    fitted_at: datetime
    """When the model was stored."""
    refitting: bool
    """Whether any worker is fitting the next model."""
    approach: str
    """How members and their group's history are combined."""
    scale: list[float]
    """The lowest and the highest rating."""
    people: int
    """How many people there are."""
    items: int
    """How many items, with those that are withdrawn."""
    ratings: int
    """How many ratings."""
    groups: int
    """How many groups."""
    guide_end: datetime | None
    """When the last programme of the guide ends."""
    set_aside: int
    """How many stored rows cannot be applied. They are kept, and tried again with new DATA."""
    problems: list[dict[str, Any]]
    """The table, row and problem of the first few of those."""
    demo: bool
    """Whether the data is the generated demo."""
