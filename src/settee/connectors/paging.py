"""Fetch a paged listing whole, or only what has changed since it was cached."""

from collections.abc import Iterator
from datetime import datetime
from itertools import chain

import polars as pl

from settee.connectors.base import ROW, Listing, Page, PageRequest, Row
from settee.connectors.client import MediaServerError
from settee.support.progress import track

PAGE_SIZE = 500
HEAD_SIZE = 50  # the rows of a newest-first listing that are compared with the cache
_ATTEMPTS = 3


class _ShiftedError(Exception):
    """Rows moved between two pages, or a page came back empty before the end."""


def fetch_all(listing: Listing, since: datetime | None = None, ids: bool = False) -> pl.DataFrame:
    """Every row. The listing is started again if it changes in a way that could skip one."""
    for _ in range(_ATTEMPTS):
        request = PageRequest(0, PAGE_SIZE, since, ids)
        first = listing.fetch(request)
        pages = chain([first.rows], _later_pages(listing, request, first))
        try:
            count = first.total // PAGE_SIZE + 1
            frames = [to_frame(rows) for rows in track(pages, "Syncing", count)]
        except _ShiftedError:
            continue
        return pl.concat(frames).unique("id", keep="last", maintain_order=True)
    raise MediaServerError(
        "The library kept changing while it was read, or the server kept leaving pages empty. "
        "Try again when its scan has finished."
    )


def refresh_items(
    listing: Listing, cached: pl.DataFrame | None, since: datetime | None
) -> pl.DataFrame:
    """Bring a listing of items up to date, sorted by id.

    The server reports additions and edits by date. A removal shows only in the total.
    """
    if cached is None or since is None:
        return fetch_all(listing).sort("id")
    changed = fetch_all(listing, since)
    if len(changed):
        cached = pl.concat([cached.join(changed, "id", "anti"), changed]).sort("id")
    if count_rows(listing) == len(cached):
        return cached
    ids = fetch_all(listing, ids=True)
    kept = cached.join(ids, "id", "semi")
    return (kept if len(kept) == len(ids) else fetch_all(listing)).sort("id")


def refresh_activity(listing: Listing, cached: pl.DataFrame | None) -> pl.DataFrame:
    """Bring a listing of plays, favourites or ratings up to date. None can be asked by date."""
    if cached is not None and listing.newest_first:
        head = listing.fetch(PageRequest(0, HEAD_SIZE))
        if head.total == len(cached) and to_frame(head.rows).equals(cached.head(HEAD_SIZE)):
            return cached
    return fetch_all(listing)


def count_rows(listing: Listing) -> int:
    return listing.fetch(PageRequest(0, 1, ids_only=True)).total


def to_frame(rows: list[Row]) -> pl.DataFrame:
    return pl.from_dicts(rows, ROW)


def _later_pages(listing: Listing, request: PageRequest, page: Page) -> Iterator[list[Row]]:
    """Each page overlaps the last by one row, which shows whether the offsets still hold."""
    end = len(page.rows)
    while end < page.total:
        if not page.rows:
            raise _ShiftedError
        last = page.rows[-1]["id"]
        page = listing.fetch(request._replace(start=end - 1, size=request.size + 1))
        if not page.rows or page.rows[0]["id"] != last:
            raise _ShiftedError
        page = page._replace(rows=page.rows[1:])
        end += len(page.rows)
        yield page.rows
