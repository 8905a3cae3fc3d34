"""The routes that give picks."""

from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic_core import to_json

from settee.recommend import decide
from settee.results import Picks
from settee.service import limits
from settee.service.api.questions import DecideBody, PlanBody, RecommendBody
from settee.service.api.replies import ModelResult, Result
from settee.service.api.running import ANSWERING, run_while_connected
from settee.service.context import Service
from settee.service.snapshot import Snapshot

router = APIRouter(prefix="/v1", tags=["Picks"])
Answer = dict[str, Any]


@router.post("/recommend", response_model=ModelResult)
async def recommend(request: Request, body: RecommendBody) -> Response:
    """The best items for some people, or for a known group."""

    def ask() -> Answer:
        now = Service.of(request).live.snapshot()
        group, options = body.resolve(now.recommender)
        k = _page_size(body, len(now.data.items))
        picks = now.recommender.recommend_through(group, body.offset, k, options)
        return _page(picks, body) | _source(now)

    return await _respond(request, ask)


@router.post("/plan", response_model=ModelResult)
async def plan(request: Request, body: PlanBody) -> Response:
    """Programmes from the guide that fill an evening, keeping the members' satisfaction level."""

    def ask() -> Answer:
        now = Service.of(request).live.snapshot()
        group, options = body.resolve(now.recommender)
        picks = now.recommender.plan(group, body.start, body.end, options=options)
        return picks.to_dict() | _source(now)

    return await _respond(request, ask)


@router.post("/decide", response_model=Result, name="decide")
async def decide_from_table(request: Request, body: DecideBody) -> Response:
    """Choose from a table of known ratings, with no model."""

    def ask() -> Answer:
        size, options = _page_size(body, body.items), body.options()
        k = size and body.offset + size
        picks = decide(body.ratings, k=k, missing=body.missing, scale=body.scale, options=options)
        return _page(picks, body)

    return await _respond(request, ask)


def _page_size(body: RecommendBody | DecideBody, items: int) -> int | None:
    return body.k or (limits.PICKS if items > body.offset + limits.PICKS else None)


def _page(picks: Picks, body: RecommendBody | DecideBody) -> Answer:
    answer = picks.to_dict(start=body.offset)
    if body.k is None and len(answer["picks"]) == limits.PICKS:
        answer["notes"].append(f"The service gives {limits.PICKS:,} picks at most.")
    return answer


def _source(now: Snapshot) -> Answer:
    name, version = now.recommender.model, now.model.number
    return {"model": name, "model_version": version, "revision": now.revision}


async def _respond(request: Request, ask: Callable[[], Answer]) -> Response:
    def answer() -> Response:
        result = ask()
        if not result["picks"]:
            Service.of(request).metrics.count_empty_answer()
        return Response(to_json(result, inf_nan_mode="null"), media_type="application/json")

    return await run_while_connected(request, ANSWERING, answer, limits.ANSWER_SECONDS)
