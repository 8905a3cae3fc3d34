"""XMLTV guides, read as a stream. The reader never opens another file or address."""

import re
import unicodedata
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from html.entities import html5
from typing import IO, Any
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

import polars as pl

from settee.catalogue.certificates import qualify_label
from settee.data import SCHEMAS, ReadReport, Tables
from settee.support.errors import SetteeError, quoted
from settee.viewing.cleaning import describe_series

LARGEST_FILE = 4 * 2**30
LARGEST_ENTRY = 2**20  # one programme or channel, or what comes between two
DEEPEST = 32

_CHUNK = 2**16
_TIME = re.compile(
    r"(\d{4})(\d\d)?(\d\d)?(\d\d)?(\d\d)?(\d\d)?\s*(?:([+-]\d\d):?(\d\d)|([A-Z]+))?", re.ASCII
)
# Hours east of UTC. Names that mean several zones, such as IST and CST, are left out.
_ZONES = {
    **dict.fromkeys(["UTC", "UT", "GMT", "Z", "WET"], 0),
    **dict.fromkeys(["BST", "WEST", "CET", "MET"], 1),
    **dict.fromkeys(["CEST", "MEST", "EET"], 2),
    "EEST": 3,
    "EDT": -4,
    "EST": -5,
    "MDT": -6,
    "MST": -7,
    "PDT": -7,
    "PST": -8,
}
_ONE_EPISODE = re.compile(r"\b(episode/|movie/|EP\d|MV\d)")  # as in thetvdb.com and dd_progid
_ONE_SEASON = re.compile(r"(?i)S[a-z]*\.? ?\d+")
_MINUTES_IN = {"seconds": 1 / 60, "minutes": 1, "hours": 60}
_ROW = {
    **SCHEMAS["guide"],
    "genres": pl.String(),
    "year": pl.Int64(),
    "runtime": pl.Int64(),
    "age_limit": pl.String(),
    **dict.fromkeys(["imdb", "overview", "cast", "directors", "keywords"], pl.String()),
}


def read_xmltv(file: IO[bytes], name: str) -> Tables:
    """Read the `guide` and `items` tables. A programme's first title names its series."""
    rows: list[tuple[Any, ...]] = []
    batches = []
    count = 0

    def add(programme: Element) -> None:
        nonlocal count
        count += 1
        if (row := _row(programme)) is not None:
            rows.append(row)
        if len(rows) == 50_000:
            batches.append(pl.DataFrame(rows, _ROW, orient="row"))
            rows.clear()

    entities = _stream(file, name, add)
    listed = pl.concat([*batches, pl.DataFrame(rows, _ROW, orient="row")])
    report = (
        ReadReport.of(name, count)
        .skip("a programme whose time cannot be read", count - len(listed))
        .mend("an HTML entity, such as &nbsp;, that XML does not define", entities)
    )
    # A programme with no stop ends as the next starts. For the last one, only its length can say.
    is_last = pl.col("start") == pl.col("start").max().over("channel")
    by_length = pl.when(is_last).then(pl.col("start") + pl.duration(minutes="runtime"))
    guide = listed.with_columns(pl.col("end").fill_null(by_length)).select(*SCHEMAS["guide"])
    return Tables({"guide": guide, "items": describe_series(listed)}, report)


class _EntryParser:
    """An XML parser target that builds one child of the root at a time."""

    def __init__(self, add: Callable[[Element], None]) -> None:
        self._add = add
        self._builder = TreeBuilder()
        self._depth = 0
        self.bytes_held = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > DEEPEST:
            raise SetteeError(f"elements are nested more than {DEEPEST} deep")
        if self._depth > 1:
            self._builder.start(tag, attributes)
        elif tag != "tv":
            raise SetteeError(f"the root element is {quoted(tag)}, where XMLTV has 'tv'")

    def data(self, text: str) -> None:
        if self._depth > 1:
            self._builder.data(text)

    def end(self, tag: str) -> None:
        self._depth -= 1
        if self._depth:
            element = self._builder.end(tag)
        if self._depth == 1:
            self._builder, self.bytes_held = TreeBuilder(), 0
            if tag == "programme":
                self._add(element)


class _HtmlEntities(dict[str, str]):
    """Resolves the entities that guides copy from web pages, and counts them."""

    used = 0

    def __missing__(self, name: str) -> str:
        self.used += 1
        return html5[f"{name};"]


