"""An index of a viewing log by login and by household, which new views extend cheaply."""

from collections import ChainMap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np
import polars as pl

from settee.data import Dataset, Ids
from settee.support.arrays import Bools, Ints
from settee.viewing.rules import LogRules
from settee.viewing.sessions import NONE, SessionContext, Spans

K = TypeVar("K")
V = TypeVar("V")
HOME, CHANNEL, EPISODE, START, END = range(5)  # the columns of a login's rows
_NO_ROWS = np.empty((0, 5), np.int64)


@dataclass(frozen=True, eq=False)
class Episodes:
    """Every episode that the guide or the log names, by code."""

    codes: ChainMap[tuple[str, str], int]  # by series and episode
    series_codes: ChainMap[str, int]  # the guide's series come first
    series_names: pl.Series
    series: Ints  # each episode's series code
    is_film: Bools
    is_named: Bools  # whether a view names it
    listed: Ints  # the item number of each of the guide's series

    def including(self, named: Iterable[tuple[str, str]]) -> Self:
        """Add these pairs of series and episode, and mark them as named."""
        named = list(dict.fromkeys(named))
        new = [pair for pair in named if pair not in self.codes]
        if not new and all(self.is_named[self.codes[pair]] for pair in named):
            return self
        codes = _number(self.codes, new, len(self.series))
        names = [name for name in dict.fromkeys(s for s, _ in new) if name not in self.series_codes]
        series_codes = _number(self.series_codes, names, len(self.series_names))
        is_named = np.append(self.is_named, np.ones(len(new), bool))
        is_named[[codes[pair] for pair in named]] = True
        return replace(
            self,
            codes=codes,
            series_codes=series_codes,
            series_names=pl.concat(
                [self.series_names, pl.Series(names, dtype=pl.String)], rechunk=True
            ),
            series=np.append(self.series, np.array([series_codes[s] for s, _ in new], int)),
            is_film=np.append(self.is_film, np.array([s == e for s, e in new], bool)),
            is_named=is_named,
        )


