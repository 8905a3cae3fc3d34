"""From lessons to a fitted choice model."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from settee.data import Dataset, Events, Profiles
from settee.models.default.audience import Audience, empty_rows
from settee.models.default.lessons import MOST_EACH, Lesson, ranks_within
from settee.models.default.signals import Recipe, Signals, prior
from settee.models.default.softmax import Choices, Utility, fit_utility
from settee.support.arrays import Floats, Ints
from settee.support.progress import track
from settee.support.stored import stored
from settee.support.threads import in_parallel

_CANDIDATES = 160
_POSING, _GUEST_ROWS = 0.1, 10
_ENOUGH = 15_000  # choices
_MOST_LIVE = 20_000  # choices among what was on air, which cost little
_CELLS = 40_000_000  # choosers x items that training may score
_CHOOSERS = 300, 3000  # the least and the most that it asks about, whatever the items


@stored("choice-model")
@dataclass(frozen=True, eq=False)
class ChoiceModel:
    signals: Signals
    utility: Utility
    names: tuple[str, ...]
    learned_from: dict[str, int]  # how many choices, by how they were held out


def train(recipe: Recipe, lessons: Iterable[Lesson], rng: np.random.Generator) -> ChoiceModel:
    data = recipe.data
    signals = recipe.fit(data)
    names, _ = signals.of(Audience.alone(empty_rows(1, len(data.items))))
    room = int(np.clip(_CELLS // len(data.items), *_CHOOSERS))
    blocks: list[Choices] = []
    counts: Counter[str] = Counter()
    for lesson in track(lessons, "Learning from held-out choices"):
        chosen, on_air = _asked(recipe, lesson, room, rng)
        if not len(chosen):
            continue
        fitted = signals if lesson.past is data else recipe.fit(lesson.past)
        blocks += _choices(recipe, fitted, lesson.past, chosen, on_air, rng)
        counts[lesson.source] += len(chosen)
        room -= len(np.unique(chosen.who))
        if room < _CHOOSERS[0] / 3 or counts.total() >= _ENOUGH:
            break
    utility = fit_utility(blocks, prior(names))
    return ChoiceModel(signals, utility, tuple(names), dict(counts))


def _asked(
    recipe: Recipe, lesson: Lesson, room: int, rng: np.random.Generator
) -> tuple[Events, Ints | None]:
    """The choices of at most `room` choosers, and what was on air at each if most were live."""
    chosen = lesson.chosen
    chosen = chosen.take(np.isin(chosen.who, rng.permutation(np.unique(chosen.who))[:room]))
    on_air = recipe.on_air(chosen) if chosen.dated else None
    if on_air is not None:
        live = np.flatnonzero((on_air >= 0).any(axis=1))
        if 2 * len(live) > len(chosen):
            rows = np.sort(rng.permutation(live)[:_MOST_LIVE])
            return chosen.take(rows), on_air[rows]
    return chosen.take(ranks_within(chosen.who, rng) < MOST_EACH), None


def _choices(
    recipe: Recipe,
    signals: Signals,
    past: Dataset,
    chosen: Events,
    on_air: Ints | None,
    rng: np.random.Generator,
) -> Iterator[Choices]:
    who, chooser = np.unique(chosen.who, return_inverse=True)
    own = None if recipe.repeats else past.profiles.take(who)  # these cannot be chosen again
    if recipe.together:
        everyone = Audience.among(past, who)
    else:
        everyone = Audience.alone(past.profiles.take(who) if own is None else _thinned(own, rng))
    seed = int(rng.integers(2**32))

    def block(piece: tuple[slice, Audience]) -> Choices:
        rows, audience = piece
        cells = slice(*np.searchsorted(chooser, [rows.start, rows.stop]))
        choosers, items = chooser[cells] - rows.start, chosen.item[cells]
        names, values = signals.of(audience)
        if on_air is not None:
            return _among_live(values, choosers, items, on_air[cells])
        guesses = np.tensordot(prior(names), values, 1)
        if own is not None:
            seen = own.take(np.arange(rows.start, rows.stop))
            guesses[seen.rows, seen.items] = -np.inf
        return _among_sampled(
            values, choosers, items, guesses, np.random.default_rng([seed, rows.start])
        )

    return in_parallel(block, everyone.pieces())


def _thinned(profiles: Profiles, rng: np.random.Generator) -> Profiles:
    """Some people pose as guests with a few ratings, so that real guests are nothing new."""
    posing = rng.random(len(profiles)) < _POSING
    kept = np.where(posing, rng.integers(_GUEST_ROWS, size=len(profiles)), profiles.lengths)
    return profiles.keep(ranks_within(profiles.rows, rng) < kept[profiles.rows])


def _among_live(values: Floats, choosers: Ints, items: Ints, on_air: Ints) -> Choices:
    """What was on air and not chosen is evidence too."""
    return Choices(
        values[:, choosers[:, None], on_air],
        (on_air == items[:, None]).astype(np.float32),
        np.where(on_air >= 0, 0, -np.inf).astype(np.float32),
    )


def _among_sampled(
    values: Floats, choosers: Ints, items: Ints, guesses: Floats, rng: np.random.Generator
) -> Choices:
    """The chosen items, and a sample of the others that favours the likely ones.

    This is priority sampling: a candidate stands for the inverse of its chance of being drawn, so
    sums over the sample are unbiased.
    """
    counts = np.zeros(guesses.shape, np.float32)
    np.add.at(counts, (choosers, items), 1)
    sizes = np.exp(0.7 * (guesses - guesses.max(axis=1, keepdims=True)))
    priorities = sizes / (1 - rng.random(sizes.shape, np.float32))
    priorities[choosers, items] = sizes[choosers, items] = np.finfo(np.float32).max
    if sizes.shape[1] > _CANDIDATES:
        order = np.argpartition(-priorities, _CANDIDATES, axis=1)
        drawn, edge = order[:, :_CANDIDATES], order[:, _CANDIDATES, None]
        bar = np.take_along_axis(priorities, edge, 1)
    else:
        drawn, bar = np.indices(sizes.shape)[1], np.zeros((1, 1), np.float32)
    rows = np.arange(len(drawn))[:, None]
    sizes, counts = sizes[rows, drawn], counts[rows, drawn]
    offsets = np.full(sizes.shape, -np.inf, np.float32)
    offsets[sizes > 0] = np.log(np.maximum(sizes, bar)[sizes > 0] / sizes[sizes > 0])
    # A chooser's many choices count for less each, so that the light ones are served too.
    return Choices(
        values[:, rows, drawn], counts / np.sqrt(counts.sum(axis=1, keepdims=True)), offsets
    )
