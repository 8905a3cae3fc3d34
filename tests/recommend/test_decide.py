import numpy as np
import pandas as pd
import polars as pl
import pytest

from settee import SetteeError, decide
from settee.strategies import LONG_TERM, STRATEGIES
from tests.strategies.tables import MASTHOFF

GAPS = {"Ada": {"A": 5, "B": 3, "C": None}, "Bo": {"B": 1, "C": 3}}
ROWS = [(who, item, rating) for who, own in MASTHOFF.items() for item, rating in own.items()]


def test_every_form_of_table_gives_the_same_picks(tmp_path):
    long = pl.DataFrame(ROWS, ["person", "item", "rating"], orient="row")
    grid = long.pivot("person", index="item")
    grid.write_csv(tmp_path / "grid.csv")
    long.write_parquet(tmp_path / "long.parquet")
    wide = pd.DataFrame(MASTHOFF).rename_axis("Film")
    expected = decide(MASTHOFF, "fairness").to_dict()
    for table in long, grid, wide, tmp_path / "grid.csv", str(tmp_path / "long.parquet"):
        assert decide(table, "fairness").to_dict() == expected


def test_ids_are_text():
    picks = decide({"007": {1917: 2, "NA": 4}, 7: {"1917": 3, "NA": 5}}, weights={7: 3})
    assert (picks.members, picks.items, picks.scores) == (
        ["007", "7"],
        ["NA", "1917"],
        [4.75, 2.75],
    )


def test_an_empty_cell_is_estimated_and_marked():
    picks = decide(GAPS)
    assert picks.ratings == {"Ada": [5, 4.5, 3], "Bo": [2.5, 3, 1]}
    assert [pick.estimated for pick in picks] == [["Bo"], ["Ada"], []]
    assert picks.to_dict()["picks"][0]["estimated"] == ["Bo"]
    assert "~2.5" in str(picks)
    assert "estimated" in picks.notes[0]


def test_an_empty_cell_can_drop_the_item_or_be_refused():
    picks = decide(GAPS, missing="drop")
    assert picks.items == ["B"]
    assert picks.why_not("A") == "A is not a candidate: not everyone rated it."
    with pytest.raises(SetteeError, match="'Ada' has not rated 'C'"):
        decide(GAPS, missing="error")


def test_what_nobody_rated_is_not_offered():
    picks = decide({"Ada": {"A": 1, "B": None}, "Bo": {}})
    assert picks.items == ["A"]
    assert "no ratings by Bo" in str(picks)
    assert "nobody rated it" in str(picks)


def test_the_latest_of_two_ratings_wins():
    twice = {"person": "Ada", "item": "A", "rating": [5, 2], "time": ["2024-05-01", "2023-01-01"]}
    assert decide(pl.DataFrame(twice)).scores == [5]


def test_short_lists_and_idle_weights_are_noted():
    assert "short" in decide(MASTHOFF, k=11).notes[0]
    assert "rules out 4 of the 10" in decide(MASTHOFF, "average-without-misery").notes[0]
    assert "no effect" in decide(MASTHOFF, "least-misery", weights={"Jane": 2}).notes[0]
    assert decide(MASTHOFF, weights={"Jane": 2}).notes == []


def test_the_past_is_left_out_and_moods_resume():
    picks = decide(MASTHOFF, "average", 2, past=[["E"], ["A"]])
    whole = decide(MASTHOFF).instead(["E", "A", *picks.items])
    assert picks.items == ["F", "H"]
    assert picks.satisfaction == {who: moods[2:] for who, moods in whole.satisfaction.items()}


@pytest.mark.parametrize("spec", ["fairness", "weakly-support-grumpiest", "satisfaction-weighted"])
def test_two_evenings_continue_one_list(spec):
    whole = decide(MASTHOFF, spec, 6).items
    assert decide(MASTHOFF, spec, 4, past=[whole[:2]]).items == whole[2:]


def test_whoever_gave_way_counts_for_more():
    table = {"Ada": {"A": 9, "B": 9, "C": 5, "D": 3}, "Bo": {"A": 2, "B": 4, "C": 7, "D": 8}}
    assert decide(table, "average", 1, past=[["A"]]).items == ["B"]
    assert decide(table).strategy == "average"
    tonight = decide(table, k=1, past=[["A"]])
    assert (tonight.strategy, tonight.items) == (LONG_TERM, ["D"])
    assert tonight[0].reason.startswith("Bo has had least of what they wanted")


