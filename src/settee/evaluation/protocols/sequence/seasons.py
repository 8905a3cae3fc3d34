"""Play a season of evenings for a block of groups, and measure each member's satisfaction."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from settee.data import Dataset
from settee.data.percentiles import Percentiles
from settee.evaluation.protocols.sequence.rescoring import Rescore, follow_picks, tell_ratings
from settee.evaluation.splits import find_pairs
from settee.recommend import Block
from settee.strategies import Panel, Strategy
from settee.strategies.history import MoodTracker, own_ratings, own_scores, past_picks, past_shares
from settee.strategies.ranking import clear_columns, gather
from settee.support.arrays import Floats


@dataclass(frozen=True, eq=False)
class Season:
    """One strategy's results for a block of groups."""

    frame: pl.DataFrame  # a row for each group
    names: list[str]  # of the first group's members
    satisfaction: Floats  # groups x members x evenings; NaN once a group has nothing left

    @classmethod
    def of(cls, block: Block, after: Panel, satisfaction: Floats, **more: Floats) -> "Season":
        # Satisfaction is 0 on an evening when the strategy rejected every candidate.
        satisfaction[np.isnan(satisfaction) & after.allowed[:, None].any(axis=2, keepdims=True)] = 0
        season, picks = mean(satisfaction), past_picks(after)
        values = {
            "worst": season.min(axis=1),
            "utility": season.mean(axis=1),
            "gap": np.ptp(season, axis=1),
            "evening_gap": mean(np.ptp(satisfaction, axis=1)),
            "score": mean(np.where(picks >= 0, gather(block.panel.mean(), picks), np.nan)),
        }
        frame = pl.DataFrame({"group": block.ids, **values, **more}).fill_nan(None)
        return cls(frame, list(after.names[0]), satisfaction)


def play(
    panel: Panel, strategy: Strategy, evenings: int, k: int, rescore: Rescore = lambda panel: panel
) -> Panel:
    """Pick k items on each evening, and return the panel with those evenings as its `past`."""
    for evening in range(evenings):
        panel = _play_evening(rescore(panel) if evening else panel, strategy, k)
    return panel


def _play_evening(panel: Panel, strategy: Strategy, k: int) -> Panel:
    picks = strategy.select(panel, k).items
    earlier = [] if panel.past is None else [panel.past]
    past = np.hstack([*earlier, picks[:, None]])
    return replace(panel, allowed=clear_columns(panel.allowed, picks), past=past)


def play_self_judged(block: Block, strategy: Strategy, evenings: int, k: int) -> Season:
    """Satisfaction is a member's share of the model's own scores on that evening."""
    after, rescore, shares = block.panel, follow_picks(block), []
    for evening in range(evenings):
        after = _play_evening(rescore(after) if evening else after, strategy, k)
        assert after.past is not None
        tonight = replace(after, past=after.past[:, -1:])
        shares.append(past_shares(tonight, own_scores(tonight)))
    picks = past_picks(after)
    moods = np.where(picks[:, None] >= 0, MoodTracker(block.panel).follow(picks), np.nan)
    rating_gap = np.ptp(mean(past_shares(after, own_ratings(after))), axis=1)
    satisfaction = np.concatenate(shares, axis=2)
    return Season.of(
        block, after, satisfaction, mood=mean(moods).min(axis=1), rating_gap=rating_gap
    )


class TrueRatings:
    """Plays seasons that are judged by ratings which the model has not seen."""

    def __init__(self, data: Dataset, train: Dataset, told: bool) -> None:
        self._pairs = data.ratings.pairs
        self._ratings = np.append(data.ratings.rating, np.float32(np.nan))
        self._percentiles = Percentiles(data.profiles)
        self._told, self._is_thin = told, train.has_thin_records

    def play(self, block: Block, strategy: Strategy, evenings: int, k: int) -> Season:
        """Satisfaction is the percentile of a pick among all of the member's true ratings."""
        people = block.groups.people[:, :, None]
        truth = self._ratings[find_pairs(self._pairs, people, block.items)]
        panel = replace(block.panel, allowed=block.panel.allowed & ~np.isnan(truth).any(axis=1))
        rescore = tell_ratings(block, truth, self._is_thin) if self._told else follow_picks(block)
        after = play(panel, strategy, evenings, k, rescore)
        assert after.past is not None
        found = self._percentiles.at(people[..., None], block.items[after.past[:, None]])
        # Someone who rates everything alike has no percentiles, and is indifferent.
        found = np.where(after.past[:, None] >= 0, np.nan_to_num(found, nan=0.5), np.nan)
        return Season.of(block, after, mean(found))


def running_mean(values: Floats) -> Floats:
    """The running mean along the last axis, of what is not NaN."""
    with np.errstate(invalid="ignore"):
        means: Floats = np.nancumsum(values, axis=-1) / np.cumsum(~np.isnan(values), axis=-1)
    return means


def mean(values: Floats) -> Floats:
    return running_mean(values)[..., -1]
