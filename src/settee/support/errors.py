"""Errors caused by input, with helpers that validate values and word the messages."""

from collections.abc import Callable, Collection, Iterable
from importlib import import_module
from itertools import islice
from numbers import Integral, Real
from types import ModuleType
from typing import TypeVar

T = TypeVar("T")

VACANT = "\0"  # the prefix of an erased id's placeholder; no real id starts with it
_FEW = 8
_LONGEST_QUOTE = 80


class SetteeError(ValueError):
    """The base of every error caused by input."""


class UnknownNameError(SetteeError):
    """A person, item, group, strategy or option that does not exist."""

    def __init__(self, message: str, kind: str = "", name: object = None) -> None:
        super().__init__(message)
        self.kind, self.name = kind, name


class WriteError(SetteeError, OSError):
    """Output cannot be written where it was asked for."""


class SetteeWarning(UserWarning):
    """Part of the work was left out because of its input, and the rest was done."""


def quoted(value: object) -> str:
    """A user's value, safe to print and short enough to read."""
    text = str(value)
    return repr(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "...")


def some_of(names: Collection[T], most: int = 3, show: Callable[[T], str] = quoted) -> str:
    """The first few names, and how many more there are.

    >>> some_of("abcde")
    "'a', 'b', 'c' and 2 more"
    """
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(show, islice(names, most))) + more


def counted(count: int, noun: str) -> str:
    """A number with its noun.

    >>> counted(1, "part"), counted(1200, "group")
    ('1 part', '1,200 groups')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def plain(name: str) -> str:
    """Normalise a name: ignore case, outer spaces, leading zeros and a trailing ".0".

    >>> plain(" 09488") == plain("9488.0")
    True
    """
    return name.strip().casefold().removesuffix(".0").lstrip("0")


def nearest(name: str, known: Iterable[str]) -> str | None:
    """The closest fuzzy match to `name`, if any is close enough to suggest."""
    from rapidfuzz import fuzz, process

    name = name[: 4 * _LONGEST_QUOTE]
    known = list(known)
    long = [each for each in known if len(each) > 3]  # a shorter one is part of many by chance
    for scorer, cutoff, choices in ((fuzz.ratio, 60, known), (fuzz.WRatio, 85, long)):
        if match := process.extractOne(
            name, choices, scorer=scorer, processor=plain, score_cutoff=cutoff
        ):
            return str(match[0])
    return None


def unknown(kind: str, name: object, known: Collection[str], most: int = _FEW) -> UnknownNameError:
    """The error for a name that is not among `known`, of which it may list up to `most`.

    >>> print(unknown("strategy", "boarda", ["borda", "copeland"]))
    Unknown strategy 'boarda'. Did you mean 'borda'?
    """
    known = [choice for choice in known if not choice.startswith(VACANT)]
    if (match := nearest(str(name), known)) is not None:
        hint = f" Did you mean {quoted(match)}?"
    elif 0 < len(known) <= most:
        hint = f" Choose from {', '.join(map(quoted, known))}."
    else:
        hint = ""
    return UnknownNameError(f"Unknown {kind} {quoted(name)}.{hint}", kind, name)


def check_choice(kind: str, name: object, known: Collection[str]) -> None:
    if not isinstance(name, str) or name not in known:
        raise unknown(kind, name, known)


def check_range(
    name: str, value: object, low: float, high: float = float("inf"), *, whole: bool = False
) -> None:
    """Refuse anything but a finite number from `low` to `high`."""
    kinds = (int, Integral) if whole else (float, int, Real)  # the plain ones are quick to check
    is_number = isinstance(value, kinds) and not isinstance(value, bool)
    if not (is_number and low <= value <= high and abs(value) != float("inf")):  # type: ignore[operator, arg-type]
        kind = "a whole number" if whole else "a number"
        span = f"of {low:,} or more" if high == float("inf") else f"from {low:,} to {high:,}"
        raise SetteeError(f"{name} must be {kind} {span}, not {quoted(value)}.")


def check_seed(seed: object) -> None:
    check_range("seed", seed, 0, 2**32 - 1, whole=True)


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or name the command that installs it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise SetteeError(
            f"This needs {module.partition('.')[0]}, from Settee's [{extra}] extra. "
            f'In your clone of Settee, run: pip install ".[{extra}]"'
        ) from error
