"""Syncing a media library from a stand-in on loopback, and reading IMDb's files at their size."""

import atexit
import gzip
import subprocess
import sys
from contextlib import ExitStack
from functools import partial
from itertools import count

import numpy as np

from benchmarks.harness import Row, Side, Work

ITEMS, TITLES = 20_000, 12_000_000


def _standin(kind):
    """Six people, two of them children, who have each finished 1,000 titles and favour 50."""
    from settee.data.generated import invented_titles
    from tests.connectors.jellyfin import Jellyfin
    from tests.connectors.plex import Plex
    from tests.connectors.standin import Person, State, Title

    rng = np.random.default_rng(0)
    titles = [
        Title(
            number,
            name,
            certificate=("G", "PG", "PG-13", "R")[number % 4],
            imdb=f"tt{number:07}",
            library="Films" if number % 20 else "Shows",
            episodes=None if number % 20 else 10,
            cast=tuple(f"Actor {n}" for n in rng.integers(10**5, size=15)),
            overview=f"{name} is invented. " * 12,
        )
        for number, name in enumerate(invented_titles(ITEMS, rng), 1)
    ]
    people = [Person(f"Person {n}", limit) for n, limit in enumerate([None] * 4 + [13, 7])]
    for person in people:
        for place, number in enumerate(rng.choice(ITEMS, 1_000, replace=False).tolist()):
            episodes = titles[number].episodes
            person.states[number + 1] = State(not episodes, episodes or 0, favourite=place < 50)
    running = ExitStack()
    atexit.register(running.close)
    return running.enter_context({"jellyfin": Jellyfin, "plex": Plex}[kind](titles, people))


def syncing(kind, again, shape):
    """The stand-in is a thread of this process, so its time counts too."""
    from settee.connectors import connect
    from tests.connectors.standin import KEY

    sync = partial(connect, kind, _standin(kind).url, key=KEY, ages={})
    if not again:
        outs = (shape.folder / f"{kind}-{number}" for number in count())
        return Work(lambda: sync(next(outs)))
    assert sync(shape.folder / kind).added == ITEMS
    return Work(partial(sync, shape.folder / kind))


def write_imdb(folder):
    """Generated files of IMDb's size. One title in eight has votes, and most are episodes."""
    import polars as pl

    kinds = pl.Series(["tvEpisode"] * 15 + ["movie", "short", "short", "tvSeries", "video"])
    rng, step = np.random.default_rng(0), 500_000
    with (
        gzip.open(f"{folder}/title.basics.tsv.gz", "wb", 1) as basics,
        gzip.open(f"{folder}/title.ratings.tsv.gz", "wb", 1) as ratings,
    ):
        for start in range(0, TITLES, step):
            rows = pl.DataFrame({"n": np.arange(start, start + step), "r": rng.random(step)})
            tconst = "tt" + pl.col("n").cast(str).str.zfill(7)
            title = pl.format('Title "{} of many', pl.col("n").hash() % 10**8)
            titles = rows.select(
                tconst=tconst,
                titleType=kinds.gather(rng.integers(len(kinds), size=step)),
                primaryTitle=title,
                originalTitle=title,
                isAdult=(pl.col("n") % 31 == 0).cast(int),
                startYear=1950 + pl.col("n") % 77,
                endYear=None,
                runtimeMinutes=pl.when(pl.col("n") % 3 == 0).then(90),
                genres=pl.lit("Comedy,Drama"),
            )
            votes = rows.gather_every(8).select(
                tconst=tconst, averageRating=6.5, numVotes=(300 / pl.col("r")).cast(int)
            )
            for frame, file in ((titles, basics), (votes, ratings)):
                form = {"separator": "\t", "null_value": r"\N", "quote_style": "never"}
                file.write(frame.write_csv(include_header=not start, **form).encode())


def _imdb_files(shape):
    """Written by another process, so that its memory is not counted."""
    from settee.datasets.imdb import FILES

    if not (shape.folder / FILES[0]).exists():
        script = "import sys, benchmarks.rows.libraries as rows; rows.write_imdb(sys.argv[1])"
        subprocess.run([sys.executable, "-c", script, shape.folder], check=True)
    return [shape.folder / name for name in FILES]


def reading_imdb(shape):
    from settee.datasets.imdb import read_catalogue

    return Work(partial(read_catalogue, *_imdb_files(shape)))


def parsing_imdb(shape):
    import polars as pl

    form = {"separator": "\t", "quote_char": None, "null_values": r"\N", "infer_schema": False}
    paths = _imdb_files(shape)
    return Work(lambda: [len(pl.read_csv(path, **form)) for path in paths])


ROWS = [
    *(
        Row(
            f"resync-{kind}",
            partial(syncing, kind, True),
            (Side("the first sync", partial(syncing, kind, False), peer=False),),
            {"20,000 items": 10},
        )
        for kind in ("jellyfin", "plex")
    ),
    Row(
        "read-imdb",
        reading_imdb,
        (Side("polars.read_csv", parsing_imdb, peer=False),),
        {"12m titles": None},
        megabytes={"12m titles": 2_000},
    ),
]
