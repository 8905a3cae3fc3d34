"""Infers the plan of a grid: which way it runs, and which rows and columns hold ratings."""

import re
from itertools import compress

import numpy as np
import polars as pl

from settee.catalogue.ages import AGE_COLUMNS
from settee.ingest.options import COLUMNS_ADVICE, advise
from settee.ingest.schema import headings
from settee.ingest.schema.draft import ATTRIBUTE, IGNORED, MAIN_ROLES, Draft
from settee.ingest.schema.infer_long import find_certificates, is_repetitive
from settee.ingest.schema.plan import ReadPlan
from settee.ingest.schema.totals import find_derived, find_totals
from settee.ingest.schema.validation import TOP_MARK
from settee.ingest.values import cells
from settee.support.errors import SetteeError, quoted


class UnorientedError(SetteeError):
    """Nothing says whether a grid's rows are people or items."""


def infer_grid(draft: Draft) -> ReadPlan:
    sheet, keys = draft.sheet, draft.keys
    used = [n for n in range(len(keys)) if draft.heading(n) or sheet.text(n).count()]
    label, kind = _find_labels(draft, [n for n in used if draft.roles.get(n) != IGNORED])
    labels = sheet.text(label)
    if is_repetitive(labels.filter(~cells.is_summary(labels))):
        raise SetteeError(
            f"{draft.name} repeats its names too often to have a row for each person or item, and "
            f"its headings fit no other table: {quoted(', '.join(draft.header.headings))}. Ratings "
            f"need person and item, and a viewing log person, start and end. {COLUMNS_ADVICE}"
        )
    has_item_rows = (draft.options.rows or _orient(draft, label, kind)) == "items"
    known = headings.ITEM_ATTRIBUTES if has_item_rows else headings.PERSON_ATTRIBUTES
    columns = {known[keys[n]]: n for n in used if n != label and keys[n] in known}
    if has_item_rows:
        columns = find_certificates(draft) | columns
        columns |= {cells.column_name(draft.heading(n)): n for n in draft.having(ATTRIBUTE)}
        if "age" in keys and columns.keys().isdisjoint(AGE_COLUMNS):
            columns["age_limit"] = keys.index("age")
    others = [n for n in used if n != label and n not in columns.values()]
    row_numbers = [str(row + 1) for row in range(len(draft.sample(label)))]
    free = [n for n in others if n > label or n in draft.roles or draft.sample(n) != row_numbers]
    rated = name_rated_columns(draft, free, of_people=has_item_rows)

    lower = labels.str.to_lowercase().fill_null("")
    asked = {name: name.lower() for name in draft.options.ignore if name.lower() in lower}
    draft.used.update(asked)
    is_age = lower.str.contains(r"^ages?( \(.*\))?:?$") & has_item_rows
    is_other = lower.is_in(list(asked.values())) | cells.is_summary(
        lower, of_people=not has_item_rows
    )
    is_other |= labels.is_null() & cells.is_summary(sheet.text(used[0]))
    is_other = _add_totals(draft, label, list(rated), is_other | is_age)
    skipped = (is_other & ~is_age).arg_true()
    sheet.skip(is_other, "not a row of ratings")
    rated = keep_marks(draft, rated, sheet.text(list(rated)))
    return ReadPlan(
        "wide",
        draft.header,
        columns={"item" if has_item_rows else "person": label, **columns},
        rated=rated,
        ignored=tuple(n for n in others if n not in rated),
        ignored_rows={row: labels[row] or "" for row in skipped},
        age_row=is_age.arg_true()[0] if is_age.any() else None,
        scale=cells.stated_scale(list(map(draft.heading, rated)), sheet.text(list(rated))),
    )


