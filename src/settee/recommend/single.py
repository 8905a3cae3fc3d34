"""Answers a request for one group, with a ranked list or a plan for the evening."""

from dataclasses import replace

from settee.recommend.explanation import GroupContext
from settee.recommend.notes import collect_notes
from settee.recommend.options import Names
from settee.recommend.request import Block, Request
from settee.results import Picks
from settee.strategies import planner
from settee.support.errors import SetteeError, check_choice


def recommend(request: Request, members: Names, k: int | None, earlier: int = 0) -> Picks:
    """`k` alone decides on a shortlist, so that every page of one size has the same candidates."""
    context = GroupContext(request, _block(request, members, k), request.airings)
    return _select(context, k and earlier + k)


def plan(request: Request, members: Names) -> Picks:
    """Picks that fill the span of the request's airings, in order of time."""
    assert request.airings is not None
    block = _block(request, members)
    evening = planner.plan(block.panel, block.items, request.airings, block.strategy)
    context = GroupContext(request, replace(block, strategy=evening), evening.airings)
    return _select(context, max(len(evening.airings), 1))


def _block(request: Request, members: Names, k: int | None = None) -> Block:
    if request.fitted.missing and isinstance(request.options.past, str):
        raise SetteeError("A table has no history. Give past as a list of evenings.")
    query = request.query(0, str(members), members)
    request.past.check_covers(query.id)
    for name in request.weights if isinstance(request.weights, dict) else ():
        check_choice("member in weights", name, query.group.names)
    return request.block([query], k)


def _select(context: GroupContext, k: int | None) -> Picks:
    return Picks.select(context, context.block.strategy, k, collect_notes(context, k))
