"""The decoupled protocol: judge strategies alone, with predicted ratings as the ground truth."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from settee.data import Dataset
from settee.evaluation.findings import Findings, Metric
from settee.evaluation.folds import Fold, RankingTask
from settee.evaluation.grid import run_grid
from settee.evaluation.groups import default_groups, form_groups
from settee.evaluation.metrics import (
    COVERAGE,
    NOVELTY,
    Fraction,
    RankedLists,
    Values,
    accuracy,
    aggregate_members,
    fairness_metrics,
    list_metrics,
    relevance_threshold,
    utility,
)
from settee.evaluation.splits import drop_tables
from settee.evaluation.study import PROTOCOLS, Study
from settee.models import MODELS
from settee.recommend import Block
from settee.recommend.exclusions import HIDE_SEEN
from settee.strategies import RatingsAsScores
from settee.support.errors import SetteeError, check_choice, check_range

_STRATEGIES = "average,multiplicative,least-misery,most-pleasure,borda,fairness,gfar,ep-fuzzda"


@PROTOCOLS.register("decoupled")
@dataclass(frozen=True)
class DecoupledProtocol:
    """A member is served by a list with `m` items that they would rate `relevant` or more."""

    relevant: float | None = None
    m: int = 1
    hide_seen: str = "any"

    def __post_init__(self) -> None:
        check_range("m", self.m, 1, whole=True)
        check_choice("hide_seen", self.hide_seen, HIDE_SEEN)

    def run(self, data: Dataset, study: Study) -> Findings:
        study.refuse("decoupled", "split")
        study = study.with_defaults(
            models="auto",
            approaches="members",
            strategies=_STRATEGIES,
            groups=default_groups(data),
            k=10,
        )
        relevant = relevance_threshold(data.scale, self.relevant)
        groups = form_groups(data, study.groups, study.seed)
        fold = _DecoupledFold(
            drop_tables(data, "test"),
            groups.asked,
            self.hide_seen,
            max(study.cutoffs),
            relevant,
            self.m,
        )
        metrics = self._metrics(study.k)
        grid = run_grid([fold], study, metrics)
        if grid.per_group["ndcg"].is_null().all():
            raise SetteeError(
                "No group has anything left to pick. To offer what members have already rated, use "
                "the protocol decoupled:hide_seen=none."
            )
        notes = grid.notes
        if len(study.models) > 1:
            notes.append(
                "Each model is judged by its own predictions: compare strategies, not models."
            )
        if not data.is_binary and set(map(MODELS.name, study.models)) != {"auto"}:
            notes.append("For a model that only ranks, such as ease, biased-mf gives the ratings.")
        findings = Findings(
            per_group=grid.per_group,
            metrics=metrics,
            summary=f"{groups.describe_lists(study.cutoffs)}. The model's "
            "predicted ratings are both what the strategies see and what they are judged by.",
            brief=("share", "ndcg_min", "ndcg_minmax", "zrecall", "coverage"),
            self_judged=True,
            fairness="ndcg_minmax",
            totals=grid.totals,
            settings=study.specs() | {"relevant": relevant},
            notes=notes,
        )
        return groups.attach(findings)

    def _metrics(self, k: int) -> list[Metric]:
        own = list_metrics(("ndcg", "share", "recall", "precision", "hit", "mrr", "dfh"), k)
        meaning = f"The share of members with {self.m} or more relevant items in the list"
        served = Fraction("proportionality", f"{self.m}-proportionality", meaning)
        return [*own, served, *fairness_metrics(own), NOVELTY, COVERAGE]


@dataclass(frozen=True, eq=False)
class _DecoupledFold(Fold):
    k: int
    relevant: float
    m: int

    def tasks(self, block: Block) -> Iterator[RankingTask]:
        panel, scale = block.panel, self.train.scale
        truth = scale.clip(panel.opinions.member_ratings[:, : panel.members])
        allowed = panel.allowed[:, None]
        floor = min(scale.low, 0)
        best = -np.sort(np.where(allowed, floor - truth, 0), axis=2)[:, :, : self.k]
        wanted = (allowed & (truth >= np.float32(self.relevant))).sum(axis=2)

        def by_member(lists: RankedLists) -> Values:
            ratings = truth[lists.row, :, lists.column]
            relevant = ratings >= np.float32(self.relevant)
            members = accuracy(lists, relevant, wanted) | utility(
                lists, ratings - floor, best[:, :, : lists.k]
            )
            served = np.where(wanted > 0, lists.at_least(relevant, self.m), np.nan)
            return members | {"proportionality": served}

        # Some models rank by more than their predicted ratings, which would cloud the comparison.
        rated = replace(panel, opinions=RatingsAsScores(panel.opinions))
        yield RankingTask.of(block, rated, partial(aggregate_members, by_member))
