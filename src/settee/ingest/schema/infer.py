"""`infer`: work out what a table is, from its own cells and the user's options."""

from collections.abc import Collection
from dataclasses import replace

from settee.data import Scale
from settee.ingest.formats.table import Header, RawTable
from settee.ingest.options import COLUMNS_ADVICE, ReadOptions, advise
from settee.ingest.schema import forms, headings
from settee.ingest.schema.grids import infer_grid
from settee.ingest.schema.overrides import (
    ATTRIBUTE,
    IGNORED,
    Overrides,
    find_headings,
    match_overrides,
)
from settee.ingest.schema.plan import ReadPlan
from settee.ingest.schema.validation import TOP_MARK
from settee.ingest.sources import find_source
from settee.ingest.values import cells
from settee.ingest.values.sheet import Sheet
from settee.support.errors import SetteeError, quoted

_WIDEST = 50_000


def infer(
    table: RawTable, options: ReadOptions, kind: str | None = None, hint: str | None = None
) -> ReadPlan:
    """Make a `ReadPlan`, or raise an error that names the option that would settle it.

    `kind` is the tidy table that this must be. `hint` is the one that its file is named after,
    which a grid overrules, since a club may call its sheet "movies".
    """
    if any(len(header.headings) > _WIDEST for header in table.candidate_headers()):
        raise SetteeError(f"{table.name} has more than {_WIDEST:,} columns, which is the limit.")
    if plan := infer_export(table, options, kind):
        return plan
    given = match_overrides(table, find_header(table), options, kind or hint)
    is_rating = (kind or hint) in (None, "ratings")
    if is_rating and forms.has_question_grid(given.header.headings):
        plan = forms.infer_form(Sheet(table, given.header, options), given)
    elif not (plan := _infer_long(table, given, options, kind, hint)):
        sheet = Sheet(table, given.header, options)
        is_form = not options.rows and forms.has_timestamps(given.keys)
        plan = (forms.infer_form if is_form else infer_grid)(sheet, given)
    return replace(plan, used_options=plan.used_options | given.used)


def infer_export(table: RawTable, options: ReadOptions, kind: str | None = None) -> ReadPlan | None:
    """Recognise a registered export by its headings."""
    if kind not in (None, "ratings", "watchlist", "history", "views"):
        return None
    for header in table.candidate_headers():
        if source := find_source(table, header):
            ignored = {name: find_headings(header, name) for name in options.ignore}
            positions = tuple(position for some in ignored.values() for position in some)
            used = frozenset(name for name, some in ignored.items() if some)
            return ReadPlan("export", header, ignored=positions, source=source, used_options=used)
    return None


def find_header(table: RawTable) -> Header:
    """Find the fullest row down to the first with numbers, preferring one with a known heading."""
    if not (rows := [row for row in table.candidate_headers() if "".join(row.headings).strip()]):
        raise SetteeError(f"{table.name} is empty.")
    # The first column does not count: a grid's corner may be empty, and a title may be a number.
    left = min(next((n for n, c in enumerate(row.headings) if c.strip()), 0) for row in rows)
    filled = {row.row: [c for c in row.headings[left + 1 :] if c.strip()] for row in rows}
    widest = max(map(len, filled.values()))
    wide = [row for row in rows if 2 * len(filled[row.row]) > widest] or rows
    numeric = (n for n, row in enumerate(wide) if any(map(cells.is_number, filled[row.row])))
    end = next(numeric, len(wide))
    labelled = (
        row
        for row in wide[: end + 1]
        if any(headings.label_kind(cells.key(c)) for c in row.headings)
    )
    return max(list(labelled) or wide[:end] or wide[:1], key=lambda row: len(filled[row.row]))


def looks_like_data(table: RawTable, kind: str | None) -> bool:
    """Judge by its header whether a workbook's sheet could hold this tidy table, or any data."""
    header = find_header(table).headings
    keys = [cells.key(heading) for heading in header]
    is_grid = any(map(headings.label_kind, keys)) and sum(map(bool, keys)) > 2
    is_tidy = headings.fits(keys, kind) if kind else headings.table_of(keys)
    is_list = {"item", "rating"} <= headings.find_columns(keys, "ratings").keys()
    is_rated = kind in (None, "ratings", "watchlist") and (
        is_grid or is_list or forms.has_question_grid(header)
    )
    return bool(is_tidy or is_rated or infer_export(table, ReadOptions(), kind))


