"""Add views to a Dataset incrementally, deriving ratings again only for their households."""

from dataclasses import replace

import numpy as np
import polars as pl

from settee.data import Dataset, Events, ReadReport, Tables, extend
from settee.support.arrays import Bools, Floats
from settee.viewing.cleaning import clean_guide, clean_views, drop_superseded
from settee.viewing.log import ViewingLog, find_shared_accounts
from settee.viewing.ratings import rate_log
from settee.viewing.rules import LogRules


def add_views(data: Dataset, tables: Tables) -> Dataset:
    """Like `extend`, but also for views and guides. The result is that of reading the whole log."""
    others = {name: rows for name, rows in tables.frames.items() if name not in ("views", "guide")}
    if others:
        data = extend(data, Tables(others))
    if data.feedback == "consumed":
        ratings, history = _clear_ratings(data.ratings), _clear_ratings(data.history)
        data = replace(data, feedback="viewing", ratings=ratings, history=history)
    report = tables.report
    if not report.read:
        report += ReadReport.of("new rows", len(tables["views"]) + len(tables["guide"]))
    guide, old = data.table("guide"), data.table("views")
    zone = LogRules.of(data.table("log_rules")).zone
    if "guide" in tables:
        airings = pl.concat([drop_superseded(guide, tables["guide"]), tables["guide"]])
        guide, report = clean_guide(airings, zone, report)
    new, report = clean_views(tables["views"], guide, zone, report)
    recent = old.filter(pl.col("start") >= new["start"].min()) if len(new) else new
    fresh = new.join(recent, new.columns, "anti", nulls_equal=True, maintain_order="left")
    report = report.skip("a view listed again", len(new) - len(fresh))

    views = pl.concat([old, fresh])
    known = {name: data.table(name) for name in ("groups", "people", "log_rules")}
    accounts = find_shared_accounts(views, known["groups"], known["people"]["person"])
    whole = ViewingLog(views, guide, accounts)
    changed = pl.col("row") >= (0 if "guide" in tables else len(old))
    changed |= pl.col("person").is_in(whole.people.encode(tables["groups"]["person"]))
    touched = whole.viewers.filter(
        pl.col("cluster").is_in(pl.col("cluster").filter(changed).implode())
    )
    part = ViewingLog(views[touched["row"].unique().sort()], guide, accounts)

    is_touched = np.isin(
        np.arange(len(data.people)),
        data.people.encode(whole.people.decode(touched["person"].unique().to_numpy())),
    )
    groups = data.membership.groups[is_touched[data.membership.people]]
    group_is_touched = np.bincount(groups, minlength=len(data.groups)) > 0
    affected = _select(data, is_touched, group_is_touched)
    affected = replace(
        affected,
        ratings=affected.ratings.take(affected.ratings.count_episodes(affected.occasions) == 0),
        history=affected.history.take(
            affected.history.count_episodes(affected.group_occasions) == 0
        ),
    )
    given = {**known, **{name: affected.table(name) for name in ("ratings", "history", "items")}}
    derived = rate_log(Tables(given, scale=data.scale), part, whole.available)

    rest = _select(data, ~is_touched, ~group_is_touched)
    counts = data.items.names.replace_strict(*whole.available.get_columns(), default=0).to_numpy()
    rest = replace(
        rest,
        ratings=_update_shares(rest.ratings, rest.occasions, counts, data),
        history=_update_shares(rest.history, rest.group_occasions, counts, data),
        frames={name: rows for name, rows in data.frames.items() if name not in ("views", "guide")},
    )
    frames = {
        name: rows for name, rows in derived.frames.items() if name not in ("log_rules", "items")
    }
    return extend(rest, Tables({**frames, "views": views, "guide": guide}, report))


def _clear_ratings(events: Events) -> Events:
    return replace(events, rating=np.full_like(events.rating, np.nan))


def _select(data: Dataset, people: Bools, groups: Bools) -> Dataset:
    def of(events: Events, chosen: Bools) -> Events:
        return events.take(chosen[events.who])

    return replace(
        data,
        ratings=of(data.ratings, people),
        occasions=of(data.occasions, people),
        history=of(data.history, groups),
        group_occasions=of(data.group_occasions, groups),
    )


def _update_shares(rows: Events, occasions: Events, available: Floats, data: Dataset) -> Events:
    """Recompute derived ratings, since new episodes change the shares of other households too."""
    episodes = rows.count_episodes(occasions)
    from_log = (episodes > 0) & (available[rows.item] > 0)  # on demand, nobody else matters
    share = episodes[from_log] / available[rows.item[from_log]]
    rating = rows.rating.copy()
    rating[from_log] = data.scale.low + share * data.scale.span
    return replace(rows, rating=rating)
