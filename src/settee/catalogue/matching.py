"""One item from many descriptions: by id, then by title and year. It never picks one of two."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import polars as pl

from settee.catalogue.titles import fold, spellings, split_year

# What identifies the item. `kind` is film, series, book or game; `own` is the source's own id.
IDENTITY = ("title", "year", "kind", "imdb", "tmdb", "isbn", "own", "also", "author")
MOST_CANDIDATES = 50  # namesakes looked at for one row, which keeps matching linear
_ANY_YEAR = 10**9


@dataclass(eq=False, slots=True)
class Item:
    """What one source, or several together, say about an item."""

    id: str
    title: str
    year: int | None
    facts: dict[str, str]  # the ids, the kind and the author, where known
    own: list[str]  # folded titles
    others: list[str]

    @property
    def label(self) -> str:
        return self.title if self.year is None else f"{self.title} ({self.year})"

    @property
    def ids(self) -> list[tuple[str, str]]:
        return [fact for fact in self.facts.items() if fact[0] not in ("kind", "author")]

    def may_be(self, other: "Item") -> bool:
        """Nothing known tells them apart. A book has an ISBN for each edition."""
        theirs = other.facts
        return all(theirs.get(k, fact) == fact for k, fact in self.facts.items() if k != "isbn")


def described(items: pl.DataFrame) -> Iterator[Item]:
    columns = (
        (pl.col(name) if name in items.columns else pl.lit(None)).cast(pl.String).alias(name)
        for name in ("item", *IDENTITY)
    )
    for row in items.select(columns).iter_rows():
        item, title, year, kind, imdb, tmdb, isbn, own_id, also, author = row
        title, dated = split_year(title or item)
        own, others = spellings(title)
        facts = {
            "imdb": imdb and imdb.removeprefix("tt").lstrip("0"),
            "isbn": isbn and _isbn(isbn),
            "tmdb": tmdb and f"{kind or 'film'} {tmdb.removesuffix('.0')}",
            "own": own_id,
            "kind": kind if kind in ("film", "series", "book", "game") else None,
            "author": author and fold(author),
        }
        yield Item(
            item,
            title,
            int(number[0]) if (number := re.match(r"-?[0-9]{1,4}\b", year or "")) else dated,
            {name: fact for name, fact in facts.items() if fact},
            own,
            [*others, fold(also)] if also else others,
        )


def _isbn(text: str) -> str:
    """The digits that the ten-digit and thirteen-digit forms share."""
    digits = re.sub(r"[^0-9X]", "", text.upper())
    return digits[:-1] if len(digits) == 13 else "978" + digits.zfill(10)[:-1]


@dataclass
class Catalogue:
    """Items indexed by id, and by each folded title with and without its year."""

    items: dict[str, Item] = field(default_factory=dict)
    _by_id: dict[tuple[str, str], list[Item]] = field(default_factory=lambda: defaultdict(list))
    _by_title: dict[tuple[str, int | None], list[Item]] = field(
        default_factory=lambda: defaultdict(list)
    )
    _copies: Counter[str] = field(default_factory=Counter)

    def add(self, row: Item, wish: str) -> Item:
        """A new item, with the id `wish` if that is free."""
        name = wish
        while name in self.items:
            self._copies[wish] += 1
            name = f"{wish} [{self._copies[wish] + 1}]"
        item = self.items[name] = Item(name, row.title, row.year, {}, row.own, [])
        self._index(item, row.own, row.year)
        self.merge(item, row)
        return item

    def merge(self, item: Item, row: Item) -> None:
        """Let later rows find `item` by what `row` knows too."""
        for fact in row.ids:
            if item not in self._by_id[fact][:MOST_CANDIDATES]:
                self._by_id[fact].append(item)
        item.facts = row.facts | item.facts
        if titles := [t for t in row.own + row.others if t not in item.own + item.others]:
            item.others += titles[: MOST_CANDIDATES - len(item.others)]
            self._index(item, titles, item.year)

    def _index(self, item: Item, titles: list[str], year: int | None) -> None:
        for title in titles:
            self._by_title[title, year].append(item)
            self._by_title[title, _ANY_YEAR].append(item)

    def exact(self, row: Item) -> list[Item]:
        """Those with one of its ids, else with its title and year."""
        for fact in row.ids:
            found = self._by_id.get(fact, [])[:MOST_CANDIDATES]
            if found := [item for item in found if fact[0] == "imdb" or _same_imdb(item, row)]:
                return found
        return [] if row.year is None else self._titled(row, [row.year])

    def near(self, row: Item) -> list[Item]:
        """Those that differ by a "The", by one year, or in that one of the two has no year."""
        if row.year is None:
            return self._titled(row, [_ANY_YEAR]) or self._with_other_article(row, _ANY_YEAR)
        return (
            self._with_other_article(row, row.year)
            or self._titled(row, [row.year - 1, row.year + 1])
            or self._titled(row, [None])
        )

    def _with_other_article(self, row: Item, year: int) -> list[Item]:
        title = row.own[0]
        other = title.removeprefix("the ") if title.startswith("the ") else f"the {title}"
        return self._titled(replace(row, own=[other], others=[]), [year])

    def _titled(self, row: Item, years: list[int | None]) -> list[Item]:
        # With no year to vouch for them, brackets hold "U.S." as often as another title.
        titles = row.own[:1] if row.year is None else row.own + row.others
        namesakes = (self._by_title.get((title, year), []) for title in titles for year in years)
        found = dict.fromkeys(item for some in namesakes for item in islice(some, MOST_CANDIDATES))
        fitting = [item for item in found if item.may_be(row)]
        return [item for item in fitting if not set(item.own).isdisjoint(row.own)] or fitting

    def match(self, rows: Sequence[Item]) -> Iterator[tuple[Item, list[Item], bool]]:
        """One source's rows, each with its candidates and whether the first is certain.

        The caller adds or merges each row before asking for the next.
        """
        namesakes: dict[tuple[str, int | None], list[Item]] = defaultdict(list)
        for row in rows:
            namesakes[row.own[0], row.year].append(row)

        def is_certain(row: Item, found: list[Item]) -> bool:
            """Two items of one source with one title and year cannot both be the one found."""
            others = namesakes[row.own[0], row.year][:MOST_CANDIDATES]
            rivals = (other for other in others if other is not row and _differ(row, other))
            return len(found) == 1 and all(
                (self.exact(rival) or self.near(rival)) != found for rival in rivals
            )

        claimed, loose = set(), []
        for row in rows:
            if found := self.exact(row):
                claimed.update(found)
                yield row, found, is_certain(row, found)
            else:
                loose.append(row)
        # A source that lists Heat (1995) and Heat (1996) means two films.
        near = {
            row: [item for item in self.near(row) if item not in claimed]
            for row in loose
            if row.year is not None
        }
        suitors: dict[Item, set[int | None]] = defaultdict(set)
        for row, found in near.items():
            for item in found:
                suitors[item].add(row.year)
        for row in loose:
            if found := self.exact(row) or (self.near(row) if row.year is None else []):
                yield row, found, is_certain(row, found)
            else:
                found = near.get(row, [])
                yield row, found, is_certain(row, found) and len(suitors[found[0]]) == 1


def _differ(row: Item, other: Item) -> bool:
    return not row.may_be(other) and set(row.ids).isdisjoint(other.ids)


def _same_imdb(item: Item, row: Item) -> bool:
    return len({facts["imdb"] for facts in (item.facts, row.facts) if "imdb" in facts}) < 2
