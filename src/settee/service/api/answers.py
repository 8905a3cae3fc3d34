"""The routes that give picks."""

from asyncio import get_running_loop
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Self

from fastapi import APIRouter, Request, Response
from pydantic import Field, model_validator
from pydantic_core import to_json

from settee.recommend import decide
from settee.recommend.known_ratings import Missing
from settee.results import Picks
from settee.service import limits
from settee.service.api.fields import Count, Id, Members, Number, example
from settee.service.api.options import Cell, OptionsBody
from settee.service.api.replies import Result
from settee.service.context import Service

router = APIRouter(prefix="/v1", tags=["Picks"])
# Answers mostly hold the GIL: more threads would only take memory, and starve a refit.
_answering = ThreadPoolExecutor(2, "settee-answers")


class RecommendBody(OptionsBody):
    """Give either members or group."""

    model_config = example(members=["1", "2"])

    members: Members | None = None
    """People's ids."""
    group: Id | None = None
    """A known group's id."""
    k: Count | None = 10
    """How many picks. Null asks for every item, up to the limit."""

    @model_validator(mode="after")
    def _one_group(self) -> Self:
        listed = self.members is not None
        if (listed and self.group) or not (listed or self.group or self.guests):
            raise ValueError('Give either "members" or "group".')
        if len({*(self.members or ()), *(self.guests or ())}) > limits.GROUP_SIZE:
            raise ValueError(f"A group may have {limits.GROUP_SIZE} members at most.")
        return self


class DecideBody(OptionsBody):
    model_config = example(ratings={"Ada": {"A": 3, "B": 8}, "Bo": {"A": 8}})

    ratings: Annotated[dict[Id, dict[Id, Cell | None]], Field(max_length=limits.GROUP_SIZE)]
    """Each person's rating of each item. Null or a dash means unrated."""
    k: Count | None = None
    """How many picks. By default every item, up to the limit."""
    scale: Annotated[list[Number], Field(min_length=2, max_length=2)] | None = None
    """Low and high. By default, the narrowest usual scale that fits."""
    missing: Missing = "estimate"
    """What to do about an item that someone has not rated."""

    @property
    def items(self) -> int:
        return len(set().union(*self.ratings.values()))

    @model_validator(mode="after")
    def _small_enough(self) -> Self:
        if (len(self.ratings) + len(self.guests or ())) * self.items > limits.TABLE_CELLS:
            raise ValueError(f"People times items may be {limits.TABLE_CELLS:,} at most.")
        return self


@router.post("/recommend", response_model=Result)
async def recommend(request: Request, body: RecommendBody) -> Response:
    """The best items for some people, or for a known group."""

    def ask() -> Picks:
        rec = Service.of(request).live.current()
        k = body.k or _most_picks(len(rec.data.items))
        return rec.recommend(body.group or body.members or [], k, options=body.options())

    return await get_running_loop().run_in_executor(_answering, _respond, ask, body.k)


@router.post("/decide", response_model=Result, name="decide")
async def decide_from_table(body: DecideBody) -> Response:
    """Choose from a table of known ratings, with no model."""

    def ask() -> Picks:
        k, options = body.k or _most_picks(body.items), body.options()
        return decide(body.ratings, k=k, missing=body.missing, scale=body.scale, options=options)

    return await get_running_loop().run_in_executor(_answering, _respond, ask, body.k)


def _most_picks(items: int) -> int | None:
    return limits.PICKS if items > limits.PICKS else None


def _respond(ask: Callable[[], Picks], k: int | None) -> Response:
    result = ask().to_dict()
    if k is None and len(result["picks"]) == limits.PICKS:
        result["notes"] = [*result["notes"], f"The service gives {limits.PICKS:,} picks at most."]
    return Response(to_json(result, inf_nan_mode="null"), media_type="application/json")
