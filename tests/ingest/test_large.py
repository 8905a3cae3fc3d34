"""The fast ways for large files give what the plain ways give."""

import numpy as np
import polars as pl
import pytest

from settee import SetteeError, read
from settee.data import NO_TIME, TIME, Events, Ids
from settee.data.ids import coded
from settee.ingest.formats import delimited
from tests.ingest.checks import assert_same, write

ROWS = 101_000


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    return pl.DataFrame(
        {
            "userId": rng.integers(0, 900, ROWS),
            "movieId": rng.integers(1, 500, ROWS) * 1000,
            "rating": rng.integers(1, 6, ROWS),
            "timestamp": rng.integers(10**9, 10**9 + 4, ROWS),
        }
    )


@pytest.mark.parametrize("prefix", ["", "u", "0"])
def test_against_a_dictionary(tmp_path, frame, prefix):
    frame = frame.with_columns(userId=prefix + pl.col("userId").cast(pl.String))
    data = read(write(tmp_path, "a.csv", frame.write_csv()))
    rows = frame.sort("timestamp", maintain_order=True).rows()
    latest = {(person, str(item)): rating for person, item, rating, _ in rows}
    assert {row[:2]: row[2] for row in data.table("ratings").rows()} == latest
    assert list(data.people) == list(dict.fromkeys(frame["userId"]))
    assert data.report.kept == len(latest) < ROWS


@pytest.mark.parametrize(
    "last",
    [
        "007,1000,3,1000000000",
        "+7,1000,3.5,1000000000",
        "-7,99999999999,3,1000000000",
        " Zoë ,1000,n/a,\n\n,,,",
        'Zoë,"a, ""b""\nc","2,5",1000000000',
        'Ada,12" single,3,1000000000\nBo,7" single,2,1000000000',
        "Ada,Up",
        "Total,,99,",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_surprise_in_the_last_row(tmp_path, frame, monkeypatch, last, encoding):
    path = write(tmp_path, "a.csv", f"Club\n{frame[:3500].write_csv()}{last}\n", encoding)
    monkeypatch.setattr(delimited, "_HEAD", 2**12)
    fast = read(path)
    monkeypatch.setattr(delimited, "LARGE", 2**40)
    assert_same(fast, read(path))


@pytest.mark.parametrize(
    ("last", "message"),
    [("1,1,x,1", ", column 'rating'"), (",1,1,1", ", column 'userId'"), ('1,"1,1', ": a quote")],
)
def test_errors_name_the_line(tmp_path, frame, last, message):
    with pytest.raises(SetteeError, match=f"line 5002{message}"):
        read(write(tmp_path, "a.csv", f"{frame[:5000].write_csv()}{last}\n"))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_lines_within_cells_are_counted(tmp_path, encoding):
    rows = '1,2,-,"one\r\ntwo\nthree"\n\n' * 4000
    path = write(tmp_path, "a.csv", f"user,item,rating,review\n{rows}1,2,süß,\n", encoding)
    with pytest.raises(SetteeError, match="line 16002, column 'rating'"):
        read(path)


@pytest.mark.parametrize(
    "form", ["%F", "%F %R", "%FT%T", "%FT%TZ", "%FT%T%.fZ", "%F %T+00:00", "%m/%d/%Y", "%s.0"]
)
def test_long_columns_of_times(tmp_path, form):
    unit = 86_400_000 if form in ("%F", "%m/%d/%Y") else 250 if "%.f" in form else 60_000
    steps = pl.Series([0, None, *range(400)] * 20)
    times = ((steps * unit + 19_000 * 86_400_000) * 1000).cast(TIME)
    rows = pl.DataFrame({"user": 1, "item": range(len(times)), "time": times.dt.strftime(form)})
    data = read(write(tmp_path, "a.csv", rows.write_csv()))
    assert data.table("ratings")["time"].to_list() == times.to_list()


@pytest.mark.parametrize("added", [1, 40, 900])
def test_events_that_are_added_land_where_a_sort_puts_them(added):
    rng = np.random.default_rng(added)
    who, item, time = rng.integers(25, size=(3, 1000 + added), dtype=np.int32)
    every = Events(who, item, np.arange(len(who), dtype=np.float32), time.astype(np.int64) % 3)
    merged = every.take(slice(1000)).sorted().including(every.take(slice(1000, None)))
    assert pl.DataFrame(vars(merged)).equals(pl.DataFrame(vars(every.sorted())))


@pytest.mark.parametrize("most", [300, 2**31 - 1])
def test_events_sort_as_lexsort_does(most):
    rng = np.random.default_rng(1)
    who, item = rng.integers(most, size=(2, 70_001), dtype=np.int32)
    time = rng.choice([NO_TIME, 5, 9], len(who))
    events = Events(who, item, np.arange(len(who), dtype=np.float32), time).sorted()
    order = np.lexsort((time, item, who))
    for found, column in zip(
        vars(events).values(), (who, item, np.arange(len(who)), time), strict=True
    ):
        assert (found == column[order]).all()


@pytest.mark.parametrize("distinct", [1, 200, 300, 70_000])
def test_coded_ids_are_the_same_ids(distinct):
    names = "id " + pl.Series(np.random.default_rng(2).integers(distinct, size=ROWS)).cast(
        pl.String
    )
    ids = Ids.of("item").including(names)
    assert coded(names).cast(pl.String).equals(names)
    assert ids.decode(ids.encode(coded(names))).equals(names)
