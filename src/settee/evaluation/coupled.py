"""Judge a group's list by the ratings that its members gave and the model did not see."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from settee.data import Dataset, Events
from settee.evaluation.findings import Findings, Metric, Section
from settee.evaluation.grid import Heat, Trial, run_grid
from settee.evaluation.groups import HISTORY_LABEL, form_groups, usual_groups
from settee.evaluation.metrics import (
    COVERAGE,
    NOVELTY,
    Lists,
    Values,
    accuracy,
    fairness_metrics,
    for_groups,
    list_metrics,
    ratio,
    relevant_from,
)
from settee.evaluation.splits import find
from settee.evaluation.statistics import Sample, means
from settee.evaluation.study import PROTOCOLS, Study
from settee.recommender import Block, Recommender
from settee.support.arrays import Floats, Ints
from settee.support.errors import SetteeError, check_range

_DISLIKED = 0.4  # of the way up the scale
_ERRORS = (
    Metric("rmse", "RMSE", "The root mean squared error of predicted ratings", True),
    Metric("mae", "MAE", "The mean absolute error of predicted ratings", True),
)


@PROTOCOLS.register("coupled")
@dataclass(frozen=True)
class Coupled:
    """A held-out rating of `relevant` or more is a hit; one of `disliked` or less is a fault."""

    relevant: float | None = None
    disliked: float | None = None

    def run(self, data: Dataset, study: Study) -> Findings:
        study = study.by_default(
            models="auto,popular", groups=usual_groups(data), split="random", k=10
        )
        assert study.split and study.k
        rated = data.feedback == "ratings"
        relevant = (
            relevant_from(data.scale, self.relevant) if rated or self.relevant else data.scale.low
        )
        disliked = data.scale.at(_DISLIKED) if self.disliked is None else self.disliked
        check_range("disliked", disliked, data.scale.low, data.scale.high)

        folds = list(study.split.folds(data, "ratings", study.seed))
        formed = form_groups(folds[0].train, study.groups, study.seed)
        trials = [
            _Trial(train, formed.asked, "any", held, relevant, disliked) for train, held in folds
        ]
        metrics = _metrics(study.k, disliked if rated else None)
        outcome = run_grid(trials, study, metrics)
        if outcome.per_group["ndcg"].is_null().all():
            raise SetteeError(
                f"No member has a held-out rating of {relevant:g} or more, so there is nothing to "
                "find. Hold out more, or lower the bar with coupled:relevant=..."
            )

        seats = data.people.encode(
            pl.Series([p for group in formed.members.values() for p in group])
        )
        skipped = sum(int((trial.wanted[seats] == 0).sum()) for trial in trials)
        totals, sections = outcome.totals, []
        if outcome.errors is not None:
            errors = _prediction_errors(outcome.errors)
            totals = totals.join(
                errors["model", "rmse", "mae"], "model", "left", maintain_order="left"
            )
            text = "Errors on all the held-out ratings. The intervals treat people as independent."
            sections.append(Section("Predicted ratings", text, errors))
            metrics += _ERRORS
        hit = f"they rated it {relevant:g} or more" if relevant > data.scale.low else "it is theirs"
        return Findings(
            per_group=formed.frame.join(outcome.per_group, "group", maintain_order="right"),
            metrics=metrics,
            summary=f"{len(formed.members):,} groups each get {study.k} items that no member knows "
            f"from training. An item is a hit for a member if, in the held-out rows, {hit}.",
            fairness="ndcg_min",
            totals=totals,
            history_label=HISTORY_LABEL,
            members=formed.generated,
            settings=study.specs()
            | ({"relevant": relevant, "disliked": disliked} if rated else {}),
            sections=sections,
            notes=[
                *formed.notes,
                f"Skipped {skipped:,} of {len(seats) * len(folds):,} members, who have nothing "
                "relevant held out.",
                *outcome.notes,
            ],
        )


@dataclass(frozen=True, eq=False)
class _Trial(Trial):
    held: Events
    relevant: float
    disliked: float

    @cached_property
    def wanted(self) -> Ints:
        """How many relevant items each person has held out."""
        people = self.held.who[self.held.rating >= np.float32(self.relevant)]
        return np.bincount(people, minlength=len(self.train.people))

    @cached_property
    def _truth(self) -> tuple[Ints, Floats]:
        return self.held.pairs, np.append(self.held.rating, np.float32(np.nan))

    def heats(self, block: Block) -> Iterator[Heat]:
        people = block.groups.people
        pairs, ratings = self._truth

        def judge(lists: Lists) -> Values:
            given = ratings[find(pairs, people[lists.row], block.items[lists.column, None])]
            members = accuracy(lists, given >= np.float32(self.relevant), self.wanted[people])
            rated, disliked = (
                lists.total(cells, lists.chance).sum(axis=1)
                for cells in (~np.isnan(given), given <= np.float32(self.disliked))
            )
            return for_groups(members) | {"disliked": ratio(disliked, rated), "rated_picks": rated}

        yield Heat.of(block, block.panel, judge)

    def errors(self, rec: Recommender) -> pl.DataFrame | None:
        held = self.held.take(~np.isnan(self.held.rating))
        if self.train.feedback == "consumed" or not len(held):
            return None
        people = self.train.people.decode(held.who)
        predicted = rec.predict(people.to_list(), self.train.items.decode(held.item).to_list())
        return pl.DataFrame({"person": people, "error": predicted - held.rating})


def _metrics(k: int, disliked: float | None) -> list[Metric]:
    own = list_metrics(("ndcg", "recall", "precision", "hit", "mrr", "dfh"), k)
    metrics = [*own, *fairness_metrics(own), NOVELTY, COVERAGE]
    if disliked is not None:
        meaning = f"Of the picks that a member rated, the share rated {disliked:g} or less"
        metrics.insert(len(own), Metric("disliked", "Disliked", meaning, True, "rated_picks"))
    brief = ("recall", "disliked", "ndcg_min", "zrecall", "coverage")
    return [replace(metric, brief=metric.name in brief) for metric in metrics]


def _prediction_errors(errors: pl.DataFrame) -> pl.DataFrame:
    error = pl.col("error")
    rows = errors.select(contender="model", group="person", rmse=error**2, mae=error.abs())
    table = means(Sample(rows, None), _ERRORS).rename({"contender": "model"})
    return table.with_columns(pl.col("^rmse.*$").clip(lower_bound=0).sqrt())