def _find_labels(draft: Draft, used: list[int]) -> tuple[int, str | None]:
    """Find the column that names the rows, and whether its heading says "people" or "items"."""
    if len(used) < 2:
        raise SetteeError(
            f"{draft.name} is neither a grid of ratings, a known export, nor a table with a header "
            f"such as person, item, rating. It has {quoted(', '.join(draft.header.headings))}."
        )
    # A header differs from the rows under it, unless its titles are all numbers.
    is_data = (
        cells.is_number(draft.heading(n)) == any(map(cells.is_number, draft.sample(n)))
        for n in used
    )
    corner, last = draft.heading(used[0]), draft.heading(used[-1])
    if (
        corner
        and not headings.label_kind(draft.keys[used[0]])
        and cells.is_number(last)
        and all(is_data)
    ):
        raise SetteeError(f"{draft.name} has no header: its first row is data. {COLUMNS_ADVICE}")
    sheet, keys = draft.sheet, draft.keys
    plain = [n for n in used if not (keys[n] and headings.is_non_rating(keys[n]))] or used
    is_text = {n: holds_text(draft, n) for n in plain[:50] + plain[-1:]}
    first = next((n for n in plain if keys[n] or is_text.get(n)), plain[0])

    def kind_of(n: int) -> str | None:
        words = re.findall(r"[^\W_]+", draft.heading(n)) if is_text.get(n) else []
        kinds = filter(None, map(headings.label_kind, words))
        return headings.label_kind(keys[n]) or min(kinds, default=None)

    def rank(n: int) -> tuple[float, ...]:
        """Best is a column that the user chose, then a known heading, then a known word in one."""
        is_given = draft.roles.get(n) in MAIN_ROLES[:2]
        is_known = bool(headings.label_kind(keys[n])) and (is_given or is_text[n] or n == first)
        is_named = is_known or (is_text[n] and bool(kind_of(n)))
        distinct = sheet.text(n).n_unique() if is_named else 0
        is_likely = is_named and kind_of(n) == (draft.options.rows or "items")
        return is_named, is_text[n], is_given, is_known, distinct, is_likely, -n

    label = max(is_text, key=rank)
    is_id = keys[label].endswith("id") or (draft.options.rows and not draft.table.exact)
    if not any(rank(label)[:2]) and keys[label] and not is_id:
        raise SetteeError(
            f"{draft.name} is not a table of person, item, rating. As a grid, it needs a column "
            f"of names headed Person or Item, or a pandas index. {COLUMNS_ADVICE}"
        )
    return label, kind_of(label)


def holds_text(draft: Draft, position: int) -> bool:
    sample = draft.sample(position)
    words = [cell for cell in sample if re.search(r"[^\W\d]", cell)]
    unrated = cells.is_unrated(pl.Series(words)).sum() if words else 0
    return 2 * (len(words) - unrated) > len(sample)


def _orient(draft: Draft, label: int, kind: str | None) -> str:
    """Decide what the rows are. Films have names too, so a corner that says Name is weak."""
    if kind and draft.keys[label] not in ("name", "names"):
        return kind
    sheet = draft.sheet
    rated = (n for n in draft.others([label])[:200] if not holds_text(draft, n))
    down = {name.lower() for name in sheet.text(label).drop_nulls()}
    across = {draft.heading(n).lower() for n in rated}
    people, items = ({*map(str.lower, one)} for one in (draft.options.people, draft.options.items))
    as_people = len(down & people) + len(across & items)
    as_items = len(down & items) + len(across & people)
    if max(as_people, as_items) > 2 * min(as_people, as_items):
        return "people" if as_people > as_items else "items"
    if (
        kind
        and "age" not in sheet
        and any(_describes_items(draft, n) for n in draft.others([label]))
    ):
        return "items"
    titles_down, titles_across = (sum(map(_is_like_a_title, side)) for side in (down, across))
    if titles_down >= max(2, len(down) / 5) and not titles_across:
        return "items"
    if kind or (titles_across >= max(2, len(across) / 5) and not titles_down):
        return "people"
    raise UnorientedError(
        f"{draft.name} does not say whether its rows are people or items. Write Person or Item "
        f"above them. Or: {advise('rows')} If it is not a grid: {COLUMNS_ADVICE}"
    )


