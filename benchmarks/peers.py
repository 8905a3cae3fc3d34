"""The peers live in an environment of their own: they pin an older numba, and need torch."""

import os
import subprocess
import sys
import venv
from functools import cache
from pathlib import Path

_REQUIREMENTS = Path(__file__).with_name("requirements.txt")


@cache
def python() -> Path:
    """The peers' interpreter: in SETTEE_PEERS, else in an environment made on first use."""
    if given := os.environ.get("SETTEE_PEERS"):
        return Path(given, "bin", "python")
    home = _REQUIREMENTS.with_name(".venv")
    interpreter, installed, wanted = home / "bin/python", home / "pins", _REQUIREMENTS.read_text()
    if not installed.exists() or installed.read_text() != wanted:
        print(f"Installing the peers in {home}", file=sys.stderr)
        venv.create(home, clear=True, symlinks=True, with_pip=True)
        install = [interpreter, "-m", "pip", "install", "--quiet", "-r", _REQUIREMENTS]
        subprocess.run(install, check=True, stdout=sys.stderr)
        installed.write_text(wanted)
    return interpreter
