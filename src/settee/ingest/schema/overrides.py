"""Matches the `columns` and `ignore` options to the columns of one table."""

from dataclasses import dataclass, field

from settee.ingest.formats.table import Header, RawTable
from settee.ingest.options import ReadOptions
from settee.ingest.schema import headings
from settee.ingest.values.cells import is_number, key
from settee.support.errors import SetteeError, unknown

IGNORED, ATTRIBUTE = "ignored", "attribute"
_CANONICAL = {key(role): role for table in headings.REQUIRED for role in headings.roles_of(table)}
_CANONICAL |= dict.fromkeys(("", "ignore", "ignored", "skip"), IGNORED) | {ATTRIBUTE: ATTRIBUTE}
_SYNONYMS = {word: role for role, words in reversed(headings.SPELLINGS.items()) for word in words}
_SYNONYMS |= {"people": "person", "items": "item", "films": "item", "movies": "item"}


@dataclass
class Overrides:
    """The header as the user corrected it, and the roles that they gave to its columns."""

    header: Header
    roles: dict[int, str] = field(default_factory=dict)
    used: set[object] = field(default_factory=set)

    @property
    def keys(self) -> list[str]:
        """The heading keys, in which a given role replaces the heading and any rival of it."""
        taken = set(self.roles.values())
        own = (
            "" if _CANONICAL.get(k := key(name)) in taken else k for name in self.header.headings
        )
        given = {
            n: "" if role in (IGNORED, ATTRIBUTE) else key(role) for n, role in self.roles.items()
        }
        return [given.get(position, own_key) for position, own_key in enumerate(own)]

    def having(self, *roles: str) -> list[int]:
        return [position for position, role in self.roles.items() if role in roles]


def match_overrides(
    table: RawTable, header: Header, options: ReadOptions, kind: str | None
) -> Overrides:
    """`kind` is the tidy table expected, if any. The options may be meant for another file."""
    keys = [key(heading) for heading in header.headings]
    kind = kind or headings.table_of(keys)
    # A catalogue or other complete table beside the ratings keeps the roles that it has.
    is_settled = kind not in (None, "ratings", "people") and headings.fits(keys, str(kind))
    settled = headings.find_columns(keys, str(kind)) if is_settled else {}
    found = Overrides(header)
    if options.order:
        found = _match_order(table, header, options.order, kind if is_settled else None)
    for pair in options.pairs:
        if (match := _match_pair(header, pair)) is None:
            continue
        position, role = match
        is_foreign = is_settled and role not in (*headings.roles_of(str(kind)), IGNORED)
        if not is_foreign and (role not in settled or keys[settled[role]] == "id"):
            found.roles[position] = role
            found.used.add(pair)
    for name in options.ignore:
        for position in find_headings(found.header, name):
            found.roles[position] = IGNORED
            found.used.add(name)
    return found


def find_headings(header: Header, name: str) -> list[int]:
    """Find the columns with this heading, else the one with this number, counting from 1."""
    for spell in (str.strip, lambda text: key(text) or text):
        if found := [
            n for n, heading in enumerate(header.headings) if spell(heading) == spell(name)
        ]:
            return found
    return [int(name) - 1] if name.isdecimal() and 0 < int(name) <= len(header.headings) else []


def find_role(name: str) -> str | None:
    return _CANONICAL.get(key(name)) or _SYNONYMS.get(key(name))


def _match_pair(header: Header, pair: tuple[str, str]) -> tuple[int, str] | None:
    """Read HEADING=ROLE or ROLE=HEADING. In Title=item and item=Title alike, item is the role."""
    if not any(map(find_role, pair)):
        word = pair[0] if find_headings(header, pair[1]) else pair[1]
        raise unknown("role", word, ["person", "item", "rating", "time", ATTRIBUTE, IGNORED])

    def rank(word: str) -> tuple[bool, bool]:
        return word.lower() not in ("person", "item", "rating"), key(word) not in _CANONICAL

    for heading, word in sorted((pair, pair[::-1]), key=lambda way: rank(way[1])):
        if (role := find_role(word)) and (positions := find_headings(header, heading)):
            return positions[0], role
        if rank(word) < rank(heading):
            break
    return None


def _match_order(
    table: RawTable, header: Header, order: tuple[str, ...], settled: str | None
) -> Overrides:
    """Read a list as the headings to keep, if it names only those; else as a new header."""
    keys, width = [key(heading) for heading in header.headings], len(header.headings)
    if all(key(name) and key(name) in keys for name in order) and not settled:
        others = {n: IGNORED for n in range(width) if keys[n] not in map(key, order)}
        return Overrides(header, others, {order})
    if settled and headings.table_of([key(name) for name in order]) != settled:
        return Overrides(header)
    if len(order) > width:
        raise SetteeError(f"--columns names {len(order)} columns, but {table.name} has {width}.")
    roles = [*map(find_role, order), *[IGNORED] * (width - len(order))]
    # With no known heading in it, a row that is no less numeric than the next one is data.
    numbers = [sum(map(is_number, row)) for row in table.top[header.row : header.row + 2]]
    is_data = (
        not table.header
        and not any(map(find_role, filter(None, keys)))
        and numbers[0] >= numbers[-1]
    )
    names = [*order, *[""] * (width - len(order))]
    if not is_data:
        names = [
            old if role else new
            for old, new, role in zip(header.headings, names, roles, strict=True)
        ]
    given = {position: role for position, role in enumerate(roles) if role}
    return Overrides(Header(header.row - is_data, names), given, {order})
