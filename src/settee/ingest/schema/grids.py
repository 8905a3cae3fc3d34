"""Infers the plan of a grid: which way it runs, and which rows and columns hold ratings."""

import re
from itertools import compress

import numpy as np
import polars as pl

from settee.catalogue.ages import AGE_COLUMNS
from settee.ingest.options import COLUMNS_ADVICE, advise
from settee.ingest.schema import headings
from settee.ingest.schema.overrides import ATTRIBUTE, IGNORED, Overrides
from settee.ingest.schema.plan import ReadPlan
from settee.ingest.schema.totals import find_derived, find_totals
from settee.ingest.schema.validation import TOP_MARK
from settee.ingest.values import cells
from settee.ingest.values.sheet import Sheet
from settee.support.errors import SetteeError, quoted

# The words around a name in a heading, as in "Ada's score" and "How would you rate Up?".
_AROUND_PERSON = re.compile(
    r"(?i)^(rating|score)s?( by| from)?[\s:_-]+(?=\w)"
    r"|(?<=\w)(['\u2019]s?)?[\s_(-]+(rating|score|star|vote|grade)s?\)?$"
)
_AROUND_ITEM = re.compile(
    r"(?i)^(?:(?:please )?rate|how .*?\b(?:rate|like|enjoy)|what .*?think (?:of|about))"
    r"[\s:]+(.+?)\??$"
)


class UnorientedError(SetteeError):
    """Nothing says whether a grid's rows are people or items."""


def infer_grid(sheet: Sheet, given: Overrides) -> ReadPlan:
    keys = given.keys
    used = [n for n, name in enumerate(sheet.headings) if name.strip() or sheet.text(n).count()]
    label, rows = _find_labels(sheet, given, [n for n in used if given.roles.get(n) != IGNORED])
    known = headings.ITEM_ATTRIBUTES if rows == "items" else headings.PERSON_ATTRIBUTES
    columns = {known[keys[n]]: n for n in used if n != label and keys[n] in known}
    if rows == "items" and "age" in keys and columns.keys().isdisjoint(AGE_COLUMNS):
        columns["age_limit"] = keys.index("age")
    if rows == "items":
        columns |= {cells.column_name(sheet.headings[n]): n for n in given.having(ATTRIBUTE)}
    others = [n for n in used if n != label and n not in columns.values()]
    rated = name_rated_columns(sheet, given, others, of_people=rows == "items")

    labels = sheet.text(label)
    is_age = (labels.str.to_lowercase() == "age").fill_null(False) & (rows == "items")
    is_asked = labels.str.to_lowercase().is_in([name.lower() for name in sheet.options.ignore])
    is_ignored = is_asked.fill_null(False) | _find_other_rows(
        sheet, label, list(rated), rows, is_age
    )
    ignored_rows = dict(
        zip(is_ignored.arg_true(), labels.filter(is_ignored).fill_null(""), strict=True)
    )
    asked = {
        name
        for name in sheet.options.ignore
        if name.lower() in map(str.lower, ignored_rows.values())
    }
    sheet.skip(is_ignored | is_age, "")
    if len(sheet) > 3 and 3 * sheet.text(label).n_unique() <= 2 * len(sheet):
        raise SetteeError(
            f"{sheet.table.name} repeats its names too often to be a grid. {COLUMNS_ADVICE}"
        )
    rated = keep_marks(sheet, given, rated, sheet.text(list(rated)))
    return ReadPlan(
        "wide",
        given.header,
        columns={"item" if rows == "items" else "person": label, **columns},
        rated=rated,
        ignored=tuple(n for n in others if n not in rated),
        ignored_rows=ignored_rows,
        age_row=is_age.arg_true()[0] if is_age.any() else None,
        scale=cells.stated_scale([sheet.headings[n] for n in rated], sheet.text(list(rated))),
        used_options=frozenset(asked),
    )


