"""Reads a long table, which has a row for each rating, view, item or person."""

import re
from collections.abc import Mapping
from functools import reduce
from operator import or_

import polars as pl

from settee.catalogue.ages import AGE_COLUMNS
from settee.catalogue.availability import ITEM_TIMES
from settee.catalogue.titles import YEAR
from settee.data import SCHEMAS, TIME, Tables
from settee.ingest.schema import headings, names, validation
from settee.ingest.schema.plan import ReadPlan
from settee.ingest.values import cells
from settee.ingest.values.dates import after
from settee.ingest.values.sheet import Sheet
from settee.support.threads import in_parallel
from settee.viewing import describe_series

COUNTED_EPISODE = r"^\D{0,8}\d{1,3}$"  # as "Ep 3", which each season has
_LOGS = ("views", "guide")  # the viewing code counts their incomplete rows
_NAMES = {  # that people type again on each row, and so spell in several ways
    "ratings": ("person", "item"),
    "history": ("group", "item"),
    "views": ("person", "household", "series"),
    "guide": ("series",),
}
_ALWAYS_TEXT = ("title", "genres", "imdb", "tmdb", "isbn", *headings.ITEM_TEXTS)
_WHOLE_DATE = r"\w+[-/. ]\w+[-/., ]+\d\d|^\d{5}"


def read_tidy(sheet: Sheet, plan: ReadPlan, owner: str = "me") -> Tables:
    table, found = plan.table, plan.columns
    if "rating" in SCHEMAS[table] and "rating" in found:
        _skip_unrated(sheet, found["rating"])
    if plan.is_personal:  # no empty name gives a row of totals away
        is_last = pl.int_range(len(sheet), eager=True) >= len(sheet) - 2
        sheet.skip(is_last & cells.is_summary(sheet.text(found["item"])), "a total or an average")
    if table == "ratings" and "time" not in found:
        sort_repeats_by_date(sheet, [found[role] for role in ("person", "item") if role in found])
    ids = _read_ids(sheet, table, found)
    if plan.is_personal:
        ids["person"] = pl.repeat(owner, len(sheet), eager=True)
    columns = dict(ids)
    for role, kind in SCHEMAS[table].items():
        if role in ids or role not in found:
            continue
        if kind == TIME:
            per = {"ratings": [*ids.values()], "history": [*ids.values()][:1]}.get(table)
            columns[role] = sheet.times(found[role], per=per)
        elif role == "rating":
            columns[role] = sheet.ratings(found[role])
            validation.check_marks(sheet, found[role], columns[role])
        elif _holds_typed_names(sheet, table, role, found[role]):
            columns[role] = names.unify(sheet.text(found[role]))
        else:
            columns[role] = (sheet.text if kind == pl.String else sheet.numbers)(found[role])
    frames = {table: pl.DataFrame(columns)}
    attributes = {role: n for role, n in found.items() if role not in SCHEMAS[table]}
    if table in _LOGS:
        frames = _complete_log(sheet, found, table, frames[table])
        if not sheet.options.imported:
            validation.check_households(sheet.table.name, frames[table])
    elif table == "groups" and "person" not in found and "members" in found:
        people = sheet.text(found["members"]).str.extract_all(r"[^,;|\s]([^,;|]*[^,;|\s])?")
        frames[table] = frames[table].with_columns(person=people).explode("person").drop_nulls()
    elif table == "items":
        in_file_order = sorted(found.items(), key=lambda column: column[1])
        frames[table] = _read_items(sheet, ids["item"], dict(in_file_order))
    elif table == "ratings" and attributes:
        items = _read_items(sheet, ids["item"], attributes)
        if "title" not in found and not items["item"].str.contains(r"^\d+$").all():
            items = separate_namesakes(items)
            frames[table] = frames[table].with_columns(items["item"])
        frames["items"] = items.unique(maintain_order=True)
    return Tables(frames, sheet.report)


def sort_repeats_by_date(sheet: Sheet, key: list[int]) -> None:
    """Order the rows that share a key by a date beside them, since the last one wins."""
    column = sheet.first(*headings.DATES)
    if column not in sheet:
        return
    rows = pl.DataFrame({str(position): sheet.text(position) for position in key})
    if rows.is_duplicated().any() and sheet.text(column).str.contains(_WHOLE_DATE).all():
        dated = rows.with_columns(time=sheet.times(column, per=rows.get_columns()))
        row, time = pl.col("row"), pl.col("time")
        order = pl.when(time.has_nulls()).then(row).otherwise(row.sort_by(time, row))
        sheet.arrange(dated.with_row_index("row").select(order.over(rows.columns)).to_series())


def separate_namesakes(items: pl.DataFrame) -> pl.DataFrame:
    """Add the year to items that are known by title, where two share one."""
    if "year" not in items.columns:
        return items
    year = pl.col("year")
    is_shared = (year.drop_nulls().n_unique().over("item") > 1) & year.is_not_null()
    dated = pl.format("{} ({})", "item", year)
    return items.with_columns(item=pl.when(is_shared).then(dated).otherwise("item"))


