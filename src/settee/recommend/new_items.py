"""Lets fitted parts answer for a catalogue that has grown since the fit."""

from dataclasses import dataclass, replace

import numpy as np

from settee.data import Groups, Profiles
from settee.models import Scorer
from settee.recommend.approaches import GroupScorer, Scorers
from settee.support.arrays import ALL, Columns, Floats


def grown(scorers: Scorers, fitted: int, width: int) -> Scorers:
    """Scorers fitted on the first `fitted` of `width` items. A newer one has no evidence."""
    if fitted == width:
        return scorers
    ranker = None if scorers.ranker is None else _GrownRanker(scorers.ranker, fitted)
    scorer = _GrownScorer(scorers.scorer, fitted)
    return Scorers(scorer, lambda: _GrownScorer(scorers.rater(), fitted), ranker)


@dataclass(frozen=True)
class _GrownScorer(Scorer):
    scorer: Scorer
    fitted: int

    @property
    def on_scale(self) -> bool:  # type: ignore[override]
        return self.scorer.on_scale

    def score(self, profiles: Profiles, items: Columns = ALL) -> Floats:
        scores = self.scorer.score(_trimmed(profiles, self.fitted))
        unknown = scores.mean(axis=1) if self.on_scale else scores.min(axis=1)
        return _padded(scores, unknown, profiles.width)[:, items]

    def rate(self, profiles: Profiles, items: Columns = ALL) -> Floats | None:
        ratings = self.scorer.rate(_trimmed(profiles, self.fitted))
        if ratings is None:
            return None
        return _padded(ratings, ratings.mean(axis=1), profiles.width)[:, items]


@dataclass(frozen=True)
class _GrownRanker:
    ranker: GroupScorer
    fitted: int

    def score(self, groups: Groups, items: Columns = ALL) -> Floats:
        trimmed = replace(
            groups,
            members=_trimmed(groups.members, self.fitted),
            history=_trimmed(groups.history, self.fitted),
            occasions=groups.occasions[groups.history.items < self.fitted],
        )
        scores = self.ranker.score(trimmed)
        return _padded(scores, scores.mean(axis=1), groups.members.width)[:, items]


def _trimmed(profiles: Profiles, width: int) -> Profiles:
    return replace(profiles.keep(profiles.items < width), width=width)


def _padded(scores: Floats, fill: Floats, width: int) -> Floats:
    return np.hstack([scores, np.repeat(fill[:, None], width - scores.shape[1], axis=1)])
