"""Apply journal rows to a Dataset."""

from collections.abc import Mapping

import polars as pl

from settee.data import SCHEMAS, TIME, Dataset, Tables, extend
from settee.service.erasure import remove_people
from settee.service.store.journal import ERASURE, Row, digest
from settee.viewing import add_views


def replay(data: Dataset, rows: Mapping[str, list[Row]]) -> Dataset:
    """Apply journal rows to `data`. Its ids keep their numbers, so its model still applies."""
    # Erasures come first: whatever the journal still holds about such a person is newer.
    if erased := {row["digest"] for row in rows.get(ERASURE, ())}:
        data = remove_people(data, [person for person in data.people if digest(person) in erased])
    frames = {kind: _frame(kind, rows[kind]) for kind in rows if kind != ERASURE}
    if "history" in frames:  # DATA may be an export of this very journal
        occasion = ["group", "item", "time"]
        frames["history"] = frames["history"].join(
            data.table("history"), occasion, "anti", maintain_order="left"
        )
    if "views" in frames or ("groups" in frames and "views" in data.frames):
        return add_views(data, Tables(frames))
    return extend(data, Tables(frames)) if frames else data


def _frame(kind: str, rows: list[Row]) -> pl.DataFrame:
    if kind == "groups":
        rows = [{"group": row["group"], "person": who} for row in rows for who in row["members"]]
    columns = dict.fromkeys([*SCHEMAS[kind], *(column for row in rows for column in row)])
    frame = pl.DataFrame(
        [pl.Series(column, [row.get(column) for row in rows], strict=False) for column in columns]
    )
    times = [column for column, dtype in SCHEMAS[kind].items() if dtype == TIME]
    parsed = (pl.col(time).cast(pl.String).str.to_datetime("%+", time_unit="us") for time in times)
    return Tables({kind: frame.with_columns(parsed)})[kind]
