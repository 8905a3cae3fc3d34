"""Infers the plan of a long table: which tidy table it is, and which column has which role."""

from collections.abc import Collection

import polars as pl

from settee.catalogue.certificates import holds_certificates
from settee.data import Scale
from settee.ingest.options import COLUMNS_ADVICE
from settee.ingest.schema import headings
from settee.ingest.schema.draft import ATTRIBUTE, IGNORED, MAIN_ROLES, Draft
from settee.ingest.schema.plan import ReadPlan
from settee.ingest.schema.validation import TOP_MARK
from settee.ingest.values import cells
from settee.support.errors import SetteeError, quoted


def infer_long(draft: Draft, kind: str | None, hint: str | None) -> ReadPlan | None:
    """Plan a tidy table or one person's list. None means that it is a grid."""
    table = kind or hint or _find_table(draft.keys)
    found = headings.find_columns(draft.keys, table)
    is_by_group = "group" in headings.find_columns(draft.keys, "history")
    if table == "ratings" and "rating" in found and not is_by_group:
        found |= _complete_key(draft, found)
    if kind in (None, "ratings") and _is_grid(draft, table, found):
        return None
    is_personal = table in ("ratings", "watchlist") and "person" not in found and not is_by_group
    if missing := headings.missing_columns({*found, *["person"] * is_personal}, table):
        raise lacking(draft.name, draft.header.headings, table, missing)
    _check_headings(draft, table, found)
    renamed = [
        n for role, n in found.items() if role not in headings.DESCRIBING or n in draft.roles
    ]
    kept = draft.others(renamed) if table == "items" else draft.having(ATTRIBUTE)
    for position in kept if table in ("items", "ratings") else ():
        if draft.roles.get(position) != IGNORED:
            found.setdefault(cells.column_name(draft.heading(position)), position)
    if table in ("items", "guide", "views"):
        found = find_certificates(draft) | found
    scale = None
    if (rating := found.get("rating")) is not None and table != "items":
        scale = cells.stated_scale([draft.heading(rating)], draft.sample(rating))
        if is_personal and set(draft.sheet.marks(rating, strict=False).drop_nulls()) == {1}:
            scale = scale or Scale(1, 5)  # on 0 to 1, the lowest marks would be the highest
    ignored = draft.others(found.values())
    return ReadPlan("long", draft.header, table, found, ignored=ignored, scale=scale)


def find_certificates(draft: Draft) -> dict[str, int]:
    """Find an `age_limit` under a heading such as Rated, by its labels such as PG."""
    for position, key in enumerate(draft.keys):
        if position not in draft.roles and holds_certificates(key, draft.sample(position)):
            return {"age_limit": position}
    return {}


def lacking(name: str, header: list[str], table: str, missing: list[str]) -> SetteeError:
    """Make the error for a table without the columns that it needs."""
    return SetteeError(
        f"{name} has no column for {' or '.join(missing)}. A {table} table needs "
        f"{', '.join(headings.REQUIRED[table])}; this has {quoted(', '.join(header))}. "
        + COLUMNS_ADVICE
    )


def _find_table(keys: list[str]) -> str:
    table = headings.table_of(keys) or "ratings"
    if table == "history" and {"start", "end"} <= headings.find_columns(keys, "views").keys():
        return "views"  # a log of households, which lacks its people
    is_rated = {"item", "rating"} <= headings.find_columns(keys, "ratings").keys()
    return "ratings" if is_rated and table in ("items", "people") else table


def _complete_key(draft: Draft, found: dict[str, int]) -> dict[str, int]:
    """Given only the person or item column, infer the other: one that makes pairs near-unique."""
    if ("person" in found) == ("item" in found):
        return {}
    missing, known = ("item", "person") if "person" in found else ("person", "item")
    sheet, names = draft.sheet, draft.sheet.text(found[known])
    if not is_repetitive(names):
        return {}

    def is_key(position: int) -> bool:
        pairs = pl.DataFrame({"known": names, "other": sheet.text(position)}).drop_nulls()
        is_shared = missing == "item" or pairs["other"].is_duplicated().any()
        return is_shared and pairs.n_unique() > 0.9 * names.count()

    free = (n for n in draft.others(found.values()) if not headings.is_non_rating(draft.keys[n]))
    if len(keys := list(filter(is_key, free))) > 1:
        raise lacking(draft.name, draft.header.headings, "ratings", [missing])
    return {missing: keys[0]} if keys else {}


