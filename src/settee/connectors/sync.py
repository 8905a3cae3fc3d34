"""Sync a media server into a tidy folder, fetching only what has changed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import timedelta
from pathlib import Path

import polars as pl

from settee.connectors.base import Account, MediaServer
from settee.connectors.client import TIMEOUT, MediaServerError, parse_address
from settee.connectors.jellyfin import Jellyfin
from settee.connectors.keys import check_key, find_keys, key_variable, sign_address
from settee.connectors.paging import refresh_activity, refresh_items, to_frame
from settee.connectors.plex import Plex
from settee.connectors.snapshot import (
    SNAPSHOT,
    Connection,
    LibrarySnapshot,
    find_connection,
    label_rows,
)
from settee.connectors.tables import name_people, to_tables
from settee.ingest.writing import write_tables
from settee.support.errors import SetteeError, check_choice, check_range, counted, quoted, some_of
from settee.support.files import StrPath, as_path, check_folder

SERVERS: dict[str, type[MediaServer]] = {"jellyfin": Jellyfin, "plex": Plex}
_OVERLAP = timedelta(minutes=1)  # an item may be stamped a little before its save is committed
_FULL_EVERY = timedelta(days=7)  # catches the few edits that a server's dates do not show


@dataclass(frozen=True)
class SyncSummary:
    """What a folder holds after a sync, and what the sync changed."""

    out: str
    changed: bool
    films: int
    series: int
    added: int
    removed: int
    people: dict[str, float | None]  # each person's age or parental limit
    waiting: list[str]  # new accounts, left out until it is known whether they are children's

    def to_dict(self) -> dict[str, object]:
        return asdict(self)

    def __str__(self) -> str:
        news = f"{self.added:,} new, {self.removed:,} gone" if self.changed else "nothing changed"
        people = (f"{n} ({'adult' if a is None else f'age {a:g}'})" for n, a in self.people.items())
        return (
            f"{self.out}: {counted(self.films, 'film')} and {self.series:,} series; {news}.\n"
            f"People: {', '.join(people)}."
            + (f"\nLeft out for now. {_advise_ages(self.waiting)}" if self.waiting else "")
        )


def connect(
    kind: str,
    address: str,
    out: StrPath,
    key: str | None = None,
    *,
    skip: Sequence[str] | None = None,
    ages: Mapping[str, float] | None = None,
    full: bool = False,
    timeout: float | None = None,
    ask_ages: Callable[[list[Account]], Mapping[str, float]] | None = None,
) -> SyncSummary:
    """Sync a server into the folder `out`, which is replaced whole or not at all.

    Args:
        kind: "jellyfin" or "plex".
        key: By default, the one in the environment, or else the one stored for this address.
        skip: Libraries to leave out. The folder remembers this, `ages` and `timeout`.
        ages: The children's ages by name, in place of the server's parental limits; `{}` if there
            are none. Unless it is that, or names a new account, one that has no limit could be a
            child's: it stops the first sync, and is left out of a later one.
        full: Fetch everything again.
        timeout: Seconds to wait for a reply.
        ask_ages: Gives the ages of the new accounts, if `ages` leaves them in doubt.
    """
    check_choice("kind of server", kind, SERVERS)
    address, folder = parse_address(address), as_path(out)
    if key is None and not (key := next(iter(find_keys(kind, address)), None)):
        raise SetteeError(f"Set {key_variable(kind)} to the key. {SERVERS[kind].key_advice}")
    key, earlier = check_key(key), LibrarySnapshot.load(folder)
    if earlier is None:
        check_folder(folder, is_ours=lambda _: False)  # an imported folder is not ours to replace
    before = earlier.connection if earlier else None
    if timeout is None:
        timeout = before.timeout if before else TIMEOUT
    check_range("The timeout", timeout, 0.01, 3600)

    server = SERVERS[kind](address, key, timeout)
    server_id, accounts = server.identify()
    if before and (before.kind, before.server_id) != (kind, server_id):
        raise SetteeError(f"{out} holds the library of another server. Choose another folder.")
    if not accounts:
        raise MediaServerError(f"{address} lists no people. {server.key_advice}")
    known = {account.id for account in before.accounts} if before else set()
    new = [account for account in accounts if account.id not in known]
    given = _ages_by_id(ages or {}, accounts)
    # A script repeats the ages that it was written with, and they say nothing of a new account.
    is_settled = ages == {} or any(account.id in given for account in new)
    if new and ask_ages and not is_settled:
        given, is_settled = given | _ages_by_id(ask_ages(new), accounts), True
    waiting = [account for account in new if account.age is None and not is_settled]
    if waiting and not before:
        raise SetteeError(_advise_ages([account.name for account in waiting]))
    accounts = [account for account in accounts if account not in waiting]
    now = server.client.clock
    fresh = before if before and not full else None
    if fresh and not timedelta(0) <= now - fresh.fully_synced_at < _FULL_EVERY:
        fresh = None
    connection = Connection(
        kind=kind,  # type: ignore[arg-type]
        address=address,
        signature=sign_address(address, key),
        server_id=server_id,
        accounts=accounts,
        skip=list(skip) if skip is not None else before.skip if before else [],
        ages=(before.ages if before else {}) | given,
        timeout=timeout,
        synced_at=now,
        fully_synced_at=fresh.fully_synced_at if fresh else now,
    )
    rows = _fetch(server, connection, earlier if fresh else None)
    if earlier:
        rows = pl.concat([rows, *_keep_gone(earlier, rows, connection)])
    snapshot = LibrarySnapshot(connection, rows)
    changed = not (earlier and _is_same(earlier, snapshot))
    if changed or not fresh:
        write_tables(to_tables(snapshot), folder, {SNAPSHOT: snapshot.to_bytes()})
    return _summarise(folder, snapshot, earlier, changed, waiting)


def resync(folder: StrPath) -> SyncSummary:
    """Sync a folder again, from the server and with the settings that it remembers."""
    if (connection := find_connection(as_path(folder))) is None:
        raise SetteeError(f"{folder} was not written by `settee connect`.")
    return connect(connection.kind, connection.address, folder, _find_signing_key(connection))


def open_server(connection: Connection, timeout: float) -> MediaServer:
    return SERVERS[connection.kind](connection.address, _find_signing_key(connection), timeout)


def _find_signing_key(connection: Connection) -> str:
    """The key that a folder was synced with. No other is sent to the address that it names."""
    kind, address = connection.kind, connection.address
    for key in find_keys(kind, address):
        if sign_address(address, key) == connection.signature:
            return key
    raise SetteeError(
        f"The key that this library was synced with is not here. Set {key_variable(kind)} to it, "
        "or run `settee connect` again."
    )


def _advise_ages(names: list[str]) -> str:
    return (
        f"The server does not say who is a child, among {some_of(names, 8)}. Give each child's age "
        "with --age NAME=YEARS, or pass --adults if there is none (in Python, ages={...})."
    )


def _ages_by_id(ages: Mapping[str, float], accounts: list[Account]) -> dict[str, float]:
    ids = {account.name: account.id for account in accounts}
    for name, age in ages.items():
        check_choice("person", name, ids)
        check_range(f"The age of {quoted(name)}", age, 0, 150)
    return {ids[name]: age for name, age in ages.items()}


def _fetch(
    server: MediaServer, connection: Connection, earlier: LibrarySnapshot | None
) -> pl.DataFrame:
    """All listings as one frame, reusing the rows of `earlier` that are still current."""
    labels = ["role", "account", "listing"]
    cache = earlier.rows.partition_by(labels, as_dict=True, include_key=False) if earlier else {}
    since = earlier.connection.synced_at - _OVERLAP if earlier else None
    parts = []
    for listing in server.catalogue(connection.skip):
        label = "item", "", listing.name
        parts.append(label_rows(refresh_items(listing, cache.get(label), since), *label))
    if not sum(map(len, parts)):  # as when a disk is not mounted
        raise MediaServerError(f"{connection.address} lists no films or series.")
    for account in connection.accounts:
        if visible := server.visible(account):
            label = "visible", account.id, visible.name
            rows = refresh_items(visible, cache.get(label), since)
            # A blank row records that someone who may see nothing is restricted too.
            parts.append(label_rows(rows if len(rows) else to_frame([{"id": ""}]), *label))
        for listing in server.activity(account):
            label = "activity", account.id, listing.name
            parts.append(label_rows(refresh_activity(listing, cache.get(label)), *label))
    return pl.concat(parts)


def _keep_gone(earlier: LibrarySnapshot, rows: pl.DataFrame, now: Connection) -> list[pl.DataFrame]:
    """Keep the deleted items that someone played, which the server forgets, to learn from.

    What leaves because its library is now skipped must leave no trace.
    """
    leaving = [] if set(now.skip) - set(earlier.connection.skip) else ["item"]
    items = earlier.rows.filter(pl.col("role").is_in(["gone item", *leaving]))
    items = items.filter(~pl.col("id").is_in(rows.filter(role="item")["id"].implode()))
    activity = earlier.rows.filter(
        pl.col("role").is_in(["activity", "gone activity"]),
        pl.col("item").is_in(items["id"].implode()),
        pl.col("person").is_in([account.id for account in now.accounts]),
    )
    items = items.filter(pl.col("id").is_in(activity["item"].implode()))
    return [label_rows(items, "gone item"), label_rows(activity, "gone activity")]


def _is_same(old: LibrarySnapshot, new: LibrarySnapshot) -> bool:
    times = {"synced_at", "fully_synced_at"}
    settings = (snapshot.connection.model_dump(exclude=times) for snapshot in (old, new))
    return next(settings) == next(settings) and old.rows.equals(new.rows)


def _summarise(
    folder: Path,
    new: LibrarySnapshot,
    old: LibrarySnapshot | None,
    changed: bool,
    waiting: list[Account],
) -> SyncSummary:
    items = new.select("item")
    earlier = old.select("item")["id"] if old else items["id"].clear()
    kept = int(items["id"].is_in(earlier.implode()).sum()) if changed else len(items)
    series, connection = int((items["kind"] == "series").sum()), new.connection
    names = name_people(connection)
    return SyncSummary(
        out=str(folder),
        changed=changed,
        films=len(items) - series,
        series=series,
        added=len(items) - kept,
        removed=len(earlier) - kept,
        people={names[a.id]: connection.ages.get(a.id, a.age) for a in connection.accounts},
        waiting=[account.name for account in waiting],
    )
