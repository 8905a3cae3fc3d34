"""The shared thread pool. Threads suffice because the kernels and numpy release the GIL."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import chain, islice
from typing import Any, TypeVar

from settee.support.errors import SetteeError, quoted

T = TypeVar("T")
R = TypeVar("R")

_worker = threading.local()


def thread_count() -> int:
    """SETTEE_THREADS, else the limit set for numba or OpenMP, else every usable core."""
    for variable in ("SETTEE_THREADS", "NUMBA_NUM_THREADS", "OMP_NUM_THREADS"):
        if value := os.environ.get(variable, "").partition(",")[0].strip():
            if not value.isdecimal() or int(value) < 1:
                raise SetteeError(f"Set {variable} to 1 or more, not {quoted(value)}.")
            return int(value)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(work: Callable[[T], R], jobs: Iterable[T]) -> Iterator[R]:
    """`map` on every core, in order, with few results held at once. Nested calls run in place."""
    jobs = iter(jobs)
    first = list(islice(jobs, 2))
    threads = thread_count()
    with one_blas_thread():
        if len(first) < 2 or threads == 1 or getattr(_worker, "busy", False):
            yield from map(work, chain(first, jobs))
            return
        pending: deque[Future[R]] = deque()
        for job in chain(first, jobs):
            pending.append(_pool(threads).submit(work, job))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def over_ranges(work: Callable[[int, int], R], count: int, step: int) -> list[R]:
    """Run `work(start, stop)` over 0..count in pieces of `step`, on every core."""
    starts = range(0, count, step)
    return list(in_parallel(lambda start: work(start, min(start + step, count)), starts))


def keep_to_this_thread() -> None:
    """Make `in_parallel` run in place on this thread, which is already one worker of several."""
    _worker.busy = True


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, "settee", keep_to_this_thread)


class _SingleBlas:
    """Limits BLAS to one thread while any caller asks, so that cores are not oversubscribed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._controller: Any = None
        self._limit: Any = None

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            if not self._holders:
                from threadpoolctl import ThreadpoolController

                self._controller = self._controller or ThreadpoolController()
                self._limit = self._controller.limit(limits=1, user_api="blas")
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._limit.restore_original_limits()


one_blas_thread = _SingleBlas().held

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # threads do not survive a fork
