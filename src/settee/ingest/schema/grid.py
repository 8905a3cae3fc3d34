"""A grid of ratings, with people across or down."""

import polars as pl

from settee.catalogue.ages import AGE_COLUMNS
from settee.data import ReadReport, Tables
from settee.ingest.schema import repeats, validation
from settee.ingest.schema.corners import Known, side_of
from settee.ingest.schema.margins import (
    ABOUT_ITEMS,
    ABOUT_PEOPLE,
    rated_places,
    skip_other_rows,
    without_measures,
    without_sums,
    without_ticks_and_times,
)
from settee.ingest.schema.tidy import described, with_namesakes_apart
from settee.ingest.values import cells, roster
from settee.ingest.values.sheet import Sheet
from settee.support.errors import SetteeError


def read_grid(sheet: Sheet, known: Known) -> Tables:
    """Each filled cell counts as a row read."""
    headings = pl.Series(sheet.headings, dtype=pl.String)
    headings = headings if sheet.page.exact else cells.tidied(headings)
    used = [place for place, name in enumerate(headings) if name or sheet.text(place).count()]
    side, down = side_of(sheet, used, headings, known)
    keys = {place: sheet.keys[place] for place in used if place != side}
    facts = ABOUT_ITEMS if down == "items" else ABOUT_PEOPLE
    about = {facts[key]: place for place, key in keys.items() if key in facts}
    if down == "items" and "age" in sheet and about.keys().isdisjoint(AGE_COLUMNS):
        about["age_limit"] = sheet.keys.index("age")
    raters = rated_places(sheet, [p for p in keys if p not in about.values()], side, headings, down)
    ages = _row_of_ages(sheet, side, raters) if down == "items" else {}
    skip_other_rows(sheet, side, raters, down)
    repeats.oldest_first(sheet, [side])
    raters = without_sums(sheet, without_measures(sheet, without_ticks_and_times(sheet, raters)))

    labels = pl.DataFrame({"item": sheet.ids(side).cast(pl.String)})
    if down == "items":
        columns = {name: described(sheet, place, name) for name, place in about.items()}
        labels = with_namesakes_apart(labels.with_columns(**columns))
        traits = {"age": pl.Series([ages[p] for p in raters], dtype=pl.Float64)} if ages else {}
    else:
        traits = {n: (sheet.text if n == "role" else sheet.numbers)(p) for n, p in about.items()}
    if len(labels) > 3 and 3 * labels["item"].n_unique() <= 2 * len(labels):
        raise SetteeError(
            f"{sheet.page.name} repeats its names too often to be a grid. If it has a row for "
            "each rating, head its columns person, item, rating."
        )
    values, filled = sheet.ratings(raters), sheet.text(raters).count()
    validation.check_marks(sheet, raters, values)
    rated = values.is_not_null().arg_true()
    column, row = rated // max(len(sheet), 1), rated % max(len(sheet), 1)
    if down == "items":
        people, items, person, item = headings.gather(raters), labels, column, row
    else:
        people, items, person, item = (
            labels["item"],
            headings.gather(raters).to_frame("item"),
            row,
            column,
        )
    people = known.respelled(people)
    ratings = pl.DataFrame({"person": person, "item": item, "rating": values.drop_nulls()})
    ratings = ratings.sort("person", maintain_order=True)
    frames = {
        "ratings": ratings.with_columns(
            person=people.gather(ratings["person"]), item=items["item"].gather(ratings["item"])
        ),
        "people": _people(people, people.gather(person.unique()), traits),
        "items": items.unique(maintain_order=True),
    }
    report = ReadReport.of(sheet.page.name, filled).skip("not rated", filled - len(rated))
    return Tables(frames, report.note(*sheet.report.notes))


def _row_of_ages(sheet: Sheet, side: int, raters: list[int]) -> dict[int, float | None]:
    """Each column's age, from a row headed Age, which is then taken out."""
    is_age = (sheet.text(side).str.to_lowercase() == "age").fill_null(False)
    if not is_age.any():
        return {}
    row = is_age.arg_true()[0]
    ages = {place: sheet.numbers(place, strict=False)[row] for place in raters}
    sheet.skip(is_age, "the people's ages")
    return ages


def _people(names: pl.Series, rated: pl.Series, traits: dict[str, pl.Series]) -> pl.DataFrame:
    """Those whom the grid describes, and those with no rating."""
    unrated = roster.unrated(names, rated)
    if not traits:
        return unrated
    rows = pl.DataFrame({"person": names, **traits})
    is_described = pl.any_horizontal(pl.exclude("person").is_not_null())
    return rows.filter(is_described | pl.col("person").is_in(unrated["person"].implode()))
