"""Picks as a table, in text and in HTML. Names and titles stay text in both."""

import re
import textwrap
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np

from settee.strategies.wording import format_number, join_names

if TYPE_CHECKING:
    from settee.results.picks import Picks

_WIDTH = 100
_LONGEST_TITLE, _LONGEST_NAME = 48, 16
_MOST_MEMBERS = 8  # more are summed up, not given a column each
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_ESTIMATE = "~"


@dataclass(frozen=True)
class Column:
    head: str
    cells: Sequence[str]
    left: bool = False
    foot: str = ""
    heat: Sequence[float] | None = None  # how far up the scale each cell is


def inert(text: str) -> str:
    """One line, with nothing that could steer a terminal."""
    return _CONTROLS.sub(" ", text)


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


def text(picks: "Picks") -> str:
    if not picks:
        return f"{inert(_caption(picks))}: no picks."
    columns = [_clipped(column) for column in _columns(picks)]
    head, rule, *rows, foot = grid(columns)
    indent = " " * (len(str(len(picks))) + 2)
    lines = [inert(_caption(picks)), *_legend(picks), "", head, rule]
    for row, pick in zip(rows, picks, strict=True):
        reason = inert(pick.reason)
        lines += [
            row,
            *textwrap.wrap(reason, _WIDTH, initial_indent=indent, subsequent_indent=indent),
        ]
    return "\n".join([*lines, rule, foot] if foot else lines)


def side_by_side(results: Sequence["Picks"]) -> str:
    """A row for each strategy's picks from one table, and which first pick they favour."""
    places = max(map(len, results))
    most = max(_LONGEST_NAME, _WIDTH // max(places, 1))
    columns = [Column("Strategy", [picks.strategy for picks in results], left=True)]
    for place in range(places):
        titles = [picks.titles[place] if place < len(picks) else "" for picks in results]
        columns.append(Column(str(place + 1), [shortened(t, most) for t in titles], left=True))
    lines = grid(columns)
    for title, count in Counter(picks.titles[0] for picks in results if picks).most_common(1):
        lines.append(f"{inert(title)} comes first under {count} of {len(results)} strategies.")
    return "\n".join([*lines, inert(results[0].tastes)])


def html(picks: "Picks") -> str:
    columns = [*_columns(picks), Column("Why", [pick.reason for pick in picks], left=True)]

    def cell(tag: str, column: Column, content: str, place: int | None = None) -> str:
        style = f"text-align:{'left' if column.left else 'right'};padding:.3em .6em"
        if column.heat is not None and place is not None:  # see-through, to suit any theme
            style += f";background:rgba(42,157,143,{0.55 * column.heat[place] ** 2:.2f})"
        return f'<{tag} style="{style}">{escape(content)}</{tag}>'

    head = "".join(cell("th", column, column.head) for column in columns)
    foot = "".join(cell("th", column, column.foot) for column in columns)
    rows = "".join(
        f"<tr>{''.join(cell('td', column, column.cells[place], place) for column in columns)}</tr>"
        for place in range(len(picks))
    )
    notes = "".join(
        f"<p><small>{escape(note)}</small></p>" for note in _legend(picks) + picks.notes
    )
    return (
        f'<table style="border-collapse:collapse"><caption>{escape(_caption(picks))}</caption>'
        f"<thead><tr>{head}</tr></thead><tbody>{rows}</tbody>"
        f"<tfoot><tr>{foot}</tr></tfoot></table>{notes}"
    )


def shortened(title: str, most: int) -> str:
    return title if len(title) <= most else title[: most - 3].rstrip() + "..."


def _caption(picks: "Picks") -> str:
    scale = "" if picks.private else f" (ratings from {picks.scale})"
    return f"{picks.strategy} for {join_names(picks.members)}{scale}"


def _legend(picks: "Picks") -> list[str]:
    if picks.private or picks.scores_are_from_ratings:
        return []
    return ["The rule ranks by the chance of being chosen. Members' columns are predicted ratings."]


def _columns(picks: "Picks") -> list[Column]:
    foot = "Satisfaction at the end" if picks and not picks.private else ""
    columns = [
        Column("#", [str(pick.rank) for pick in picks]),
        Column("Title", picks.titles, left=True, foot=foot),
    ]
    details = [pick.details for pick in picks]
    for name in details[0] if details else ():
        columns.append(Column(name.title(), [_detail(row[name]) for row in details], left=True))
    if foot:
        columns += [
            Column("Score", [format_number(score) for score in picks.scores]),
            *_ratings(picks),
        ]
    return columns


def _ratings(picks: "Picks") -> list[Column]:
    ratings = np.array(list(picks.ratings.values()))
    moods = np.array([own[-1] for own in picks.satisfaction.values()])
    estimated = [pick.estimated for pick in picks]
    rows = list(zip(picks.members, ratings, moods, strict=True))
    if len(rows) > _MOST_MEMBERS:
        summaries: dict[str, Any] = {"Lowest": np.min, "Mean": np.mean, "Highest": np.max}
        rows = [(name, of(ratings, axis=0), of(moods)) for name, of in summaries.items()]
    whole = all((own == own.round()).all() for _, own, _ in rows)
    decimals = 0 if whole else 1 if picks.scale.span > 1 else 2
    return [
        Column(
            name,
            [
                f"{_ESTIMATE * (name in guessed)}{rating:.{decimals}f}"
                for rating, guessed in zip(own, estimated, strict=True)
            ],
            foot=f"{mood:+z.{max(decimals, 1)}f}",
            heat=(own - picks.scale.low) / picks.scale.span,
        )
        for name, own, mood in rows
    ]


def _clipped(column: Column) -> Column:
    cells = [shortened(cell, _LONGEST_TITLE) for cell in column.cells]
    return Column(shortened(column.head, _LONGEST_NAME), cells, column.left, column.foot)


def _detail(value: object) -> str:
    return f"{value:%H:%M %Z}".strip() if isinstance(value, datetime) else str(value or "")


def _width(cell: str) -> int:
    if cell.isascii():
        return len(cell)
    from rich.cells import cell_len

    return cell_len(cell)
