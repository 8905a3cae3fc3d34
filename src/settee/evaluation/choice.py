"""Judge by what real groups chose, against the whole catalogue or against given negatives."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl

from settee.data import NO_TIME, Dataset, Events, Ids
from settee.evaluation.findings import Findings, Metric
from settee.evaluation.grid import run_grid
from settee.evaluation.metrics import (
    COVERAGE,
    NOVELTY,
    Fraction,
    Lists,
    Values,
    accuracy,
    list_metrics,
)
from settee.evaluation.ranking import gathered
from settee.evaluation.splits import ByTime, about_logs, find, for_each_member, without
from settee.evaluation.study import PROTOCOLS, Study
from settee.evaluation.trials import Heat, Trial
from settee.recommend import Block
from settee.recommend.candidates import HIDE_SEEN
from settee.support.arrays import Bools, Ints, matches, offsets
from settee.support.errors import SetteeError, check_choice, counted, quoted, unknown
from settee.support.lazy import lazy

_TOP = Fraction("top", "Hit@1", "Whether the first item is one that the group chose")
_EVENNESS = Metric(
    "evenness",
    "Jain across groups",
    "Jain's index of the groups' NDCG, which is 1 when all fare alike",
)
_MOSTLY = 0.5


@PROTOCOLS.register("choice")
@dataclass(frozen=True)
class Choice:
    """The choices are the data's own held-out `rows` if it has any, else a split of its history."""

    rows: Literal["test", "validation"] = "test"
    negatives: bool = True  # whether to use them where they are given
    drop_known: bool = False  # leave out the choices that a member knows from training
    hide_seen: str | None = None

    def __post_init__(self) -> None:
        check_choice("rows", self.rows, ("test", "validation"))
        check_choice("hide_seen", self.hide_seen or "none", HIDE_SEEN)

    def run(self, data: Dataset, study: Study) -> Findings:
        study.refuse("choice", "groups")
        study = study.by_default(models="auto,popular", k=10)
        if self.rows not in data.frames:
            in_time = data.history.dated and data.feedback != "viewing"
            study = study.by_default(split="time" if in_time else "random")
        assert study.k
        trials = self._trials(data, study)
        known = [trial.known() for trial in trials]
        if self.drop_known:
            trials = [t.only(~old) for t, old in zip(trials, known, strict=True) if not old.all()]
        if not trials:
            raise SetteeError("A member knows every one of the choices, so drop_known leaves none.")

        metrics = _metrics(study.k)
        outcome = run_grid(trials, study, metrics)
        sizes = {
            "group": data.groups.names,
            "size": data.membership.sizes,
            "history": np.bincount(trials[0].train.history.who, minlength=len(data.groups)),
        }
        ndcg = pl.col("ndcg")
        evenness = ndcg.sum() ** 2 / (ndcg.count() * (ndcg**2).sum())
        even = outcome.per_group.group_by("contender").agg(evenness=evenness.fill_nan(None))
        rivals = "the whole catalogue" if trials[0].negatives is None else "its given negatives"
        choices = counted(sum(len(trial.held) for trial in trials), "held-out choice")
        groups = counted(outcome.per_group["group"].n_unique(), "real group")
        return Findings(
            per_group=pl.DataFrame(sizes).join(outcome.per_group, "group", maintain_order="right"),
            metrics=metrics,
            summary=f"{choices} of {groups}, each ranked against {rivals}.",
            fairness=_EVENNESS.name,
            totals=outcome.totals.join(even, "contender", maintain_order="left"),
            settings=study.specs() | {"hide_seen": trials[0].hide_seen},
            notes=[*self._about_known(np.concatenate(known)), *outcome.notes, *about_logs(data)],
        )

    def _trials(self, data: Dataset, study: Study) -> list["_Trial"]:
        hide = self.hide_seen or "none"
        if study.split is None:
            held, negatives = _given(data, self.rows)
            train = without(data, "test", self.rows)
            return [_Trial.of(train, hide, held, negatives if self.negatives else None)]
        if self.rows == "validation":
            raise SetteeError("rows=validation needs data that has validation rows, and no split.")
        if not len(data.history):
            raise SetteeError(
                "The choice protocol needs what groups chose: a history file. With ratings alone, "
                "use the coupled protocol."
            )
        folds = study.split.folds(data, "history", study.seed)
        trials = [_Trial.of(train, hide, held, None) for train, held in folds]
        if (
            self.hide_seen
            or isinstance(study.split, ByTime)
            or any(trial.known().any() or trial.repeats() for trial in trials)
        ):
            return trials
        # The split took every trace of each choice away, so nothing that was seen can be an answer.
        return [replace(trial, hide_seen="any") for trial in trials]

    def _about_known(self, known: Bools) -> Iterator[str]:
        rows = f"{known.sum():,} of the {len(known):,} choices ({known.mean():.0%})"
        if self.drop_known:
            yield f"Left out {rows}, which a member knows from training."
        elif known.mean() > _MOSTLY and not known.all():
            yield (
                f"A member knows {rows} from training, which makes them easy to find. "
                "The protocol choice:drop_known=true leaves them out."
            )


