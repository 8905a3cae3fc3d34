"""The rows and columns of a grid that hold no ratings."""

import re
from itertools import compress

import numpy as np
import polars as pl

from settee.catalogue.ages import AGE_COLUMNS
from settee.data import SCHEMAS
from settee.ingest.schema.repeats import DATES
from settee.ingest.schema.tidy import SPELLINGS
from settee.ingest.schema.totals import worked_out
from settee.ingest.schema.validation import TOP_MARK, most_slips
from settee.ingest.values import cells
from settee.ingest.values.sheet import Sheet
from settee.support.arrays import Floats
from settee.support.errors import SetteeError, quoted

# Headings beside the raters' own. Those with a catalogue name are kept.
ABOUT_ITEMS = {key: name for name in ("year", "genres", "runtime") for key in SPELLINGS[name]}
ABOUT_ITEMS |= {cells.key(name): name for name in (*AGE_COLUMNS, "director", "author")}
ABOUT_PEOPLE = {name: name for name in SCHEMAS["people"] if name != "person"}
_ASIDES = re.compile(
    rf"({'|'.join(DATES)}|notes?|comments?|remarks?"
    r"|rank|ranking|link|url|email"
    r"|emailaddress|imdb|imdbrating|(picked|chosen|suggested|hosted)by|wheretowatch|streaming(on)?"
    r"|availableon|country|language|cast|starring|synopsis|description|poster|trailer|rating)"
)
# These could be titles, but not people's names.
_NOT_A_NAME = re.compile(
    r"(min|max|numberof|noof)?players|playercount|play(ing)?time|age|finalscore|position|order|key"
    r"|legend|(week|month|meeting|session|round|evening)(no|nr|number)?"
)
# Ticks, times and percentages.
_NO_MARK = r"(?i)^(true|false|([\d/.-]{8,10} )?\d+:\d\d(:\d\d)?|\d+([.,]\d+)? ?%)$"
_SUMS_UP_PEOPLE = r"(?i)\b(total|average|avg|median)s?( (of|for|per|by) .*| \(.*\))?$"


def is_margin(key: str) -> bool:
    return key in ("", "no", "nr", "index", "unnamed0", "week", "month") or is_aside(key)


def is_aside(key: str) -> bool:
    return key in ABOUT_ITEMS or _ASIDES.fullmatch(key) is not None


def rated_places(
    sheet: Sheet, places: list[int], side: int, headings: pl.Series, down: str
) -> list[int]:
    """The columns that hold somebody's ratings, or some item's."""
    is_summary, raters, asides = _is_summary(headings, down == "items").to_list(), [], []
    for place in places:
        key = sheet.keys[place]
        is_fact = _ASIDES.fullmatch(key) or (down == "items" and _NOT_A_NAME.fullmatch(key))
        if is_summary[place] or is_fact or (place < side and is_margin(key)):
            asides.append(sheet.headings[place].strip())
        elif sheet.headings[place].strip():
            raters.append(place)
        elif _has_numbers(sheet, place):
            raise sheet.error(0, place, "the column has no name in the header.")
    _note_unread(sheet, asides)
    if (names := headings.gather(raters)).is_duplicated().any():
        twice = quoted(names.filter(names.is_duplicated())[0])
        raise SetteeError(f"{sheet.page.name} has two columns named {twice}. Rename one.")
    return raters


def without_ticks_and_times(sheet: Sheet, places: list[int]) -> list[int]:
    """Beside marks, a column of nothing but tick boxes, times or percentages is nobody's."""
    unmarked = np.flatnonzero(np.isnan(_columns(sheet, places)).all(axis=1))
    if len(unmarked) == len(places):
        return places
    texts = {places[column]: sheet.text(places[column]).drop_nulls() for column in unmarked}
    others = [p for p, text in texts.items() if len(text) and text.str.contains(_NO_MARK).all()]
    _note_unread(sheet, [sheet.headings[place].strip() for place in others])
    return [place for place in places if place not in others]


def without_measures(sheet: Sheet, places: list[int]) -> list[int]:
    """Beside marks out of five or ten, a column of larger numbers is a length, a year or an age."""
    if not len(sheet) or (sheet.scale and sheet.scale.high > TOP_MARK):
        return places
    values = _columns(sheet, places)
    large, small = (values > TOP_MARK).sum(axis=1), (values <= TOP_MARK).sum(axis=1)
    is_measure = large > np.maximum(small, 1)
    # Among many marks, a few large numbers are slips, which are refused later.
    slips = most_slips(small[~is_measure].sum())
    if large[~is_measure].sum() > slips or np.count_nonzero(small[~is_measure]) < max(
        is_measure.sum(), 2
    ):
        return places
    _note_unread(sheet, [sheet.headings[place].strip() for place in compress(places, is_measure)])
    return list(compress(places, ~is_measure))


def without_sums(sheet: Sheet, places: list[int]) -> list[int]:
    sums = [places[column] for column in worked_out(_columns(sheet, places))]
    _note_unread(sheet, [sheet.headings[place].strip() for place in sums])
    return [place for place in places if place not in sums]


def skip_other_rows(sheet: Sheet, side: int, raters: list[int], down: str) -> None:
    def skip(rows: pl.Series) -> None:
        _note_unread(sheet, sheet.text(side).filter(rows).to_list())
        sheet.skip(rows, "a total or an average")

    skip(_is_summary(sheet.text(side), down == "people"))
    skip(pl.int_range(len(sheet), eager=True).is_in(worked_out(_columns(sheet, raters).T)))
    if (unnamed := sheet.text(side).is_null()).any():
        rated = sheet.numbers(raters, strict=False).is_not_null().arg_true() % len(sheet)
        is_rated = pl.int_range(len(sheet), eager=True).is_in(rated.cast(pl.Int64).implode())
        sheet.refuse(unnamed & is_rated, side, "is empty. Name the row, or delete it.")
        sheet.skip(unnamed, "no name")


def _is_summary(labels: pl.Series, of_people: bool) -> pl.Series:
    is_summary = cells.is_summary(labels)
    if of_people:
        is_summary |= labels.str.contains(_SUMS_UP_PEOPLE).fill_null(False)
    return is_summary


def _columns(sheet: Sheet, places: list[int]) -> Floats:
    return sheet.numbers(places, strict=False).to_numpy().reshape(len(places), len(sheet))


def _note_unread(sheet: Sheet, names: list[str]) -> None:
    if any(names):
        sheet.note(f"not read as ratings: {quoted(', '.join(filter(None, names)))}.")


def _has_numbers(sheet: Sheet, place: int) -> bool:
    return sheet.numbers(place, strict=False).count() > 0
