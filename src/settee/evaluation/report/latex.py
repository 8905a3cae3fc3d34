"""The leaderboard as a LaTeX table, which needs the booktabs and graphicx packages."""

from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from settee.evaluation.findings import Findings, Metric
from settee.evaluation.report.tables import number
from settee.evaluation.statistics import LEVEL, GroupSample, comparable, compare, sample_of

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " "}
    | {"[": "{[}", "*": "{*}"}  # either would be read as an option of the last row's \\
)
_KEY = (
    rf"The best of each column is in bold. $\pm$ is half of a {100 * LEVEL:g}\% interval. "
    rf"$^\dagger$ marks a difference from that best with $p < {1 - LEVEL:.2f}$, paired by group, "
    "with Holm's correction in each column."
)
_SHRINK = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"  # only if too wide


def format_latex(
    findings: Findings, board: pl.DataFrame, metrics: Sequence[Metric], names: Mapping[str, str]
) -> str:
    heading = [_escape(m.label) + r" $\downarrow$" * m.lower_is_better for m in metrics]
    body, untested = [], []
    blocks = comparable(findings, board)
    for block in blocks:
        sample = sample_of(findings, block)
        untested = [metric.label for metric in metrics if not sample.holds(metric)]
        labels = [_escape(names.get(name, name)) for name in block["contender"]]
        columns = (_format_column(block, sample, metric) for metric in metrics)
        body += [
            r"\midrule",
            *(" & ".join(row) + r" \\" for row in zip(labels, *columns, strict=True)),
        ]
    caveat = f" There is no test for {', '.join(untested)}." if untested else ""
    if len(blocks) > 1:
        caveat += " Each model judges itself, so rows compare, and are marked, only within a block."
    lines = [
        r"% \usepackage{booktabs,graphicx}",
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_escape(findings.summary)} {_KEY}{_escape(caveat)}}}",
        r"\smallskip",
        r"\renewcommand{\arraystretch}{1.2}",
        _SHRINK,
        rf"\begin{{tabular}}{{l{'c' * len(metrics)}}}",
        r"\toprule",
        " & ".join(["", *heading]).strip() + r" \\",
        *body,
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _format_column(block: pl.DataFrame, sample: GroupSample, metric: Metric) -> Iterator[str]:
    """Each contender's value, with its interval and its test against the column's best."""
    values = block[metric.name]
    best = values.arg_min() if metric.lower_is_better else values.arg_max()
    beaten = []
    if best is not None and sample.holds(metric):
        tests = compare(sample, metric, block["contender"][best])
        beaten = tests.filter(pl.col("p") < 1 - LEVEL)["contender"].to_list()
    for row in block.to_dicts():
        if best is None or (value := row[metric.name]) is None:
            yield "--"
            continue
        text = (
            rf"\mathbf{{{number(value)}}}"
            if number(value) == number(values[best])
            else number(value)
        )
        if (low := row.get(f"{metric.name}_low")) is not None:
            text += rf"_{{\pm {number(max(value - low, row[f'{metric.name}_high'] - value))}}}"
        yield "$" + text + r"^\dagger" * (row["contender"] in beaten) + "$"


def _escape(text: str) -> str:
    return text.translate(_ESCAPES)
