"""A tidy log and its guide, numbered, and split into parts that can be read apart."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from settee.data import Ids
from settee.support.arrays import Ints
from settee.support.errors import SetteeError, quoted
from settee.support.lazy import lazy
from settee.viewing.sittings import components

LARGEST_HOUSEHOLD = 200
PART_ROWS = 200_000

_EPISODE = ["series", "episode"]
_TIMES = pl.col("start", "end").to_physical()


@dataclass(frozen=True, eq=False)
class Log:
    views: pl.DataFrame
    guide: pl.DataFrame
    accounts: pl.DataFrame  # group, person: who stands behind each shared account

    @lazy
    def episodes(self) -> pl.DataFrame:
        """Row e is episode e: those aired in the log's period, and those that the log names."""
        named = self.views.select(_EPISODE).drop_nulls()
        return pl.concat([self._aired.select(_EPISODE), named]).unique(maintain_order=True)

    @lazy
    def available(self) -> pl.DataFrame:
        """How many episodes of each `item` there were to watch."""
        return self.episodes.group_by(item="series").len("available")

    @lazy
    def people(self) -> Ids:
        """In the order of their names, so that the order of the log's rows changes nothing."""
        names = pl.concat([self._viewers, self.accounts["person"]]).unique().sort()
        return Ids("person", names.filter(~names.is_in(self.accounts["group"].implode())))

    @lazy
    def seats(self) -> pl.DataFrame:
        """A row for each view and person, with a `circle` that joins all who share a home."""
        shared = pl.col("person").is_in(self.accounts["group"].implode())
        seats = self.views.select("person", "household", shared=shared).with_row_index("row")
        if len(self.accounts):
            members = self.accounts.rename({"group": "person", "person": "member"})
            seats = seats.join(members, "person", "left", maintain_order="left")
            own_home = pl.when("shared").then("\0" + pl.col("person"))
            seats = seats.with_columns(
                pl.col("household").fill_null(own_home), person=pl.coalesce("member", "person")
            )
        homes = Ids.of("household").including(seats["household"])
        seats = seats.select(
            "row", person=self.people.encode(seats["person"]), home=homes.encode(seats["household"])
        ).with_columns(pl.col("home").replace(-1, None))
        return seats.with_columns(circle=self._circles(seats, homes)[seats["person"].to_numpy()])

    def airings(self) -> dict[int, pl.DataFrame]:
        """Each channel's start, end and episode number."""
        aired = self._numbered(self._aired)
        by_channel = aired.partition_by("channel", as_dict=True)
        return {n: by_channel.get((n,), aired.clear()) for n in range(len(self._channels))}

    def parts(self) -> Iterator[pl.DataFrame]:
        """The rows in numbers, some circles at a time. There is always at least one part."""
        circle = self.seats["circle"].to_numpy()
        part = (np.bincount(circle).cumsum() // PART_ROWS)[circle]
        rows = self._numbered(self.views)
        for seats in self.seats.with_columns(part=part).partition_by("part") or [self.seats]:
            yield seats.select("row", "person", "home").hstack(rows[seats["row"]])

    @lazy
    def _viewers(self) -> pl.Series:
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

    def _numbered(self, rows: pl.DataFrame) -> pl.DataFrame:
        episodes = self.episodes.with_row_index("number")
        numbers = rows.select(_EPISODE).join(episodes, _EPISODE, "left", maintain_order="left")
        channel = self._channels.encode(rows["channel"])
        return rows.select(_TIMES).with_columns(channel=channel, episode=numbers["number"])

    def _circles(self, seats: pl.DataFrame, homes: Ids) -> Ints:
        person, home = seats.select("person", "home").drop_nulls().unique().to_numpy().T
        sizes = np.bincount(home, minlength=1)
        if sizes.max() > LARGEST_HOUSEHOLD:
            raise SetteeError(
                f"The household {quoted(homes[int(sizes.argmax())].lstrip(chr(0)))} has "
                f"{sizes.max():,} people, and the limit is {LARGEST_HOUSEHOLD}. "
                "Leave `household` empty where it is not known."
            )
        people = len(self.people)
        return components(person, people + home, people + len(homes))[:people]


def shared_accounts(views: pl.DataFrame, groups: pl.DataFrame, people: pl.Series) -> pl.DataFrame:
    """The rows of `groups` for the groups that the log names where it would name a person."""
    group = pl.col("group")
    is_person = group.is_in(pl.concat([groups["person"], people]).implode())
    # Where groups and people are both numbered from 1, a number in the log is a person.
    is_number = group.str.contains(r"^\d+$")
    in_log = group.is_in(views["person"].unique().implode())
    accounts = groups.filter(in_log & ~is_person & ~(is_person.any() & is_number))
    if len(numbered := accounts.filter(is_number)):
        accounts = accounts.remove(group.is_in(_living_apart(numbered, views).implode()))
    return accounts.unique(maintain_order=True)


def _living_apart(groups: pl.DataFrame, views: pl.DataFrame) -> pl.Series:
    """The groups whose namesake in the log watches only in other homes than their members do."""
    homes = views.select("person", "household").drop_nulls().unique()
    both = groups.join(homes, "person").join(homes, left_on="group", right_on="person")
    is_shared = (pl.col("household") == pl.col("household_right")).any().over("group")
    return both.remove(is_shared)["group"]
