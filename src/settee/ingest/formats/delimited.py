"""CSV and its relatives, as a page of cells."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import dropwhile, islice, zip_longest

import numpy as np
import polars as pl

from settee.data import ReadReport
from settee.ingest.formats.files import File
from settee.ingest.formats.table import (
    ID,
    LINE,
    TOP_ROWS,
    DtypeHints,
    RawTable,
    check_cells,
    json_page,
)
from settee.ingest.options import ReadOptions
from settee.support.errors import SetteeError
from settee.support.threads import over_ranges

LARGE = 2**16  # from here on, polars reads a plain UTF-8 file by itself
_HEAD, _SAMPLE = 2**18, 2**13
_QUOTED = re.compile(r'(?<![^,;|\s])"(?:[^"]|"")*(?:"|\Z)')
_UNIT = "\x1f"  # stands in for a separator of several characters
_END = "\ufdd0"  # a last line that only an open quote can swallow


@dataclass(frozen=True)
class Layout:
    """A text format known by its first line. `columns` stands in for a missing header."""

    line: str
    separator: str
    columns: tuple[str, ...] = ()
    quoted: bool = False

    def is_row(self, line: str) -> bool:
        """As against a title above the rows."""
        return self.separator in line.strip(f" {self.separator}")


LAYOUTS: list[Layout] = []


def text_page(file: File, options: ReadOptions) -> RawTable:
    if (start := plain_start(file, options)) is None:
        return _decoded_page(file, options)

    def below(row: int) -> pl.DataFrame:
        try:
            return start.scan(row, {}).collect()
        except pl.exceptions.PolarsError:  # the careful reader takes it, or names the line
            return _decoded_page(file, options).below(row)

    def typed_below(row: int, hopes: DtypeHints) -> pl.DataFrame:
        hopes = {place: kind for place, kind in hopes.items() if start.holds(row, place, kind)}
        if ID in hopes.values() and start.has_padded_numbers():
            hopes = {place: kind for place, kind in hopes.items() if kind != ID}
        with suppress(pl.exceptions.PolarsError):
            return start.scan(row, hopes).collect()
        return below(row)

    return RawTable(
        file.name, start.top, below, typed_below=None if options.decimal else typed_below
    )


@dataclass(frozen=True)
class _Dialect:
    separator: str
    layout: Layout | None = None
    quoted: bool = True

    @classmethod
    def of(cls, text: str) -> "_Dialect":
        sample = text[:_SAMPLE].replace("\0", "")
        lines = [line for line in sample.splitlines() if line.strip()][:TOP_ROWS]
        for layout in LAYOUTS:
            first = next((line for line in lines if layout.is_row(line)), "")
            if re.match(layout.line, first):
                return cls(
                    layout.separator,
                    layout,
                    layout.quoted or (first.startswith('"') and len(layout.separator) == 1),
                )
        if stated := re.match(r'"?sep=([,;|\t])', sample):
            return cls(stated[1])
        from clevercsv import Sniffer

        # Free text in quotes, perhaps cut short by the sample, says nothing about the separator.
        lines = [line for line in _QUOTED.sub("x", sample).splitlines() if line.strip()]
        sample = "\n".join(lines[: -1 if len(text) > _SAMPLE else None][:TOP_ROWS] or lines)
        marks = [mark for mark in ",;\t|" if mark in sample]
        dialect = Sniffer().detect(sample, delimiters=marks) if marks else None
        return cls(dialect.delimiter if dialect and dialect.delimiter else ",")

    def rows(self, text: str, name: str) -> Iterator[tuple[int, list[str]]]:
        """Each row, with the line that it starts on."""
        rows = self._split(text, name)
        if (layout := self.layout) and layout.columns:
            yield 0, list(layout.columns)
            rows = dropwhile(lambda row: not layout.is_row(layout.separator.join(row[1])), rows)
        yield from rows

    def _split(self, text: str, name: str) -> Iterator[tuple[int, list[str]]]:
        lines = io.StringIO(text, newline=None)
        if not self.quoted:
            yield from enumerate((line.rstrip("\n").split(self.separator) for line in lines), 1)
            return
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
        line = 1
        try:
            for row in reader:
                yield line, row
                line = reader.line_num + 1
        except csv.Error:
            raise _open_quote(name, line) from None


@dataclass(frozen=True)
class Start:
    """The first rows of a large, plain UTF-8 file."""

    file: File
    dialect: _Dialect
    rows: list[tuple[int, list[str]]]

    @property
    def top(self) -> list[list[str]]:
        return [row for _, row in self.rows[:-1]]

    def holds(self, row: int, place: int, kind: pl.DataType) -> bool:
        """Whether a column starts with numbers of this type."""
        seen = ("".join(cells[place : place + 1]) for _, cells in self.rows[row + 1 :])
        number = "[0-9.]*" if kind.is_float() else "[0-9]{0,9}" if kind == ID else "[0-9]*"
        return all(re.fullmatch(number, cell) for cell in seen)

    def has_padded_numbers(self) -> bool:
        """Whether any cell may start like 007 or +7, and so not come back from a number."""
        path = self.file.path
        content = np.memmap(path, mode="r") if path else np.frombuffer(self.file.read(), np.uint8)
        marks = list(f'\n"{self.dialect.separator}'.encode())

        def found(start: int, stop: int) -> bool:
            piece = np.asarray(content[start : stop + 2])
            before, first = piece[:-2], piece[1:-1]
            is_digit = piece - ord("0") < 10
            padded = first == ord("0")
            padded |= first == ord("+")
            padded &= is_digit[2:] > is_digit[:-2]
            return bool(padded.any() and np.isin(before[padded], marks).any())

        return any(over_ranges(found, len(content), 2**19))

    def scan(self, row: int, hopes: DtypeHints) -> pl.LazyFrame:
        source, separator = self.file.path or self.file.read(), self.dialect.separator
        if len(separator) > 1:
            source, separator = self.file.read().replace(separator.encode(), _UNIT.encode()), _UNIT
        first = self.rows[row + 1][0]
        cells = pl.scan_csv(
            source,
            has_header=False,
            skip_lines=first - 1,
            schema={
                str(place): hopes.get(place, pl.String()) for place in range(len(self.top[row]))
            },
            separator=separator,
            quote_char='"' if self.dialect.quoted else None,
            glob=False,
        )
        return cells.with_row_index(LINE, first)


def plain_start(file: File, options: ReadOptions) -> Start | None:
    if file.size < LARGE or options.encoding:
        return None
    text = file.read(_HEAD).rpartition(b"\n")[0].decode("utf-8-sig", "replace")
    if _is_json(text) or re.search(r'[\0\ufffd]|\r[^\n]|[,;\t|] +"', text):
        return None
    dialect = _Dialect.of(text)
    rows = list(islice(dialect.rows(text, file.name), TOP_ROWS + 1))
    return Start(file, dialect, rows) if len(rows) > TOP_ROWS else None


def _decoded_page(file: File, options: ReadOptions) -> RawTable:
    text, report = _decoded(file, options.encoding)
    if _is_json(text) or (file.place.suffix.lower() == ".json" and text.strip()):
        return json_page(text, file.name)
    text = re.sub(r"(?m)^```\w*\r?$", "", text) if text.startswith("```") else text
    dialect = _Dialect.of(text)
    top = [row for _, row in islice(dialect.rows(text, file.name), TOP_ROWS)]

    def below(header: int) -> pl.DataFrame:
        *rows, (line, last) = dialect.rows(f"{text}\n{_END}", file.name)
        if last != [_END]:
            raise _open_quote(file.name, line)
        width, rows = len(top[header]), rows[header + 1 :]
        numbers = [rows[0][0] + place for place, (_, row) in enumerate(rows) if row]
        rows = [(line, row) for line, row in rows if row]
        check_cells(file.name, len(rows), width if len(rows) * width > file.size else 1)
        for line, row in rows:
            if len(row) > width and "".join(row[width:]).strip():
                raise SetteeError(
                    f"{file.name}, line {line}, column {width + 1}: the row has more cells than "
                    f"the header. Put quotes around a cell that holds {dialect.separator!r}."
                )
        columns = zip_longest(range(width), *(row[:width] for _, row in rows))
        cells = [pl.Series(str(place), column, pl.String) for place, *column in columns]
        return pl.DataFrame([pl.Series(LINE, numbers, pl.UInt32), *cells])

    return RawTable(file.name, top, below, report=report)


def _decoded(file: File, encoding: str | None) -> tuple[str, ReadReport]:
    from charset_normalizer import from_bytes

    likely = [encoding] if encoding else ["utf_8", "utf_16", "cp1252"]
    matches = from_bytes(file.read(), cp_isolation=likely, threshold=1e9)
    # Text that is valid UTF-8 is UTF-8, however odd it looks.
    best = min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset, default=None)
    if best is None:
        raise SetteeError(
            f"{file.name} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. "
            'Name its encoding with --encoding (in Python, encoding="cp1251").'
        )
    text, report = str(best).removeprefix("\ufeff"), ReadReport()
    if best.encoding == "cp1252" and not encoding and not text.isascii():
        report = report.note(f"{file.name} was read as Windows-1252; --encoding names another.")
    return text, report


def _is_json(text: str) -> bool:
    return re.match(r'\s*(\[\s*[\[{\]]|\{\s*["}])', text) is not None


def _open_quote(name: str, line: int) -> SetteeError:
    return SetteeError(
        f"{name}, line {line}: a quote opens here and is never closed, "
        f"or a cell is longer than {csv.field_size_limit():,} characters."
    )
