"""The Dataset: people, groups, items and their interactions, with integer ids."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from settee.data.events import NO_TIME, Events
from settee.data.groups import Groups, Membership
from settee.data.ids import Ids
from settee.data.profiles import NOBODY, Profiles
from settee.data.report import ReadReport
from settee.data.scale import Scale
from settee.data.tables import TIME, Feedback, Tables
from settee.support.arrays import Floats, Ints, matches, offsets
from settee.support.lazy import lazy
from settee.support.stored import stored


@stored("dataset")
@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Immutable ratings, groups and a catalogue, as `settee.read` returns them.

    To split one, `dataclasses.replace` its events: the ids keep their numbers.
    """

    people: Ids
    items: Ids
    groups: Ids
    ratings: Events  # one row for each person and item; "consumed" rows are rated 1
    history: Events  # what groups consumed together, a row for each time
    membership: Membership
    catalogue: pl.DataFrame  # row i describes item i: `item`, `title` and any other column
    scale: Scale
    feedback: Feedback
    occasions: Events = field(default_factory=Events.empty)  # episodes watched, from logs
    group_occasions: Events = field(default_factory=Events.empty)  # the same, by group
    # The tables that keep their text ids: people, relations, watchlist, views, guide,
    # validation and test. Read them with `table`.
    frames: dict[str, pl.DataFrame] = field(default_factory=dict)
    report: ReadReport = field(default_factory=ReadReport)

    @property
    def is_explicit(self) -> bool:
        """Whether people stated their ratings: a low one is a dislike, and no row is unknown."""
        return self.feedback == "ratings"

    @property
    def is_binary(self) -> bool:
        """Whether rows only record consumption, so that every rating is 1."""
        return self.feedback == "consumed"

    @property
    def from_logs(self) -> bool:
        """Whether ratings are derived from viewing logs, and so sum up the whole period."""
        return self.feedback == "viewing"

    @property
    def allows_repeats(self) -> bool:
        """Whether an item that was seen is still worth offering, as a series is."""
        return self.from_logs

    @lazy
    def has_thin_records(self) -> bool:
        """Whether most people have under ten rows, and so have seen far more than the data says.

        Never with a media server's library, since the server records every play.
        """
        if "in_library" in self.catalogue.columns:
            return False
        lengths = np.bincount(self.ratings.who)
        return bool(len(lengths) and np.median(lengths[lengths > 0]) < 10)

    @lazy
    def liked_threshold(self) -> float:
        """The lowest rating that counts as liked. With implicit feedback, every row does.

        It is the top quarter of the scale, or of the ratings if that starts lower.
        """
        if not self.is_explicit:
            return -np.inf
        rated = self.profiles.rated().ratings
        return min(self.scale.liked, float(np.quantile(rated, 0.75)) if len(rated) else np.inf)

    @lazy
    def profiles(self) -> Profiles:
        """Everyone's ratings as a sparse matrix. Row p is person p."""
        people = np.arange(len(self.people) + 1, dtype=np.int32)
        starts = np.searchsorted(self.ratings.who, people)
        return Profiles(
            starts, self.ratings.item, self.ratings.rating, people[:-1], len(self.items)
        )

    def profiles_of(self, people: Ints) -> Profiles:
        """Return these people's profiles, reading nobody else's rows."""
        rows = self.ratings.select(people)
        starts = np.searchsorted(rows.who, np.arange(len(people) + 1, dtype=np.int32))
        return Profiles(starts, rows.item, rows.rating, people.astype(np.int32), len(self.items))

    def histories(self, groups: Ints) -> tuple[Profiles, Floats]:
        """Return each group's history as a profile of mean ratings, and the count behind each.

        The group NOBODY gets an empty profile.
        """
        events, nobody = self.history.select(groups), np.full(len(groups), NOBODY)
        if not len(events):
            starts: Ints = np.zeros(len(groups) + 1, np.int64)
            return Profiles(
                starts, events.item, events.rating, nobody, len(self.items)
            ), events.rating
        cells = np.flatnonzero(np.diff(events.pairs, prepend=-1))
        with np.errstate(invalid="ignore"):  # never rated stays NaN
            means = np.add.reduceat(np.nan_to_num(events.rating), cells) / np.add.reduceat(
                ~np.isnan(events.rating), cells, dtype=np.float32
            )
        starts = offsets(np.bincount(events.who[cells], minlength=len(groups)))
        profiles = Profiles(starts, events.item[cells], means, nobody, len(self.items))
        return profiles, np.diff(cells, append=len(events)).astype(np.float32)

    def seen_in_groups(self, people: Ints) -> tuple[Ints, Ints]:
        """Find what these people saw in any group, as (index into `people`, item) pairs."""
        members, groups = self.membership.by_person
        places, seats = matches(members, people)
        seen = self.history.select(groups[seats])
        return places[seen.who], seen.item

    def block(self, people: Ints, known: Ints, guests: Profiles | None = None) -> Groups:
        """Batch equal-sized groups, with equal weights.

        `people` is groups x size; guests are numbered on from the last person. `known` holds each
        group's number, or NOBODY.
        """
        distinct, seats = np.unique(people, return_inverse=True)
        is_guest = distinct >= len(self.people)
        members = self.profiles_of(distinct[~is_guest])
        if guests is not None:
            members = Profiles.stack([members, guests.take(distinct[is_guest] - len(self.people))])
        weights = np.ones(people.shape, np.float32)
        return Groups(members, seats.reshape(people.shape), weights, *self.histories(known), known)

    def table(self, name: str) -> pl.DataFrame:
        """Return one tidy table, with text ids."""
        match name:
            case "ratings" | "occasions":
                frame = self.decode(getattr(self, name), self.people)
            case "history" | "group_occasions":
                frame = self.decode(getattr(self, name), self.groups)
            case "groups":
                groups, people = self.membership.groups, self.membership.people
                frame = pl.DataFrame([self.groups.decode(groups), self.people.decode(people)])
            case "items":
                frame = self.catalogue
            case _:
                return Tables(self.frames)[name]
        return Tables({name: frame})[name]

    def decode(self, events: Events, who: Ids) -> pl.DataFrame:
        """Convert events of people or of groups to a frame with text ids."""
        # Through text, so that a single-precision 3.3 comes back as 3.3.
        levels, level = np.unique(events.rating, return_inverse=True)
        rating = pl.Series(levels).cast(pl.String).cast(pl.Float64).fill_nan(None).gather(level)
        return pl.DataFrame(
            {
                who.kind: who.decode(events.who),
                "item": self.items.decode(events.item),
                "rating": None if self.is_binary else rating,
                "time": pl.Series(events.time).replace(NO_TIME, None).cast(TIME),
            }
        )

    def __repr__(self) -> str:
        rows = "consumed rows" if self.is_binary else f"ratings from {self.scale}"
        return (
            f"<Dataset: {len(self.people):,} people, {len(self.items):,} items, "
            f"{len(self.ratings):,} {rows}, {len(self.groups):,} groups, "
            f"{len(self.history):,} history rows>"
        )