def is_repetitive(names: pl.Series) -> bool:
    """Check whether a third or more of the rows repeat a name, as a grid's or a list's do not."""
    return names.count() > 3 and 3 * names.drop_nulls().n_unique() <= 2 * names.count()


def _is_grid(draft: Draft, table: str, found: dict[str, int]) -> bool:
    """Tell a grid by its other columns of marks. A grid's item may be called Game or Age."""
    if any(len(draft.having(role)) > 1 for role in MAIN_ROLES):
        return True
    # Beside a rating, or in a catalogue, a larger number is more likely a length than a mark.
    top = TOP_MARK if "rating" in found or table in ("items", "watchlist") else 100
    marks = _find_marks(
        draft, found.values(), scale.high if (scale := draft.options.scale) else top
    )
    if (
        table == "people"
        and not draft.roles
        and is_repetitive(pl.Series(draft.sample(found["person"])))
    ):
        return True
    if table == "items":  # a catalogue's own figures are not headed like people or titles
        names = {n: headings.name_in(draft.heading(n), of_people=True) for n in marks}
        marks = [n for n, name in names.items() if name and "_" not in name]
    if table != "ratings" or {"person", "item"} <= found.keys():
        ids = [draft.keys[found[role]] for role in headings.REQUIRED[table] if role in found]
        has_ids = any(map(_names_ids, ids))
        is_certain = "rating" in found or (has_ids and (len(ids) > 1 or "title" in found))
        return len(marks) > 1 and not is_certain
    if "rating" not in found:  # only titles with dates are a list, of what was seen
        return bool(marks) or not {"item", "time"} <= found.keys() or len(draft.keys) > 3
    if draft.options.rows or len(marks) != 1 or "item" not in found or draft.having("rating"):
        return bool(draft.options.rows) or len(marks) > 1
    if "rating" in draft.keys:
        other = quoted(draft.heading(marks[0]))
        raise SetteeError(
            f"{draft.name} has no column for person. If it is one person's list, pass --ignore "
            f"{other}. If that column is someone's ratings, pass --rows items."
        )
    return True


def _names_ids(key: str) -> bool:
    """Check for a heading such as `item` or `movieId`, which a program wrote, unlike `Film`."""
    return key == "item" or (key.endswith("id") and key != "id")


def _find_marks(draft: Draft, taken: Collection[int], top: float) -> list[int]:
    """Find the other columns whose sample is mostly marks, unlike a length or a 0/1 flag."""

    def holds_marks(position: int) -> bool:
        values = [
            value for value in map(cells.as_number, draft.sample(position)) if value is not None
        ]
        return 2 * sum(0 < abs(value) <= top for value in values) > len(values)

    free = (n for n in draft.others(taken) if not headings.is_non_rating(draft.keys[n]))
    return list(filter(holds_marks, free))


def _check_headings(draft: Draft, table: str, found: dict[str, int]) -> None:
    from rapidfuzz.fuzz import partial_ratio

    for position in found.values():
        if draft.keys.count(draft.keys[position]) > 1:
            twice = quoted(draft.heading(position))
            raise SetteeError(f"{draft.name} has two columns named {twice}. Rename one.")
    # Without its rating column, every dislike would count as "consumed".
    if table not in ("ratings", "history") or "rating" in found:
        return
    taken = [*found.values(), *draft.roles]
    marks = [] if _names_ids(draft.keys[found["item"]]) else _find_marks(draft, taken, TOP_MARK)
    for position in draft.others(taken):
        key, heading = draft.keys[position], draft.heading(position)
        is_alike = len(key) > 3 and any(partial_ratio(key, w) >= 80 for w in ("rating", "score"))
        if is_alike or (position in marks and headings.name_in(heading, of_people=True)):
            raise SetteeError(
                f"{draft.name} has no rating column. If {quoted(heading)} is one, pass --columns "
                f"{quoted(f'{heading}=rating')}; if not, --ignore {quoted(heading)}."
            )
