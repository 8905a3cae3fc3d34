"""The command line: one thin module for each command."""

import io
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from cyclopts import App, CycloptsError, Parameter

from settee import __version__
from settee.support.errors import SetteeError

# Each command is the function `run` in the module of its name, imported only when it is called.
COMMANDS = {
    "demo": "Show Settee at work, with nothing to download.",
    "decide": "Choose from a table of known ratings.",
    "recommend": "Recommend for a group, from data or a saved model.",
    "plan": "Fill an evening with programmes from the guide.",
    "fit": "Fit a model and save it.",
    "import": "Turn exports and viewing logs into tidy files.",
    "connect": "Sync a Jellyfin or Plex library into tidy files.",
    "download": "Fetch public film ratings, or a current catalogue.",
    "simulate": "Write a simulated panel of TV households.",
    "evaluate": "Compare models, approaches and strategies.",
    "batch": "Recommend for any number of groups, into Parquet parts.",
    "serve": "Run the HTTP API and the pages for phones.",
    "strategies": "List the strategies and their options.",
}
_EXAMPLE = "Example: settee recommend films --members 1,2,3 --strategy least-misery"


def _app(command: str | None) -> App:
    app = App(
        name="settee",
        help="What should we watch together?",
        help_epilogue="" if command in COMMANDS else _EXAMPLE,
        help_format="plaintext",
        version=__version__,
        result_action="return_value",
        default_parameter=Parameter(negative=()),
    )
    for place, (name, summary) in enumerate(COMMANDS.items()):
        module = "import_" if name == "import" else name
        # The list shows summaries, with no import; a command's own help is its whole docstring.
        brief: dict[str, Any] = {} if name == command else {"help": summary}
        app.command(f"settee.cli.{module}:run", name=name, sort_key=place, **brief)
    app.register_install_completion_command()
    return app


@contextmanager
def _exiting_on_sigterm() -> Iterator[None]:
    """Unwind on SIGTERM, as on Ctrl-C, so that scratch files are removed."""
    earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command. Bad input gives status 2 and a short message."""
    from settee.cli.output import progress_bars, say

    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a title may be beyond the terminal's encoding
    try:
        with progress_bars(), _exiting_on_sigterm():
            _app(next(iter(arguments), None))(arguments, exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (SetteeError, CycloptsError, OSError) as error:
        say(f"settee: {error}")
        return 2
    except KeyboardInterrupt:
        return 130
    return 0
