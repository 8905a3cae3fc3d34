"""A cleaned log and its guide, encoded as integers and partitioned by household."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from settee.data import TIME, Ids
from settee.support.arrays import Ints
from settee.support.errors import SetteeError, quoted
from settee.support.lazy import lazy
from settee.viewing.sessions import NONE, Spans, label_components

LARGEST_HOUSEHOLD = 200
PARTITION_ROWS = 200_000

_EPISODE = ["series", "episode"]
_TIMES = pl.col("start", "end").to_physical()


@dataclass(frozen=True, eq=False)
class ViewingLog:
    views: pl.DataFrame
    guide: pl.DataFrame
    accounts: pl.DataFrame  # group, person: the members of each shared account

    @lazy
    def episodes(self) -> pl.DataFrame:
        """The episodes aired in the log's period or named in it. Row numbers are their codes."""
        named = self.views.select(_EPISODE).drop_nulls()
        return pl.concat([self._aired.select(_EPISODE), named]).unique(maintain_order=True)

    @lazy
    def available(self) -> pl.DataFrame:
        """How many episodes there were to watch of each `item` that the guide lists."""
        return self.episodes.filter(self.on_demand < 0).group_by(item="series").len("available")

    @lazy
    def on_demand(self) -> Ints:
        """For each episode, a code for its series, or -1 if the guide lists that series."""
        series = self.episodes["series"]
        is_listed = series.is_in(self.guide["series"].unique().implode())
        return series.rank("dense").cast(pl.Int64).set(is_listed, -1).to_numpy()

    @lazy
    def people(self) -> Ids:
        """The viewers, sorted by name so that results do not depend on the order of the rows."""
        names = pl.concat([self._logins, self.accounts["person"]]).unique().sort()
        return Ids("person", names.filter(~names.is_in(self.accounts["group"].implode())))

    @lazy
    def viewers(self) -> pl.DataFrame:
        """A row for each view and person, with shared accounts expanded to their members.

        `cluster` labels the connected components of people who share a household.
        """
        shared = pl.col("person").is_in(self.accounts["group"].implode())
        viewers = self.views.select("person", "household", shared=shared).with_row_index("row")
        if len(self.accounts):
            members = self.accounts.rename({"group": "person", "person": "member"})
            viewers = viewers.join(members, "person", "left", maintain_order="left")
            own_home = pl.when("shared").then("\0" + pl.col("person"))
            viewers = viewers.with_columns(
                pl.col("household").fill_null(own_home), person=pl.coalesce("member", "person")
            )
        homes = Ids.of("household").including(viewers["household"])
        viewers = viewers.select(
            "row",
            person=self.people.encode(viewers["person"]),
            home=homes.encode(viewers["household"]),
        ).with_columns(pl.col("home").replace(-1, None))
        return viewers.with_columns(
            cluster=self._label_clusters(viewers, homes)[viewers["person"].to_numpy()]
        )

    def airings(self) -> Spans:
        """The encoded airings, sorted by channel and time."""
        aired = self._encode(self._aired).sort("channel", maintain_order=True)
        return Spans.of(aired.with_columns(person=NONE, home=NONE)[list(Spans._fields)])

    def partitions(self) -> Iterator[tuple[Spans, Ints]]:
        """Yield encoded rows and their numbers, whole clusters at a time, and at least once."""
        cluster = self.viewers["cluster"].to_numpy()
        part = (np.bincount(cluster).cumsum() // PARTITION_ROWS)[cluster]
        rows = self._encode(self.views)
        for viewers in self.viewers.with_columns(part=part).partition_by("part") or [self.viewers]:
            encoded = viewers.hstack(rows[viewers["row"]])
            yield Spans.of(encoded[list(Spans._fields)]), viewers["row"].to_numpy()

    def decode(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Add each episode's `item` and `is_film`, and decode `time` and any `person`."""
        about = self.episodes.select(item="series", is_film=pl.col("series") == pl.col("episode"))
        rows = rows.with_columns(pl.col("time").cast(TIME)).hstack(about[rows["episode"]])
        return rows.with_columns(self.people.names[rows["person"]]) if "person" in rows else rows

    @lazy
    def _logins(self) -> pl.Series:
        return self.views["person"].unique()

    @lazy
    def _channels(self) -> Ids:
        return Ids.of("channel").including(self.guide["channel"])

    @lazy
    def _aired(self) -> pl.DataFrame:
        if self.views.is_empty():
            return self.guide.clear()
        first, last = self.views["start"].min(), self.views["end"].max()
        return self.guide.filter(pl.col("end") > first, pl.col("start") < last)

    def _encode(self, rows: pl.DataFrame) -> pl.DataFrame:
        episodes = self.episodes.with_row_index("number")
        numbers = rows.select(_EPISODE).join(episodes, _EPISODE, "left", maintain_order="left")
        channel = self._channels.encode(rows["channel"])
        return rows.select(_TIMES).with_columns(channel=channel, episode=numbers["number"])

    def _label_clusters(self, viewers: pl.DataFrame, homes: Ids) -> Ints:
        person, home = viewers.select("person", "home").drop_nulls().unique().to_numpy().T
        sizes = np.bincount(home, minlength=1)
        check_household(int(sizes.max()), lambda: homes[int(sizes.argmax())].lstrip("\0"))
        people = len(self.people)
        return label_components(person, people + home, people + len(homes))[:people]


def check_household(size: int, name: Callable[[], str]) -> None:
    if size > LARGEST_HOUSEHOLD:
        raise SetteeError(
            f"The household {quoted(name())} has {size:,} people, and the limit is "
            f"{LARGEST_HOUSEHOLD}. Leave `household` empty where it is not known."
        )


def find_shared_accounts(
    views: pl.DataFrame, groups: pl.DataFrame, people: pl.Series
) -> pl.DataFrame:
    """The rows of `groups` for the groups that the log names where it would name a person."""
    group = pl.col("group")
    is_person = group.is_in(pl.concat([groups["person"], people]).implode())
    # Where groups and people are both numbered from 1, a number in the log is a person.
    is_number = group.str.contains(r"^\d+$")
    in_log = group.is_in(views["person"].unique().implode())
    accounts = groups.filter(in_log & ~is_person & ~(is_person.any() & is_number))
    if len(numbered := accounts.filter(is_number)):
        accounts = accounts.remove(group.is_in(_find_unrelated(numbered, views).implode()))
    return accounts.unique(maintain_order=True)


def _find_unrelated(groups: pl.DataFrame, views: pl.DataFrame) -> pl.Series:
    """The groups whose id, as a login, shares no household with any of their members."""
    homes = views.select("person", "household").drop_nulls().unique()
    both = groups.join(homes, "person").join(homes, left_on="group", right_on="person")
    is_shared = (pl.col("household") == pl.col("household_right")).any().over("group")
    return both.remove(is_shared)["group"]
