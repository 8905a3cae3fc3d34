"""Merge a log's rows into sessions, and find who watched each episode and with whom.

It is all numpy, which is as quick for one household as for a partition of thousands.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from settee.support.arrays import Bools, Ints, spans

NONE = -1  # no home, channel or episode


class Spans(NamedTuple):
    """Rows of a log as columns of codes, with times in microseconds."""

    person: Ints
    home: Ints
    channel: Ints
    episode: Ints  # NONE where the guide must say
    start: Ints
    end: Ints

    @classmethod
    def of(cls, columns: pl.DataFrame) -> Self:
        return cls(*(column.cast(pl.Int64).fill_null(NONE).to_numpy() for column in columns))

    def take(self, rows: Ints | Bools) -> Self:
        return type(self)(*(column[rows] for column in self))


class Watches(NamedTuple):
    """A row for each episode that a person, or a group, watched."""

    who: Ints
    episode: Ints
    length: Ints
    time: Ints

    def take(self, rows: Ints | Bools) -> Self:
        return type(self)(*(column[rows] for column in self))


@dataclass(frozen=True)
class SessionContext:
    """What the partitions of a log share."""

    airings: Spans  # sorted by channel and time; person and home are unused
    shortest: int  # microseconds that a view, or an overlap, must last
    on_demand: Ints  # by episode: a code for its series, or -1 if the guide lists that


@dataclass(frozen=True)
class WatchedEpisodes:
    segments: Spans  # the log's rows, split at programmes' ends
    views: Watches
    group_views: Watches  # `who` is the row's own number
    member_rows: Ints  # for each member of those, the row; ascending
    members: Ints  # ascending within each row
    in_gaps: int  # rows that the guide does not wholly cover
    overlapping: int  # rows that begin before an earlier row of the same person ends
    too_short: int  # a person's episodes that do not add up to a view


def find_watched(context: SessionContext, partition: tuple[Spans, Ints]) -> WatchedEpisodes:
    """Process the rows of whole households, each with its row number in the log.

    A shared account's view is a row for each member, all with one number.
    """
    rows, numbers = partition
    in_order = sort_order(rows.person, rows.start)
    rows, numbers = rows.take(in_order), numbers[in_order]
    segments, source = _split_at_programmes(rows, context.airings)
    covered = np.bincount(source, segments.end - segments.start, len(numbers))
    is_overlapping = _previous_end(rows.end, _run_starts(rows.person)) > rows.start

    segments = segments.take(sort_order(segments.person, segments.episode, segments.start))
    sessions = _merge_overlapping(segments, segments.person, segments.episode)
    first = np.flatnonzero(_run_starts(sessions.person, sessions.episode))
    lengths = sessions.end - sessions.start
    total = np.add.reduceat(lengths, first)
    tried = Watches(sessions.person[first], sessions.episode[first], total, sessions.start[first])
    needed = _needed_time(tried, np.maximum.reduceat(lengths, first), context)
    views = tried.take(tried.length >= needed)

    at_home = segments.take(segments.home != NONE)
    at_home = at_home.take(sort_order(at_home.home, at_home.episode))
    together = _merge_overlapping(at_home, at_home.home, at_home.episode, at_home.person)
    pairs = _pack(together.person, together.episode)
    needs = needed[np.searchsorted(_pack(tried.who, tried.episode), pairs)]
    return WatchedEpisodes(
        segments,
        views,
        *_find_group_views(together, needs),
        len(np.unique(numbers[covered < rows.end - rows.start])),
        len(np.unique(numbers[is_overlapping])),
        len(tried.who) - len(views.who),
    )


def sort_order(*keys: Ints) -> Ints:
    """Sort stably by the keys, first one first. Past a few thousand rows, polars is quicker."""
    if len(keys[0]) < 5000:
        return np.lexsort(keys[::-1])
    frame = pl.DataFrame({str(n): key for n, key in enumerate(keys)})
    order = frame.select(pl.arg_sort_by(frame.columns, maintain_order=True))
    return order.to_series().to_numpy().astype(np.intp)


def label_components(first: Ints, second: Ints, nodes: int) -> Ints:
    """Label the connected components of the graph whose edges are (first, second)."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(first), bool), (first, second)), shape=(nodes, nodes))
    labels: Ints = connected_components(links, directed=False)[1]
    return labels


