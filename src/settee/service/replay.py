"""Apply journal rows to a Dataset."""

from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from settee.catalogue.availability import ITEM_TIMES
from settee.data import SCHEMAS, TIME, Dataset, Tables
from settee.service.erasure import remove_people
from settee.service.store.journal import ERASURE, Entry, Row, digest
from settee.support.errors import SetteeError
from settee.viewing.updates import LiveData


def apply_erasures(data: Dataset, entries: Sequence[Entry]) -> Dataset:
    """Remove erased people. Call before `apply_rows`: their remaining rows postdate the erasure."""
    if erased := {entry.row["digest"] for entry in entries if entry.kind == ERASURE}:
        return remove_people(data, [person for person in data.people if digest(person) in erased])
    return data


def apply_rows(live: LiveData, entries: Sequence[Entry], fitted: Dataset) -> LiveData:
    """Apply every row but erasures. Ids keep their numbers, so the model of `fitted` applies."""
    rows: dict[str, list[Row]] = defaultdict(list)
    for entry in entries:
        rows[entry.kind].append(entry.row)
    rows.pop(ERASURE, None)
    guides = rows.pop("guide", [])
    frames = {kind: to_frame(kind, rows[kind]) for kind in rows}
    if "history" in frames:
        frames["history"] = _drop_known(frames["history"], fitted)
    if guides and "items" in frames:  # these rows give new items their order
        live = live.add(Tables({"items": frames.pop("items")}))
    for guide in guides:  # each replaces programmes of the last
        live = live.add(Tables({"guide": to_frame("guide", guide["airings"])}))
    # The API fills in both or neither of these, as cleaning would. Older rows may have one.
    is_clean = all(("episode" in row) == ("series" in row) for row in rows.get("views", ()))
    return live.add(Tables(frames), is_clean) if frames else live


def find_problems(data: Dataset, entries: Sequence[Entry]) -> dict[int, str]:
    """Find the rows that cannot be applied, by bisection. Give the reason for each, by id."""
    data, problems = apply_erasures(data, entries), {}

    def attempt(live: LiveData, part: Sequence[Entry]) -> LiveData:
        try:
            return apply_rows(live, part, data)
        except MemoryError:
            raise
        except Exception as error:
            if len(part) > 1:
                half = len(part) // 2
                return attempt(attempt(live, part[:half]), part[half:])
            is_worded = isinstance(error, SetteeError)
            problems[part[0].id] = str(error) if is_worded else f"{type(error).__name__}."
            return live

    attempt(LiveData(data).indexed(), sorted(entries, key=lambda entry: entry.revision))
    return problems


def to_frame(kind: str, rows: list[Row]) -> pl.DataFrame:
    """Convert journal rows of one kind to their tidy table."""
    if kind == "groups":
        rows = [{"group": row["group"], "person": who} for row in rows for who in row["members"]]
    schema = SCHEMAS[kind]

    def column(name: str) -> pl.Series:
        values = [row.get(name) for row in rows]
        if schema.get(name) == TIME or (kind == "items" and name in ITEM_TIMES):
            return pl.Series(name, values, pl.String).str.to_datetime("%+", time_unit="us")
        return pl.Series(name, values, schema.get(name), strict=False)

    return pl.DataFrame(map(column, dict.fromkeys([*schema, *(n for row in rows for n in row)])))


def _drop_known(history: pl.DataFrame, fitted: Dataset) -> pl.DataFrame:
    """Drop the rows that DATA has already, since it may be an export of this very journal."""
    known = fitted.history.rows_of(fitted.groups.encode(history["group"]))
    if not len(known):
        return history
    columns = history.columns
    same = [pl.col(name).cast(pl.Float32) if name == "rating" else name for name in columns]
    listed = Tables({"history": fitted.decode(known, fitted.groups)})["history"]
    return history.join(listed, same, "anti", nulls_equal=True, maintain_order="left")
