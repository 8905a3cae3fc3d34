"""Who answered a Google form, and what the answers mean."""

import pytest

from settee import SetteeError, read
from tests.ingest.checks import adds_up, rated, write


@pytest.fixture
def form(tmp_path):
    def answered(questions, *answers, grid="Rate these", items=("Up", "Heat")):
        header = ",".join(["Timestamp", questions, *(f"{grid} [{item}]" for item in items)])
        rows = [f"3/{13 + n}/2024 19:05:09,{answer}" for n, answer in enumerate(answers)]
        return read(write(tmp_path, "form.csv", "\n".join([header, *rows])))

    return answered


@pytest.mark.parametrize("name", ["Your name", "Who are you?", "Prénom", "Member name (optional)"])
@pytest.mark.parametrize(
    "other",
    [
        "Are you coming in person?",
        "Which film would you nominate?",
        "Name a film for next time",
        "Name a snack",
        "Film name",
        "Who should host?",
    ],
)
def test_only_the_question_about_a_name_says_who_answered(form, other, name):
    data = form(f"{other},{name}", "Yes,Ada,5,2", "Yes,Bo,3,")
    assert rated(data) == {("Ada", "Up"): 5, ("Ada", "Heat"): 2, ("Bo", "Up"): 3}
    assert list(form(other, "Yes,5,2", "Yes,3,").people) == ["Answer 1", "Answer 2"]


def test_several_questions_about_a_name(form):
    with pytest.raises(SetteeError, match=r"'Parent name' and 'Child name'.*'Name'"):
        form("Parent name,Child name", "Ada,Bo,5,2")
    assert list(form("Parent name,Name", "Ada,Bo,5,2").people) == ["Bo"]
    data = form("First name,Last name", "Sam,Lee,5,2", "Sam,,1,1")
    assert list(data.people) == ["Sam Lee", "Sam"]


@pytest.mark.parametrize("heading", ["Email Address", "Username"])
def test_an_address_tells_who_answered_twice_and_is_not_kept(form, heading):
    data = form(heading, "a@x.org,5,2", "b@x.org,3,", "A@x.org,1,", ",4,", ",2,")
    assert rated(data, "Answer 1") == {"Up": 1, "Heat": 2}
    assert list(data.people) == ["Answer 1", "Answer 2", "Answer 4", "Answer 5"]
    assert adds_up(data.report)
    assert "@" not in str(data.report)


@pytest.mark.parametrize(
    ("question", "places"),
    [
        ("Films", "1st choice,2nd choice,3rd choice"),
        ("Films", "1st,2nd,3rd"),
        ("Films", "First choice,Second choice,Last choice"),
        ("Films", "1. Wahl,2. Wahl,3. Wahl"),
        ("Films", "1 - Best,2,3 - Worst"),
        ("Rank these", "1,2,3"),
        ("Order them (1 = favourite)", "1,2,3"),
    ],
)
def test_first_place_is_the_highest_rating(form, question, places):
    first = places.split(",")[0]
    answers = f"Ada,{places}", f"Bo,,Haven't seen it,{first}"
    data = form("Name", *answers, grid=question, items=("Up", "Heat", "Elf"))
    assert (rated(data, "Ada"), rated(data, "Bo")) == ({"Up": 3, "Heat": 2, "Elf": 1}, {"Elf": 3})
    assert str(data.scale) == "1 to 3"


@pytest.mark.parametrize(
    ("question", "marks", "up"),
    [
        ("Rate these", "1,2", 1),
        ("Rate these", "1 - Least favourite,2 - Best", 1),
        ("Rank these", "5,2", 5),
        ("Rank these", "2,2", 2),
        ("Rank these from 1 (worst)", "1,2", 1),
    ],
)
def test_marks_are_not_taken_for_places(form, question, marks, up):
    assert rated(form("Name", f"Ada,{marks}", grid=question), "Ada") == {"Up": up, "Heat": 2}


def test_an_exponent_is_no_french_ordinal(form):
    data = form("Name", "Ada,5E+00,2E+00,1E+00", grid="Films", items=("Up", "Heat", "Elf"))
    assert rated(data, "Ada") == {"Up": 5, "Heat": 2, "Elf": 1}


def test_a_numbered_label_for_unseen_is_no_rating(tmp_path):
    text = "Name,Rate [Heat],Rate [Up]\nAda,5 - Love it,0 - Haven't seen it\nBo,1 - None,4"
    data = read(write(tmp_path, "form.csv", text))
    assert rated(data) == {("Ada", "Heat"): 5, ("Bo", "Heat"): 1, ("Bo", "Up"): 4}
