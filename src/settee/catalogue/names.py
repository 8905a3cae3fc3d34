"""Callers name an item by its id, or by a title that only it has."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from settee.data import Dataset, as_id
from settee.support.arrays import Ints
from settee.support.errors import SetteeError, quoted, some_of, unknown
from settee.support.lazy import lazy

_LISTED = 10  # namesakes in an error


@dataclass(frozen=True, eq=False)
class ItemNames:
    data: Dataset

    def number(self, name: object) -> int:
        """By id, else by title, else by a title that lacks its year or is spelled another way."""
        name = as_id(name)
        ids = self.data.items
        if name in ids:
            return ids.numbers[name]
        if numbers := self._titled(name) or self._bare.find(name):
            return self._only(name, numbers)
        raise unknown("item", name, dict.fromkeys([*ids, *self._titles, *self._bare.titles]))

    def numbers(self, names: Any) -> Ints:
        return np.array([self.number(name) for name in listed(names, "items")], np.intp)

    def id_to_store(self, name: str) -> str:
        """For a write, where a name may be new: only a whole title stands for a known item."""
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
        # Loose spelling drops commas, but "Rocky,2" is two items and not "Rocky II".
        numbers = self._bare.find(name)
        has_idle_commas = "," in name and numbers == self._bare.find(name.replace(",", " "))
        return any("," in self._titles[number] or not has_idle_commas for number in numbers)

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
    def _bare(self) -> "_BareTitles":
        years = self.data.catalogue.get_column(
            "year", default=pl.Series([None] * len(self._titles))
        )
        return _BareTitles(self._titles, years.cast(pl.Int64, strict=False).to_list())


class _BareTitles:
    """Titles without their years, spelled as the readers of files spell them."""

    def __init__(self, titles: list[str], years: list[int | None]) -> None:
        self.titles: list[str] = []
        self._found: dict[str, list[tuple[int, int | None]]] = {}
        for number, title in enumerate(titles):
            bare, year, keys = self._parsed(title)
            self.titles.append(bare)
            for key in keys:
                self._found.setdefault(key, []).append((number, year or years[number]))

    def find(self, name: str) -> list[int]:
        """A year in `name` must be the title's."""
        _, wanted, keys = self._parsed(name.strip())
        return [number for number, year in self._found.get(keys[0], ()) if wanted in (None, year)]

    @staticmethod
    def _parsed(title: str) -> tuple[str, int | None, list[str]]:
        from settee.catalogue.titles import spellings, split_year  # ingest is slow to import

        bare, year = split_year(title)
        # In a number every mark counts: a mistyped id such as 30.0 is not the film "300".
        return bare, year, spellings(bare)[0] if any(map(str.isalpha, bare)) else [bare]


def listed(names: Any, what: str) -> list[Any]:
    """Several names as a list. One name alone counts as a list of one, not as its letters."""
    if isinstance(names, np.ndarray):
        names = names.tolist()
    if isinstance(names, str | int | np.integer):
        return [names]
    if isinstance(names, bytes | Mapping) or not isinstance(names, Iterable):
        raise SetteeError(f"Give a list of {what}, not {quoted(names)}.")
    return sorted(names, key=str) if isinstance(names, set | frozenset) else list(names)
