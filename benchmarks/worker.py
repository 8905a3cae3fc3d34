"""Times one side of one row: python -m benchmarks.worker MODULE ROW SIDE SHAPE FOLDER OUT."""

import resource
import sys
import time
from importlib import import_module
from pathlib import Path

import numpy as np

from benchmarks.harness import Shape

_TOO_LONG_TO_REPEAT = 5.0  # seconds; a warm-up is lost in a run this long
_ENOUGH_SECONDS, _ENOUGH_RUNS = 3.0, 20


def peak_megabytes() -> float:
    """On Linux, ru_maxrss starts from the parent's peak, so ask for this program's own."""
    if sys.platform == "linux":
        status = Path("/proc/self/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def main(module: str, name: str, side: str, shape: str, folder: str, out: str) -> None:
    (row,) = (row for row in import_module(module).ROWS if row.name == name)
    work = row.sides[int(side)].prepare(Shape(shape, Path(folder)))
    times = []
    while True:
        result = None  # so that two results are never held at once
        start = time.perf_counter()
        result = work.run()
        times.append(time.perf_counter() - start)
        warm = times[1:]
        if (
            times[0] > _TOO_LONG_TO_REPEAT
            or sum(warm) > _ENOUGH_SECONDS
            or len(warm) == _ENOUGH_RUNS
        ):
            break
    done, whole = work.sample
    np.savez(
        out,
        seconds=work.seconds(result) if work.seconds else min(warm or times) * whole / done,
        megabytes=(work.megabytes or peak_megabytes)(),
        sample=work.sample,
        warm=bool(warm),
        answer=np.asarray(work.answer(result)),
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
