"""`apply`: read a table as its `ReadPlan` says."""

from dataclasses import replace

import polars as pl

from settee.data import ReadReport, Scale, Tables
from settee.ingest.formats.table import ID, RawTable
from settee.ingest.options import ReadOptions
from settee.ingest.schema import forms, names, tidy, validation
from settee.ingest.schema.plan import ReadPlan
from settee.ingest.sources.exports import read_export
from settee.ingest.values.cells import lowest_ages
from settee.ingest.values.sheet import Sheet
from settee.support.errors import SetteeError, quoted

_HINTS = {"person": ID, "item": ID, "rating": pl.Float64(), "time": pl.Int64()}


def apply(table: RawTable, plan: ReadPlan, options: ReadOptions, owner: str = "me") -> Tables:
    """Make tidy tables. `owner` is the person, where the table is one person's."""
    is_ratings = (plan.layout, plan.table) == ("long", "ratings")
    hints = {n: _HINTS[role] for role, n in plan.columns.items() if is_ratings and role in _HINTS}
    sheet = Sheet(table, plan.header, options, hints)
    if plan.layout in ("export", "form"):  # their readers look columns up by heading
        sheet.keys = ["" if n in plan.ignored else key for n, key in enumerate(sheet.keys)]
    if plan.source:
        return read_export(sheet, plan.source, owner)
    sheet.scale = sheet.scale or (plan.scale and Scale(0, plan.scale.high))
    if plan.layout == "long":
        tables = tidy.read_tidy(sheet, plan, owner)
    else:
        tables = (forms.read_form if plan.layout == "form" else _read_grid)(sheet, plan)
    if plan.scale is None or options.scale:
        return tables
    ratings = tables[plan.table]["rating"].drop_nulls().to_numpy()
    lowest = max(low for low in (0, 0.5, 1) if low <= ratings.min(initial=1).clip(0))
    return replace(tables, scale=Scale(lowest, plan.scale.high))


def _read_grid(sheet: Sheet, plan: ReadPlan) -> Tables:
    """Melt a grid into ratings. Each filled cell counts as a row read."""
    positions, has_item_rows = list(plan.rated), "item" in plan.columns
    down, across = ("item", "person") if has_item_rows else ("person", "item")
    sides = {across: pl.DataFrame({across: pl.Series(plan.rated.values(), dtype=pl.String)})}
    if (row := plan.age_row) is not None:
        ages = lowest_ages(sheet.text(positions).gather_every(len(sheet), row))
        sides[across] = sides[across].with_columns(age=ages)
    others = [*plan.ignored_rows, *([] if row is None else [row])]
    sheet.skip(pl.int_range(len(sheet), eager=True).is_in(others), "not a row of ratings")
    tidy.sort_repeats_by_date(sheet, [plan.columns[down]])
    facts = {role: position for role, position in plan.columns.items() if role != down}
    sides[down] = pl.DataFrame({down: sheet.ids(plan.columns[down]).cast(pl.String)}).with_columns(
        **{
            role: tidy.read_attribute(sheet, n, role)
            if has_item_rows or role == "role"
            else sheet.numbers(n)
            for role, n in facts.items()
        }
    )
    if not sheet.table.exact:
        sides = {
            side: rows.with_columns(names.unify(rows[side]).alias(side))
            for side, rows in sides.items()
        }
    people, items = sides["person"], tidy.separate_namesakes(sides["item"])

    values, filled = sheet.ratings(positions), sheet.text(positions).count()
    validation.check_marks(sheet, positions, values)
    rated, height = values.is_not_null().arg_true(), max(len(sheet), 1)
    cells = pl.DataFrame(
        {across: rated // height, down: rated % height, "rating": values.drop_nulls()}
    )
    _check_columns_differ(sheet, sides[across][across], cells.select(across, down))
    cells = cells.sort("person", maintain_order=True)
    ratings = cells.select(
        person=people["person"].gather(cells["person"]),
        item=items["item"].gather(cells["item"]),
        rating="rating",
    )
    unrated = names.list_unrated(people["person"], ratings["person"])
    is_listed = pl.any_horizontal(
        pl.col("person").is_in(unrated["person"].implode()), pl.exclude("person").is_not_null()
    )
    frames = {
        "ratings": ratings,
        "people": people.filter(is_listed).unique(maintain_order=True),
        "items": items.unique(maintain_order=True),
    }
    report = ReadReport.of(sheet.table.name, filled).skip("not rated", filled - len(rated))
    return Tables(frames, report.note(*sheet.report.notes))


def _check_columns_differ(sheet: Sheet, headings: pl.Series, cells: pl.DataFrame) -> None:
    """Refuse two columns of one name that both have a rating in some row."""
    if headings.is_duplicated().any():
        named = cells.with_columns(headings.gather(cells[headings.name]))
        for name, _ in named.filter(named.is_duplicated()).head(1).rows():
            raise SetteeError(
                f"{sheet.table.name} has two columns named {quoted(name)}. Rename one."
            )
