"""The tv protocol's report: the paper's table and figures, checks of its findings, and advice."""

from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from settee.evaluation.findings import Figure, Section
from settee.evaluation.metrics import Fraction
from settee.evaluation.report.figures import COLOURS
from settee.evaluation.report.tables import number
from settee.support.lazy import lazy

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PRECISION = Fraction(
    "precision", "Precision", "The share of offers that were watched", weight="offers"
)
# The paper's names: f stands for a rule, and G for the group's own history.
RULES = {"Min": "least-misery", "Max": "most-pleasure", "Avg": "average"}
FAMILIES = {
    "CF-f": "members",
    "CF-f/G": "members+history",
    "f-CF": "merged",
    "f/G-CF": "merged+history",
}
PIPELINES = {"GP": ("history", None)} | {
    family.replace("f", f): (approach, rule)
    for family, approach in FAMILIES.items()
    for f, rule in RULES.items()
}
RANDOM = "random"  # an offer by chance, among what the group may watch
BANDS = {"under 25": 0, "25 to 300": 25, "over 300": 301}  # by the fewest views in each

_FINE_BANDS = (0, 1, 5, 10, 25, 50, 100, 200, 301)
_NEGLIGIBLE = 0.02  # a difference in precision
_NEAR_CHANCE = 1.1  # times the precision of a random offer
_ABOUT_HALF = (0.35, 0.65)


def label(model: str) -> str:
    return {"auto": "default", "popular": "popularity"}.get(model, model)


