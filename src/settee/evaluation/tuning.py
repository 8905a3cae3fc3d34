"""Choose each model's and strategy's options on validation rows, then evaluate only those."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

import polars as pl

from settee.data import Dataset
from settee.evaluation.findings import Findings, Section
from settee.evaluation.grid import number_duplicates
from settee.evaluation.statistics import leaderboard
from settee.evaluation.study import EvaluationProtocol, Study
from settee.models import MODELS
from settee.strategies import STRATEGIES
from settee.support.errors import SetteeError
from settee.support.specs import Registry

T = TypeVar("T")


def run_tuned(protocol: EvaluationProtocol, data: Dataset, study: Study) -> Findings:
    """Of the models or strategies that share a name, test only the best on the validation rows."""
    options: Any = protocol
    if getattr(options, "rows", None) != "test":
        raise SetteeError("tune needs the coupled or the choice protocol, on its test rows.")
    models, strategies = (
        _find_families(MODELS, study.models),
        _find_families(STRATEGIES, study.strategies),
    )
    if not (models or strategies):
        raise SetteeError(
            "tune needs several options to choose from, as in the model ease:regularization=50|250."
        )
    # A model with nothing to choose is fitted here only if it is needed to judge the strategies.
    trial = replace(study, other_k=())
    if not strategies:
        trial = replace(trial, models=tuple(m for own in models.values() for m in own))
    findings = replace(options, rows="validation").run(data, trial)
    board, metric = leaderboard(findings), findings.metrics[0]
    rows = []

    def keep_best(registry: Registry[T], things: Sequence[T], tried: Sequence[T]) -> tuple[T, ...]:
        names = number_duplicates(map(registry.spec, tried))
        by_name = dict(zip(names, tried, strict=True))
        families, best = _find_families(registry, things), {}
        for name, value in board.select(registry.kind, metric.name).rows():  # best first
            family = registry.name(by_name[name]) if name in by_name else ""
            if family in families and family not in best:
                best[family] = by_name[name]
                rows.append((family, name, len(families[family]), value))
        return tuple(t for t in things if best.get(registry.name(t), t) is t)

    chosen = replace(
        study,
        models=keep_best(MODELS, study.models, trial.models),
        strategies=keep_best(STRATEGIES, study.strategies, trial.strategies),
    )
    table = pl.DataFrame(rows, ["name", "chosen", "of", f"validation {metric.label}"], orient="row")
    result = _rename(protocol.run(data, chosen), dict(table.select("chosen", "name").rows()))
    section = Section("Options chosen on validation rows", findings.summary, table)
    summary = f"{result.summary} Options were chosen on validation rows."
    return replace(result, summary=summary, sections=[section, *result.sections])


def _find_families(registry: Registry[T], things: Sequence[T]) -> dict[str, list[T]]:
    """The things that share a name with another, by that name."""
    families: dict[str, list[T]] = {}
    for thing in things:
        families.setdefault(registry.name(thing), []).append(thing)
    return {name: own for name, own in families.items() if len(own) > 1}


def _rename(findings: Findings, names: dict[str, str]) -> Findings:
    """Label a tuned contender by its name alone, since each seed may choose other options."""
    parts = pl.col("contender").str.split(" / ").list.eval(pl.element().replace(names))
    label = parts.list.join(" / ")
    assert findings.totals is not None
    per_group, totals = (rows.with_columns(label) for rows in (findings.per_group, findings.totals))
    return replace(findings, per_group=per_group, totals=totals)
