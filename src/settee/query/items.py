"""Callers name an item by its id, or by a title that only it has."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from settee.data import Dataset, as_id
from settee.support.arrays import Ints
from settee.support.errors import SetteeError, quoted, unknown
from settee.support.lazy import lazy


@dataclass(frozen=True, eq=False)
class ItemNames:
    data: Dataset

    def number(self, name: object) -> int:
        name = as_id(name)
        ids = self.data.items
        if name in ids:
            return ids.numbers[name]
        match self._by_title.get(name.strip().casefold()):
            case [number]:
                return number
            case None:
                raise unknown("item", name, dict.fromkeys([*ids, *self.data.catalogue["title"]]))
            case numbers:
                choices = ", ".join(quoted(ids[number]) for number in numbers[:5])
                raise SetteeError(f"Several items are called {quoted(name)}. Use an id: {choices}.")

    def numbers(self, names: Any) -> Ints:
        return np.array([self.number(name) for name in listed(names, "items")], np.intp)

    def __contains__(self, name: object) -> bool:
        return name in self.data.items or str(name).casefold() in self._by_title

    @lazy
    def _by_title(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for number, title in enumerate(self.data.catalogue["title"].to_list()):
            found.setdefault(title.casefold(), []).append(number)
        return found


def listed(names: Any, what: str) -> list[Any]:
    """Several names as a list. One name alone counts as a list of one, not as its letters."""
    if isinstance(names, np.ndarray):
        names = names.tolist()
    if isinstance(names, str | int | np.integer):
        return [names]
    if isinstance(names, bytes | Mapping) or not isinstance(names, Iterable):
        raise SetteeError(f"Give a list of {what}, not {quoted(names)}.")
    return sorted(names, key=str) if isinstance(names, set | frozenset) else list(names)
