"""Response bodies, for the OpenAPI document."""

from typing import Any

from pydantic import BaseModel, ConfigDict


class Reply(BaseModel):
    model_config = ConfigDict(extra="allow", use_attribute_docstrings=True)


class Problem(Reply):
    detail: str


class Pick(Reply):
    rank: int
    item: str
    title: str
    score: float | None
    ratings: dict[str, float | None] | None = None
    satisfaction: dict[str, float | None] | None = None
    reason: str


class Result(Reply):
    strategy: str
    """The rule that chose."""
    notes: list[str]
    """What a reader should know, such as why the list is short."""
    picks: list[Pick]
    """Best first, each with rank, item, title, score, ratings, satisfaction and reason."""


class Stored(Reply):
    rows: int
    """How many rows were sent."""
    changed: int
    """How many of them changed anything."""


class Profile(Reply):
    person: str
    ratings: dict[str, float | None]
    """By item. Null means seen but unrated."""
    groups: list[str]
    details: dict[str, Any]
    """Their row of the people table, if any."""


class Group(Reply):
    group: str
    members: list[str]
    history: list[dict[str, Any]]
    """Rows of item, rating and time, oldest first."""


class Status(Reply):
    revision: int
    """Rises with every write that changes something."""
    fitted_revision: int
    """The last revision that the model was fitted on. Later rows count too, without a refit."""
    refitting: bool
    model: str
    approach: str
    scale: list[float]
    people: int
    items: int
    ratings: int
    groups: int
    demo: bool
    """Whether the data is the generated demo."""
