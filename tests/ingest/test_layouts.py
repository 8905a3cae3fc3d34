import pytest

from settee import SetteeError
from settee.data import build
from settee.ingest.sources.benchmarks import read_layout

AGREE = {
    "groupMember.txt": "0 1,2\n1 2,3\n",
    "userRatingTrain.txt": "1 10 80\n2 11 60\n\n3 10 5\n",
    "groupRatingTrain.txt": "0 10 80\n0 10 70\n1 11 60\n",
    "groupRatingTest.txt": "0 20 90\n1 21 90\n",
    "groupRatingNegative.txt": "(0,20) 11 30 30\n(1,21) 21 31 10\n",
    "userRatingTest.txt": "1 20 90\n",
}
GROUPIM = {
    "group_users.csv": "group,user\n0,1.0\n0,2.0\n1,2.0\n1,30.0\n2,1.0\n2,30.0\n",
    "train_ui.csv": "user,item\n1,10\n",
    "val_ui_tr.csv": "user,item\n2,11\n",
    "val_ui_te.csv": "user,item\n2,12\n",
    "test_ui_tr.csv": "user,item\n30,10\n",
    "test_ui_te.csv": "user,item\n30,13\n",
    "train_gi.csv": "group,item\n0,10\n",
    "val_gi.csv": "group,item\n1,14\n",
    "test_gi.csv": "group,item\n2,15\n",
}
RANKED = {
    "groups.csv": "group,person\ng,a\ng,b\n",
    "ratings.csv": "user,item,rating,rank\na,X,9,1\na,Y,5,2\na,Z,1,3\nb,X,2,2\nb,Y,8,1\n",
    "group_choices.csv": "group_id,item,rank\ng,X,2.0\ng,Y,1.0\n",
}


@pytest.fixture
def folder(tmp_path):
    def write(files, **options):
        for name, text in files.items():
            (tmp_path / name).write_text(text, **options)
        return tmp_path

    return write


@pytest.mark.parametrize("saved", [{}, {"newline": "\r\n", "encoding": "utf-8-sig"}])
def test_agree_keeps_repeats_and_holds_the_test_out(folder, saved):
    data = build(read_layout(folder(AGREE, **saved)))
    history = data.table("history")["group", "item", "rating"]
    assert history.rows() == [("0", "10", 80), ("0", "10", 70), ("1", "11", 60)]
    assert data.table("ratings")["item"].to_list() == ["10", "11", "10"]
    assert data.table("test").rows() == [
        ("0", "20", ["11", "30", "30"]),
        ("1", "21", ["21", "31", "10"]),
    ]
    assert set(data.items) == {"10", "11", "20", "21", "30", "31"}
    assert (data.report.read, data.report.kept, sum(data.report.skipped.values())) == (13, 12, 1)


def test_the_order_of_the_catalogue_does_not_tell_answers_from_negatives(folder):
    def catalogue(answers, negatives):
        pairs = list(zip(answers, negatives, strict=True))
        held = {
            "groupRatingTest.txt": "".join(f"0 {answer}\n" for answer, _ in pairs),
            "groupRatingNegative.txt": "".join(f"(0,{a}) {negative}\n" for a, negative in pairs),
        }
        return list(build(read_layout(folder(AGREE | held))).items)

    low, high = range(100, 200), range(200, 300)
    items = catalogue(low, high)
    assert items == catalogue(high, low)
    assert 35 < sum(int(item) in low for item in items[:100]) < 65


def test_groupim_trains_on_the_tr_files_only(folder):
    data = build(read_layout(folder(GROUPIM)))
    assert data.table("ratings")["person", "item"].rows() == [
        ("1", "10"),
        ("2", "11"),
        ("30", "10"),
    ]
    assert list(data.people) == ["1", "2", "30"]
    assert data.table("history")["item"].to_list() == ["10"]
    assert data.table("validation").rows() == [("1", "14")]
    assert data.table("test").rows() == [("2", "15", None)]
    assert len(data.items) == 6


def test_a_first_choice_stands_against_what_every_member_rated(folder):
    data = build(read_layout(folder(RANKED)))
    assert data.table("test").rows() == [("g", "Y", ["X"])]
    assert len(data.history) == 0
    assert data.report.skipped == {"not the group's first choice": 1}


def test_other_folders_are_left_to_other_readers(folder):
    assert read_layout(folder({"ratings.csv": "person,item\na,b\n"})) is None


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            AGREE | {"userRatingTrain.txt": "1 10 80\n\n2 11 good\n"},
            "line 3, column 'rating': 'good'",
        ),
        (
            AGREE | {"groupRatingTrain.txt": "0 10\n1\n"},
            "groupRatingTrain.txt, line 2, column 'item'",
        ),
        (AGREE | {"groupRatingTest.txt": "1 21\n0 20\n"}, "in the same order"),
        (GROUPIM | {"train_gi.csv": "group,thing\n0,10\n"}, "train_gi.csv.*item"),
        (GROUPIM | {"test_gi.csv": "group,item\n2,15\n2,\n"}, "line 3, column 'item'"),
        (GROUPIM | {"test_gi.csv": ""}, "test_gi.csv"),
    ],
)
def test_a_damaged_file_is_named(folder, files, message):
    with pytest.raises(SetteeError, match=message):
        read_layout(folder(files))


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("camra2011", (602, 7710, 290, 143_618, 1450)),
        ("mafengwo", (5275, 1513, 995, 2600, 995)),
        ("weeplaces", (8641, 25_081, 22_733, 46_948, 13_846)),
        ("tourism", (282, 10, 79, 0, 79)),
    ],
)
def test_the_public_benchmarks(public, name, shape):
    data = build(read_layout(public(name)))
    parts = (data.people, data.items, data.groups, data.history, data.table("test"))
    assert tuple(map(len, parts)) == shape
    assert data.report.read == data.report.kept + sum(data.report.skipped.values())