def _find_labels(sheet: Sheet, given: Overrides, used: list[int]) -> tuple[int, str]:
    """Find the column that names the rows, and whether they are "people" or "items"."""
    name, keys = sheet.table.name, given.keys
    if len(used) > 1 and all(cells.is_number(sheet.headings[n]) for n in used):
        raise SetteeError(f"{name} has no header: its first row is all numbers. {COLUMNS_ADVICE}")
    if len(used) < 2:
        raise SetteeError(
            f"{name} is neither a grid of ratings, a known export, nor a table with a header "
            f"such as person, item, rating. It has {quoted(', '.join(sheet.headings))}."
        )
    asked = sheet.options.rows
    for role, kind in (("item", "items"), ("person", "people")):
        if len(given.having(role)) == 1 and asked in (None, kind):
            position = given.having(role)[0]
            if _is_text(sheet, position) or not any(
                headings.label_kind(keys[n]) and _is_text(sheet, n) for n in used
            ):
                return position, kind
    # Best is a known heading over text; then a known word in one, as in "Film picked"; then text.
    leading = next((n for n in used if not headings.is_non_rating(keys[n])), used[0])
    texts = [
        n
        for n in used[:50] + used[-1:]
        if not (keys[n] and headings.is_non_rating(keys[n])) and _is_text(sheet, n)
    ]
    kinds = {n: headings.label_kind(keys[n]) for n in (*texts, leading)}
    if not any(kinds.values()):
        words = {n: re.findall(r"[^\W_]+", sheet.headings[n].lower()) for n in texts}
        kinds = {
            n: min(filter(None, map(headings.label_kind, words[n])), default=None) for n in texts
        }
    named = [n for n in kinds if kinds[n]]
    label = max(
        named or texts[:1] or used[:1],
        key=lambda n: (n in texts, sheet.text(n).n_unique(), kinds.get(n) == (asked or "items")),
    )
    if (
        not (named or texts)
        and sheet.raw(label).dtype.is_numeric()
        and not headings.is_non_rating(keys[label])
    ):
        raise SetteeError(
            f"{name} is not a table of person, item, rating. As a grid, it needs a column of "
            f"names headed Person or Item, or a pandas index. {COLUMNS_ADVICE}"
        )
    rows = kinds.get(label)
    if rows is None or keys[label] in ("name", "names"):  # films have names too
        rows = _orient_by_names(sheet, label) or (rows and _orient_by_attributes(sheet))
    if not (asked or rows):
        raise UnorientedError(
            f"{name} does not say whether its rows are people or items. Write Person or Item above "
            f"them. Or: {advise('rows')} If it is not a grid: {COLUMNS_ADVICE}"
        )
    return label, str(asked or rows)


def _is_text(sheet: Sheet, position: int) -> bool:
    text = sheet.text(position).drop_nulls()
    return 2 * (text.str.contains(r"\pL") & ~cells.is_unrated(text)).sum() > len(text)


def _orient_by_names(sheet: Sheet, label: int) -> str | None:
    down = {name.casefold() for name in sheet.text(label).drop_nulls()}
    across = {name.strip().casefold() for name in sheet.headings}
    people, items = (
        {*map(str.casefold, some)} for some in (sheet.options.people, sheet.options.items)
    )
    as_people = len(down & people) + len(across & items)
    as_items = len(down & items) + len(across & people)
    return "people" if as_people > 2 * as_items else "items" if as_items > 2 * as_people else None


def _orient_by_attributes(sheet: Sheet) -> str:
    """Names beside a Year or a Genre are items, unless that is a pupil's year or a film's marks."""
    for position, key in enumerate(sheet.keys):
        if key in headings.ITEM_ATTRIBUTES and key != "class" and "age" not in sheet:
            numbers = sheet.numbers(position, strict=False)
            is_large = (numbers > (1000 if key == "year" else TOP_MARK)).any()
            if is_large or not numbers.count() or headings.ITEM_ATTRIBUTES[key] in AGE_COLUMNS:
                return "items"
    return "people"


