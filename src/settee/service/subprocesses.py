"""Fit in a process of its own, so that answers share neither the GIL nor the heap with it."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing, suppress
from typing import Any

from settee.service.fitting import PackedModel
from settee.service.store import Database
from settee.support.errors import SetteeError
from settee.support.stored import STORED
from settee.support.threads import thread_count

Job = Callable[..., PackedModel | None]
_NICENESS = 5  # answers come first, yet on a full machine the fit still gets a quarter of a core


class BackgroundFit:
    """Runs `job(database, *arguments)`. The job and its result pass through pipes, not files."""

    def __init__(self, job: Job, database: Database, *arguments: Any) -> None:
        self.result: Future[PackedModel | None] = Future()
        self._child: subprocess.Popen[bytes] | None = None
        # A model that the embedding program defines does not exist in another process.
        if all(cls.__module__.startswith("settee.") for cls in STORED.values()):
            self._child = _start_child()
        threading.Thread(target=self._run, args=(job, database, arguments), daemon=True).start()

    def cancel(self) -> None:
        if self._child:
            self._child.kill()

    def _run(self, job: Job, database: Database, arguments: tuple[Any, ...]) -> None:
        try:
            if not self._child:
                return self.result.set_result(job(database, *arguments))
            with self._child as child:
                assert child.stdin and child.stdout
                pickle.dump((job, database.url, arguments), child.stdin)
                child.stdin.flush()
                result = pickle.load(child.stdout)
            if isinstance(result, str):
                raise SetteeError(result)
            self.result.set_result(result)
        except (EOFError, BrokenPipeError):
            self.result.set_exception(RuntimeError("The process that was fitting has ended."))
        except Exception as error:
            self.result.set_exception(error)


def _start_child() -> subprocess.Popen[bytes]:
    spare = str(max(1, thread_count() - 1))  # leave a core for answers
    limits = dict.fromkeys(("SETTEE_THREADS", "POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS"), spare)
    environment = os.environ | limits | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-P", "-c", f"from {__name__} import main; main()"]
    child = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
    )
    with suppress(AttributeError, OSError):  # not on Windows
        os.setpriority(os.PRIO_PROCESS, child.pid, os.nice(0) + _NICENESS)
    return child


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides when this ends
    results, sys.stdout = sys.stdout.buffer, sys.stderr
    job, url, arguments = pickle.load(sys.stdin.buffer)

    def end_with_parent() -> None:
        os.read(0, 1)
        os._exit(0)

    threading.Thread(target=end_with_parent, daemon=True).start()
    with closing(Database(url)) as database:
        try:
            result = job(database, *arguments)
        except SetteeError as error:
            result = str(error)
    pickle.dump(result, results)
    results.flush()
