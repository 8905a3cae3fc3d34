"""Which row of a page is its header, and the export or table that it announces."""

from settee.ingest.formats.table import RawTable
from settee.ingest.schema import corners, tidy
from settee.ingest.sources import Source, google_forms, source_of
from settee.ingest.values import cells
from settee.support.errors import SetteeError

_WIDEST = 50_000


def recognised(page: RawTable, table: str | None = None) -> tuple[int, Source | str] | None:
    """The row that is the header, and the export or table that it announces."""
    if any(len(row) > _WIDEST for row in page.top):
        raise SetteeError(f"{page.name} has more than {_WIDEST:,} columns, which is the limit.")
    headers = [(row, [cells.key(cell) for cell in names]) for row, names in enumerate(page.top)]
    if table in (None, "ratings", "watchlist", "history", "views"):
        for row, keys in headers:
            source = source_of(keys)
            if source and not (source.spare and _has_raters(page, row, keys)):
                return row, source
    for row, keys in headers:
        if _is_caption(page, row):
            continue
        if table in (None, "ratings") and google_forms.is_form(page.top[row]):
            return row, "form"
        if table in (None, "ratings", "watchlist") and _is_personal(page, row, keys, table):
            return row, f"own {table or 'ratings'}"
        found = (table if tidy.fits(keys, table) else None) if table else tidy.table_of(keys)
        is_cornered = table in (None, "ratings") and corners.corner(page.top[row]) is not None
        if found and not (is_cornered and _is_rather_a_grid(page, row, keys, found)):
            return row, found
        if is_cornered:
            break
    return None


def _has_raters(page: RawTable, row: int, keys: list[str]) -> bool:
    """Whether a header has a column that a loosely declared export would drop."""
    found = tidy.places(keys, "ratings")
    named = {*found, *tidy.places(keys, "history")} & {"person", "rating", "group"}
    return bool(named or corners.rated_columns(page, row, found.values()))


def _is_personal(page: RawTable, row: int, keys: list[str], table: str | None) -> bool:
    """Titles with one column of ratings, and nobody's name."""
    found = tidy.places(keys, "ratings")
    if "group" in tidy.places(keys, "history") or "person" in found or "item" not in found:
        return False
    return table == "watchlist" or (
        "rating" in found and not corners.rated_columns(page, row, found.values())
    )


def _is_rather_a_grid(page: RawTable, row: int, keys: list[str], table: str) -> bool:
    """A grid's item may be called Game, Friend or Age, as a tidy column is."""
    found = tidy.places(keys, table)
    is_certain = (
        table == "items"
        or "rating" in found
        or any(keys[p].endswith("id") or keys[p] == "item" for p in found.values())
    )
    return not is_certain and corners.rated_columns(page, row, found.values()) > 1


def _is_caption(page: RawTable, row: int) -> bool:
    """A short row such as `Name, Film club`, above a wider table."""
    widths = [sum(bool(cell.strip()) for cell in names) for names in page.top[row : row + 6]]
    return len(widths) > 1 and widths[0] <= 2 and sorted(widths)[len(widths) // 2] > widths[0] + 1
