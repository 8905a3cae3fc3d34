"""A model of precomputed scores, given as a table of person, item and score."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from settee.data import Dataset, Profiles
from settee.models.base import MODELS, Scorer
from settee.models.linalg.layout import row_sums, take_columns
from settee.support.arrays import ALL, Columns, Floats
from settee.support.errors import SetteeError, unknown
from settee.support.stored import stored


@dataclass(frozen=True, eq=False)
class ScoreTable:
    """Precomputed scores from a file, a frame or a mapping, as `settee.read` takes ratings.

    With `ratings=True` the scores are predicted ratings, and a missing one is that person's mean.
    Otherwise they only rank, and a missing one ranks last. Whoever has no rows, such as a guest,
    gets the mean over those who do.
    """

    source: Any
    ratings: bool = False
    name = "table"

    def fit(self, data: Dataset, seed: int = 0) -> Scorer:
        table = _read(self.source, data)
        scores, counts = table.ratings.astype(np.float64), table.lengths
        if self.ratings:
            fillers = row_sums(table, scores) / counts.clip(min=1)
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
    """A `ScoreTable` by the name of its file."""

    file: str = ""
    ratings: bool = False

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


def _read(source: Any, data: Dataset) -> Profiles:
    from settee.ingest import read_tables

    rows = read_tables(ratings=source, names=list(data.people))["ratings"].drop_nulls("rating")
    if rows.is_empty():
        raise SetteeError("The table has no scores. Its columns are person, item and score.")
    rows = rows.unique(["person", "item"], keep="last")
    numbers = [ids.encode(rows[ids.kind]) for ids in (data.people, data.items)]
    for ids, found in zip((data.people, data.items), numbers, strict=True):
        if (found < 0).any():
            missing = rows[ids.kind].filter(found < 0).min()
            raise unknown(f"{ids.kind} in the table of scores", missing, ids.numbers)
    shape = len(data.people), len(data.items)
    return Profiles.of(numbers[0], numbers[1], rows["rating"].to_numpy(), shape)
