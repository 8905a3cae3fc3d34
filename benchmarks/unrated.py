"""Films that nobody has rated: `python -m benchmarks.unrated DATA [STUDY ...]`.

DATA holds ml-latest-small, wikipedia-films and movietweetings. Every rating of a random fifth of
the films is hidden, and each person's ten are ranked among those films. A 4 or more is a hit.
Settings were chosen on the fifths 1 and 2, and the figures are for fifth 0.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

import settee
from settee.data import Tables, build

K = 10
PLAIN = "auto:without=content+public"


def read_films(data: Path) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The ratings and the catalogue, with ids shuffled so that tied scores gain nothing."""
    films = settee.read(data / "ml-latest-small", data / "wikipedia-films")
    shuffled = np.random.default_rng(0).permutation(len(films.items)).astype(str)
    renamed = pl.col("item").replace_strict(list(films.items), shuffled.tolist())
    ratings, items = (films.table(name).with_columns(renamed) for name in ("ratings", "items"))
    return ratings, items.sort("item")


def with_public_figures(items: pl.DataFrame, data: Path) -> pl.DataFrame:
    """Only genres and years, with MovieTweetings' counts and means as the outside figures."""
    tweets = settee.read(data / "movietweetings").table("ratings")
    figures = tweets.group_by(imdb="tt" + pl.col("item")).agg(
        votes=pl.len(), public_rating=pl.col("rating").mean()
    )
    return items.select("item", "genres", "year", "imdb").join(figures, "imdb", "left")


def hidden_fifth(
    ratings: pl.DataFrame, items: pl.DataFrame, pool: pl.Series, fifth: int = 0, model: str = "auto"
) -> dict[str, float]:
    """NDCG@10 among a fifth of the rated films in `pool`, and the RMSE of their ratings."""
    rated = pool.filter(pool.is_in(ratings["item"].implode())).sort()
    hidden = rated.shuffle(seed=0).gather_every(5, fifth)
    is_hidden = pl.col("item").is_in(hidden.implode())
    data = build(Tables({"ratings": ratings.filter(~is_hidden), "items": items}))
    rec = settee.fit(data, model=model, seed=fifth)
    test = ratings.filter(is_hidden)
    predicted = rec.scorer.rate(data.profiles).clip(data.scale.low, data.scale.high)
    errors = predicted[data.people.encode(test["person"]), data.items.encode(test["item"])]
    errors -= test["rating"].to_numpy()
    ndcg = mean_ndcg(rec, test.filter(pl.col("rating") >= 4), among=hidden.to_list())
    return {"ndcg": ndcg, "rmse": float(np.sqrt(np.mean(errors**2)))}


def families(ratings: pl.DataFrame, items: pl.DataFrame, model: str, count: int = 20) -> float:
    """Simulated libraries: four raters' liked films as "played", among 1,000 others.

    A fifth of the played rows are hidden, and are sought in the whole library.
    """
    items = items.drop_nulls("overview")
    played = ratings.filter(pl.col("rating") >= 4).join(items, "item", "semi")["person", "item"]
    people = played["person"].value_counts().filter(pl.col("count").is_between(30, 200))["person"]
    people, scores = people.sort().shuffle(seed=0), []
    for number in range(count):
        rows = played.filter(pl.col("person").is_in(people[4 * number : 4 * number + 4].implode()))
        held = np.random.default_rng(number).random(len(rows)) < 0.2
        owned = pl.concat([rows["item"], items["item"].sample(1000, seed=number)])
        library = items.filter(pl.col("item").is_in(owned.implode()))
        data = build(Tables({"ratings": rows.filter(~held), "items": library}))
        scores.append(mean_ndcg(settee.fit(data, model=model), rows.filter(held)))
    return float(np.mean(scores))


def mean_ndcg(rec: settee.Recommender, hits: pl.DataFrame, **options: object) -> float:
    wanted, discounts = hits.group_by("person").agg("item"), 1 / np.log2(np.arange(K) + 2)
    picks = rec.recommend_many({person: [person] for person in wanted["person"]}, k=K, **options)
    found = picks.join(hits, left_on=["group", "item"], right_on=["person", "item"], how="semi")
    ideal = {person: discounts[: len(items)].sum() for person, items in wanted.iter_rows()}
    gains = (discounts[rank - 1] / ideal[person] for person, rank in found["group", "rank"].rows())
    return float(sum(gains) / len(wanted))


def run(data: Path, study: str, fifth: int = 0) -> dict[str, float]:
    dated, items = read_films(data)
    ratings, described = dated.drop("time"), items.drop_nulls("overview")["item"]
    match study:
        case "text":
            return hidden_fifth(ratings, items, described, fifth)
        case "text-dated":
            return hidden_fifth(dated, items, described, fifth)
        case "text-any-film":
            return hidden_fifth(ratings, items, items["item"], fifth)
        case "genres":
            return hidden_fifth(ratings, items["item", "genres", "year"], described, fifth)
        case "votes":
            return hidden_fifth(ratings, with_public_figures(items, data), described, fifth)
        case _:
            return {model: families(ratings, items, model) for model in ("auto", PLAIN, "popular")}


def main(data: str, *studies: str) -> None:
    every = ["text", "text-dated", "text-any-film", "genres", "votes", "families"]
    if unknown := set(studies) - set(every):
        sys.exit(f"There is no study {min(unknown)}. Choose from {', '.join(every)}.")
    for study in studies or every:
        figures = run(Path(data), study)
        print(study, *(f"{name} {value:.3f}" for name, value in figures.items()), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
