"""Derive ratings again for a few households of an indexed log, and lay them over the data."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import polars as pl

from settee.data import Dataset, Events, Scale, Tables, extend
from settee.data.overlay import Overlay
from settee.support.arrays import Bools, Ints, matches
from settee.support.budget import checkpoint
from settee.viewing.groups import generate_id, is_generated
from settee.viewing.index import LogIndex
from settee.viewing.log import check_household
from settee.viewing.on_demand import rate_watches, runtimes
from settee.viewing.sessions import NONE, Spans, WatchedEpisodes, Watches, find_watched, sort_order

_ROWS_AT_ONCE = 100_000  # of the log; each takes about a kilobyte while it is worked on


@dataclass(frozen=True, eq=False)
class Accounts:
    """The shared accounts of a log."""

    members: dict[str, list[str]]
    by_member: dict[str, list[str]]

    @classmethod
    def of(cls, rows: pl.DataFrame) -> Self:
        members, by_member = (dict(rows.group_by(key).agg(pl.all()).rows()) for key in rows.columns)
        return cls(members, by_member)

    def people(self, logins: Iterable[str]) -> set[str]:
        return {person for login in logins for person in self.members.get(login, [login])}

    def logins(self, people: Collection[str]) -> set[str]:
        return {*people, *(login for person in people for login in self.by_member.get(person, ()))}


@dataclass(frozen=True, eq=False)
class Households:
    index: LogIndex
    accounts: Accounts

    def derive(self, data: Dataset, people: Collection[str], groups: Ints) -> Dataset:
        """Derive afresh all that depends on these people's views, and these groups' histories."""
        affected = sorted(self._housemates(people), key=self._first_home)
        none = Watches(*np.empty((4, 0), np.int64))
        data = self._lay_over(data, "history", groups, none) if len(groups) else data
        if former := [name for name in people if name in self.accounts.members]:
            data = self._lay_over(data, "ratings", data.people.encode(pl.Series(former)), none)
        for some in self._portions(affected):
            checkpoint()
            data = self._derive_for(data, some)
        if not len(self.index.episodes.listed):
            return data
        # New episodes change everyone's shares, so those are worked out as they are read.
        shares = partial(_update_shares, self.index.count_available(), data.scale)
        return replace(
            data,
            ratings=Overlay.of(data.ratings).adjusted(partial(shares, data.occasions)),
            history=Overlay.of(data.history).adjusted(partial(shares, data.group_occasions)),
        )

    def _portions(self, people: list[str]) -> Iterator[list[str]]:
        """Divide people, in order, so that memory does not grow with the logs that they have."""
        some: list[str] = []
        rows = 0
        for person in people:
            some.append(person)
            rows += sum(len(self.index.rows.get(n, ())) for n in self.accounts.logins([person]))
            if rows >= _ROWS_AT_ONCE:
                yield some
                some, rows = [], 0
        if some:
            yield some

    def _derive_for(self, data: Dataset, people: list[str]) -> Dataset:
        """Their groups are decided by their housemates' views too, so those are read as well."""
        viewers = sorted(self._housemates(people))
        if new := [name for name in viewers if name not in data.people]:
            data = replace(data, people=data.people.including(pl.Series(new)))
        numbers = np.array([data.people.numbers[name] for name in viewers], np.int32)
        rows = self._gather(viewers)
        watched = find_watched(self.index.context(), (rows, np.arange(len(rows.person))))
        is_affected = np.isin(viewers, people)
        views = watched.views.take(is_affected[watched.views.who])
        views = views._replace(who=numbers[views.who])
        data = self._lay_over(data, "ratings", numbers[is_affected], views)
        data, group_views = self._name_groups(data, watched, viewers, is_affected)
        members, groups = data.membership.by_person
        theirs = groups[matches(members, numbers[is_affected])[1]]
        return self._lay_over(data, "history", theirs, group_views)

    def _housemates(self, people: Collection[str]) -> set[str]:
        """These people, and all who share a household or an account with one of them."""
        logins = self.accounts.logins(people)
        found = self.accounts.people(logins)
        for home in set().union(*map(self.index.homes_of, logins)):
            residents = self.accounts.people(self.index.logins[home])
            names = (name for name, code in self.index.home_codes.items() if code == home)
            check_household(len(residents), partial(next, names))
            found |= residents
        return found

    def _first_home(self, person: str) -> tuple[int, str]:
        homes = set().union(*map(self.index.homes_of, self.accounts.logins([person])))
        return min(homes, default=NONE), person

    def _gather(self, people: list[str]) -> Spans:
        """Collect these people's rows, with `person` as an index into `people`."""
        places = {name: place for place, name in enumerate(people)}

        def parts() -> Iterator[Ints]:
            yield np.empty((0, 6), np.int64)
            for spare, login in enumerate(self.accounts.logins(people), self.index.home_count):
                if (rows := self.index.rows.get(login)) is None:
                    continue
                members = self.accounts.members.get(login, [login])
                for place in {places[name] for name in members if name in places}:
                    part = np.column_stack([np.full(len(rows), place), rows])
                    if login in self.accounts.members and (no_home := part[:, 1] == NONE).any():
                        check_household(len(members), partial(str, login))
                        part[no_home, 1] = spare  # an account is a household of its own
                    yield part

        return Spans(*np.vstack(list(parts())).T)

    def _name_groups(
        self, data: Dataset, watched: WatchedEpisodes, viewers: list[str], is_affected: Bools
    ) -> tuple[Dataset, Watches]:
        """Give each group view of affected people its group's number, adding any new group."""
        bounds = np.searchsorted(watched.member_rows, np.arange(len(watched.group_views.who) + 1))
        rows = np.unique(watched.member_rows[is_affected[watched.members]])
        members, bounds = watched.members.tolist(), bounds.tolist()
        parties = [tuple(members[bounds[row] : bounds[row + 1]]) for row in rows.tolist()]
        numbers: dict[tuple[int, ...], int] = {}
        new: dict[str, list[str]] = {}
        for party in sorted(set(parties)):
            names = [viewers[place] for place in party]
            if same := data.membership.by_people.get(frozenset(map(data.people.number, names))):
                numbers[party] = min(same, key=partial(self._precedence, data, names))
            else:
                numbers[party] = len(data.groups) + len(new)
                new[generate_id(names, data.groups, data.people, new)] = names
        if new:
            listed = pl.DataFrame({"group": list(new), "person": list(new.values())})
            data = extend(data, Tables({"groups": listed.explode("person")}))
        views = watched.group_views.take(rows)
        views = views._replace(who=np.array([numbers[party] for party in parties], np.int64))
        # Guests can bring one group to one episode in two homes.
        views = views.take(np.argsort(views.time, kind="stable"))
        return data, views.take(np.unique(views.who << 32 | views.episode, return_index=True)[1])

    def _precedence(self, data: Dataset, members: list[str], group: int) -> tuple[bool, bool]:
        name = data.groups[group]
        return is_generated(name, members), name not in self.accounts.members

    def _lay_over(self, data: Dataset, table: str, owners: Ints, watches: Watches) -> Dataset:
        """Replace the derived rows of `owners` in `table`, and the episodes behind them."""
        episodes = self.index.episodes
        series, inverse = np.unique(episodes.series[watches.episode], return_inverse=True)
        names = episodes.series_names.gather(series)
        if (items := data.items.encode(names)).min(initial=0) < 0:
            data = extend(data, Tables({"items": names.filter(items < 0).sort().to_frame("item")}))
            items = data.items.encode(names)
        ones = np.ones(len(inverse), np.float32)
        watched = Events(watches.who.astype(np.int32), items[inverse], ones, watches.time)
        is_film = episodes.is_film[watches.episode]
        runtime = runtimes(data.catalogue, watched.item) if is_film.any() else ones
        last, share = rate_watches(watched.pairs, watches.time, watches.length, is_film, runtime)
        rating = (data.scale.low + share * data.scale.span).astype(np.float32)
        derived = replace(watched.take(last), rating=rating)
        log = "occasions" if table == "ratings" else "group_occasions"
        occasions: Events = getattr(data, log)

        def merge(old: Events) -> Events:
            stated = old.take(old.count_episodes(occasions.rows_of(owners)) == 0)
            is_free = ~np.isin(derived.pairs, stated.pairs[~np.isnan(stated.rating)])
            rows = _sort(stated + derived.take(is_free))
            return rows.latest() if table == "ratings" else rows

        changes = {
            table: getattr(data, table).rewrite(owners, merge),
            log: occasions.rewrite(owners, lambda _: _sort(watched)),
        }
        return replace(data, **changes)


def _sort(rows: Events) -> Events:
    return rows.take(sort_order(rows.pairs, rows.time))


def _update_shares(
    available: Ints,
    scale: Scale,
    occasions: Events,
    rows: Events,
    matching: Callable[[Events], Events],
) -> Events:
    """Rate each series that the guide lists by the share of its episodes that were watched."""
    watched = rows.count_episodes(matching(occasions))
    episodes = available.take(rows.item, mode="clip")
    is_share = (watched > 0) & (episodes > 0)
    rating = rows.rating.copy()
    rating[is_share] = scale.low + watched[is_share] / episodes[is_share] * scale.span
    return replace(rows, rating=rating)
