"""A grid of ratings, with people across or down."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from itertools import compress, dropwhile
from typing import Any

import numpy as np
import polars as pl

from settee.data import ReadReport, Tables, as_id
from settee.ingest import cells
from settee.ingest.options import Options, settle
from settee.ingest.pages import Page, as_text, frame_page
from settee.ingest.sheet import Sheet
from settee.ingest.tidy import SPELLINGS, described, with_namesakes_apart
from settee.support.errors import SetteeError, quoted

_CORNERS = {
    "people": {*SPELLINGS["person"], "people", "names", "members", "users", "yourname", "player"},
    "items": {*SPELLINGS["item"], "items", "films", "movies", "titles", "books", "games", "option"},
}
# Headings beside the raters' own. Those with a catalogue name are kept.
_ABOUT_ITEMS = {key: name for name in ("year", "genres", "runtime") for key in SPELLINGS[name]}
_ABOUT_ITEMS |= {"agelimit": "age_limit", "director": "director", "author": "author"}
_ASIDES = re.compile(
    r"(notes?|comments?|remarks?|timestamp|date|datewatched|watchedon|rank|ranking|link|url|email"
    r"|emailaddress|imdb|imdbrating|(picked|chosen|suggested|hosted)by|wheretowatch|streaming(on)?"
    r"|availableon|country|language|cast|starring|synopsis|description|poster|trailer)"
)
_TOP_MARK = 10
_NUMBER = re.compile(r"\s*[+-]?\d+([.,]\d+)?\s*")


class UnorientedError(SetteeError):
    """Nothing read so far says which way a grid runs."""


@dataclass
class Known:
    """The names met in arguments and in other files."""

    people: list[pl.Series] = field(default_factory=list)
    items: list[pl.Series] = field(default_factory=list)

    def learn(self, tables: Tables) -> Tables:
        for frame in tables.frames.values():
            self.people += [frame[name] for name in ("person",) if name in frame.columns]
            self.items += [frame[name] for name in ("item", "title") if name in frame.columns]
        return tables

    def fit(self, people: pl.Series, items: pl.Series) -> int:
        """How many of these names are known in these roles."""
        return sum(
            int(names.str.to_lowercase().is_in(_joined(known).str.to_lowercase().implode()).sum())
            for names, known in ((people, self.people), (items, self.items))
        )

    def respelled(self, people: pl.Series) -> pl.Series:
        """Headers ignore case, so ADA is the Ada who is known from elsewhere."""
        known = _joined(self.people)
        spellings = {name.casefold(): name for name in sorted(set(known) - set(people) - {None})}
        strangers = set(people) - set(known)
        return pl.Series(
            [spellings.get(p.casefold(), p) if p in strangers else p for p in people],
            dtype=pl.String,
        )


def _joined(columns: list[pl.Series]) -> pl.Series:
    return pl.concat(
        [pl.Series([], dtype=pl.String), *(c.unique().cast(pl.String) for c in columns)]
    )


def corner(row: list[str]) -> tuple[int, str] | None:
    """The place of the cell that says what runs down, and what it says."""
    filled = [(place, cells.key(cell)) for place, cell in enumerate(row) if cell.strip()]
    leading = list(dropwhile(lambda cell: _is_margin(cell[1]), filled))
    ends = leading[:1] + (filled[-1:] if row and row[0].strip() else [])
    found = ((place, side) for place, key in ends for side in _CORNERS if key in _CORNERS[side])
    return next(found, None) if len(filled) > 1 else None


def _is_margin(key: str) -> bool:
    return key in ("", "no", "nr", "index", "unnamed0", "week", "month") or is_aside(key)


def is_aside(key: str) -> bool:
    return key in _ABOUT_ITEMS or _ASIDES.fullmatch(key) is not None


def rated_columns(page: Page, header: int, taken: Collection[int]) -> int:
    """How many columns, other than those `taken`, look like somebody's ratings."""
    names, rows = page.top[header], page.top[header + 1 :]
    free = [p for p, name in enumerate(names) if p not in taken and not _is_margin(cells.key(name))]
    return sum(any(_NUMBER.fullmatch("".join(row[p : p + 1])) for row in rows) for p in free)


