import re
import stat

import pytest
from prometheus_client.parser import text_string_to_metric_families
from starlette.testclient import TestClient

from settee.service import limits
from settee.service.guard import RateLimiter
from settee.service.keys import Key
from tests.service.tools import KEY, ONLY_SQLITE, Phone, ok, refused


@ONLY_SQLITE
def test_every_v1_route_needs_the_key_before_its_body_is_read(api):
    stranger, paths = TestClient(api.app), ok(api.get("/openapi.json"))["paths"]
    routes = [(m, p) for p, methods in paths.items() for m in methods if p.startswith("/v1")]
    assert len(routes) >= 14
    for method, path in [*routes, ("get", "/v1"), ("get", "/%761/status")]:
        for header in ("", "Bearer", f"Bearer {KEY}x", f"Basic {KEY}", KEY):
            headers = {"Authorization": header} if header else {}
            refused(stranger.request(method, path.format(id=1), headers=headers, content="{"), 401)
    for path in ("/healthz", "/readyz", "/metrics", "/docs", "/"):
        assert stranger.get(path).is_success


@ONLY_SQLITE
def test_the_key_is_needed_under_a_prefix_too(api):
    refused(TestClient(api.app, root_path="/settee").get("/settee/v1/status"), 401)


@ONLY_SQLITE
@pytest.mark.parametrize(
    "kind", ["application/x-www-form-urlencoded", "text/plain", "multipart/form-data", ""]
)
def test_a_body_is_json_whatever_its_content_type(api, rec, kind):
    def send(method, route, body):
        return api.request(method, f"/v1/{route}", content=body, headers={"Content-Type": kind})

    answer = ok(send("POST", "recommend", '{"members": ["1", "2"]}'))
    assert [pick["item"] for pick in answer["picks"]] == rec.recommend(["1", "2"]).items
    ok(send("POST", "ratings", '[{"person": "a+b&c=%41", "item": "1", "rating": 4}]'))
    ok(send("PUT", "groups/home", '{"members": ["a+b&c=%41"]}'))
    assert ok(api.get("/v1/groups/home"))["members"] == ["a+b&c=%41"]
    assert "not JSON" in refused(send("POST", "recommend", "members=1"))


@ONLY_SQLITE
def test_large_bodies_are_refused_whether_or_not_they_declare_their_size(api):
    too_much = [b" " * 2**20] * ((limits.BODY_BYTES >> 20) + 1)
    assert "32 MB" in refused(api.post("/v1/ratings", content=b"".join(too_much)), 413)
    assert api.post("/v1/ratings", content=iter(too_much)).status_code == 413
    refused(TestClient(api.app).post("/v1/ratings", content=too_much[0]), 401)
    phone = Phone(api)
    assert phone.open(entries="x" * limits.FORM_BYTES).status_code == 413
    phone.open()
    phone.do("join", name="Ada")
    assert phone.send("upload?as=1", files={"export": ("a.csv", too_much[0])}).status_code == 422


@ONLY_SQLITE
def test_a_flood_is_refused_without_hurting_others(worker):
    api = worker(guest_rate=1)
    flood = TestClient(api.app, client=("192.0.2.1", 1))
    responses = [flood.get("/v1/status") for _ in range(200)]
    assert responses[0].status_code == 401
    assert "retry-after" in next(r for r in responses if r.status_code == 429).headers
    assert flood.get("/healthz").is_success
    assert flood.get("/v1/status", headers=api.headers).is_success
    assert TestClient(api.app, client=("192.0.2.2", 1)).get("/").is_success


def test_the_limit_is_a_burst_and_then_the_rate():
    limiter = RateLimiter(4)
    assert sum(limiter.allow("a", 100) for _ in range(99)) == 4 * limits.BURST_SECONDS
    assert sum(limiter.allow("a", 102) for _ in range(99)) == 8
    assert limiter.allow("b", 102)


