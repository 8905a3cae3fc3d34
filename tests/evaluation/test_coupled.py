import numpy as np
import pytest
from sklearn.metrics import mean_absolute_error, ndcg_score, root_mean_squared_error

import settee
from settee.evaluation.groups import GROUPS, form_groups
from settee.evaluation.splits import RandomSplit
from tests.evaluation.fakes import Fixed

KIND = "random:size=3,count=40"


@pytest.mark.parametrize("strategy", ["least-misery", "ep-fuzzda"])
def test_it_judges_the_lists_that_recommend_gives(films, strategy):
    report = settee.evaluate(
        films, models="biased-mf", strategies=strategy, groups=KIND, k=30, split="random"
    )
    [(train, held)] = RandomSplit().folds(films, "ratings", 0)
    rec = settee.fit(train, model="biased-mf")
    people, items = films.people.decode(held.who), films.items.decode(held.item)
    truth = dict(zip(zip(people, items, strict=True), held.rating, strict=True))
    rows = {row["group"]: row for row in report.per_group.to_dicts()}
    audience = train.table("ratings")["item"].to_list()
    shown, given, skipped = set(), [], 0
    for group, members in form_groups(train, [GROUPS.parse(KIND)], 0).members.items():
        picks = rec.recommend(members, 30, strategy=strategy).items
        shown.update(picks)
        given += [truth[p, item] for p in members for item in picks if (p, item) in truth]
        scores = [30 - picks.index(item) if item in picks else 0 for item in films.items]
        new = set(rec.recommend(members, None).items)
        liked = ([i in new and truth.get((p, i), 0) >= 4 for i in films.items] for p in members)
        each = [ndcg_score([own], [scores], k=30) for own in liked if any(own)]
        skipped += 3 - len(each)
        assert rows[group]["ndcg"] == (pytest.approx(np.mean(each)) if each else None)
        assert rows[group]["ndcg_min"] == (pytest.approx(min(each)) if each else None)
        surprise = [-np.log2((audience.count(item) + 1) / 301) for item in picks]
        assert rows[group]["novelty"] == pytest.approx(np.mean(surprise))
    board = report.leaderboard.row(0, named=True)
    predicted = rec.predict(people.to_list(), items.to_list())
    assert board["coverage"] == pytest.approx(len(shown) / 400)
    assert board["disliked"] == pytest.approx(np.mean(np.array(given) <= 2))
    assert board["rmse"] == pytest.approx(root_mean_squared_error(held.rating, predicted))
    assert board["mae"] == pytest.approx(mean_absolute_error(held.rating, predicted))
    assert f"Skipped {skipped} of 120 members" in str(report)


def test_folds_pool_into_one_row_for_each_group(films):
    report = settee.evaluate(films, models="popular", groups=KIND, split="kfold:k=3")
    assert report.per_group["group"].n_unique() == len(report.per_group) == 40
    assert "of 360 members" in str(report)


def test_decoupled_judges_by_the_predictions(films):
    options = {
        "models": "biased-mf",
        "strategies": "average,most-pleasure,fairness",
        "groups": KIND,
    }
    report = settee.evaluate(films, "decoupled", k=5, **options)
    rec = settee.fit(films, model="biased-mf")
    group, members = next(iter(report.findings.members.items()))
    unseen = rec.recommend(members, None).items
    truth = np.array([rec.predict([person], unseen) for person in members])
    for row in report.per_group.filter(group=group).to_dicts():
        picks = rec.recommend(members, 5, strategy=row["contender"]).items
        got = truth[:, [unseen.index(item) for item in picks]].sum(axis=1)
        shares = got / np.sort(truth)[:, -5:].sum(axis=1)
        assert (row["share"], row["share_min"]) == pytest.approx(
            (shares.mean(), shares.min()), 1e-4
        )


def test_decoupled_gives_a_lone_member_their_best_list_whatever_the_model_ranks_by(films):
    report = settee.evaluate(
        films, "decoupled", models="ease", strategies="average", groups="random:size=1,count=20"
    )
    assert report.leaderboard["ndcg"][0] == pytest.approx(1)


@pytest.mark.parametrize("protocol", ["coupled:relevant=5", "decoupled"])
def test_a_full_table_is_pointed_to_the_protocol_that_suits_it(protocol):
    data = settee.read(
        {person: dict(zip("VWXYZ", [1, 2, 3, 4, 4], strict=True)) for person in "abc"}
    )
    with pytest.raises(settee.SetteeError, match="decoupled:hide_seen=none"):
        settee.evaluate(data, protocol, models="user-knn")
    board = settee.evaluate(data, "decoupled:hide_seen=none", models="user-knn").leaderboard
    assert board["ndcg"].to_list() == pytest.approx([1] * 8)
    assert board["ndcg_high"].max() <= 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "protocol", "popular", "ease"),
    [
        ("ml-latest-small", "coupled", 0.119, 0.157),
        ("movietweetings", "coupled:disliked=5", 0.092, 0.097),
    ],
)
def test_the_baselines_on_public_ratings(public, name, protocol, popular, ease):
    models = ["popular", "ease:regularization=250"]
    report = settee.evaluate(
        public(name), protocol, split="random", models=models, groups="random:size=4,ratings=10"
    )
    assert report.leaderboard["ndcg"].to_list() == pytest.approx([ease, popular], abs=0.01)


def test_tying_everything_looks_no_fairer_than_a_random_order(films):
    def fairness(scores):
        options = {"groups": "random:size=4,count=300", "k": 40, "split": "random"}
        board = settee.evaluate(films, models=Fixed(scores), **options).leaderboard
        return board.select("ndcg_min", "ndcg_jain").row(0)

    orders = (np.random.default_rng(seed).permutation(len(films.items)) for seed in range(4))
    by_chance = np.mean([fairness(dict(zip(films.items, o, strict=True))) for o in orders], axis=0)
    least, jain = fairness({})
    assert least == pytest.approx(by_chance[0], abs=0.005)
    assert jain == pytest.approx(by_chance[1], abs=0.05)
