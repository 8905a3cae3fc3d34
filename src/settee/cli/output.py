"""Results go to standard output; notes and progress go to standard error."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Annotated, Any, Protocol

from cyclopts import Parameter

from settee.support.progress import listening

if TYPE_CHECKING:
    from settee.results import Picks

Json = Annotated[bool, Parameter(name="--json", help="Print the result as JSON.")]

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Printable(Protocol):
    def to_dict(self) -> Any: ...


def say(*notes: object) -> None:
    for note in notes:
        print(_inert(note), file=sys.stderr)


def show(result: Printable, as_json: bool) -> None:
    if as_json:
        show_json(result.to_dict())
    else:
        show_text(result)


def show_picks(picks: "Picks", as_json: bool, why_not: str | None = None) -> None:
    answer = [] if why_not is None else [picks.why_not(why_not)]
    if as_json:
        show_json(picks.to_dict() | ({"why_not": answer[0]} if answer else {}))
    else:
        show_text("\n\n".join([picks.table(), *answer]))
    say(*picks.notes)


def show_text(text: object) -> None:
    print(_inert(text))


def show_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def progress_bars() -> AbstractContextManager[None]:
    return listening(_with_bar) if sys.stderr.isatty() else nullcontext()


def _inert(text: object) -> str:
    """Titles and names come from files: keep them from steering the terminal."""
    return _CONTROLS.sub("\N{REPLACEMENT CHARACTER}", str(text))


def _with_bar(steps: Iterable[Any], label: str, total: int | None) -> Iterator[Any]:
    if total == 1:
        yield from steps
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import track

    yield from track(steps, escape(label), total, console=Console(stderr=True), transient=True)
