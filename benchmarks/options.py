"""Time one answer with each option, through Python, HTTP and the command line.

The ratings are generated. Python and HTTP give the median over groups of four that have not been
asked before, with matches and reasons. The command starts afresh from a saved model, best of three.
"""

import json
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import polars as pl

import settee
from benchmarks.rows.http import Connection, serve
from benchmarks.rows.scaling import process
from settee.data import Tables, build, extend
from settee.data.generated import generate

SIZES = {2_000: (1_000, 60_000), 300_000: (30_000, 1_000_000)}  # items: people and ratings
GROUPS = 15
PAST = [[str(item)] for item in range(11, 19)]


def cases(title: str) -> dict[str, tuple[dict, list[str]]]:
    """Each case's options, and the same as flags."""
    guest = {str(item): 5 for item in range(1, 21)}
    return {
        "no options": ({}, []),
        "`like`, by title": ({"like": title}, ["--like", title]),
        "`where`": (
            {"where": "genres=Comedy,year>=2000"},
            ["--where", "genres=Comedy,year>=2000"],
        ),
        "`past` of eight evenings": ({"past": PAST}, [f"--past={item}" for (item,) in PAST]),
        "a guest": (
            {"guests": {"Dee": guest}},
            ["--guest", "Dee:" + ",".join(f"{item}=5" for item in guest)],
        ),
        "watchlists": ({"among": "any-watchlist"}, ["--among", "any-watchlist"]),
        "a child": ({}, []),
    }


def fit(items: int, path: Path) -> None:
    people, ratings = SIZES[items]
    rng = np.random.default_rng(0)
    wanted = {
        "person": np.repeat(np.arange(people) + 1, 5),
        "item": rng.integers(items, size=5 * people) + 1,
    }
    frames = {
        "watchlist": pl.DataFrame(wanted).cast(pl.String),
        "people": pl.DataFrame({"person": ["1"], "age": [7]}),
    }
    settee.fit(extend(build(generate(people, items, ratings)), Tables(frames))).save(path)


def seconds(work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def measure(items: int, folder: Path) -> None:
    fit(items, path := folder / f"{items}.settee")
    rec, client, rng = settee.load(path), Connection(serve(path)), np.random.default_rng(1)

    def in_python(members, options):
        rec.recommend(members, **options).to_dict()

    def over_http(members, options):
        client.ask("POST", "/v1/recommend", json.dumps({"members": members, **options}).encode())

    titles = rec.data.catalogue["title"]
    for name, (options, flags) in cases(titles.filter(titles.is_unique())[0]).items():
        groups = rng.choice(np.arange(2, SIZES[items][0]), (GROUPS, 4), replace=False).astype(str)
        if name == "a child":
            groups[:, 0] = "1"
        times = [
            median(seconds(partial(ask, members, options)) for members in groups.tolist())
            for ask in (in_python, over_http)
        ]
        command = process(
            "-m", "settee", "recommend", path, "--members", ",".join(groups[0]), *flags
        )
        whole = min(seconds(command.run) for _ in range(3))
        cells = f"{items:,}", name, *(f"{1e3 * each:.1f} ms" for each in times), f"{whole:.2f} s"
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    print("| Items | Answer | Python | HTTP | Command |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for size in SIZES:
            measure(size, Path(scratch))
