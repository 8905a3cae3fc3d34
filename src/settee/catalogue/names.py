"""Resolve the names that callers give items: an id, or a title that only one item has."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from settee.catalogue.index import TitleIndex
from settee.data import Dataset, as_id
from settee.support.arrays import Ints
from settee.support.errors import SetteeError, quoted, some_of, unknown
from settee.support.lazy import lazy

_LISTED = 10  # namesakes in an error


@dataclass(frozen=True, eq=False)
class ItemNames:
    data: Dataset

    def number(self, name: object) -> int:
        """Look an item up by id, else by whole title, else by normalised title."""
        name = as_id(name)
        ids = self.data.items
        if name in ids:
            return ids.numbers[name]
        if numbers := self._titled(name) or self._index.find(name):
            return self._only(name, numbers)
        raise unknown(
            "item", name, dict.fromkeys([*ids, *self._titles, *self._index.rows["title"]])
        )

    def numbers(self, names: Any) -> Ints:
        return np.array([self.number(name) for name in listed(names, "items")], np.intp)

    def id_to_store(self, name: str) -> str:
        """Resolve a name in a write, where it may be new. Only a whole title names a known item."""
        ids = self.data.items
        if name in ids:
            return name
        # An untitled item has its id for a title, and ids that differ in case are different.
        numbers = [number for number in self._titled(name) if self._titles[number] != ids[number]]
        return ids[self._only(name, numbers)] if numbers else name

    def __contains__(self, name: object) -> bool:
        """Whether this is one item's name. Text with commas may instead be a list of names."""
        name, ids = str(name), self.data.items
        if name in ids or self._titled(name):
            return True
        if all(part.strip() in ids for part in name.split(",")):
            return False
        # Normalising drops commas, but "Rocky,2" is two items and not "Rocky II".
        numbers = self._index.find(name)
        ignores_commas = "," in name and numbers == self._index.find(name.replace(",", " "))
        return any("," in self._titles[number] or not ignores_commas for number in numbers)

    def _only(self, name: str, numbers: list[int]) -> int:
        if len(numbers) == 1:
            return numbers[0]
        ids, titles = self.data.items, self._titles
        choices = some_of(numbers, _LISTED, lambda n: f"{quoted(ids[n])} for {quoted(titles[n])}")
        raise SetteeError(f"Several items are called {quoted(name)}. Use an id: {choices}.")

    def _titled(self, name: str) -> list[int]:
        return self._by_title.get(name.strip().casefold(), [])

    @lazy
    def _titles(self) -> list[str]:
        return self.data.catalogue["title"].to_list()

    @lazy
    def _by_title(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for number, title in enumerate(self._titles):
            found.setdefault(title.casefold(), []).append(number)
        return found

    @lazy
    def _index(self) -> TitleIndex:
        return TitleIndex(self.data.catalogue)


def listed(names: Any, what: str) -> list[Any]:
    """Convert an argument to a list. A single name becomes a list of one, not of its letters."""
    if isinstance(names, np.ndarray):
        names = names.tolist()
    if isinstance(names, str | int | np.integer):
        return [names]
    if isinstance(names, bytes | Mapping) or not isinstance(names, Iterable):
        raise SetteeError(f"Give a list of {what}, not {quoted(names)}.")
    return sorted(names, key=str) if isinstance(names, set | frozenset) else list(names)