@dataclass(frozen=True)
class TVResults:
    rows: pl.DataFrame  # contender, group, history, offers, precision
    model: str  # the one behind the pipelines

    def sections(self) -> list[Section]:
        bands = {f"{band} views": found for band, found in self._by_band.items()}
        columns = {"all groups": self._overall, **bands}
        table = {name: list(found.values()) for name, found in columns.items()}
        frame = pl.DataFrame({"pipeline": list(self._overall), **table})
        figures = [
            Figure(
                "The 13 pipelines, coloured by rule, below the other contenders.",
                self._draw_pipelines,
            ),
            Figure("Precision as a group's history grows.", self._draw_growth),
            Figure("How much history the groups have.", self._draw_sizes),
        ]
        key = (
            "GP is the group's own history. CF-f predicts for each member and then applies the "
            "rule f; f-CF merges their profiles first; /G adds the history as one more voice."
        )
        verdicts = {True: "appears", False: "does not appear", None: "no such groups"}
        findings = [(claim, verdicts[holds]) for claim, holds in self._findings().items()]
        return [
            Section("Kim & Lee's comparison", key, frame, figures),
            Section(
                "Their findings, on this data",
                "Judged by the precisions alone, without their intervals.",
                pl.DataFrame(findings, ["finding", "here"], orient="row"),
            ),
            Section("Which approach suits this data", " ".join(self.advice())),
        ]

    def advice(self) -> list[str]:
        best = _best(self._overall)
        approach, rule = PIPELINES[best]
        options = f"--model {self.model} --approach {approach}" + (
            f" --strategy {rule}" if rule else ""
        )
        lines = [f"The best of the paper's 13 is {best}, at {self._overall[best]:.3f} ({options})."]
        by_band = [f"{_best(found)} with {band} views" for band, found in self._by_band.items()]
        lines.append(f"By the group's history, the best of them is {'; '.join(by_band)}.")
        if self._overall[best] < _NEAR_CHANCE * self._overall.get(RANDOM, 0):
            lines.append("None of them does much better than chance, so their order says little.")
        leader = max(filter(RANDOM.__ne__, self._overall), key=self._overall.__getitem__)
        if self._overall[leader] < _NEAR_CHANCE * self._overall.get(RANDOM, 0):
            return [*lines, "This data does not show which to use."]
        if leader in PIPELINES:
            return [*lines, f"On this data, use {leader}."]
        lead = self._overall[leader] / max(self._overall[best], 1e-9) - 1
        name = "the default (no options)" if leader == "default" else leader
        margin = f", {lead:.0%} above {best}" if self._overall[best] else ""
        if leader != "habit" and (habit := self._overall.get("habit")):
            margin += f" and {self._overall[leader] / habit - 1:.0%} above habit"
        return [*lines, f"On this data, use {name}: {self._overall[leader]:.3f}{margin}."]

    @lazy
    def _overall(self) -> dict[str, float]:
        return self._between(0)

    @lazy
    def _by_band(self) -> dict[str, dict[str, float]]:
        """Only the bands that hold a group."""
        starts = [*BANDS.values(), np.inf]
        bands = {band: self._between(*starts[n : n + 2]) for n, band in enumerate(BANDS)}
        return {band: precision for band, precision in bands.items() if precision}

    def _between(self, fewest: float, end: float = np.inf) -> dict[str, float]:
        rows = self.rows.filter(pl.col("history").is_between(fewest, end, "left"))
        precision = pl.col("precision").dot("offers") / pl.col("offers").sum()
        return dict(rows.group_by("contender", maintain_order=True).agg(precision).rows())

    def _findings(self) -> dict[str, bool | None]:
        found = self._overall
        few, _, many = map(self._by_band.get, BANDS)

        def of(families: str, rules: str = "Min Max Avg") -> list[float]:
            return [found[name.replace("f", f)] for name in families.split() for f in rules.split()]

        orders = np.subtract(of("CF-f CF-f/G"), of("f-CF f/G-CF"))
        return {
            "Avg/G and Max/G beat GP": min(of("CF-f/G f/G-CF", "Avg Max")) > found["GP"],
            "GP beats the members-only forms": found["GP"] > max(of("CF-f f-CF")),
            "Min is the worst rule in each approach": all(
                of(family, "Min")[0] < min(of(family, "Avg Max")) for family in FAMILIES
            ),
            f"Merging first or last differs by under {_NEGLIGIBLE}": bool(
                abs(orders).max() < _NEGLIGIBLE
            ),
            "GP passes CF-Avg above 300 views": many["GP"] > many["CF-Avg"] if many else None,
            "GP is about half as good as CF-Avg under 25 views": (
                _ABOUT_HALF[0] * few["CF-Avg"] < few["GP"] < _ABOUT_HALF[1] * few["CF-Avg"]
                if few
                else None
            ),
            "CF-Avg/G is best at every size": all(
                band["CF-Avg/G"] >= band[_best(band)] > min(band[name] for name in PIPELINES)
                for band in self._by_band.values()
            ),
        }

    def _draw_pipelines(self, axes: "Axes") -> None:
        names = [*self._others, *PIPELINES]
        axes.figure.set_figheight(1 + len(names) / 4.5)  # type: ignore[union-attr]
        rules = list(RULES.values())

        def colour(name: str) -> str:
            rule = PIPELINES.get(name, ("", None))[1]
            return COLOURS[rules.index(rule) + 1 if rule else 0 if name == "default" else -1]

        lengths = [self._overall[name] for name in names]
        bars = axes.barh(range(len(names)), lengths, color=list(map(colour, names)))
        axes.bar_label(bars, list(map(number, lengths)), padding=3)
        axes.set_yticks(range(len(names)), [name[:14] for name in names])
        axes.set_xlabel(PRECISION.label)
        axes.margins(0.15, 0.01)
        axes.invert_yaxis()
        axes.grid(False, axis="y")

    def _draw_growth(self, axes: "Axes") -> None:
        bands = {
            name: found for name, edges in _fine_bands().items() if (found := self._between(*edges))
        }
        for name in [*self._others, "CF-Avg/G", "CF-Avg", "GP"]:
            line, colour = ("--", COLOURS[-1]) if name == RANDOM else ("o-", None)
            precision = [found[name] for found in bands.values()]
            axes.plot(list(bands), precision, line, color=colour, label=f" {name[:40]}")
        axes.set(xlabel="Views in the group's history", ylabel=PRECISION.label)
        axes.tick_params(axis="x", labelrotation=60)
        axes.legend(ncols=2)

    def _draw_sizes(self, axes: "Axes") -> None:
        sizes = self.rows.unique("group")["history"]
        counts = [int(sizes.is_between(*edges, "left").sum()) for edges in _fine_bands().values()]
        axes.bar_label(axes.bar(list(_fine_bands()), counts, color=COLOURS[1]), fmt="{:,.0f}")
        axes.set(xlabel="Views in the group's history", ylabel="Groups")
        axes.tick_params(axis="x", labelrotation=60)
        axes.grid(False, axis="x")

    @property
    def _others(self) -> list[str]:
        """The study's own models, then chance."""
        return sorted((name for name in self._overall if name not in PIPELINES), key=RANDOM.__eq__)


def _best(precision: dict[str, float]) -> str:
    return max(PIPELINES, key=precision.__getitem__)


def _fine_bands() -> dict[str, tuple[float, float]]:
    closed = {
        f"{low} to {end - 1}" if low else "none": (low, end) for low, end in pairwise(_FINE_BANDS)
    }
    return {**closed, f"over {_FINE_BANDS[-1] - 1}": (_FINE_BANDS[-1], np.inf)}
