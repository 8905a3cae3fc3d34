"""Small logs for tests, with times as minutes after eight in the evening or as clock text."""

from datetime import UTC, datetime, timedelta

import polars as pl

from settee.data import SCHEMAS, Tables

EIGHT = datetime(2024, 3, 9, 20, tzinfo=UTC)


def at(time):
    """ "21:30" is that evening, and "24:10" is just after its midnight."""
    if isinstance(time, str):
        hour, minute = map(int, time.split(":"))
        time = (hour - 20) * 60 + minute
    return None if time is None else EIGHT + timedelta(minutes=time)


def frame(name, rows):
    """Rows in the order of the table's columns; those left off the end are empty."""
    schema = SCHEMAS[name]
    padded = [[*row, *[None] * (len(schema) - len(row))] for row in rows]
    timed = [
        [at(cell) if name in ("start", "end", "time") else cell for name, cell in zip(schema, row)]  # noqa: B905
        for row in padded
    ]
    return pl.DataFrame(timed, schema, orient="row")


def tables(**rows):
    return Tables({name: frame(name, listed) for name, listed in rows.items()})


def shares(source, name="ratings"):
    rows = source[name] if isinstance(source, Tables) else source.table(name)
    assert not rows[:, :2].is_duplicated().any()
    return {(who, item): round(rating, 5) for who, item, rating, _ in rows.rows()}


def contents(data):
    """Everything in a Dataset but its report, in a form that compares."""
    names = [*(name for name in SCHEMAS if name != "test")]
    ids = [list(data.people), list(data.items), list(data.groups), data.scale, data.feedback]
    return [*ids, *(data.table(name).rows() for name in names)]
