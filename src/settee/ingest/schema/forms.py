"""Infers and reads the answers to a form: a row for each answer, and a column for each item."""

import re
import unicodedata

import polars as pl

from settee.data import ReadReport, Scale, Tables
from settee.ingest.options import COLUMNS_ADVICE
from settee.ingest.schema import headings, names, rankings, validation
from settee.ingest.schema.draft import IGNORED, Draft
from settee.ingest.schema.infer_grid import holds_text, keep_marks, name_rated_columns
from settee.ingest.schema.plan import ReadPlan
from settee.ingest.values import cells
from settee.ingest.values.sheet import Sheet
from settee.support.errors import SetteeError, quoted

_STAMPS = ("timestamp", "zeitstempel", "horodateur", "marcatemporal", "tijdstempel")
_GRID = re.compile(r"(?s)([^\[]*?)\[(.+)\]\s*")  # Google Forms' "Question [Item]"
_LABELLED = r"^(-?\d+(?:[.,]\d+)?)(?:\s*[^\d\s.,/½].*|[.,]?\s+[^\d/].*)$"  # as in "5 - Love it"
_NAME = (
    r"((first|full|nick|vor|spitz)?name|(pré)?nom|nome|nombre|(voor)?naam|(för)?namn|(for)?navn)"
)
_YOUR = r"(your|dein|ihr|votre|ton|tu|su|seu|je|jouw|uw|ditt?)"
# Each is tried on a heading's words, and the first that fits any heading decides.
_ASKS_NAME = (
    r"name",
    rf"(what is |what s |whats )?({_YOUR} )?(first |full )?{_NAME}( please)?|who|person|member",
    rf".*\b{_YOUR} (first |full )?{_NAME}\b.*"
    r"|who (are you|(is|s) (this|answering|voting|rating))\b.*",
    # Neither "Name a snack" nor "Film name" asks whose answer it is.
    r"(?!name (an?|one|two|three|\d+|the|your|some\w*|any\w*)\b)"
    r"(?!.*\b(films?|movies?|books?|games?|shows?|titles?|restaurants?|team|user)\b)"
    rf".*\b{_NAME}\b.*",
)
_ASKS_SURNAME = rf"({_YOUR} )?(last ?name|surname|family name|nachname|achternaam)"
_ASKS_AGE = (
    *("age", "yourage", "howoldareyou", "whatisyourage"),
    *("alter", "âge", "edad", "età", "idade", "leeftijd"),
)
_ASKS_ADDRESS = r"username|(your )?(adresse )?e ?mail( ?ad+res+e?)?|dirección de correo.*"


def has_question_grid(header: list[str]) -> bool:
    """Check for headings of the form `Question [Item]`: two of one question, or one in a form."""
    questions = [found[1] for heading in header if (found := _GRID.fullmatch(heading[:1000]))]
    has_time = "timestamp" in map(cells.key, header)
    return len(questions) > len(set(questions)) or (has_time and len(questions) > 0)


def is_stamped(draft: Draft) -> bool:
    """Recognise a form with one question for each item: stamped rows that name no item."""
    if next(filter(None, draft.keys), "") not in _STAMPS or draft.options.rows == "items":
        return False
    kinds = enumerate(map(headings.label_kind, draft.keys))
    return not any(kind == "items" and holds_text(draft, position) for position, kind in kinds)


def infer_form(draft: Draft) -> ReadPlan:
    sheet, keys = draft.sheet, draft.keys
    sheet.skip_summaries()
    header = cells.clean(pl.Series(sheet.headings)).fill_null("")
    asked = [n for n, heading in enumerate(header) if heading and draft.roles.get(n) != IGNORED]
    grid = {n: found for n in asked if (found := _GRID.fullmatch(header[n]))}
    columns = _find_respondent(draft, [n for n in asked if n not in grid])
    if stamps := [n for n in asked if keys[n] in (*_STAMPS, "time")]:
        columns["time"] = stamps[0]
    if ages := [n for n in asked if keys[n] in _ASKS_AGE]:
        columns["age"] = ages[0]
    questions: dict[str, list[int]] = {}
    for position, found in grid.items():
        questions.setdefault(found[1], []).append(position)
    ranked = [
        q for q, some in questions.items() if rankings.is_ranking(q, [*map(sheet.text, some)])
    ]

    def is_scored(position: int) -> bool:
        return sheet.marks(position, _strip_labels(sheet.text(position)), strict=False).count() > 0

    if grid:
        scored = [q for q, some in questions.items() if q in ranked or any(map(is_scored, some))]
        rated = {n: grid[n][2].strip() for q in scored or questions for n in questions[q]}
        if len(set(rated.values())) < len(rated):
            raise SetteeError(
                f"{sheet.table.name} has several grids about the same items, such as "
                f"{quoted(min(scored, default=''))}. Delete the columns of all but one."
            )
    else:
        others = [n for n in asked if n not in columns.values()]
        rated = name_rated_columns(draft, others, of_people=False)
        rated = keep_marks(draft, rated, _strip_labels(sheet.text(list(rated))))
        if len(rated) < 2 and all(
            re.search("(?i)rat(e|ing)|score", name) for name in rated.values()
        ):
            raise SetteeError(f"{sheet.table.name} has no column for each item. {COLUMNS_ADVICE}")
    stated = cells.stated_scale(list(map(draft.heading, rated)), sheet.text(list(rated)))
    return ReadPlan(
        "form",
        draft.header,
        columns=columns,
        rated=rated,
        ignored=draft.others({*rated, *columns.values()}),
        rankings=tuple(tuple(questions[question]) for question in ranked),
        scale=None if grid else stated,
    )


