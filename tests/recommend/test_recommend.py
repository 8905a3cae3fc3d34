import numpy as np
import polars as pl
import pytest

import settee
from settee import SetteeError
from settee.data import Tables, build, extend
from settee.support.errors import SetteeWarning

TRIO = ["1", "2", "3"]


def tables(**columns):
    return Tables({name: pl.DataFrame(rows) for name, rows in columns.items()})


def seen_by(data, person):
    return set(data.table("ratings").filter(person=person)["item"])


@pytest.fixture(scope="module", params=["auto", "user-knn", "ease"])
def rec(request, fit_films):
    return fit_films(request.param)


@pytest.fixture(scope="module")
def knn(films):
    return settee.fit(films, model="user-knn")


def test_an_integer_means_its_text(rec):
    assert rec.recommend([1, 2, 3]).items == rec.recommend(TRIO).items


def test_the_order_of_members_changes_nothing(rec):
    assert rec.recommend(TRIO[::-1]).items == rec.recommend(TRIO).items


def test_hide_seen(rec, films):
    seen = [seen_by(films, person) for person in TRIO]
    everything = set(films.items)

    def offered(**options):
        return set(rec.recommend(TRIO, k=None, **options).items)

    assert offered() == everything - set.union(*seen)
    assert offered(hide_seen="all") == everything - set.intersection(*seen)
    assert offered(hide_seen="none") == everything


def test_exactly_the_candidates_are_ranked_as_in_the_full_list(rec):
    wanted = ["1", "12", "79"]
    full = rec.recommend(TRIO, k=None, hide_seen="none").items
    picks = rec.recommend(TRIO, among=[79, 1, 12], hide_seen="none")
    assert picks.items == [item for item in full if item in wanted]


def test_exclude_takes_ids_and_titles(rec, films):
    first, second, *rest = rec.recommend(TRIO).items
    title = films.catalogue.filter(item=second)["title"].item()
    assert rec.recommend(TRIO, k=8, exclude=[first, title.upper()]).items == rest


def test_no_candidates_give_an_empty_list_and_a_note(rec, films):
    seen = rec.recommend(TRIO, among=sorted(seen_by(films, "1")))
    assert seen.items == []
    assert any("someone has seen it" in note for note in seen.notes)
    assert rec.recommend(TRIO, among=[]).items == []


def test_where(rec, films):
    wanted = films.catalogue.filter(pl.col("year") >= 2000, genres="Comedy")["item"]
    picks = rec.recommend(TRIO, k=None, where="year>=2000, genre=comedy", hide_seen="none")
    assert set(picks.items) == set(wanted)


def test_a_guest_counts_like_the_person_whose_ratings_they_bring(films):
    rec = settee.fit(films, model="ease")
    ratings = dict(films.table("ratings").filter(person="3").select("item", "rating").iter_rows())
    expected = rec.recommend(TRIO).items
    assert rec.recommend(["1", "2", "Dee"], guests={"Dee": ratings}).items == expected
    assert rec.recommend(["1", "2"], guests={"Dee": ratings}).items == expected


def test_a_guest_with_little_to_go_on_is_named(rec):
    picks = rec.recommend(["1"], guests={"Dee": {"5": 4, "6": None}, "Eli": {}})
    assert not {"5", "6"} & set(picks.items)
    assert any("Eli (0 items)" in note for note in picks.notes)


def test_all_the_weight_on_one_member_gives_their_list(rec):
    alone = rec.recommend(["2"], hide_seen="none")
    assert rec.recommend(TRIO, weights={1: 0, 3: 0}, hide_seen="none").items == alone.items


def test_past_items_count_as_seen_even_outside_the_candidates(rec):
    best = rec.recommend(TRIO, k=6).items
    picks = rec.recommend(TRIO, past=[best[:1], best[1:3]], among=best[2:])
    assert set(picks.items) == set(best[3:])


def test_history_as_past_is_split_into_evenings(knn, films):
    times = ["2024-03-01 21:00", "2024-03-02 00:30", "2024-03-08 20:00"]
    history = {"group": "g", "item": ["9", "4", "7"], "time": pl.Series(times).str.to_datetime()}
    rows = tables(groups={"group": "g", "person": TRIO}, history=history)
    rec = knn.with_data(extend(films, rows)).using("members")
    listed = rec.recommend("g", strategy="sdaa", past=[["9", "4"], ["7"]])
    assert rec.recommend("g", strategy="sdaa", past="history").scores == listed.scores
    assert rec.recommend("g", strategy="sdaa").scores != listed.scores


def test_people_who_make_up_a_known_group_get_its_history(knn, films):
    best = knn.recommend(TRIO).items[0]
    rows = tables(groups={"group": "g", "person": TRIO}, history={"group": "g", "item": [best]})
    rec = knn.with_data(extend(films, rows))
    assert best not in rec.recommend("g").items
    assert rec.recommend(TRIO[::-1]).items == rec.recommend("g").items


