"""The sequence protocol: simulate a season of evenings, and compare the members' satisfaction."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from settee.data import Dataset
from settee.evaluation.findings import Findings, Metric
from settee.evaluation.grid import number_duplicates
from settee.evaluation.groups import EvaluationGroups, form_groups
from settee.evaluation.metrics import Fraction
from settee.evaluation.protocols.sequence.results import add_costs
from settee.evaluation.protocols.sequence.seasons import Season, TrueRatings, play_self_judged
from settee.evaluation.score_tables import check_independent
from settee.evaluation.splits import drop_tables, erase_times, hold_out
from settee.evaluation.study import OPTIONS, PROTOCOLS, Study
from settee.models import MODELS
from settee.recommend import Block
from settee.recommend.exclusions import HIDE_SEEN
from settee.strategies import LONG_TERM, STRATEGIES
from settee.strategies.describe import list_strategies
from settee.support.errors import SetteeError, check_choice, check_range, counted

_KNOWN = 15
_METRICS = (
    Fraction("worst", "Worst-off", "The worst-off member's satisfaction over all the evenings"),
    Fraction("utility", "Utility", "The members' mean satisfaction"),
    Fraction("gap", "Gap", "The best-off member's satisfaction minus the worst-off's", True),
    Fraction("evening_gap", "Evening gap", "The same gap within one evening", True),
    Metric("score", "Score", "The picks' mean score, which is what the model ranks by"),
    Metric("mood", "Lowest mood", "The least of the members' mean moods (Masthoff & Gatt)"),
    Fraction("rating_gap", "Rating gap", "The gap, in shares of predicted ratings", True),
)


@PROTOCOLS.register("sequence")
@dataclass(frozen=True)
class SequenceProtocol:
    """Each evening's picks become the next one's past. Strategies rank as in `recommend`.

    With `known`, the model sees only that many of each member's ratings, and the rest judge the
    picks. It is `told` the members' ratings after each evening. That is the default where everyone
    has rated everything. Otherwise the picks are self-judged, by the model's own scores.
    """

    evenings: int | None = None
    hide_seen: str = "any"
    known: int | None = None
    told: bool = True

    def __post_init__(self) -> None:
        if self.evenings is not None:
            check_range("evenings", self.evenings, 1, 365, whole=True)
        check_choice("hide_seen", self.hide_seen, HIDE_SEEN)
        if self.known is not None:
            check_range("known", self.known, 0, whole=True)
            if self.hide_seen != "any":
                raise SetteeError("With known, picks are new to all: leave hide_seen out.")

    def run(self, data: Dataset, study: Study) -> Findings:
        study.refuse("sequence", "split", "approaches", "scheduler")
        if study.other_k:
            raise SetteeError("The sequence protocol takes one k.")
        known = self._count_known(data)
        study = _with_defaults(study, data, known is not None)
        evenings = self.evenings or (20 if known is None else 10)
        groups = form_groups(data, study.groups, study.seed)
        train, play = drop_tables(data, "test"), play_self_judged
        if known is not None:
            check_independent(study.models)
            train = _hide_ratings(data, groups, known, study.seed)
            play = TrueRatings(data, train, self.told).play

        def work(block: Block) -> list[Season]:
            return [play(block, strategy, evenings, study.k) for strategy in study.strategies]

        labels: list[str] = []
        models: list[str] = []
        results: list[Sequence[Season]] = []
        names = number_duplicates(map(MODELS.spec, study.models))
        for model, name in zip(study.models, names, strict=True):
            rec = study.fit(train, model)
            prefix = f"{name} / " * (len(study.models) > 1)
            labels += [prefix + STRATEGIES.spec(strategy) for strategy in study.strategies]
            models += [name] * len(study.strategies)
            blocks = rec.over_panels(work, groups.asked, options=OPTIONS, hide_seen=self.hide_seen)
            results += zip(*blocks, strict=True)
        seasons = dict(zip(number_duplicates(labels), results, strict=True))
        rows = pl.concat(
            season.frame.with_columns(contender=pl.lit(label))
            for label, own in seasons.items()
            for season in own
        )
        if rows["utility"].is_null().all():
            raise SetteeError(
                'No group has anything left to see. Try "sequence:hide_seen=none".'
                if known is None
                else "No group has an item that every member has rated and the model has not seen."
            )
        truth = {} if known is None else {"known": known, "told": self.told}
        findings = Findings(
            per_group=rows,
            metrics=[metric for metric in _METRICS if metric.name in rows.columns],
            summary=f"{len(groups.members):,} groups each get {counted(study.k, 'new item')} on "
            f"each of {evenings} evenings. {self._describe_judge(known)}",
            brief=("utility", "gap", "evening_gap"),
            accuracy="utility",
            fairness="gap",
            settings=study.specs() | {"evenings": evenings} | truth,
            totals=pl.DataFrame({"contender": list(seasons), "model": models}),
            self_judged=known is None,
        )
        return add_costs(groups.attach(findings), seasons)

    def _count_known(self, data: Dataset) -> int | None:
        """How many of a member's ratings the model sees; None if the season is self-judged."""
        if self.known is not None and not data.is_explicit:
            raise SetteeError("Judging by true ratings needs stated ratings. Leave known out.")
        is_complete = len(data.profiles.rated().items) == len(data.people) * len(data.items)
        if self.known is None and data.is_explicit and is_complete and self.hide_seen == "any":
            return min(_KNOWN, len(data.items) // 5)
        return self.known

    def _describe_judge(self, known: int | None) -> str:
        if known is None:
            return (
                "This is self-judged: a member's satisfaction with an evening is the sum of the "
                "model's scores for its items, over the most that they could have had."
            )
        return (
            f"The model knows {known} of each member's ratings, and is {'not ' * (not self.told)}"
            "told their ratings of the picks. A member's satisfaction is the mean percentile of "
            "the picks among all their true ratings."
        )


def _with_defaults(study: Study, data: Dataset, has_truth: bool) -> Study:
    if (data.membership.sizes > 1).any():
        study = study.with_defaults(groups="real")
    if has_truth:  # the model scores again after every evening, so only the rules with a memory
        rules = ["average", "fairness", "ltp", "sdaa", "siaa", LONG_TERM]
        study = study.with_defaults(strategies=rules, groups="random:size=4,count=600", k=1)
    kinds = "divergent:size=4,count=50", "minority:size=4,count=50"
    rules = [*list_strategies(), LONG_TERM]
    return study.with_defaults(models="auto", strategies=rules, groups=kinds, k=5)


def _hide_ratings(data: Dataset, groups: EvaluationGroups, known: int, seed: int) -> Dataset:
    """Keep a random `known` of each member's ratings, and all of everyone else's."""
    members = data.people.encode(pl.Series(list(groups.members.values())).explode().unique())
    who = data.ratings.who
    order = np.lexsort((np.random.default_rng(seed).random(len(who)), who))
    place = order.argsort() - data.profiles.starts[who]
    return erase_times(hold_out(data, "ratings", np.isin(who, members) & (place >= known)).train)
