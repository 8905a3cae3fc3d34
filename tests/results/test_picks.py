import io
import json
import re
from xml.etree import ElementTree

import polars as pl
import pytest

from settee import SetteeError, decide
from settee.results.reasons import Reasons
from settee.strategies import LONG_TERM, STRATEGIES
from tests.strategies.tables import MASTHOFF

HOSTILE = {
    "<b>Ada</b>": {"<script>x</script>": 5, "a\nb\x1b[2J": 2, "$\\nope$": 3, "千と千尋": 4},
    "_$Bo$": {"<script>x</script>": 1, "a\nb\x1b[2J": 4, "$\\nope$": 3, "千と千尋": 4},
}


@pytest.fixture(scope="module")
def rec(fit_films):
    return fit_films("auto")


def test_the_text_table():
    assert str(decide(MASTHOFF, "least-misery", 1, weights={"Jane": 2})).splitlines() == [
        "least-misery for Peter, Jane and Mary (ratings from 1 to 10)",
        "",
        "#  Title  Score  Peter  Jane  Mary",
        "-  -----  -----  -----  ----  ----",
        "1  F          8      9     9     8",
        "   Nobody rates it below 8. It is a joint first choice for Jane. Mary gives way (8, against 10 for",  # noqa: E501
        "   A).",
        "",
        "Note: Weights have no effect on least-misery.",
    ]


def test_json_and_frame():
    picks = decide(MASTHOFF, k=2)
    first = json.loads(json.dumps(picks.to_dict()))["picks"][0]
    assert " ".join(first) == "rank item title score match ratings satisfaction reason"
    assert first["ratings"] == {"Peter": 10, "Jane": 7, "Mary": 9}
    assert first["match"] == pytest.approx({"Peter": 100, "Jane": 70, "Mary": 90})
    assert first["satisfaction"]["Peter"] == pytest.approx(9)
    frame = picks.to_frame()
    assert frame.select("rank", "item", "rating:Jane").rows() == [(1, "E", 7), (2, "F", 9)]
    assert [pick.item for pick in picks[::-1]] == [picks[-1].item, "E"]


@pytest.mark.parametrize(
    ("spec", "options", "place", "words"),
    [
        ("fairness", {}, 2, "It is Mary's turn"),
        ("fairness", {"past": [["G"]]}, 0, "It is Jane's turn"),
        ("strongly-support-grumpiest", {}, 0, "Nobody is behind so far. Nothing left does better"),
        ("strongly-support-grumpiest", {}, 2, "Jane is least satisfied"),
        ("weakly-support-grumpiest:threshold=8", {}, 1, "they rate 8 or more"),
        ("sdaa", {"past": [["A"]]}, 0, "Jane gave way before, so 93% of the say is theirs"),
        ("average", {"weights": {"Jane": 2}}, 0, "Its weighted average is 8.75"),
        ("approval", {}, 0, "It is rated above 5.5 by everyone"),
        ("siaa", {}, 0, "the average decides"),
        ("copeland", {}, 0, "wins 8 more"),
        ("borda", {}, 0, "20.5 of 27 points"),
        ("plurality", {}, 0, "2 of 3 votes"),
        ("ef-greedy", {}, 1, "first pick that is meant for Mary"),
        ("ep-fuzzda", {}, 1, "owes most to Mary"),
        ("average", {}, 0, "joint first choice for Peter. Jane gives way (7, against 9 for F)"),
    ],
)
def test_a_reason_says_what_the_strategy_did(spec, options, place, words):
    assert words in decide(MASTHOFF, spec, 3, **options)[place].reason


def test_the_table_shows_figures_once_members_have_swayed_each_other():
    people = pl.DataFrame({"person": ["Ada"], "assertiveness": [0.0]})
    relations = pl.DataFrame({"person": ["Ada"], "other": ["Bo"], "strength": [0.5]})
    table = {"Ada": {"A": 1}, "Bo": {"A": 5}}
    picks = decide(table, "least-misery", people=people, relations=relations)
    assert (picks[0].ratings["Ada"], picks[0].match["Ada"]) == (1, 60)
    assert picks[0].reason.startswith("Nobody rates it below 3.")
    assert "swayed each other" in str(picks)
    assert "1  A          3    3   5" in str(picks)


def test_a_threshold_that_drops_everything_says_what_to_change():
    picks = decide({"Ada": {"A": 0.1, "B": 0.3}}, "average-without-misery")
    assert picks.items == []
    assert "below 0.4 for someone. Lower that with" in picks.notes[-1]


def test_who_gives_way():
    assert [pick.gives_way for pick in decide(MASTHOFF, k=2)] == [["Jane"], ["Mary"]]
    assert decide({"Ada": {"A": 2, "B": 1}, "Bo": {"A": 5, "B": 4}})[0].gives_way == []


def test_whoever_rates_a_pick_highest_does_not_give_way():
    table = {"Ada": {"A": 7, "B": 10}, "Bo": {"A": 7, "B": 1}, "Cy": {"A": 5, "B": 6}}
    assert decide(table)[0].gives_way == ["Cy"]


