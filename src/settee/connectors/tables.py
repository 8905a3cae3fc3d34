"""Turn a snapshot of a media server into tidy tables."""

from collections import Counter

import polars as pl

from settee.connectors.base import FACTS
from settee.connectors.snapshot import Connection, LibrarySnapshot
from settee.data import Scale, Tables

SCALE = Scale(1, 10)
_COLUMNS = [name for name in FACTS if name not in ("episodes", "image")]


def name_people(connection: Connection) -> dict[str, str]:
    """Each account's name, by its id. Namesakes are numbered."""
    seen: Counter[str] = Counter()
    names = {}
    for account in connection.accounts:
        name = account.name.strip()
        seen[name] += 1
        names[account.id] = name if seen[name] == 1 else f"{name} {seen[name]}"
    return names


def list_copies(snapshot: LibrarySnapshot) -> pl.DataFrame:
    """The server's items, each with its `item` id in the tidy tables.

    Copies of a title, such as HD and 4K, share their IMDb id and so become one item. The copy that
    most people may see comes first.
    """
    rows = pl.concat([snapshot.select("item"), snapshot.select("gone item")]).drop_nulls("title")
    viewers = snapshot.select("visible").group_by("id").len("viewers")
    imdb = pl.col("imdb").str.extract(r"(tt[0-9]+)")
    library_id = pl.format(f"{snapshot.connection.kind}-{{}}", "id")  # never reads as a number
    return (
        rows.unique("id", keep="first", maintain_order=True)
        .join(viewers, "id", "left")
        .with_columns(
            imdb=imdb,
            item=imdb.fill_null(library_id),
            library_id=library_id,
            in_library=pl.col("role") == "item",
        )
        .sort(["in_library", "viewers", "id"], descending=[True, True, False], nulls_last=True)
    )


def to_tables(snapshot: LibrarySnapshot) -> Tables:
    connection, copies = snapshot.connection, list_copies(snapshot)
    names = name_people(connection)
    items = copies.group_by("item").agg(
        pl.col(_COLUMNS).drop_nulls().first(),
        # Null rather than false, so that another library can hold what has gone from this one.
        pl.col("in_library", "library_id").filter("in_library").first(),
    )
    ages = [connection.ages.get(account.id, account.age) for account in connection.accounts]
    people = {"person": list(names.values()), "age": pl.Series(ages, dtype=pl.Float64)}
    states = _merge_activity(snapshot, copies).with_columns(pl.col("person").replace(names))
    is_seen = pl.col("played") | pl.col("rating").is_not_null()
    rating = pl.col("rating").fill_null(pl.when("favourite").then(SCALE.high))
    ratings = states.filter(is_seen).select("person", "item", rating, "time")
    frames = {
        "items": items.sort("title", "item"),
        "people": pl.DataFrame(people),
        "ratings": ratings,
        "watchlist": states.filter(~is_seen, "favourite").select("person", "item"),
        "blocked": _find_blocked(snapshot, copies, names),
    }
    is_rated = bool(ratings["rating"].count())
    return Tables(frames, scale=SCALE if is_rated else None)


def _merge_activity(snapshot: LibrarySnapshot, copies: pl.DataFrame) -> pl.DataFrame:
    """One row for each person and item, from all that was listed about its copies."""
    rows = pl.concat([snapshot.select("activity"), snapshot.select("gone activity")])
    rows = rows.filter(pl.col("person").is_in([one.id for one in snapshot.connection.accounts]))
    rows = rows.select("person", "played", "episode", "favourite", "rating", "time", id="item")
    all_episodes = pl.col("episode").drop_nulls().n_unique() >= pl.max("episodes").clip(1)
    return (
        rows.join(copies.select("id", "item", "episodes"), "id")
        .group_by("person", "item")
        .agg(
            pl.col("played").any() | all_episodes.fill_null(False),
            pl.col("favourite").any(),
            pl.col("rating").filter(pl.col("rating") >= 0).max().clip(SCALE.low, SCALE.high),
            pl.max("time"),
        )
        .sort("person", "time", "item")
    )


def _find_blocked(
    snapshot: LibrarySnapshot, copies: pl.DataFrame, names: dict[str, str]
) -> pl.DataFrame:
    """The items of which a person may see no copy."""
    held = copies.filter("in_library").select("id", "item")
    blocked = [pl.DataFrame(schema={"person": pl.String, "item": pl.String})]
    for (account,), visible in snapshot.select("visible").group_by("account", maintain_order=True):
        hidden = held.join(held.join(visible, "id", "semi"), "item", "anti")
        blocked.append(hidden.select(pl.lit(names[account]).alias("person"), "item"))
    return pl.concat(blocked).unique().sort("person", "item")
