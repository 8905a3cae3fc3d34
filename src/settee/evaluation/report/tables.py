"""Format numbers and tables, for both the terminal and the HTML report."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from settee.results.display import Column, grid

_SMALLEST_P = 0.001


def number(value: Any) -> str:
    if value is None or value != value:
        return "-"
    if isinstance(value, float):
        return f"{value:.3f}"
    return f"{value:,}" if type(value) is int else str(value)


def span(row: Mapping[str, Any], metric: str) -> str:
    low, high = row.get(f"{metric}_low"), row.get(f"{metric}_high")
    return "" if low is None else f"{number(low)} to {number(high)}"


def p_value(p: float | None) -> str:
    return "" if p is None else f"<{_SMALLEST_P}" if p < _SMALLEST_P else number(p)


def cells(frame: pl.DataFrame) -> list[list[str]]:
    """The heading and the rows. A column's `_low` and `_high` join it as its interval."""
    ends = {f"{name}_{end}" for name in frame.columns for end in ("low", "high")}
    columns = [name for name in frame.columns if name not in ends]

    def cell(row: Mapping[str, Any], name: str) -> str:
        return number(row[name]) + (f" ({interval})" if (interval := span(row, name)) else "")

    return [columns, *([cell(row, name) for name in columns] for row in frame.to_dicts())]


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """A text table of a heading and rows."""
    columns = enumerate(zip(*rows, strict=True))
    lines = grid([Column(head, rest, left=not place) for place, (head, *rest) in columns])
    return "\n".join(lines).rstrip()
