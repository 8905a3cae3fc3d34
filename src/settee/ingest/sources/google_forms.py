"""Answers to a Google Forms grid, whose columns are headed `Question [Item]`."""

import re

import polars as pl

from settee.data import ReadReport, Scale, Tables
from settee.ingest.sources import rankings
from settee.ingest.sources.respondents import respondents
from settee.ingest.values import cells, roster
from settee.ingest.values.sheet import Sheet
from settee.support.errors import SetteeError, quoted

_GRID = re.compile(r"(?s)([^\[]*?)\[(.+)\]\s*")
_LABELLED = r"^(-?\d+(?:[.,]\d+)?)(?:\s*[^\d\s.,].*|[.,]?\s+\D.*)$"  # as in "5 - Love it"


def is_form(headings: list[str]) -> bool:
    rows = [_GRID.fullmatch(heading[:1000]) for heading in headings]
    questions = [row[1] for row in rows if row]
    is_stamped = "timestamp" in map(cells.key, headings)
    return len(questions) > len(set(questions)) or (is_stamped and len(questions) > 0)


def read_form(sheet: Sheet) -> Tables:
    """Each filled cell counts as a row read. Whoever answers again changes the cells they fill."""
    headings = cells.tidied(pl.Series(sheet.headings)).fill_null("")
    grid = {place: row for place, text in enumerate(headings) if (row := _GRID.fullmatch(text))}
    sheet.skip_summaries()
    answers, tops = _answers(sheet, grid)
    scored = {
        row[1] for p, row in grid.items() if sheet.numbers(p, answers[p], strict=False).count()
    }
    items = {place: row[2].strip() for place, row in grid.items() if row[1] in scored or not scored}
    if len(set(items.values())) < len(items):
        raise SetteeError(
            f"{sheet.page.name} has several grids about the same items, such as "
            f"{quoted(min(scored, default=''))}. Delete the columns of all but one."
        )
    people = respondents(sheet, [place for place in range(len(headings)) if place not in grid])
    stamp = sheet.first("Timestamp", "Zeitstempel", "Horodateur", "Marca temporal", "Tijdstempel")
    who = pl.DataFrame(
        {"person": people, "time": sheet.times(stamp, per=[people.str.to_lowercase()])}
    )
    who = who.with_columns(pl.col("person").first().over(pl.col("person").str.to_lowercase()))
    filled = pl.concat(
        who.with_columns(item=pl.lit(item), rating=sheet.ratings(place, answers[place])).filter(
            answers[place].is_not_null()
        )
        for place, item in items.items()
    )
    latest = filled.sort("time", maintain_order=True).unique(
        ["person", "item"], keep="last", maintain_order=True
    )
    order = who.select("person").unique(maintain_order=True)
    ratings = order.join(latest.drop_nulls("rating"), "person", maintain_order="left_right")
    report = (
        ReadReport.of(sheet.page.name, len(filled))
        .skip("answered again (the latest wins)", len(filled) - len(latest))
        .skip("not rated", len(latest) - len(ratings))
        .note(*sheet.report.notes)
    )
    frames = {
        "ratings": ratings,
        "people": roster.unrated(order["person"], ratings["person"]),
        "items": pl.DataFrame({"item": items.values()}),
    }
    top = max(tops.get(place, 0) for place in items)
    return Tables(frames, report, Scale(1, top) if top > 1 else None)


def _answers(
    sheet: Sheet, grid: dict[int, re.Match[str]]
) -> tuple[dict[int, pl.Series], dict[int, float]]:
    """Each column without its labels; and for those of a ranking, what first place is worth."""
    answers, tops = {}, {}
    for question in dict.fromkeys(row[1] for row in grid.values()):
        columns = [place for place, row in grid.items() if row[1] == question]
        written = [sheet.text(place) for place in columns]
        places = rankings.places(question, written)
        for column, text in zip(columns, places or written, strict=True):
            words = text.str.replace(r"^\d+\W+", "").str.strip_suffix(")")  # "0 - Haven't seen it"
            is_unseen = cells.is_unrated(words) & words.str.contains(r"\w \w|(?i)unseen|n/a")
            answers[column] = words.zip_with(
                is_unseen.fill_null(False), text.str.replace(_LABELLED, "$1")
            )
        if places:
            numbers = {c: sheet.numbers(c, answers[c], strict=False) for c in columns}
            top = max([len(columns), *pl.concat(numbers.values()).drop_nulls().unique()])
            for column, place in numbers.items():
                marks = (top + 1 - place).cast(pl.String).str.strip_suffix(".0")
                answers[column], tops[column] = marks.fill_null(answers[column]), top
    return answers, tops
