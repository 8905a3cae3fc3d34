"""What groups watched on earlier evenings, from the `past` option to arrays of item numbers."""

from collections.abc import Mapping, Sequence

import numpy as np

from settee.catalogue.names import ItemNames, listed
from settee.data import NO_TIME, Dataset, as_id
from settee.support.arrays import Ints
from settee.support.errors import SetteeError, quoted

_NEW_EVENING = 8 * 3600 * 10**6  # a pause this long, in microseconds, ends an evening


class Past:
    """Parses a list of evenings, "history", or a mapping from group ids to either."""

    def __init__(self, data: Dataset, items: ItemNames, past: object) -> None:
        self._data, self._items = data, items
        self._by_group: dict[str, object] = {}
        self._shared: list[Ints] | None = []
        if isinstance(past, Mapping):
            self._by_group = {as_id(group): evenings for group, evenings in past.items()}
        elif past is not None:
            self._shared = self._parse(past)

    def evenings(self, group: str, known: int) -> list[Ints]:
        """The items of one group's evenings, oldest first.

        `known` is the group whose history applies.
        """
        given = self._parse(self._by_group[group]) if group in self._by_group else self._shared
        return self._from_history(known) if given is None else given

    def check_covers(self, group: str) -> None:
        """Refuse a mapping that a request for this one group would silently ignore."""
        if self._by_group and group not in self._by_group:
            raise SetteeError('For one group, past is a list of evenings, or "history".')

    def _parse(self, past: object) -> list[Ints] | None:
        """The evenings that showed anything, or None for "history"."""
        if isinstance(past, str):
            if past != "history":
                raise SetteeError(f'past is a list of evenings or "history", not {quoted(past)}.')
            return None
        evenings = map(self._items.numbers, listed(past, "evenings"))
        return [items for items in evenings if len(items)]

    def _from_history(self, known: int) -> list[Ints]:
        data = self._data
        every = data.group_occasions if len(data.group_occasions) else data.history
        events = every.select(np.array([known]))
        dated = events.take(events.time != NO_TIME)
        if len(events) and not len(dated):
            raise SetteeError(
                f'past="history" needs times, and the history of {quoted(data.groups[known])} has '
                "none. Add a time column, or list the evenings."
            )
        dated = dated.take(np.argsort(dated.time, kind="stable"))
        breaks = np.flatnonzero(np.diff(dated.time) > _NEW_EVENING) + 1
        return list(np.split(dated.item, breaks)) if len(dated) else []


def shown_items(pasts: Sequence[list[Ints]]) -> Ints | None:
    """Groups x evenings x slots of item numbers, aligned at the latest evening and padded by -1."""
    if not any(pasts):
        return None
    slots = max(len(evening) for past in pasts for evening in past)
    shown = np.full((len(pasts), max(map(len, pasts)), slots), -1)
    for group, past in enumerate(pasts):
        for back, evening in enumerate(past, -len(past)):
            shown[group, back, : len(evening)] = evening
    return shown
