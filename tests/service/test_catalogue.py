"""A catalogue and a guide that change, pages of picks, and new accounts."""

import time

import polars as pl
import pytest
from prometheus_client.parser import text_string_to_metric_families

from settee.service import limits
from tests.service.test_records import rate, ratings
from tests.service.tools import ONLY_SQLITE, ok, picks, refit, refused, result

pytestmark = ONLY_SQLITE


def airing(series, start, end):
    times = {"start": f"2025-03-01T{start}:00Z", "end": f"2025-03-01T{end}:00Z"}
    return {"channel": "One", "series": series, **times}


def gauges(client):
    families = text_string_to_metric_families(client.get("/metrics").text)
    return {sample.name: sample.value for family in families for sample in family.samples}


def test_the_guide_grows_and_is_corrected_and_a_plan_follows_it(api):
    def plan():
        evening = {"members": ["1", "2"], "start": "2025-03-01 20:00", "end": "22:00"}
        return [(p["item"], p["start"][11:16]) for p in result(api, "plan", **evening)["picks"]]

    guide = [airing("News", "20:00", "21:00"), airing("Quiz", "21:00", "22:00")]
    assert [ok(api.post("/v1/guide", json=guide))["changed"] for _ in "ab"] == [2, 0]
    assert plan() == [("News", "20:00"), ("Quiz", "21:00")]
    assert picks(api, members=["1"], at="2025-03-01 22:30") == []
    assert gauges(api)["settee_empty_answers_total"] == 1
    assert gauges(api)["settee_guide_end_timestamp_seconds"] == 1740866400

    tuned = {"person": "Zed", **airing(None, "21:00", "21:50")}
    ok(api.post("/v1/views", json=[tuned]))
    assert list(ratings(api, "Zed")) == ["Quiz"]
    ok(
        api.post(
            "/v1/guide", json=[airing("Vote", "21:00", "22:00"), airing("Golf", "22:00", "23:00")]
        )
    )
    for _ in ("before a refit", "after it"):
        assert plan() == [("News", "20:00"), ("Vote", "21:00")]
        assert picks(api, members=["1"], at="2025-03-01 22:30") == ["Golf"]
        assert list(ratings(api, "Zed")) == ["Vote"]
        refit(api)
    assert "Row 1" in refused(api.post("/v1/guide", json=[airing("Golf", "22:00", "21:00")]))


def test_a_programme_that_overruns_delays_the_next(api):
    def on_at(time):
        return picks(api, members=["1"], at=f"2025-03-01 {time}")

    guide = [airing("Match", "14:00", "16:00"), airing("Quiz", "16:00", "17:00")]
    ok(api.post("/v1/guide", json=guide))
    overrun = [airing("Match", "14:00", "16:20")]
    assert [ok(api.post("/v1/guide", json=overrun))["changed"] for _ in "ab"] == [1, 0]
    assert (on_at("16:10"), on_at("16:30")) == (["Match"], ["Quiz"])
    ok(api.post("/v1/guide", json=guide))
    assert on_at("16:10") == ["Quiz"]
    mistyped = {name: cell.replace("2025", "2190") for name, cell in guide[0].items()}
    assert "over a year ahead" in refused(api.post("/v1/guide", json=[mistyped]))


def test_a_near_miss_of_a_title_or_an_id_creates_no_item(api):
    films = {"901": "Quiet Harbour, The (1972)", "902": "Paper Comet (1994)"}
    ok(api.post("/v1/items", json=[{"item": item, "title": films[item]} for item in films]))
    for name, meant in [
        ("Quiet Harbour", "901"),
        ("Paper Comet (1995)", "902"),
        ("The Paper Comet", "902"),
    ]:
        row = {"person": "Zed", "item": name, "rating": 4}
        assert f"use its id, '{meant}'" in refused(api.post("/v1/ratings", json=[row]))
    rate(api, ("Zed", " 901", 4), ("Zed", "902.0", 3), ("Zed", "Paper Comet (2021)", 2))
    assert ratings(api, "Zed") == {"901": 4, "902": 3, "Paper Comet (2021)": 2}


