"""Renders tables as text and as HTML. Names and titles stay text in both."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

_WIDTH = 100
_LONGEST_CELL, _LONGEST_HEAD = 64, 16
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


@dataclass(frozen=True)
class Column:
    head: str
    cells: Sequence[str]
    left: bool = False
    foot: str = ""
    heat: Sequence[float] | None = None  # from 0 to 1: how strongly to shade each cell


@dataclass(frozen=True)
class PicksTable:
    """A row for each pick, with its reason."""

    caption: str
    legend: Sequence[str]
    columns: Sequence[Column]
    reasons: Sequence[str]

    def text(self) -> str:
        if not self.reasons:
            return f"{inert(self.caption)}: no picks."
        head, rule, *rows, foot = grid([_shortened(column) for column in self.columns])
        indent = " " * (len(str(len(rows))) + 2)
        legend = textwrap.wrap(inert(" ".join(self.legend)), _WIDTH)
        lines = [inert(self.caption), *legend, "", head, rule]
        for row, reason in zip(rows, map(inert, self.reasons), strict=True):
            wrapped = textwrap.wrap(reason, _WIDTH, initial_indent=indent, subsequent_indent=indent)
            lines += [row, *wrapped]
        return "\n".join([*lines, rule, foot] if foot else lines)

    def html(self, notes: Sequence[str]) -> str:
        columns = [*self.columns, Column("Why", self.reasons, left=True)]
        head = "".join(_cell("th", column, column.head) for column in columns)
        foot = "".join(_cell("th", column, column.foot) for column in columns)
        rows = "".join(
            f"<tr>{''.join(_cell('td', column, column.cells[row], row) for column in columns)}</tr>"
            for row in range(len(self.reasons))
        )
        below = "".join(f"<p><small>{escape(note)}</small></p>" for note in (*self.legend, *notes))
        return (
            f'<table style="border-collapse:collapse"><caption>{escape(self.caption)}</caption>'
            f"<thead><tr>{head}</tr></thead><tbody>{rows}</tbody>"
            f"<tfoot><tr>{foot}</tr></tfoot></table>{below}"
        )


def inert(text: str) -> str:
    """One line, with no control character that could steer a terminal."""
    return _CONTROLS.sub(" ", text)


def shortened(title: str, most: int) -> str:
    return title if len(title) <= most else title[: most - 3].rstrip() + "..."


def grid(columns: Sequence[Column]) -> list[str]:
    """The lines of a table: the heads, a rule, the rows and the feet."""
    padded = []
    for column in columns:
        cells = [inert(cell) for cell in (column.head, *column.cells, column.foot)]
        widths = [_width(cell) for cell in cells]
        width = max(widths)
        gaps = [" " * (width - own) for own in widths]
        lines = [
            cell + gap if column.left else gap + cell for cell, gap in zip(cells, gaps, strict=True)
        ]
        padded.append([lines[0], "-" * width, *lines[1:]])
    return ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]


def _cell(tag: str, column: Column, content: str, row: int | None = None) -> str:
    style = f"text-align:{'left' if column.left else 'right'};padding:.3em .6em"
    if column.heat is not None and row is not None:  # see-through, to suit any theme
        style += f";background:rgba(42,157,143,{0.55 * column.heat[row] ** 2:.2f})"
    return f'<{tag} style="{style}">{escape(content)}</{tag}>'


def _shortened(column: Column) -> Column:
    cells = [shortened(cell, _LONGEST_CELL) for cell in column.cells]
    return Column(shortened(column.head, _LONGEST_HEAD), cells, column.left, column.foot)


def _width(cell: str) -> int:
    if cell.isascii():
        return len(cell)
    from rich.cells import cell_len

    return cell_len(cell)
