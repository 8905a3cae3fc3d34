"""The bodies of the requests that ask for picks."""

from dataclasses import replace
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from settee.data import Dataset
from settee.recommend import Recommender, RecommendOptions
from settee.recommend.known_ratings import Missing
from settee.service import limits
from settee.service.api.fields import Count, Id, Members, Number, Offset, Text, Time, example
from settee.service.api.options import Cell, OptionsBody
from settee.support.errors import SetteeError


class GroupBody(OptionsBody):
    members: Members | None = None
    """People's ids. Give either this or group."""
    group: Id | None = None
    """A known group's id."""
    unknown: Literal["error", "new"] = "error"
    """What an unknown member or group is: a mistake, or a new account with no ratings yet."""

    @model_validator(mode="after")
    def _one_group(self) -> Self:
        listed = self.members is not None
        if (listed and self.group) or not (listed or self.group or self.guests):
            raise ValueError('Give either "members" or "group".')
        if len({*(self.members or ()), *(self.guests or ())}) > limits.GROUP_SIZE:
            raise ValueError(f"A group may have {limits.GROUP_SIZE} members at most.")
        return self

    def resolve(self, rec: Recommender) -> tuple[str | list[str], RecommendOptions]:
        """Give the group and the options. A new account is a guest who has rated nothing."""
        data, group, options = rec.data, self.group or self.members or [], self.options()
        if self.unknown == "new":
            if self.group and self.group not in data.groups and self.group not in rec.households:
                group = [self.group]
            names = [] if isinstance(group, str) else group
            new: dict[str, list[str]] = {name: [] for name in names if name not in data.people}
            if new:
                options = replace(options, guests={**new, **(options.guests or {})})
        self._check_size(data, group)
        return group, options

    def _check_size(self, data: Dataset, group: str | list[str]) -> None:
        if isinstance(group, str):
            size = len(data.membership[data.groups.number(group)]) if group in data.groups else 1
        else:
            size = len(group)
        size += len(self.guests or ())
        self.check_past(size)
        most = max(limits.GROUP_CELLS // len(data.items), limits.ANY_CATALOGUE_GROUP)
        if size > most:
            raise SetteeError(f"With {len(data.items):,} items, a group may have {most:,} members.")


class RecommendBody(GroupBody):
    model_config = example(members=["1", "2"])

    k: Count | None = 10
    """How many picks. Null asks for every item, up to the limit."""
    offset: Offset = 0
    """How many picks to skip, for a later page."""


class PlanBody(GroupBody):
    model_config = example(members=["1", "2"], start="2025-03-01T20:00:00Z", end="23:00")

    start: Text | Time
    """When the evening starts: a time, or now."""
    end: Text | Time
    """When it ends, within 24 hours. A time of day is enough."""


class DecideBody(OptionsBody):
    model_config = example(ratings={"Ada": {"A": 3, "B": 8}, "Bo": {"A": 8}})

    ratings: Annotated[dict[Id, dict[Id, Cell | None]], Field(max_length=limits.GROUP_SIZE)]
    """Each person's rating of each item. Null or a dash means unrated."""
    k: Count | None = None
    """How many picks. By default every item, up to the limit."""
    offset: Offset = 0
    """How many picks to skip, for a later page."""
    scale: Annotated[list[Number], Field(min_length=2, max_length=2)] | None = None
    """Low and high. By default, the narrowest usual scale that fits."""
    missing: Missing = "estimate"
    """What to do about an item that someone has not rated."""

    @property
    def items(self) -> int:
        return len(set().union(*self.ratings.values()))

    @model_validator(mode="after")
    def _small_enough(self) -> Self:
        people = len(self.ratings.keys() | (self.guests or {}).keys())
        if people > limits.GROUP_SIZE:
            raise ValueError(f"A group may have {limits.GROUP_SIZE} members at most.")
        self.check_past(people)
        if people * self.items > limits.TABLE_CELLS:
            raise ValueError(f"People times items may be {limits.TABLE_CELLS:,} at most.")
        return self