def _needed_time(tried: Watches, longest: Ints, context: SessionContext) -> Ints:
    """How long each person must watch each episode. On demand, short episodes need less.

    A person's longest session of a series is the best evidence of how long its episodes are.
    """
    needed = np.full(len(longest), context.shortest)
    series = context.on_demand[tried.episode]
    rows = np.flatnonzero(series >= 0)
    _, pair = np.unique(_pack(tried.who[rows], series[rows]), return_inverse=True)
    is_followed = np.bincount(pair, tried.length[rows]) >= context.shortest
    half = np.zeros(len(is_followed), np.int64)
    np.maximum.at(half, pair, longest[rows] // 2)
    needed[rows] = np.where(is_followed, half.clip(max=context.shortest), context.shortest)[pair]
    return needed


def _split_at_programmes(rows: Spans, airings: Spans) -> tuple[Spans, Ints]:
    """Split each row with no episode into a segment for each programme. Also give its source."""
    tuned = np.flatnonzero(rows.episode == NONE)
    tuned = tuned[sort_order(rows.channel[tuned])]
    first, count = np.zeros(len(rows.start), np.int64), np.ones(len(rows.start), np.int64)
    for same in np.split(tuned, np.flatnonzero(_run_starts(rows.channel[tuned])))[1:]:
        channel = rows.channel[same[0]]
        low, high = np.searchsorted(airings.channel, [channel, channel + 1])
        first[same] = low + np.searchsorted(airings.end[low:high], rows.start[same], "right")
        count[same] = low + np.searchsorted(airings.start[low:high], rows.end[same]) - first[same]
    source = np.repeat(np.arange(len(count)), count)
    segments = rows.take(source)
    cut = segments.episode == NONE
    airing = spans(first, count)[cut]
    segments.episode[cut] = airings.episode[airing]
    segments.start[cut] = np.maximum(segments.start[cut], airings.start[airing])
    segments.end[cut] = np.minimum(segments.end[cut], airings.end[airing])
    return segments, source


def _merge_overlapping(segments: Spans, *keys: Ints) -> Spans:
    """Merge segments that touch or overlap into sessions. They are sorted by `keys` and start."""
    first = np.flatnonzero(segments.start > _previous_end(segments.end, _run_starts(*keys)))
    return segments.take(first)._replace(end=np.maximum.reduceat(segments.end, first))


def _find_group_views(sessions: Spans, needed: Ints) -> tuple[Watches, Ints, Ints]:
    """Link two viewers of an episode who overlap for long enough; a group is all who are linked."""
    is_new = _run_starts(sessions.home, sessions.episode, sessions.person)
    showing, viewer = _run_starts(sessions.home, sessions.episode).cumsum(), is_new.cumsum() - 1
    one, other = _find_overlaps(showing, sessions)
    start = np.maximum(sessions.start[one], sessions.start[other])
    length = np.minimum(sessions.end[one], sessions.end[other]) - start
    low, high = np.minimum(viewer[one], viewer[other]), np.maximum(viewer[one], viewer[other])

    order = sort_order(low, high)
    first = np.flatnonzero(_run_starts(low[order], high[order]))
    length, start = np.add.reduceat(length[order], first), np.minimum.reduceat(start[order], first)
    pair = order[first]
    links = np.flatnonzero(length >= np.minimum(needed[one[pair]], needed[other[pair]]))
    low, high = low[pair[links]], high[pair[links]]

    viewers = np.flatnonzero(is_new)
    label = label_components(low, high, len(viewers))
    by_group = sort_order(label[low])
    first = np.flatnonzero(_run_starts(label[low][by_group]))
    groups = Watches(
        np.arange(len(first)),
        sessions.episode[viewers[low[by_group[first]]]],
        np.maximum.reduceat(length[links[by_group]], first),
        np.minimum.reduceat(start[links[by_group]], first),
    )
    linked = np.flatnonzero(np.bincount(label, minlength=1)[label] > 1)
    linked = linked[sort_order(label[linked])]
    return groups, _run_starts(label[linked]).cumsum() - 1, sessions.person[viewers[linked]]


def _find_overlaps(showing: Ints, sessions: Spans) -> tuple[Ints, Ints]:
    """Find every two sessions of one showing that overlap, by a vectorised sweep."""
    order = sort_order(showing, sessions.start)
    showing, start, end = showing[order], sessions.start[order], sessions.end[order]
    earlier = np.arange(len(order))
    found: list[Ints] = []
    while len(earlier) or not found:
        step = len(found) + 1
        earlier = earlier[earlier + step < len(order)]
        later = earlier + step
        earlier = earlier[(showing[later] == showing[earlier]) & (start[later] < end[earlier])]
        found.append(earlier)
    steps = np.repeat(np.arange(len(found)) + 1, list(map(len, found)))
    earlier = np.concatenate(found)
    return order[earlier], order[earlier + steps]


def _previous_end(end: Ints, is_first: Bools) -> Ints:
    """For each row, the latest end among the earlier rows of its run, by a doubling scan."""
    run, reach = is_first.cumsum(), end.copy()
    step = 1
    while (same := run[step:] == run[:-step]).any():
        reach[step:] = np.where(same, np.maximum(reach[step:], reach[:-step]), reach[step:])
        step *= 2
    return np.where(is_first, np.iinfo(np.int64).min, np.roll(reach, 1))


def _run_starts(*keys: Ints) -> Bools:
    """Mark the first row of each run of equal keys."""
    is_first = np.ones(len(keys[0]), bool)
    is_first[1:] = np.logical_or.reduce([key[1:] != key[:-1] for key in keys])
    return is_first


def _pack(first: Ints, second: Ints) -> Ints:
    return first.astype(np.int64) << 32 | second
