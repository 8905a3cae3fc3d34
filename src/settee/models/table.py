"""A model of precomputed scores, given as a table of person (or group), item and score."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from settee.data import NOBODY, Dataset, Ids, Profiles
from settee.models.base import MODELS, Scorer
from settee.models.group_models import AskedGroups, GroupModelScorer
from settee.models.linalg.layout import row_sums, take_columns
from settee.support.arrays import ALL, Columns, Floats, Ints
from settee.support.errors import SetteeError, unknown
from settee.support.stored import stored


@dataclass(frozen=True, eq=False)
class ScoreTable:
    """Precomputed scores from a file, a frame or a mapping, as `settee.read` takes ratings.

    With `ratings=True` the scores are predicted ratings, and a missing one is that person's mean.
    Otherwise they only rank, and a missing one ranks last. Whoever has no rows, such as a guest,
    gets the mean over those who do. With `group` in place of `person`, it is a group model.

    `independent` says that the scores were made without this data, so that any split can test them.
    """

    source: Any
    ratings: bool = False
    independent: bool = False
    name = "table"

    def fit(self, data: Dataset, seed: int = 0) -> Scorer:
        rows = _read(self.source, data)
        if "group" not in rows.columns:
            return self._fill(_encode(rows, data.people, data))
        by_group = GroupTable(self._fill(_encode(rows, data.groups, data)), data.groups)
        return GroupModelScorer.of(by_group, data)

    def _fill(self, table: Profiles) -> "TableScorer":
        scores, counts = table.ratings.astype(np.float64), table.lengths
        if self.ratings:
            fillers = row_sums(table.starts, scores) / counts.clip(min=1)
        else:
            fillers = np.full(
                len(table), scores.min() - 0.01 * (np.ptp(scores) or abs(scores[0]) or 1)
            )
        above = np.bincount(table.items, scores - fillers[table.rows], table.width)
        prior = fillers[counts > 0].mean() + above / np.count_nonzero(counts)
        kind = TableRatings if self.ratings else TableScorer
        return kind(table, fillers.astype(np.float32), prior.astype(np.float32))


@MODELS.register("table")
@dataclass(frozen=True)
class ScoreFile:
    """Precomputed scores from a file.

    The options are those of `ScoreTable`.
    """

    file: str = ""
    ratings: bool = False
    independent: bool = False

    def fit(self, data: Dataset, seed: int = 0) -> Scorer:
        if not self.file:
            raise SetteeError("Name the table of scores, as in table:file=scores.csv.")
        return ScoreTable(self.file, self.ratings).fit(data)


@stored("score-table")
@dataclass(frozen=True, eq=False)
class TableScorer(Scorer):
    table: Profiles  # row p is person p
    fillers: Floats  # each person's score for an item that the table omits
    prior: Floats  # each item's score for someone who is not in the table

    def score(self, profiles: Profiles, items: Columns = ALL) -> Floats:
        known = np.flatnonzero((profiles.people >= 0) & (profiles.people < len(self.table)))
        known = known[self.table.lengths[profiles.people[known]] > 0]
        listed = self.table.take(profiles.people[known])
        scores = np.tile(self.prior, (len(profiles), 1))
        scores[known] = self.fillers[profiles.people[known], None]
        scores[known[listed.rows], listed.items] = listed.ratings
        return take_columns(scores, items)


@stored("rating-table")
@dataclass(frozen=True, eq=False)
class TableRatings(TableScorer):
    on_scale = True


@stored("group-score-table")
@dataclass(frozen=True, eq=False)
class GroupTable:
    scorer: TableScorer  # row g is group g
    groups: Ids

    @property
    def listed(self) -> set[str]:
        """The groups that have scores."""
        return set(self.groups.decode(np.flatnonzero(self.scorer.table.lengths)))

    def score_groups(self, groups: AskedGroups, items: Ints) -> Floats:
        numbers = [NOBODY if name is None else self.groups.number(name) for name in groups.ids]
        return self.scorer.score(replace(groups.history, people=np.array(numbers)), items)


def _read(source: Any, data: Dataset) -> pl.DataFrame:
    """Rows of person, item and rating; or else of group, item and rating."""
    from settee.ingest import read_tables

    try:
        return read_tables(ratings=source, names=list(data.people))["ratings"]
    except SetteeError as of_people:
        try:
            return read_tables(history=source)["history"]
        except SetteeError as of_groups:
            if str(of_groups) == str(of_people):
                raise
            raise SetteeError(
                f"As scores of groups: {of_groups} As scores of people: {of_people}"
            ) from None


def _encode(rows: pl.DataFrame, who: Ids, data: Dataset) -> Profiles:
    rows = rows.drop_nulls("rating").unique([who.kind, "item"], keep="last")
    if rows.is_empty():
        raise SetteeError(f"The table has no scores. Name its columns {who.kind}, item and score.")
    numbers = [ids.encode(rows[ids.kind]) for ids in (who, data.items)]
    for ids, found in zip((who, data.items), numbers, strict=True):
        if (found < 0).any():
            missing = rows[ids.kind].filter(found < 0).min()
            raise unknown(f"{ids.kind} in the table of scores", missing, ids.numbers)
    shape = len(who), len(data.items)
    return Profiles.of(numbers[0], numbers[1], rows["rating"].to_numpy(), shape)
