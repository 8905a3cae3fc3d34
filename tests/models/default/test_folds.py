from collections import Counter
from dataclasses import replace

import numpy as np

from settee.data import Events, build
from settee.datasets.simulation import simulate
from settee.models.default.folds import group_folds, people_folds
from settee.viewing import derive_ratings
from tests.models.default.worlds import dataset

GROUPS = [(f"g{g}", f"{member}{g}") for g in range(10) for member in "ab"]
CHOICES = [(g, str(item)) for g in range(10) for item in range(20)]
UNSEEN = [(str(item),) for item in range(50)]
BOTH = [(f"{member}{g}", item) for g, item in CHOICES for member in "ab"]
HISTORY = [(f"g{g}", item) for g, item in CHOICES]


def folds(data, validation=None):
    return list(group_folds(data, validation or Events.empty(), np.random.default_rng(0)))


def copies(data, group, item):
    return np.isin(data.ratings.who[data.ratings.item == item], data.membership[group]).sum()


def copies_left(fold):
    chosen = fold.chosen
    return [copies(fold.past, *row) for row in zip(chosen.who, chosen.item, strict=True)]


def test_people_are_asked_for_liked_items_that_their_past_lacks(films):
    found = list(people_folds(films, np.random.default_rng(0)))
    asked = np.concatenate([fold.chosen.pairs for fold in found])
    assert len(set(asked)) == len(asked) > 500
    for fold in found:
        assert fold.chosen.rating.min() == 4
        assert not np.isin(fold.chosen.pairs, fold.past.ratings.pairs).any()


def test_members_rows_stay_if_the_history_is_not_a_copy_of_them():
    data = dataset(items=UNSEEN, groups=GROUPS, history=HISTORY, ratings=BOTH[:60])
    found = folds(data)
    assert all(fold.past.ratings is data.ratings for fold in found)
    assert sum(len(fold.chosen) for fold in found) == len(HISTORY)


def test_a_pooled_row_takes_one_copy_with_it():
    for fold in folds(dataset(items=UNSEEN, groups=GROUPS, history=HISTORY * 2, ratings=BOTH)):
        still = Counter(fold.past.history.pairs)
        assert copies_left(fold) == [still[pair] for pair in fold.chosen.pairs]


def test_a_joint_row_takes_one_copy_or_all():
    found = folds(dataset(items=UNSEEN, groups=GROUPS, history=HISTORY, ratings=BOTH))
    left = Counter(count for fold in found for count in copies_left(fold))
    assert set(left) == {0, 1}
    assert min(left.values()) > 70


def test_copies_stay_where_everyone_rates_everything():
    found = folds(dataset(groups=GROUPS, history=HISTORY, ratings=BOTH))
    assert {count for fold in found for count in copies_left(fold)} == {2}


def test_copies_stay_if_validation_rows_are_known_to_members_too():
    data = dataset(items=UNSEEN, groups=GROUPS, history=HISTORY, ratings=BOTH)
    found = folds(data, data.history.take(slice(30)))
    assert found[0].past is data
    assert {count for fold in found for count in copies_left(fold)} == {2}


def test_nothing_from_after_a_cut_stays_in_the_past():
    def dated(rows):
        return [(who, item, 4, int(item)) for who, item in rows]

    found = folds(dataset(groups=GROUPS, history=dated(HISTORY), ratings=dated(BOTH)))
    assert len(found) == 4
    for fold in found:
        latest = max(fold.past.ratings.time.max(), fold.past.history.time.max())
        assert latest < fold.chosen.time.min()


def test_a_series_first_watched_after_a_cut_leaves_no_rating_behind():
    data = build(derive_ratings(simulate(homes=10, days=14)))
    past = folds(data)[0].past
    assert len(past.history) < len(data.history)
    assert set(past.ratings.pairs) == set(past.occasions.pairs)
    assert set(past.history.pairs) == set(past.group_occasions.pairs)


def test_rows_that_share_one_time_are_hidden_at_random():
    data = dataset(groups=GROUPS, history=HISTORY)
    data = replace(data, history=replace(data.history, time=np.zeros(len(HISTORY), int)))
    assert {fold.source for fold in folds(data)} == {"hidden at random"}
