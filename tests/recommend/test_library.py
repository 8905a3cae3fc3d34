import polars as pl
import pytest

import settee


@pytest.fixture(scope="module")
def rec(films):
    held = (
        pl.col("item").cast(int).replace_strict({1: True, 2: True, 3: True, 4: False}, default=None)
    )
    ratings = films.table("ratings").filter(pl.col("item").cast(int) > 5)
    blocked = pl.DataFrame({"person": ["2"], "item": ["3"]})
    items = films.catalogue.with_columns(in_library=held)
    return settee.fit(settee.read(ratings=ratings, items=items, blocked=blocked), model="popular")


def test_only_the_library_is_offered_unless_more_is_asked_for(rec):
    picks = rec.recommend(["1"])
    assert sorted(picks.items) == ["1", "2", "3"]
    assert "not in the library" in picks.why_not("4")
    assert len(rec.recommend(["1"], beyond_library=True).items) == 10
    assert sorted(rec.recommend(["1"], among=["4", "5"]).items) == ["4", "5"]


def test_a_fact_that_only_the_library_has_is_not_called_missing(films):
    is_held = pl.col("item").is_in(["1", "2"])
    items = films.catalogue.with_columns(in_library=is_held, runtime=pl.when(is_held).then(90))
    rec = settee.fit(settee.read(ratings=films.table("ratings"), items=items), model="popular")
    for beyond in (False, True):
        notes = rec.recommend(["1"], where="runtime<120", beyond_library=beyond).notes
        assert any("no runtime" in note for note in notes) == beyond


def test_what_is_blocked_for_one_member_is_never_offered(rec, tmp_path):
    rec.save(tmp_path / "saved")
    for each in (rec, settee.load(tmp_path / "saved")):
        assert sorted(each.recommend(["1", "2"]).items) == ["1", "2"]
        assert each.recommend(["1", "2"], among=["3"]).items == []
    picks = rec.recommend_many({"a": ["1", "3"], "b": ["1", "2"]})
    assert picks.filter(item="3")["group"].to_list() == ["a"]
