"""The sheets of an Excel workbook, each as a `RawTable`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import repeat

import numpy as np
import polars as pl

from settee.ingest.formats.files import File
from settee.ingest.formats.table import RawTable, check_cells, number_rows, sample_rows
from settee.support.errors import SetteeError, quoted

_FILLED_CELL = rb"""<[\w:]*c\s[^<>]{0,99}?\br=["'](\w+?)(\d{1,12})["'][^<>/]*>"""
_MERGED_DOWN = rb"""mergeCell ref=["']([A-Z]{1,3})(\d{1,7}):\1(\d{1,7})"""


def read_workbook(file: File, members: list[File]) -> dict[str, RawTable]:
    """Read the visible sheets, by name. `members` are the files of the workbook's archive."""
    import fastexcel

    sheets = {m.place.name: m.read() for m in members if "worksheets" in m.place.parts}
    for xml in sheets.values():
        check_cells(file.name, *_extent(xml))
    frames = {}
    try:
        book = fastexcel.read_excel(file.read())
        for name, part in zip(book.sheet_names, _sheet_parts(members), strict=False):
            sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            if sheet.visible == "visible":
                numbers = [column.absolute_index + 1 for column in sheet.selected_columns]
                columns = dict(zip(numbers, sheet.to_polars(), strict=True))
                frames[name] = _fill_merged(columns, sheets.get(part, b""))
    except (fastexcel.FastExcelError, pl.exceptions.PolarsError) as error:
        raise SetteeError(f"{file.name} is not a valid workbook: {quoted(error)}.") from None

    def table(name: str, cells: pl.DataFrame) -> RawTable:
        shown = f"{file.name}, sheet {quoted(name)}" if len(frames) > 1 else file.name
        rows = number_rows(cells, 1)
        return RawTable(shown, sample_rows(cells), lambda header, _: rows[header.row + 1 :])

    return {name: table(name, cells) for name, cells in frames.items()}


def _sheet_parts(members: list[File]) -> Iterator[str]:
    """Name the archive member of each sheet, in order. An old .xls file has none."""
    xml = {m.place.name: m.read() for m in members if m.place.name.startswith("workbook.xml")}
    links = re.findall(rb"<Relationship\b[^<>]*>", xml.get("workbook.xml.rels", b""))
    for link_id in re.findall(rb'<sheet\b[^<>]*:id=("\w+")', xml.get("workbook.xml", b"")):
        link = next((link for link in links if link_id in link), b"")
        yield b"".join(re.findall(rb'/(\w+\.xml)"', link)).decode()
    yield from repeat("")


def _fill_merged(columns: dict[int, pl.Series], xml: bytes) -> pl.DataFrame:
    """Copy the value of a cell that is merged downwards to each row that it spans."""
    spans = defaultdict(list)
    for letters, first, last in re.findall(_MERGED_DOWN, xml):
        spans[_column_number(letters)].append((int(first), int(last)))
    for number in spans.keys() & columns.keys():
        origin = np.arange(len(columns[number]))
        for first, last in spans[number]:
            origin[first:last] = max(first - 1, 0)
        columns[number] = columns[number].gather(origin)
    return pl.DataFrame(list(columns.values()))


def _extent(xml: bytes) -> tuple[int, int]:
    """Count the rows and columns up to the last value, which the parser would allocate."""
    rows, columns = 0, b""
    for cell in re.finditer(_FILLED_CELL, xml):
        rows, columns = max(rows, int(cell[2])), max(columns, cell[1].upper().rjust(8))
    return rows, _column_number(columns.strip()[:8])


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))
