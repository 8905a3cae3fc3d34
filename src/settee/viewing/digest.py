"""From a viewing log to ratings, groups and histories (Kim & Lee 2015; reconstructed)."""

from dataclasses import replace

import polars as pl

from settee.data import TIME, ReadReport, Scale, Tables
from settee.support.errors import some_of
from settee.support.executor import executor
from settee.support.progress import track
from settee.viewing.log import PART_ROWS, Log, shared_accounts
from settee.viewing.rules import LogRules
from settee.viewing.sittings import Listings, Watched, watch
from settee.viewing.tidy import tidy_guide, tidy_views

GroupIds = dict[frozenset[str], str]


def digest(
    tables: Tables,
    *,
    min_minutes: float | None = None,
    zone: str | None = None,
    scheduler: str | None = None,
) -> Tables:
    """`tables` with what their views say: who watched what, how much of it, and with whom.

    A rating is the share of a series' episodes that were watched. A stated rating wins over it.
    Rows from an earlier digest are worked out afresh, so digesting twice changes nothing.
    """
    rules = LogRules.of(tables["log_rules"], min_minutes=min_minutes, zone=zone)
    if "views" not in tables and "guide" not in tables:
        return tables
    log, report = _tidied(tables, rules.zone)
    frames = {**tables.frames, "views": log.views, "guide": log.guide, "log_rules": rules.table()}
    tidied = replace(tables, frames=frames, report=report)
    if log.views.is_empty() and ("ratings" in tables or "history" in tables):
        return tidied
    return rated(tidied, log, log.available, scheduler)


def _tidied(tables: Tables, zone: str) -> tuple[Log, ReadReport]:
    views, guide = tables["views"], tables["guide"]
    report = tables.report
    if not report.read:
        report += ReadReport.of("views", len(views)) + ReadReport.of("guide", len(guide))
    guide, report = tidy_guide(guide, zone, report)
    views, report = tidy_views(views, guide, zone, report)
    accounts = shared_accounts(views, tables["groups"], tables["people"]["person"])
    return Log(views, guide, accounts), report


