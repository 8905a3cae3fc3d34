"""Add rows to a Dataset that has a viewing log, deriving ratings only where the rows reach."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from settee.data import Dataset, Events, ReadReport, Tables, extend
from settee.data.overlay import flatten, with_overlays
from settee.viewing.cleaning import clean_guide, clean_views, drop_superseded
from settee.viewing.groups import find_renamed
from settee.viewing.incremental import Accounts, Households
from settee.viewing.index import LogIndex
from settee.viewing.log import find_shared_accounts
from settee.viewing.on_demand import runtimes
from settee.viewing.rules import LogRules

_OF_A_LOG = ("views", "guide")
_MOST_CHUNKS = 64  # of the views frame, which gains one with each write


def add_views(data: Dataset, tables: Tables) -> Dataset:
    """Like `extend`, but also for views and guides. The result is that of reading the whole log."""
    if not tables.report.read:
        rows = len(tables["views"]) + len(tables["guide"])
        tables = replace(tables, report=tables.report + ReadReport.of("new rows", rows))
    data = flatten(LiveData(data).add(tables).data)
    if "groups" in tables and (renamed := find_renamed(data.table("groups"))):
        numbers = np.arange(len(data.groups), dtype=np.int32)
        numbers[list(map(data.groups.number, renamed))] = [
            data.groups.number(name) for name in renamed.values()
        ]
        data = replace(data, history=replace(data.history, who=numbers[data.history.who]).sorted())
    return data


@dataclass(frozen=True, eq=False)
class LiveData:
    """A Dataset that takes new rows at a cost in proportion to the households that they touch.

    The result does not depend on how the rows were divided into calls of `add`.
    """

    data: Dataset
    households: Households | None = None  # built when first needed

    def add(self, tables: Tables, is_clean: bool = False) -> Self:
        """Add rows of any table. With `is_clean`, the views are as `clean_views` leaves them."""
        data = self.data
        if data.is_binary and "views" in tables:
            data = flatten(data)
            ratings, history = _clear_ratings(data.ratings), _clear_ratings(data.history)
            data = replace(data, feedback="viewing", ratings=ratings, history=history)
        others = {name: rows for name, rows in tables.frames.items() if name not in _OF_A_LOG}
        data = extend(with_overlays(data), Tables(others, tables.report))
        logins = _find_film_viewers(self.data, data, tables) if "items" in tables else set()
        if "guide" in tables:
            data, tuned_in = _add_guide(data, tables["guide"])
            logins |= tuned_in
        is_relevant = logins or any(name in tables for name in ("groups", "people", "guide"))
        if not ("views" in tables or (is_relevant and "views" in data.frames)):
            return type(self)(data, None if "guide" in tables else self.households)
        return self._derive(data, tables, logins, is_clean)

    def _derive(self, data: Dataset, tables: Tables, logins: set[str], is_clean: bool) -> Self:
        """Add the views to `data`, which has the other tables, and derive what they all reach."""
        before = self.households.accounts if self.households else _find_accounts(self.data)
        kept = None if "guide" in tables else self.households
        index = kept.index if kept else LogIndex.of(data)
        groups, people = _names(tables, "groups", "group"), _names(tables, "groups", "person")
        named = groups | people | _names(tables, "people", "person")
        if "views" in tables:
            views, earlier = tables.frames["views"], index
            if not is_clean:
                guide, zone = data.table("guide"), index.rules.zone
                views, report = clean_views(tables["views"], guide, zone, data.report)
                data = replace(data, report=report)
            data, index, viewers = _add_views(data, index, views)
            logins |= viewers
            named |= {name for name in viewers if not earlier.has_same_homes(name, index)}
        # Only a name that is both a login and a group can be an account.
        may_differ = any(name in index.rows and name in data.groups for name in named)
        accounts = _find_accounts(data) if may_differ else before

        people |= accounts.people(logins)
        for account in _changed_accounts(before, accounts):
            people |= before.people([account]) | accounts.people([account])
        numbers = np.array([data.groups.number(group) for group in groups], np.int32)
        for group in numbers[numbers < len(self.data.groups)]:
            people |= set(data.people.decode(self.data.membership[group]))
        households = Households(index, accounts)
        return type(self)(households.derive(data, people, numbers), households)

    def former_people(self, earlier: "LiveData") -> list[str]:
        """List the people who have become shared accounts since `earlier`."""
        now, before = self.households, earlier.households
        if not now or (before and now.accounts is before.accounts):
            return []
        known = before.accounts.members if before else {}
        return [n for n in now.accounts.members if n not in known and n in self.data.people]

    def indexed(self) -> Self:
        """Build the index now, which takes one pass over the log."""
        if self.households or "views" not in self.data.frames:
            return replace(self, data=with_overlays(self.data))
        households = Households(LogIndex.of(self.data), _find_accounts(self.data))
        return type(self)(with_overlays(self.data), households)


def _add_views(
    data: Dataset, index: LogIndex, views: pl.DataFrame
) -> tuple[Dataset, LogIndex, set[str]]:
    """Store the views that are new. Also give their logins."""
    index, is_new = index.including(views)
    views = views if is_new.all() else views.filter(is_new)
    report = data.report.skip("a view listed again", int((~is_new).sum()))
    whole = data.frames["views"].vstack(views) if "views" in data.frames else views
    if whole.n_chunks() > _MOST_CHUNKS:
        first = whole["start"].chunk_lengths()[0]
        whole = whole[:first].vstack(whole[first:].rechunk())
    data = replace(data, frames={**data.frames, "views": whole}, report=report)
    return data, index, set(views["person"])


def _add_guide(data: Dataset, later: pl.DataFrame) -> tuple[Dataset, set[str]]:
    """Merge in a later guide. Also give the logins whose views it may read differently."""
    old, zone = data.table("guide"), LogRules.of(data.table("log_rules")).zone
    guide, report = clean_guide(pl.concat([drop_superseded(old, later), later]), zone, data.report)
    changed = pl.concat([old, guide]).unique(keep="none")
    if changed.is_empty():
        return data, set()
    frames = {name: rows for name, rows in data.frames.items() if name != "guide"}
    data = extend(replace(data, frames=frames, report=report), Tables({"guide": guide}))
    relisted = pl.concat([old["series"].unique(), guide["series"].unique()])
    relisted = relisted.filter(relisted.is_unique())  # on demand before, or from now on
    first, last = changed["start"].min(), changed["end"].max()
    is_tuned = pl.col("episode").is_null() & (pl.col("end") > first) & (pl.col("start") < last)
    views = data.table("views")
    is_reached = is_tuned | pl.col("series").is_in(relisted.implode())
    return data, set(views.filter(is_reached)["person"].unique())


def _find_film_viewers(before: Dataset, after: Dataset, tables: Tables) -> set[str]:
    """Find who watched an item whose runtime has changed, since it decides their rating."""
    if "views" not in after.frames or "runtime" not in tables.frames["items"].columns:
        return set()
    items = after.items.encode(tables["items"]["item"])
    old, new = runtimes(before.catalogue, items), runtimes(after.catalogue, items)
    changed = after.items.decode(items[np.nan_to_num(old) != np.nan_to_num(new)])
    return set(after.frames["views"].filter(pl.col("series").is_in(changed.implode()))["person"])


def _find_accounts(data: Dataset) -> Accounts:
    groups, people = data.table("groups"), data.table("people")["person"]
    return Accounts.of(find_shared_accounts(data.table("views"), groups, people))


def _changed_accounts(before: Accounts, after: Accounts) -> list[str]:
    if before is after:
        return []
    names = before.members.keys() | after.members.keys()
    return [name for name in names if before.members.get(name) != after.members.get(name)]


def _names(tables: Tables, table: str, column: str) -> set[str]:
    return set(tables.frames[table][column].cast(str)) if table in tables else set()


def _clear_ratings(events: Events) -> Events:
    return replace(events, rating=np.full_like(events.rating, np.nan))
