"""Large catalogues, on a small one for which the sizes are scaled down."""

import numpy as np
import polars as pl
import pytest

import settee
from settee.data import Tables, build, extend
from settee.data.generated import generate
from settee.models.default import choice, shortlist
from settee.recommend import shortlist as requests

GROUPS = [[str(n), str(n + 50), str(n + 100)] for n in range(1, 21)]


@pytest.fixture(scope="module")
def rec():
    tables = generate(200, 3000, 6000)
    wishes = pl.DataFrame({"person": ["1"], "item": ["2999"]})
    data = build(Tables({**tables.frames, "watchlist": wishes}))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(choice, "LARGE", 1000)
        patch.setattr(shortlist, "HEAD", 200)
        patch.setattr(requests, "_FEWEST_CANDIDATES", 500)
        patch.setattr(requests, "_FOR_PICKS", shortlist.Depth(head=300, nominees=200))
        patch.setattr(requests, "_FOR_LEVELS", shortlist.Depth(head=200, nominees=80))
        yield settee.fit(data)


def ranked(picks):
    return dict(zip(picks.items, picks.scores, strict=True))


@pytest.mark.parametrize("options", [{}, {"where": "genres=Comedy|Drama"}, {"like": ["7"]}])
def test_the_shortlist_holds_the_exact_top_ten(rec, options):
    found = 0
    for group in GROUPS[:8]:
        exact = ranked(rec.recommend(group, k=None, **options))
        quick = ranked(rec.recommend(group, **options))
        assert quick == pytest.approx({item: exact[item] for item in quick}, rel=0.02)
        found += len(set(quick) & set(list(exact)[:10]))
    assert found >= 0.95 * 80


def test_a_group_gets_the_same_picks_alone_and_in_a_batch(rec):
    batch = rec.recommend_many(dict(enumerate(GROUPS)))
    for number in (0, 7):
        assert rec.recommend(GROUPS[number]).items == list(batch.filter(group=str(number))["item"])


def test_a_score_does_not_depend_on_the_other_items(rec):
    profiles, some = rec.data.profiles.take(np.arange(20)), np.array([2500, 3, 3, 77])
    whole = rec.scorer.score(profiles)
    np.testing.assert_allclose(rec.scorer.score(profiles, some), whole[:, some], rtol=1e-3)
    means = whole.mean(axis=1, where=profiles.matrix().toarray() == 0)
    np.testing.assert_allclose(means, 1, atol=0.2)  # the sample does stand for the catalogue


def test_a_few_candidates_keep_their_order_and_their_scores(rec):
    among = [str(item) for item in range(100, 3000, 150)]
    few = ranked(rec.recommend(GROUPS[0], k=None, among=among))
    every = ranked(rec.recommend(GROUPS[0], k=None, exclude=["1"]))
    assert few == pytest.approx({item: every[item] for item in few}, rel=1e-3)


def test_wanted_and_new_items_are_on_the_shortlist_and_the_rest_say_why_not(rec):
    rows = pl.DataFrame({"person": ["9"], "item": ["new"], "rating": [5]})
    picks = rec.with_data(extend(rec.data, Tables({"ratings": rows}))).recommend(GROUPS[0])
    assert "shortlist" not in picks.why_not("2999") + picks.why_not("new")
    assert "shortlist" in picks.why_not(rec.recommend(GROUPS[0], k=None).items[-1])


def test_every_new_item_is_on_the_shortlist_however_many_there_are(rec):
    items = pl.DataFrame({"item": [f"new{number}" for number in range(500)]})
    picks = rec.with_data(extend(rec.data, Tables({"items": items}))).recommend(GROUPS[0])
    assert "shortlist" not in picks.why_not("new0")


def test_pages_of_one_size_join_up_past_the_longest_shortlisted_answer(rec):
    options = settee.RecommendOptions(strategy="borda")
    pages = [rec.recommend_through(GROUPS[0], offset, 60, options).items for offset in (0, 60)]
    assert (pages[1][:60], len(set(pages[1]))) == (pages[0], 120)


def test_someone_of_rare_tastes_has_the_same_say_with_the_shortlist(rec):
    rng = np.random.default_rng(0)
    towns = np.minimum(rng.geometric(0.1, 1500), 40)  # the largest fill the head of the catalogue
    rows = [
        (str(person), f"{town}-{item}")
        for person, town in enumerate(towns)
        for item in rng.choice(50, 12, replace=False)
    ]
    local = settee.fit(settee.read(pl.DataFrame(rows, ["person", "item"], orient="row")))
    group = [str(np.argmax(towns == town)) for town in (1, 20)]
    exact = ranked(local.recommend(group, k=None))
    best = dict(list(exact.items())[:10])
    assert ranked(local.recommend(group)) == pytest.approx(best, rel=0.01)
    assert ranked(local.recommend(group, among=list(best))) == pytest.approx(best, rel=0.01)
