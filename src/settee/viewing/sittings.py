"""From a log's rows to who watched which episode, and with whom. All in numbers, not text."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from settee.support.arrays import Bools, Ints, spans

_START, _END = pl.col("start"), pl.col("end")
_LENGTH = _END - _START


@dataclass(frozen=True)
class Listings:
    """What every part of a log is read against."""

    airings: dict[int, pl.DataFrame]  # by channel: start, end and episode, in order of time
    shortest: int


@dataclass(frozen=True)
class Watched:
    pieces: pl.DataFrame  # person, episode, start: every row of the log, cut at programmes' ends
    views: pl.DataFrame  # person, episode, time
    group_views: pl.DataFrame  # members (a sorted list), episode, time
    in_gaps: int  # rows that the guide does not wholly cover
    overlapping: int  # rows that begin before an earlier row of the same person ends
    too_short: int  # a person's episodes that do not add up to a view


def watch(listings: Listings, rows: pl.DataFrame) -> Watched:
    """`rows` holds row, person, home, channel, episode, start and end, for whole households."""
    tuned = rows.filter(pl.col("episode").is_null())
    cut = [
        _cut(on_channel, listings.airings[channel])
        for (channel,), on_channel in tuned.partition_by("channel", as_dict=True).items()
    ]
    pieces = pl.concat([rows.drop_nulls("episode"), *cut])
    covered = pieces.group_by("row", "person").agg(covered=_LENGTH.sum())
    in_gaps = tuned.join(covered, ["row", "person"], "left").filter(
        pl.col("covered").fill_null(0) < _LENGTH
    )
    in_order = rows.sort("person", "start", "end")

    episodes = (
        _joined(pieces, "person", "episode")
        .group_by("person", "episode")
        .agg(length=_LENGTH.sum(), time=_START.min())
    )
    views = episodes.filter(pl.col("length") >= listings.shortest).drop("length")
    at_home = _joined(pieces.drop_nulls("home"), "home", "episode", "person")
    return Watched(
        pieces.select("person", "episode", "start"),
        views,
        _group_views(at_home, listings.shortest),
        in_gaps["row"].n_unique(),
        in_order.filter(_reach(in_order, "person") > _START)["row"].n_unique(),
        len(episodes) - len(views),
    )


def components(first: Ints, second: Ints, nodes: int) -> Ints:
    """A label for each node, which it shares with all that these pairs link it to."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(first), bool), (first, second)), shape=(nodes, nodes))
    labels: Ints = connected_components(links, directed=False)[1]
    return labels


def _cut(rows: pl.DataFrame, airings: pl.DataFrame) -> pl.DataFrame:
    """One channel's rows, with a piece for each programme that they touch."""
    first = np.searchsorted(airings["end"].to_numpy(), rows["start"].to_numpy(), "right")
    count = np.searchsorted(airings["start"].to_numpy(), rows["end"].to_numpy()) - first
    touched = airings[spans(first, count)]
    return rows[np.repeat(np.arange(len(rows)), count)].with_columns(
        touched["episode"],
        start=pl.max_horizontal(_START, touched["start"]),
        end=pl.min_horizontal(_END, touched["end"]),
    )


def _begins(rows: pl.DataFrame, *keys: str) -> Bools:
    """Where each run of rows with the same keys begins."""
    changes = pl.any_horizontal(pl.col(key).ne_missing(pl.col(key).shift()) for key in keys)
    return rows.select(changes).to_series().to_numpy()


def _reach(rows: pl.DataFrame, *keys: str) -> pl.Series:
    """For sorted rows, the latest end among the earlier ones with the same keys."""
    # Each run is lifted above the last, so that one running maximum serves them all.
    begins = _begins(rows, *keys)
    lift = pl.Series(begins.cumsum()).cast(pl.Int128) * pl.Series([2**64], dtype=pl.Int128)
    reach = (rows["end"].cast(pl.Int128) + lift).cum_max() - lift
    return reach.cast(pl.Int64).shift().set(pl.Series(begins), None)


def _joined(pieces: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """Pieces with the same keys that touch or overlap, as one. They come sorted by the keys."""
    pieces = pieces.select(*keys, "start", "end").sort(*keys, "start")
    first = (pieces["start"] > _reach(pieces, *keys)).fill_null(True).arg_true().to_numpy()
    return pieces[first].with_columns(end=np.maximum.reduceat(pieces["end"].to_numpy(), first))


def _group_views(sittings: pl.DataFrame, shortest: int) -> pl.DataFrame:
    """Link two viewers of an episode who overlap for long enough; a group is all who are linked."""
    is_new = _begins(sittings, "home", "episode", "person")
    viewers = sittings.filter(is_new)
    sittings = sittings.with_columns(
        showing=_begins(sittings, "home", "episode").cumsum(), viewer=is_new.cumsum() - 1
    )
    links = (
        _overlaps(sittings.sort("showing", "start"))
        .group_by("viewer", "other")
        .agg(length=_LENGTH.sum(), time=_START.min())
        .filter(pl.col("length") >= shortest)
    )
    viewer, other = links["viewer"].to_numpy(), links["other"].to_numpy()
    party = components(viewer, other, len(viewers))
    began = links.with_columns(party=party[viewer]).group_by("party").agg(pl.col("time").min())
    return (
        viewers.with_columns(party=party)
        .join(began, "party", maintain_order="left")
        .group_by("party")
        .agg(pl.col("person").alias("members"), pl.col("episode", "time").first())
        .drop("party")
    )


def _overlaps(sittings: pl.DataFrame) -> pl.DataFrame:
    """Every overlap of two sittings at one showing. Each looks ahead only while it lasts."""
    showing, start, end, viewer = (
        sittings[name].to_numpy() for name in ("showing", "start", "end", "viewer")
    )
    earlier, step = np.arange(len(sittings)), 0
    found: list[pl.DataFrame] = []
    while len(earlier) or not found:
        step += 1
        earlier = earlier[earlier + step < len(sittings)]
        later = earlier + step
        earlier = earlier[(showing[later] == showing[earlier]) & (start[later] < end[earlier])]
        later = earlier + step
        overlap = {
            "viewer": np.minimum(viewer[earlier], viewer[later]),
            "other": np.maximum(viewer[earlier], viewer[later]),
            "start": start[later],
            "end": np.minimum(end[earlier], end[later]),
        }
        found.append(pl.DataFrame(overlap))
    return pl.concat(found)
