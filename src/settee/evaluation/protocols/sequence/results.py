"""The sequence protocol's report: each strategy against its baseline, advice and figures."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from settee.evaluation.findings import Figure, Findings, Section
from settee.evaluation.protocols.sequence.seasons import Season, mean, running_mean
from settee.evaluation.statistics import GroupSample
from settee.results.plots import over_time

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LEAST_UTILITY = 0.95  # of the baseline's utility
_RATIOS = {"utility": "utility kept", "gap": "gap left", "score": "score kept"}
_MOST_NAMES = 12
_GAIN = "worst-off gain"


def add_costs(findings: Findings, seasons: Mapping[str, Sequence[Season]]) -> Findings:
    """Add what each strategy gains and costs, and plot the fairest that costs little."""
    table = _against_baseline(findings)
    fairest = table.filter(pl.col("utility kept") >= _LEAST_UTILITY).sort("gap").head(1)
    drawn = {name: seasons[name] for name in (*fairest["baseline"], *fairest["contender"])}
    costs = table.drop("baseline", "utility", "score").sort("gap")
    sections = [
        Section("The gap, and what closing it costs", table=costs),
        Section("Over the season", figures=list(_figures(drawn))),
    ]
    return replace(findings, sections=sections, advice=list(map(_advise, fairest.to_dicts())))


def _against_baseline(findings: Findings) -> pl.DataFrame:
    """Compare each contender with its model's baseline: average if it took part, else the first."""
    rows = findings.per_group
    means = rows.group_by("contender", maintain_order=True).agg(pl.mean(*_RATIOS))
    is_average = pl.col("contender").str.contains("(^| )average$")
    model = pl.col("contender").str.extract("^(.*) / ")
    ratios = {
        label: (pl.col(n) / pl.first(n).over(model)).fill_nan(1) for n, label in _RATIOS.items()
    }
    ranked = means.sort(~is_average, maintain_order=True)
    table = ranked.with_columns(**ratios, baseline=pl.first("contender").over(model))
    sample = GroupSample(rows, findings.members)
    gains = [
        sample.differences(findings.metrics[0], baseline)[sample.contenders.index(name)][:3]
        for name, baseline in table.select("contender", "baseline").rows()
    ]
    columns = dict.fromkeys((_GAIN, f"{_GAIN}_low", f"{_GAIN}_high"), pl.Float64)
    return table.hstack(pl.DataFrame(gains, columns, orient="row"))


def _advise(row: Mapping[str, Any]) -> str:
    baseline = row["baseline"]
    if row["contender"] == baseline:
        price = f"{1 - _LEAST_UTILITY:.0%}"
        return f"Nothing narrows the gap of {baseline} for under {price} of utility."
    return (
        f"{row['contender']} leaves {row['gap left']:.0%} of the gap that {baseline} does, with "
        f"{row['utility kept']:.0%} of its utility. The worst-off member's satisfaction changes "
        f"by {row[_GAIN]:+.3f}."
    )


def _figures(drawn: Mapping[str, Sequence[Season]]) -> Iterator[Figure]:
    lines = {}
    for name, outcomes in drawn.items():
        seasons = [running_mean(outcome.satisfaction) for outcome in outcomes]
        for who, extreme in ("best-off", np.max), ("worst-off", np.min):
            by_group = np.concatenate([extreme(season, axis=1) for season in seasons])
            lines[f"{who}: {name}"] = mean(by_group.T).tolist()

    def season(axes: "Axes") -> None:
        over_time(axes, lines, "Satisfaction so far")
        axes.set_xlabel("Evening")

    yield Figure("The best-off and the worst-off member, as a mean over the groups.", season)
    for name, (first, *_) in drawn.items():
        draw = partial(_draw_evenings, season=first)
        yield Figure(f"One group under {name}: each member's satisfaction with each evening.", draw)


def _draw_evenings(axes: "Axes", season: Season) -> None:
    members, evenings = season.satisfaction[0].shape
    edges = np.arange(evenings + 1) + 0.5, np.arange(members + 1) - 0.5
    grid = axes.pcolormesh(*edges, season.satisfaction[0], cmap="BrBG", clim=(0, 1))
    axes.figure.colorbar(grid, label="Satisfaction")
    names = [name[:12] for name in season.names] if members <= _MOST_NAMES else []
    axes.set_yticks(range(len(names)), names)
    axes.locator_params(axis="x", integer=True)
    axes.set_xlabel("Evening")
    axes.grid(False)