def rated(
    tables: Tables, log: Log, available: pl.DataFrame, scheduler: str | None = None
) -> Tables:
    """`tables` with the log's ratings. `available` may be that of a longer log."""
    rules = LogRules.of(tables["log_rules"])
    with executor(scheduler) as run:
        work = run(watch, Listings(log.airings(), rules.shortest), log.parts())
        parts = list(track(work, "Reading the log", len(log.seats) // PART_ROWS + 1))

    def named(rows: list[pl.DataFrame]) -> pl.DataFrame:
        frame = pl.concat(rows)
        item = log.episodes["series"].gather(frame["episode"])
        return frame.with_columns(pl.col("time").cast(TIME), item=item)

    def with_names(frame: pl.DataFrame) -> pl.DataFrame:
        return frame.select("item", "time", person=log.people.names.gather(frame["person"]))

    occasions = with_names(named([part.views for part in parts]).sort("person", "time", "episode"))
    group_views = named([part.group_views for part in parts])
    ids, renamed = _declared_ids(tables["groups"], log)
    groups, group_occasions = _with_group_ids(group_views, tables["groups"], ids, log)

    ratings, history = _stated(tables, log)
    history = history.with_columns(pl.col("group").replace(renamed))
    scale = Scale.of(pl.concat([ratings["rating"], history["rating"]]).to_numpy(), tables.scale)
    if len(ratings) or len(history):
        starts = with_names(named([part.pieces.rename({"start": "time"}) for part in parts]))
        ratings = _not_from_log(ratings, starts, pl.DataFrame(log.people.names))
        history = _not_from_log(history, starts, groups)
    is_stated = ratings["rating"].count() + history["rating"].count() > 0 and scale != Scale(0, 1)

    ratings = _with_shares(ratings, occasions, available, scale)
    known = pl.concat([ratings["person"].unique(), groups["person"], tables["people"]["person"]])
    unrated = log.people.names.filter(~log.people.names.is_in(known.implode()))
    frames = {
        "ratings": ratings,
        "history": _with_shares(history, group_occasions, available, scale),
        "groups": groups,
        "people": pl.concat([tables["people"], unrated.to_frame()], how="diagonal"),
        "occasions": occasions,
        "group_occasions": group_occasions,
    }
    report = _with_counts(tables.report, parts, log, rules)
    return Tables({**tables.frames, **frames}, report, scale, "ratings" if is_stated else "viewing")


def _declared_ids(declared: pl.DataFrame, log: Log) -> tuple[GroupIds, dict[str, str]]:
    """Each set of people's first given name; and that name for each one that a digest made up."""
    listed = (
        pl.concat([log.accounts, declared])
        .group_by("group", maintain_order=True)
        .agg("person")
        .rows()
    )
    made_up = {
        g: frozenset(people) for g, people in listed if g.rstrip("+") == "+".join(sorted(people))
    }
    ranked = sorted(listed, key=lambda row: row[0] in made_up)
    ids = {frozenset(people): group for group, people in reversed(ranked)}
    return ids, {group: ids[people] for group, people in made_up.items() if ids[people] != group}


def _with_group_ids(
    views: pl.DataFrame, declared: pl.DataFrame, ids: GroupIds, log: Log
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The groups, old and new, and their views. A new group is named after its members."""
    found = views.select("members").unique().sort("members")["members"]
    names = log.people.names.to_list()
    taken = {*declared["group"].to_list(), *names}
    new, named = [], []
    for numbers in found.to_list():
        people = [names[number] for number in numbers]
        group = ids.get(frozenset(people))
        if group is None:
            group = "+".join(people)
            while group in taken:
                group += "+"
            taken.add(group)
            new += [(group, person) for person in people]
        named.append(group)
    naming = pl.DataFrame([found, pl.Series("group", named, pl.String)])
    occasions = views.join(naming.with_row_index("order"), "members")
    # Guests can bring one group to one episode in two homes.
    occasions = occasions.sort("order", "time", "episode").unique(
        ["order", "episode"], keep="first", maintain_order=True
    )
    groups = pl.concat([declared, pl.DataFrame(new, declared.schema, orient="row")])
    return groups, occasions.select("group", "item", "time")


def _stated(tables: Tables, log: Log) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The ratings and history given. What a shared account rated, its group rated."""
    ratings = tables["ratings"]
    shared = pl.col("person").is_in(log.accounts["group"].implode())
    moved = ratings.filter(shared).rename({"person": "group"})
    return ratings.remove(shared), pl.concat([tables["history"], moved])


def _not_from_log(rows: pl.DataFrame, starts: pl.DataFrame, members: pl.DataFrame) -> pl.DataFrame:
    """Without the rows of an earlier digest: each is dated as a member tuned in to its item."""
    numbered = rows.with_row_index("row")
    seats = numbered.drop_nulls("rating").join(members, rows.columns[0])
    earlier = seats.join(starts, ["person", "item", "time"], "semi")
    return numbered.join(earlier, "row", "anti", maintain_order="left").drop("row")


def _with_shares(
    stated: pl.DataFrame, occasions: pl.DataFrame, available: pl.DataFrame, scale: Scale
) -> pl.DataFrame:
    """`stated`, and a row for each other series watched, dated as its last episode began."""
    pair = stated.columns[:2]
    share = pl.col("watched") / pl.col("available")
    shares = (
        occasions.group_by(pair, maintain_order=True)
        .agg(pl.col("time").max(), watched=pl.len())
        .join(stated.drop_nulls("rating"), pair, "anti", maintain_order="left")
        .join(available, "item", maintain_order="left")
        .select(*pair, (scale.low + share * scale.span).alias("rating"), "time")
    )
    return pl.concat([stated, shares])


def _with_counts(report: ReadReport, parts: list[Watched], log: Log, rules: LogRules) -> ReadReport:
    report = report.mend(
        "a view in a gap of the guide (that time does not count)",
        sum(part.in_gaps for part in parts),
    ).mend(
        "a view that overlaps another of the same person (time on one episode counts once)",
        sum(part.overlapping for part in parts),
    )
    if log.views.is_empty():
        return report
    report = report.note(
        f"Episodes watched: {sum(len(part.views) for part in parts):,} by people, "
        f"{sum(len(part.group_views) for part in parts):,} by groups; "
        f"{sum(part.too_short for part in parts):,} more were left "
        f"within {rules.min_minutes:g} minutes and do not count."
    )
    if len(accounts := log.accounts["group"].unique(maintain_order=True)):
        report = report.note(
            f"Shared accounts, whose views count for each member: {some_of(accounts)}."
        )
    if log.seats["home"].count() == 0 and len(log.people) > 1:
        return report.note(
            "The log does not say who watched together. Add a `household` column, "
            "or list a shared account in `groups`."
        )
    return report
