import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import settee
from settee.service import limits
from settee.strategies import STRATEGIES
from tests.service.tools import ONLY_SQLITE, ok, picks, refused, result

pytestmark = ONLY_SQLITE
TABLE = {"Emma": {"A": 3, "B": 8, "C": 9}, "Sara": {"A": 8, "B": 9, "C": None}}


def test_recommend_gives_what_the_library_gives(api, rec):
    for options in (
        {},
        {"k": 3, "strategy": "approval:threshold=4"},
        {"k": None, "among": ["1", 2, "3"], "hide_seen": "none"},
        {"where": "year>=1990,genres=Comedy|Drama", "exclude": ["5"]},
        {"where": {"genres": ["Crime"], "runtime": "<120"}},
        {"weights": {"1": 3}, "satisfaction": {"decay": 0.5, "averaged": False}},
        {"guests": {"Dee": {"4": 5, "6": None}}, "past": [["7"], ["8", "9"]]},
        {"private": True},
        {"exclude": 5, "past": ["7", ["8", 9]]},
        {"strategy": None, "private": None, "among": None},
    ):
        answer = result(api, members=[1, "2"], **options)
        assert answer == rec.recommend(["1", "2"], **options).to_dict()
        assert answer["picks"]


def test_decide_gives_what_the_library_gives(api):
    for options in (
        {},
        {"strategy": "borda", "k": 1},
        {"missing": "drop", "scale": [0, 10], "weights": {"Emma": 2}},
        {"past": [["B"]], "strategy": "sdaa"},
        {"among": ["A", "B"], "exclude": "B", "guests": {"Dee": {"A": 1}}},
    ):
        answer = ok(api.post("/v1/decide", json={"ratings": TABLE, **options}))
        assert answer == settee.decide(TABLE, **options).to_dict()
    typed = {"Emma": TABLE["Emma"], "Sara": {"A": "8", "B": 9, "C": "-"}}
    answer = ok(api.post("/v1/decide", json={"ratings": typed, "missing": None, "k": 3.0}))
    assert answer["picks"] == settee.decide(TABLE).to_dict()["picks"]


def test_a_wrong_question_says_what_to_change(api):
    for question, hint in (
        ({"members": ["01"]}, "Did you mean '1'?"),
        ({"members": ["1"], "strategy": "boarda"}, "Did you mean 'borda'?"),
        ({"members": ["1"], "stratgy": "borda"}, "Did you mean 'strategy'?"),
        ({"members": ["1"], "group": "x"}, 'either "members" or "group"'),
        ({}, 'either "members" or "group"'),
        ({"members": []}, "members"),
        ({"members": [True]}, "members.0"),
        ({"members": ["1"], "k": 0}, "'k'"),
        ({"members": ["1"], "k": limits.PICKS + 1}, "1000"),
        ({"members": list(map(str, range(limits.GROUP_SIZE + 1)))}, "500"),
        ({"guests": {str(n): {} for n in range(limits.GROUP_SIZE + 1)}}, "500"),
        ({"members": ["1"], "where": {"year": [1990, None]}}, "year>=1990"),
        ({"members": ["1"], "k": True}, "'k'"),
        ({"members": ["1"], "at": "now"}, "guide"),
        ({"members": ["1"], "at": 1700000000}, "no guide"),
    ):
        assert hint in refused(api.post("/v1/recommend", json=question))


def test_bodies_that_are_not_sound_json_are_refused(api):
    for body in (
        b"",
        b"{",
        b"\xff",
        b"[" * 100_000,
        b'{"members": ["\\ud800"]}',
        b'{"\\ud800": 1}',
    ):
        assert api.post("/v1/recommend", content=body).status_code in (400, 422)
    assert refused(api.post("/v1/decide", content=b'{"ratings": {"a": {"b": NaN}}}'))


def test_json_needs_no_content_type(api):
    assert ok(api.post("/v1/recommend", content=b'{"members": ["1"]}'))["picks"]


@pytest.mark.parametrize("option", ["ratings", "weights", "past", "people", "items"])
def test_text_is_never_taken_for_a_path(api, tmp_path, option):
    (tmp_path / "table.csv").write_text("person,item,rating\nAda,Secret,5\n")
    response = api.post("/v1/decide", json={"ratings": TABLE, option: str(tmp_path / "table.csv")})
    assert "Secret" not in refused(response)


def test_a_table_is_limited_and_a_long_list_is_cut_with_a_note(api):
    sparse = {str(p): {f"{p}-{i}": 1 for i in range(5)} for p in range(limits.GROUP_SIZE)}
    assert "1,000,000" in refused(api.post("/v1/decide", json={"ratings": sparse}))
    long = {"Ada": {str(item): item % 7 for item in range(limits.PICKS + 5)}}
    answer = ok(api.post("/v1/decide", json={"ratings": long}))
    assert len(answer["picks"]) == limits.PICKS
    assert "1,000 picks at most" in answer["notes"][-1]


def test_guests_alone_are_a_group(api):
    assert len(picks(api, guests={"Dee": {"4": 5}}, k=3)) == 3


def test_no_mix_of_options_gives_a_server_error(api):
    """Schemathesis seldom names a real member, so its requests stop short of the options."""
    name = st.sampled_from(["1", "2", "Dee", "A", "B", "Emma", "Sara", "", "year", "genres"])
    number = st.sampled_from([0, 1, 5, -1, 0.5, 1e15, -1e15, 1e-300, None])
    names, numbers = st.lists(name, max_size=3), st.dictionaries(name, number, max_size=3)
    table = st.dictionaries(name, numbers, max_size=3)
    shared = {
        "k": st.sampled_from([None, 1, 3]),
        "strategy": st.sampled_from([*STRATEGIES, "learned"]),
        "weights": numbers,
        "past": st.lists(names, max_size=2),
        "satisfaction": st.dictionaries(st.sampled_from(["decay", "rescale"]), number),
        "private": st.booleans(),
    }
    options = {
        "recommend": {
            "among": names,
            "guests": table,
            "where": st.dictionaries(name, name | names),
        },
        "decide": {"ratings": table, "scale": st.lists(number, min_size=2, max_size=2)},
    }
    valid = {"recommend": {"members": ["1", "2"]}, "decide": {"ratings": TABLE}}

    @settings(max_examples=150)
    @given(st.sampled_from(list(options)), st.data())
    def ask(route, data):
        every = shared | options[route]
        chosen = data.draw(st.lists(st.sampled_from(list(every)), min_size=1, max_size=3))
        question = valid[route] | {option: data.draw(every[option]) for option in chosen}
        assert api.post(f"/v1/{route}", json=question).status_code in (200, 422)

    ask()
