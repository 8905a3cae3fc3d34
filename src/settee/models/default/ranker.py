"""A ranker trained on what groups really chose."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from settee.data import NO_TIME, Dataset, Events, Groups
from settee.models import Scorer
from settee.models.auto import AutoScorer
from settee.models.default.audience import Audience
from settee.models.default.lessons import Lesson, group_lessons
from settee.models.default.signals import Recipe
from settee.models.default.training import ChoiceModel, train
from settee.support.arrays import ALL, Columns, Floats, column_count
from settee.support.errors import counted, unknown
from settee.support.stored import stored

ENOUGH = 100  # choices


@stored("ranker")
@dataclass(frozen=True, eq=False)
class Ranker:
    choice: ChoiceModel

    def score(self, groups: Groups, items: Columns = ALL) -> Floats:
        """Groups x items: the log of how much likelier than an average item each one is."""
        scores = np.empty((len(groups), column_count(items, groups.members.width)), np.float32)
        for rows, audience in Audience.of(groups).pieces():
            utility = self.choice.utility(self.choice.signals.of(audience)[1])
            utility -= utility.max(axis=1, keepdims=True)
            usual = np.log(np.exp(utility.clip(min=-60)).mean(axis=1, keepdims=True))
            scores[rows] = utility[:, items] - usual
        return scores

    @property
    def notes(self) -> tuple[str, ...]:
        counts = self.choice.learned_from
        if not counts:
            return (
                "The ranker had too few group choices to learn from, so it uses fixed weights.",
            )
        sources = " and ".join(f"{count:,} choices {source}" for source, count in counts.items())
        return (f"The ranker learned to weigh {len(self.choice.names)} signals from {sources}.",)


def known_choices(data: Dataset) -> tuple[pl.DataFrame | None, tuple[str, ...]]:
    """The validation rows whose items are known, and a note that counts the others."""
    if "validation" not in data.frames:
        return None, ()
    rows = data.table("validation")
    strangers = rows["group"].filter(data.groups.encode(rows["group"]) < 0)
    if len(strangers):
        raise unknown("group in validation", strangers[0], data.groups.numbers)
    known = rows.filter(data.items.encode(rows["item"]) >= 0)
    if skipped := len(rows) - len(known):
        return known, (f"Skipped {counted(skipped, 'validation row')} with unknown items.",)
    return known, ()


def enough_choices(data: Dataset, validation: pl.DataFrame | None) -> bool:
    """Whether there are choices enough to learn from, or no members' rows to use instead."""
    made = max(len(data.group_occasions), len(data.history))
    made += 0 if validation is None else len(validation)
    return made >= (ENOUGH if len(data.ratings) else 1)


def fit_ranker(data: Dataset, scorer: Scorer, validation: pl.DataFrame | None, seed: int) -> Ranker:
    """`scorer` gives the members' opinions. `validation` is a group,item table of known ids."""
    rng = np.random.default_rng(seed)
    if isinstance(scorer, AutoScorer):
        recipe = Recipe(data, seed, together=True, known_rater=scorer.rater)
    else:
        recipe = Recipe(data, seed, together=True, scorer=scorer)
    lessons = group_lessons(data, _events(data, validation), rng)
    return Ranker(train(recipe, map(_unregretted, lessons) if recipe.stated else lessons, rng))


def _unregretted(lesson: Lesson) -> Lesson:
    """A choice that the group went on to dislike is no example to follow."""
    chosen = lesson.chosen
    return replace(lesson, chosen=chosen.take(~(chosen.rating < lesson.past.scale.midpoint)))


def _events(data: Dataset, validation: pl.DataFrame | None) -> Events:
    if validation is None:
        return Events.empty()
    groups, items = data.groups.encode(validation["group"]), data.items.encode(validation["item"])
    unrated = np.full(len(groups), np.nan, np.float32)
    return Events(groups, items, unrated, np.full(len(groups), NO_TIME)).sorted()