def _stream(file: IO[bytes], name: str, add: Callable[[Element], None]) -> int:
    """Pass each programme to `add`. Returns how many HTML entities were resolved."""
    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import XMLParser

    entries = _EntryParser(add)
    parser = XMLParser(target=entries)
    expat = parser.parser
    expat.specified_attributes = True  # a default from a DTD would be copied into every element
    expat.UseForeignDTD()  # never opened; unknown entities now reach `entity`, with no DOCTYPE too
    parser.entity = entities = _HtmlEntities()
    size = 0
    try:
        while chunk := file.read(_CHUNK):
            size += len(chunk)
            entries.bytes_held += len(chunk)
            if size > LARGEST_FILE:
                raise SetteeError(f"the file is over the limit of {LARGEST_FILE // 2**30} GB")
            if entries.bytes_held > LARGEST_ENTRY + _CHUNK:
                raise SetteeError(f"one entry is over the limit of {LARGEST_ENTRY // 2**20} MB")
            parser.feed(chunk)
        parser.close()
    except DefusedXmlException:
        raise SetteeError(
            f"{name}, line {expat.CurrentLineNumber}: the XML declares entities, which can hide "
            "other files or vast text and are not read. Remove the [...] part of its DOCTYPE."
        ) from None
    except SetteeError as error:
        raise SetteeError(f"{name}, line {expat.CurrentLineNumber}: {error}.") from None
    except (ParseError, ValueError, LookupError) as error:  # the last two: an unusable encoding
        raise SetteeError(f"{name} is not well-formed XML: {str(error)[:200]}.") from None
    return entities.used


def _row(programme: Element) -> tuple[Any, ...] | None:
    stop = programme.get("stop", "").strip()
    start, end = _time(programme.get("start", "")), _time(stop)
    if start is None or (stop and end is None):
        return None
    numbers = {
        number.get("system", "onscreen"): _text(number)
        for number in reversed(programme.findall("episode-num"))
    }
    year = re.match(r"[12]\d{3}", _text(programme.find("date")), re.ASCII)
    imdb = re.fullmatch(r"(?:title|series)/(tt\d+)", numbers.get("imdb.com", ""))
    certificates = (
        qualify_label(rating.get("system", ""), _text(rating))
        for rating in programme.findall("rating")
        if "advis" not in rating.get("system", "").lower()
    )
    return (
        _normalize(programme.get("channel", "")) or None,
        start,
        end,
        _episode(numbers) or _text(programme.find("sub-title")) or None,
        _text(programme.find("title")) or None,
        _list(programme, "category"),
        year and int(year[0]),
        _runtime(programme.find("length")),
        "|".join(certificates),
        imdb and imdb[1],
        _text(programme.find("desc")) or None,
        _list(programme, "credits/actor") + "|" + _list(programme, "credits/presenter"),
        _list(programme, "credits/director"),
        _list(programme, "keyword"),
    )


def _list(programme: Element, path: str) -> str:
    """Join these elements' own text. An actor's element may also hold the address of an image."""
    return "|".join(_normalize(element.text or "") for element in programme.findall(path))


def _text(element: Element | None) -> str:
    return "" if element is None else _normalize("".join(element.itertext()))


def _normalize(text: str) -> str:
    """Collapse spaces and compose accents, as is done to a log's cells, so that names match."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


@lru_cache(2**14)
def _time(text: str) -> datetime | None:
    """Parse YYYYMMDDhhmmss, or a prefix of it, with an optional zone (UTC by default)."""
    match = _TIME.fullmatch(text.strip())
    if not match:
        return None
    year, month, day, hour, minute, second, hours, minutes, zone = match.groups()
    try:
        east = int(hours) + int(hours[0] + minutes) / 60 if hours else _ZONES[zone or "UTC"]
        clock = (int(hour or 0), int(minute or 0), int(second or 0))
        moment = datetime(int(year), int(month or 1), int(day or 1), *clock, tzinfo=UTC)
        return moment - timedelta(hours=east)
    except (KeyError, ValueError, OverflowError):
        return None


def _episode(numbers: dict[str, str]) -> str | None:
    """Choose a number that is known to name one episode, not a season or a series.

    >>> _episode({"xmltv_ns": "0 . 12/13 . 0/3"}), _episode({"xmltv_ns": "4.."})
    ('S01E13 part 1', None)
    """
    pattern = r"(\d{0,9})(?:/\d*)?\.(\d{1,9})(?:/\d*)?(?:\.(\d{0,9})(?:/(\d*))?)?"
    if match := re.fullmatch(pattern, numbers.get("xmltv_ns", "").replace(" ", "")):
        season, episode, part, parts = match.groups()  # each counts from 0
        name = (f"S{int(season) + 1:02}" if season else "") + f"E{int(episode) + 1:02}"
        is_part = part and (int(part) or parts not in (None, "1"))
        return f"{name} part {int(part) + 1}" if is_part else name
    shown = numbers.get("onscreen") or numbers.get("SxxExx")
    if shown and not _ONE_SEASON.fullmatch(shown):
        return shown
    return next(filter(_ONE_EPISODE.search, numbers.values()), None)


def _runtime(length: Element | None) -> int | None:
    text = _text(length)
    if length is None or not re.fullmatch(r"\d{1,6}(\.\d{1,6})?", text):
        return None
    return round(float(text) * _MINUTES_IN.get(length.get("units", "minutes"), 0)) or None