def name_rated_columns(
    sheet: Sheet, given: Overrides, positions: list[int], *, of_people: bool
) -> dict[int, str]:
    """Choose the columns that may hold ratings by their headings, and give each its name."""
    written = pl.Series([sheet.headings[n] for n in positions], dtype=pl.String)
    written = written if sheet.table.exact else cells.clean(written).fill_null("")
    names = {}
    for position, heading, is_summary in zip(
        positions, written, cells.is_summary(written), strict=True
    ):
        name = cells.without_scale(heading)
        name = _AROUND_PERSON.sub("", name) if of_people else _AROUND_ITEM.sub(r"\1", name)
        is_other = is_summary or (of_people and headings.is_not_a_person(name))
        is_other |= headings.is_non_rating(key := cells.key(name)) and (
            key != "" or name in ("", "#")
        )
        role = given.roles.get(position)
        if role in ("person", "item", "rating") or not (role or is_other):
            names[position] = name
    for position in positions:
        is_inside = min(names, default=0) < position < max(names, default=0)
        is_unnamed = not sheet.headings[position].strip() and position not in given.roles
        if is_inside and is_unnamed and sheet.numbers(position, strict=False).count():
            raise sheet.error(
                0, position, f"the column has no name. Name it, or pass --ignore {position + 1}."
            )
    return names


def keep_marks(
    sheet: Sheet, given: Overrides, rated: dict[int, str], text: pl.Series
) -> dict[int, str]:
    """Drop the columns whose values show that they are not ratings, unless the user chose them."""
    positions = list(rated)
    values = sheet.marks(positions, text, strict=False).to_numpy().reshape(len(rated), len(sheet))
    filled = (text.is_not_null() & ~cells.is_unrated(text)).to_numpy().reshape(values.shape)
    numbers = np.count_nonzero(~np.isnan(values), axis=1)
    is_free = np.array([position not in given.roles for position in positions], bool)
    is_kept = is_free & ((2 * numbers >= filled.sum(axis=1)) | (not numbers.any()))
    scale = sheet.scale or cells.stated_scale([sheet.headings[n] for n in rated], text)
    is_kept[is_kept] = ~find_derived(values[is_kept], scale)
    highest = np.nan_to_num(values[is_kept]).max(axis=1, initial=0)
    others = values[is_kept][highest <= 5]
    if (
        not scale
        and len(others) == len(highest) - 1 >= 2
        and highest.max() <= TOP_MARK
        and np.isfinite(others).sum() >= 8
    ):
        odd = quoted(sheet.headings[list(compress(positions, is_kept))[highest.argmax()]].strip())
        raise SetteeError(
            f"{sheet.table.name}: {odd} goes up to {highest.max():g}, and every other column up to "
            f"5. If it holds no ratings, pass --ignore {odd}. If it does, correct it, or give the "
            "scale, as in --scale 1,10."
        )
    return dict(compress(rated.items(), is_kept | ~is_free))


def _find_other_rows(
    sheet: Sheet, label: int, rated: list[int], rows: str, is_age: pl.Series
) -> pl.Series:
    """Mark the rows of totals, and those with no name. A nameless row of marks is an error."""
    labels, values = (
        sheet.text(label),
        sheet.marks(rated, strict=False).to_numpy().reshape(len(rated), len(sheet)).T,
    )
    is_other = cells.is_summary(labels, of_people=rows == "people").to_numpy().copy()
    rest = np.flatnonzero(~is_other & ~is_age.to_numpy() & ~np.isnan(values).all(axis=1))
    is_other[rest[find_totals(values[rest])]] = True
    is_unnamed = labels.is_null().to_numpy()
    has_marks = ~np.isnan(values).all(axis=1)
    sheet.refuse(
        pl.Series(is_unnamed & has_marks & ~is_other),
        label,
        "is empty. Name the row, or delete it.",
    )
    return pl.Series(is_other | is_unnamed)
