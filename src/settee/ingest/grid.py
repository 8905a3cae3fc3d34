"""A grid of ratings, with people across or down."""

import polars as pl

from settee.data import ReadReport, Tables
from settee.ingest import cells, roster, slips
from settee.ingest.corners import Known, side_of
from settee.ingest.margins import ABOUT_ITEMS, rated_places, skip_other_rows, without_measures
from settee.ingest.sheet import Sheet
from settee.ingest.tidy import described, with_namesakes_apart
from settee.support.errors import SetteeError


def read_grid(sheet: Sheet, known: Known) -> Tables:
    """Each filled cell counts as a row read."""
    headings = pl.Series(sheet.headings, dtype=pl.String)
    headings = headings if sheet.page.exact else cells.tidied(headings)
    used = [place for place, name in enumerate(headings) if name or sheet.text(place).count()]
    side, down = side_of(sheet, used, headings, known)
    keys = {place: sheet.keys[place] for place in used if place != side}
    about = {
        ABOUT_ITEMS[key]: p for p, key in keys.items() if key in ABOUT_ITEMS and down == "items"
    }
    raters = rated_places(sheet, [p for p in keys if p not in about.values()], side, headings)
    skip_other_rows(sheet, side, raters)
    raters = without_measures(sheet, raters)

    labels = pl.DataFrame({"item": sheet.ids(side).cast(pl.String)})
    labels = with_namesakes_apart(
        labels.with_columns(**{name: described(sheet, p, name) for name, p in about.items()})
    )
    if len(labels) > 3 and 3 * labels["item"].n_unique() <= 2 * len(labels):
        raise SetteeError(
            f"{sheet.page.name} repeats its names too often to be a grid. If it has a row for "
            "each rating, head its columns person, item, rating."
        )
    values, filled = sheet.ratings(raters), sheet.text(raters).count()
    slips.check_marks(sheet, raters, values)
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
        "people": roster.unrated(people, people.gather(person.unique())),
        "items": items.unique(maintain_order=True),
    }
    report = ReadReport.of(sheet.page.name, filled).skip("not rated", filled - len(rated))
    return Tables(frames, report.note(*sheet.report.notes))
