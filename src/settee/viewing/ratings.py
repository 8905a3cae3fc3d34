"""Derive ratings, groups and histories from a viewing log (Kim & Lee 2015; reconstructed)."""

from dataclasses import replace

import polars as pl

from settee.data import Ids, ReadReport, Scale, Tables, merge_rows
from settee.support.errors import some_of
from settee.support.executor import executor
from settee.support.progress import track
from settee.viewing.cleaning import clean_guide, clean_views
from settee.viewing.groups import name_groups
from settee.viewing.log import PARTITION_ROWS, ViewingLog, find_shared_accounts
from settee.viewing.on_demand import rate_watches, runtimes
from settee.viewing.rules import LogRules
from settee.viewing.sessions import SessionContext, WatchedEpisodes, find_watched


def derive_ratings(
    tables: Tables,
    *,
    min_minutes: float | None = None,
    zone: str | None = None,
    scheduler: str | None = None,
) -> Tables:
    """Add the ratings, groups and histories that the `views` table implies.

    A series in the guide is rated by the share of its episodes that were watched; any other, by
    `rate_on_demand`. A stated rating wins over both.
    Rows that were derived earlier are replaced, so deriving twice changes nothing.
    """
    rules = LogRules.of(tables["log_rules"], min_minutes=min_minutes, zone=zone)
    if "views" not in tables and "guide" not in tables:
        return tables
    log, report = _clean(tables, rules.zone)
    frames = {**tables.frames, "views": log.views, "guide": log.guide, "log_rules": rules.table()}
    cleaned = replace(tables, frames=frames, report=report)
    if log.views.is_empty() and ("ratings" in tables or "history" in tables):
        return cleaned
    return _rate_log(cleaned, log, scheduler)


def drop_derived(tables: Tables) -> Tables:
    """Drop the ratings and history that were derived from these tables' own views and guide."""
    rules = LogRules.of(tables["log_rules"])
    log, _ = _clean(tables, rules.zone)
    starts = _find_starts(_watch(log, rules), log)
    members = {"ratings": pl.DataFrame(log.people.names), "history": tables["groups"]}
    stated = {name: _keep_stated(tables[name], starts, members[name]) for name in members}
    return replace(tables, frames={**tables.frames, **stated})


def _rate_log(tables: Tables, log: ViewingLog, scheduler: str | None) -> Tables:
    """Add a cleaned log's ratings to `tables`."""
    rules, available = LogRules.of(tables["log_rules"]), log.available
    watched = _watch(log, rules, scheduler)
    views = pl.concat(pl.DataFrame(part.views._asdict()) for part in watched)
    occasions = log.decode(views.rename({"who": "person"}).sort("person", "time", "episode"))
    group_views = log.decode(pl.concat(map(_list_members, watched)))
    groups, group_occasions, renamed = name_groups(group_views, tables["groups"], log)

    ratings, history = _move_shared_ratings(tables, log)
    history = history.with_columns(pl.col("group").replace(renamed))
    scale = Scale.of(pl.concat([ratings["rating"], history["rating"]]).to_numpy(), tables.scale)
    if len(ratings) or len(history):
        starts = _find_starts(watched, log)
        ratings = _keep_stated(ratings, starts, pl.DataFrame(log.people.names))
        history = _keep_stated(history, starts, groups)
    is_stated = ratings["rating"].count() + history["rating"].count() > 0 and scale != Scale(0, 1)

    ratings = _add_derived(ratings, occasions, available, tables["items"], scale)
    known = pl.concat([ratings["person"].unique(), groups["person"], tables["people"]["person"]])
    unrated = log.people.names.filter(~log.people.names.is_in(known.implode()))
    frames = {
        "ratings": ratings,
        "history": _add_derived(history, group_occasions, available, tables["items"], scale),
        "groups": groups,
        "people": pl.concat([tables["people"], unrated.to_frame()], how="diagonal"),
        "occasions": occasions.select("person", "item", "time"),
        "group_occasions": group_occasions.select("group", "item", "time"),
    }
    report = _summarize(tables.report, watched, log, rules)
    return Tables({**tables.frames, **frames}, report, scale, "ratings" if is_stated else "viewing")


def _clean(tables: Tables, zone: str) -> tuple[ViewingLog, ReadReport]:
    views, guide = tables["views"], tables["guide"]
    report = tables.report
    if not report.read:
        report += ReadReport.of("views", len(views)) + ReadReport.of("guide", len(guide))
    guide, report = clean_guide(guide, zone, report)
    views, report = clean_views(views, guide, zone, report)
    accounts = find_shared_accounts(views, tables["groups"], tables["people"]["person"])
    return ViewingLog(views, guide, accounts), report


