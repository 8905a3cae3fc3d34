"""One options value serves Python, the command line and `decide`."""

from dataclasses import fields

import pytest

import settee
from settee import RecommendOptions
from settee.cli.arguments import RecommendArguments

TABLE = {"Ada": {"A": 5, "B": 3, "C": 1}, "Bo": {"A": 4, "B": 4, "C": None}}


def test_the_command_line_has_every_option():
    assert {field.name for field in fields(RecommendArguments)} == set(RecommendOptions.names())


def test_keywords_override_an_options_value(films):
    rec, options = settee.fit(films, model="popular"), RecommendOptions(among=["7", "8", "9"])
    picks = rec.recommend(["1"], options=options, exclude="8", hide_seen="none")
    assert set(picks.items) == {"7", "9"}
    with pytest.raises(settee.SetteeError, match="Did you mean 'among'"):
        rec.recommend(["1"], amongst=["7"])


@pytest.mark.parametrize(
    ("options", "items"),
    [
        ({"among": ["C", "B"]}, ["B", "C"]),
        ({"exclude": "A"}, ["B", "C"]),
        ({"guests": {"Cy": {"A": 1, "B": 5, "C": 1}}}, ["B", "A", "C"]),
        ({"hide_seen": "all"}, ["C"]),
        ({"past": [["A"]], "hide_seen": "none", "strategy": "average"}, ["A", "B", "C"]),
        ({"items": [{"item": "B", "year": 2020}], "where": "year>2000"}, ["B"]),
    ],
)
def test_decide_takes_the_options_of_recommend(options, items):
    assert settee.decide(TABLE, **options).items == items


def test_a_guest_at_a_table_counts_as_a_member_does():
    full, cy = {"Ada": {"A": 3.3, "B": 1.1}}, {"A": 1.7, "B": 4.1}
    as_guest = settee.decide(full, guests={"Cy": cy}, scale=(1, 5))
    assert as_guest.to_dict() == settee.decide(full | {"Cy": cy}, scale=(1, 5)).to_dict()


def test_decide_on_the_command_line(cli, tmp_path):
    (tmp_path / "t.csv").write_text("Film,Ada,Bo\nA,5,4\nB,3,4\nC,1,2\n")
    run = cli("decide", tmp_path / "t.csv", "--among", "A,B", "--guest", "Cy:A=1,B=5", "--json")
    assert [pick["item"] for pick in run.json["picks"]] == ["B", "A"]
