"""Parse certificates, such as PG-13, FSK 16 or AU-M, into minimum ages."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

ADULT = 18
# "Parental guidance" names no age, and covers both Frozen and Poltergeist.
_GUIDANCE, _GUIDANCE_AGE = "PG GP MPG TVPG", 8

# Labels that hold no number, or a misleading one. In any other, the number is the age.
_ANYWHERE = {
    0: "ALL ALLAGES AL G U UC TVG TVY E EC EVERYONE GENERAL P L LIVRE TP "
    "TOUSPUBLICS APTA ATP TE BTL AA 전체관람가 전체 OA",
    _GUIDANCE_AGE: _GUIDANCE,
    12: "UA",
    13: "T TEEN",
    17: "R TVMA M MATURE",
    ADULT: "NC17 X XXX A AO C D S ADULT ADULTS ADULTSONLY RC III 청소년관람불가",
}
# A letter that countries use differently counts as the strictest, unless its country is named.
_BY_COUNTRY = {
    "AU": {"C": 0, "M": 15, "MA": 15, "R": ADULT},
    "BR": {"ER": 0},
    "CA": {"C": 0, "R": ADULT},
    "DK": {"A": 0},
    "ES": {"A": 0, "T": 0},
    "FI": {"S": 0},
    "HK": {"I": 0, "IIA": 12, "IIB": 16},
    "IT": {"T": 0},
    "MX": {"A": 0, "B": 12},
    "NO": {"A": 0},
    "NZ": {"M": 16, "R": ADULT},
}
_BOARDS = {"ACB": "AU", "CHVRS": "CA", "ICAA": "ES", "MEKU": "FI", "OFLC": "NZ", "RTC": "MX"}
_AGES = {label: age for age, labels in _ANYWHERE.items() for label in labels.split()}
_UNRATED = {"", "NA", "NAN", "NONE", "NR", "NOTRATED", "UNRATED", "UR", "APPROVED", "PASSED", "TBC"}
_SYSTEM = re.compile(r"(?!TV|PG|NC|MA|UA)([A-Z]{2}(?=\s*[-/:])|[^:]+(?=:)|RATED\b)[-/:\s]*(.+)")
_BETWEEN_LABELS = re.compile(r"[|,;]| / ")


def parse_certificate(cell: str, for_children: bool = False) -> int | None:
    """The strictest age among a cell's labels, or None if unrated. An unknown label means 18.

    PG means 8, or 0 on an item that was made `for_children`.

    >>> [parse_certificate(cell) for cell in ("PG-13", "gb/15", "AU-C", "U|R", "Not Rated", "Q")]
    [13, 15, 0, 17, None, 18]
    """
    ages = [_parse_label(label, for_children) for label in split_labels(cell)]
    return max((ADULT if age is None else age for age in ages), default=None)


def find_unknown_labels(cell: str) -> list[str]:
    return [label for label in split_labels(cell) if _parse_label(label) is None]


def split_labels(cell: str) -> list[str]:
    """List a cell's labels, without those that mean "not rated"."""
    labels = map(str.strip, _BETWEEN_LABELS.split(cell))
    return [label for label in labels if _UNRATED.isdisjoint(_split_system(label)[1:])]


def qualify_label(system: str, label: str) -> str:
    """Put the country before a label if that changes its meaning, as in AU:C."""
    country = _country(system.upper())
    return f"{country}:{label}" if _squeeze(label) in _BY_COUNTRY.get(country, ()) else label


@lru_cache(2**12)
def _parse_label(label: str, for_children: bool = False) -> int | None:
    country, whole, bare = _split_system(label)
    if for_children and {whole, bare} & {*_GUIDANCE.split()}:
        return 0
    age = _BY_COUNTRY.get(country, {}).get(bare, _AGES.get(whole, _AGES.get(bare)))
    numbers = [int(number) for number in re.findall(r"(?<![0-9.])[0-9]{1,9}", label)]
    return max(numbers, default=None) if age is None else age


def _split_system(label: str) -> tuple[str, str, str]:
    """The country that a label names, and the label with that prefix and without."""
    match = _SYSTEM.fullmatch(label[:100].upper())
    system, bare = match.groups() if match else ("", label)
    return _country(system), _squeeze(label), _squeeze(bare)


def _country(system: str) -> str:
    return _BOARDS.get(system, system)


def _squeeze(label: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFC", label).upper())


def holds_certificates(heading_key: str, cells: Iterable[str]) -> bool:
    """Whether a column with a heading such as Rated holds labels such as PG, and not marks."""
    if heading_key not in ("rating", "rated", "classification"):
        return False
    labels = [label for cell in cells for label in split_labels(cell)]
    return any(map(str.isupper, labels)) and not find_unknown_labels("|".join(labels))
