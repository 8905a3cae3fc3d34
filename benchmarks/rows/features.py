"""Everyday work on the default model, through Python and the command line. It has no peer."""

import os
import subprocess
import sys
from itertools import count

from benchmarks.harness import Row, Shape, Work
from benchmarks.rows.recommending import default
from benchmarks.rows.scaling import process, saved

_SHAPES = dict.fromkeys(("5x20", "ml-latest-small", "1m", "10m"))
_GROUPS = 50


def _each_group(shape: Shape, read) -> Work:
    """A fresh model each time, so that no run gains from what the last one worked out."""
    import settee

    path, groups = saved(shape), shape.groups(_GROUPS).astype(str).tolist()

    def run():
        rec = settee.load(path)
        return [read(rec.recommend(members)) for members in groups]

    return Work(run)


def newcomers(shape: Shape) -> Work:
    """1,000 groups of people who came after the fit: the others' ratings under new names."""
    import polars as pl

    import settee
    from settee.data import Tables, extend

    rec, rows = settee.load(saved(shape)), pl.DataFrame(shape.ratings)
    groups = shape.groups(1000)
    rows = rows.filter(pl.col("person").is_in(groups.ravel().tolist()))
    # A profile that the fit has met, under any name, would be looked up and not worked out.
    rows = rows.remove(pl.int_range(pl.len()).over("person") == 0)
    rows = rows.with_columns(person=pl.format("new {}", "person"))
    rec = rec.with_data(extend(rec.data, Tables({"ratings": rows})))
    named = [[f"new {person}" for person in members] for members in groups.tolist()]
    return Work(lambda: rec.recommend_many(named))


def saving(shape: Shape) -> Work:
    import settee

    rec = settee.load(saved(shape))
    return Work(lambda: rec.save(shape.folder / "again.settee"))


def loading(shape: Shape) -> Work:
    import settee

    path = saved(shape)
    return Work(lambda: settee.load(path))


def evaluating(shape: Shape) -> Work:
    import settee

    data = shape.dataset()
    return Work(lambda: settee.evaluate(data))


def _from_a_file(shape: Shape) -> tuple[object, ...]:
    import polars as pl

    file = shape.folder / "ratings.csv"
    pl.DataFrame(shape.ratings).write_csv(file)
    return "-m", "settee", "recommend", file, "--members", "1,2,3"


def first_run(shape: Shape) -> Work:
    """With nothing compiled, as after installing, or wherever no cache can be written."""
    command = [sys.executable, *_from_a_file(shape)]
    caches = (str(shape.folder / f"kernels-{os.getpid()}-{n}") for n in count())

    def run():
        environment = os.environ | {"NUMBA_CACHE_DIR": next(caches)}
        subprocess.run(command, check=True, capture_output=True, env=environment)

    return Work(run)


ROWS = [
    Row("use-50-groups", lambda shape: _each_group(shape, lambda picks: picks.items), (), _SHAPES),
    Row("use-50-reasons", lambda shape: _each_group(shape, str), (), _SHAPES),
    Row("use-1000-groups", default, (), _SHAPES | {"sparse": None}),
    Row("use-1000-newcomers", newcomers, (), dict.fromkeys(("1m", "10m"))),
    Row("use-save", saving, (), _SHAPES),
    Row("use-load", loading, (), _SHAPES),
    Row("use-evaluate", evaluating, (), dict.fromkeys(("ml-latest-small", "1m", "10m"))),
    Row("use-command", lambda shape: process(*_from_a_file(shape)), (), _SHAPES),
    Row("use-first-run", first_run, (), dict.fromkeys(("5x20", "ml-latest-small", "1m"))),
]