def test_reasons_wait_until_they_are_read(monkeypatch):
    read = []
    monkeypatch.setattr(
        Reasons, "_sentences", lambda self, place: read.append(place) or ["Because"]
    )
    picks = decide(MASTHOFF, "fairness")
    assert [pick.item for pick in picks] == picks.items
    assert picks.satisfaction
    assert read == []
    assert (picks[4].reason, picks[4].reason, read) == ("Because.", "Because.", [4])


def test_why_not():
    picks = decide(MASTHOFF, "average-without-misery:threshold=4", 2, past=[["G"]])
    assert picks.why_not("F") == "F is on the list, at number 2."
    assert picks.why_not("G") == "G is not a candidate: it was shown on an earlier evening."
    assert picks.why_not("A") == "A is ruled out. It is below the threshold of 4 for Jane."
    assert picks.why_not("D") == (
        "D would be number 4 of 9 by average-without-misery: it scores 7.33, and the last pick "
        "8.67. Peter and Mary would rather have F."
    )
    with pytest.raises(SetteeError, match="Unknown item"):
        picks.why_not("Z")


def test_tastes():
    assert decide(MASTHOFF).tastes == (
        "Tastes are mixed (correlation -0.04). Closest: Peter and Mary (0.86). "
        "Furthest apart: Peter and Jane (-0.52)."
    )
    apart = decide({"Ada": {"A": 1, "B": 5}, "Bo": {"C": 1, "D": 5}})
    assert "too few items in common" in apart.tastes
    flat = decide({"Ada": {"A": 0.1, "B": 0.1, "C": 0.1}, "Bo": {"A": 1, "B": 0, "C": 0}})
    assert flat.similarity == {("Ada", "Bo"): 0}


@pytest.mark.parametrize("spec", [*STRATEGIES, LONG_TERM])
def test_in_private_two_tables_with_one_list_look_the_same(spec):
    """Whatever differed between them would tell of someone's ratings."""

    def everything(table):
        picks = decide(table, spec, 1, past=[["C"]], private=True)
        parts = (picks.to_dict(), picks.to_frame().rows(), picks.scores, picks.similarity)
        return (*parts, str(picks), picks._repr_html_(), picks.why_not("B"), picks[0].gives_way)

    one = {"Ada": {"A": 10, "B": 0, "C": 2}, "Bo": {"A": 9, "B": 2, "C": 9}}
    other = {"Ada": {"A": 8, "B": 5, "C": 8}, "Bo": {"A": 9.5, "B": 4, "C": 1}}
    assert everything(one) == everything(other)


def test_names_stay_text_in_a_terminal_a_notebook_and_a_plot():
    picks = decide(HOSTILE)
    assert not re.search(r"[\x00-\x09\x0b-\x1f]", str(picks))
    assert "a b [2J" in str(picks)
    page = ElementTree.fromstring(picks._repr_html_().replace("\x1b", ""))
    assert {node.tag for node in page.iter()}.isdisjoint({"script", "b"})
    assert "<script>x</script>" in page.itertext()
    figure = picks.instead(["$\\nope$"]).plot()
    figure.savefig(io.BytesIO(), format="svg")
    assert [text.get_text() for text in figure.axes[0].get_legend().texts] == list(HOSTILE)


def test_the_plot_draws_each_member_and_each_pick():
    picks = decide(MASTHOFF, "fairness", 4)
    lines, grid = picks.plot().axes
    assert [list(line.get_ydata()) for line in lines.lines[:3]] == list(picks.satisfaction.values())
    assert grid.collections[0].get_array().tolist() == list(picks.ratings.values())
    with pytest.raises(SetteeError, match="private"):
        decide(MASTHOFF, private=True).plot()


@pytest.mark.parametrize("spec", [*STRATEGIES, LONG_TERM])
def test_every_rule_explains_itself_on_a_model_and_batches(rec, spec):
    groups = {"a": ["1", "2", "3"], "b": ["4", "5", "6"]}
    options = {"strategy": spec, "past": [["7", "8"], ["9"]]}
    batch = rec.recommend_many(groups, 4, **options)
    for name, members in groups.items():
        picks = rec.recommend(members, 4, **options)
        assert picks.items == batch.filter(group=name)["item"].to_list()
    assert all(len(moods) == 4 for moods in picks.satisfaction.values())
    assert all(pick.reason.endswith(".") for pick in picks)
    assert "not a candidate: " in picks.why_not("7")


def test_shares_say_how_each_member_fared_on_earlier_evenings():
    table = {"Ada": {"A": 5, "B": 1, "C": 4}, "Bo": {"A": 1, "B": 5, "C": 2}}
    shares = decide(table, past=[["A"], ["B"]]).shares
    assert shares == {"Ada": [1, 1 / 4], "Bo": [1 / 5, 1]}
    assert decide(table).shares == decide(table, past=[["A"]], private=True).shares == {}
