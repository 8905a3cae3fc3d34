"""Picks for a group."""

from asyncio import get_running_loop
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Annotated, Any, Literal, Self

from fastapi import APIRouter, Request, Response
from pydantic import Field, ValidationError, field_validator, model_validator
from pydantic_core import to_json

from settee.recommend import decide
from settee.results import Picks
from settee.service import limits
from settee.service.api.fields import Body, Count, Id, Items, Members, Number, Text, Time
from settee.service.api.replies import Result
from settee.service.context import Service

router = APIRouter(prefix="/v1", tags=["Picks"])
# Answers mostly hold the GIL: more threads would only take memory, and starve a refit.
_answering = ThreadPoolExecutor(2, "settee-answers")

Cell = Number | Text
Evenings = Annotated[list[Items], Field(max_length=limits.EVENINGS)]


class Question(Body):
    k: Count | None = 10
    """How many picks. Null asks for every item, up to the limit."""
    strategy: Text | None = None
    """A name, or name:option=value,option=value."""
    satisfaction: dict[Id, bool | Number] | Text | None = None
    """decay, assimilation, averaged and rescale."""
    private: bool = False
    """Keep every member's ratings out of the result."""


class Recommend(Question):
    """Either members or group."""

    model_config = Body.model_config | {
        "json_schema_extra": {"examples": [{"members": ["1", "2"]}]}
    }

    members: Members | None = None
    """People's ids."""
    group: Id | None = None
    """A known group's id."""
    among: Items | None = None
    """The only candidates; or any-watchlist or all-watchlists."""
    exclude: Items | None = None
    """Items never to offer."""
    where: dict[Id, Cell | list[Cell]] | list[Text] | Text | None = None
    """Conditions on the catalogue, such as year>=1990,genres=Comedy|Drama."""
    at: Text | Time | None = None
    """A time, or now: offer only what is on air then."""
    hide_seen: Literal["any", "all", "none"] | None = None
    """Hide what any member has seen, what all have, or nothing."""
    weights: dict[Id, Number] | Literal["roles", "activity"] | None = None
    """A number for each member who counts more or less than 1."""
    guests: dict[Id, dict[Id, Number | None] | Items] | None = None
    """New people with a few ratings. They join the group, and are not stored."""
    past: Evenings | Literal["history"] | None = None
    """Earlier evenings, each a list of items; or history, the group's own."""

    @field_validator("where", mode="wrap")
    @classmethod
    def _conditions(cls, given: object, checked: Callable[[object], object]) -> object:
        try:
            return checked(given)
        except ValidationError:
            raise ValueError('Write it as "year>=1990,year<=1999" or {"genres": "War"}.') from None

    @model_validator(mode="after")
    def _one_group(self) -> Self:
        listed = self.members is not None
        if (listed and self.group) or not (listed or self.group or self.guests):
            raise ValueError('Give either "members" or "group".')
        if len({*(self.members or ()), *(self.guests or ())}) > limits.GROUP_SIZE:
            raise ValueError(f"A group may have {limits.GROUP_SIZE} members at most.")
        return self


class Decide(Question):
    model_config = Body.model_config | {
        "json_schema_extra": {"examples": [{"ratings": {"Ada": {"A": 3, "B": 8}, "Bo": {"A": 8}}}]}
    }

    ratings: Annotated[dict[Id, dict[Id, Cell | None]], Field(max_length=limits.GROUP_SIZE)]
    """Each person's rating of each item. Null or a dash means unrated."""
    k: Count | None = None
    """How many picks. By default every item, up to the limit."""
    scale: Annotated[list[Number], Field(min_length=2, max_length=2)] | None = None
    """Low and high. By default, the narrowest usual scale that fits."""
    missing: Literal["estimate", "drop", "error"] = "estimate"
    """What to do about an item that someone has not rated."""
    weights: dict[Id, Number] | None = None
    """A number for each person who counts more or less than 1."""
    past: Evenings | None = None
    """Earlier evenings, each a list of items."""

    @property
    def items(self) -> int:
        return len(set().union(*self.ratings.values()))

    @model_validator(mode="after")
    def _small_enough(self) -> Self:
        if len(self.ratings) * self.items > limits.TABLE_CELLS:
            raise ValueError(f"People times items may be {limits.TABLE_CELLS:,} at most.")
        return self


@router.post("/recommend", response_model=Result)
async def recommend(request: Request, question: Recommend) -> Response:
    """The best items for some people, or for a known group."""

    def ask() -> Picks:
        rec = Service.of(request).live.current()
        options = _given(question, len(rec.data.items))
        group, members = options.pop("group", None), options.pop("members", None)
        return rec.recommend(group or members or [], **options)

    return await get_running_loop().run_in_executor(_answering, _result, ask, question)


@router.post("/decide", response_model=Result, name="decide")
async def decide_from_table(question: Decide) -> Response:
    """Choose from a table of known ratings, with no model."""
    options = _given(question, question.items)
    ask = partial(decide, options.pop("ratings"), **options)
    return await get_running_loop().run_in_executor(_answering, _result, ask, question)


def _given(question: Question, items: int) -> dict[str, Any]:
    options = {name: value for name, value in vars(question).items() if value is not None}
    return {"k": limits.PICKS if items > limits.PICKS else None, **options}


def _result(ask: Callable[[], Picks], question: Question) -> Response:
    result = ask().to_dict()
    if question.k is None and len(result["picks"]) == limits.PICKS:
        result["notes"] = [*result["notes"], f"The service gives {limits.PICKS:,} picks at most."]
    return Response(to_json(result, inf_nan_mode="null"), media_type="application/json")
