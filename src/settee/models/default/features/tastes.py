"""With a guide: tastes learned from what was chosen over what else was on.

This is a conditional logit with latent factors. Those who share a screen choose by their mean
taste, so a view in company says less about each of them than a view alone.
"""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from settee.data import Dataset, Events
from settee.models.default.features.base import FEATURES, FitContext, Priors, Values
from settee.models.default.features.habits import has_guide, open_to
from settee.models.default.features.tags import ItemTags, fit_tags
from settee.models.default.group_batch import GroupBatch
from settee.models.default.matrices import one_hot, padded
from settee.support.arrays import ALL, Bools, Columns, Floats, Ints, Sparse
from settee.support.stored import stored
from settee.viewing import Schedule

_FACTORS = 16
_TASTE_RIDGE, _ITEM_RIDGE = 2, 48
_APPEAL = 3  # everyone's taste for the first factor, which is thus a bias with a lighter ridge
_STEPS, _BATCHES, _RATE = 32, 4, 0.3
_MOST_OPTIONS = 8  # of a choice: a random sample of its rivals gives the same logit


@FEATURES.register("tastes")
@dataclass(frozen=True)
class TastesFeature:
    priors: ClassVar[Priors] = {"taste": 0.6}

    def fit(self, data: Dataset, context: FitContext) -> "Tastes | None":
        from scipy.sparse import csr_array, eye_array, hstack, vstack
        from scipy.sparse.csgraph import connected_components

        if not has_guide(context):
            return None
        count, groups, sizes = len(data.people), data.membership, data.membership.sizes
        cells = 1 / sizes[groups.groups], (groups.groups, groups.people)
        members = csr_array(cells, shape=(len(groups), count))
        screens = vstack([eye_array(count), members], format="csr")  # each person, then each group
        solo, together = data.occasions.take(_find_solo(data, members)), data.group_occasions
        airing = [open_to(solo, context, False), open_to(together, context, True)]
        views = solo + replace(together, who=together.who + count)
        width = max(part.shape[1] for part in airing)
        airing = [padded(part.T, width, -1).T for part in airing]
        options = _list_options(views, np.vstack(airing))

        # A taste is the sum of a person's own part, their home's and everyone's.
        homes, home = connected_components(members.T @ members)
        parts = hstack([eye_array(count), one_hot(home, homes), np.ones((count, 1))], format="csr")
        tags = context.cached(fit_tags, context.whole)
        factors = np.random.default_rng(context.seed).normal(0, 0.1, (len(data.items), _FACTORS))
        items = _describe_items(factors.astype(np.float32), tags)
        start = _APPEAL * np.eye(1, items.shape[1], dtype=np.float32)
        tastes = _maximise(screens @ parts, start, views.who, options, items, learn_items=True)
        people = (start + parts @ tastes).astype(np.float32)
        people[np.bincount(data.occasions.who, minlength=count) == 0] = np.nan
        return Tastes(people, start + tastes[-1], items[:, :_FACTORS].copy(), tags)


@stored("feature-tastes")
@dataclass(frozen=True, eq=False)
class Tastes:
    """A series' utility is the dot product of a taste with its factors and tags."""

    people: Floats  # NaN for someone who had no views at the fit
    usual: Floats  # one row: the taste of someone of whom nothing is known
    factors: Floats
    tags: ItemTags
    log: Events | None = None  # once extended, for folding in new viewers
    schedule: Schedule | None = None

    def values(self, groups: GroupBatch, items: Columns) -> Values:
        people = groups.members.people
        tastes = self.people.take(people, axis=0, mode="clip")
        is_new = (people < 0) | (people >= len(self.people)) | np.isnan(tastes[:, 0])
        if is_new.any():
            new, place = np.unique(people[is_new], return_inverse=True)
            tastes[is_new] = self._fold_in(new)[place]
        return {"taste": groups.mean(tastes) @ _describe_items(self.factors, self.tags, items).T}

    def extended(self, data: Dataset) -> Self:
        factors, tags = padded(self.factors, len(data.items)), self.tags.extended(data)
        log, schedule = data.occasions, Schedule.of(data)
        return replace(self, factors=factors, tags=tags, log=log, schedule=schedule)

    def _fold_in(self, people: Ints) -> Floats:
        """The tastes of people whom the fit never met, as if they had watched everything alone."""
        if self.log is None or self.schedule is None or not len(views := self.log.select(people)):
            return self.usual.repeat(len(people), axis=0)
        options = _list_options(views, self.schedule.alternatives(views))
        each = one_hot(np.arange(len(people)), len(people))
        items = _describe_items(self.factors, self.tags)
        return self.usual + _maximise(each, self.usual, views.who, options, items)


