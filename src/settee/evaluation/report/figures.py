"""Draw the figures that all reports share, and render figures as inline SVG."""

import io
import warnings
from collections.abc import Sequence
from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from settee.evaluation.findings import Figure, Metric
from settee.support.errors import require

if TYPE_CHECKING:
    from matplotlib.axes import Axes

COLOURS = ("#d1603d", "#2a8fa3", "#8a6fc4", "#5c9e4a", "#d19a1e", "#c85c92", "#5b7fd1", "#8c8577")
_INK = "#010203"  # stands for the page's text colour, which depends on the reader's theme
_LONGEST_LABEL = 38
_SIZE = 4.6, 3.4  # inches: narrow enough to be read on a phone
_STYLE: Any = {
    "text.parse_math": False,  # a $ in a name is a $
    "text.usetex": False,
    "svg.fonttype": "none",
    "font.size": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.linewidth": 0.6,
    "grid.alpha": 0.12,
    "legend.frameon": False,
    **dict.fromkeys(("text.color", "axes.labelcolor", "axes.edgecolor"), _INK),
    **dict.fromkeys(("xtick.color", "ytick.color", "grid.color"), _INK),
}


def svg(figure: Figure) -> str:
    matplotlib = require("matplotlib", "plot")
    style = {**_STYLE, "axes.prop_cycle": matplotlib.cycler(color=COLOURS)}
    with matplotlib.rc_context(style | {"svg.hashsalt": figure.caption}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text
        canvas = require("matplotlib.figure", "plot").Figure(_SIZE, layout="constrained")
        axes = canvas.add_subplot()
        figure.draw(axes)
        _move_legend_below(axes)
        out = io.StringIO()
        blank = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        canvas.savefig(out, format="svg", transparent=True, metadata=blank, bbox_inches="tight")
    text = out.getvalue()
    return text[text.index("<svg") :].replace(f": {_INK}", ": currentColor")


def _move_legend_below(axes: "Axes") -> None:
    """Beside the axes it would widen the figure, and so shrink all its text."""
    if legend := axes.get_legend():
        legend.set_in_layout(False)
        axes.figure.draw_without_rendering()  # type: ignore[union-attr]
        axes.figure.set_layout_engine("none")  # type: ignore[union-attr]
        legend.set_loc("upper left")
        legend.set_bbox_to_anchor((0.02, 0), axes.figure.transFigure)
        legend.set_in_layout(True)


def trade_off(board: pl.DataFrame, accuracy: Metric, fairness: Metric) -> Figure:
    """A scatter plot of accuracy against fairness, with each contender marked by its rank."""

    def draw(axes: "Axes") -> None:
        handles = []
        for rank, row in enumerate(board.iter_rows(named=True)):
            x, y = row[fairness.name], row[accuracy.name]
            if x is None or y is None:
                continue
            colour = COLOURS[min(rank, len(COLOURS) - 1)]
            faint: Any = {"color": colour, "alpha": 0.45, "linewidth": 1.2}
            axes.plot(_ends(row, fairness), [y, y], **faint)
            axes.plot([x, x], _ends(row, accuracy), **faint)
            front = 100 - rank / len(board)
            (dot,) = axes.plot(x, y, "o", color=colour, markersize=19, zorder=front)
            mark: Any = {"ha": "center", "va": "center_baseline", "size": 11, "weight": "bold"}
            axes.text(x, y, str(rank + 1), color="white", zorder=front, **mark)
            handles.append((dot, f"{rank + 1}  {row['contender']}"))
        axes.set(xlabel=_axis(fairness), ylabel=_axis(accuracy))
        axes.margins(0.1)
        _legend(axes, handles[:16], markerscale=0.55)

    return Figure(
        f"{accuracy.label} against {fairness.label}. Numbers are the leaderboard's rows.", draw
    )


def by_band(table: pl.DataFrame, contenders: Sequence[str], metric: Metric, label: str) -> Figure:
    """Plot a `breakdown` table, for the best few contenders."""
    column, shown = table.columns[0], contenders[: len(COLOURS)]
    bands = table.unique(column, maintain_order=True)

    def draw(axes: "Axes") -> None:
        handles = []
        for rank, contender in enumerate(shown):
            own = table.filter(contender=contender)
            rows = bands.select(column).join(own, column, "left", maintain_order="left")
            value, low, high = (rows[metric.name + end].to_numpy() for end in ("", "_low", "_high"))
            x = np.arange(len(bands)) + (rank - (len(shown) - 1) / 2) * 0.04
            line = "" if column == "kind" else "-"
            handles.append((axes.plot(x, value, f"o{line}", color=COLOURS[rank])[0], contender))
            axes.vlines(x, low, high, color=COLOURS[rank], alpha=0.45, linewidth=1.2)
        ticks = [f"{band}\n({groups:,})" for band, groups in bands.select(column, "groups").rows()]
        slant: Any = {"rotation": 60, "ha": "right"} if len("".join(ticks)) > 66 else {}
        axes.set_xticks(range(len(bands)), ticks, **slant)
        axes.set(xlabel=f"{label}\n(and the number of groups)", ylabel=_axis(metric))
        axes.set_xlim(-0.5, len(bands) - 0.5)
        axes.grid(False, axis="x")
        _legend(axes, handles)

    best = f" The best {len(shown)} are shown." if len(shown) < len(contenders) else ""
    return Figure(f"{metric.label} by {column}, with 95% intervals.{best}", draw)


def _ends(row: dict[str, Any], metric: Metric) -> list[float]:
    ends = (row.get(f"{metric.name}_{end}") for end in ("low", "high"))
    return [row[metric.name] if end is None else end for end in ends]


def _axis(metric: Metric) -> str:
    return f"{metric.label} (lower is better)" if metric.lower_is_better else metric.label


def _legend(axes: "Axes", entries: Sequence[tuple[Any, str]], **style: Any) -> None:
    if entries:
        handles, names = zip(*entries, strict=True)
        # The space keeps matplotlib from hiding a name that starts with an underscore.
        axes.legend(handles, [f" {fill(name[:200], _LONGEST_LABEL)}" for name in names], **style)