def _watch(log: ViewingLog, rules: LogRules, scheduler: str | None = None) -> list[WatchedEpisodes]:
    with executor(scheduler) as run:
        context = SessionContext(log.airings(), rules.shortest, log.on_demand)
        work = run(find_watched, context, log.partitions())
        return list(track(work, "Reading the log", len(log.viewers) // PARTITION_ROWS + 1))


def _move_shared_ratings(tables: Tables, log: ViewingLog) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The ratings and the history, with a shared account's ratings moved to its group's history."""
    ratings = tables["ratings"]
    shared = pl.col("person").is_in(log.accounts["group"].implode())
    moved = ratings.filter(shared).rename({"person": "group"})
    return ratings.remove(shared), pl.concat([tables["history"], moved])


def _find_starts(watched: list[WatchedEpisodes], log: ViewingLog) -> pl.DataFrame:
    """Each `time` at which a `person` started to watch an `item`."""
    segments = pl.concat(pl.DataFrame(part.segments._asdict()) for part in watched)
    return log.decode(segments.select("person", "episode", time="start"))


def _list_members(watched: WatchedEpisodes) -> pl.DataFrame:
    """The group views, each with a sorted list of its `members`."""
    members = pl.DataFrame({"who": watched.member_rows, "members": watched.members})
    lists = members.group_by("who", maintain_order=True).agg("members")["members"]
    return pl.DataFrame(watched.group_views._asdict()).drop("who").with_columns(lists)


def _keep_stated(rows: pl.DataFrame, starts: pl.DataFrame, members: pl.DataFrame) -> pl.DataFrame:
    """Drop derived ratings: those dated exactly as their person, or a member, started the item."""
    numbered = rows.with_row_index("row")
    by_person = numbered.drop_nulls("rating").join(members, rows.columns[0])
    derived = by_person.join(starts, ["person", "item", "time"], "semi")
    return numbered.join(derived, "row", "anti", maintain_order="left").drop("row")


def _add_derived(
    stated: pl.DataFrame,
    occasions: pl.DataFrame,
    available: pl.DataFrame,
    items: pl.DataFrame,
    scale: Scale,
) -> pl.DataFrame:
    """Add a rating for each watched item with no stated one, dated as its last episode began."""
    pair = stated.columns[:2]
    on_demand = _rate_pairs(occasions.join(available, "item", "anti"), pair, items)
    share = pl.coalesce("share", pl.col("watched") / pl.col("available"))
    derived = (
        occasions.group_by(pair, maintain_order=True)
        .agg(pl.col("time").max(), watched=pl.len())
        .join(stated.drop_nulls("rating"), pair, "anti", maintain_order="left")
        .join(available, "item", "left", maintain_order="left")
        .join(on_demand, pair, "left", maintain_order="left")
        .select(*pair, (scale.low + share * scale.span).alias("rating"), "time")
    )
    return pl.concat([stated, derived])


def _rate_pairs(occasions: pl.DataFrame, pair: list[str], items: pl.DataFrame) -> pl.DataFrame:
    """Give each `pair` of viewer and on-demand item its `share` of the scale."""
    items = merge_rows(items.join(occasions, "item", "semi"), "item")
    runtime = runtimes(items, Ids("item", items["item"]).encode(occasions["item"]))
    code = pl.col("index").min().over(pair).cast(pl.Int64)
    columns = occasions.with_row_index().select(
        code, pl.col("time").to_physical(), "length", "is_film"
    )
    codes, time, length, is_film = (column.to_numpy() for column in columns)
    last, share = rate_watches(codes, time, length, is_film, runtime)
    return occasions[last].select(*pair, share=share)


def _summarize(
    report: ReadReport, parts: list[WatchedEpisodes], log: ViewingLog, rules: LogRules
) -> ReadReport:
    report = report.mend(
        "a view in a gap of the guide (that time does not count)",
        sum(part.in_gaps for part in parts),
    ).mend(
        "a view that overlaps another of the same person (time on one episode counts once)",
        sum(part.overlapping for part in parts),
    )
    if log.views.is_empty():
        return report
    watched = (
        f"Episodes watched: {sum(len(part.views.who) for part in parts):,} by people, "
        f"{sum(len(part.group_views.who) for part in parts):,} by groups"
    )
    if short := sum(part.too_short for part in parts):
        watched += f"; {short:,} more, left within {rules.min_minutes:g} minutes, did not count"
    report = report.note(f"{watched}.")
    if len(accounts := log.accounts["group"].unique(maintain_order=True)):
        report = report.note(
            f"Shared accounts, whose views count for each member: {some_of(accounts)}."
        )
    if log.viewers["home"].count() == 0 and len(log.people) > 1:
        return report.note(
            "The log does not say who watched together. Add a `household` column, "
            "or list a shared account in `groups`."
        )
    return report