@dataclass(frozen=True, eq=False)
class _Trial(Trial):
    held: Events  # in order of group and item
    negatives: pl.Series | None  # a list of items for each row

    @classmethod
    def of(cls, train: Dataset, hide: str, held: Events, negatives: pl.Series | None) -> "_Trial":
        groups = train.groups.decode(np.unique(held.who)).to_list()
        return cls(train, groups, hide, held, negatives)

    def known(self) -> Bools:
        """Which of the choices some member has among their own training rows."""
        seated, row = for_each_member(self.train, self.held)
        found = find(self.train.ratings.pairs, seated.who, seated.item) >= 0
        return np.bincount(row[found], minlength=len(self.held)) > 0

    def repeats(self) -> bool:
        """Whether some member has met one of the choices in another group."""
        seated, _ = for_each_member(self.train, self.held)
        people = np.unique(seated.who)
        places, items = self.train.seen_in_company(people)
        return bool((find(np.sort(seated.pairs), people[places], items) >= 0).any())

    def only(self, kept: Bools) -> "_Trial":
        negatives = None if self.negatives is None else self.negatives.filter(kept)
        return self.of(self.train, self.hide_seen, self.held.take(kept), negatives)

    def heats(self, block: Block) -> Iterator[Heat]:
        return self._whole(block) if self.negatives is None else self._sampled(block)

    @lazy
    def _chosen(self) -> tuple[Ints, Ints]:
        """The distinct pairs of group and item, and how many each group has."""
        distinct = self.held.latest()
        return distinct.pairs, np.bincount(distinct.who)

    def _whole(self, block: Block) -> Iterator[Heat]:
        """One list for each group, in which all its choices are sought."""
        (pairs, counts), groups = self._chosen, block.groups.known

        def judge(lists: Lists) -> Values:
            chosen = find(pairs, groups[lists.row], block.items[lists.column]) >= 0
            return _judged(lists, chosen, counts[groups])

        yield Heat.of(block, block.panel, judge)

    @lazy
    def _rivals(self) -> tuple[Ints, Ints]:
        assert self.negatives is not None
        items = _numbers(self.train.items, self.negatives.explode().drop_nulls())
        return items, offsets(self.negatives.list.len().fill_null(0).to_numpy())

    def _sampled(self, block: Block) -> Iterator[Heat]:
        """One list for each choice. Each negative gets a column, so one that repeats ties."""
        rivals, starts = self._rivals
        owners, rows = matches(self.held.who, block.groups.known)
        lengths = starts[rows + 1] - starts[rows]
        for length in np.unique(lengths):
            row, owner = rows[lengths == length], owners[lengths == length]
            items = np.column_stack(
                [self.held.item[row], rivals[starts[row, None] + np.arange(length)]]
            )
            panel = gathered(block.panel, owner, np.searchsorted(block.items, items))
            yield Heat(panel, items, owner, row, _first_column)


def _first_column(lists: Lists) -> Values:
    return _judged(lists, lists.column == 0, np.ones(lists.count, int))


def _judged(lists: Lists, chosen: Bools, wanted: Ints) -> Values:
    # Recall divides by no more than the list can hold, as in Sankar et al. 2020.
    values = accuracy(lists, chosen[:, None], wanted.clip(max=lists.k)[:, None])
    values["top"] = lists.total(chosen[:, None], lists.exposure(np.ones(1)))
    return {name: value[:, 0] for name, value in values.items()} | {"lists": np.ones(lists.count)}


def _metrics(k: int) -> list[Metric]:
    own = [*list_metrics(("ndcg", "recall", "hit", "precision", "mrr", "dfh"), k), _TOP, NOVELTY]
    metrics = [*(replace(metric, weight="lists") for metric in own), COVERAGE, _EVENNESS]
    brief = ("recall", "mrr", "top", "coverage")
    return [replace(metric, brief=metric.name in brief) for metric in metrics]


def _given(data: Dataset, table: str) -> tuple[Events, pl.Series | None]:
    """The rows that the data itself holds out, and their negatives."""
    rows = data.table(table)
    who, item = _numbers(data.groups, rows["group"]), _numbers(data.items, rows["item"])
    order = np.lexsort((item, who))
    held = Events(who, item, np.ones(len(rows), np.float32), np.full(len(rows), NO_TIME)).take(
        order
    )
    negatives = rows.get_column("negatives", default=None)
    if negatives is None or negatives.is_null().all():
        return held, None
    if (lacking := negatives.list.len().fill_null(0) == 0).any():
        raise SetteeError(
            f"The choice of group {quoted(rows['group'].filter(lacking)[0])} has no negatives, "
            "and others have. Give them for every row, or for none."
        )
    return held, negatives.gather(order)


def _numbers(ids: Ids, names: pl.Series) -> Ints:
    numbers = ids.encode(names)
    if (numbers < 0).any():
        raise unknown(
            f"{ids.kind} among the held-out rows", names.filter(numbers < 0)[0], ids.numbers
        )
    return numbers
