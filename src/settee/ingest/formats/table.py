"""`RawTable`: the cells of a file or frame, before anything is known about their meaning."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from settee.data import ReadReport
from settee.support.errors import SetteeError

DtypeHints = Mapping[int, pl.DataType]  # types to try when parsing, by column position
ID = pl.UInt32()  # the hint for a column of ids
LINE = "line"
TOP_ROWS = 30  # how far down a header may be
MOST_CELLS = 50_000_000  # blanks included


class Header(NamedTuple):
    row: int  # the last row above the data; -1 if the data starts at the top
    headings: list[str]


@dataclass(frozen=True)
class RawTable:
    """`top` samples the first rows as text, and `below` parses the rows under a header.

    The frame from `below` has the columns "0", "1"... and LINE, each row's number in the file.
    LINE leaves out line breaks within cells, which are counted only for an error message.
    """

    name: str
    top: list[list[str]]
    below: Callable[[Header, DtypeHints], pl.DataFrame]
    header: Header | None = None  # where the format defines it, as in a frame
    unit: str = "row"  # what LINE counts
    exact: bool = False  # written by a program, so its text needs no cleaning
    facts: Mapping[str, object] = field(default_factory=dict)  # the keys beside a JSON list
    report: ReadReport = field(default_factory=ReadReport)

    @property
    def file_name(self) -> str:
        return re.split(r"[/\\]", self.name)[-1].lower()

    def candidate_headers(self) -> list[Header]:
        """List the rows that could be the header, from the top down."""
        if self.header:
            return [self.header]
        return [Header(row, cells) for row, cells in enumerate(self.top) if "".join(cells).strip()]


def number_rows(frame: pl.DataFrame, first: int) -> pl.DataFrame:
    """Name the columns by position, and add LINE."""
    positions = {name: str(position) for position, name in enumerate(frame.columns)}
    return frame.rename(positions).with_row_index(LINE, first)


def sample_rows(frame: pl.DataFrame) -> list[list[str]]:
    rows = frame.head(TOP_ROWS).rows()
    return [["" if cell is None else str(cell) for cell in row] for row in rows]


def check_cells(name: str, rows: int, columns: int, limit: int = MOST_CELLS) -> None:
    if rows * columns > limit:
        raise SetteeError(
            f"{name} spans {rows:,} rows by {columns:,} columns; its limit is {limit:,} "
            "cells. Delete stray cells, or save it as a table of person, item, rating."
        )