def test_an_account_with_no_listed_people_speaks_through_its_history(knn, films):
    rows = tables(history={"group": "lounge", "item": ["1", "2", "3"], "rating": [5, 1, 4]})
    picks = knn.with_data(extend(films, rows)).recommend("lounge")
    assert picks.items == knn.recommend([], guests={"x": {"1": 5, "2": 1, "3": 4}}).items


def test_no_strategy_overrides_the_age_limit(knn, films):
    rec = knn.with_data(extend(films, tables(people={"person": ["1", "2"], "age": [40, 11]})))
    suitable = set(films.catalogue.filter(pl.col("age_limit") <= 11)["item"])
    for strategy in ("average", "most-respected:member=1", "fairness"):
        picks = rec.recommend(TRIO, k=None, strategy=strategy, hide_seen="none")
        assert set(picks.items) == suitable


def test_watchlists_are_candidates(knn, films):
    lists = tables(watchlist={"person": ["1", "1", "2", "9"], "item": ["5", "6", "6", "7"]})
    rec = knn.with_data(extend(films, lists))
    assert set(rec.recommend([1, 2], among="any-watchlist", hide_seen="none").items) == {"5", "6"}
    assert rec.recommend([1, 2], among="all-watchlists", hide_seen="none").items == ["6"]


def test_new_rows_count_at_once(rec, films):
    best = rec.recommend(TRIO).items[0]
    rows = {"person": ["1", "Dee", "Dee"], "item": [best, "new", "8"], "rating": [None, 5, 2]}
    later = rec.with_data(extend(films, tables(ratings=rows)))
    offered = later.recommend(TRIO, k=None).items
    assert best not in offered
    assert "new" in offered
    assert later.predict(["Dee"], ["new"]).tolist() == [5]
    assert len(later.recommend(["Dee", "1"]).items) == 10


def test_predict_gives_the_ratings_that_picks_show(rec):
    for pick in rec.recommend(TRIO, k=3).to_dict()["picks"]:
        shown = [pick["ratings"][person] for person in TRIO]
        assert rec.predict(TRIO, [pick["item"]] * 3) == pytest.approx(shown, abs=0.006)


@pytest.mark.parametrize("strategy", ["average", "least-misery", "borda", "fairness", "ep-fuzzda"])
def test_a_batch_gives_the_picks_of_its_groups_one_by_one(rec, strategy):
    rng = np.random.default_rng(0)
    groups = {f"g{n}": rng.choice(300, 1 + n % 3, replace=False) + 1 for n in range(20)}
    frame = rec.recommend_many(groups, k=4, strategy=strategy)
    assert frame.columns == ["group", "rank", "item", "score"]
    assert frame["group"].unique(maintain_order=True).to_list() == list(groups)
    for name, members in groups.items():
        alone, rows = rec.recommend(members, k=4, strategy=strategy), frame.filter(group=name)
        assert rows["rank"].to_list() == [1, 2, 3, 4]
        assert rows["item"].to_list() == alone.items
        assert rows["score"].to_list() == pytest.approx(alone.scores, rel=1e-3)


def test_bad_groups_are_reported_and_the_rest_finish(knn):
    groups = {"a": [1, 2], "typo": [1, "2x"], "no-1": [2, 3], "b": [3, 1], "empty": []}
    causes = {}
    options = {"k": 2, "strategy": "most-respected:member=1"}
    frame = knn.recommend_many(groups, on_error=causes.__setitem__, **options)
    assert frame["group"].to_list() == ["a", "a", "b", "b"]
    assert causes.keys() == {"typo", "no-1", "empty"}
    with pytest.warns(SetteeWarning, match="'typo': Unknown person '2x'"):
        assert knn.recommend_many(groups, **options).equals(frame)


@pytest.mark.slow
def test_one_thread_and_two_give_the_same_list(films, monkeypatch):
    def picks(threads):
        monkeypatch.setenv("SETTEE_THREADS", threads)
        return settee.fit(films).recommend_many({n: [n, n + 1] for n in range(1, 40)})["item"]

    assert picks("1").equals(picks("2"))


@pytest.mark.parametrize(
    ("group", "options", "message"),
    [
        (["1", "02"], {}, "Unknown person '02'. Did you mean '2'"),
        (["1", 1], {}, "listed twice"),
        ([], {}, "from 1 to"),
        ("1", {}, "is a person"),
        ([1.5], {}, "text or a whole number"),
        (None, {}, "list of people"),
        (TRIO, {"k": -1}, "k must be"),
        (TRIO, {"k": 2.5}, "k must be"),
        (TRIO, {"strategy": "least-misry"}, "Did you mean 'least-misery'"),
        (TRIO, {"hide_seen": "al"}, "Did you mean 'all'"),
        (TRIO, {"among": ["4000"]}, "Unknown item '4000'"),
        (TRIO, {"among": "any-watchlist"}, "has none"),
        (TRIO, {"weights": {"1": -1}}, "weight of '1'"),
        (TRIO, {"weights": {"7": 2}}, "'7'"),
        (TRIO, {"weights": dict.fromkeys(TRIO, 0)}, "above 0"),
        (TRIO, {"guests": {"Dee": {"1": 9}}}, "from 1.0 to 5.0|from 1 to 5"),
        (TRIO, {"guests": {"4": {"1": 3}}}, "known person"),
        (TRIO, {"where": "yeer>3"}, "Did you mean 'year'"),
        (TRIO, {"where": "genres=Comdy"}, "Did you mean 'comedy'"),
        (TRIO, {"where": "year>soon"}, "with a number"),
        (TRIO, {"past": "yesterday"}, "list of evenings"),
        (TRIO, {"at": "now"}, "guide"),
    ],
)
def test_bad_requests_say_what_to_change(knn, group, options, message):
    with pytest.raises(SetteeError, match=message):
        knn.recommend(group, **options)


