"""Run a batch: split the input into jobs, score each here or on Dask, and write its part."""

import gc
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import polars as pl

from settee import bundle
from settee.batch import output
from settee.batch.groups import partition_groups, read_members
from settee.batch.households import Shard, load_shard, plan_shards
from settee.recommend import Recommender, RecommendOptions, load
from settee.support.errors import SetteeError, quoted
from settee.support.executor import executor
from settee.support.files import StrPath, as_path
from settee.support.progress import track

T = TypeVar("T")
J = TypeVar("J")

_NO_CANDIDATE = "Nothing is left to pick: all is seen, ruled out, not on air or unfit for a child."


@dataclass(frozen=True)
class _Task:
    """What every job of a batch shares. Each worker is sent it once."""

    rec: Recommender
    k: int
    options: RecommendOptions


def run(
    model: StrPath,
    groups: StrPath,
    out: StrPath,
    k: int = 10,
    *,
    scheduler: str | None = None,
    options: RecommendOptions | None = None,
    **keywords: object,
) -> output.Summary:
    """Write `recommend_many` for each group in the file `groups`. Call it again to resume."""
    task, job = _prepare(model, k, RecommendOptions.of(options, **keywords))
    with TemporaryDirectory(prefix="settee-") as scratch:
        files, job["groups"] = partition_groups(as_path(groups), Path(scratch))
        return _run_jobs(task, job, _score_groups, files, read_members, as_path(out), scheduler)


def run_households(
    model: StrPath,
    households: StrPath,
    out: StrPath,
    k: int = 10,
    *,
    scheduler: str | None = None,
    options: RecommendOptions | None = None,
    **keywords: object,
) -> output.Summary:
    """Like `run`, for people whom the model need not hold.

    `households` is Parquet, with ratings or a viewing log and a `household` column. A file or a
    subfolder holds whole households. Each worker reads its own, so all must see the same path.
    """
    task, job = _prepare(model, k, RecommendOptions.of(options, **keywords))
    shards, job["households"] = plan_shards(as_path(households))
    return _run_jobs(task, job, _score_shard, shards, lambda shard: shard, as_path(out), scheduler)


def _prepare(model: StrPath, k: int, options: RecommendOptions) -> tuple[_Task, dict[str, object]]:
    """The shared task, and what identifies it to a later run."""
    rec = load(model)
    if options.at is not None:  # so that "now" is one moment for every part
        options = replace(options, at=rec.schedule.moment(options.at))
    rec.recommend_many([], k, options=options)  # a wrong option is no group's fault: fail on it now
    given = {name: value for name, value in vars(options).items() if value is not None}
    fresh = load(model)  # with nothing cached on it to send to the workers
    return _Task(fresh, k, options), {"model": bundle.fingerprint(model), "k": k, **given}


def _run_jobs(
    task: _Task,
    job: dict[str, object],
    score: Callable[[_Task, J], bytes],
    inputs: Sequence[T],
    to_job: Callable[[T], J],
    out: Path,
    scheduler: str | None,
) -> output.Summary:
    with executor(scheduler) as run_each:
        folder = output.claim_folder(out, job)
        parts = [folder / f"part-{number:05}.parquet" for number in range(len(inputs))]
        due = {part: each for part, each in zip(parts, inputs, strict=True) if not part.exists()}
        results = run_each(score, task, map(to_job, due.values()))
        try:
            for part, content in zip(due, track(results, "Recommending", len(due)), strict=True):
                output.write_file(part, content)
        except SetteeError:
            if not any(map(Path.exists, parts)):
                output.release_folder(folder)
            raise
    summary = output.summarise(out, parts, len(parts) - len(due))
    if not summary.groups:
        output.release_folder(folder)
        first = [f" Group {quoted(group)}: {why}" for group, why in summary.causes.items()][:1]
        raise SetteeError(f"No group has picks.{''.join(first)}")
    if "households" in job and (twice := output.find_repeated_group(parts)):
        output.release_folder(folder)
        raise SetteeError(
            f"The household {quoted(twice)} has rows in two parts. Split the data by household, or "
            "move all of its files into one subfolder."
        )
    output.write_file(folder / output.FINISHED, b"")
    return summary


def _score_groups(task: _Task, members: pl.DataFrame, skipped: int = 0) -> bytes:
    causes: dict[str, SetteeError] = {}
    picks = task.rec.recommend_many(
        members, task.k, on_error=causes.__setitem__, options=task.options
    )
    unserved = members.join(picks, "group", "anti", maintain_order="left")["group"]
    bad = {group: str(causes.get(group, _NO_CANDIDATE)) for group in unserved}
    return output.encode_part(picks, bad, skipped)


def _score_shard(task: _Task, shard: Shard) -> bytes:
    gc.collect()  # an earlier shard's arrays are in reference cycles, which would pile up
    rec, members, skipped = load_shard(task.rec, shard)
    return _score_groups(replace(task, rec=rec), members, skipped)
