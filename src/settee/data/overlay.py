"""Events with some people's or groups' rows replaced, without copying everyone else's."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from settee.data.dataset import Dataset
from settee.data.events import Events
from settee.support.arrays import Ints
from settee.support.lazy import lazy

# Adjusts rows as they are read. The second argument takes the matching rows from another table.
Adjust = Callable[[Events, Callable[[Events], Events]], Events]
_TABLES = ("ratings", "history", "occasions", "group_occasions")


def with_overlays(data: Dataset) -> Dataset:
    """Return the same data, in a form for which `extend` costs only what the new rows touch."""
    plain = [name for name in _TABLES if not isinstance(getattr(data, name), Overlay)]
    return replace(data, **{name: Overlay.of(getattr(data, name)) for name in plain})  # type: ignore[arg-type]


def flatten(data: Dataset) -> Dataset:
    """Merge any overlays into plain Events, as fitting and saving need."""
    return replace(data, **{name: getattr(data, name).flat for name in _TABLES})


@dataclass(frozen=True, eq=False)
class Layers:
    base: Events
    size: int
    width: int  # no row of `base` has an item from this number on
    newer: Events  # the rows that do, kept apart since models count them after each write
    changed: dict[int, Events] = field(default_factory=dict)  # all the rows of each changed owner
    adjust: Adjust | None = None


class Overlay(Events):
    """Events in layers. Reading some owners is cheap; reading a whole column merges them all."""

    layers: Layers

    def __init__(self, layers: Layers) -> None:
        object.__setattr__(self, "layers", layers)

    @classmethod
    def of(cls, events: Events) -> "Overlay":
        if isinstance(events, cls):
            return events
        return cls(Layers(events, len(events), events.item.max(initial=-1) + 1, Events.empty()))

    def select(self, who: Ints) -> Events:
        layers = self.layers
        is_changed = np.array([owner in layers.changed for owner in who.tolist()], bool)
        rows = layers.base.select(np.where(is_changed, -1, who))
        if is_changed.any():
            places = np.flatnonzero(is_changed)
            parts = [layers.changed[owner] for owner in who[places].tolist()]
            index = np.repeat(places.astype(np.int32), list(map(len, parts)))
            rows = Events.concat([rows, replace(Events.concat(parts), who=index)])
            rows = rows.take(np.argsort(rows.who, kind="stable"))
        if layers.adjust:
            rows = layers.adjust(rows, lambda other: other.select(who))
        return rows

    def from_item(self, first: int) -> Events:
        if first < self.layers.width:
            return self.flat.from_item(first)
        rows, adjust = self.layers.newer.from_item(first), self.layers.adjust
        return adjust(rows, lambda other: other.from_item(first)) if adjust else rows

    def rewrite(self, who: Ints, change: Callable[[Events], Events]) -> "Overlay":
        owners = np.unique(who).astype(np.int32)
        old = self.rows_of(owners)
        new = change(old)
        first, end = (np.searchsorted(new.who, owners, side).tolist() for side in ("left", "right"))
        parts = (new.take(slice(start, stop)) for start, stop in zip(first, end, strict=True))
        changed = self.layers.changed | dict(zip(owners.tolist(), parts, strict=True))
        size = len(self) + len(new) - len(old)
        newer, width = self.layers.newer, self.layers.width
        if len(added := new.from_item(width)) or len(old.from_item(width)):
            newer = newer.take(~np.isin(newer.who, owners)) + added
            newer = newer.take(np.argsort(newer.who, kind="stable"))
        return Overlay(replace(self.layers, size=size, newer=newer, changed=changed))

    def adjusted(self, adjust: Adjust) -> "Overlay":
        """Pass rows through `adjust` whenever they are read, in place of any earlier function."""
        return Overlay(replace(self.layers, adjust=adjust))

    @lazy
    def flat(self) -> Events:
        base, changed, adjust = self.layers.base, self.layers.changed, self.layers.adjust
        parts, done = [], 0
        owners = np.array(sorted(changed), np.int32)
        first, end = (np.searchsorted(base.who, owners, side) for side in ("left", "right"))
        for owner, start, stop in zip(owners.tolist(), first, end, strict=True):
            parts += [base.take(slice(done, start)), changed[owner]]
            done = stop
        rows = Events.concat([*parts, base.take(slice(done, None))]) if parts else base
        return adjust(rows, lambda other: other.flat) if adjust else rows

    who = property(lambda self: self.flat.who)
    item = property(lambda self: self.flat.item)
    rating = property(lambda self: self.flat.rating)
    time = property(lambda self: self.flat.time)

    def __len__(self) -> int:
        return self.layers.size
