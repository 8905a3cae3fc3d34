"""Where a grid's header is, and which way the grid runs."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import dropwhile

import polars as pl

from settee.catalogue.ages import AGE_COLUMNS
from settee.data import Tables
from settee.ingest.formats.table import LINE, TOP_ROWS, RawTable
from settee.ingest.options import settle
from settee.ingest.schema.margins import ABOUT_ITEMS, is_margin
from settee.ingest.schema.tidy import SPELLINGS
from settee.ingest.schema.validation import TOP_MARK
from settee.ingest.values import cells
from settee.ingest.values.sheet import Sheet
from settee.support.errors import SetteeError, quoted

_CORNERS = {
    "people": {*SPELLINGS["person"], "people", "names", "members", "users", "yourname", "player"},
    "items": {*SPELLINGS["item"], "items", "films", "movies", "titles", "books", "games", "option"},
}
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
    leading = list(dropwhile(lambda cell: is_margin(cell[1]), filled))
    ends = leading[:1] + (filled[-1:] if row and row[0].strip() else [])
    found = ((place, side) for place, key in ends for side in _CORNERS if key in _CORNERS[side])
    return next(found, None) if len(filled) > 1 else None


def rated_columns(
    page: RawTable, header: int, taken: Collection[int], top: float = math.inf
) -> int:
    """How many columns, other than those `taken`, look like somebody's ratings up to `top`."""
    names, rows = page.top[header], page.top[header + 1 :]
    if page.exact:  # a frame's top is only its header
        first = page.below(header).drop(LINE).head(TOP_ROWS)
        rows = [[str(cell) for cell in row] for row in first.rows()]
    free = [p for p, name in enumerate(names) if p not in taken and not is_margin(cells.key(name))]
    columns = (filter(_NUMBER.fullmatch, ("".join(row[p : p + 1]) for row in rows)) for p in free)
    return sum(any(float(cell.replace(",", ".")) <= top for cell in some) for some in columns)


def header_of(page: RawTable) -> int:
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


def side_of(sheet: Sheet, used: list[int], headings: pl.Series, known: Known) -> tuple[int, str]:
    """The place of the column of names, and whether they are people or items."""
    if len(used) < 2:
        raise SetteeError(
            f"{sheet.page.name} is neither a grid of ratings, a known export, nor a table with "
            f"a header such as person, item, rating. It has {quoted(', '.join(sheet.headings))}."
        )
    side, down = corner(sheet.headings) or (used[0], None)
    if down is None and sheet.raw(side).dtype.is_numeric() and not is_margin(sheet.keys[side]):
        raise SetteeError(
            f"{sheet.page.name} is not a table of person, item, rating. As a grid, it needs a "
            "column of names headed Person or Item, or a pandas index."
        )
    if down == "people" and _names_items(sheet, side, headings, known):
        down = "items"
    return side, sheet.options.rows or down or _rows_by_names(sheet, side, headings, known)


def is_grid_beside_a_rating(sheet: Sheet, known: Known) -> bool:
    """Whether a table with a Rating column is a grid, not a list whose person is missing."""
    if sheet.options.rows:
        return True
    if (found := corner(sheet.headings)) is None:
        return False
    side, down = found
    top = sheet.scale.high if sheet.scale else TOP_MARK
    free = (p for p, key in enumerate(sheet.keys) if p != side and not is_margin(key))
    marks = sum((sheet.numbers(place, strict=False) <= top).any() for place in free)
    is_items = down == "items" or _names_items(sheet, side, pl.Series(sheet.headings), known)
    return is_items and marks > 1


def _names_items(sheet: Sheet, side: int, headings: pl.Series, known: Known) -> bool:
    """Films have names too, and a Year or a Genre beside them says that these are theirs."""
    if sheet.keys[side] not in ("name", "names") or "age" in sheet:
        return False

    def describes(place: int) -> bool:
        """Not as a pupil's class or year does, nor the marks of a film called Director."""
        key, numbers = sheet.keys[place], sheet.numbers(place, strict=False)
        is_large = (numbers > (1000 if key == "year" else TOP_MARK)).any()
        return key != "class" and (
            is_large or not numbers.count() or ABOUT_ITEMS[key] in AGE_COLUMNS
        )

    if not any(describes(place) for place, key in enumerate(sheet.keys) if key in ABOUT_ITEMS):
        return False
    down, across = sheet.text(side), headings[side + 1 :]
    return known.fit(down, across) <= known.fit(across, down)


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
