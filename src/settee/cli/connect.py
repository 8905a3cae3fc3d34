import sys
from getpass import getpass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from settee.cli.lists import numbers
from settee.cli.output import Json, say, show
from settee.support.errors import SetteeError, quoted

if TYPE_CHECKING:
    from settee.connectors.base import Account


def run(
    kind: Literal["jellyfin", "plex"],
    url: str,
    /,
    *,
    out: Path,
    skip: Annotated[list[str] | None, Parameter(negative="--no-skip")] = None,
    age: Annotated[list[str] | None, Parameter(negative="")] = None,
    adults: Annotated[bool, Parameter(negative="")] = False,
    full: bool = False,
    new_key: bool = False,
    timeout: float | None = None,
    as_json: Json = False,
) -> None:
    """Sync a Jellyfin or Plex library into a folder of tidy files. Run it again to fetch changes.

    The key comes from SETTEE_JELLYFIN_KEY or SETTEE_PLEX_KEY. Without that it is asked for, and
    stored where only you can read it. It also asks who is a child, unless --age or --adults says.
    This command only reads from the server.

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
        The children's ages, in place of the server's parental limits: Kit=6,Bo=12.
    adults
        Everyone with no age and no parental limit is an adult.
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
    can_ask = bool(sys.stdin and sys.stdin.isatty())
    if new_key or (can_ask and not keys.find_keys(kind, address)):
        say(SERVERS[kind].key_advice)
        typed = keys.check_key(getpass(f"The key for {address} (it will not be shown): "))
    ages = numbers(",".join(age or [])) if age else None
    ask = (lambda _: {}) if adults else _ask_ages if can_ask else None
    summary = connect(
        kind, address, out, typed, skip=skip, ages=ages, full=full, timeout=timeout, ask_ages=ask
    )
    show(summary, as_json)
    if typed:
        say(f"The key is stored in {keys.store_key(address, typed)}, which only you can read.")


def _ask_ages(accounts: "list[Account]") -> dict[str, float]:
    say("A child is offered only what suits their age. Type each child's age.")
    ages = {}
    for account in accounts:
        default = "an adult" if account.age is None else f"the server's limit, {account.age}"
        answer = "?"
        while answer and not answer.isdecimal():
            print(
                f"  {quoted(account.name)} (Enter for {default}): ",
                end="",
                file=sys.stderr,
                flush=True,
            )
            if not (line := sys.stdin.readline()):
                raise SetteeError("No age was given. Pass --age NAME=YEARS, or --adults.")
            answer = line.strip()
        if answer:
            ages[account.name] = float(answer)
    return ages
