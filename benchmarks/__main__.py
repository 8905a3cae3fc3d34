"""Time Settee beside its peers, with the same data, threads and settings, and compare answers.

Each time is the best after a warm-up. The status is 1 if answers differ or a side fails.
SETTEE_DATA names the folder that holds ml-latest-small, and SETTEE_PEERS an environment that
already has benchmarks/requirements.txt.
"""

import argparse
import os
import pkgutil
import platform
import subprocess
import sys
import tempfile
from collections import defaultdict
from fnmatch import fnmatch
from importlib import import_module
from pathlib import Path
from statistics import geometric_mean

import numpy as np

from benchmarks import peers, rows, shapes
from benchmarks.harness import Row
from settee.support.threads import thread_count

_THREADED = ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON", "LK")
_THREAD_LIMITS = (
    "SETTEE_THREADS",
    "LK_NUM_BACKEND_THREADS",
    *(f"{n}_NUM_THREADS" for n in _THREADED),
)
_SLOWING = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")  # they hold BLAS to older instructions
_HEADINGS = ("Row", "Shape", "Settee", "MB", "Rival", "Its time", "MB", "Ratio", "Target", "Notes")
_WIDTHS = (24, 15, 9, 6, 12, 9, 6, 7, 11, 0)


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="*", default=["*"], help="names, or patterns such as 'fit-*'")
    parser.add_argument("--shapes", nargs="+", help=f"such as {', '.join(shapes.SHAPES)}")
    parser.add_argument("--threads", type=int, default=thread_count())
    parser.add_argument("--list", action="store_true", help="name the rows and run nothing")
    options = parser.parse_args()
    chosen = [
        (module, row, shape)
        for module, row in _all_rows()
        if any(fnmatch(row.name, pattern) for pattern in options.rows)
        for shape in row.targets
        if shape in (options.shapes or row.targets)
    ]
    if not chosen:
        parser.error("no row has that name and shape; --list names them")
    if options.list:
        print("\n".join(f"{row.name} --shapes {shape}" for _, row, shape in chosen))
        return 0
    print(f"{platform.machine()}, {options.threads} threads, Python {platform.python_version()}\n")
    _print(*_HEADINGS)
    _print(*("-" * max(width, 3) for width in _WIDTHS))
    with tempfile.TemporaryDirectory() as scratch:
        run = Run(Path(scratch), options.threads)
        for module, row, shape in chosen:
            run.compare(module, row, shape)
    for (family, target), ratios in run.families.items():
        mean = geometric_mean(ratios)
        name = f"{family}, {len(ratios)} rows"
        _print(name, *[""] * 6, _ratio(mean), _verdict(mean, target), "geometric mean")
    return int(run.failed)


class Run:
    def __init__(self, scratch: Path, threads: int) -> None:
        self.scratch, self.threads = scratch, threads
        self.available: dict[str, bool] = {}
        self.families: dict[tuple[str, float], list[float]] = defaultdict(list)
        self.failed = False

    def compare(self, module: str, row: Row, shape: str) -> None:
        if shape not in self.available:
            self.available[shape] = shapes.write(shape, self.scratch / shape)
        if not self.available[shape]:
            return _print(row.name, shape, *[""] * 7, "skipped: not in SETTEE_DATA")
        sides = [(place, side) for place, side in enumerate(row.sides) if shape not in side.skips]
        try:
            rivals = {side.name: self._measure(module, row, place, shape) for place, side in sides}
        except subprocess.CalledProcessError as error:
            self.failed = True
            print(error.stderr[-2000:], file=sys.stderr)
            return _print(row.name, shape, *[""] * 7, f"FAILED with status {error.returncode}")
        ours = rivals.pop("Settee")
        notes = [*self._agreement(row, ours, rivals), *_caveats({"Settee": ours, **rivals})]
        if limit := row.megabytes.get(shape):
            notes.append(f"under {limit:,} MB {'met' if ours['megabytes'] < limit else 'MISSED'}")
        against = [""] * 5
        if rivals:
            name = min(rivals, key=lambda rival: rivals[rival]["seconds"])
            ratio = float(rivals[name]["seconds"] / ours["seconds"])
            against = [
                name,
                *_cost(rivals[name]),
                _ratio(ratio),
                _verdict(ratio, row.targets[shape]),
            ]
            if most := row.memory_ratio:
                grown = float(ours["megabytes"] / rivals[name]["megabytes"])
                verdict = "met" if grown <= most else "MISSED"
                notes.append(f"{_ratio(grown)} the memory, {most:g}x {verdict}")
            if row.family:
                self.families[row.family].append(ratio)
        return _print(row.name, shape, *_cost(ours), *against, "; ".join(notes))

    def _measure(self, module: str, row: Row, place: int, shape: str) -> dict:
        side, out = row.sides[place], self.scratch / "measured.npz"
        environment = {name: value for name, value in os.environ.items() if name not in _SLOWING}
        environment |= dict.fromkeys(_THREAD_LIMITS, str(side.threads or self.threads))
        python = peers.python() if side.peer else sys.executable
        arguments = module, row.name, str(place), shape, self.scratch / shape, out
        subprocess.run(
            [python, "-m", "benchmarks.worker", *arguments],
            cwd=Path(__file__).parents[1],
            env=environment,
            check=True,
            capture_output=True,
            text=True,
        )
        return dict(np.load(out))

    def _agreement(self, row: Row, ours: dict, rivals: dict) -> list[str]:
        notes = []
        for name, theirs in rivals.items() if row.agree else ():
            agrees, how = row.agree(ours["answer"], theirs["answer"])
            self.failed |= not agrees
            notes.append(f"{'agrees with' if agrees else 'DIFFERS from'} {name} ({how})")
        return notes


def _all_rows() -> list[tuple[str, Row]]:
    modules = (found.name for found in pkgutil.iter_modules(rows.__path__, f"{rows.__name__}."))
    return [(module, row) for module in modules for row in import_module(module).ROWS]


def _caveats(sides: dict) -> list[str]:
    notes = []
    for name, measured in sides.items():
        done, whole = measured["sample"]
        if done != whole:
            notes.append(f"{name} timed on {done:,} of {whole:,}")
        if not measured["warm"]:
            notes.append(f"{name} run once")
    return notes


def _cost(measured: dict) -> tuple[str, str]:
    seconds = float(measured["seconds"])
    time = f"{seconds * 1000:.3g} ms" if seconds < 0.1 else f"{float(f'{seconds:.3g}'):,g} s"
    return time, f"{measured['megabytes']:,.0f}"


def _ratio(ratio: float) -> str:
    return f"{float(f'{ratio:.3g}'):,g}x"


def _verdict(ratio: float, target: float | None) -> str:
    return "" if target is None else f"{target:.3g}x {'met' if ratio >= target else 'MISSED'}"


def _print(*cells: str) -> None:
    padded = (cell.ljust(width) for cell, width in zip(cells, _WIDTHS, strict=True))
    print("|", " | ".join(padded), "|", flush=True)


if __name__ == "__main__":
    sys.exit(main())