def header_of(page: Page) -> int:
    """The row of names: the fullest with a corner, else the fullest above the numbers."""
    filled = [[cell for cell in row if cell.strip()] for row in page.top]
    left = min((row.index(cell[0]) for row, cell in zip(page.top, filled, strict=True) if cell))
    widths = [sum(bool(cell.strip()) for cell in row[left + 1 :]) for row in page.top]
    wide = [row for row, width in enumerate(widths) if 2 * width > max(widths)] or [0]
    numeric = (row for row in wide if any(map(_NUMBER.fullmatch, page.top[row][left + 1 :])))
    first_numbers = next(numeric, len(widths))
    cornered = [row for row in wide if corner(page.top[row]) and row <= first_numbers]
    above = [row for row in wide if row < first_numbers]
    return max(cornered or above or wide, key=widths.__getitem__)


def read_grid(sheet: Sheet, known: Known) -> Tables:
    """Each filled cell counts as a row read."""
    headings = pl.Series(sheet.headings, dtype=pl.String)
    headings = headings if sheet.page.exact else cells.tidied(headings)
    used = [place for place, name in enumerate(headings) if name or sheet.text(place).count()]
    side, down = _side(sheet, used, headings, known)
    keys = {place: sheet.keys[place] for place in used if place != side}
    about = {
        _ABOUT_ITEMS[key]: p for p, key in keys.items() if key in _ABOUT_ITEMS and down == "items"
    }
    raters = _raters(sheet, [p for p in keys if p not in about.values()], side, headings)
    _skip_other_rows(sheet, side, raters)
    raters = _without_measures(sheet, raters)

    labels = pl.DataFrame({"item": sheet.ids(side).cast(pl.String)})
    labels = with_namesakes_apart(
        labels.with_columns(**{name: described(sheet, p, name) for name, p in about.items()})
    )
    if len(labels) > 3 and 3 * labels["item"].n_unique() <= 2 * len(labels):
        raise SetteeError(
            f"{sheet.page.name} repeats its names too often to be a grid. If it has a row for "
            "each rating, head its columns person, item, rating."
        )
    values, filled = sheet.ratings(raters), sheet.text(raters).count()
    rated = values.is_not_null().arg_true()
    column, row = rated // max(len(sheet), 1), rated % max(len(sheet), 1)
    if down == "items":
        people, items, person, item = headings.gather(raters), labels, column, row
    else:
        people, items, person, item = (
            labels["item"],
            headings.gather(raters).to_frame("item"),
            row,
            column,
        )
    people = known.respelled(people)
    ratings = pl.DataFrame({"person": person, "item": item, "rating": values.drop_nulls()})
    ratings = ratings.sort("person", maintain_order=True)
    frames = {
        "ratings": ratings.with_columns(
            person=people.gather(ratings["person"]), item=items["item"].gather(ratings["item"])
        ),
        "people": _distinct("person", people),
        "items": items.unique(maintain_order=True),
    }
    report = ReadReport.of(sheet.page.name, filled).skip("not rated", filled - len(rated))
    return Tables(frames, report.note(*sheet.report.notes))


def _side(sheet: Sheet, used: list[int], headings: pl.Series, known: Known) -> tuple[int, str]:
    """The place of the column of names, and whether they are people or items."""
    if len(used) < 2:
        raise SetteeError(
            f"{sheet.page.name} is neither a grid of ratings, a known export, nor a table with "
            f"a header such as person, item, rating. It has {quoted(', '.join(sheet.headings))}."
        )
    side, down = corner(sheet.headings) or (used[0], None)
    if down is None and sheet.raw(side).dtype.is_numeric() and not _is_margin(sheet.keys[side]):
        raise SetteeError(
            f"{sheet.page.name} is not a table of person, item, rating. As a grid, it needs a "
            "column of names headed Person or Item, or a pandas index."
        )
    return side, sheet.options.rows or down or _rows_by_names(sheet, side, headings, known)


