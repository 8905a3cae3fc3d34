"""A grid of ratings, with people across or down."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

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
    r"|emailaddress|imdb|imdbrating|(picked|chosen|suggested|hosted)by)"
)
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
            int(names.is_in(pl.concat([met.cast(pl.String) for met in known]).implode()).sum())
            for names, known in ((people, self.people), (items, self.items))
            if known
        )


def corner(row: list[str]) -> tuple[int, str] | None:
    """The place of the cell that says what runs down, and what it says."""
    filled = [(place, cells.key(cell)) for place, cell in enumerate(row) if cell.strip()]
    for place, key in filled[:-1]:
        for side, words in _CORNERS.items():
            if key in words:
                return place, side
        if key not in ("", "no", "nr", "week", "month", "year") and not _ASIDES.fullmatch(key):
            break
    return None


def is_aside(key: str) -> bool:
    return key in _ABOUT_ITEMS or _ASIDES.fullmatch(key) is not None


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
    used = [
        place
        for place, heading in enumerate(sheet.headings)
        if heading.strip() or sheet.text(place).count()
    ]
    if len(used) < 2:
        raise SetteeError(
            f"{sheet.page.name} is neither a grid of ratings, a known export, nor a table with "
            f"a header such as person, item, rating. It has {quoted(', '.join(sheet.headings))}."
        )
    side, down = corner(sheet.headings) or (used[0], None)
    headings = pl.Series(sheet.headings, dtype=pl.String)
    headings = headings if sheet.page.exact else cells.tidied(headings)
    if down is None and sheet.page.exact and sheet.raw(side).dtype.is_float():
        raise SetteeError(f"{sheet.page.name} needs names in its first column, or as its index.")
    down = sheet.options.rows or down or _rows_by_names(sheet, side, headings[side + 1 :], known)
    about = {
        _ABOUT_ITEMS[sheet.keys[place]]: place
        for place in used
        if down == "items" and sheet.keys[place] in _ABOUT_ITEMS
    }
    others = [place for place in used if place != side and place not in about.values()]
    is_summary = cells.is_summary(headings)
    asides = [
        place
        for place in others
        if place < side or is_summary[place] or _ASIDES.fullmatch(sheet.keys[place])
    ]
    raters = [place for place in others if place not in asides]
    raters = [place for place in raters if headings[place] or _has_numbers(sheet, place)]
    if asides:
        sheet.note(f"not read as ratings: {quoted(', '.join(sheet.headings[p] for p in asides))}.")
    summaries = cells.is_summary(sheet.text(side))
    if summaries.any():
        sheet.note(f"not read as ratings: {quoted(', '.join(sheet.text(side).filter(summaries)))}.")
    sheet.skip(summaries, "a total or an average")
    unnamed = sheet.text(side).is_null()
    for place in raters:
        if headings[place] is None:
            raise sheet.error(0, place, "the column has no name in the header.")
        if unnamed.any():
            rated = sheet.numbers(place, strict=False).is_not_null()
            sheet.refuse(unnamed & rated, side, "is empty. Name the row, or delete it.")
    sheet.skip(sheet.text(side).is_null(), "no name")

    labels = pl.DataFrame({"item": sheet.text(side)}).with_columns(
        **{name: described(sheet, place, name) for name, place in about.items()}
    )
    labels = with_namesakes_apart(labels)
    across = headings.gather(raters)
    if across.is_duplicated().any():
        twice = quoted(across.filter(across.is_duplicated())[0])
        raise SetteeError(f"{sheet.page.name} has two columns named {twice}. Rename one.")
    ratings = grid_cells(sheet, {place: sheet.ratings(place) for place in raters}, labels["item"])
    ratings = ratings.with_columns(across=headings.gather(ratings["place"]))
    if down == "people":
        ratings = ratings.sort("row", maintain_order=True)
        return _tables(sheet, ratings, ("down", "across"), labels["item"], across.to_frame("item"))
    return _tables(sheet, ratings, ("across", "down"), across, labels)


def grid_cells(sheet: Sheet, columns: dict[int, pl.Series], down: pl.Series) -> pl.DataFrame:
    """The rated cells, column by column. The sheet's report now counts cells."""
    rows = pl.DataFrame({"down": down}).with_row_index("row")
    parts = [rows.with_columns(place=place, rating=values) for place, values in columns.items()]
    empty = rows.clear().with_columns(place=pl.lit(0), rating=pl.lit(None, pl.Float64))
    rated = pl.concat([empty, *(part.drop_nulls("rating") for part in parts)])
    filled = sum(sheet.text(place).count() for place in columns)
    report = ReadReport.of(sheet.page.name, filled).skip("not rated", filled - len(rated))
    sheet.report = report.note(*sheet.report.notes)
    return rated


def _tables(
    sheet: Sheet,
    ratings: pl.DataFrame,
    sides: tuple[str, str],
    people: pl.Series,
    items: pl.DataFrame,
) -> Tables:
    frames = {
        "ratings": ratings.select(person=sides[0], item=sides[1], rating="rating"),
        "people": people.unique(maintain_order=True).to_frame("person"),
        "items": items.unique(maintain_order=True),
    }
    return Tables(frames, sheet.report)


def _has_numbers(sheet: Sheet, place: int) -> bool:
    return sheet.numbers(place, strict=False).count() > 0


def _rows_by_names(sheet: Sheet, side: int, across: pl.Series, known: Known) -> str:
    down = sheet.text(side)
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