def _find_respondent(draft: Draft, questions: list[int]) -> dict[str, int]:
    """Find the questions that ask for a name, a surname and an address."""

    def asking(pattern: str) -> list[int]:
        return [n for n in questions if re.fullmatch(pattern, _words(draft.heading(n)))]

    named = draft.having("person") or next(filter(None, map(asking, _ASKS_NAME)), [])
    if len(named) > 1:
        first, second = map(draft.heading, named[:2])
        raise SetteeError(
            f"{draft.name}: {quoted(first)} and {quoted(second)} may each say who answered. "
            f"Head only the right one 'Name', or pass --columns {quoted(f'{first}=person')}."
        )
    surname = [n for n in asking(_ASKS_SURNAME) if n not in named]
    found = {"person": named, "surname": surname, "address": asking(_ASKS_ADDRESS)}
    return {role: positions[0] for role, positions in found.items() if positions}


def _words(heading: str) -> str:
    heading = re.sub(r"(?<=\S)\s*\([^()]*\)", "", unicodedata.normalize("NFKC", heading[:200]))
    return " ".join(re.findall(r"[^\W_]+", heading.casefold()))


def _strip_labels(text: pl.Series) -> pl.Series:
    """Reduce "5 - Love it" to 5, and "0 - Haven't seen it" to its words."""
    words = text.str.replace(r"^\d+\W+", "").str.strip_suffix(")")
    is_unseen = cells.is_unrated(words) & words.str.contains(r"\w \w|(?i)unseen|n/a")
    return words.zip_with(is_unseen.fill_null(False), text.str.replace(_LABELLED, "$1"))


def read_form(sheet: Sheet, plan: ReadPlan) -> Tables:
    """Read the answers. Each filled cell counts as a row, and replaces an earlier answer's."""
    sheet.skip_summaries()
    answers = {position: _strip_labels(sheet.text(position)) for position in plan.rated}
    marks: dict[int, pl.Series] = {}
    top = 0.0
    for ranking in plan.rankings:
        written = {n: rankings.as_places(sheet.text(n), len(ranking)) for n in ranking}
        places = {n: sheet.numbers(n, _strip_labels(text)) for n, text in written.items()}
        last = max([len(ranking), *pl.concat(places.values()).drop_nulls().unique()])
        marks, top = marks | {n: last + 1 - place for n, place in places.items()}, max(top, last)
    marks |= {n: sheet.ratings(n, text) for n, text in answers.items() if n not in marks}
    validation.check_marks(sheet, list(marks), pl.concat(marks.values()))
    people = names.unify(_read_respondents(sheet, plan))
    time = sheet.times(plan.columns.get("time", "timestamp"), per=[people])
    who = pl.DataFrame({"person": people, "time": time})
    filled = pl.concat(
        who.with_columns(item=pl.lit(item), rating=marks[n]).filter(answers[n].is_not_null())
        for n, item in plan.rated.items()
    )
    latest = filled.sort("time", maintain_order=True)
    latest = latest.unique(["person", "item"], keep="last", maintain_order=True)
    order = who.select("person").unique(maintain_order=True)
    ratings = order.join(latest.drop_nulls("rating"), "person", maintain_order="left_right")
    report = (
        ReadReport.of(sheet.table.name, len(filled))
        .skip("answered again (the latest wins)", len(filled) - len(latest))
        .skip("not rated", len(latest) - len(ratings))
        .note(*sheet.report.notes)
    )
    aged = who.select("person", age=cells.lowest_ages(sheet.text(plan.columns.get("age", "age"))))
    unrated = names.list_unrated(order["person"], ratings["person"])
    frames = {
        "ratings": ratings,
        "people": pl.concat([unrated, aged.drop_nulls()], how="diagonal"),
        "items": pl.DataFrame({"item": plan.rated.values()}),
    }
    return Tables(frames, report, Scale(1, top) if top > 1 else None)


def _read_respondents(sheet: Sheet, plan: ReadPlan) -> pl.Series:
    """Name each respondent, else `Answer 1`. An address links answers, and is not kept."""
    roles = ("person", "surname", "address")
    nothing = pl.lit(None, pl.String)
    rows = pl.DataFrame({"row": pl.int_range(1, len(sheet) + 1, eager=True).cast(pl.String)})
    rows = rows.with_columns(
        **{r: sheet.text(plan.columns[r]) if r in plan.columns else nothing for r in roles}
    )
    name = pl.concat_str("person", "surname", separator=" ", ignore_nulls=True).replace("", None)
    address = pl.col("address").str.to_lowercase()  # several people may type "none"
    sender = pl.when(address.str.contains("@")).then(address).otherwise("row")
    known = pl.coalesce(name.drop_nulls().first(), "Answer " + pl.col("row").first()).over(sender)
    return rows.select(name.fill_null(known)).to_series()
