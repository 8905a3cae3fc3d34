"""Whole commands: how soon they start, and how a batch grows with groups and workers."""

import atexit
import os
import subprocess
import sys
from contextlib import ExitStack
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np

from benchmarks.harness import Row, Shape, Side, Work, within
from benchmarks.worker import peak_megabytes

_STACK = "import numpy, scipy.sparse, polars"
_HOMES_A_FILE = 500  # about one shard


def process(*arguments: object) -> Work:
    command = [sys.executable, *map(str, arguments)]
    return Work(lambda: subprocess.run(command, check=True, capture_output=True))


def saved(shape: Shape, model: str = "auto") -> str:
    """Fitted by another process, so that the fit's memory is not counted against a batch."""
    path = shape.folder / f"{model}.settee"
    if not path.exists():
        script = (
            "import pathlib, sys, settee, benchmarks.harness as h\n"
            "data = h.Shape('', pathlib.Path(sys.argv[1])).dataset()\n"
            "settee.fit(data, model=sys.argv[2]).save(sys.argv[3])"
        )
        process("-c", script, shape.folder, model, path).run()
    return str(path)


def recommend(shape: Shape) -> Work:
    return process("-m", "settee", "recommend", saved(shape), "--members", "1,2,3")


def _batch(shape: Shape, groups: int, model: str, scheduler: str | None = None) -> Work:
    import polars as pl

    from settee import batch

    path, file = saved(shape, model), shape.folder / f"groups-{groups}.csv"
    people, rng = _people(path), np.random.default_rng(0)
    with file.open("wb") as out:  # in pieces, for the same reason
        for start in range(0, groups, 10_000):
            members = (
                rng.integers(people, size=(10_000, 1))
                + rng.integers(1, people // 4, (10_000, 4)).cumsum(1)
            ) % people
            rows = {
                "group": np.repeat(np.arange(start, start + 10_000), 4),
                "person": members.ravel(),
            }
            pl.DataFrame(rows).write_csv(out, include_header=not start)
    outs = (shape.folder / f"picks-{groups}-{os.getpid()}-{n}" for n in count())

    def first_part(summary):
        return pl.read_parquet(f"{summary.out}/part-00000.parquet")["score"].to_numpy()

    return Work(lambda: batch.run(path, file, next(outs), scheduler=scheduler), first_part)


def _people(path: str) -> int:
    import settee

    return len(settee.load(path).data.people)


def _start_cluster(workers: int) -> str:
    from tests.cluster import cluster

    running = ExitStack()
    atexit.register(running.close)
    return running.enter_context(cluster(workers))[0]


def _on_dask(groups: int, workers: int, shape: Shape) -> Work:
    address = _start_cluster(workers)
    _batch(shape, 10_000, "auto", address).run()  # the workers' imports and kernels
    return _batch(shape, groups, "auto", address)


def _write_households(homes: int, shape: Shape) -> Path:
    """Households of four whom the model never met, each person with a known person's ratings."""
    import polars as pl

    source, rng = shape.folder / f"homes-{homes}", np.random.default_rng(0)
    known = pl.DataFrame(shape.ratings).rename({"person": "like"})
    for start in range(0, homes, _HOMES_A_FILE):
        person = np.arange(4 * start, 4 * (start + _HOMES_A_FILE))
        people = {"person": person, "like": rng.integers(shape.size[0], size=len(person))}
        rows = pl.DataFrame(people).cast({"like": known["like"].dtype}).join(known, "like")
        rows = rows.with_columns(household=pl.col("person") // 4, person=pl.format("p{}", "person"))
        rows.drop("like").write_parquet(source / f"{start}.parquet", mkdir=True)
    return source


def _households(homes: int, shape: Shape) -> Work:
    """A batch on two Dask worker processes. Its memory is the higher of their peaks."""
    from distributed import Client

    from settee import batch

    path, address = saved(shape), _start_cluster(2)
    outs = (shape.folder / f"picks-homes-{homes}-{n}" for n in count())

    def run(source: Path) -> None:
        batch.run_households(path, source, next(outs), scheduler=address)

    def megabytes() -> float:
        with Client(address, set_as_default=False) as client:
            return max(client.run(peak_megabytes).values())

    run(_write_households(2 * _HOMES_A_FILE, shape))  # the workers' imports and kernels
    return Work(partial(run, _write_households(homes, shape)), megabytes=megabytes)


_IMPORTS = (Side("importing the stack", lambda shape: process("-c", _STACK), peer=False),)
ROWS = [
    Row("start-recommend", recommend, _IMPORTS, {"ml-latest-small": 0.5, "1m": 0.5}),
    Row("start-help", lambda shape: process("-m", "settee", "--help"), _IMPORTS, {"5x20": 1}),
    Row(
        "batch-million",
        lambda shape: _batch(shape, 1_000_000, "ease"),
        (Side("100,000 groups", lambda shape: _batch(shape, 100_000, "ease"), peer=False),),
        {"1m": 1 / 11},
    ),
    Row(
        "batch-households",
        partial(_households, 20_000),
        (Side("2,000 households", partial(_households, 2_000), peer=False),),
        {"1m": 1 / 11},
        memory_ratio=1.2,
    ),
    *(
        Row(
            f"batch-dask-{groups}",
            partial(_on_dask, groups, 2),
            (Side("one worker", partial(_on_dask, groups, 1), peer=False),),
            {"1m": 1.7},
            within(0),
        )
        for groups in (40_000, 100_000)
    ),
]
