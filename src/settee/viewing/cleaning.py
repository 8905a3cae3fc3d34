"""Validate and repair a guide and a log, counting every change. Cleaning is idempotent."""

import polars as pl

from settee.data import ReadReport
from settee.support.errors import nearest, quoted, some_of
from settee.viewing.times import YEARS, resolve_end

LONGEST = pl.duration(hours=24)  # of one view or one programme
_MOST_IN_A_SLOT = 10
_MOST_LISTED = 20  # names of one kind for a series, whose guests may run into thousands

_START, _END, _SERIES, _EPISODE = map(pl.col, ("start", "end", "series", "episode"))
_SLOT = ("channel", "start")


class _Cleaner:
    """Applies skips and repairs to rows, and counts each in a report."""

    def __init__(self, rows: pl.DataFrame, report: ReadReport) -> None:
        self.rows = rows.with_columns(pl.col(pl.String).replace("", None))
        self.report = report

    def skip(self, reason: str, which: pl.Expr) -> None:
        kept = self.rows.remove(which)
        self.report = self.report.skip(reason, len(self.rows) - len(kept))
        self.rows = kept

    def mend(self, reason: str, which: pl.Expr, **columns: pl.Expr) -> None:
        self.report = self.report.mend(reason, self.rows.select(which.sum()).item())
        self.rows = self.rows.with_columns(
            pl.when(which).then(new).otherwise(name).alias(name) for name, new in columns.items()
        )

    def check_times(self, what: str, zone: str) -> None:
        in_years = _START.dt.year().is_between(YEARS[0], YEARS[-1]).fill_null(False)
        self.skip(f"{what} with an impossible date", ~in_years)
        if zone != "UTC":
            end = resolve_end(_START, _END, zone)
            self.mend(f"{what} that ends after the clocks went back", end != _END, end=end)
        self.skip(f"{what} that ends before it starts", _END < _START)
        self.skip(f"{what} of no length", _END == _START)
        self.skip(f"{what} of more than 24 hours", _END - _START > LONGEST)


def clean_guide(
    guide: pl.DataFrame, zone: str, report: ReadReport
) -> tuple[pl.DataFrame, ReadReport]:
    """Clean and sort the airings. On one channel they never overlap, unless they share a slot."""
    cleaner = _Cleaner(guide, report)
    cleaner.rows = cleaner.rows.with_columns(_SERIES.fill_null(_EPISODE))
    needed = pl.col("channel", "start", "series")
    cleaner.skip("a programme with no channel, start or title", pl.any_horizontal(needed.is_null()))
    cleaner.rows = cleaner.rows.sort(_SLOT, maintain_order=True)

    later = pl.when(_START.shift(-1) > _START).then(_START.shift(-1))
    next_start = later.backward_fill().over("channel")
    open_ended = _END.is_null() & (next_start - _START <= LONGEST)
    cleaner.mend("a programme with no end (it ends as the next starts)", open_ended, end=next_start)
    cleaner.skip("a programme with no end and none after it", _END.is_null())
    cleaner.check_times("a programme", zone)

    airing = pl.format("{} {}", "channel", _START.dt.strftime("%F %T"))
    cleaner.rows = cleaner.rows.with_columns(_EPISODE.fill_null(airing))
    is_last = pl.struct(*_SLOT, "series", "episode").is_last_distinct()
    cleaner.skip("a programme listed again", ~is_last)
    replaced = _END.last().over(_SLOT) != _END
    crowded = pl.int_range(pl.len()).over(_SLOT) >= _MOST_IN_A_SLOT
    cleaner.skip("a programme whose slot a later row takes", replaced)
    cleaner.skip(f"a programme after the first {_MOST_IN_A_SLOT} in one slot", crowded)
    cleaner.mend(
        "a programme that overlaps the next (cut short)", next_start < _END, end=next_start
    )

    # Many guides end a programme in the last second or minute before the next.
    end = pl.when(next_start - _END <= pl.duration(minutes=1)).then(next_start).otherwise(_END)
    cleaner.rows = cleaner.rows.with_columns(end=end)
    if gaps := cleaner.rows.select((next_start > _END).sum()).item():
        cleaner.report = cleaner.report.note(f"Gaps between programmes in the guide: {gaps:,}.")
    return cleaner.rows, cleaner.report


