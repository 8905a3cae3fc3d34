"""The alias file, which lists ambiguous titles and holds the user's answers."""

from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import polars as pl

from settee.catalogue.index import Record, TitleIndex
from settee.ingest.formats.delimited import read_text
from settee.ingest.formats.files import File
from settee.ingest.values.sheet import Sheet
from settee.ingest.writing import csv_text
from settee.support.errors import SetteeError, counted, quoted
from settee.support.files import StrPath, new_file

NEW, SKIP = "new", "skip"
_COLUMNS = dict.fromkeys(("title", "year", "item", "candidates", "source"), pl.String)
_SHOWN = 2


@dataclass
class Aliases:
    path: Path | None = None
    rows: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=_COLUMNS))
    is_ours: bool = True  # any other file of titles and items is read, but never written
    answers: dict[tuple[str, int | None], Record] = field(default_factory=dict)
    _ambiguous: dict[tuple[str, int | None], tuple[Record, str, str]] = field(default_factory=dict)

    @classmethod
    def at(cls, path: StrPath | None) -> "Aliases":
        """Read the file at `path`, which need not exist yet."""
        if path is None or not Path(path).exists():
            return cls(None if path is None else Path(path))
        page = read_text(File.at(Path(path)))
        sheet = Sheet(page) if page.candidate_headers() else None
        if sheet is None or not all(name in sheet for name in ("title", "item")):
            raise SetteeError(f"{path} is not an alias file: that has the columns title and item.")
        own = [heading for heading, key in zip(sheet.headings, sheet.keys, strict=True) if key]
        names = [*_COLUMNS, *(name for name in own if name.strip().lower() not in _COLUMNS)]
        rows = pl.DataFrame({name: sheet.text(name) for name in names})
        answered = rows.drop_nulls(["title", "item"])
        meant = TitleIndex(answered.select("item")).records()
        answers = dict(zip(_keys(answered), meant, strict=True))
        return cls(Path(path), rows, "candidates" in sheet, answers)

    def answer(self, row: Record) -> Record | None:
        """What the user wrote for this title, parsed as a title in turn."""
        return self.answers.get(_key(row))

    def ask(self, row: Record, candidates: str, source: str) -> None:
        """Record that `row` is ambiguous."""
        self._ambiguous.setdefault(_key(row), (row, candidates, source))

    def notes(self) -> list[str]:
        if not self._ambiguous:
            return []
        shown = islice(self._ambiguous.values(), _SHOWN)
        advice = (
            f"To settle them, write an id, {NEW} or {SKIP} under item in {self.path}"
            f"{'' if self.is_ours else ', in a new row for each title'}."
            if self.path
            else 'Pass aliases="aliases.csv" to have them listed in a file that takes your answers.'
        )
        lines = [
            f"In doubt: {counted(len(self._ambiguous), 'title')}. "
            "Whoever saw one is not offered what it could be.",
            *(f"{quoted(row.label)} could be {options}" for row, options, _ in shown),
            advice,
        ]
        return ["\n  ".join(lines)]

    def updated_rows(self) -> pl.DataFrame:
        """The file's rows, and one for each newly ambiguous title."""
        if not self._ambiguous:
            return self.rows
        listed = set(_keys(self.rows.drop_nulls("title")))
        new = [
            (row.title, row.year and str(row.year), None, options, source)
            for key, (row, options, source) in self._ambiguous.items()
            if key not in listed and self.is_ours
        ]
        return pl.concat([self.rows, pl.DataFrame(new, _COLUMNS, orient="row")], how="diagonal")

    def save(self) -> list[str]:
        """Add the newly ambiguous titles to the file. Returns a note if it cannot be written."""
        if self.path and len(rows := self.updated_rows()) > len(self.rows):
            try:
                with new_file(self.path, lambda _: self.is_ours) as scratch:
                    scratch.write_bytes(csv_text(rows).encode())
            except OSError as error:
                return [
                    f"{self.path} cannot be written ({error.strerror}). --aliases names another."
                ]
        return []


def _keys(rows: pl.DataFrame) -> list[tuple[str, int | None]]:
    return [_key(row) for row in TitleIndex(rows.select("title", "year", item="title")).records()]


def _key(row: Record) -> tuple[str, int | None]:
    return row.keys[0], row.year
