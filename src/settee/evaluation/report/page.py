"""The report as one HTML page that loads nothing from outside."""

from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

import polars as pl

from settee.evaluation.findings import Findings, Section
from settee.evaluation.report.figures import COLOURS, by_band, svg, trade_off
from settee.evaluation.report.tables import cells, number, p_value, span
from settee.evaluation.statistics import breakdown
from settee.support.errors import require
from settee.support.files import StrPath, new_file

_OPENING = b"<!doctype html>\n<!-- Settee report "


def render(findings: Findings, board: pl.DataFrame, report: object) -> str:
    """Fill in the template, which reads the settings, advice and notes from `report`."""
    from jinja2 import Environment, PackageLoader, StrictUndefined
    from markupsafe import Markup

    pages = Environment(
        loader=PackageLoader("settee.evaluation.report", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters.update(number=number, span=span, p_value=p_value, cells=cells)
    pages.filters["svg"] = lambda figure: Markup(svg(figure))  # matplotlib escapes its text
    first = findings.metrics[0]
    return pages.get_template("report.html").render(
        report=report,
        rows=board.to_dicts(),
        first=first,
        brief=findings.brief_metrics,
        bars=_bars(board, first.name),
        colours=COLOURS,
        sections=[*_common_sections(findings, board), *findings.sections],
    )


def write(page: str, path: StrPath) -> None:
    body = page.encode(errors="replace")
    with new_file(path, _is_unedited) as scratch:
        scratch.write_bytes(_checksum_header(body) + body)


def check_writable(path: StrPath) -> None:
    """Fail now if `write` would fail after the work."""
    require("matplotlib", "plot")
    with suppress(_DryRunError), new_file(path, _is_unedited) as scratch:
        scratch.touch()
        raise _DryRunError


class _DryRunError(Exception):
    """Exits `new_file` before it replaces anything."""


def _checksum_header(body: bytes) -> bytes:
    """The page's first lines, with a hash of the rest that reveals any later edit."""
    return _OPENING + sha256(body).hexdigest().encode() + b" -->\n"


def _is_unedited(path: Path) -> bool:
    with path.open("rb") as file:
        header = file.read(len(_checksum_header(b"")))
        return header.startswith(_OPENING) and header == _checksum_header(file.read())


def _common_sections(findings: Findings, board: pl.DataFrame) -> Iterator[Section]:
    first = findings.metrics[0]
    named = {metric.name: metric for metric in findings.metrics}
    if fairness := named.get(findings.fairness or ""):
        figure = trade_off(board, named[findings.accuracy or first.name], fairness)
        text = f"The measure of fairness: {fairness.meaning}."
        yield Section("Accuracy against fairness", text, figures=[figure])
    breakdowns = {
        "size": ("By group size", "Members"),
        "history": ("By history size", findings.history_label),
    }
    if "kind" in findings.per_group.columns and findings.per_group["kind"].n_unique() > 1:
        breakdowns["kind"] = ("By kind of group", "Kind of group")
    for column, (title, label) in breakdowns.items():
        table = breakdown(findings, column, first)
        if table[column].n_unique() == 1:
            continue
        wide = table.pivot(column, index="contender", values=first.name)
        ranked = board.select("contender").join(wide, "contender", maintain_order="left")
        yield Section(title, "", ranked, [by_band(table, list(board["contender"]), first, label)])


def _bars(board: pl.DataFrame, metric: str) -> list[dict[str, Any]]:
    """Where each value and the ends of its interval lie, in per cent of the column's width."""
    value = pl.col(metric).fill_null(0)
    ends = {end: pl.col(f"{metric}_{end}").fill_null(value) for end in ("low", "high")}
    places = board.select(value=value, **ends).to_numpy()
    least, most = min(places[:, 0].min(), 0), places.max()
    shares = (100 * (places - least) / ((most - least) or 1)).clip(0, 100).round(1)
    return [dict(zip(("value", "low", "high"), row, strict=True)) for row in shares.tolist()]