@dataclass(frozen=True, eq=False)
class LogIndex:
    """A login is what a view has for its `person`: a person, or a shared account."""

    rows: ChainMap[str, Ints]  # by login: rows x (HOME, CHANNEL, EPISODE, START, END)
    logins: ChainMap[int, frozenset[str]]  # by home code
    home_codes: ChainMap[str, int]
    home_count: int
    channels: dict[str, int]
    episodes: Episodes
    airings: Spans
    period: tuple[int, int]  # the first start and the last end
    rules: LogRules

    @classmethod
    def of(cls, data: Dataset) -> Self:
        views, guide = data.table("views"), data.table("guide")
        pairs = ["series", "episode"]
        known = pl.concat([guide[pairs], views[pairs].drop_nulls()]).unique(maintain_order=True)
        known = known.with_row_index("code")
        series, channels, homes = (
            Ids.of(names.name).including(names)
            for names in (known["series"], guide["channel"], views["household"])
        )

        def encode(rows: pl.DataFrame) -> pl.DataFrame:
            return rows.join(known, pairs, "left", maintain_order="left").select(
                "person",
                pl.Series("household", homes.encode(rows["household"]), pl.Int64),
                pl.Series("channel", channels.encode(rows["channel"]), pl.Int64),
                pl.col("code").cast(pl.Int64).fill_null(NONE),
                pl.col("start", "end").to_physical(),
            )

        airings = encode(guide.with_columns(person=NONE, household=pl.lit(None, pl.String)))
        views = encode(views).sort("person", maintain_order=True)
        runs, rows = views["person"].rle().struct.unnest(), views.drop("person").to_numpy(order="c")
        by_login = zip(runs["value"], np.split(rows, runs["len"].cum_sum().to_list()), strict=False)
        by_home = views.group_by("household").agg(pl.col("person").unique()).iter_rows()
        episodes = Episodes(
            ChainMap({}, {(s, e): code for code, s, e in known.iter_rows()}),
            ChainMap({}, series.numbers),
            series.names,
            series.encode(known["series"]),
            (known["series"] == known["episode"]).to_numpy(),
            np.isin(np.arange(len(known)), rows[:, EPISODE]),
            data.items.encode(series.names[: guide["series"].n_unique()]),
        )
        return cls(
            ChainMap({}, dict(by_login)),
            ChainMap({}, {home: frozenset(logins) for home, logins in by_home if home != NONE}),
            ChainMap({}, homes.numbers),
            len(homes),
            channels.numbers,
            episodes,
            Spans.of(airings),
            _widen((np.iinfo(np.int64).max, np.iinfo(np.int64).min), rows),
            LogRules.of(data.table("log_rules")),
        )

    def including(self, views: pl.DataFrame) -> tuple[Self, Bools]:
        """Add cleaned views. Also mark those of them that were not there already."""
        columns = ["person", "household", "channel", "series", "episode", "start", "end"]
        listed = list(zip(*(views[name].to_physical().to_list() for name in columns), strict=True))
        episodes = self.episodes.including(row[3:5] for row in listed if row[4] is not None)
        homes = dict.fromkeys(row[1] for row in listed if row[1] is not None)
        new_homes = [home for home in homes if home not in self.home_codes]
        home_codes = _number(self.home_codes, new_homes, self.home_count)

        by_login: dict[str, dict[tuple[int, ...], int]] = {}
        for place, (login, home, channel, series, episode, start, end) in enumerate(listed):
            codes = home_codes.get(home, NONE), self.channels.get(channel, NONE)
            row = (*codes, episodes.codes.get((series, episode), NONE), start, end)
            by_login.setdefault(login, {}).setdefault(row, place)
        is_new, period = np.zeros(len(listed), bool), self.period
        rows: dict[str, Ints] = {}
        joined: dict[int, set[str]] = {}
        for login, places in by_login.items():
            old = self.rows.get(login, _NO_ROWS)
            for known in old[old[:, START] >= min(row[START] for row in places)].tolist():
                places.pop(tuple(known), None)
            if places:
                is_new[list(places.values())] = True
                rows[login] = np.vstack([old, new := np.array(list(places))])
                period = _widen(period, new)
                for home in {row[HOME] for row in places} - {NONE}:
                    joined.setdefault(home, set()).add(login)
        logins = {home: self.logins.get(home, frozenset()) | new for home, new in joined.items()}
        index = replace(
            self,
            rows=_updated(self.rows, rows),
            logins=_updated(self.logins, logins),
            home_codes=home_codes,
            home_count=self.home_count + len(new_homes),
            episodes=episodes,
            period=period,
        )
        return index, is_new

    def homes_of(self, login: str) -> set[int]:
        return set(self.rows.get(login, _NO_ROWS)[:, HOME].tolist()) - {NONE}

    def has_same_homes(self, login: str, later: "LogIndex") -> bool:
        return login in self.rows and self.homes_of(login) == later.homes_of(login)

    def context(self) -> SessionContext:
        series = self.episodes.series
        on_demand = np.where(series < len(self.episodes.listed), -1, series)
        return SessionContext(self.airings, self.rules.shortest, on_demand)

    def count_available(self) -> Ints:
        """By item number, the episodes that aired in the log's period or that it names.

        The array ends with a 0, for any later item. Items that the guide lacks have 0 too.
        """
        episodes, (first, last) = self.episodes, self.period
        counts = episodes.is_named.copy()
        counts[self.airings.episode[(self.airings.end > first) & (self.airings.start < last)]] = (
            True
        )
        series = episodes.series[counts]
        items = episodes.listed[series[series < len(episodes.listed)]]
        return np.append(np.bincount(items), 0)


def _updated(layers: ChainMap[K, V], changes: Mapping[K, V]) -> ChainMap[K, V]:
    """Copy only the top layer, which holds what has changed since the index was built."""
    return ChainMap({**layers.maps[0], **changes}, layers.maps[1]) if changes else layers


def _number(codes: ChainMap[K, int], new: list[K], first: int) -> ChainMap[K, int]:
    return _updated(codes, {name: code for code, name in enumerate(new, first)})


def _widen(period: tuple[int, int], rows: Ints) -> tuple[int, int]:
    return int(rows[:, START].min(initial=period[0])), int(rows[:, END].max(initial=period[1]))
