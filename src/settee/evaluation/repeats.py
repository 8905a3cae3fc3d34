"""Combine the findings of several cut-offs, and of several seeds, into one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from settee.evaluation.findings import Findings, Metric, Section
from settee.evaluation.statistics import GroupSample, means
from settee.support.errors import SetteeError


def spread_cutoffs(findings: Findings, cutoffs: Sequence[int]) -> Findings:
    """Turn the rows for each `k` into columns, such as `ndcg@5`. One cut-off keeps plain names."""
    rows, totals = findings.per_group, findings.totals
    if len(cutoffs) <= 1:
        totals = None if totals is None else totals.drop("k", strict=False)
        return replace(findings, per_group=rows.drop("k", strict=False), totals=totals)
    if "k" not in rows.columns or totals is None:
        raise SetteeError("This protocol takes one k.")
    varying = {name for m in findings.metrics if m.varies_with_k for name in (m.name, m.weight)}
    varying -= {m.weight for m in findings.metrics if not m.varies_with_k}

    def name_at(name: str, k: int) -> str:
        return f"{name}@{k}" if name in varying else name

    def spread(frame: pl.DataFrame, *keys: str) -> pl.DataFrame:
        columns = [name for name in frame.columns if name in varying]
        wide = frame.filter(k=cutoffs[0]).drop("k", *columns)
        for k in cutoffs:
            own = frame.filter(k=k).select(*keys, pl.col(columns).name.suffix(f"@{k}"))
            wide = wide.join(own, keys, maintain_order="left")
        return wide

    def metric_at(metric: Metric, k: int) -> Metric:
        return replace(
            metric,
            name=name_at(metric.name, k),
            label=metric.label.removesuffix(f"@{cutoffs[0]}") + f"@{k}" * metric.varies_with_k,
            weight=metric.weight and name_at(metric.weight, k),
        )

    brief = findings.metrics[0].name, *findings.brief[:1]
    return replace(
        findings,
        per_group=spread(rows, "contender", "group"),
        totals=spread(totals, "contender"),
        metrics=[
            each
            for metric in findings.metrics
            for each in (
                [metric_at(metric, k) for k in cutoffs] if metric.varies_with_k else [metric]
            )
        ],
        brief=[name_at(name, k) for name in brief for k in cutoffs][1:],
        fairness=findings.fairness and name_at(findings.fairness, cutoffs[0]),
    )


def pool_seeds(runs: Mapping[int, Findings]) -> Findings:
    """Average over the seeds. A real group stays one observation; generated ones differ by seed."""
    (first_seed, first), *others = runs.items()
    if not others:
        return first
    frames, totals = [], []
    members: dict[str, Sequence[str]] = {}
    for seed, run in runs.items():
        rows = run.per_group
        generated = rows.filter(pl.col("kind") != "real" if "kind" in rows else False)["group"]
        names = {group: f"{group}, seed {seed}" for group in generated.unique()}
        frames.append(rows.with_columns(pl.col("group").replace(names), seed=seed))
        members |= {names.get(group, group): own for group, own in (run.members or {}).items()}
        totals += [] if run.totals is None else [run.totals]
    in_every_run = pl.col("seed").n_unique().over("contender") == len(runs)
    rows = pl.concat(frames, how="vertical_relaxed").filter(in_every_run)
    numbers, text = pl.selectors.numeric().mean(), pl.selectors.string().first()
    by_seed = Section(
        f"{first.metrics[0].label} by seed",
        "The intervals cover the sampling of groups. This shows the variation between seeds.",
        _by_seed(rows, first.metrics[0]),
    )
    return replace(
        first,
        per_group=rows,
        totals=pl.concat(totals).group_by("contender").agg(text, numbers) if totals else None,
        members=members or None,
        summary=f"{first.summary} The figures are means over {len(runs)} seeds.",
        settings={**first.settings, "seed": list(runs)},
        sections=[by_seed, *(_pool_section(section, runs) for section in first.sections)],
        advice=[f"With seed {first_seed}: {line}" for line in first.advice],
        notes=list(dict.fromkeys(note for run in runs.values() for note in run.notes)),
    )


def _pool_section(first: Section, runs: Mapping[int, Findings]) -> Section:
    """Stack every seed's table. Figures are of the first seed alone."""
    if first.figures or first.table is None:
        return replace(first, title=f"{first.title} (seed {next(iter(runs))})")
    tables = (
        section.table.with_columns(seed=pl.lit(str(seed)))
        for seed, run in runs.items()
        for section in run.sections
        if section.title == first.title and section.table is not None
    )
    return replace(first, table=pl.concat(tables, how="diagonal_relaxed"))


def _by_seed(rows: pl.DataFrame, metric: Metric) -> pl.DataFrame:
    table = pl.concat(
        means(GroupSample(own, None), [metric]).with_columns(seed=pl.lit(f"seed {seed}"))
        for (seed,), own in rows.group_by("seed", maintain_order=True)
    )
    spread = table.group_by("contender").agg(SD=pl.std(metric.name))
    wide = table.pivot("seed", index="contender", values=metric.name)
    mean = pl.mean_horizontal(pl.col("^seed .*$"))
    ranked = wide.sort(mean, descending=not metric.lower_is_better, maintain_order=True)
    return ranked.join(spread, "contender", maintain_order="left")
