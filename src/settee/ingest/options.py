"""The options that settle what a file leaves ambiguous."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass

from settee.data import Scale
from settee.support.errors import SetteeError, check_choice, quoted
from settee.viewing.times import time_zone

_CHOICES = {
    "rows": ("people", "items"),
    "dates": ("day-first", "month-first", "year-first"),
    "decimal": ("point", "comma"),
}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    rows: str | None = None
    dates: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    zone: str | None = None
    scale: Scale | None = None
    imported: bool = False  # Settee wrote the file, so its doubts were settled then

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


def settle(option: str, values: Sequence[str] = ()) -> str:
    """The advice that ends a message about an ambiguous file. By default it offers every value."""
    values = values or _CHOICES[option]
    flags = " or ".join(f"--{option} {value}" for value in values)
    return f'Pass {flags} (in Python, {option}="{values[0]}").'