@ONLY_SQLITE
def test_metrics_name_routes_and_never_ids_or_tokens(api):
    phone = Phone(api)
    phone.open()
    api.get("/v1/people/Zelda")
    text = api.get("/metrics").text
    assert "Zelda" not in text
    assert phone.room not in text
    counts = {
        (sample.labels["route"], sample.labels["status"]): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
        if sample.name == "settee_request_seconds_count"
    }
    assert counts["/v1/people/{id:path}", "404"] == counts["/r/{token}", "200"] == 1


@ONLY_SQLITE
def test_the_docs_page_loads_only_local_files_and_its_examples_work(api):
    files = re.findall(r'(?:src|href)="([^"]*)"', api.get("/docs").text)
    assert len(files) == 3
    assert all(path.startswith("/") and api.get(path).is_success for path in files)
    document, sent = ok(api.get("/openapi.json")), 0
    # A plan needs the guide, and a history its group.
    for path in sorted(document["paths"], key=lambda path: path.endswith(("plan", "history"))):
        for method, operation in document["paths"][path].items():
            if (body := operation.get("requestBody")) and "/media/" not in path:
                schema = body["content"]["application/json"]["schema"]
                name = schema.get("items", schema)["$ref"].rpartition("/")[2]
                examples = document["components"]["schemas"][name]["examples"]
                json = examples if "items" in schema else examples[0]
                ok(api.request(method, path.format(id="home"), json=json))
                sent += 1
    assert sent == 10


@ONLY_SQLITE
def test_every_field_is_described(api):
    schemas = ok(api.get("/openapi.json"))["components"]["schemas"]
    fields = [(name, *field) for name, s in schemas.items() for field in s["properties"].items()]
    assert [field[:2] for field in fields if not field[2].get("description")] == []


@ONLY_SQLITE
def test_the_client_key_can_ask_and_send_events_but_learns_nobody_else(worker, monkeypatch):
    monkeypatch.setenv("SETTEE_CLIENT_KEY", "for-the-app")
    api = worker()
    ok(api.post("/v1/people", json=[{"person": "Zelda"}]))
    ok(api.put("/v1/groups/home-1", json={"members": ["1"]}))
    app = TestClient(api.app, headers={"Authorization": "Bearer for-the-app"})
    allowed = {"recommend", "decide", "plan", "ratings", "views", "groups/{id}/history"}
    for path, methods in ok(api.get("/openapi.json"))["paths"].items():
        for method in methods if path.startswith("/v1/") else ():
            status = app.request(method, path.format(id="home-1"), json=[]).status_code
            assert (status == 403) == (path[4:] not in allowed), path
    for question in ({"members": ["Zeld"]}, {"group": "home-2"}):
        assert "Did you mean" in refused(api.post("/v1/recommend", json=question))
        assert "Did you mean" not in refused(app.post("/v1/recommend", json=question))
    assert "home-1" not in refused(app.post("/v1/groups/home-2/history", json=[]), 404)
    assert ok(app.post("/v1/recommend", json={"group": "home-1"}))["picks"]


def test_a_key_is_made_once_and_only_its_owner_can_read_it(tmp_path, monkeypatch):
    file = tmp_path / "settee.key"
    assert (Key.find(file).secret, file.exists()) == (KEY, False)
    monkeypatch.setenv("SETTEE_API_KEY", "")
    key = Key.find(file)
    assert key.secret == Key.find(file).secret == file.read_text().strip()
    assert key.secret != Key.find(tmp_path / "other.key").secret
    assert key.secret not in repr(key)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    file.write_text("\n")
    with pytest.raises(ValueError, match="is empty"):
        Key.find(file)


@ONLY_SQLITE
def test_pooled_counts_add_up_and_need_no_disk(api, tmp_path):
    def empty_answers():
        return re.search(r"\nsettee_empty_answers_total (.*)", api.get("/metrics").text)[1]

    metrics = api.app.state.service.metrics
    metrics.count_empty_answer()
    (tmp_path / "0.json").write_text(
        '[["settee_empty_answers", "settee_empty_answers_total", {}, 2]]'
    )
    metrics.pool(tmp_path)
    assert empty_answers() == "3.0"
    metrics.pool(tmp_path / "0.json" / "cannot be made")
    assert empty_answers() == "1.0"
