"""Training folds: data to fit the features on, and held-out choices to fit their weights on."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from settee.data import Dataset, Events, Profiles
from settee.support.arrays import Bools, Ints, spans

MOST_EACH = 20  # choices held out from one person or group
_FEWEST = 40  # rows; hiding some of so few would teach nothing
_WORTH_REPEATING = 1000  # rows; with fewer, the priors steady the weights
_SHARE = 0.1
_PEOPLE_FOLDS, _GROUP_FOLDS = 5, 10
_CUTS = (0.85, 0.7, 0.55, 0.4)  # how far through time each past ends


@dataclass(frozen=True, eq=False)
class TrainingFold:
    past: Dataset
    chosen: Events  # by people or by groups
    source: str  # for the notes
    budget: float = 1  # the most that it may take of the people or groups that training scores
    # Newcomers' first rows. They are in their profiles, as a guest's are, but not in the past.
    revealed: Events = field(default_factory=Events.empty)

    def profiles(self, people: Ints) -> Profiles:
        rows = self.past.ratings.select(people) + self.revealed.select(people)
        shape = len(people), len(self.past.items)
        return replace(Profiles.of(rows.who, rows.item, rows.rating, shape), people=people)


def people_folds(data: Dataset, rng: np.random.Generator) -> Iterator[TrainingFold]:
    """From logs, what people watched next; otherwise, liked items hidden at random."""
    if _spans_time(data.occasions):
        yield from _by_time(data, "occasions")
        return
    for held in _random_masks(data.ratings, _PEOPLE_FOLDS, rng):
        chosen = data.ratings.take(held & ~(data.ratings.rating < data.liked_threshold))
        yield TrainingFold(
            replace(data, ratings=data.ratings.take(~held)), chosen, "hidden at random"
        )


def group_folds(
    data: Dataset, validation: Events, rng: np.random.Generator
) -> Iterator[TrainingFold]:
    """The validation rows first, then the history: by time if it is dated, else at random."""
    if len(validation):
        yield TrainingFold(data, validation, "given for validation")
    if _spans_time(data.group_occasions):
        yield from _by_time(data, "group_occasions")
        return
    # Members' own rows may be mere copies of the history, and would give a hidden row away. That
    # is no leak if the validation rows show that groups do go on to choose what members know.
    copied = _mostly_known(data, data.history) and not _mostly_known(data, validation)
    # Where people rate most of the catalogue, their rows give nothing away.
    raters = int(np.count_nonzero(data.profiles.lengths))
    copied &= 2 * len(data.ratings) < raters * len(data.items)
    if _spans_time(data.history):
        folds = _by_time(data, "history")
        copied &= not data.ratings.dated
    else:
        folds = _at_random(data, rng)
    for fold in folds:
        yield _without_copies(fold, data, rng) if copied else fold


def has_dated_choices(data: Dataset) -> bool:
    """Whether `group_folds` cuts the history in time."""
    return _spans_time(data.history)


def ranks_within(keys: Ints, rng: np.random.Generator) -> Ints:
    """Numbers the rows that share a key 0, 1, 2... in a random order."""
    order = np.argsort(np.unique(keys, return_inverse=True)[1] + rng.random(len(keys)))
    ranks = np.empty(len(keys), np.int64)
    ranks[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return ranks


def _random_masks(events: Events, count: int, rng: np.random.Generator) -> Iterator[Bools]:
    """Disjoint random shares of the rows, with few from any one person or group."""
    if len(events) < _FEWEST:
        return iter(())
    lengths = np.bincount(events.who)
    share = np.minimum(_SHARE, MOST_EACH / np.maximum(lengths, 1)).astype(np.float32)
    fold = rng.random(len(events), np.float32) // share[events.who]
    return (fold == number for number in range(count))


def _at_random(data: Dataset, rng: np.random.Generator) -> Iterator[TrainingFold]:
    """Hide each row once. Then, while training has room, again: that steadies the weights."""
    rounds = 2 if len(data.history) >= _WORTH_REPEATING else 1
    for source in ("hidden at random", "hidden a second time")[:rounds]:
        for held in _random_masks(data.history, _GROUP_FOLDS, rng):
            past = replace(data, history=data.history.take(~held))
            yield TrainingFold(past, data.history.take(held), source)


def _spans_time(events: Events) -> bool:
    if len(events) < _FEWEST or not events.dated:
        return False
    return bool(events.time.min() < np.quantile(events.time, _CUTS[0], method="lower"))


def _by_time(data: Dataset, table: str) -> Iterator[TrainingFold]:
    events: Events = getattr(data, table)
    end = events.time.max() + 1
    for cut in np.quantile(events.time, _CUTS, method="lower"):
        if events.time.min() < cut < end:
            chosen = events.take((events.time >= cut) & (events.time < end))
            yield TrainingFold(rows_before(data, cut), chosen, "held out by time")
            end = cut


def rows_before(data: Dataset, cut: int) -> Dataset:
    """The data as it stood at the time `cut`."""

    def earlier(events: Events) -> Events:
        return events.take(events.time < cut)

    def earlier_totals(totals: Events, occasions: Events) -> Events:
        """Keep rows before the cut. A log-derived row stays if any of its views is before it."""
        if not len(occasions):
            return earlier(totals)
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


def _without_copies(fold: TrainingFold, data: Dataset, rng: np.random.Generator) -> TrainingFold:
    """Hide the members' own rows that duplicate the held-out choices.

    This prevents label leakage. Each hidden row takes one copy with it. Where there are more copies
    than history rows, it is unknown who had seen the item before, so one or all go, at random.
    """
    chosen, past = fold.chosen, fold.past
    _, first, hidden = np.unique(chosen.pairs, return_index=True, return_counts=True)
    pairs = chosen.take(first)
    pair, row = _copies(past, pairs)
    each = np.ceil(
        np.bincount(pair, minlength=len(pairs)) / _count(data.history.pairs, pairs.pairs)
    )
    going = hidden * np.where(rng.random(len(pairs)) < 0.5, 1, each)
    kept = np.ones(len(past.ratings), bool)
    kept[row[ranks_within(pair, rng) < going[pair]]] = False
    return replace(fold, past=replace(past, ratings=past.ratings.take(kept)))
