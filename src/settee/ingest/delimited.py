"""CSV and its relatives, as a page of cells."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, zip_longest

import polars as pl

from settee.data import ReadReport
from settee.ingest.files import File
from settee.ingest.options import Options
from settee.ingest.pages import LINE, TOP_ROWS, Page, check_cells, json_page
from settee.support.errors import SetteeError

LARGE = 2**20  # from here on, polars reads a plain UTF-8 file by itself
_HEAD, _SAMPLE = 2**18, 2**13
_UNIT = "\x1f"  # stands in for a separator of several characters
_END = "\ufdd0"  # a last line that only an open quote can swallow


@dataclass(frozen=True)
class Layout:
    """A text format known by its first line. `columns` stands in for a missing header."""

    line: str
    separator: str
    columns: tuple[str, ...] = ()
    quoted: bool = False


LAYOUTS: list[Layout] = []


def text_page(file: File, options: Options) -> Page:
    if (start := plain_start(file, options)) is None:
        return _decoded_page(file, options)

    def below(row: int) -> pl.DataFrame:
        try:
            return start.scan(row).collect()
        except pl.exceptions.PolarsError:  # the careful reader takes it, or names the line
            return _decoded_page(file, options).below(row)

    return Page(file.name, start.top, below)


@dataclass(frozen=True)
class _Dialect:
    separator: str
    layout: Layout | None = None

    @classmethod
    def of(cls, text: str) -> "_Dialect":
        sample = text[:_SAMPLE].replace("\0", "")
        lines = [line for line in sample.splitlines() if line.strip()]
        for layout in LAYOUTS:
            if lines and re.match(layout.line, lines[0]):
                return cls(layout.separator, layout)
        if stated := re.match(r'"?sep=([,;|\t])', sample):
            return cls(stated[1])
        from clevercsv import Sniffer

        whole_lines = "\n".join(lines[: -1 if len(text) > _SAMPLE else None] or lines)
        dialect = Sniffer().detect(whole_lines, delimiters=list(",;\t|")) if lines else None
        return cls(dialect.delimiter if dialect and dialect.delimiter else ",")

    @property
    def quoted(self) -> bool:
        return self.layout is None or self.layout.quoted

    @property
    def header(self) -> list[tuple[int, list[str]]]:
        return [(0, list(self.layout.columns))] if self.layout and self.layout.columns else []

    def rows(self, text: str, name: str) -> Iterator[tuple[int, list[str]]]:
        """Each row, with the line that it starts on."""
        yield from self.header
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

    def scan(self, row: int) -> pl.LazyFrame:
        source, separator = self.file.path or self.file.read(), self.dialect.separator
        if len(separator) > 1:
            source, separator = self.file.read().replace(separator.encode(), _UNIT.encode()), _UNIT
        first = self.rows[row + 1][0]
        cells = pl.scan_csv(
            source,
            has_header=False,
            skip_lines=first - 1,
            schema={str(place): pl.String() for place in range(len(self.rows[row][1]))},
            separator=separator,
            quote_char='"' if self.dialect.quoted else None,
            glob=False,
        )
        return cells.with_row_index(LINE, first)


def plain_start(file: File, options: Options) -> Start | None:
    if file.size < LARGE or options.encoding:
        return None
    text = file.read(_HEAD).rpartition(b"\n")[0].decode("utf-8-sig", "replace")
    if _is_json(text) or re.search(r'[\0\ufffd]|\r[^\n]|[,;\t|] +"', text):
        return None
    dialect = _Dialect.of(text)
    rows = list(islice(dialect.rows(text, file.name), TOP_ROWS + 1))
    return Start(file, dialect, rows) if len(rows) > TOP_ROWS else None


def _decoded_page(file: File, options: Options) -> Page:
    text, report = _decoded(file, options.encoding)
    if _is_json(text):
        return json_page(text, file.name)
    text = re.sub(r"(?m)^```\w*\r?$", "", text) if text.startswith("```") else text
    dialect = _Dialect.of(text)
    top = [row for _, row in islice(dialect.rows(text, file.name), TOP_ROWS)]

    def below(header: int) -> pl.DataFrame:
        *rows, (line, last) = dialect.rows(f"{text}\n{_END}", file.name)
        if last != [_END]:
            raise _open_quote(file.name, line)
        width, rows = len(top[header]), [row for row in rows[header + 1 :] if row[1]]
        check_cells(file.name, len(rows), width if len(rows) * width > file.size else 1)
        for line, row in rows:
            if len(row) > width and "".join(row[width:]).strip():
                raise SetteeError(
                    f"{file.name}, line {line}, column {width + 1}: the row has more cells than "
                    f"the header. Put quotes around a cell that holds {dialect.separator!r}."
                )
        columns = zip_longest(range(width), *(row[:width] for _, row in rows))
        cells = [pl.Series(str(place), column, pl.String) for place, *column in columns]
        return pl.DataFrame([pl.Series(LINE, [line for line, _ in rows], pl.UInt32), *cells])

    return Page(file.name, top, below, report=report)


def _decoded(file: File, encoding: str | None) -> tuple[str, ReadReport]:
    from charset_normalizer import from_bytes

    likely = [encoding] if encoding else ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
    matches = from_bytes(file.read(), cp_isolation=likely, threshold=1e9)
    if (best := matches.best()) is None:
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
