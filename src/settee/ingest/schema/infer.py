"""`infer`: work out what a table is, from its own cells and the user's options."""

from dataclasses import replace

from settee.ingest.formats.table import Header, RawTable
from settee.ingest.options import ReadOptions
from settee.ingest.schema import ages, forms, headings
from settee.ingest.schema.draft import Draft, find_headings
from settee.ingest.schema.infer_grid import infer_grid
from settee.ingest.schema.infer_long import infer_long
from settee.ingest.schema.plan import ReadPlan
from settee.ingest.sources import find_source
from settee.ingest.values.cells import is_number, key
from settee.support.errors import SetteeError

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
    draft = Draft(table, find_header(table), options, kind or hint)
    if kind in (None, "ratings") and forms.has_question_grid(draft.header.headings):
        plan = forms.infer_form(draft)
    elif not (plan := infer_long(draft, kind, hint)):
        plan = forms.infer_form(draft) if forms.is_stamped(draft) else infer_grid(draft)
    ages.check_unread_columns(draft, plan)
    return replace(plan, used_options=frozenset(draft.used))


def infer_export(table: RawTable, options: ReadOptions, kind: str | None = None) -> ReadPlan | None:
    """Recognise a registered export by its headings."""
    if kind not in (None, "ratings", "watchlist", "history", "views"):
        return None
    for header in table.candidate_headers():
        if source := find_source(table, header):
            used = frozenset(name for name in options.ignore if find_headings(header, name))
            ignored = tuple(n for name in sorted(used) for n in find_headings(header, name))
            return ReadPlan("export", header, ignored=ignored, source=source, used_options=used)
    return None


def find_header(table: RawTable) -> Header:
    """Find the fullest row down to the first with numbers, preferring one with a known heading."""
    if not (rows := [row for row in table.candidate_headers() if "".join(row.headings).strip()]):
        raise SetteeError(f"{table.name} is empty.")
    # The first column does not count: a grid's corner may be empty, and a title may be a number.
    left = min(next(n for n, cell in enumerate(row.headings) if cell.strip()) for row in rows)
    filled = {row.row: list(filter(str.strip, row.headings[left + 1 :])) for row in rows}
    widest = max(map(len, filled.values()))
    wide = [row for row in rows if 2 * len(filled[row.row]) > widest] or rows
    end = next((n for n, row in enumerate(wide) if any(map(is_number, filled[row.row]))), len(wide))
    known = [row for row in wide[: end + 1] if any(map(headings.label_kind, row.headings))]
    return max(known or wide[:end] or wide[:1], key=lambda row: len(filled[row.row]))


def looks_like_data(table: RawTable, kind: str | None) -> bool:
    """Judge by its header whether a workbook's sheet could hold this tidy table, or any data."""
    header = find_header(table).headings
    keys = list(map(key, header))
    if kind not in (None, "ratings", "watchlist"):
        return headings.fits(keys, kind)
    is_labelled = any(map(headings.label_kind, header)) and sum(map(bool, keys)) > 2
    is_list = {"item", "rating"} <= headings.find_columns(keys, "ratings").keys()
    is_known = headings.table_of(keys) or infer_export(table, ReadOptions())
    return bool(is_labelled or is_list or is_known or forms.has_question_grid(header))
