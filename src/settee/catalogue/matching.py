"""Match records to items: by id, then by title and year. It never picks one of two candidates."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

from settee.catalogue.index import ARTICLE, Record, TitleIndex, toggle_article
from settee.catalogue.nearest import Likelihood, Nearest, find_nearest

MOST_CANDIDATES = 50  # namesakes looked at for one row, which keeps matching linear
_ANY_YEAR = 10**9


@dataclass(frozen=True, slots=True)
class Match:
    """What a row was found to be. With no candidates, it is a new item."""

    row: Record
    candidates: list[Record]
    is_certain: bool  # it is the only candidate
    nearest: Nearest  # for a new item, the most similar ones

    @property
    def doubts(self) -> list[Record]:
        """The items that an uncertain row may be."""
        return self.candidates or [item for item, likelihood in self.nearest if likelihood]


class Matcher:
    """Matches `queries` to a catalogue, which grows by those that the caller adds."""

    def __init__(self, catalogue: TitleIndex, queries: Iterable[Record]) -> None:
        self._catalogue = catalogue
        self.ids = set(catalogue.rows["item"].to_list())
        self.items: dict[str, Record] = {}  # those that a query could match, and those added
        self._by_id: dict[tuple[str, str], list[Record]] = defaultdict(list)
        self._by_title: dict[tuple[str, int | None], list[Record]] = defaultdict(list)
        self._by_part: dict[tuple[str, int | None], list[Record]] = defaultdict(list)
        self._added = set[str]()
        self._copies = Counter[str]()
        for item in catalogue.related(queries):
            self._insert(item)

    def add(self, row: Record, wanted_id: str) -> str:
        """Add a new item, and return its id: `wanted_id`, with a number if that is taken."""
        name = wanted_id
        while name in self.ids:
            self._copies[wanted_id] += 1
            name = f"{wanted_id} [{self._copies[wanted_id] + 1}]"
        self.ids.add(name)
        self._added.add(name)
        self._insert(replace(row, id=name, aliases=[*row.aliases]))
        return name

    def merge(self, item: Record, row: Record) -> None:
        """Give `item` the ids and titles of `row`, so that later rows can find it by them."""
        self._index_ids(item, row)
        item.facts = row.facts | item.facts
        if keys := [key for key in row.keys + row.aliases if key not in item.keys + item.aliases]:
            item.aliases += keys[: MOST_CANDIDATES - len(item.aliases)]
            self._index_titles(item, keys)

    def _insert(self, item: Record) -> None:
        self.items[item.id] = item
        self._index_ids(item, item)
        self._index_titles(item, item.keys + item.aliases)
        for part in item.parts:
            self._by_part[part, item.year].append(item)
            self._by_part[part, _ANY_YEAR].append(item)

    def _index_ids(self, item: Record, row: Record) -> None:
        for fact in row.ids:
            if item not in self._by_id[fact][:MOST_CANDIDATES]:
                self._by_id[fact].append(item)

    def _index_titles(self, item: Record, keys: list[str]) -> None:
        for key in keys:
            self._by_title[key, item.year].append(item)
            self._by_title[key, _ANY_YEAR].append(item)

    def exact(self, row: Record) -> list[Record]:
        """Find the items with one of the row's ids, or else with its title and year."""
        for fact in row.ids:
            found = self._by_id.get(fact, [])[:MOST_CANDIDATES]
            if found := [item for item in found if fact[0] == "imdb" or _same_imdb(item, row)]:
                return found
        return [] if row.year is None else self._titled(row, [row.year])

    def near(self, row: Record) -> list[Record]:
        """Find the items that differ by a "The", a year, a subtitle or prefix, or no year."""
        if row.year is None:
            return self._titled(row, [_ANY_YEAR]) or self._with_other_article(row, _ANY_YEAR)
        return (
            self._with_other_article(row, row.year)
            or self._titled(row, [row.year - 1, row.year + 1])
            or self._shortened(row)
            or self._titled(row, [None])
        )

    def _with_other_article(self, row: Record, year: int) -> list[Record]:
        if ((key := toggle_article(row.keys[0])), year) not in self._by_title:
            return []
        return self._titled(replace(row, keys=[key], aliases=[]), [year])

    def _shortened(self, row: Record) -> list[Record]:
        """Find the items of the row's year where one whole title is a part of the other."""
        longer = (self._by_part.get((key.removeprefix(ARTICLE), row.year), []) for key in row.keys)
        keys = (key for part in row.parts for key in (part, ARTICLE + part))
        shorter = (self._by_title.get((key, row.year), []) for key in keys)
        return _compatible(row, chain(longer, shorter))

    def _titled(self, row: Record, years: list[int | None]) -> list[Record]:
        # With no year to confirm them, brackets hold "U.S." as often as another title.
        keys = row.keys[:1] if row.year is None else row.keys + row.aliases
        lists = [
            some for key in keys for year in years if (some := self._by_title.get((key, year)))
        ]
        if not lists:
            return []
        found = _compatible(row, lists)
        if same := [item for item in found if not set(item.keys).isdisjoint(row.keys)]:
            return same
        # Two titles that share only their brackets, such as (Hindi), are not one.
        return [
            item for item in found if {*item.keys} & {*row.aliases} or {*item.aliases} & {*row.keys}
        ]

    def match(self, rows: Sequence[Record]) -> Iterator[Match]:
        """Match one source's rows.

        The caller adds or merges each row before asking for the next.
        """
        namesakes: dict[tuple[str, int | None], list[Record]] = defaultdict(list)
        for row in rows:
            namesakes[row.keys[0], row.year].append(row)

        def is_certain(row: Record, found: list[Record]) -> bool:
            """Two items of one source with one title and year cannot both be the one found."""
            others = namesakes[row.keys[0], row.year][:MOST_CANDIDATES]
            rivals = (other for other in others if other is not row and _differ(row, other))
            return len(found) == 1 and all(
                (self.exact(rival) or self.near(rival)) != found for rival in rivals
            )

        claimed, loose = set(), []
        for row in rows:
            if found := self.exact(row):
                claimed.update(found)
                yield Match(row, found, is_certain(row, found), [])
            else:
                loose.append(row)
        # A source that lists Heat (1995) and Heat (1996) means two films.
        near = {
            row: [item for item in self.near(row) if item not in claimed]
            for row in loose
            if row.year is not None
        }
        unknown = [
            row for row in loose if not near.get(row, self._by_title.get((row.keys[0], _ANY_YEAR)))
        ]
        nearest = self._find_nearest(unknown, claimed)
        for row, similar in nearest.items():
            near[row] = [item for item, likelihood in similar if likelihood == Likelihood.SAME]
        claimants: dict[Record, set[tuple[str, int | None]]] = defaultdict(set)
        for row, found in near.items():
            for item in found:
                claimants[item].add((row.keys[0], row.year))
        for row in loose:
            if found := self.exact(row) or (self.near(row) if row.year is None else []):
                yield Match(row, found, is_certain(row, found), [])
            elif found := near.get(row, []):
                yield Match(
                    row, found, is_certain(row, found) and len(claimants[found[0]]) == 1, []
                )
            else:
                yield Match(row, [], False, nearest.get(row, []))

    def _loosely_dated(self, row: Record) -> list[Record]:
        """Find namesakes two years off, or for a row with no year, longer forms of its title."""
        if row.year is not None:  # a festival may show a film years before its release
            found = self._titled(row, [row.year - 2, row.year + 2])
        else:
            longer = self._by_part.get((row.keys[0].removeprefix(ARTICLE), _ANY_YEAR), [])
            found = [] if row.facts.get("kind") == "series" else _compatible(row, [longer])
        return [item for item in found if item.id not in self._added]

    def _find_nearest(self, rows: list[Record], claimed: set[Record]) -> dict[Record, Nearest]:
        """Find the catalogue's similar items, other than those that the source has exactly."""
        found = find_nearest(self._catalogue, rows) if rows else {}
        for row in rows:
            if doubts := self._loosely_dated(row):
                similar = found.get(row, [])
                same = [near for near in similar if near[1] == Likelihood.SAME]
                found[row] = same or [(item, Likelihood.DOUBTFUL) for item in doubts]
        for item, _ in chain(*found.values()):
            if item.id not in self.items:
                self._insert(item)
        return {
            row: [
                (item, how) for near, how in similar if (item := self.items[near.id]) not in claimed
            ]
            for row, similar in found.items()
        }


def _compatible(row: Record, lists: Iterable[list[Record]]) -> list[Record]:
    found = dict.fromkeys(item for some in lists for item in islice(some, MOST_CANDIDATES))
    return [item for item in found if item.is_compatible(row)]


def _differ(row: Record, other: Record) -> bool:
    return not row.is_compatible(other) and set(row.ids).isdisjoint(other.ids)


def _same_imdb(item: Record, row: Record) -> bool:
    return len({facts["imdb"] for facts in (item.facts, row.facts) if "imdb" in facts}) < 2
