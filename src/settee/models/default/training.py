"""Trains the choice model: samples candidates for each fold's choices, and fits their weights."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from math import ceil

import numpy as np

from settee.data import Events, Profiles
from settee.models.default.choice import ChoiceModel
from settee.models.default.features import FitContext
from settee.models.default.features.habits import has_guide, open_to
from settee.models.default.folds import MOST_EACH, TrainingFold, ranks_within
from settee.models.default.group_batch import GroupBatch
from settee.models.default.pipeline import FeaturePipeline
from settee.models.default.sampling import sample_candidates
from settee.models.default.softmax import RIDGE, TREND_RIDGE, Choices, fit_utility
from settee.support.arrays import Floats, Ints
from settee.support.progress import track
from settee.support.threads import in_parallel

_GUEST_SHARE, _GUEST_ROWS = 0.1, 10
_ENOUGH = 15_000  # choices
_MOST_LIVE = 20_000  # choices among what was on air, which cost little
_CELLS = 40_000_000  # choosers x items that training may score
_FEWEST, _MOST_PEOPLE, _MOST_GROUPS = 300, 3000, 5000  # that it asks about, whatever the items


def train(
    context: FitContext,
    folds: Iterable[TrainingFold],
    rng: np.random.Generator,
    without: Collection[str] = (),
) -> ChoiceModel:
    data = context.whole
    pipeline = FeaturePipeline.fit(context, without)
    most = _MOST_GROUPS if context.for_groups else _MOST_PEOPLE
    room = budget = int(np.clip(_CELLS // len(data.items), _FEWEST, most))
    blocks: list[Choices] = []
    counts: Counter[str] = Counter()
    for fold in track(folds, "Learning from held-out choices"):
        chosen, airing = _sample_choices(context, fold, min(room, ceil(fold.budget * budget)), rng)
        if not len(chosen):
            continue
        fitted = pipeline if fold.past is data else pipeline.refit(fold.past, context)
        blocks += _training_blocks(context, fitted, fold, chosen, airing, rng)
        counts[fold.source] += len(chosen)
        room -= len(np.unique(chosen.who))
        if room < _FEWEST / 3 or counts.total() >= _ENOUGH:
            break
    # The viewers of one guide meet the same few series, as those of one cut meet the same hits.
    ridge = TREND_RIDGE if context.by_time or has_guide(context) else RIDGE
    utility = fit_utility(blocks, pipeline.priors, ridge)
    return ChoiceModel.of(pipeline, utility, dict(counts), len(data.items), rng)


def _sample_choices(
    context: FitContext, fold: TrainingFold, room: int, rng: np.random.Generator
) -> tuple[Events, Ints | None]:
    """The choices of at most `room` choosers, and what was on air at each if most were live."""
    chosen = fold.chosen
    chosen = chosen.take(np.isin(chosen.who, rng.permutation(np.unique(chosen.who))[:room]))
    if chosen.dated and has_guide(context):
        airing = open_to(chosen, context, context.for_groups)
        live = np.flatnonzero((airing >= 0).any(axis=1))
        if 2 * len(live) > len(chosen):
            rows = np.sort(rng.permutation(live)[:_MOST_LIVE])
            return chosen.take(rows), airing[rows]
    if len(context.whole.occasions):  # learn what is watched next, not what is months later
        chosen = chosen.take(np.lexsort((chosen.time, chosen.who)))
        ranks: Ints = np.arange(len(chosen)) - np.searchsorted(chosen.who, chosen.who)
    else:
        ranks = ranks_within(chosen.who, rng)
    return chosen.take(ranks < MOST_EACH), None


def _training_blocks(
    context: FitContext,
    pipeline: FeaturePipeline,
    fold: TrainingFold,
    chosen: Events,
    airing: Ints | None,
    rng: np.random.Generator,
) -> Iterator[Choices]:
    who, chooser = np.unique(chosen.who, return_inverse=True)
    repeats = context.for_groups or len(context.whole.occasions) > 0
    own = None if repeats else fold.profiles(who)  # these cannot be chosen again
    if context.for_groups:
        everyone = GroupBatch.of_known(fold.past, who)
    else:
        everyone = GroupBatch.of_people(
            fold.profiles(who) if own is None else _with_guests(own, rng)
        )
    seed = int(rng.integers(2**32))

    def block(piece: tuple[slice, GroupBatch]) -> Choices:
        rows, batch = piece
        cells = slice(*np.searchsorted(chooser, [rows.start, rows.stop]))
        choosers, items = chooser[cells] - rows.start, chosen.item[cells]
        values = pipeline.values(batch)
        if airing is not None:
            return _among_live(values, choosers, items, airing[cells])
        guesses = np.tensordot(pipeline.priors, values, 1)
        if own is not None:
            seen = own.take(np.arange(rows.start, rows.stop))
            guesses[seen.rows, seen.items] = -np.inf
        return sample_candidates(
            values, choosers, items, guesses, np.random.default_rng([seed, rows.start])
        )

    return in_parallel(block, everyone.split(len(fold.past.items)))


def _with_guests(profiles: Profiles, rng: np.random.Generator) -> Profiles:
    """Cut some profiles down to a few ratings, so that the weights also suit guests."""
    is_guest = rng.random(len(profiles)) < _GUEST_SHARE
    kept = np.where(is_guest, rng.integers(_GUEST_ROWS, size=len(profiles)), profiles.lengths)
    return profiles.keep(ranks_within(profiles.rows, rng) < kept[profiles.rows])


def _among_live(values: Floats, choosers: Ints, items: Ints, airing: Ints) -> Choices:
    """Each choice, with the series then on air as its candidates."""
    return Choices(
        values[:, choosers[:, None], airing],
        (airing == items[:, None]).astype(np.float32),
        np.where(airing >= 0, 0, -np.inf).astype(np.float32),
    )