def _raters(sheet: Sheet, places: list[int], side: int, headings: pl.Series) -> list[int]:
    """The columns that hold somebody's ratings, or some item's."""
    is_summary, raters, asides = cells.is_summary(headings).to_list(), [], []
    for place in places:
        key = sheet.keys[place]
        if is_summary[place] or _ASIDES.fullmatch(key) or (place < side and _is_margin(key)):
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


def _without_measures(sheet: Sheet, places: list[int]) -> list[int]:
    """Beside marks out of five or ten, a column of larger numbers is a length, a year or an age."""
    if not len(sheet) or (sheet.scale and sheet.scale.high > _TOP_MARK):
        return places
    values = sheet.numbers(places, strict=False).to_numpy().reshape(len(places), len(sheet))
    large, small = (values > _TOP_MARK).sum(axis=1), (values <= _TOP_MARK).sum(axis=1)
    is_measure = large > np.maximum(small, 1)
    if large[~is_measure].any() or np.count_nonzero(small[~is_measure]) < max(is_measure.sum(), 2):
        return places
    _note_unread(sheet, [sheet.headings[place].strip() for place in compress(places, is_measure)])
    return list(compress(places, ~is_measure))


def _skip_other_rows(sheet: Sheet, side: int, raters: list[int]) -> None:
    is_summary = cells.is_summary(sheet.text(side))
    _note_unread(sheet, sheet.text(side).filter(is_summary).to_list())
    sheet.skip(is_summary, "a total or an average")
    if (unnamed := sheet.text(side).is_null()).any():
        rated = sheet.numbers(raters, strict=False).is_not_null().arg_true() % len(sheet)
        is_rated = pl.int_range(len(sheet), eager=True).is_in(rated.cast(pl.Int64).implode())
        sheet.refuse(unnamed & is_rated, side, "is empty. Name the row, or delete it.")
        sheet.skip(unnamed, "no name")


def _note_unread(sheet: Sheet, names: list[str]) -> None:
    if any(names):
        sheet.note(f"not read as ratings: {quoted(', '.join(filter(None, names)))}.")


def _has_numbers(sheet: Sheet, place: int) -> bool:
    return sheet.numbers(place, strict=False).count() > 0


def _rows_by_names(sheet: Sheet, side: int, headings: pl.Series, known: Known) -> str:
    down, across = sheet.text(side), headings[side + 1 :]
    people, items = known.fit(down, across), known.fit(across, down)
    if people > 2 * items or items > 2 * people:
        return "people" if people > items else "items"
    raise UnorientedError(
        f"{sheet.page.name} does not say whether its rows are people or items. Write Person or "
        f"Item in its corner cell. Or: {settle('rows')} If it is not a grid, give it a header "
        "such as person, item, rating."
    )


def read_mapping(ratings: Mapping[Any, Any], name: str) -> Tables:
    """{person: {item: rating}}, where None or NaN is an empty cell."""
    for person, row in ratings.items():
        if not isinstance(row, Mapping):
            raise SetteeError(
                f"Give ratings as {{person: {{item: rating}}}}; {quoted(person)} has {quoted(row)}."
            )
    rows = [
        (as_id(person), as_id(item), as_text(rating))
        for person, row in ratings.items()
        for item, rating in row.items()
    ]
    frame = pl.DataFrame(rows, dict.fromkeys(("person", "item", "rating"), pl.String), orient="row")
    text = frame["rating"]
    values = Sheet(frame_page(frame, name), 0, Options()).numbers("rating", strict=False)
    for person, item, rating in frame.filter(
        values.is_null() & text.is_not_null() & (text != "") & ~cells.is_unrated(text)
    ).rows()[:1]:
        raise SetteeError(
            f"{quoted(person)} rates {quoted(item)} {quoted(rating)}, which is not a finite number."
        )
    rated = frame.with_columns(rating=values).drop_nulls("rating")
    frames = {
        "ratings": rated,
        "people": _distinct("person", [as_id(person) for person in ratings]),
        "items": _distinct("item", frame["item"]),
    }
    return Tables(
        frames, ReadReport.of(name, len(frame)).skip("not rated", len(frame) - len(rated))
    )


def _distinct(column: str, names: Collection[str] | pl.Series) -> pl.DataFrame:
    return pl.Series(column, names, pl.String).unique(maintain_order=True).to_frame()
