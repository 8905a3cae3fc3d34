"""What a group was shown on earlier evenings."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from settee.catalogue.names import ItemNames, listed
from settee.data import NO_TIME, as_id
from settee.recommend.groups import Party
from settee.support.arrays import Bools, Ints
from settee.support.errors import SetteeError, quoted

_NEW_EVENING = 8 * 3600 * 10**6  # a pause this long, in microseconds, ends an evening


class PastEvening(NamedTuple):
    """What was shown, and which of tonight's members missed it."""

    items: Any
    absent: Collection[str] = ()

    @classmethod
    def each(cls, past: Any, numbers: Callable[[Any], Ints]) -> list["PastEvening"]:
        """Those of a list of evenings that showed anything, with their items as numbers."""
        given = (one if isinstance(one, cls) else cls(one) for one in listed(past, "evenings"))
        numbered = (cls(numbers(items), absent) for items, absent in given)
        return [evening for evening in numbered if len(evening.items)]


class Past:
    """A list of evenings, "history", or a mapping from group ids to either."""

    def __init__(self, items: ItemNames, past: Any) -> None:
        self._items = items
        self._by_group: dict[str, Any] = {}
        self._shared: list[PastEvening] | None = []
        if isinstance(past, Mapping):
            self._by_group = {as_id(group): evenings for group, evenings in past.items()}
        elif past is not None:
            self._shared = self._parsed(past)

    def evenings(self, group: str, party: Party) -> list[PastEvening]:
        """Oldest first."""
        given = self._parsed(self._by_group[group]) if group in self._by_group else self._shared
        return self._from_history(party.known) if given is None else given

    def check_covers(self, group: str) -> None:
        """One group's request has no use for the evenings of others."""
        if self._by_group and group not in self._by_group:
            raise SetteeError('For one group, past is a list of evenings, or "history".')

    @staticmethod
    def padded(pasts: Sequence[list[PastEvening]]) -> Ints | None:
        """Groups x evenings x slots, with the latest evenings aligned and -1 where none is."""
        if not any(pasts):
            return None
        slots = max(len(evening.items) for past in pasts for evening in past)
        shown = np.full((len(pasts), max(map(len, pasts)), slots), -1)
        for group, past in enumerate(pasts):
            for back, (items, _) in enumerate(past, -len(past)):
                shown[group, back, : len(items)] = items
        return shown

    @staticmethod
    def absences(pasts: Sequence[list[PastEvening]], names: Any) -> Bools | None:
        """Groups x members x evenings, aligned as `padded` is, from groups x members of names."""
        if not any(evening.absent for past in pasts for evening in past):
            return None
        absent = np.zeros((*names.shape, max(map(len, pasts))), bool)
        for group, past in enumerate(pasts):
            for back, evening in enumerate(past, -len(past)):
                absent[group, :, back] = [name in evening.absent for name in names[group]]
        return absent

    def _parsed(self, past: Any) -> list[PastEvening] | None:
        if isinstance(past, str):
            if past != "history":
                raise SetteeError(f'past is a list of evenings or "history", not {quoted(past)}.')
            return None
        return PastEvening.each(past, self._items.numbers)

    def _from_history(self, known: int) -> list[PastEvening]:
        data = self._items.data
        every = data.group_occasions if len(data.group_occasions) else data.history
        first, end = np.searchsorted(every.who, np.array([known, known + 1], np.int32))
        events = every.take(slice(first, end))
        dated = events.take(events.time != NO_TIME)
        if len(events) and not len(dated):
            raise SetteeError(
                f'past="history" needs times, and the history of {quoted(data.groups[known])} has '
                "none. Add a time column, or list the evenings."
            )
        dated = dated.take(np.argsort(dated.time, kind="stable"))
        breaks = np.flatnonzero(np.diff(dated.time) > _NEW_EVENING) + 1
        return list(map(PastEvening, np.split(dated.item, breaks))) if len(dated) else []
