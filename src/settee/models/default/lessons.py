"""Hold-outs that resemble the future: a past to fit signals on, and what was chosen next."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from settee.data import Dataset, Events
from settee.support.arrays import Bools, Ints, spans

MOST_EACH = 20  # choices held out from one chooser
_FEWEST = 40  # rows; hiding some of so few would teach nothing
_SHARE = 0.1
_PEOPLE_FOLDS, _GROUP_FOLDS = 5, 10
_CUTS = (0.85, 0.7, 0.55, 0.4)  # how far through time each past ends


@dataclass(frozen=True, eq=False)
class Lesson:
    past: Dataset
    chosen: Events  # by people or by groups
    source: str  # for the notes


def people_lessons(data: Dataset, liked: float, rng: np.random.Generator) -> Iterator[Lesson]:
    """From logs, what people watched next; otherwise, liked items hidden at random."""
    if _has_later(data.occasions):
        yield from _by_time(data, "occasions")
        return
    for held in _folds(data.ratings, _PEOPLE_FOLDS, rng):
        chosen = data.ratings.take(held & ~(data.ratings.rating < liked))
        yield Lesson(replace(data, ratings=data.ratings.take(~held)), chosen, "hidden at random")


def group_lessons(data: Dataset, validation: Events, rng: np.random.Generator) -> Iterator[Lesson]:
    """The validation rows first, then the history: by time if it is dated, else at random."""
    if len(validation):
        yield Lesson(data, validation, "given for validation")
    if _has_later(data.group_occasions):
        yield from _by_time(data, "group_occasions")
        return
    # Members' own rows may be mere copies of the history, and would give a hidden row away. That
    # is no leak if the validation rows show that groups do go on to choose what members know.
    copied = _mostly_known(data, data.history) and not _mostly_known(data, validation)
    # Where people rate most of the catalogue, their rows give nothing away.
    raters = int(np.count_nonzero(data.profiles.lengths))
    copied &= 2 * len(data.ratings) < raters * len(data.items)
    if _has_later(data.history):
        lessons = _by_time(data, "history")
        copied &= not data.ratings.dated
    else:
        lessons = _at_random(data, rng)
    for lesson in lessons:
        yield _without_copies(lesson, data, rng) if copied else lesson


def ranks_within(keys: Ints, rng: np.random.Generator) -> Ints:
    """Numbers the rows that share a key 0, 1, 2... in a random order."""
    order = np.argsort(np.unique(keys, return_inverse=True)[1] + rng.random(len(keys)))
    ranks = np.empty(len(keys), np.int64)
    ranks[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return ranks


def _folds(events: Events, count: int, rng: np.random.Generator) -> Iterator[Bools]:
    """Disjoint random shares of the rows, with few from any one chooser."""
    if len(events) < _FEWEST:
        return iter(())
    lengths = np.bincount(events.who)
    share = np.minimum(_SHARE, MOST_EACH / np.maximum(lengths, 1)).astype(np.float32)
    fold = rng.random(len(events), np.float32) // share[events.who]
    return (fold == number for number in range(count))


def _at_random(data: Dataset, rng: np.random.Generator) -> Iterator[Lesson]:
    for held in _folds(data.history, _GROUP_FOLDS, rng):
        past = replace(data, history=data.history.take(~held))
        yield Lesson(past, data.history.take(held), "hidden at random")


def _has_later(events: Events) -> bool:
    if len(events) < _FEWEST or not events.dated:
        return False
    return bool(events.time.min() < np.quantile(events.time, _CUTS[0], method="lower"))


def _by_time(data: Dataset, table: str) -> Iterator[Lesson]:
    events: Events = getattr(data, table)
    end = events.time.max() + 1
    for cut in np.quantile(events.time, _CUTS, method="lower"):
        if events.time.min() < cut < end:
            chosen = events.take((events.time >= cut) & (events.time < end))
            yield Lesson(_before(data, cut), chosen, "held out by time")
            end = cut


def _before(data: Dataset, cut: int) -> Dataset:
    def earlier(events: Events) -> Events:
        return events.take(events.time < cut)

    def earlier_totals(totals: Events, occasions: Events) -> Events:
        """A row from a log sums up occasions, so it stays if any of them does."""
        logged = _contains(occasions.pairs, totals.pairs)
        began = _contains(earlier(occasions).pairs, totals.pairs)
        return totals.take(np.where(logged, began, totals.time < cut))

    return replace(
        data,
        ratings=earlier_totals(data.ratings, data.occasions),
        history=earlier_totals(data.history, data.group_occasions),
        occasions=earlier(data.occasions),
        group_occasions=earlier(data.group_occasions),
    )


def _count(ascending: Ints, keys: Ints) -> Ints:
    return np.searchsorted(ascending, keys, "right") - np.searchsorted(ascending, keys)


def _contains(ascending: Ints, keys: Ints) -> Bools:
    return _count(ascending, keys) > 0


def _copies(data: Dataset, choices: Events) -> tuple[Ints, Ints]:
    """Where a member has a row for a group's choice: that choice, and that row of `ratings`."""
    sizes = data.membership.sizes[choices.who]
    choice = np.repeat(np.arange(len(choices)), sizes)
    people = data.membership.people[spans(data.membership.starts[choices.who], sizes)]
    wanted, pairs = replace(choices.take(choice), who=people).pairs, data.ratings.pairs
    found = _contains(pairs, wanted)
    return choice[found], np.searchsorted(pairs, wanted[found])


def _mostly_known(data: Dataset, choices: Events) -> bool:
    return 2 * len(np.unique(_copies(data, choices)[0])) > len(choices)


def _without_copies(lesson: Lesson, data: Dataset, rng: np.random.Generator) -> Lesson:
    """Hide the members' copies of the chosen rows too.

    If there is a history row for each copy, each hidden row takes one copy with it. If there are
    more copies, nothing tells who knew the item beforehand, so a coin says if one or all go.
    """
    chosen, past = lesson.chosen, lesson.past
    _, first, hidden = np.unique(chosen.pairs, return_index=True, return_counts=True)
    pairs = chosen.take(first)
    pair, row = _copies(past, pairs)
    each = np.ceil(
        np.bincount(pair, minlength=len(pairs)) / _count(data.history.pairs, pairs.pairs)
    )
    going = hidden * np.where(rng.random(len(pairs)) < 0.5, 1, each)
    kept = np.ones(len(past.ratings), bool)
    kept[row[ranks_within(pair, rng) < going[pair]]] = False
    return replace(lesson, past=replace(past, ratings=past.ratings.take(kept)))
