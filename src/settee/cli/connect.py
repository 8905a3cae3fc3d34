import sys
from getpass import getpass
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from settee.cli.lists import numbers
from settee.cli.output import Json, say, show


def run(
    kind: Literal["jellyfin", "plex"],
    url: str,
    /,
    *,
    out: Path,
    skip: Annotated[list[str] | None, Parameter(negative="--no-skip")] = None,
    age: Annotated[list[str] | None, Parameter(negative="")] = None,
    full: bool = False,
    new_key: bool = False,
    timeout: float | None = None,
    as_json: Json = False,
) -> None:
    """Sync a Jellyfin or Plex library into a folder of tidy files. Run it again to fetch changes.

    The key comes from SETTEE_JELLYFIN_KEY or SETTEE_PLEX_KEY. Without that it is asked for, and
    stored where only you can read it. This command only reads from the server.

    For example:
      settee connect jellyfin http://attic:8096 --out home
      settee connect plex http://attic:32400 --out home --skip "Home videos" --age Kit=6

    Parameters
    ----------
    kind
        The kind of server.
    url
        The server's address.
    out
        A new folder, or one that this command wrote. It remembers --skip, --age and --timeout.
    skip
        A library to leave out. Repeat it for each; --no-skip brings them all back.
    age
        People's ages, in place of the server's parental limits: Kit=6,Bo=12.
    full
        Fetch everything again.
    new_key
        Ask for the key, in place of the stored one.
    timeout
        Seconds to wait for a reply; 30 by default.
    """
    from settee.connectors import SERVERS, connect, keys
    from settee.connectors.client import parse_address

    address, typed = parse_address(url), None
    if new_key or (not keys.find_keys(kind, address) and sys.stdin and sys.stdin.isatty()):
        say(SERVERS[kind].key_advice)
        typed = keys.check_key(getpass(f"The key for {address} (it will not be shown): "))
    ages = numbers(",".join(age or []))
    summary = connect(kind, address, out, typed, skip=skip, ages=ages, full=full, timeout=timeout)
    show(summary, as_json)
    if typed:
        say(f"The key is stored in {keys.store_key(address, typed)}, which only you can read.")
    if all(limit is None for limit in summary.people.values()):
        say("Nobody has an age limit. For a child, run this again with --age NAME=YEARS.")
