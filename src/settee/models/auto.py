"""The default model: how likely each member is to choose an item and then like it."""

from dataclasses import dataclass

import numpy as np

from settee.data import Dataset, Profiles
from settee.models.base import MODELS, Scorer
from settee.models.default.audience import Audience
from settee.models.default.lessons import people_lessons
from settee.models.default.shares import ExpectedShares
from settee.models.default.signals import Recipe
from settee.models.default.training import ChoiceModel, train
from settee.support.arrays import ALL, Columns, Floats, column_count
from settee.support.stored import stored

_SHARPNESS = 2.5  # of the curve from a rating's z-score to the chance of liking
_CELLS = 2**20  # profiles x items at once: enough rows to share each pass over EASE's weights
_DEEPEST = 30.0  # how far a log-score may lie below the best, so that scores stay positive


@MODELS.register("auto")
@dataclass(frozen=True)
class Auto:
    """A softmax over cheap signals, fitted to held-out choices, times the chance of liking."""

    def fit(self, data: Dataset, seed: int = 0) -> "AutoScorer":
        rng = np.random.default_rng(seed)
        recipe = Recipe(data, seed)
        rater = recipe.rater if recipe.stated else None
        if data.feedback == "viewing":
            rater = ExpectedShares.fit(data.profiles, seed)
        lessons = people_lessons(data, recipe.liked if recipe.stated else -np.inf, rng)
        return AutoScorer(train(recipe, lessons, rng), rater, recipe.repeats)


@stored("auto")
@dataclass(frozen=True, eq=False)
class AutoScorer(Scorer):
    """Scores are positive, and each profile's average about 1 over the items it has not seen."""

    choice: ChoiceModel
    rater: Scorer | None
    repeats: bool  # whether seen items are chosen again, as series are

    def score(self, profiles: Profiles, items: Columns = ALL) -> Floats:
        scores = np.empty((len(profiles), column_count(items, profiles.width)), np.float32)
        for rows, audience in Audience.alone(profiles).pieces(_CELLS):
            scores[rows] = self._appeal(audience)[:, items]
        return scores

    def rate(self, profiles: Profiles, items: Columns = ALL) -> Floats | None:
        return None if self.rater is None else self.rater.score(profiles, items)

    def _appeal(self, audience: Audience) -> Floats:
        members = audience.members
        done = members.keep(np.full(len(members.items), not self.repeats))
        seen, unseen = (done.rows, done.items), (done.width - done.lengths).astype(np.float32)
        names, values = self.choice.signals.of(audience)
        liking = _liking(values[names.index("opinion")]) if "opinion" in names else None

        appeal = self.choice.utility(values)
        appeal[seen] = -np.finfo(np.float32).max
        appeal -= appeal.max(axis=1, keepdims=True)
        np.exp(appeal.clip(min=-_DEEPEST, out=appeal), out=appeal)
        # Whether to choose a seen item is no longer in question: it gets the level of a likely one.
        level = np.einsum("ri,ri->r", appeal, appeal) / appeal.sum(axis=1)
        appeal[seen] = 0
        usual = (appeal.sum(axis=1) + level) / (unseen + 1)
        if liking is not None:
            appeal *= liking
        # One imagined item, half liked, keeps the last unseen one from scoring 1 whatever it is.
        scale = (unseen + 1) / (appeal.sum(axis=1) + usual / 2)
        appeal[seen] = level[done.rows] * (1 if liking is None else liking[seen])
        appeal *= scale[:, None]
        return appeal


def _liking(opinions: Floats) -> Floats:
    odds_against: Floats = np.exp((-_SHARPNESS * opinions).clip(max=_DEEPEST))
    odds_against += 1
    return 1 / odds_against
