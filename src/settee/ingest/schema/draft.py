"""`Draft`: a table whose header is known, with the user's `columns` and `ignore` matched to it."""

from collections.abc import Collection
from functools import cached_property

from settee.ingest.formats.table import Header, RawTable
from settee.ingest.options import ReadOptions
from settee.ingest.schema import headings
from settee.ingest.values.cells import is_number, key
from settee.ingest.values.sheet import Sheet
from settee.support.errors import SetteeError, unknown

IGNORED, ATTRIBUTE = "ignored", "attribute"
MAIN_ROLES = ("person", "item", "rating")
_ROLES = {key(role): role for table in headings.REQUIRED for role in headings.roles_of(table)}
_ROLES |= dict.fromkeys(("", "ignore", "ignored", "skip"), IGNORED) | {ATTRIBUTE: ATTRIBUTE}
_SYNONYMS = {word: role for role, words in reversed(headings.SPELLINGS.items()) for word in words}
_SYNONYMS |= {"people": "person", "items": "item", "films": "item", "movies": "item"}


class Draft:
    """What inference starts from. `kind` is the tidy table expected, if any."""

    def __init__(
        self, table: RawTable, header: Header, options: ReadOptions, kind: str | None
    ) -> None:
        self.table, self.header, self.options, self.name = table, header, options, table.name
        self.roles: dict[int, str] = {}  # that the user gave, by position
        self.used: set[object] = set()  # the options that fit; others may be for another file
        own = list(map(key, header.headings))
        kind = kind or headings.table_of(own) or "ratings"
        # A catalogue or other complete table beside the ratings keeps the roles that it has.
        is_settled = kind not in ("ratings", "people") and headings.fits(own, kind)
        settled = headings.find_columns(own, kind) if is_settled else {}
        if options.order and (not settled or headings.fits(list(map(key, options.order)), kind)):
            self._match_order(options.order, own)
        for pair in options.pairs:
            if match := self._match_pair(pair):
                position, role = match
                if role not in settled or own[settled[role]] == "id":
                    self.roles[position] = role
                    self.used.add(pair)
        for name in options.ignore:
            for position in find_headings(self.header, name):
                self.roles[position] = IGNORED
                self.used.add(name)

    @cached_property
    def keys(self) -> list[str]:
        """The heading keys, in which a given role replaces the heading and any rival of it."""
        taken = set(self.roles.values())
        keys = ["" if _ROLES.get(own) in taken else own for own in map(key, self.header.headings)]
        for position, role in self.roles.items():
            keys[position] = "" if role in (IGNORED, ATTRIBUTE) else key(role)
        return keys

    @cached_property
    def sheet(self) -> Sheet:
        """All the rows. A large tidy table is inferred from `sample` alone."""
        return Sheet(self.table, self.header, self.options)

    def sample(self, position: int) -> list[str]:
        rows = self.table.top[self.header.row + 1 :]
        return [cell for row in rows if (cell := "".join(row[position : position + 1]).strip())]

    def heading(self, position: int) -> str:
        return self.header.headings[position].strip()

    def having(self, role: str) -> list[int]:
        return [position for position, given in self.roles.items() if given == role]

    def others(self, taken: Collection[int]) -> tuple[int, ...]:
        """List the columns that have a heading, except these."""
        return tuple(n for n in range(len(self.keys)) if n not in taken and self.heading(n))

    def _match_pair(self, pair: tuple[str, str]) -> tuple[int, str] | None:
        """Read HEADING=ROLE or ROLE=HEADING: in Title=item and item=Title, the role is item."""
        if not any(map(find_role, pair)):
            word = pair[0] if find_headings(self.header, pair[1]) else pair[1]
            raise unknown("role", word, [*MAIN_ROLES, "time", ATTRIBUTE, IGNORED])

        def rank(word: str) -> tuple[bool, ...]:
            return word.lower() not in MAIN_ROLES, key(word) not in _ROLES, not find_role(word)

        for heading, word in (pair, pair[::-1]):
            if rank(word) <= rank(heading) and (found := find_headings(self.header, heading)):
                return found[0], str(find_role(word))
        return None

    def _match_order(self, order: tuple[str, ...], own: list[str]) -> None:
        """Read a list as the headings to keep, if it names only those; else as a new header."""
        self.used.add(order)
        if all(key(name) and key(name) in own for name in order):
            self.roles = {n: IGNORED for n, name in enumerate(own) if name not in map(key, order)}
            return
        if len(order) > len(own):
            raise SetteeError(f"--columns names {len(order)} columns; {self.name} has {len(own)}.")
        names = [*order, *[""] * (len(own) - len(order))]
        self.roles = {n: role for n, name in enumerate(names) if (role := find_role(name))}
        # A first row is data if it has no known heading, and no fewer numbers than the next.
        row, old = self.header
        numbers = [sum(map(is_number, cells)) for cells in self.table.top[row : row + 2]]
        if self.table.header or any(map(find_role, filter(None, own))) or numbers[0] < numbers[-1]:
            self.header = Header(
                row, [old[n] if n in self.roles else names[n] for n in range(len(own))]
            )
        else:
            self.header = Header(row - 1, names)


def find_headings(header: Header, name: str) -> list[int]:
    """Find the columns with this heading, else the one with this number, counting from 1."""
    for spell in (str.strip, lambda text: key(text) or text):
        if found := [n for n, text in enumerate(header.headings) if spell(text) == spell(name)]:
            return found
    return [int(name) - 1] if name.isdecimal() and 0 < int(name) <= len(header.headings) else []


def find_role(word: str) -> str | None:
    return _ROLES.get(key(word)) or _SYNONYMS.get(key(word))