def test_an_item_is_offered_only_while_it_is_available(api):
    first, second, third, *rest = picks(api, members=["1"], k=None)
    ok(api.delete(f"/v1/items/{first}"))
    windows = [
        {"item": second, "available_until": time.time() - 60},
        {"item": third, "available_from": "2100-01-01"},
        {"item": rest[0], "available_from": "2001-01-01", "available_until": "2100-01-01T00:00Z"},
    ]
    ok(api.post("/v1/items", json=windows))
    rate(api, ("2", first, 5))
    for _ in ("before a refit", "after it"):
        assert set(picks(api, members=["1"], k=None)) == set(rest)
        asked = result(api, members=["1"], among=[first])
        assert asked["picks"] == []
        assert "it has been withdrawn" in " ".join(asked["notes"])
        refit(api)
    ok(api.post("/v1/items", json=[{"item": first}]))
    assert first in picks(api, members=["1"], k=None)
    refused(api.delete("/v1/items/nothing"), 404)
    backwards = {"item": first, "available_from": "2030-01-01", "available_until": "2029-01-01"}
    assert "is after" in refused(api.post("/v1/items", json=[backwards]))


@pytest.mark.parametrize("heading", ["age_limit", "Certificate", "Rated", "maturity_rating"])
def test_a_certificate_holds_under_any_heading_and_outlasts_a_blank_and_a_restart(worker, heading):
    api = worker()
    ok(api.post("/v1/people", json=[{"person": "1", "age": 9}]))
    films = [{"item": item, "Genres": "Family", heading: item} for item in ("G", "R")]
    ok(api.post("/v1/items", json=films))
    ok(api.post("/v1/items", json=[{"item": "R", heading: " ", "runtime": ""}]))
    for client in (api, worker()):
        assert picks(client, members=["1"], among=["G", "R"]) == ["G"]


def test_pages_join_up_into_the_whole_list(api):
    whole = result(api, members=["1", "2"], k=None)["picks"]
    pages = [result(api, members=["1", "2"], k=25, offset=n)["picks"] for n in range(0, 100, 25)]
    assert [(p["rank"], p["item"]) for page in pages for p in page] == [
        (p["rank"], p["item"]) for p in whole
    ]
    table = {"Ada": {"A": 1, "B": 3, "C": 2}}
    assert [p["item"] for p in result(api, "decide", ratings=table, offset=1)["picks"]] == [
        "C",
        "A",
    ]


def test_a_new_account_gets_what_people_like(api, small):
    refused(api.post("/v1/recommend", json={"members": ["newcomer"]}))
    offered = picks(api, members=["newcomer"], unknown="new", k=5)
    assert offered == picks(api, group="new-home", unknown="new", k=5)
    theirs = small.table("ratings").filter(pl.col("item").is_in(offered))["rating"]
    assert theirs.mean() > small.table("ratings")["rating"].mean() + 0.3
    assert list(result(api, members=["1", "x"], unknown="new")["picks"][0]["match"]) == ["1", "x"]
    refused(api.get("/v1/people/newcomer"), 404)


def test_an_answer_names_its_model_and_revision(api):
    def source():
        answer = ok(api.post("/v1/recommend", json={"members": ["1"]}))
        return answer["model"], answer["model_version"], answer["revision"]

    assert source() == ("auto", 1, 0)
    rate(api, ("1", "1", 1))
    assert source() == ("auto", 1, 1)
    assert gauges(api)["settee_rows_since_fit"] == 1
    age = gauges(api)["settee_model_age_seconds"]
    began = time.time()
    refit(api)
    assert source() == ("auto", 2, 1)
    assert 0 < gauges(api)["settee_model_age_seconds"] < time.time() - began < age + 600


def test_a_request_that_would_take_too_much_is_refused(api, monkeypatch):
    uneven = [["1"] * 100, *[["2"]] * 999]
    assert "20,000" in refused(api.post("/v1/recommend", json={"members": ["1"], "past": uneven}))
    nested = b'{"past": [' + b"[]," * (limits.BODY_VALUES // 2) + b"[]]}"
    assert "values" in refused(api.post("/v1/recommend", content=nested), 413)
    monkeypatch.setattr(limits, "GROUP_CELLS", 80 * 20)
    crowd = [str(person) for person in range(1, 22)]
    assert "may have 20 members" in refused(api.post("/v1/recommend", json={"members": crowd}))
    monkeypatch.setattr(limits, "ANSWER_SECONDS", 1e-4)
    assert "takes over" in refused(api.post("/v1/recommend", json={"members": ["1"], "k": 50}))