def _is_like_a_title(name: str) -> bool:
    return re.search(r"\b(the|of|to|in)\b|: |\(\d{4}\)", name) is not None or name.count(" ") > 2


def _describes_items(draft: Draft, position: int) -> bool:
    """Whether a column is an item attribute, such as Year or Genre, by its heading and values."""
    if (key := draft.keys[position]) not in headings.ITEM_ATTRIBUTES or key == "class":
        return False
    numbers = draft.sheet.numbers(position, strict=False)
    is_large = (numbers > (1000 if key == "year" else TOP_MARK)).any()
    return is_large or not numbers.count() or headings.ITEM_ATTRIBUTES[key] in AGE_COLUMNS


def name_rated_columns(draft: Draft, positions: list[int], *, of_people: bool) -> dict[int, str]:
    """Choose the columns that may hold ratings by their headings, and give each its name."""
    written = pl.Series([draft.header.headings[n] for n in positions], dtype=pl.String)
    written = written if draft.table.exact else cells.clean(written).fill_null("")
    is_summary, names = cells.is_summary(written, of_people=of_people), {}
    for number, position in enumerate(positions):
        name = headings.name_in(written[number], of_people=of_people)
        if draft.roles.get(position) in MAIN_ROLES:
            names[position] = name or written[number]
        elif name and not is_summary[number] and position not in draft.roles:
            names[position] = name
    for n in range(min(names, default=0), max(names, default=0)):
        if (
            not (draft.heading(n) or n in draft.roles)
            and n in positions
            and draft.sheet.marks(n, strict=False).count()
        ):
            raise draft.sheet.error(
                0, n, f"the column has no name. Name it, or pass --ignore {n + 1}."
            )
    return names


def keep_marks(draft: Draft, rated: dict[int, str], text: pl.Series) -> dict[int, str]:
    """Drop the columns whose values show that they are not ratings, unless the user chose them."""
    sheet, shape = draft.sheet, (len(rated), len(draft.sheet))
    values = sheet.marks(list(rated), text, strict=False).to_numpy().reshape(shape)
    filled = (text.is_not_null() & ~cells.is_unrated(text)).to_numpy().reshape(shape)
    numbers = np.count_nonzero(~np.isnan(values), axis=1)
    is_chosen = np.isin(list(rated), list(draft.roles))
    is_kept = ~is_chosen & ((2 * numbers >= filled.sum(axis=1)) | (not numbers.any()))
    scale = sheet.scale or cells.stated_scale(list(map(draft.heading, rated)), text)
    is_kept[is_kept] = ~find_derived(values[is_kept], scale)
    highest = np.nan_to_num(values).max(axis=1, initial=0) * is_kept
    low = numbers[is_kept & (highest <= 5)]
    is_odd = (highest > 5).sum() == 1 and highest.max() <= TOP_MARK
    if is_odd and not scale and len(low) > 1 and low.sum() >= 8:
        odd = quoted(draft.heading(list(rated)[highest.argmax()]))
        raise SetteeError(
            f"{draft.name}: {odd} goes up to {highest.max():g}, and every other column up to 5. If "
            f"it holds no ratings, pass --ignore {odd}. If it does, correct it, or give the scale, "
            "as in --scale 1,10."
        )
    return dict(compress(rated.items(), is_kept | is_chosen))


def _add_totals(draft: Draft, label: int, rated: list[int], is_other: pl.Series) -> pl.Series:
    """Also mark the rows of totals, and those with no name. One with marks needs a name."""
    sheet = draft.sheet
    values = sheet.marks(rated, strict=False).to_numpy().reshape(len(rated), len(sheet)).T
    has_marks, is_unnamed = pl.Series(~np.isnan(values).all(axis=1)), sheet.text(label).is_null()
    rest = (has_marks & ~is_other).arg_true().to_numpy()
    is_other = is_other.scatter(rest[find_totals(values[rest])], True)
    sheet.refuse(is_unnamed & has_marks & ~is_other, label, "is empty. Name the row, or delete it.")
    return is_other | is_unnamed
