import numpy as np
import polars as pl
import pytest

from settee import SetteeError
from settee.data import Scale, Tables, build


def dataset(**columns):
    return build(Tables({name: pl.DataFrame(rows) for name, rows in columns.items()}))


def test_ids_that_look_alike_stay_distinct():
    data = dataset(ratings={"person": ["007", "7", "NA"], "item": ["nan", "NA", "1917"]})
    assert list(data.people) == ["007", "7", "NA"]
    assert list(data.items) == ["nan", "NA", "1917"]
    assert data.feedback == "consumed"


def test_a_member_spelled_another_way_is_an_error_that_suggests_the_match():
    with pytest.raises(SetteeError, match=r"'9488' where ratings says '09488'"):
        dataset(
            ratings={"person": ["09488"], "item": ["a"]},
            groups={"group": ["g"], "person": ["9488"]},
        )


def test_the_latest_rating_wins_and_a_later_viewing_does_not_erase_it():
    rows = {"person": "a", "item": "x", "rating": [2, 5, None], "time": [20, 10, 30]}
    assert dataset(ratings=rows).table("ratings")["rating"].to_list() == [2]


def test_history_keeps_every_occasion():
    rows = {"group": "g", "item": ["x", "y", "x", "x"], "rating": [2, None, 5, None]}
    profile, occasions = dataset(history=rows).histories(np.array([0, -1]))
    assert profile.lengths.tolist() == [2, 0]
    np.testing.assert_equal(profile.ratings, [3.5, np.nan])
    assert occasions.tolist() == [3, 1]


@pytest.mark.parametrize(
    ("ratings", "scale"),
    [
        ([0, 1], (0, 1)),
        ([2, 4], (1, 5)),
        ([0.5, 4], (0.5, 5)),
        ([0, 4], (0, 5)),
        ([3, 7], (1, 10)),
        ([0, 7], (0, 10)),
        ([20, 70], (0, 100)),
        ([-10, 9], (-10, 9)),
        ([200, 200], (0, 200)),
    ],
)
def test_the_scale_is_the_narrowest_usual_one(ratings, scale):
    assert Scale.of(np.array(ratings, float)) == Scale(*scale)


@pytest.mark.parametrize("given", [(1, 5), (5, 1), "1-10", (0, float("inf")), 10])
def test_a_scale_that_cannot_hold_the_ratings_is_refused(given):
    with pytest.raises(SetteeError, match="scale"):
        Scale.of(np.array([7.0]), given)