def drop_superseded(guide: pl.DataFrame, later: pl.DataFrame) -> pl.DataFrame:
    """Make way for a `later` guide.

    A programme goes if the later guide takes its start time or fills its first half. If that guide
    only overruns into it, it starts late.
    """
    is_sound = ((_END > _START) & (_END - _START <= LONGEST)).fill_null(True)
    later = later.with_columns(_SERIES.fill_null(_EPISODE)).filter(is_sound).drop_nulls("series")
    guide = guide.join(later, _SLOT, "anti", maintain_order="left")
    middle = _START + (_END.fill_null(_START) - _START) / 2
    free_from, middle_free_from = (_find_ends(guide, time, later) for time in (_START, middle))
    stays = free_from.is_null() | middle_free_from.is_null()
    return guide.with_columns(start=pl.coalesce(free_from, _START)).filter(stays)


def _find_ends(rows: pl.DataFrame, time: pl.Expr, guide: pl.DataFrame) -> pl.Series:
    """For each row, the end of what `guide` has on its channel at `time`; null if nothing is on."""
    slots = guide.select(*_SLOT, "end").drop_nulls().sort("start")
    asked = rows.select("channel", start=time).with_row_index()
    met = (
        asked.drop_nulls()
        .sort("start")
        .join_asof(slots, on="start", by="channel", check_sortedness=False)
        .filter(_END > _START)
    )
    return asked.join(met, "index", "left", maintain_order="left")["end"]


def clean_views(
    views: pl.DataFrame, guide: pl.DataFrame, zone: str, report: ReadReport
) -> tuple[pl.DataFrame, ReadReport]:
    """Clean the views. Each distinct row left names its episode and series, or a known channel."""
    cleaner = _Cleaner(views, report)
    needed = pl.col("person", "start", "end")
    cleaner.skip("a view with no person, start or end", pl.any_horizontal(needed.is_null()))
    cleaner.check_times("a view", zone)

    channels = guide["channel"].unique(maintain_order=True)
    tuned = _EPISODE.is_null() & pl.col("channel").is_in(channels.implode()).fill_null(False)
    named = _EPISODE.is_not_null() | _SERIES.is_not_null()
    cleaner.skip("a view with no channel, episode or series", ~named & pl.col("channel").is_null())
    unknown = cleaner.rows.filter(~named & ~tuned)["channel"]
    if len(unknown):
        cleaner.report = cleaner.report.note(_describe_unknown(unknown.unique().sort(), channels))
        cleaner.skip("a view of an unknown channel", ~named & ~tuned)

    # An episode that comes without its series is looked up, or else is a film: its own series.
    listed = guide.select("episode", "series").unique().filter(_EPISODE.is_unique())
    looked_up = _EPISODE.replace(listed["episode"], listed["series"])
    cleaner.rows = cleaner.rows.with_columns(
        _SERIES.fill_null(looked_up), episode=pl.when(~tuned).then(_EPISODE.fill_null(_SERIES))
    )
    distinct = cleaner.rows.unique(maintain_order=True)
    return distinct, cleaner.report.skip("a view listed again", len(cleaner.rows) - len(distinct))


def describe_series(airings: pl.DataFrame) -> pl.DataFrame:
    """Build an `items` row for each series from its airings, with every genre and age label."""

    def every(column: str, most: int | None = None) -> pl.Expr:
        labels = pl.col(column).str.split("|").explode().replace("", None).drop_nulls()
        return labels.unique(maintain_order=True).slice(0, most).str.join("|").replace("", None)

    imdb = pl.col("imdb").drop_nulls()
    facts = {
        "genres": every("genres"),
        "year": pl.col("year").min(),
        "runtime": pl.col("runtime").drop_nulls().first(),
        "age_limit": every("age_limit"),
        "imdb": pl.when(imdb.n_unique() == 1).then(imdb.first()),
        "overview": pl.col("overview").drop_nulls().first(),
        **{name: every(name, _MOST_LISTED) for name in ("cast", "directors", "keywords")},
    }
    stated = {name: facts[name] for name in facts if name in airings and airings[name].count()}
    items = airings.drop_nulls("series").group_by(item="series", maintain_order=True).agg(**stated)
    if "age_limit" in items and items["age_limit"].str.contains("^[1-9]?[0-9]$").all():
        items = items.cast({"age_limit": pl.Int64})  # as a table of items would give them
    return items.select(column for column in items if column.name == "item" or column.count())


def _describe_unknown(unknown: pl.Series, channels: pl.Series) -> str:
    if channels.is_empty():
        return "Views that name only a channel need a guide, and there is none."
    match = nearest(unknown[0], channels)
    hint = f" Is {quoted(unknown[0])} the guide's {quoted(match)}?" if match else ""
    return f"Channels that are not in the guide: {some_of(unknown, 5)}.{hint}"
