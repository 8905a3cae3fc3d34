"""The tv protocol (Kim & Lee 2015): offer a group one series each time that it starts to watch."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from functools import partial
from typing import Literal

import numpy as np
import polars as pl

from settee.data import Dataset, extend
from settee.evaluation.findings import Findings
from settee.evaluation.grid import number_duplicates
from settee.evaluation.protocols.tv.results import (
    BANDS,
    FAMILIES,
    PIPELINES,
    PRECISION,
    RANDOM,
    RULES,
    TVResults,
    label,
)
from settee.evaluation.protocols.tv.split import LogSplit, Offers, paper_ratings
from settee.evaluation.score_tables import check_independent
from settee.evaluation.splits import TimeSplit
from settee.evaluation.study import OPTIONS, PROTOCOLS, Study
from settee.models import MODELS, Model
from settee.recommend import Block, Recommender
from settee.recommend.approaches import APPROACHES
from settee.strategies import STRATEGIES, OneShot
from settee.strategies.ranking import additive_mask, is_max
from settee.support.arrays import Bools, Floats, Ints, matches
from settee.support.errors import SetteeError, counted
from settee.support.executor import executor
from settee.support.progress import track

Merit = Callable[[Block], Floats]  # groups x items: what a contender ranks by


@PROTOCOLS.register("tv")
@dataclass(frozen=True)
class TVProtocol:
    """The paper's 13 pipelines, beside the study's models and the habit baseline.

    The options are readings of the paper: what an `unwatched` series counts as, and how views
    become a `rating` (see `paper_ratings`).
    """

    unwatched: Literal["zero", "unknown"] = "zero"
    rating: Literal["share", "damped", "count"] = "share"

    @property
    def model(self) -> str:
        """The model behind the pipelines."""
        unknown = self.unwatched == "unknown"
        return f"user-knn:{'similarity=pearson,neighbours=fixed' if unknown else 'unrated=zero'}"

    def run(self, data: Dataset, study: Study) -> Findings:
        study.refuse("tv", "approaches", "strategies", "groups", "k")
        study = study.with_defaults(models="auto,popular", split="time").with_baseline("habit")
        if not isinstance(study.split, TimeSplit) or study.split.cuts > 1:
            raise SetteeError("The tv protocol splits in time, once, as in time:share=0.2.")
        check_independent(study.models)
        split = LogSplit.of(data, study.split.share)
        has_groups = len(data.group_occasions) > 0
        jobs = [*([None] * has_groups), *range(len(study.every_model))]
        with executor(study.scheduler) as run:
            rows = pl.concat(run(_run_contender, (self, split, study), jobs))
        offers, moment = split.offers, datetime.fromtimestamp(split.moment / 1e6, UTC)
        viewers = counted(len(offers.groups), "group" if has_groups else "login")
        findings = Findings(
            per_group=rows,
            metrics=[PRECISION],
            summary=f"Trained on the viewing before {moment:%F %R} UTC. At each of "
            f"{len(offers.group):,} later views by {viewers}, each contender "
            f"offered its best series{'' if offers.on_air is None else ' on air'}.",
            history_label=f"Episodes watched {'together ' * has_groups}before the split",
            history_breaks=list(BANDS.values()),
            members=offers.groups,
            settings=study.specs(),
            notes=list(_notes(offers, has_groups)),
        )
        if not has_groups:
            return findings
        results = TVResults(rows, self.model)
        settings = {**findings.settings, **asdict(self), "the paper's model": self.model}
        return replace(
            findings, settings=settings, sections=results.sections(), advice=results.advice()
        )


def _run_contender(shared: tuple[TVProtocol, LogSplit, Study], job: int | None) -> pl.DataFrame:
    """Each group's precision under one of the study's models; for None, under the 13 pipelines."""
    protocol, split, study = shared

    def fitted(past: Dataset, model: Model | str) -> Recommender:
        return study.fit(past, model, "auto").with_data(extend(past, split.newcomers))

    if job is not None:
        model, taken = study.every_model[job], [*PIPELINES, RANDOM]
        names = number_duplicates([*taken, *map(label, map(MODELS.spec, study.every_model))])
        merits: dict[str, Merit] = {names[len(taken) + job]: _merit}
        if job == len(study.every_model) - 1:  # any panel will do
            merits[RANDOM] = lambda block: np.zeros(block.panel.allowed.shape)
        return _judge(fitted(split.past, model), None, merits, split.offers)
    rec = fitted(paper_ratings(split.past, protocol.rating), protocol.model)
    passes: list[tuple[str, str | None, dict[str, Merit]]] = [("history", None, {"GP": _merit})]
    for family, approach in FAMILIES.items():
        rules = {family.replace("f", f): rule for f, rule in RULES.items()}
        if APPROACHES[approach].merge:  # each rule makes a panel of its own
            passes += [(approach, rule, {name: _merit}) for name, rule in rules.items()]
        else:
            passes.append((approach, None, {n: partial(_merit, rule=r) for n, r in rules.items()}))
    return pl.concat(
        _judge(rec.using(approach), rule, merits, split.offers)
        for approach, rule, merits in track(passes, "The paper's pipelines", len(passes))
    )


def _merit(block: Block, rule: str | None = None) -> Floats:
    strategy = STRATEGIES.parse(rule or block.strategy)
    assert isinstance(strategy, OneShot)
    return strategy.merit(block.panel)


def _judge(
    rec: Recommender, rule: str | None, merits: Mapping[str, Merit], offers: Offers
) -> pl.DataFrame:
    """A row for each group and contender, for contenders that share the panels of one `rule`."""
    data = rec.data
    by_group = np.bincount(data.group_occasions.who, minlength=len(data.groups) + 1)  # last: NOBODY
    by_person = np.bincount(data.occasions.who, minlength=len(data.people))

    def work(block: Block) -> list[pl.DataFrame]:
        owner, rows = matches(offers.group, block.places)
        counts = np.bincount(owner, minlength=len(block.places))
        groups = block.groups
        views = by_group[groups.known] if groups.size > 1 else by_person[groups.people[:, 0]]
        about = {
            "place": block.places,
            "group": block.ids,
            "size": groups.size,
            "history": views,
            "offers": counts,
        }
        results = []
        for name, merit in merits.items():
            precision = np.bincount(owner, _hits(merit(block), block, owner, offers, rows)) / counts
            results.append(pl.DataFrame({"contender": name, **about, "precision": precision}))
        return results

    among = None
    if offers.on_air is not None:
        among = data.items.decode(np.unique(offers.on_air[offers.on_air >= 0]))
    blocks = rec.over_panels(
        work, offers.groups, options=OPTIONS, strategy=rule, among=among, hide_seen="none"
    )
    by_contender: list[pl.DataFrame] = list(map(pl.concat, zip(*blocks, strict=True)))
    return pl.concat(rows.sort("place").drop("place") for rows in by_contender)


def _hits(merit: Floats, block: Block, owner: Ints, offers: Offers, rows: Ints) -> Floats:
    """For each of these offers, the chance that it is what was watched."""
    allowed = block.panel.allowed
    if offers.on_air is None:
        return _chances(merit, allowed)[owner, offers.watched[rows]]
    on_air = offers.on_air[rows]
    cells = owner[:, None], np.searchsorted(block.items, on_air)
    chances = _chances(merit[cells], allowed[cells] & (on_air >= 0))
    return np.extract(on_air == offers.watched[rows, None], chances)


def _chances(merit: Floats, allowed: Bools) -> Floats:
    """The probability that each item is offered: 1 / n for each of the n tied for best."""
    best = is_max(merit + additive_mask(allowed)) & allowed
    chances: Floats = best / best.sum(axis=1, keepdims=True).clip(1)
    return chances


def _notes(offers: Offers, has_groups: bool) -> Iterator[str]:
    if not has_groups:
        yield (
            "Nobody in this log watches together, so each login counts as a group of one. Kim & "
            "Lee's pipelines need a group's members, and are left out."
        )
    if offers.on_air is None:
        yield "There is no guide, so every series counts as on air."
    if offers.off_air:
        yield f"Left out {offers.off_air:,} views of a series that was not on air."
