"""Resolve the names that callers give items: an id, or a title that only one item has."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from settee.catalogue.availability import WITHDRAWN, read_flags
from settee.catalogue.index import TitleIndex
from settee.catalogue.titles import display_title, fold, split_year
from settee.data import Dataset, as_id
from settee.support.arrays import Ints
from settee.support.budget import checkpoint
from settee.support.errors import SetteeError, quoted, some_of, unknown
from settee.support.lazy import lazy

_LISTED = 10  # namesakes in an error
_SUGGESTED = 3
_NAMES_AT_ONCE = 10_000
_MOST_TYPED = 20  # names in a list
_FEW_ITEMS = 2000
_MOST_WORDS = 12  # of a search


@dataclass(frozen=True, eq=False)
class ItemNames:
    data: Dataset
    _prefetched: dict[str, tuple[list[int], list[int]]] = field(default_factory=dict)

    def number(self, name: object) -> int:
        """Look an item up by id, else by whole title, else by normalised title."""
        name = as_id(name)
        return self.data.items.numbers[name] if self._is_id(name) else int(self.numbers([name])[0])

    def numbers(self, names: Any) -> Ints:
        """Look many items up at once, which for titles is far quicker than one at a time."""
        names, by_id = [as_id(name) for name in listed(names, "items")], self.data.items.numbers
        matches = self._find(names)
        if lost := [name for name in matches if not matches[name]]:
            matches |= zip(lost, self._index.find(lost, role="alias"), strict=True)
        found = {name: self._only(name, numbers) for name, numbers in matches.items()}
        return np.array([found[name] if name in found else by_id[name] for name in names], np.intp)

    def note_numeric_titles(self, names: list[Any]) -> Iterator[str]:
        """Point out each id, in a list short enough to be typed, that is also a title, as 300."""
        for name in names if len(names) <= _MOST_TYPED else ():
            if isinstance(name, str) and name.isdecimal() and name in self.data.items:
                own = self.data.items.numbers[name]
                if (other := self._numeric_titles.get(name, own)) != own:
                    taken, meant = (display_title(self._titles[n]) for n in (own, other))
                    yield (
                        f"{name} is the id of {taken}. "
                        f"For {meant}, use its id, {self.data.items[other]}."
                    )

    def id_to_store(self, name: str) -> str:
        """Resolve a name in a write. One that is no known id or title is a new item's id.

        A near miss is refused, since its item would take the real one's place in later requests.
        """
        ids, titles = self.data.items, self._titles
        if name not in ids and (tidied := name.strip().removesuffix(".0")) in ids:
            return tidied
        exact, near = self._prefetched.get(name) or self._find_to_store([name]).get(name, ([], []))
        # An untitled item has its id for a title, and ids that differ in case are different.
        exact, near = ([n for n in some if titles[n] != ids[n]] for some in (exact, near))
        if not any(map(str.isalpha, name)):  # 300 may be a new id, unless it is a whole title
            exact, near = [number for number in exact if titles[number] == name], []
        if near and not exact:
            raise SetteeError(
                f"Is {quoted(name)} {quoted(display_title(titles[near[0]]))}? Then use its id, "
                f"{quoted(ids[near[0]])}. If not, first add it as an item with a title of its own."
            )
        return ids[self._only(name, exact)] if exact else name

    def prefetch(self, names: Iterable[str]) -> None:
        """Look up in one pass the names that `id_to_store` is about to be given."""
        self._prefetched.update(self._find_to_store(list(names)))

    def search(self, text: str, limit: int = 10) -> list[int]:
        """Find items for a search box: by the starts of words, most rated first; else by typos."""
        found = self._index.find([text])[0] + self._starting(text)[:limit]
        return list(dict.fromkeys(found or self._most_similar(text, limit)))[:limit]

    def __contains__(self, name: object) -> bool:
        """Whether this is one item's name. Text with commas may instead be a list of names."""
        name, ids = str(name), self.data.items
        if name in ids or self._find_whole([name]):
            return True
        if all(part.strip() in ids for part in name.split(",")):
            return False
        # Normalising drops commas, but "Rocky,2" is two items and not "Rocky II".
        numbers, without = self._index.find([name, name.replace(",", " ")])
        ignores_commas = "," in name and numbers == without
        return any("," in self._titles[number] or not ignores_commas for number in numbers)

    def _is_id(self, name: str) -> bool:
        return name in self.data.items and name not in self._phantoms

    def _find_to_store(self, names: list[str]) -> dict[str, tuple[list[int], list[int]]]:
        """For each name that is no id, the items that it is the title of, and the near ones."""
        near = self._find(names, near=True)
        exact = self._find([name for name in near if near[name]])
        return {name: (exact.get(name, []), near[name]) for name in near}

    def _find(self, names: list[str], near: bool = False) -> dict[str, list[int]]:
        """For each name that is no id, the items that it is the title of."""
        names = [name for name in dict.fromkeys(names) if not self._is_id(name)]
        phantoms = self._phantoms
        found = self._find_whole([name for name in names if name not in phantoms]) if names else {}
        if rest := [name for name in names if name not in found]:
            for name, numbers in self._find_loosely(rest, near):
                found[name] = [n for n in numbers if self.data.items[n] not in phantoms] or numbers
        return found

    def _find_loosely(self, names: list[str], near: bool) -> Iterator[tuple[str, list[int]]]:
        for start in range(0, len(names), _NAMES_AT_ONCE):
            checkpoint()
            some = names[start : start + _NAMES_AT_ONCE]
            yield from zip(some, self._index.find(some, near), strict=True)

    def _find_whole(self, names: list[str]) -> dict[str, list[int]]:
        wanted = {name: name.strip().lower() for name in names}
        rows = self._lowered.is_in(list(wanted.values())).arg_true()
        found: dict[str, list[int]] = {}
        for row, title in zip(rows.to_list(), self._lowered[rows].to_list(), strict=True):
            found.setdefault(title, []).append(row)
        return {name: found[title] for name, title in wanted.items() if title in found}

    def _only(self, name: str, numbers: list[int]) -> int:
        if not numbers:
            raise unknown("item", name, self._suggestions(name))
        if len(numbers) == 1:
            return numbers[0]
        ids, titles = self.data.items, self._titles
        choices = some_of(
            numbers, _LISTED, lambda n: f"{quoted(ids[n])} for {quoted(display_title(titles[n]))}"
        )
        raise SetteeError(f"Several items are called {quoted(name)}. Use an id: {choices}.")

    def _suggestions(self, name: str) -> list[str]:
        """The best-known titles with these words, else the names to compare a typo with."""
        if any(map(str.isalpha, name)) and (containing := self._starting(name)[:_SUGGESTED]):
            return list(map(display_title, self._titles[containing]))
        rows = self.data.catalogue.select("item", "title")
        if len(rows) > _FEW_ITEMS:
            rows = rows[self._most_similar(name, _LISTED)]
        titles = [*rows["title"], *split_year(rows["title"])[0]]
        return list(dict.fromkeys([*rows["item"], *map(display_title, titles)]))

    def _starting(self, text: str) -> list[int]:
        """The items in whose title each word of `text` starts a word, most rated first."""
        words = re.findall(r"[^\W_]+", fold(pl.Series([text]))[0])[:_MOST_WORDS]
        if not words:
            return []
        rows = self._index.shortlist(pl.Series([text]))
        titles = pl.DataFrame({"row": rows, "title": fold(self._titles[rows])})
        hits = titles.filter(pl.col("title").str.contains(rf"\b{word}") for word in words)["row"]
        return hits[np.argsort(-self._raters[hits.to_numpy()], kind="stable")].to_list()

    def _most_similar(self, name: str, limit: int) -> list[int]:
        from rapidfuzz import fuzz, process

        letters = TitleIndex(pl.DataFrame({"title": [name]})).letters[0] or ""
        # A catalogue may keep its articles at the end.
        spellings = dict.fromkeys([letters, re.sub("^(the)(.+)", r"\2\1", letters)])
        choices = self._index.letters.to_list()
        found = [
            hit
            for each in spellings
            for hit in process.extract(
                each, choices, scorer=fuzz.QRatio, limit=limit, score_cutoff=70
            )
        ]
        return list(dict.fromkeys(int(row) for *_, row in sorted(found, key=lambda hit: -hit[1])))

    @property
    def _titles(self) -> pl.Series:
        return self.data.catalogue["title"]

    @lazy
    def _numeric_titles(self) -> dict[str, int]:
        numerals = self._titles.str.extract(r"^([0-9]{1,4})( \([0-9]{4}\))?$")
        rows = numerals.is_not_null().arg_true()
        return dict(zip(numerals[rows], rows, strict=True))

    @lazy
    def _phantoms(self) -> set[str]:
        """Withdrawn items with no title. Their id may be another item's title, sent by mistake."""
        if (withdrawn := read_flags(self.data.catalogue, WITHDRAWN)) is None:
            return set()
        rows = self.data.catalogue.select("item", "title").filter(withdrawn)
        return set(rows.filter(title=pl.col("item"))["item"])

    @lazy
    def _lowered(self) -> pl.Series:
        return self._titles.str.to_lowercase()

    @lazy
    def _raters(self) -> Ints:
        return np.bincount(self.data.ratings.item, minlength=len(self.data.items))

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
