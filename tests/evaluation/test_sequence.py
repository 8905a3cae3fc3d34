from itertools import chain, product

import numpy as np
import polars as pl
import pytest
from scipy.stats import rankdata

import settee
from settee.data import Scale, Tables, extend
from settee.evaluation.groups import DivergentGroups, MinorityGroups, form_groups
from settee.evaluation.protocols.sequence.seasons import play
from settee.strategies import LONG_TERM, STRATEGIES, Panel
from settee.strategies.history import own_ratings, past_shares
from tests.evaluation.fakes import Recording
from tests.strategies.tables import EXAMPLES, MASTHOFF

FEW = "divergent:size=3,count=4"


@pytest.mark.parametrize("example", [e for e in EXAMPLES["strategies"] if "rounds" in e])
def test_a_season_gives_the_worked_satisfactions(example):
    ratings = np.array([[list(own.values()) for own in MASTHOFF.values()]], float)
    after = play(Panel.of(ratings, Scale(1, 10)), STRATEGIES.parse(example["strategy"]), 3, 2)
    expected = [list(evening["satisfaction"].values()) for evening in example["rounds"]]
    assert pytest.approx(np.array(expected)) == past_shares(after, own_ratings(after))[0].T


@pytest.mark.parametrize(
    ("model", "spec"), [("biased-mf", "ltp"), ("auto", "average"), ("auto", LONG_TERM)]
)
def test_the_protocol_equals_asking_evening_after_evening(films, model, spec):
    members = ["1", "2", "3"]
    data = settee.read(films, groups=pl.DataFrame({"group": "g", "person": members}))
    rec, past = settee.fit(data, model=model), []
    fared = []
    for _ in range(4):
        picks = rec.recommend(members, 2, strategy=spec, past=past)
        [(items, scores)] = rec.over_panels(
            lambda b: (b.items, b.panel.among_allowed(b.panel.gains)[0]), [members], past=past
        )
        got = scores[:, np.searchsorted(items, data.items.encode(pl.Series(picks.items)))]
        fared.append(got.sum(axis=1) / np.sort(scores)[:, -2:].sum(axis=1))
        past.append(picks.items)
    season = np.mean(fared, axis=0)
    report = settee.evaluate(data, "sequence:evenings=4", models=model, strategies=spec, k=2)
    found = report.leaderboard.select("worst", "utility", "gap", "evening_gap").row(0)
    expected = season.min(), season.mean(), np.ptp(season), np.ptp(fared, axis=1).mean()
    assert found == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("name", "told"), [("biased-mf", True), ("auto", True), ("auto", False)])
def test_true_ratings_judge_a_table_that_everyone_has_rated(name, told):
    rng = np.random.default_rng(0)
    table = (3 + rng.normal(size=(30, 2)) @ rng.normal(size=(2, 25))).clip(1, 5).round(1)
    groups = pl.DataFrame({"group": ["g", "g", "h", "h"], "person": ["0", "1", "1", "2"]})
    data = settee.read(
        {p: dict(enumerate(row)) for p, row in enumerate(table.tolist())}, groups=groups
    )
    protocol = f"sequence:evenings=4,told={told}"
    report = settee.evaluate(data, protocol, models=name, strategies=LONG_TERM)
    model = Recording("popular")
    settee.evaluate(data, "sequence:evenings=1", models=model, strategies="average")
    [train] = model.fits
    assert train.profiles.lengths.tolist() == [5] * 3 + [25] * 27
    fitted = settee.fit(train, model=name)
    for group, members in ("g", [0, 1]), ("h", [1, 2]):
        rec, past = fitted, []
        for _ in range(4):
            [item] = rec.recommend(group, 1, strategy=LONG_TERM, past=past).items
            past.append([item])
            rows = pl.DataFrame(
                {"person": members, "item": item, "rating": table[members, int(item)]}
            )
            rec = rec.with_data(extend(rec.data, Tables({"ratings": rows}))) if told else rec
        percentiles = (rankdata(table[members], axis=1) - 0.5) / 25
        season = percentiles[:, [int(item) for [item] in past]].mean(axis=1)
        found = report.per_group.filter(group=group).select("worst", "utility").row(0)
        assert found == pytest.approx((season.min(), season.mean()))


