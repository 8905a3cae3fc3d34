"""Small catalogues and exports, for the tests of matching and merging."""

import polars as pl

from tests.ingest.checks import SAMPLES, write

FILMS, LETTERBOXD = SAMPLES / "movielens/latest", f"me={SAMPLES / 'letterboxd'}"


IMDB, THUMBS = f"partner={SAMPLES / 'imdb/ratings_2024.csv'}", SAMPLES / "netflix/Ratings.csv"


def export(folder, name, films):
    """A Letterboxd file of these (title, year) pairs, each rated 4."""
    frame = pl.DataFrame(films, {"Name": pl.String, "Year": pl.Int64}, orient="row")
    frame = frame.with_columns(pl.lit("x").alias("Letterboxd URI"), Rating=4)
    return f"{name}={write(folder, f'{name}.csv', frame.write_csv())}"


def catalogue(*titles):
    return pl.DataFrame({"item": [f"i{n}" for n in range(len(titles))], "title": titles})


def ids(data, person):
    return data.table("ratings").filter(person=person).drop_nulls("rating")["item"].to_list()


def seen(data, person):
    return data.table("ratings").filter(pl.col("rating").is_null(), person=person)["item"].to_list()
