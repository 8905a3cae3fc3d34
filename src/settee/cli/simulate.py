import shlex
from datetime import date, timedelta
from pathlib import Path

from settee.cli.output import Json, say, show_json, show_text
from settee.support.errors import SetteeError, quoted


def run(
    *,
    out: Path,
    homes: int = 1000,
    days: int = 181,
    seed: int = 0,
    first_day: str | None = None,
    company: float | None = None,
    shared_taste: float | None = None,
    whim: float | None = None,
    as_json: Json = False,
) -> None:
    """Write a simulated panel of TV households: views, guide, items and people.

    For example:
      settee simulate --out panel
      settee simulate --homes 50 --days 28 --first-day 2026-11-02 --out small-panel

    Parameters
    ----------
    out
        The folder to write.
    homes
        How many households.
    days
        How long the log is. The guide runs two days longer.
    seed
        The same seed and settings give the same panel.
    first_day
        The date on which the log starts; 2025-01-06 by default.
    company
        From 0 to 1: how far people take the main set, not a screen of their own; 0.9 by default.
    shared_taste
        The size of what a home likes only in company; 0.5 by default.
    whim
        The size of chance in each choice; 0.7 by default.
    """
    from settee.datasets.simulation import FIRST_DAY, simulate
    from settee.ingest import check_output, write_tables

    try:
        first = FIRST_DAY if first_day is None else date.fromisoformat(first_day)
    except ValueError:
        raise SetteeError(f"Write --first-day as 2026-11-02, not {quoted(first_day)}.") from None
    check_output(out)
    habits = {"company": company, "shared_taste": shared_taste, "whim": whim}
    given = {name: value for name, value in habits.items() if value is not None}
    tables = simulate(homes, days, seed, first_day=first, **given)
    write_tables(tables, out)

    rows = {name: len(frame) for name, frame in tables.frames.items()}
    tonight = f"{first + timedelta(days)} 20:00"
    if as_json:
        show_json({"out": str(out), "simulated": True, "rows": rows, "tonight": tonight})
        return
    show_text(
        f"Wrote a simulated panel to {out}: {homes:,} homes, {rows['people']:,} people, "
        f"{rows['views']:,} views, {rows['guide']:,} programmes in {rows['items']:,} series."
    )
    members = ",".join(person for person in tables["people"]["person"] if person.endswith("-1"))
    say(f"Try: settee recommend {shlex.quote(str(out))} --members {members} --at '{tonight}'")