def test_validation_rows_with_unknown_items_are_skipped_and_counted(films):
    groups = {"group": ["g"] * 3, "person": TRIO}
    data = extend(films, tables(groups=groups))
    held_out = pl.DataFrame({"group": "g", "item": ["1", "no-such-film"]})
    assert "Skipped 1 validation" in " ".join(settee.fit(data, validation=held_out).notes)


def test_data_with_nothing_in_it_is_refused():
    with pytest.raises(SetteeError, match="no items"):
        settee.fit(build(Tables()))


@pytest.mark.parametrize(
    ("members", "hide", "left"),
    [("abd", "any", "z"), ("a", "any", "z"), ("d", "any", "yz"), ("ad", "all", "yz")],
)
def test_what_a_member_saw_in_another_group_is_seen(members, hide, left):
    data = build(
        tables(
            ratings={"person": list("abdcc"), "item": list("xxxyz"), "rating": [3, 3, 3, 5, 4]},
            groups={"group": ["g", "g"], "person": ["a", "b"]},
            history={"group": ["g"], "item": ["y"]},
        )
    )
    assert settee.fit(data).recommend(list(members), hide_seen=hide).items == list(left)


@pytest.mark.parametrize("age_first", [True, False])
def test_a_bare_name_from_another_source_does_not_erase_an_age(age_first):
    people = [pl.DataFrame({"person": ["Emma"], "age": [5], "role": ["child"]})]
    people.insert(age_first, pl.DataFrame({"person": ["Emma"], "weight": [2]}))
    grid = pl.DataFrame({"Film": ["Up", "Saw"], "Emma": [None, None], "Sara": [4, 4]})
    items = pl.DataFrame({"item": ["Saw", "Up"], "age_limit": [18, 0]})
    data = settee.read(*people, ratings=grid, items=items)
    assert data.table("people").filter(person="Emma")["age", "weight"].rows() == [(5, 2)]
    assert settee.fit(data).recommend(["Emma"]).items == ["Up"]


@pytest.mark.parametrize(("genres", "alike"), [("Horror", False), ("Animation|Family", True)])
def test_sharing_an_audience_does_not_make_items_alike(genres, alike):
    table = {f"fan{n}": {"Up": 5, "Next": 5} for n in range(20)} | {"Di": {"Up": 5}}
    table |= {f"other{n}": {"Heat": 4} for n in range(40)}
    items = {"item": ["Up", "Next", "Heat"], "genres": ["Animation|Family", genres, "Crime"]}
    rec = settee.fit(settee.read(table, items=pl.DataFrame(items)))
    reason = rec.recommend(["Di"], among="Next")[0].reason
    assert ("It is like Up, which Di liked." in reason) == alike


def test_an_excluded_item_is_called_by_its_title(films):
    title = films.catalogue["title"][6]
    picks = settee.fit(films, model="popular").recommend(TRIO, exclude=["7"], hide_seen="none")
    assert picks.why_not("7") == f"{title} is not a candidate: it is excluded."


def test_a_result_knows_a_title_without_its_year():
    items = pl.DataFrame({"item": ["1", "2"], "title": ["Heat (1995)", "Up (2009)"]})
    picks = settee.fit(settee.read({"a": {"1": 4}, "b": {"2": 5}}, items=items)).recommend(["a"])
    assert picks.why_not("up") == "Up (2009) is on the list, at number 1."
    assert picks.instead(["Heat"]).items == ["1"]


def test_one_voice_says_that_it_repays_nobody(films):
    picks = settee.fit(films, model="ease", approach="merged").recommend(TRIO, past=[["7"]])
    assert "nobody is repaid" in picks.notes[0]


def test_a_filter_on_a_mostly_empty_column_says_so():
    items = pl.DataFrame({"item": list("xyz"), "runtime": [90, None, None]})
    rec = settee.fit(settee.read({"a": {"y": 3}, "b": {"x": 4, "z": 2}}, items=items))
    note = "Left out 2 of the 3 items, as they have no runtime."
    assert note in rec.recommend(["a"], where="runtime<120").notes
    assert note not in rec.recommend(["a"], where="runtime!=120").notes


@pytest.mark.parametrize("approach", ["merged", "history"])
def test_weights_that_one_voice_cannot_honour_are_noted(films, approach):
    rec = settee.fit(films, model="popular", approach=approach)
    assert "Weights" in " ".join(rec.recommend(["1", "2"], weights={"1": 3}).notes)
    assert "Weights" not in " ".join(rec.recommend(["1", "2"]).notes)
