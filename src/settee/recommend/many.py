"""Many groups at once, in blocks on every core. One bad group does not stop the rest."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
import polars as pl

from settee.recommend.request import Block, Entry, Request
from settee.support.arrays import Floats, Ints
from settee.support.errors import SetteeError, SetteeWarning, quoted
from settee.support.progress import track
from settee.support.threads import in_parallel

R = TypeVar("R")
OnError = Callable[[str, SetteeError], None]

SCHEMA = pl.Schema({"group": pl.String, "rank": pl.Int64, "item": pl.String, "score": pl.Float64})
_FAILURES_SHOWN = 20


class _Failure(NamedTuple):
    group: str
    error: SetteeError


class _Picked(NamedTuple):
    """A block's picks, with one entry for each pick in every array."""

    ids: dict[int, str]
    place: Ints
    rank: Ints
    item: Ints
    score: Floats


def over_blocks(
    request: Request, work: Callable[[Block], R], groups: Any, on_error: OnError | None
) -> Iterator[R]:
    def attempt(entries: Sequence[Entry]) -> list[R | _Failure]:
        try:
            return [work(request.block(entries))]
        except SetteeError as error:
            if len(entries) == 1:
                return [_Failure(entries[0].id, error)]
        half = len(entries) // 2  # find the groups at fault, and finish the rest
        return attempt(entries[:half]) + attempt(entries[half:])

    on_error = on_error or _raise
    lots = request.lots(groups, on_error)
    for results in track(in_parallel(attempt, lots), "Recommending", len(lots)):
        for result in results:
            if isinstance(result, _Failure):
                on_error(*result)
            else:
                yield result


def recommend(
    request: Request, groups: Any, k: int | None, on_error: OnError | None
) -> pl.DataFrame:
    def pick(block: Block) -> _Picked:
        slate = block.strategy.select(block.panel, min(k or len(block.items), len(block.items)))
        row, rank = np.nonzero(slate.items >= 0)
        ids = dict(zip(block.places.tolist(), block.ids, strict=True))
        items = block.items[slate.items[row, rank]]
        return _Picked(ids, block.places[row], rank + 1, items, slate.scores[row, rank])

    failures: dict[str, SetteeError] = {}
    parts = list(over_blocks(request, pick, groups, on_error or failures.__setitem__))
    if failures:
        _report(failures, fatal=not parts)
    if not parts:
        return SCHEMA.to_frame()
    ids = {place: name for part in parts for place, name in part.ids.items()}
    names = pl.Series([ids.get(place) for place in range(max(ids) + 1)], dtype=pl.String)
    place, rank, item, score = map(np.concatenate, zip(*(part[1:] for part in parts), strict=True))
    order = np.argsort(place, kind="stable")
    items = request.rec.data.items.decode(item[order])
    columns = names.gather(place[order]), rank[order], items, score[order]
    return pl.DataFrame(dict(zip(SCHEMA, columns, strict=True)), SCHEMA)


def _raise(group: str, error: SetteeError) -> None:
    raise type(error)(f"Group {quoted(group)}: {error}") from error


def _report(failures: dict[str, SetteeError], fatal: bool) -> None:
    if fatal:
        _raise(*next(iter(failures.items())))
    lines = [f"  {quoted(group)}: {error}" for group, error in failures.items()][:_FAILURES_SHOWN]
    heading = f"Left out {len(failures):,} of the groups (pass on_error to collect them all):"
    warnings.warn("\n".join([heading, *lines]), SetteeWarning, stacklevel=4)
