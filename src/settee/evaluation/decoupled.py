"""Judge strategies alone, by taking a model's predicted ratings as the truth."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from settee.data import Dataset
from settee.evaluation.findings import Findings, Metric
from settee.evaluation.grid import run_grid
from settee.evaluation.groups import HISTORY_LABEL, form_groups, usual_groups
from settee.evaluation.metrics import (
    COVERAGE,
    NOVELTY,
    Fraction,
    Lists,
    Values,
    accuracy,
    fairness_metrics,
    for_groups,
    list_metrics,
    relevant_from,
    utility,
)
from settee.evaluation.splits import without
from settee.evaluation.study import PROTOCOLS, Study
from settee.evaluation.trials import Heat, Trial
from settee.recommend import Block
from settee.recommend.candidates import HIDE_SEEN
from settee.strategies import RatingsAsScores
from settee.support.errors import SetteeError, check_choice, check_range

_STRATEGIES = "average,multiplicative,least-misery,most-pleasure,borda,fairness,gfar,ep-fuzzda"


@PROTOCOLS.register("decoupled")
@dataclass(frozen=True)
class Decoupled:
    """A member is served by a list with `m` items that they would rate `relevant` or more."""

    relevant: float | None = None
    m: int = 1
    hide_seen: str = "any"

    def __post_init__(self) -> None:
        check_range("m", self.m, 1, whole=True)
        check_choice("hide_seen", self.hide_seen, HIDE_SEEN)

    def run(self, data: Dataset, study: Study) -> Findings:
        study.refuse("decoupled", "split")
        study = study.by_default(
            models="auto",
            approaches="members",
            strategies=_STRATEGIES,
            groups=usual_groups(data),
            k=10,
        )
        assert study.k
        relevant = relevant_from(data.scale, self.relevant)
        formed = form_groups(data, study.groups, study.seed)
        trial = _Trial(
            without(data, "test"), formed.asked, self.hide_seen, study.k, relevant, self.m
        )
        metrics = self._metrics(study.k)
        outcome = run_grid([trial], study, metrics)
        if outcome.per_group["ndcg"].is_null().all():
            raise SetteeError(
                "No group has anything left to pick. To offer what members have already rated, use "
                "the protocol decoupled:hide_seen=none."
            )
        notes = [*formed.notes, *outcome.notes]
        if len(study.models) > 1:
            notes.append("Each model is its own truth here: compare strategies, not models.")
        return Findings(
            per_group=formed.frame.join(outcome.per_group, "group", maintain_order="right"),
            metrics=metrics,
            summary=f"{formed.each_get(study.k)}. The model's "
            "predicted ratings are both what the strategies see and what they are judged by.",
            fairness="ndcg_minmax",
            totals=outcome.totals,
            history_label=HISTORY_LABEL,
            members=formed.generated,
            settings=study.specs() | {"relevant": relevant},
            notes=notes,
        )

    def _metrics(self, k: int) -> list[Metric]:
        own = list_metrics(("ndcg", "share", "recall", "precision", "hit", "mrr", "dfh"), k)
        meaning = f"The share of members with {self.m} or more relevant items in the list"
        served = Fraction("proportionality", f"{self.m}-proportionality", meaning)
        brief = ("share", "ndcg_min", "ndcg_minmax", "zrecall", "coverage")
        metrics = [*own, served, *fairness_metrics(own), NOVELTY, COVERAGE]
        return [replace(metric, brief=metric.name in brief) for metric in metrics]


@dataclass(frozen=True, eq=False)
class _Trial(Trial):
    k: int
    relevant: float
    m: int

    def heats(self, block: Block) -> Iterator[Heat]:
        panel, scale = block.panel, self.train.scale
        truth = scale.clip(panel.opinions.member_ratings[:, : panel.members])
        allowed = panel.allowed[:, None]
        floor = min(scale.low, 0)
        best = -np.sort(np.where(allowed, floor - truth, 0), axis=2)[:, :, : self.k]
        wanted = (allowed & (truth >= np.float32(self.relevant))).sum(axis=2)

        def by_member(lists: Lists) -> Values:
            ratings = truth[lists.row, :, lists.column]
            relevant = ratings >= np.float32(self.relevant)
            members = accuracy(lists, relevant, wanted) | utility(lists, ratings - floor, best)
            served = np.where(wanted > 0, lists.at_least(relevant, self.m), np.nan)
            return members | {"proportionality": served}

        # Some models rank by more than their predicted ratings, which would cloud the comparison.
        rated = replace(panel, opinions=RatingsAsScores(panel.opinions))
        yield Heat.of(block, rated, partial(for_groups, by_member))
