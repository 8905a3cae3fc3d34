"""`ReadOptions`: what the user says about a file, where its content is not enough."""

import codecs
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from settee.data import Scale
from settee.support.errors import SetteeError, check_choice, quoted
from settee.viewing.times import time_zone

_CHOICES = {
    "rows": ("people", "items"),
    "dates": ("day-first", "month-first", "year-first"),
    "decimal": ("point", "comma"),
}
COLUMNS_ADVICE = (
    "Say what its columns hold, in order, as in --columns person,item,rating, or by heading, as "
    'in --columns Film=item (in Python, columns={"Film": "item"}).'
)


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    rows: str | None = None
    dates: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    zone: str | None = None
    scale: Scale | None = None
    order: tuple[str, ...] = ()  # `columns` given as a list
    pairs: tuple[tuple[str, str], ...] = ()  # `columns` given as a heading and a role, either way
    ignore: tuple[str, ...] = ()
    people: tuple[str, ...] = ()  # known names, which show which way a grid runs
    items: tuple[str, ...] = ()
    imported: bool = False  # Settee wrote the file, so it was validated then

    def __post_init__(self) -> None:
        for option, choices in _CHOICES.items():
            if (value := getattr(self, option)) is not None:
                check_choice(f"value of {option}", value, choices)
        if self.zone is not None:
            time_zone(self.zone)
        try:
            codecs.lookup(self.encoding or "utf-8")
        except (LookupError, TypeError, ValueError):
            raise SetteeError(f"Unknown encoding {quoted(self.encoding)}.") from None


def parse_names(given: object) -> tuple[str, ...]:
    """Read a list, a single value, or text with commas."""
    if isinstance(given, str):
        given = given.split(",")
    values = given if isinstance(given, Iterable) else () if given is None else [given]
    return tuple("" if value is None else str(value).strip() for value in values)


def parse_columns(given: object) -> tuple[tuple[str, ...], tuple[tuple[str, str], ...]]:
    """Read `columns` as either a list in column order, or pairs.

    >>> parse_columns("item=Film, rating=Ada,Bo")
    ((), (('item', 'Film'), ('rating', 'Ada'), ('rating', 'Bo')))
    """
    pairs: list[tuple[str, str]] = []
    if isinstance(given, Mapping):
        for left, right in given.items():
            many = right if isinstance(right, list | tuple) else [right]
            pairs += [(str(left), name) for name in parse_names(many)]
        return (), tuple(pairs)
    if not any("=" in name for name in parse_names(given)):
        return parse_names(given), ()
    for name in parse_names(given):
        left, sign, right = map(str.strip, name.rpartition("="))
        if not (sign or pairs):
            raise SetteeError(f"Write {quoted(name)} in --columns as HEADING=ROLE, like the rest.")
        pairs.append((left if sign else pairs[-1][0], right))
    return (), tuple(pairs)


def advise(option: str, values: Sequence[str] = ()) -> str:
    """Word the advice that ends a message about an ambiguous file."""
    values = values or _CHOICES[option]
    flags = " or ".join(f"--{option} {value}" for value in values)
    return f'Pass {flags} (in Python, {option}="{values[0]}").'
