"""Models with `score_groups`: the hook, tables of group scores, the contract and Group-GF."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import settee
from settee import SetteeError
from settee.data import Tables, build, extend
from settee.models import ScoreTable
from settee.testing import check_model

SCORES = pl.DataFrame({"group": list("gggh"), "item": list("BCDB"), "score": [1, 3, 2, 9]})


@pytest.fixture(scope="module")
def data():
    frames = {
        "items": {"item": list("ABCDE")},
        "ratings": {"person": ["Ada", "Bo", "Cy", "Cy", "Di", "Di"], "item": list("AAAEBC")},
        "groups": {"group": list("gghh"), "person": ["Ada", "Bo", "Cy", "Bo"]},
        "history": {"group": list("ghh"), "item": list("AAE")},
        "test": {"group": list("gh"), "item": list("DB")},
    }
    return build(Tables({name: pl.DataFrame(rows) for name, rows in frames.items()}))


class Spy:
    """Likes later items more, and keeps what it was asked."""

    def fit(self, data):
        self.asked = []

    def score_groups(self, groups, items):
        self.asked += zip(groups.ids, groups.members.tolist(), strict=True)
        return [items] * len(groups)


def test_a_group_model_is_given_ids_and_members(data):
    spy = Spy()
    rec = settee.fit(data, model=spy)
    picks = rec.recommend_many({"a": "h", "b": ["Ada", "Bo"], "c": ["Ada", "Di"]}, 1)
    assert picks["item"].to_list() == list("DDE")
    assert spy.asked == [("h", [2, 1]), ("g", [0, 1]), (None, [0, 3])]
    rec.recommend_many(["g"], guests={"Zed": ["E"]})
    assert spy.asked[-1] == ("g", [0, 1, -1])


def test_it_is_not_asked_about_what_is_newer_than_its_fit(data):
    spy = Spy()
    rec = settee.fit(data, model=spy)
    new = {"groups": pl.DataFrame({"group": "new", "person": ["Ada", "Eve"]})}
    new["ratings"] = pl.DataFrame({"person": ["Eve", "Di"], "item": ["A", "F"]})
    picks = rec.with_data(extend(rec.data, Tables(new))).recommend("new")
    assert (picks.items, spy.asked[0]) == (list("EDCBF"), (None, [0, -1]))


def test_a_named_strategy_scores_each_member_as_a_group_of_one(data):
    spy = Spy()
    picks = settee.fit(data, model=spy).recommend("g", strategy="least-misery")
    assert spy.asked[:2] == [(None, [0]), (None, [1])]
    assert "group of one" in " ".join(picks.notes)


def test_a_table_of_group_scores_ranks_saves_and_is_evaluated(data, tmp_path):
    SCORES.write_csv(tmp_path / "scores.csv")
    spec = f"table:file={tmp_path / 'scores.csv'}"
    settee.fit(data, model=spec).save(tmp_path / "model")
    picks = settee.load(tmp_path / "model").recommend("g", past=[["A"]])
    assert (picks.items, picks.scores) == (list("CDB"), [3, 2, 1])
    models = [ScoreTable(SCORES), "popular"]
    report = settee.evaluate(data, models=models, strategies="average,least-misery")
    assert report.leaderboard["contender", "mrr"].row(0) == ("table", (1 / 2 + 1) / 2)
    with pytest.raises(SetteeError, match="no scores for 1 of the 2 groups, such as 'h'"):
        settee.evaluate(data, models=ScoreTable(SCORES.filter(group="g")))
    with pytest.raises(SetteeError, match="Unknown group in the table of scores 'gg'"):
        settee.fit(data, model=ScoreTable(SCORES.with_columns(group=pl.lit("gg"))))


@pytest.mark.parametrize("unit", [1, 500])
@pytest.mark.parametrize("like", [None, ["A"]])
def test_matches_are_in_proportion_to_scores_of_any_size(data, unit, like):
    table = ScoreTable(SCORES.with_columns(pl.col("score") * unit))
    picks = settee.fit(data, model=table).recommend("g", like=like)
    assert [pick.match["Ada"] for pick in picks] == pytest.approx([100, 200 / 3, 100 / 3])


def test_a_table_that_fails_both_ways_names_both_causes(data):
    masked = SCORES.with_columns(score=pl.Series([-np.inf, 1, 2, 3]))
    with pytest.raises(SetteeError, match=r"groups: .*not a finite number.* people: .*person"):
        settee.fit(data, model=ScoreTable(masked))


def test_scores_of_groups_are_not_judged_as_those_of_people_with_the_same_ids():
    frames = {
        "ratings": {"person": list("1234"), "item": list("ABAB")},
        "groups": {"group": list("1122"), "person": list("1234")},
        "test": {"group": list("12"), "item": list("AB")},
    }
    data = build(Tables({name: pl.DataFrame(rows) for name, rows in frames.items()}))
    with pytest.raises(SetteeError, match="its ids are those of the groups"):
        settee.evaluate(data, models=ScoreTable({"1": {"A": 1}, "2": {"B": 1}}))
    of_people = ScoreTable({person: {item: 1} for person, item in zip("1234", "AABB", strict=True)})
    assert settee.evaluate(data, models=of_people).leaderboard["ndcg"].item() == 1


def test_the_contract_reads_data_from_a_path(tmp_path):
    (tmp_path / "ratings.csv").write_text("person,item,rating\nAda,A,5\nBo,B,3\nBo,C,4\n")
    check_model(ScoreTable({"Ada": {"B": 1}}), tmp_path)
    with pytest.raises(SetteeError, match="Unknown item"):
        check_model(ScoreTable({"Ada": {"Z": 1}}), tmp_path)


def test_the_contract_catches_a_group_model_that_breaks_it(data):
    class ById(Spy):
        def score_groups(self, groups, items):
            return [items * len(name) for name in groups.ids]

    class ByBatch(Spy):
        def score_groups(self, groups, items):
            return [items * (len(groups) if name else 1) for name in groups.ids]

    class Flat(Spy):
        def score_groups(self, groups, items):
            return items

    check_model(Spy())
    check_model(ScoreTable(SCORES), data)
    for model, error, message in [
        (ById(), TypeError, "NoneType"),
        (ByBatch(), AssertionError, "depend on the batch"),
        (Flat(), SetteeError, "must give groups x items"),
    ]:
        with pytest.raises(error, match=message):
            check_model(model, data)


def test_group_gf_equals_its_definition_on_dense_matrices():
    rng = np.random.default_rng(0)
    people, groups, members = (rng.random(shape) < 0.4 for shape in [(12, 9), (5, 9), (5, 12)])

    def rows(matrix, *names):
        return pl.DataFrame(dict(zip(names, np.nonzero(matrix), strict=True)))

    def graph(matrix):
        scaled = matrix / np.sqrt(np.outer(matrix.sum(1), matrix.sum(0)).clip(1))
        return (scaled.T @ scaled)[:9, :9] ** 0.8

    a, b = graph(np.hstack([people, members.T])), graph(np.hstack([groups, members]))
    c = graph(np.vstack([people, groups]))
    third = c + 0.01 * (10 * c @ c - c @ c @ c - 29 * c)
    expected = groups @ (0.5 * a + 0.2 * (2 * b - b @ b) + 0.3 * third)
    frames = {
        "ratings": rows(people, "person", "item"),
        "history": rows(groups, "group", "item"),
        "groups": rows(members, "group", "person"),
    }
    rec = settee.fit(build(Tables(frames)), model="group-gf:alpha=0.2,power=0.8")
    for group in range(5):
        picks = rec.recommend(group, None, hide_seen="none")
        new = [int(item) for item in picks.items[: (~groups[group]).sum()]]
        assert not groups[group, new].any()
        assert_allclose(picks.scores[: len(new)], expected[group, new], rtol=1e-4)


def test_group_gf_offers_an_item_again_only_where_groups_repeat(data):
    def first(data, model):
        return settee.fit(data, model=model).recommend("g", hide_seen="none").items[0]

    again = replace(data, history=data.history.take(np.arange(6) // 2))
    assert first(again, "group-gf") == first(data, "group-gf:repeats=true") == "A"
    assert first(data, "group-gf") == first(again, "group-gf:repeats=false") == "E"


@pytest.mark.slow
@pytest.mark.parametrize(("name", "published"), [("mafengwo", 0.829), ("camra2011", 0.494)])
def test_group_gf_is_near_its_published_figure(public, name, published):
    report = settee.evaluate(public(name), models="group-gf")
    assert report.leaderboard["ndcg"][0] == pytest.approx(published, abs=0.02)
