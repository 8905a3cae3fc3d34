"""Judge a group's list by the ratings that its members gave and the model did not see."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import inf

import numpy as np
import polars as pl

from settee.data import Dataset, Events, Profiles
from settee.evaluation.findings import Findings, Metric, Section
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
    ratio,
    relevant_from,
)
from settee.evaluation.splits import about_logs, find
from settee.evaluation.statistics import Sample, means
from settee.evaluation.study import PROTOCOLS, Study
from settee.evaluation.trials import Heat, Trial
from settee.recommend import Block, Recommender
from settee.support.arrays import Floats, Ints
from settee.support.errors import SetteeError, check_range
from settee.support.lazy import lazy

_DISLIKED = 0.4  # of the way up the scale
_ABOUT_ERRORS = (
    "Errors on all the held-out ratings, with intervals over people. A model that only ranks has a "
    "small matrix factorisation to predict its ratings."
)
_ERRORS = (
    Metric(
        "rmse", "RMSE", "The root mean squared error of predicted ratings", True, bounds=(0, inf)
    ),
    Metric("mae", "MAE", "The mean absolute error of predicted ratings", True, bounds=(0, inf)),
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
        relevant, disliked = self._thresholds(data)
        folds = list(study.split.folds(data, "ratings", study.seed))
        formed = form_groups(folds[0].train, study.groups, study.seed)
        trials = [
            _Trial(train, formed.asked, "any", held, relevant, disliked) for train, held in folds
        ]
        metrics = _metrics(study.k, disliked)
        outcome = run_grid(trials, study, metrics)

        seats = int(formed.frame["size"].sum()) * len(folds)
        judged = int(outcome.per_group["judged"].sum()) // len(outcome.totals)
        if not judged:
            raise SetteeError(
                f"No member has a held-out rating of {relevant:g} or more for an item that is new "
                "to their group, so there is nothing to find. Where everyone has rated everything, "
                "use the protocol decoupled:hide_seen=none."
            )
        totals, sections = outcome.totals, []
        if outcome.errors is not None:
            errors = _prediction_errors(outcome.errors)
            totals = totals.join(errors["model", "rmse", "mae"], "model", "left")
            table = errors.rename(lambda name: name.replace("rmse", "RMSE").replace("mae", "MAE"))
            sections.append(Section("Predicted ratings", _ABOUT_ERRORS, table))
            metrics += _ERRORS
        hit = f"rating of {relevant:g} or more" if relevant > data.scale.low else "row"
        thresholds = {} if disliked is None else {"relevant": relevant, "disliked": disliked}
        return Findings(
            per_group=formed.frame.join(outcome.per_group, "group", maintain_order="right"),
            metrics=metrics,
            summary=f"{study.split} of the ratings is held out. {formed.each_get(study.k)}, all "
            f"new to the members. A hit is a member's held-out {hit}.",
            fairness="ndcg_min",
            totals=totals,
            history_label=HISTORY_LABEL,
            members=formed.generated,
            settings=study.specs() | thresholds,
            sections=sections,
            notes=[
                *formed.notes,
                f"Skipped {seats - judged:,} of {seats:,} members, who have nothing to find.",
                *outcome.notes,
                *about_logs(data),
            ],
        )

    def _thresholds(self, data: Dataset) -> tuple[float, float | None]:
        """As ratings that occur, so 4 and not 3.875. Any row is a hit where nothing is rated."""
        scale = data.scale
        if data.feedback != "ratings" and self == Coupled():
            return scale.low, None
        relevant = relevant_from(scale, self.relevant)
        disliked = scale.at(_DISLIKED) if self.disliked is None else self.disliked
        check_range("disliked", disliked, scale.low, scale.high)
        levels = [float(str(level)) for level in np.unique(data.ratings.rating)]
        return (
            min((level for level in levels if level >= relevant), default=relevant),
            max((level for level in levels if level <= disliked), default=disliked),
        )


@dataclass(frozen=True, eq=False)
class _Trial(Trial):
    held: Events
    relevant: float
    disliked: float | None

    @lazy
    def _truth(self) -> tuple[Ints, Floats, Profiles]:
        """The held-out pairs; their ratings, then NaN for any other; and the relevant rows."""
        liked = self.held.take(self.held.rating >= np.float32(self.relevant))
        shape = len(self.train.people), len(self.train.items)
        ratings = np.append(self.held.rating, np.float32(np.nan))
        return self.held.pairs, ratings, Profiles.of(liked.who, liked.item, liked.rating, shape)

    def heats(self, block: Block) -> Iterator[Heat]:
        people = block.groups.people
        pairs, ratings, liked = self._truth
        # What another member knows can be in no list, so it is not held against any.
        liked = liked.take(people.ravel())
        on_offer = block.panel.allowed[liked.rows // people.shape[1], liked.items]
        wanted = liked.keep(on_offer).lengths.reshape(people.shape)

        def held_out(lists: Lists) -> Floats:
            return ratings[find(pairs, people[lists.row], block.items[lists.column, None])]

        def by_member(lists: Lists) -> Values:
            return accuracy(lists, held_out(lists) >= np.float32(self.relevant), wanted)

        def judge(lists: Lists) -> Values:
            values = for_groups(by_member, lists)
            if self.disliked is not None:
                given = held_out(lists)
                rated, disliked = (
                    lists.total(cells, lists.chance).sum(axis=1)
                    for cells in (~np.isnan(given), given <= np.float32(self.disliked))
                )
                values |= {"disliked": ratio(disliked, rated), "rated_picks": rated}
            return values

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
        metrics.insert(len(own), Fraction("disliked", "Disliked", meaning, True, "rated_picks"))
    brief = ("recall", "disliked", "ndcg_min", "zrecall", "coverage")
    return [replace(metric, brief=metric.name in brief) for metric in metrics]


def _prediction_errors(errors: pl.DataFrame) -> pl.DataFrame:
    error = pl.col("error")
    rows = errors.select(contender="model", group="person", rmse=error**2, mae=error.abs())
    table = means(Sample(rows, None), _ERRORS).rename({"contender": "model"})
    return table.with_columns(pl.col("^rmse.*$").sqrt())
