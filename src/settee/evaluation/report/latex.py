"""The leaderboard as a LaTeX table, which needs the booktabs package."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from settee.evaluation.findings import Findings, Metric
from settee.evaluation.report.tables import number
from settee.evaluation.statistics import LEVEL, comparable

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " "}
    | {"[": "{[}", "*": "{*}"}  # either would be read as an option of the last row's \\
)
_KEY = (
    rf"The best of each column is in bold. $\pm$ is half of a {100 * LEVEL:g}\% interval. "
    rf"$^\dagger$ marks a difference from the leader with $p < {1 - LEVEL:.2f}$, paired by group, "
    "with Holm's correction."
)


def format_latex(findings: Findings, board: pl.DataFrame, metrics: Sequence[Metric]) -> str:
    first = findings.metrics[0]
    heading = [_escape(m.label) + r" $\downarrow$" * m.lower_is_better for m in metrics]
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_escape(findings.summary)} {_KEY}}}",
        rf"\begin{{tabular}}{{l{'r' * len(metrics)}}}",
        r"\toprule",
        " & ".join(["", *heading]).strip() + r" \\",
    ]
    for block in comparable(findings, board):
        lines.append(r"\midrule")
        for row in block.to_dicts():
            cells = [_format_cell(row, metric, block, metric == first) for metric in metrics]
            lines.append(" & ".join([_escape(row["contender"]), *cells]) + r" \\")
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", r"\end{table}", ""])


def _format_cell(row: Mapping[str, Any], metric: Metric, block: pl.DataFrame, tested: bool) -> str:
    value, column = row[metric.name], block[metric.name]
    if value is None:
        return "--"
    text = number(value)
    if text == number(column.min() if metric.lower_is_better else column.max()):
        text = rf"\textbf{{{text}}}"
    if tested and (low := row[f"{metric.name}_low"]) is not None:
        text += rf" $\pm$ {number(max(value - low, row[f'{metric.name}_high'] - value))}"
    return text + r"$^\dagger$" * (tested and row["p"] is not None and row["p"] < 1 - LEVEL)


def _escape(text: str) -> str:
    return text.translate(_ESCAPES)