def _describe_items(factors: Floats, tags: ItemTags, items: Columns = ALL) -> Floats:
    return np.hstack([table[items] for table in (factors, *tags.shares.values())])


def _find_solo(data: Dataset, members: Sparse) -> Bools:
    """Mark the views alone. A group's view takes each member's one that is nearest in time."""
    views, together = data.occasions, data.group_occasions
    if not len(views):
        return np.empty(0, bool)
    row, person = members[together.who].nonzero()
    pairs, first = views.pairs, views.time.min()
    keys, shared = (
        np.searchsorted(pairs, rows.pairs) << 36 | (rows.time - first).clip(0) // 10**6
        for rows in (views, replace(together.take(row), who=person))
    )
    is_solo = np.ones(len(views), bool)
    is_solo[np.searchsorted((keys[:-1] + keys[1:]) // 2, shared)] = False
    return is_solo


def _list_options(views: Events, airing: Ints) -> Ints:
    """For each view, its series and then some of the others on air, with -1 for none."""
    rivals = np.where(airing == views.item[:, None], -1, airing)
    if rivals.shape[1] > _MOST_OPTIONS:
        # A hash, so that a view's sample does not depend on which other views are given.
        seconds = (views.time // 10**6).astype(np.uint32)[:, None]
        hashes = (seconds * np.uint32(0x85EBCA6B) ^ rivals.astype(np.uint32)) * np.uint32(
            0x9E3779B1
        )
        hashes[rivals < 0] = np.iinfo(np.uint32).max
        rivals = np.take_along_axis(rivals, hashes.argsort(axis=1)[:, : _MOST_OPTIONS - 1], axis=1)
    return np.column_stack([views.item, rivals]).astype(np.int32)


def _maximise(
    mix: Sparse, start: Floats, who: Ints, options: Ints, items: Floats, learn_items: bool = False
) -> Floats:
    """Find the likeliest X, where the choosers' tastes are `start + mix @ X`, by Adam.

    With `learn_items`, the factors in `items` are overwritten, and a step reads only some choices.
    """
    from settee.models.kernels.logit import add_gradients

    mix, who = mix.astype(np.float32), who.astype(np.int32)
    tastes = np.zeros((mix.shape[1], items.shape[1]), np.float32)
    unknowns = [(tastes[:, 1:], _TASTE_RIDGE), (items[:, :_FACTORS], _ITEM_RIDGE)]
    moments = [np.zeros((2, *values.shape), np.float32) for values, _ in unknowns]
    batches = _BATCHES if learn_items else 1
    for step in range(1, _STEPS + 1):
        choosers = start + mix @ tastes
        by_chooser, by_item = np.zeros_like(choosers), np.zeros_like(items)
        add_gradients(who, options, choosers, items, by_chooser, by_item, step % batches, batches)
        slopes = [(mix.T @ by_chooser)[:, 1:], by_item[:, :_FACTORS]][: 1 + learn_items]
        rate = _RATE * (1 - step / _STEPS) + 0.01
        for slope, (values, ridge), (mean, square) in zip(slopes, unknowns, moments, strict=False):
            gradient = batches * slope - ridge * values
            mean += 0.3 * (gradient - mean)
            square += (gradient**2 - square) / step
            values += rate * mean / (np.sqrt(square) + 0.01)
    return tastes
