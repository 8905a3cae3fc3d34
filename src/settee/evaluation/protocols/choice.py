"""The choice protocol: rank real groups' held-out choices, among all items or given negatives."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl

from settee.data import NO_TIME, Dataset, Events, Ids
from settee.evaluation.findings import Findings, Metric
from settee.evaluation.folds import Fold, RankingTask
from settee.evaluation.grid import run_grid
from settee.evaluation.metrics import (
    COVERAGE,
    NOVELTY,
    Fraction,
    RankedLists,
    Values,
    accuracy,
    list_metrics,
)
from settee.evaluation.ranking import gather_panel
from settee.evaluation.score_tables import check_independent, note_given_candidates
from settee.evaluation.splits import (
    TimeSplit,
    baseline_for,
    drop_tables,
    expand_to_members,
    find_pairs,
    note_log_split,
    take_training_part,
)
from settee.evaluation.study import PROTOCOLS, Study
from settee.recommend import Block
from settee.recommend.exclusions import HIDE_SEEN
from settee.support.arrays import Bools, Ints, matches, offsets
from settee.support.errors import SetteeError, check_choice, counted, quoted, unknown
from settee.support.lazy import lazy

_TOP = Fraction(
    "top", "Hit@1", "Whether the first item is one that the group chose", varies_with_k=False
)
_EVENNESS = Metric("evenness", "Jain across groups", "Jain's index of the groups' NDCG: 1 is even")


@PROTOCOLS.register("choice")
@dataclass(frozen=True)
class ChoiceProtocol:
    """The choices are the data's own held-out `rows` if it has any, else a split of its history.

    Where the data has no validation rows, they are split from its training rows.
    """

    rows: Literal["test", "validation"] = "test"
    negatives: bool = True  # whether to use them where they are given
    drop_known: bool = False  # leave out the choices that a member knows from training
    hide_seen: str | None = None

    def __post_init__(self) -> None:
        check_choice("rows", self.rows, ("test", "validation"))
        check_choice("hide_seen", self.hide_seen or "none", HIDE_SEEN)

    def run(self, data: Dataset, study: Study) -> Findings:
        study.refuse("choice", "groups")
        study = study.with_defaults(models="auto,popular", k=10)
        splits_test = study.split is not None or "test" not in data.frames
        if self.rows not in data.frames:
            in_time = data.history.dated or data.from_logs
            study = study.with_defaults(split="time" if in_time else "random")
        if isinstance(study.split, TimeSplit):
            study = study.with_baseline(baseline_for(data))
        folds = self._folds(data, study, splits_test)
        known = [fold.known() for fold in folds]
        if self.drop_known:
            folds = [t.only(~old) for t, old in zip(folds, known, strict=True) if not old.all()]
        if not folds:
            raise SetteeError("A member knows every one of the choices, so drop_known leaves none.")

        metrics = _metrics(study.k)
        grid = run_grid(folds, study, metrics)
        train = folds[0].train
        sizes = {
            "group": train.groups.names,
            "size": train.membership.sizes,
            "history": np.bincount(train.history.who, minlength=len(train.groups)),
        }
        ndcg = pl.col("ndcg")
        evenness = ndcg.sum() ** 2 / (ndcg.count() * (ndcg**2).sum())
        even = grid.per_group.group_by("contender", "k").agg(evenness=evenness.fill_nan(None))
        negatives = "the whole catalogue" if folds[0].negatives is None else "its given negatives"
        choices = counted(sum(len(fold.held) for fold in folds), "held-out choice")
        groups = counted(grid.per_group["group"].n_unique(), "real group")
        return Findings(
            per_group=pl.DataFrame(sizes).join(grid.per_group, "group", maintain_order="right"),
            metrics=metrics,
            summary=f"{choices} of {groups}, each ranked against {negatives}.",
            brief=("recall", "mrr", "top", "coverage"),
            fairness=_EVENNESS.name,
            totals=grid.totals.join(even, ["contender", "k"], maintain_order="left"),
            settings=study.specs() | {"hide_seen": folds[0].hide_seen},
            notes=[
                *self._note_known(np.concatenate(known)),
                *note_given_candidates(() if self.negatives else study.models),
                *grid.notes,
                *note_log_split(data, study.split),
            ],
        )

    def _folds(self, data: Dataset, study: Study, splits_test: bool) -> list["_ChoiceFold"]:
        hide = self.hide_seen or "none"
        if study.split is None:
            held, negatives = _held_out_rows(data, self.rows)
            train = drop_tables(data, "test", self.rows)
            return [_ChoiceFold.of(train, hide, held, negatives if self.negatives else None)]
        if not len(data.history):
            raise SetteeError(
                "The choice protocol needs what groups chose: a history file. With ratings alone, "
                "use the coupled protocol."
            )
        check_independent(study.models)
        if self.rows == "validation" and splits_test:
            data = take_training_part(data, study.split, "history", study.seed)
        holdouts = study.split.folds(data, "history", study.seed)
        folds = [_ChoiceFold.of(train, hide, held, None) for train, held in holdouts]
        if (
            self.hide_seen
            or isinstance(study.split, TimeSplit)
            or any(fold.known().any() or fold.repeats() for fold in folds)
        ):
            return folds
        # Every held-out choice is new to its members, so seen items can be hidden.
        return [replace(fold, hide_seen="any") for fold in folds]

    def _note_known(self, known: Bools) -> Iterator[str]:
        rows = f"{known.sum():,} of the {len(known):,} choices ({known.mean():.0%})"
        if self.drop_known:
            yield f"Left out {rows}, which a member knows from training."
        elif known.mean() > 0.5 and not known.all():
            yield (
                f"A member knows {rows} from training, which makes them easy to find. "
                "The protocol choice:drop_known=true leaves them out."
            )


@dataclass(frozen=True, eq=False)
class _ChoiceFold(Fold):
    held: Events  # in order of group and item
    negatives: pl.Series | None  # a list of items for each row

    @classmethod
    def of(
        cls, train: Dataset, hide: str, held: Events, negatives: pl.Series | None
    ) -> "_ChoiceFold":
        groups = train.groups.decode(np.unique(held.who)).to_list()
        return cls(train, groups, hide, held, negatives)

    def known(self) -> Bools:
        """Which of the choices some member has among their own training rows."""
        by_member, row = expand_to_members(self.train, self.held)
        found = find_pairs(self.train.ratings.pairs, by_member.who, by_member.item) >= 0
        return np.bincount(row[found], minlength=len(self.held)) > 0

    def repeats(self) -> bool:
        """Whether some member has met one of the choices in another group."""
        by_member, _ = expand_to_members(self.train, self.held)
        people = np.unique(by_member.who)
        places, items = self.train.seen_in_groups(people)
        return bool((find_pairs(np.sort(by_member.pairs), people[places], items) >= 0).any())

    def only(self, kept: Bools) -> "_ChoiceFold":
        negatives = None if self.negatives is None else self.negatives.filter(kept)
        return self.of(self.train, self.hide_seen, self.held.take(kept), negatives)

    def tasks(self, block: Block) -> Iterator[RankingTask]:
        return (
            self._catalogue_tasks(block) if self.negatives is None else self._negative_tasks(block)
        )

    @lazy
    def _chosen(self) -> tuple[Ints, Ints]:
        """The distinct pairs of group and item, and how many each group has."""
        distinct = self.held.latest()
        return distinct.pairs, np.bincount(distinct.who)

    def _catalogue_tasks(self, block: Block) -> Iterator[RankingTask]:
        """One list for each group, in which all its choices are sought."""
        (pairs, counts), groups = self._chosen, block.groups.known

        def judge(lists: RankedLists) -> Values:
            chosen = find_pairs(pairs, groups[lists.row], block.items[lists.column]) >= 0
            return _judge(lists, chosen, counts[groups])

        yield RankingTask.of(block, block.panel, judge)

    @lazy
    def _flat_negatives(self) -> tuple[Ints, Ints]:
        assert self.negatives is not None
        items = _encode(self.train.items, self.negatives.explode().drop_nulls())
        return items, offsets(self.negatives.list.len().fill_null(0).to_numpy())

    def _negative_tasks(self, block: Block) -> Iterator[RankingTask]:
        """One list for each choice. Each negative gets a column, so one that repeats ties."""
        negatives, starts = self._flat_negatives
        owners, rows = matches(self.held.who, block.groups.known)
        lengths = starts[rows + 1] - starts[rows]
        for length in np.unique(lengths):
            row, owner = rows[lengths == length], owners[lengths == length]
            items = np.column_stack(
                [self.held.item[row], negatives[starts[row, None] + np.arange(length)]]
            )
            panel = gather_panel(block.panel, owner, np.searchsorted(block.items, items))
            yield RankingTask(panel, items, owner, row, _judge_first_column)


def _judge_first_column(lists: RankedLists) -> Values:
    return _judge(lists, lists.column == 0, np.ones(lists.count, int))


def _judge(lists: RankedLists, chosen: Bools, wanted: Ints) -> Values:
    # Recall divides by no more than the list can hold, as in Sankar et al. 2020.
    values = accuracy(lists, chosen[:, None], wanted.clip(max=lists.k)[:, None])
    values["top"] = lists.total(chosen[:, None], lists.exposure(np.ones(1)))
    return {name: value[:, 0] for name, value in values.items()} | {"lists": np.ones(lists.count)}


def _metrics(k: int) -> list[Metric]:
    own = [*list_metrics(("ndcg", "recall", "hit", "precision", "mrr", "dfh"), k), _TOP, NOVELTY]
    return [*(replace(metric, weight="lists") for metric in own), COVERAGE, _EVENNESS]


def _held_out_rows(data: Dataset, table: str) -> tuple[Events, pl.Series | None]:
    """The rows that the data itself holds out, and their negatives."""
    rows = data.table(table)
    who, item = _encode(data.groups, rows["group"]), _encode(data.items, rows["item"])
    order = np.lexsort((item, who))
    held = Events(who[order], item[order], np.ones(len(who), "f"), np.full(len(who), NO_TIME))
    negatives = rows.get_column("negatives", default=None)
    if negatives is None or negatives.is_null().all():
        return held, None
    if (lacking := negatives.list.len().fill_null(0) == 0).any():
        raise SetteeError(
            f"The choice of group {quoted(rows['group'].filter(lacking)[0])} has no negatives, "
            "and others have. Give them for every row, or for none."
        )
    return held, negatives.gather(order)


def _encode(ids: Ids, names: pl.Series) -> Ints:
    numbers = ids.encode(names)
    if (numbers < 0).any():
        raise unknown(
            f"{ids.kind} among the held-out rows", names.filter(numbers < 0)[0], ids.numbers
        )
    return numbers
