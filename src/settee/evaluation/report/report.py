"""The results of an evaluation: as text, as frames, as JSON and as a page."""

import json
import platform
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from importlib.metadata import version
from inspect import getdoc
from typing import Any

import numpy as np
import polars as pl

from settee import __version__
from settee.data import Dataset
from settee.evaluation.findings import Findings, Metric
from settee.evaluation.report.latex import format_latex
from settee.evaluation.report.page import render, write
from settee.evaluation.report.tables import aligned, cells, number, p_value, span
from settee.evaluation.statistics import (
    LEVEL,
    breakdown,
    comparable,
    compare,
    leaderboard,
    sample_of,
)
from settee.models import MODELS
from settee.strategies.wording import join_names
from settee.support.errors import check_choice, unknown
from settee.support.files import StrPath
from settee.support.lazy import lazy

_LIBRARIES = ("numpy", "scipy", "polars", "numba")
_ABOUT_AUTO = "Settee's default model, which is used when none is named."


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """Made by `settee.evaluate`."""

    findings: Findings
    asked: Mapping[str, Any]  # the caller's settings, as specs
    data: str  # its size and fingerprint
    data_notes: Sequence[str]
    sources: Sequence[str]  # the arguments that name the data on the command line

    @classmethod
    def of(
        cls, findings: Findings, data: Dataset, asked: Mapping[str, Any], sources: Sequence[str]
    ) -> "Report":
        digest = blake2b(digest_size=6)
        for events in (data.ratings, data.history):
            for column in (events.who, events.item, events.rating, events.time):
                digest.update(np.ascontiguousarray(column).data)
        about = repr(data).removeprefix("<Dataset: ").removesuffix(">")
        described = f"{about}; fingerprint {digest.hexdigest()}"
        return cls(findings, asked, described, data.report.notes, sources)

    @lazy
    def leaderboard(self) -> pl.DataFrame:
        """A row for each contender, best first: each metric, its `_low` and `_high`, and `p`."""
        return leaderboard(self.findings)

    def to_frame(self) -> pl.DataFrame:
        return self.leaderboard

    @property
    def per_group(self) -> pl.DataFrame:
        """A row for each contender and group."""
        return self.findings.per_group.select("contender", pl.exclude("contender"))

    def by(self, column: str, metric: str | None = None) -> pl.DataFrame:
        """One metric, with its interval, for each band of `size`, `history` or `kind` of group."""
        return breakdown(self.findings, column, self._metric(metric))

    def compare(self, against: str | None = None, metric: str | None = None) -> pl.DataFrame:
        """Paired tests: each contender minus `against`, which is by default the leader."""
        against = self.contenders[0] if against is None else against
        check_choice("contender", against, self.contenders)
        blocks = comparable(self.findings, self.leaderboard)
        [rivals] = (block for block in blocks if against in block["contender"])
        return compare(sample_of(self.findings, rivals), self._metric(metric), against)

    @property
    def contenders(self) -> list[str]:
        return self.leaderboard["contender"].to_list()

    @property
    def notes(self) -> list[str]:
        return list(self.findings.notes)

    @property
    def key(self) -> dict[str, str]:
        """What each of Settee's models in the leaderboard is."""
        specs = self.leaderboard.get_column("model", default=None)
        names = dict.fromkeys(spec.partition(":")[0] for spec in ([] if specs is None else specs))
        texts = {name: getdoc(MODELS[name]) or "" for name in names if name in MODELS}
        key = {name: " ".join(text.partition("\n\n")[0].split()) for name, text in texts.items()}
        return key | ({"auto": _ABOUT_AUTO} if "auto" in key else {})

    @lazy
    def advice(self) -> list[str]:
        """Whether the lead is statistically significant, then the protocol's own advice."""
        blocks = comparable(self.findings, self.leaderboard)
        verdicts = (
            _judge_lead(block, self.findings.metrics[0], len(blocks) > 1) for block in blocks
        )
        return [*filter(None, verdicts), *self.findings.advice]

    @property
    def settings(self) -> dict[str, Any]:
        return {"data": self.data, **self.asked, **self.findings.settings}

    @lazy
    def versions(self) -> dict[str, str]:
        libraries = {name: version(name) for name in _LIBRARIES}
        return {"settee": __version__, "python": platform.python_version(), **libraries}

    @property
    def command(self) -> str:
        """The command that runs this again. Custom objects appear by name."""
        words = ["settee", "evaluate", *self.sources]
        for name, value in self.asked.items():
            words.append("-k" if name == "k" else f"--{name}")
            if value is not True:
                words.append(",".join(map(str, value)) if isinstance(value, list) else str(value))
        return shlex.join(words)

    def to_dict(self, per_group: bool = False) -> dict[str, Any]:
        """Ready for JSON. The rows for each group are many, so they are left out unless asked."""

        def rows(frame: pl.DataFrame | None) -> Any:
            return None if frame is None else json.loads(frame.write_json())

        return {
            "protocol": self.asked["protocol"],
            "summary": self.findings.summary,
            "metrics": {metric.name: metric.label for metric in self.findings.metrics},
            "leaderboard": rows(self.leaderboard),
            "comparisons": rows(self.compare()),
            "by_size": rows(self.by("size")),
            "by_history": rows(self.by("history")),
            **({"per_group": rows(self.per_group)} if per_group else {}),
            "sections": [
                {"title": section.title, "text": section.text, "table": rows(section.table)}
                for section in self.findings.sections
            ],
            "advice": self.advice,
            "notes": self.notes,
            "settings": json.loads(json.dumps(self.settings, default=str)),
            "versions": self.versions,
            "command": self.command,
        }

    def to_latex(
        self, metrics: str | Sequence[str] | None = None, names: Mapping[str, str] | None = None
    ) -> str:
        """The leaderboard as a booktabs table, of these metrics or else of the printed ones.

        `names` relabels contenders, as in {"table:file=scores.csv": "Ours"}.
        """
        for contender in names or {}:
            check_choice("contender", contender, self.contenders)
        shown = [self.findings.metrics[0], *self.findings.brief_metrics]
        if metrics is not None:
            asked = [metrics] if isinstance(metrics, str) else metrics
            shown = [m for name in asked for m in self._find_metrics(name, self.leaderboard)]
        return format_latex(self.findings, self.leaderboard, shown, names or {})

    def to_html(self) -> str:
        return render(self.findings, self.leaderboard, report=self)

    def write_html(self, path: StrPath) -> None:
        """Write one self-contained page. It overwrites only an unedited report."""
        write(self.to_html(), path)

    def table(self) -> str:
        """What `print` shows, without the notes."""
        first, brief = self.findings.metrics[0], self.findings.brief_metrics
        heading = ["", first.label, f"{LEVEL:.0%} interval", "p", *(m.label for m in brief)]
        rows = [
            [
                row["contender"],
                number(row[first.name]),
                span(row, first.name),
                p_value(row["p"]),
                *(number(row[metric.name]) for metric in brief),
            ]
            for row in self.leaderboard.iter_rows(named=True)
        ]
        sections = [
            f"{section.title}\n{aligned(cells(section.table))}"
            for section in self.findings.sections
            if section.table is not None
        ]
        parts = [
            self.findings.summary,
            aligned([heading, *rows]),
            f"auto is {_ABOUT_AUTO}" if "auto" in self.key else "",
            *sections,
            "\n".join(self.advice),
        ]
        return "\n\n".join(filter(None, parts))

    def __str__(self) -> str:
        return "\n".join([self.table(), *self.notes])

    __repr__ = __str__

    def _metric(self, name: str | None) -> Metric:
        first = self.findings.metrics[0]
        return first if name is None else self._find_metrics(name, self.findings.per_group)[0]

    def _find_metrics(self, name: str, frame: pl.DataFrame) -> list[Metric]:
        """The metric of this name. With several cut-offs, "ndcg" stands for all of its own."""
        held = [metric for metric in self.findings.metrics if metric.name in frame.columns]
        found = [metric for metric in held if name in (metric.name, metric.name.partition("@")[0])]
        if not found:
            raise unknown("metric", name, [metric.name for metric in held])
        return found


def _judge_lead(block: pl.DataFrame, metric: Metric, is_one_of_several: bool) -> str | None:
    leader, *others = block.iter_rows(named=True)
    if not others or leader[metric.name] is None:
        return None
    among = f" of those that use {leader['model']}" if is_one_of_several else ""
    opening = f"{leader['contender']} has the best {metric.label}{among}"
    if leader[f"{metric.name}_low"] is None:
        return f"{opening}, but there are too few groups to tell that from chance."
    if close := [row["contender"] for row in others if (row["p"] or 0) >= 1 - LEVEL]:
        return f"{opening}, but its lead over {join_names(close)} is within the noise."
    return f"{opening}, and its lead is beyond the noise."
