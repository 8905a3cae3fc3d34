from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from settee import SetteeError
from settee.data import Tables, build
from settee.evaluation.splits import SPLITS

START = datetime(2024, 1, 1, tzinfo=UTC)


def day(number):
    return START + timedelta(number)


def dataset(feedback=None, **tables):
    frames = {name: pl.DataFrame(rows) for name, rows in tables.items()}
    return build(Tables(frames, feedback=feedback))


def folds(spec, data, target="ratings", seed=0):
    return list(SPLITS.parse(spec).folds(data, target, seed))


def pairs(data, events, who="people"):
    return set(
        zip(getattr(data, who).decode(events.who), data.items.decode(events.item), strict=True)
    )


def couple(feedback=None, rated_on=None):
    """Two people whose every item shows in every table."""
    items = [f"i{n}" for n in range(20)]
    own = [
        {
            "person": person,
            "item": item,
            "rating": 1.0,
            "time": day(n if rated_on is None else rated_on),
        }
        for person in "ab"
        for n, item in enumerate(items)
    ]
    shared = [{"group": "g", "item": item, "time": day(n)} for n, item in enumerate(items)] * 2
    views = [
        {"person": r["person"], "series": r["item"], "start": r["time"], "end": r["time"]}
        for r in own
    ]
    return dataset(
        feedback,
        ratings=own,
        occasions=own,
        history=shared,
        group_occasions=shared,
        views=views,
        groups={"group": "g", "person": ["a", "b"]},
        validation=shared,
        test=shared,
    )


def test_a_random_split_is_seeded_and_loses_nothing(films):
    [(train, held)], [(_, again)], [(_, other)] = (
        folds("random", films, seed=s) for s in (0, 0, 1)
    )
    assert len(held) == round(0.2 * len(films.ratings))
    assert sorted([*train.ratings.pairs, *held.pairs]) == list(films.ratings.pairs)
    assert list(held.pairs) == list(again.pairs) != list(other.pairs)


def test_kfold_holds_each_row_out_once(films):
    parts = folds("kfold:k=4", films)
    assert sorted(pair for _, held in parts for pair in held.pairs) == list(films.ratings.pairs)
    assert all(not set(train.ratings.pairs) & set(held.pairs) for train, held in parts)


def test_a_time_split_holds_out_the_latest(films):
    [(train, held)] = folds("time:share=0.1", films)
    assert train.ratings.time.max() <= held.time.min()
    assert len(held) == round(0.1 * len(films.ratings))


@pytest.mark.parametrize("step", [1, -1])
def test_equal_times_go_by_id_whatever_the_order_of_the_rows(step):
    rows = [{"person": p, "item": i, "time": START} for p in "bca" for i in "yx"][::step]
    data = dataset(ratings=rows)
    [(_, held)] = folds("time:share=0.5", data)
    assert pairs(data, held) == {("b", "y"), ("c", "x"), ("c", "y")}


@pytest.mark.parametrize("spec", ["random", "time", "kfold"])
@pytest.mark.parametrize("target", ["ratings", "history"])
def test_no_table_keeps_a_trace_of_a_held_out_row(spec, target):
    data = couple()
    for train, held in folds(spec, data, target):
        items = set(data.items.decode(held.item))
        hidden = pairs(data, held) if target == "ratings" else {(p, i) for p in "ab" for i in items}
        for table in ("ratings", "occasions"):
            assert pairs(data, getattr(train, table)) == pairs(data, data.ratings) - hidden
        assert set(train.table("views")["person", "series"].rows()) == pairs(data, train.ratings)
        for table in ("history", "group_occasions"):
            assert set(train.table(table)["item"]) == set(data.items) - items
        assert not {"test", "validation"} & set(train.frames)
    assert len(data.table("views")) == 40


def test_what_members_rated_before_the_group_chose_is_kept():
    [(train, _)] = folds("time", couple(rated_on=-1), "history")
    assert len(train.ratings) == 40


def test_nothing_from_after_a_time_split_is_kept():
    [(train, _)] = folds("time", couple(rated_on=100), "history")
    assert len(train.ratings) == len(train.occasions) == len(train.table("views")) == 0


@pytest.mark.parametrize(
    ("spec", "data", "message"),
    [
        ("time", lambda: dataset(ratings={"person": ["a", "b"], "item": "x"}), "needs a time"),
        ("time", lambda: couple("viewing"), "viewing before the cut"),
        ("random", lambda: dataset(ratings={"person": ["a"], "item": "x"}), "nothing to test"),
        ("random:share=1", couple, "nothing to train"),
        ("random:share=20", couple, "share must be"),
        ("kfold:k=1", couple, "from 2 to 100"),
    ],
)
def test_a_split_that_cannot_work_says_why(spec, data, message):
    with pytest.raises(SetteeError, match=message):
        folds(spec, data())
