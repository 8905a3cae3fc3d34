"""Merge a log's rows into sessions, and find who watched each episode and with whom."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from settee.support.arrays import Bools, Ints, spans

_START, _END = pl.col("start"), pl.col("end")
_LENGTH = _END - _START


@dataclass(frozen=True)
class SessionContext:
    """What the partitions of a log share."""

    airings: dict[int, pl.DataFrame]  # by channel: start, end and episode, in order of time
    shortest: int  # microseconds that a view, or an overlap, must last
    on_demand: Ints  # by episode: a code for its series, or -1 if the guide lists that


@dataclass(frozen=True)
class WatchedEpisodes:
    segments: pl.DataFrame  # person, episode, start: the log's rows, split at programmes' ends
    views: pl.DataFrame  # person, episode, length, time
    group_views: pl.DataFrame  # members (a sorted list), episode, length, time
    in_gaps: int  # rows that the guide does not wholly cover
    overlapping: int  # rows that begin before an earlier row of the same person ends
    too_short: int  # a person's episodes that do not add up to a view


def find_watched(context: SessionContext, rows: pl.DataFrame) -> WatchedEpisodes:
    """Process one partition, whose columns are row, person, home, channel, episode, start, end."""
    tuned = rows.filter(pl.col("episode").is_null())
    cut = [
        _split_at_programmes(on_channel, context.airings[channel])
        for (channel,), on_channel in tuned.partition_by("channel", as_dict=True).items()
    ]
    segments = pl.concat([rows.drop_nulls("episode"), *cut])
    covered = segments.group_by("row", "person").agg(covered=_LENGTH.sum())
    in_gaps = tuned.join(covered, ["row", "person"], "left").filter(
        pl.col("covered").fill_null(0) < _LENGTH
    )
    in_order = rows.sort("person", "start", "end")

    episodes = (
        _merge_overlapping(segments, "person", "episode")
        .group_by("person", "episode")
        .agg(length=_LENGTH.sum(), longest=_LENGTH.max(), time=_START.min())
    )
    episodes = episodes.with_columns(needed=_needed_time(episodes, context))
    views = episodes.filter(pl.col("length") >= pl.col("needed")).drop("longest", "needed")
    at_home = _merge_overlapping(segments.drop_nulls("home"), "home", "episode", "person")
    return WatchedEpisodes(
        segments.select("person", "episode", "start"),
        views,
        _find_group_views(at_home, episodes.select("person", "episode", "needed")),
        in_gaps["row"].n_unique(),
        in_order.filter(_previous_end(in_order, "person") > _START)["row"].n_unique(),
        len(episodes) - len(views),
    )


def label_components(first: Ints, second: Ints, nodes: int) -> Ints:
    """Label the connected components of the graph whose edges are (first, second)."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(first), bool), (first, second)), shape=(nodes, nodes))
    labels: Ints = connected_components(links, directed=False)[1]
    return labels


def _needed_time(episodes: pl.DataFrame, context: SessionContext) -> pl.Expr:
    """How long each person must watch each episode. On demand, short episodes need less.

    A person's longest session of a series is the best evidence of how long its episodes are.
    """
    series = pl.lit(context.on_demand[episodes["episode"].to_numpy()])
    is_followed = pl.col("length").sum().over("person", series) >= context.shortest
    half = (pl.col("longest").max().over("person", series) // 2).clip(0, context.shortest)
    return pl.when(series >= 0, is_followed).then(half).otherwise(context.shortest)


def _split_at_programmes(rows: pl.DataFrame, airings: pl.DataFrame) -> pl.DataFrame:
    """Split one channel's rows into a segment for each programme that they overlap."""
    first = np.searchsorted(airings["end"].to_numpy(), rows["start"].to_numpy(), "right")
    count = np.searchsorted(airings["start"].to_numpy(), rows["end"].to_numpy()) - first
    touched = airings[spans(first, count)]
    return rows[np.repeat(np.arange(len(rows)), count)].with_columns(
        touched["episode"],
        start=pl.max_horizontal(_START, touched["start"]),
        end=pl.min_horizontal(_END, touched["end"]),
    )


def _run_starts(rows: pl.DataFrame, *keys: str) -> Bools:
    """Mark the first row of each run of equal keys."""
    changes = pl.any_horizontal(pl.col(key).ne_missing(pl.col(key).shift()) for key in keys)
    return rows.select(changes).to_series().to_numpy()


def _previous_end(rows: pl.DataFrame, *keys: str) -> pl.Series:
    """For sorted rows, the latest end among the earlier ones with the same keys."""
    # Each run is offset above the last, so that one running maximum serves them all.
    begins = _run_starts(rows, *keys)
    lift = pl.Series(begins.cumsum()).cast(pl.Int128) * pl.Series([2**64], dtype=pl.Int128)
    reach = (rows["end"].cast(pl.Int128) + lift).cum_max() - lift
    return reach.cast(pl.Int64).shift().set(pl.Series(begins), None)


def _merge_overlapping(segments: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """Merge segments with equal keys that touch or overlap into sessions, sorted by the keys."""
    segments = segments.select(*keys, "start", "end").sort(*keys, "start")
    first = (
        (segments["start"] > _previous_end(segments, *keys)).fill_null(True).arg_true().to_numpy()
    )
    return segments[first].with_columns(end=np.maximum.reduceat(segments["end"].to_numpy(), first))


def _find_group_views(sessions: pl.DataFrame, needed: pl.DataFrame) -> pl.DataFrame:
    """Link two viewers of an episode who overlap for long enough; a group is all who are linked."""
    is_new = _run_starts(sessions, "home", "episode", "person")
    viewers = sessions.filter(is_new).join(needed, ["person", "episode"], maintain_order="left")
    least = pl.min_horizontal(
        pl.lit(viewers["needed"]).gather(pl.col(n)) for n in ("viewer", "other")
    )
    sessions = sessions.with_columns(
        showing=_run_starts(sessions, "home", "episode").cumsum(), viewer=is_new.cumsum() - 1
    )
    links = (
        _find_overlaps(sessions.sort("showing", "start"))
        .group_by("viewer", "other")
        .agg(length=_LENGTH.sum(), time=_START.min())
        .filter(pl.col("length") >= least)
    )
    viewer, other = links["viewer"].to_numpy(), links["other"].to_numpy()
    group = label_components(viewer, other, len(viewers))
    links = links.with_columns(group=group[viewer])
    began = links.group_by("group").agg(pl.col("length").max(), pl.col("time").min())
    return (
        viewers.with_columns(group=group)
        .join(began, "group", maintain_order="left")
        .group_by("group")
        .agg(pl.col("person").alias("members"), pl.col("episode", "length", "time").first())
        .drop("group")
    )


def _find_overlaps(sessions: pl.DataFrame) -> pl.DataFrame:
    """Find every overlap of two sessions of one episode in one home, by a vectorised sweep."""
    showing, start, end, viewer = (
        sessions[name].to_numpy() for name in ("showing", "start", "end", "viewer")
    )
    earlier, step = np.arange(len(sessions)), 0
    found: list[pl.DataFrame] = []
    while len(earlier) or not found:
        step += 1
        earlier = earlier[earlier + step < len(sessions)]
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