def read_attribute(sheet: Sheet, position: int, name: str) -> pl.Series:
    """Read a catalogue column: as numbers if it holds only numbers, else as text."""
    values = sheet.raw(position)
    if name in ITEM_TIMES:
        return sheet.times(position)
    if name in _ALWAYS_TEXT or values.dtype.is_nested():
        text = sheet.text(position)
        if name == "genres" and sheet.headings[position].strip().endswith(":token_seq"):
            return text.str.replace_all(" +", "|")
        return text.replace("(no genres listed)", None) if name == "genres" else text
    if values.dtype != pl.String:
        return values.fill_nan(None) if values.dtype.is_float() else values
    text = sheet.text(position)
    parsed = sheet.numbers(position, text, strict=False)
    is_text = parsed.is_null() & text.is_not_null() & ~cells.is_unrated(text)
    if is_text.any() or text.str.contains(r"^0\d|\d{16}").any() or not parsed.count():
        return text
    return parsed.cast(pl.Int64) if ((parsed % 1 == 0) & (parsed.abs() < 1e15)).all() else parsed


def _read_items(sheet: Sheet, ids: pl.Series, found: Mapping[str, int]) -> pl.DataFrame:
    columns = {name: read_attribute(sheet, n, name) for name, n in found.items() if name != "item"}
    items = pl.DataFrame({"item": ids.cast(pl.String), **columns})
    if "title" in columns and "year" not in columns:
        titles = items["title"].set(items["title"] == items["item"], None)
        years = titles.str.extract(YEAR).cast(pl.Int64, strict=False)
        items = items.with_columns(year=years) if years.count() else items
    return items


def _read_ids(sheet: Sheet, table: str, found: Mapping[str, int]) -> dict[str, pl.Series]:
    roles = [r for r in headings.REQUIRED[table] if r in found and SCHEMAS[table][r] != TIME]

    def read(role: str) -> pl.Series:
        ids = sheet.ids(found[role])
        if _holds_typed_names(sheet, table, role, found[role]):
            return names.unify(ids.cast(pl.String))
        return ids if table == "ratings" else ids.cast(pl.String)

    if table in _LOGS:
        sheet.skip_summaries()
    ids = list(in_parallel(read, roles))
    if table not in _LOGS and (blanks := [some.is_null() for some in ids if some.has_nulls()]):
        sheet.skip_summaries(reduce(or_, blanks))
        ids = list(in_parallel(read, roles))
        for role, some in zip(roles, ids, strict=True):
            sheet.refuse(some.is_null(), found[role], f"is empty. Name the {role}.")
    return dict(zip(roles, ids, strict=True))


def _holds_typed_names(sheet: Sheet, table: str, role: str, position: int) -> bool:
    is_exact = sheet.table.exact or sheet.options.imported or sheet.keys[position].endswith("id")
    return role in _NAMES.get(table, ()) and len(sheet) <= names.TYPED_BY_HAND and not is_exact


def _skip_unrated(sheet: Sheet, position: int) -> None:
    text = sheet.raw(position)
    if (
        text.dtype == pl.String
        and text.cast(pl.Float64, strict=False).is_not_nan().sum() < text.count()
    ):
        sheet.skip(cells.is_unrated(text), "not rated")


def _complete_log(
    sheet: Sheet, found: Mapping[str, int], table: str, rows: pl.DataFrame
) -> dict[str, pl.DataFrame]:
    """Add what the optional columns of views or a guide say: ends, seasons and the series."""
    if "end" not in found and "length" in found:
        unit = re.search(r"min|sec|(?<=\()s(?=\))", sheet.headings[found["length"]].lower())
        seconds = sheet.seconds(found["length"], unit and (60 if unit[0] == "min" else 1))
        rows = rows.with_columns(end=after(rows["start"], seconds))
    if "season" in found and "episode" in found:  # each season has an episode 1
        episode, season = rows["episode"], "S" + sheet.text(found["season"]) + " "
        is_counted = episode.str.contains(COUNTED_EPISODE)
        rows = rows.with_columns(
            episode=pl.coalesce(pl.when(is_counted).then(season + episode), episode)
        )
    facts: dict[str, pl.Series | pl.Expr] = {}
    if "genres" in found:
        facts["genres"] = sheet.text(found["genres"])
    if labels := [pl.lit(sheet.text(found[name])) for name in AGE_COLUMNS if name in found]:
        joined = pl.concat_str(labels, separator="|", ignore_nulls=True)
        facts["age_limit"] = joined.replace("", None)
    if not facts or "series" not in found:
        return {table: rows}
    return {table: rows, "items": describe_series(rows.select("series", **facts))}
