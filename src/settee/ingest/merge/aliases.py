"""The alias file: rows that fit several items, and the user's answers."""

from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from settee.catalogue.matching import Item, described
from settee.ingest.formats.delimited import text_page
from settee.ingest.formats.files import File
from settee.ingest.options import ReadOptions
from settee.ingest.values.sheet import Sheet
from settee.ingest.writing import csv_text
from settee.support.errors import SetteeError, quoted
from settee.support.files import StrPath, new_file

NEW, SKIP = "new", "skip"
_COLUMNS = dict.fromkeys(("title", "year", "item", "candidates", "source"), pl.String)
_SHOWN = 5


@dataclass
class Aliases:
    path: Path | None = None
    rows: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=_COLUMNS))
    is_ours: bool = True  # any other file of titles and items is read, but never written
    _answers: dict[tuple[str, int | None], str | None] = field(default_factory=dict)
    _doubts: dict[tuple[str, int | None], tuple[Item, str, str]] = field(default_factory=dict)

    @classmethod
    def at(cls, path: StrPath | None) -> "Aliases":
        """The file's answers, or none if it is not there yet."""
        if path is None or not Path(path).exists():
            return cls(None if path is None else Path(path))
        page = text_page(File.at(Path(path)), ReadOptions())
        sheet = Sheet(page, 0, ReadOptions()) if page.top else None
        if sheet is None or not all(name in sheet for name in ("title", "item")):
            raise SetteeError(f"{path} is not an alias file: that has the columns title and item.")
        own = [heading for heading, key in zip(sheet.headings, sheet.keys, strict=True) if key]
        names = [*_COLUMNS, *(name for name in own if name.strip().lower() not in _COLUMNS)]
        rows = pl.DataFrame({name: sheet.text(name) for name in names})
        titled = rows.drop_nulls("title")
        listed = described(titled.select("title", "year", item="title"))
        answers = dict(zip(map(_key, listed), titled["item"], strict=True))
        return cls(Path(path), rows, "candidates" in sheet, answers)

    def answer(self, row: Item) -> str | None:
        return self._answers.get(_key(row))

    def ask(self, row: Item, candidates: list[Item], source: str) -> None:
        shown = (c.label if c.id == c.label else f"{c.id} = {c.label}" for c in candidates)
        self._doubts.setdefault(_key(row), (row, " | ".join(shown), source))

    def notes(self) -> list[str]:
        if not self._doubts:
            return []
        doubts = list(self._doubts.values())
        listed = [
            f"  {quoted(row.label)} could be {options}" for row, options, _ in doubts[:_SHOWN]
        ]
        more = [f"  and {len(doubts) - _SHOWN:,} more"] if len(doubts) > _SHOWN else []
        advice = (
            f"In {self.path}, write an id, {NEW} or {SKIP} under item"
            f"{'' if self.is_ours else ', in a new row for each title'}. Then run this again."
            if self.path
            else 'Pass aliases="aliases.csv" to have them listed in a file that takes your answers.'
        )
        return ["\n".join(["Ambiguous titles were left out:", *listed, *more, advice])]

    def with_doubts(self) -> pl.DataFrame:
        """The file as it was, and a row for each new doubt."""
        new = [
            (row.title, row.year and str(row.year), None, options, source)
            for key, (row, options, source) in self._doubts.items()
            if key not in self._answers and self.is_ours
        ]
        return pl.concat([self.rows, pl.DataFrame(new, _COLUMNS, orient="row")], how="diagonal")

    def save(self) -> list[str]:
        """List the new doubts in the file. Gives a note if that cannot be done."""
        if self.path and len(rows := self.with_doubts()) > len(self.rows):
            try:
                with new_file(self.path, lambda _: self.is_ours) as scratch:
                    scratch.write_bytes(csv_text(rows).encode())
            except OSError as error:
                return [
                    f"{self.path} cannot be written ({error.strerror}). --aliases names another."
                ]
        return []


def _key(row: Item) -> tuple[str, int | None]:
    return row.own[0], row.year
