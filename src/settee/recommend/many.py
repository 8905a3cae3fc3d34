"""Answers a request for many groups, in blocks on every core."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from math import ceil
from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl

from settee.recommend.groups import each_group
from settee.recommend.request import Block, GroupQuery, Request
from settee.support.arrays import Floats, Ints
from settee.support.errors import SetteeError, SetteeWarning, quoted
from settee.support.progress import track
from settee.support.threads import in_parallel, thread_count

R = TypeVar("R")
OnError = Callable[[str, SetteeError], None]

SCHEMA = pl.Schema({"group": pl.String, "rank": pl.Int64, "item": pl.String, "score": pl.Float64})
_FAILURES_SHOWN = 20
_BLOCK_BYTES = 8 * 2**20  # of one groups x voices x items array
_FEWEST_TO_SPLIT = 16


class _Failure(NamedTuple):
    group: str
    error: SetteeError


class _BlockPicks(NamedTuple):
    """A block's picks, with one entry for each pick in every array."""

    ids: dict[int, str]
    place: Ints
    rank: Ints
    item: Ints
    score: Floats


def over_blocks(
    request: Request,
    work: Callable[[Block], R],
    groups: object,
    on_error: OnError | None,
    k: int | None = None,
) -> Iterator[R]:
    def attempt(queries: Sequence[GroupQuery]) -> list[R | _Failure]:
        try:
            return [work(request.block(queries, k))]
        except SetteeError as error:
            if len(queries) == 1:
                return [_Failure(queries[0].id, error)]
        half = len(queries) // 2  # find the groups at fault, and finish the rest
        return attempt(queries[:half]) + attempt(queries[half:])

    on_error = on_error or _raise
    batches = _batches(request, groups, on_error)
    for results in track(in_parallel(attempt, batches), "Recommending", len(batches)):
        for result in results:
            if isinstance(result, _Failure):
                on_error(*result)
            else:
                yield result


def recommend(
    request: Request, groups: object, k: int | None, on_error: OnError | None
) -> pl.DataFrame:
    def pick(block: Block) -> _BlockPicks:
        slate = block.strategy.select(block.panel, min(k or len(block.items), len(block.items)))
        row, rank = np.nonzero(slate.items >= 0)
        ids = dict(zip(block.places.tolist(), block.ids, strict=True))
        items = block.items[slate.items[row, rank]]
        return _BlockPicks(ids, block.places[row], rank + 1, items, slate.scores[row, rank])

    failures: dict[str, SetteeError] = {}
    parts = list(over_blocks(request, pick, groups, on_error or failures.__setitem__, k))
    if failures:
        _report(failures, fatal=not parts)
    if not parts:
        return SCHEMA.to_frame()
    ids = {place: name for part in parts for place, name in part.ids.items()}
    names = pl.Series([ids.get(place) for place in range(max(ids) + 1)], dtype=pl.String)
    place, rank, item, score = map(np.concatenate, zip(*(part[1:] for part in parts), strict=True))
    order = np.argsort(place, kind="stable")
    items = request.fitted.data.items.decode(item[order])
    columns = names.gather(place[order]), rank[order], items, score[order]
    return pl.DataFrame(dict(zip(SCHEMA, columns, strict=True)), SCHEMA)


def _batches(request: Request, groups: object, on_error: OnError) -> list[Sequence[GroupQuery]]:
    """The valid groups, sorted into batches that each make one block."""
    data = request.fitted.data
    has_history = np.zeros(len(data.groups) + 1, bool)  # the last is NOBODY's
    has_history[data.history.who] = request.approach.history
    alike: dict[tuple[int, bool], list[GroupQuery]] = {}
    for position, (name, members) in enumerate(each_group(groups)):
        try:
            query = request.query(position, name, members)
        except SetteeError as error:
            on_error(name, error)
            continue
        kind = len(query.group.people), has_history[query.group.known]
        alike.setdefault(kind, []).append(query)
    return [batch for queries in alike.values() for batch in _split(queries, len(data.items))]


def _split(queries: list[GroupQuery], items: int) -> Iterator[Sequence[GroupQuery]]:
    """Split queries into similar-sized batches that fit the CPU cache and balance the threads."""
    size = len(queries[0].group.people)
    most = max(1, _BLOCK_BYTES // (4 * size * max(items, size)))
    count = ceil(len(queries) / most)
    if len(queries) >= _FEWEST_TO_SPLIT:
        count += -count % thread_count()
    step = ceil(len(queries) / count)
    return (queries[start : start + step] for start in range(0, len(queries), step))


def _raise(group: str, error: SetteeError) -> None:
    raise type(error)(f"Group {quoted(group)}: {error}") from error


def _report(failures: dict[str, SetteeError], fatal: bool) -> None:
    if fatal:
        _raise(*next(iter(failures.items())))
    lines = [f"  {quoted(group)}: {error}" for group, error in failures.items()][:_FAILURES_SHOWN]
    heading = f"Left out {len(failures):,} of the groups (pass on_error to collect them all):"
    warnings.warn("\n".join([heading, *lines]), SetteeWarning, stacklevel=4)
