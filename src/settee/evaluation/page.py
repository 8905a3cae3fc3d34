"""The report as one HTML page that loads nothing from outside."""

from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from settee.evaluation import cells, figures
from settee.evaluation.findings import Section
from settee.support.errors import require
from settee.support.files import StrPath, new_file

if TYPE_CHECKING:
    from settee.evaluation.report import Report

_OPENING = b"<!doctype html>\n<!-- Settee report "


def render(report: "Report") -> str:
    from jinja2 import Environment, PackageLoader, StrictUndefined
    from markupsafe import Markup

    pages = Environment(
        loader=PackageLoader("settee.evaluation", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters.update(
        number=cells.number, span=cells.span, p_value=cells.p_value, cells=cells.cells
    )
    pages.filters["svg"] = lambda figure: Markup(figures.svg(figure))  # matplotlib escapes its text
    first, *others = report.findings.metrics
    return pages.get_template("report.html").render(
        report=report,
        rows=report.leaderboard.to_dicts(),
        first=first,
        brief=[metric for metric in others if metric.brief],
        bars=_bars(report.leaderboard, first.name),
        colours=figures.COLOURS,
        sections=[*_usual_sections(report), *report.findings.sections],
    )


def write(page: str, path: StrPath) -> None:
    body = page.encode(errors="replace")
    with new_file(path, _is_ours) as scratch:
        scratch.write_bytes(_seal(body) + body)


def check_writable(path: StrPath) -> None:
    """Fail now if `write` would fail after the work."""
    require("matplotlib", "plot")
    with suppress(_RehearsalError), new_file(path, _is_ours) as scratch:
        scratch.touch()
        raise _RehearsalError


class _RehearsalError(Exception):
    """Leaves `new_file` before it replaces anything."""


def _seal(body: bytes) -> bytes:
    """The page's first lines, which show that nobody has edited the rest."""
    return _OPENING + sha256(body).hexdigest().encode() + b" -->\n"


def _is_ours(path: Path) -> bool:
    with path.open("rb") as file:
        seal = file.read(len(_seal(b"")))
        return seal.startswith(_OPENING) and seal == _seal(file.read())


def _usual_sections(report: "Report") -> Iterator[Section]:
    findings, board = report.findings, report.leaderboard
    first = findings.metrics[0]
    for fairness in (metric for metric in findings.metrics if metric.name == findings.fairness):
        figure = figures.trade_off(board, first, fairness)
        yield Section(
            "Accuracy against fairness",
            f"The measure of fairness: {fairness.meaning}.",
            None,
            [figure],
        )
    breakdowns = {
        "size": ("By group size", "Members"),
        "history": ("By history size", findings.history_label),
    }
    if "kind" in findings.per_group.columns and findings.per_group["kind"].n_unique() > 1:
        breakdowns["kind"] = ("By kind of group", "Kind of group")
    for column, (title, label) in breakdowns.items():
        table = report.by(column)
        wide = table.pivot(column, index="contender", values=first.name)
        ranked = board.select("contender").join(wide, "contender", maintain_order="left")
        yield Section(title, "", ranked, [figures.by_band(table, report.contenders, first, label)])


def _bars(board: pl.DataFrame, metric: str) -> list[dict[str, Any]]:
    """Where each value and the ends of its interval lie, in per cent of the column's width."""
    value = pl.col(metric).fill_null(0)
    ends = {end: pl.col(f"{metric}_{end}").fill_null(value) for end in ("low", "high")}
    places = board.select(value=value, **ends).to_numpy()
    least, most = min(places[:, 0].min(), 0), places.max()
    shares = (100 * (places - least) / ((most - least) or 1)).clip(0, 100).round(1)
    return [dict(zip(("value", "low", "high"), row, strict=True)) for row in shares.tolist()]
