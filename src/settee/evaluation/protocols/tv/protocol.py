"""The tv protocol (Kim & Lee 2015): offer a group one series each time that it starts to watch."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

import numpy as np
import polars as pl

from settee.data import Dataset, extend
from settee.evaluation.findings import Findings
from settee.evaluation.protocols.tv.results import (
    BANDS,
    FAMILIES,
    PRECISION,
    RANDOM,
    RULES,
    TVResults,
    label,
)
from settee.evaluation.protocols.tv.split import LogSplit, Offers, solo_profiles
from settee.evaluation.splits import TimeSplit
from settee.evaluation.study import PROTOCOLS, Study
from settee.models import MODELS, Model
from settee.recommend import Block, Recommender, fit
from settee.recommend.approaches import APPROACHES
from settee.strategies import STRATEGIES, OneShot
from settee.strategies.ranking import additive_mask, is_max
from settee.support.arrays import Bools, Floats, Ints, matches
from settee.support.errors import SetteeError
from settee.support.executor import executor
from settee.support.progress import track

PAPER_MODEL = "user-knn:similarity=pearson,neighbours=fixed"

Merit = Callable[[Block], Floats]  # groups x items: what a contender ranks by


@PROTOCOLS.register("tv")
@dataclass(frozen=True)
class TVProtocol:
    """The paper's 13 pipelines, beside the study's models: by default, `auto` and popularity."""

    def run(self, data: Dataset, study: Study) -> Findings:
        study.refuse("tv", "approaches", "strategies", "groups", "k")
        study = study.with_defaults(models="auto,popular", split="time")
        if not isinstance(study.split, TimeSplit):
            raise SetteeError("The tv protocol splits in time, as in time:share=0.2.")
        split = LogSplit.of(data, study.split.share)
        with executor(study.scheduler) as run:
            rows = pl.concat(run(run_contender, (split, study.seed), [None, *study.models]))
        offers, moment = split.offers, datetime.fromtimestamp(split.moment / 1e6, UTC)
        results = TVResults(rows)
        return Findings(
            per_group=rows,
            metrics=[PRECISION],
            summary=f"Trained on the viewing before {moment:%F %R} UTC. At each of "
            f"{len(offers.group):,} later views by {len(offers.groups):,} groups, each contender "
            f"offered its best series{'' if offers.on_air is None else ' on air'}.",
            history_label="Episodes that the group watched together before the split",
            history_breaks=list(BANDS.values()),
            members=offers.groups,
            settings={**study.specs(), "the paper's model": PAPER_MODEL},
            sections=results.sections(),
            advice=results.advice(),
            notes=list(_notes(offers)),
        )


def run_contender(shared: tuple[LogSplit, int], model: Model | None) -> pl.DataFrame:
    """Each group's precision under one model; for None, under the 13 pipelines and chance."""
    split, seed = shared

    def fitted(past: Dataset, model: Model | str) -> Recommender:
        return fit(past, model=model, seed=seed).with_data(extend(past, split.newcomers))

    if model is not None:
        name = label(MODELS.spec(model))
        return _judge(fitted(split.past, model), None, {name: _merit}, split.offers)
    rec = fitted(solo_profiles(split.past), PAPER_MODEL)
    passes: list[tuple[str, str | None, dict[str, Merit]]] = [("history", None, {"GP": _merit})]
    for family, approach in FAMILIES.items():
        rules = {family.replace("f", f): rule for f, rule in RULES.items()}
        if APPROACHES[approach].merge:  # each rule makes a panel of its own
            passes += [(approach, rule, {name: _merit}) for name, rule in rules.items()]
        else:
            passes.append((approach, None, {n: partial(_merit, rule=r) for n, r in rules.items()}))
    passes[-1][2][RANDOM] = lambda block: np.zeros(block.panel.allowed.shape)  # any panel will do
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
    views = np.bincount(rec.data.group_occasions.who, minlength=len(rec.data.groups) + 1)

    def work(block: Block) -> list[pl.DataFrame]:
        owner, rows = matches(offers.group, block.places)
        counts = np.bincount(owner, minlength=len(block.places))
        about = {
            "place": block.places,
            "group": block.ids,
            "size": block.groups.size,
            "history": views[block.groups.known],  # the last is NOBODY's
            "offers": counts,
        }
        results = []
        for name, merit in merits.items():
            precision = np.bincount(owner, _hits(merit(block), block, owner, offers, rows)) / counts
            results.append(pl.DataFrame({"contender": name, **about, "precision": precision}))
        return results

    among = None
    if offers.on_air is not None:
        among = rec.data.items.decode(np.unique(offers.on_air[offers.on_air >= 0]))
    blocks = rec.over_panels(work, offers.groups, strategy=rule, among=among, hide_seen="none")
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


def _notes(offers: Offers) -> Iterator[str]:
    if offers.on_air is None:
        yield "There is no guide, so every series counts as on air."
    if offers.off_air:
        yield f"Left out {offers.off_air:,} group views of a series that was not on air."
