"""Reading ten million ratings beside polars' own reader, and how title matching grows."""

from functools import partial

import numpy as np

from benchmarks.harness import Row, Side, Work

RATINGS = 10_000_000


def ratings_file(kind, shape):
    """Generated rows: by person as in MovieLens, shuffled, or shuffled with ids such as u123."""
    import polars as pl

    path = shape.folder / f"ratings-{kind}.csv"
    if not path.exists():
        rng = np.random.default_rng(0)
        rows = pl.DataFrame(
            {
                "userId": rng.integers(1, 70_000, RATINGS),
                "movieId": (rng.random(RATINGS) ** 2 * 20_000).astype(int) + 1,
                "rating": rng.integers(1, 11, RATINGS) / 2,
                "timestamp": rng.integers(9 * 10**8, 16 * 10**8, RATINGS),
            }
        )
        if kind == "sorted":
            rows = rows.unique(["userId", "movieId"]).sort("userId", "movieId")
        if kind == "text":
            rows = rows.with_columns(
                userId=pl.format("u{}", "userId"), movieId=pl.format("m{}", "movieId")
            )
        rows.write_csv(path)
    return path


def reading(kind, shape):
    import settee

    return Work(partial(settee.read, ratings_file(kind, shape)))


def parsing(kind, shape):
    import polars as pl

    return Work(partial(pl.read_csv, ratings_file(kind, shape)))


def matching(count, shape):
    """An export of `count` invented titles, respelled and a year off, against as many items."""
    import polars as pl

    import settee
    from settee.data.generated import invented_titles

    rng = np.random.default_rng(0)
    films = pl.DataFrame(
        {"name": invented_titles(count, rng), "year": rng.integers(1950, 2025, count)}
    ).with_row_index("item")
    items = films.select(
        "item", title=pl.format("{}, The ({})", pl.col("name").str.slice(4), "year")
    )
    export = films.select(
        Name=pl.col("name").str.to_uppercase(), Year=pl.col("year") + pl.col("item") % 2
    )
    export = export.with_columns(pl.lit("").alias("Letterboxd URI"), Rating=4)
    assert len(settee.read(export, items=items).items) == count
    return Work(partial(settee.read, export, items=items))


ROWS = [
    *(
        Row(
            f"read-{kind}",
            partial(reading, kind),
            (Side("polars.read_csv", partial(parsing, kind), peer=False),),
            {"10m rows": 1 / 3},
        )
        for kind in ("sorted", "shuffled", "text")
    ),
    Row(
        "match-titles",
        partial(matching, 100_000),
        (Side("a tenth of the titles", partial(matching, 10_000), peer=False),),
        {"100,000": 1 / 15},
    ),
]