def test_someone_left_out_of_the_weights_keeps_their_own():
    table = {"Ada": {"A": 10}, "Bo": {"A": 4}, "Cy": {"A": 1}}
    people = pl.DataFrame({"person": ["Ada", "Bo"], "weight": [9, 3]})
    picks = decide(table, people=people, weights={"Ada": 2})
    assert picks.scores == pytest.approx([(2 * 10 + 3 * 4 + 1) / 6])


def test_rescaling_puts_each_mean_at_the_midpoint():
    table = {"Harsh": {"A": 1, "B": 3}, "Kind": {"A": 2.5, "B": 7.5}}
    picks = decide(table, satisfaction="rescale=true,decay=0,assimilation=0")
    assert picks.satisfaction["Harsh"] == picks.satisfaction["Kind"] == [2.75**2, -(2.75**2)]


@pytest.mark.parametrize("spec", STRATEGIES)
def test_no_strategy_overrides_an_age_limit(spec):
    people = pl.DataFrame({"person": ["Jane", "Baby elsewhere"], "age": [12, 1]})
    items = pl.DataFrame({"item": ["E", "F", "H"], "age_limit": ["15", "R", "12"]})
    picks = decide(MASTHOFF, spec, people=people, items=items)
    assert {"E", "F", "H"} & set(picks.items) == {"H"}


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ({}, {}, "nobody"),
        ({"Ada": 3}, {}, "person: {item: rating}"),
        ({"Ada": {"A": "good"}}, {}, "'Ada' rates 'A'"),
        ({"Ada": {"A": True}}, {}, "'Ada' rates 'A'"),
        ({"Ada": {"A": np.inf}}, {}, "scale"),
        ({"Ada": {"A": 10**400}}, {}, "too large"),
        ({"Ada": {"A": None}}, {}, "no ratings"),
        ({"Ada": {1: 2, "1": 3}}, {}, "twice"),
        (None, {}, "."),
        (MASTHOFF, {"k": 0}, "k must be"),
        (MASTHOFF, {"k": "3"}, "k must be"),
        (MASTHOFF, {"scale": (1, 5)}, "outside the scale"),
        (MASTHOFF, {"missing": "dorp"}, "'drop'"),
        (MASTHOFF, {"weights": {"Petra": 2}}, "'Peter'"),
        (MASTHOFF, {"weights": {"Peter": -1}}, "weight"),
        (MASTHOFF, {"weights": dict.fromkeys(MASTHOFF, 0)}, "above 0"),
        (MASTHOFF, {"past": [["Z"]]}, "Unknown item 'Z'"),
        (MASTHOFF, {"past": "history"}, "no history"),
        (MASTHOFF, {"satisfaction": {"decay": 2}}, "from 0 to 1"),
        (MASTHOFF, {"satisfaction": {"dekay": 1}}, "'decay'"),
        (MASTHOFF, {"satisfaction": 0.5}, "satisfaction is"),
        (MASTHOFF, {"peeple": "x"}, "'people'"),
    ],
)
def test_bad_input(table, options, message):
    with pytest.raises(SetteeError, match=message):
        decide(table, **options)


@pytest.mark.parametrize(("strategy", "share"), [("average", 0.432), ("least-misery", 0.288)])
def test_real_groups_choices_of_destination(public, strategy, share):
    folder = public("tourism")
    ratings, groups = (pl.read_csv(folder / name) for name in ("ratings.csv", "groups.csv"))
    choices = pl.read_csv(folder / "group_choices.csv").filter(pl.col("rank") == 1)
    hits = []
    for group, chosen in choices.group_by("group_id").agg("item").iter_rows():
        table = {
            person: dict(ratings.filter(user=person).select("item", "rating").iter_rows())
            for person in groups.filter(group=group)["person"]
        }
        picks = decide(table, strategy, missing="drop")
        first = [pick.item for pick in picks if pick.score == pytest.approx(picks.scores[0])]
        hits.append(np.isin(first, chosen).mean())
    assert np.mean(hits) == pytest.approx(share, abs=0.0005)


def test_an_age_under_another_spelling_is_not_lost():
    people = pl.DataFrame({"person": ["ada"], "age": [5]})
    with pytest.raises(SetteeError, match="'ada' where ratings says 'Ada'"):
        decide({"Ada": {"A": 3}, "Bo": {"A": 4}}, people=people)