def test_the_report_has_the_plots(films, tmp_path):
    page = tmp_path / "report.html"
    strategies = ["average", LONG_TERM]
    settee.evaluate(films, "sequence:evenings=5", strategies=strategies, groups=FEW, report=page)
    assert "Satisfaction so far" in page.read_text()
    assert "One group under average" in page.read_text()


def test_a_catalogue_that_runs_out_and_a_rule_that_refuses_everything(films):
    strategies = ["average", "average-without-misery:threshold=5"]
    report = settee.evaluate(films, "sequence:evenings=6", strategies=strategies, groups=FEW, k=100)
    utility = dict(report.leaderboard.select("contender", "utility").iter_rows())
    assert 0.5 < utility["average"] <= 1
    assert utility[strategies[1]] < 0.2


@pytest.mark.slow
@pytest.mark.parametrize("model", ["auto", "user-knn", "biased-mf"])
def test_the_default_halves_the_gap_on_movielens(public, model):
    strategies = ["average", LONG_TERM]
    report = settee.evaluate(
        public("ml-latest-small"), "sequence", models=model, strategies=strategies
    )
    board = {row["contender"]: row for row in report.leaderboard.iter_rows(named=True)}
    usual, fair = (board[name] for name in strategies)
    assert fair["gap"] <= 0.5 * usual["gap"]
    assert fair["utility"] >= 0.95 * usual["utility"]
    assert fair["score"] >= 0.75 * usual["score"]
    assert fair["rating_gap"] <= usual["rating_gap"]


@pytest.mark.slow
def test_the_worst_off_really_gain_on_jester(public):
    report = settee.evaluate(public("jester"), "sequence", strategies=["average", LONG_TERM])
    utility = dict(report.leaderboard["contender", "utility"].rows())
    assert report.compare("average")["low"][0] > 0.005
    assert utility[LONG_TERM] >= 0.98 * utility["average"]


@pytest.mark.slow
def test_the_defaults_picks_stay_films_that_members_went_on_to_like(public):
    data = settee.read(public("ml-latest-small"))
    groups = form_groups(
        data, [DivergentGroups(size=4, count=50), MinorityGroups(size=4, count=50)], 0
    ).asked
    ratings = data.table("ratings")
    held = pl.Series(np.random.default_rng(0).random(len(ratings)) < 0.2)
    rec = settee.fit(settee.read(ratings=ratings.filter(~held), items=data.table("items")))
    liked = set(ratings.filter(held, pl.col("rating") >= 4).select("person", "item").iter_rows())

    def hits(strategy):
        past = {group: [] for group in groups}
        for _ in range(20):
            picks = rec.recommend_many(groups, 5, strategy=strategy, past=past)
            for group, items in picks.group_by("group").agg("item").iter_rows():
                past[group].append(items)
        return sum(
            pair in liked
            for group in groups
            for pair in product(groups[group], chain(*past[group]))
        )

    assert hits(None) >= 0.7 * hits("average")


def test_the_default_halves_the_gap_on_a_table():
    rng = np.random.default_rng(0)
    tastes = rng.normal(size=200) * [[1], [1], [1], [-0.5]] + rng.normal(size=(4, 200))
    ratings = (3 + tastes).round().clip(1, 5)
    table = {u: dict(enumerate(row)) for u, row in enumerate(ratings.tolist())}

    def season(**options):
        past, left, fared = [], ratings.copy(), []
        for _ in range(20):
            past.append(settee.decide(table, k=2, past=past, **options).items)
            columns = list(map(int, past[-1]))
            fared.append(ratings[:, columns].sum(axis=1) / np.sort(left)[:, -2:].sum(axis=1))
            left[:, columns] = 0
        return np.mean(fared, axis=0)

    usual, fair = season(strategy="average"), season()
    assert np.ptp(fair) <= 0.5 * np.ptp(usual)
    assert fair.mean() >= 0.95 * usual.mean()


def test_each_model_is_its_own_baseline(films):
    options = {"models": "biased-mf,ease", "strategies": "fairness,average", "groups": FEW}
    table = settee.evaluate(films, "sequence:evenings=2", **options).findings.sections[0].table
    averages = table.filter(pl.col("contender").str.ends_with("average"))
    assert averages.select("utility kept", "gap left", "score kept").rows() == [(1, 1, 1)] * 2