def _infer_long(
    table: RawTable, given: Overrides, options: ReadOptions, kind: str | None, hint: str | None
) -> ReadPlan | None:
    """Plan a tidy table or one person's list. None means that it is a grid."""
    keys, name = given.keys, kind or hint
    is_free = kind in (None, "ratings")
    if is_free and max(len(given.having(role)) for role in ("person", "item", "rating")) > 1:
        return None
    found = headings.find_columns(keys, "ratings")
    is_list = "item" in found and not {"person", "group"} & {
        *found,
        *headings.find_columns(keys, "history"),
    }
    is_dated = "time" in found and len(keys) <= 3
    is_list &= name == "watchlist" or (
        name in (None, "ratings") and ("rating" in found or is_dated)
    )
    name = name or ("ratings" if is_list else headings.table_of(keys))
    if name is None or not (is_list or headings.fits(keys, name)):
        if not (is_free and name in (None, "ratings")):
            raise lacking(table.name, given.header, str(name), keys)
        if (
            "rating" in keys
            and not options.rows
            and len(_mark_columns(table, given, found.values())) < 2
        ):
            raise lacking(table.name, given.header, "ratings", keys)
        return None
    if (kind or hint, name) == (None, "history") and {"start", "end"} <= {
        *headings.find_columns(keys, "views")
    }:
        raise lacking(table.name, given.header, "views", keys)  # a log of households
    found = headings.find_columns(keys, name)
    if is_free and _is_grid(table, given, options, name, found):
        return None
    _check_headings(table, given, name, found)
    kept = (
        range(len(keys))
        if name == "items"
        else given.having(ATTRIBUTE)
        if name == "ratings"
        else ()
    )
    for position in (n for n in kept if n not in found.values() and given.roles.get(n) != IGNORED):
        if attribute := cells.column_name(given.header.headings[position]):
            found.setdefault(attribute, position)
    unused = (
        n
        for n, heading in enumerate(given.header.headings)
        if heading.strip() and n not in found.values()
    )
    scale = _stated_scale(table, given.header, found["rating"]) if "rating" in found else None
    if (
        is_list
        and scale is None
        and "rating" in found
        and _is_all_ones(table, given.header, found["rating"])
    ):
        scale = Scale(1, 5)  # on 0 to 1, someone's lowest marks would be their highest
    return ReadPlan("long", given.header, name, found, ignored=tuple(unused), scale=scale)


def _is_grid(
    table: RawTable, given: Overrides, options: ReadOptions, name: str, found: dict[str, int]
) -> bool:
    """Tell a grid from a tidy table. A grid's item may be called Game, Friend or Age."""
    keys = given.keys
    # Beside a rating, or in a catalogue, a larger number is more likely a length than a mark.
    is_strict = "rating" in found or name in ("items", "watchlist")
    top = options.scale.high if options.scale else TOP_MARK if is_strict else 100
    marks = _mark_columns(table, given, found.values(), top)
    if name == "watchlist":
        return len(marks) > 1
    if name == "ratings" and "person" not in found:
        if options.rows or len(marks) != 1 or given.having("rating"):
            return bool(options.rows) or len(marks) > 1
        if "rating" in keys:
            other = quoted(given.header.headings[marks[0]].strip())
            raise SetteeError(
                f"{table.name} has no column for person. If it is one person's list, pass "
                f"--ignore {other}. If {other} is a person: {advise('rows', ['items'])}"
            )
        return True
    if name == "people":
        names = _sample(table, given.header, found["person"])
        return len(marks) > 1 or (len(set(names)) < len(names) and not given.roles)
    ids = [keys[found[role]] for role in headings.REQUIRED[name] if role in found]
    has_ids = any(k == "item" or (k.endswith("id") and k != "id") for k in ids)
    is_certain = "rating" in found or (has_ids and (len(ids) > 1 or "title" in found))
    return len(marks) > 1 and not is_certain


def _sample(table: RawTable, header: Header, position: int) -> list[str]:
    column = ("".join(row[position : position + 1]).strip() for row in table.top[header.row + 1 :])
    return list(filter(None, column))


def _mark_columns(
    table: RawTable, given: Overrides, taken: Collection[int], top: float = TOP_MARK
) -> list[int]:
    """Find the other columns whose sample is mostly marks, unlike a length or a 0/1 flag."""

    def holds_marks(position: int) -> bool:
        values = [
            n
            for c in _sample(table, given.header, position)
            if (n := cells.as_number(c)) is not None
        ]
        return 2 * sum(0 < abs(value) <= top for value in values) > len(values)

    free = (
        n for n, key in enumerate(given.keys) if n not in taken and not headings.is_non_rating(key)
    )
    return list(filter(holds_marks, free))


def _is_all_ones(table: RawTable, header: Header, position: int) -> bool:
    marks = Sheet(table, header).marks(position, strict=False).drop_nulls()
    return len(marks) > 0 and (marks == 1).all()


def _stated_scale(table: RawTable, header: Header, position: int) -> Scale | None:
    return cells.stated_scale([header.headings[position]], _sample(table, header, position))


def _check_headings(table: RawTable, given: Overrides, name: str, found: dict[str, int]) -> None:
    from rapidfuzz.fuzz import partial_ratio

    keys, names = given.keys, given.header.headings
    for position in found.values():
        if keys.count(keys[position]) > 1:
            raise SetteeError(
                f"{table.name} has two columns named {quoted(names[position])}. Rename one."
            )
    if name not in ("ratings", "history") or "rating" in found:
        return
    # Without its rating column, every dislike would count as "consumed".
    for position, key in enumerate(keys):
        is_free = position not in found.values() and len(key) > 3
        if is_free and max(partial_ratio(key, word) for word in ("rating", "score")) >= 80:
            heading = names[position].strip()
            raise SetteeError(
                f"{table.name} has no rating column. If {quoted(heading)} is one, pass --columns "
                f"{quoted(f'{heading}=rating')}; if not, --ignore {quoted(heading)}."
            )


def lacking(name: str, header: Header, table: str, keys: list[str]) -> SetteeError:
    """Make the error for a table without the columns that it needs."""
    missing = " or ".join(headings.missing_columns(headings.find_columns(keys, table), table))
    return SetteeError(
        f"{name} has no column for {missing}. A {table} table needs "
        f"{', '.join(headings.REQUIRED[table] or headings.roles_of(table))}; this has "
        f"{quoted(', '.join(header.headings))}. {COLUMNS_ADVICE}"
    )
