"""CSV and its relatives as a `RawTable`: chardet decodes, CleverCSV sniffs, polars parses."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from settee.data import ReadReport
from settee.ingest.formats.files import File
from settee.ingest.formats.frames import read_json
from settee.ingest.formats.table import (
    ID,
    LINE,
    MOST_CELLS,
    TOP_ROWS,
    DtypeHints,
    Header,
    RawTable,
    check_cells,
    sample_rows,
)
from settee.support.errors import SetteeError
from settee.support.threads import over_ranges

LARGE = 2**16  # bytes. A larger file of plain UTF-8 is parsed where it lies, without decoding.
_HEAD, _SAMPLE = 2**15, 2**13
_NARROW = 32  # columns. Padding the short rows of a wider file could exhaust memory.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_QUOTED = re.compile(r'(?<![^,;|\s])"(?:[^"]|"")*+(?:"|\Z)')
_UNIT = "\x1f"  # replaces a separator of several characters


@dataclass(frozen=True)
class Dialect:
    separator: str
    quoted: bool = True
    pattern: str = ""  # what the first row of a known format matches
    headings: tuple[str, ...] = ()  # of a known format that has no header

    def is_row(self, line: str) -> bool:
        """Tell a row of cells from a title above the rows."""
        return self.separator in line.strip(f" {self.separator}")


DIALECTS: list[Dialect] = []  # the known formats, which `sources` registers


def read_text(file: File, encoding: str | None = None) -> RawTable:
    """Read delimited text, or JSON."""
    if not encoding and (large := LargeCsv.open(file)):
        return replace(large.head, below=large.read)
    return _read_decoded(file, encoding)


def _read_decoded(file: File, encoding: str | None = None) -> RawTable:
    text, report = decode_text(file, encoding)
    text = re.sub(r"(?m)^```\w*$", "", text) if text.startswith("```") else text
    if _is_json(text) or (file.place.suffix.lower() == ".json" and text.strip()):
        return read_json(text, file.name)
    table = _parse(text, _sniff(text), file.name)
    if _is_wrapped(table):
        cells = table.below(Header(-1, [""] * max(map(len, table.top))), {}).drop(LINE)
        lines = cells.select(pl.concat_str(pl.all(), separator=";", ignore_nulls=True))
        table = _parse("\n".join(lines.to_series()), Dialect(","), file.name)
    return replace(table, report=report)


def decode_text(file: File, encoding: str | None) -> tuple[str, ReadReport]:
    import chardet

    content, report = file.read(), ReadReport()
    if encoding is None:
        found = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=len(content) + 1)
        if (encoding := found["encoding"]) == "Windows-1252":
            report = report.note(f"{file.name} was read as Windows-1252; --encoding names another.")
    try:
        text = content.decode(encoding or "utf-8")
    except (UnicodeError, LookupError):
        raise SetteeError(
            f"{file.name} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. "
            'Name its encoding with --encoding (in Python, encoding="cp1251").'
        ) from None
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"), report


def _is_json(text: str) -> bool:
    return re.match(r'\s*(\[\s*[\[{\]]|\{\s*["}])', text) is not None


def _is_wrapped(table: RawTable) -> bool:
    """Detect CSV that a spreadsheet expecting semicolons took for one column, and saved again."""
    first, *rest = table.top[0] if table.top else [""]
    return first.count(",") > 1 and not any(rest) and all("," in r[0] for r in table.top if r[0])


def _sniff(text: str) -> Dialect:
    sample = text[:_SAMPLE].replace("\0", "")
    lines = [line for line in sample.splitlines() if line.strip()][:TOP_ROWS]
    for known in DIALECTS:
        first = next(filter(known.is_row, lines), "")
        if re.match(known.pattern, first):
            is_quoted = first.startswith('"') and len(known.separator) == 1
            return replace(known, quoted=known.quoted or is_quoted)
    if stated := re.match(r'"?sep=([,;|\t])', sample):
        return Dialect(stated[1])
    # Free text in quotes, perhaps cut short by the sample, says nothing about the separator.
    lines = [line for line in _QUOTED.sub("x", sample).splitlines() if line.strip()]
    lines = lines[: -1 if len(text) > _SAMPLE else None][:TOP_ROWS] or lines
    sample = "\n".join(lines)
    marks = [mark for mark in ",;\t|" if mark in sample]
    is_aligned = len(lines) > 1 and len({len(line.split()) for line in lines}) == 1
    if not marks and is_aligned and all(re.search(r" -?[\d.]+ *$", line) for line in lines[1:]):
        return Dialect(" ")
    if marks in ([], [","]):  # nothing to choose, and importing CleverCSV slows the start
        return Dialect(",")
    from clevercsv import Sniffer

    dialect = Sniffer().detect(sample, delimiters=marks)
    return Dialect(dialect.delimiter if dialect and dialect.delimiter else ",")


def _requote(text: str, separator: str, name: str) -> str:
    """Quote cells such as `12" single` as RFC 4180 asks, since polars accepts nothing else."""
    plain = rf"[^{re.escape(separator)}\n]"
    cell = rf'(?<!{plain})(?={plain}*?")(?: *"((?:[^"]++|"")*+)("?))?({plain}*)'

    def requoted(found: re.Match[str]) -> str:
        inside, closing, rest = found.groups()
        if closing == "":
            line = text.count("\n", 0, found.start()) + 1
            raise SetteeError(f"{name}, line {line}: a quote opens here and is never closed.")
        return '"' + (inside or "") + rest.replace('"', '""') + '"'

    return re.sub(cell, requoted, text) if '"' in text else text


def _scan(
    source: Path | bytes, dialect: Dialect, types: list[pl.DataType], skip: int = 0
) -> pl.LazyFrame:
    if len(separator := dialect.separator) > 1:
        content = source.read_bytes() if isinstance(source, Path) else source
        source, separator = content.replace(separator.encode(), _UNIT.encode()), _UNIT
    return pl.scan_csv(
        source,
        has_header=False,
        skip_lines=skip,
        schema={str(position): kind for position, kind in enumerate(types)},
        separator=separator,
        quote_char='"' if dialect.quoted else None,
        missing_columns="insert",
        raise_if_empty=False,
        glob=False,
    )


def _first_line(top: list[list[str]], header: Header) -> int:
    return header.row + 2 + sum(cell.count("\n") for row in top[: header.row + 1] for cell in row)


def _parse(text: str, dialect: Dialect, name: str) -> RawTable:
    separator = dialect.separator
    if separator == " ":
        text = re.sub(r"(?m)^ +| +(?= |$)", "", text)
    records = text = _requote(text, separator, name) if dialect.quoted else text
    if dialect.quoted:
        records = re.sub(r'"[^"]*"', "", text)
    widths = (
        pl.Series(records.removesuffix("\n").split("\n")).str.count_matches(separator, literal=True)
        + 1
    )
    width = int(widths.to_numpy().max())
    check_cells(name, len(widths), width, max(min(10 * len(text), MOST_CELLS), len(text), 10**6))
    cells = _scan(text.encode(), dialect, [pl.String()] * width).collect()
    top = [row[:count] for row, count in zip(sample_rows(cells), widths, strict=False)]

    def below(header: Header, _: DtypeHints) -> pl.DataFrame:
        rows = cells[header.row + 1 :].with_row_index(LINE, _first_line(top, header))
        named = len(header.headings)
        for extra in rows.get_columns()[named + 1 :]:
            if len(long := rows.filter(extra.str.strip_chars() != "")):
                raise SetteeError(
                    f"{name}, line {long[LINE][0]}, column {named + 1}: the row has more cells "
                    f"than the header. Put quotes around a cell that holds {separator!r}."
                )
        absent = (pl.lit(None, pl.String).alias(str(n)) for n in range(width, named))
        return rows[:, : named + 1].with_columns(absent)

    header = None
    if dialect.headings:
        first = next((n for n, row in enumerate(top) if dialect.is_row(separator.join(row))), 0)
        header = Header(first - 1, list(dialect.headings))
    return RawTable(name, top, below, header, "line")


@dataclass(frozen=True)
class LargeCsv:
    """A large file whose first rows need no decoding or repair, so polars can map it."""

    file: File
    dialect: Dialect
    head: RawTable

    @classmethod
    def open(cls, file: File) -> "LargeCsv | None":
        if file.size < LARGE:
            return None
        text = file.read(_HEAD).rpartition(b"\n")[0].decode("utf-8-sig", "replace")
        if _is_json(text) or re.search(r'[\0\ufffd]|\r[^\n]|[,;\t|] +"', text):
            return None
        with suppress(SetteeError):  # the head may end inside a quoted cell
            head = _parse(text.replace("\r", ""), dialect := _sniff(text), file.name)
            is_plain = dialect.separator != " " and not _is_wrapped(head)
            if is_plain and len(head.top) == TOP_ROWS and max(map(len, head.top)) <= _NARROW:
                return cls(file, dialect, head)
        return None

    def read(self, header: Header, hints: DtypeHints) -> pl.DataFrame:
        """Parse with the hinted types, else as text. Failing that, decode and repair the file."""
        hints = {n: kind for n, kind in hints.items() if self._starts_with_numbers(header, n, kind)}
        if ID in hints.values() and self._has_padded_numbers():
            hints = {position: kind for position, kind in hints.items() if kind != ID}
        for types in [hints, {}] if hints else [hints]:
            with suppress(pl.exceptions.PolarsError):
                return self.scan(header, types).collect()
        return _read_decoded(self.file).below(header, {})

    def scan(self, header: Header, hints: DtypeHints) -> pl.LazyFrame:
        first = _first_line(self.head.top, header)
        types = [hints.get(position, pl.String()) for position in range(len(header.headings))]
        rows = _scan(self.file.path or self.file.read(), self.dialect, types, first - 1)
        return rows.with_row_index(LINE, first)

    def _starts_with_numbers(self, header: Header, position: int, kind: pl.DataType) -> bool:
        cells = ("".join(row[position : position + 1]) for row in self.head.top[header.row + 1 :])
        number = "[0-9.]*" if kind.is_float() else "[0-9]{0,9}" if kind == ID else "[0-9]*"
        return all(re.fullmatch(number, cell) for cell in cells)

    def _has_padded_numbers(self) -> bool:
        """Check whether any cell starts like 007 or +7, which parsing as a number would change."""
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
