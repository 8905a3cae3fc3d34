"""The taps against accuracy of docs/rooms.md: `python -m benchmarks.rooms ML_LATEST_SMALL`.

Every fifth rater is left out of the fit, and becomes a simulated guest. A guest knows a random 70%
of their own ratings, and answers truthfully from those. Their ten picks, among the films that they
do not know, are scored against what they liked of the other 30%.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import polars as pl

import settee
from settee.data import Dataset, Tables, build
from settee.recommend import Recommender
from settee.service.rooms import grid
from settee.service.rooms.room import Guest, Opinion, Setup

LIKED, KNOWN, SEEDS = 4, 0.7, 3
SCREENS, CARDS = 4, (5, 10, 20)
Ratings = dict[str, float]
Step = tuple[str, int, int, Ratings]  # the method so far, its taps, the titles shown, the profile


def by_grid(rec: Recommender, known: Ratings) -> Iterator[Step]:
    """Tap each liked title, and then "Show more" or "Done"."""
    guest = Guest(0, "Guest", None, None, None, None, True, {}, [])
    for screens in range(1, SCREENS + 1):
        for item in grid.next_screen(rec, Setup(), guest):
            is_liked = known.get(item, 0) >= LIKED
            guest.opinions[item] = Opinion("rated", 1.0) if is_liked else Opinion("unseen")
        taps = {item: rec.data.scale.high for item, each in guest.opinions.items() if each.is_tap}
        yield f"grid, {screens} screens", len(taps) + screens, len(guest.opinions), taps


def by_cards(data: Dataset, variance: np.ndarray, known: Ratings) -> Iterator[Step]:
    """The baseline, from Settee's first release: one card at a time, with five faces or "Not seen".

    The next card has the highest chance of being known, judged by people with like answers, times
    the variance of its ratings.
    """
    who, what = data.ratings.who, data.ratings.item
    answers, profile = np.zeros(len(data.items)), Ratings()
    for cards in range(1, max(CARDS) + 1):
        agreement = np.bincount(who, answers[what], len(data.people))
        likeness = np.exp((agreement - agreement.max(initial=0)) / np.sqrt(1 + len(profile)))
        worth = np.bincount(what, likeness[who], len(answers)) * variance
        card = int(np.where(answers == 0, worth, -1).argmax())
        item = data.items[card]
        answers[card] = 1 if item in known else -1
        if item in known:  # the nearest of five faces
            profile[item] = data.scale.at(
                round(4 * (known[item] - data.scale.low) / data.scale.span) / 4
            )
        if cards in CARDS:
            yield f"{cards} cards", cards, cards, dict(profile)


def rating_variance(data: Dataset) -> np.ndarray:
    item, rating, items = data.ratings.item, data.ratings.rating, len(data.items)
    counts = np.bincount(item, minlength=items)
    means = np.bincount(item, rating, items) / counts.clip(min=1)
    squares = np.bincount(item, (rating - means[item]) ** 2, items)
    return (squares + 5 * squares.sum() / len(item)) / (counts + 5)


def ndcg(rec: Recommender, profile: Ratings, known: Ratings, wanted: set[str]) -> float:
    picks = rec.recommend([], 10, guests={"Guest": profile}, exclude=list(known)).items
    gains = 1 / np.log2(np.arange(10) + 2)
    return float(gains @ [item in wanted for item in picks] / gains[: len(wanted)].sum())


def count_known(rec: Recommender, genre: str) -> int:
    """Count the titles that a guest who knows only one genre finds on two screens, with no age."""
    own = rec.data.catalogue.filter(pl.col("genres").str.contains(genre))["item"]
    _, (*_, taps), *_ = by_grid(rec, dict.fromkeys(own, 5.0))
    return len(taps)


def main(folder: str) -> None:
    whole = settee.read(folder)
    ratings = whole.table("ratings").drop("time")  # guests and targets are drawn at random
    is_guest = pl.col("person").cast(int) % 5 == 0
    rec = settee.fit(build(Tables({"ratings": ratings.remove(is_guest), "items": whole.catalogue})))
    variance, rng = rating_variance(rec.data), np.random.default_rng(0)
    results = defaultdict(list)
    for (person,), own in ratings.filter(is_guest).group_by("person", maintain_order=True):
        for _ in range(SEEDS):
            knows = rng.random(len(own)) < KNOWN
            known = dict(own.filter(knows)["item", "rating"].rows())
            if wanted := set(own.filter(~knows, pl.col("rating") >= LIKED)["item"]):
                steps = [*by_cards(rec.data, variance, known), *by_grid(rec, known)]
                for method, taps, titles, profile in [("nothing", 0, 0, {}), *steps]:
                    results[method].append(
                        (person, taps, titles, ndcg(rec, profile, known, wanted))
                    )
    print("| Method | Taps | Titles shown | NDCG@10 | Standard error |\n|---|---|---|---|---|")
    for method, rows in results.items():
        frame = pl.DataFrame(rows, ["person", "taps", "titles", "ndcg"], orient="row")
        guests = frame.group_by("person").mean().drop("person").to_numpy()
        taps, titles, mean = guests.mean(axis=0)
        error = guests[:, 2].std(ddof=1) / np.sqrt(len(guests))
        print(f"| {method} | {taps:.1f} | {titles:.0f} | {mean:.3f} | {error:.3f} |")
    print(f"\n{len(guests)} simulated guests, {SEEDS} draws each.")
    print("Found on two screens:", {g: count_known(rec, g) for g in ("Children", "Horror")})


if __name__ == "__main__":
    main(*sys.argv[1:])