def test_members_keep_the_grids_order_whoever_is_described(tmp_path):
    path = tmp_path / "club.csv"
    path.write_text("Name,Age,Up,Heat\nMum,,4,3\nTim,8,2,4\nAmy,,5,1\nGran,,,\n")
    assert decide(path).members == ["Mum", "Tim", "Amy", "Gran"]


def test_an_age_in_the_grid_outlasts_a_people_table_that_gives_none():
    grid = pl.DataFrame({"Name": ["Tim", "Mum"], "Age": [8, 41], "Up": [3, 3], "Saw": [5, 5]})
    people = pl.DataFrame({"person": ["Tim"], "weight": [2]})
    items = pl.DataFrame({"item": ["Saw"], "age_limit": [18]})
    assert decide(grid, people=people, items=items, unrated=True).items == ["Up"]


FAMILY = pl.DataFrame({"person": ["Mum", "Kid"], "age": [40, 8]})
FILMS = pl.DataFrame({"Film": ["Alien", "Up"], "Mum": [5, 3], "Kid": [5, 3]})


@pytest.mark.parametrize("heading", ["Age rating", "Certificate", "Min age", "BBFC", "Age"])
def test_a_grid_gives_age_limits_under_any_usual_heading(heading):
    grid = FILMS.with_columns(pl.Series(heading, ["18", "U"]))
    assert decide(grid, people=FAMILY).items == ["Up"]


@pytest.mark.parametrize("title", ["Alien (1979)", "alien"])
def test_an_age_limit_finds_its_item_however_the_title_is_spelled(title):
    items = pl.DataFrame({"Title": [title], "Age limit": [18]})
    assert decide(FILMS, people=FAMILY, items=items, unrated=True).items == ["Up"]


def test_in_doubt_the_strictest_age_limit_holds():
    items = pl.DataFrame({"Title": ["Alien (1979)", "Alien (2030)"], "Age limit": [18, 0]})
    for grid in (FILMS, FILMS.with_columns(Year=pl.Series([1997, 2009]))):
        assert decide(grid, people=FAMILY, items=items, unrated=True).items == ["Up"]
    dated = FILMS.with_columns(Year=pl.Series([2030, 2009]))
    assert decide(dated, people=FAMILY, items=items).items == ["Alien"]  # Up is unrated


def test_options_take_titles_as_recommend_does():
    picks = decide(FILMS.with_columns(Year=pl.Series([1979, 2009])), past=[["alien (1979)"]])
    assert picks.items == ["Up"]
    assert "earlier evening" in picks.why_not("ALIEN")


def test_only_those_who_are_watching_count(cli, tmp_path):
    (table := tmp_path / "club.csv").write_text("Film,Ada,Bo,Cy\nHeat,5,4,1\nUp,3,4,5\n")
    assert decide(table).items == ["Up", "Heat"]
    picks = decide(table, members=["Ada", "Bo"])
    assert (picks.items, picks.scores) == (["Heat", "Up"], [4.5, 3.5])
    assert cli("decide", table, "--members", "Ada,Bo").out.strip() in str(picks)


def test_like_says_what_it_left_out_and_calls_no_lone_candidate_a_favourite(tmp_path):
    rows = "Film,Genre,Ada,Bo\nAlien,Horror,5,4\nUp,Family,1,5\nThe Thing,Horror,2,1\n"
    (table := tmp_path / "club.csv").write_text(rows)
    picks = decide(table, like=["Alien"])
    assert picks.items == ["The Thing"]
    assert picks[0].reason.endswith("It is the only candidate.")
    assert "Left out 1 of the candidates, each because it is not alike enough." in picks.notes


def test_a_described_child_cannot_come_as_a_guest_who_has_no_age():
    people = pl.DataFrame({"person": ["Kit"], "age": [6]})
    with pytest.raises(SetteeError, match="has the name of a known person"):
        decide({"Ada": {"A": 5}}, people=people, guests={"Kit": {"A": 5}})


def test_a_sequence_of_your_own_says_what_is_no_candidate():
    picks = decide({"Ada": {"A": 5, "B": 1}}, past=[["B"]])
    assert picks.instead(["A"]).notes == []
    assert picks.instead(["B"]).notes == [picks.why_not("B")]
