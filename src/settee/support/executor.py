"""Runs many jobs over one large shared object: in this process, or on a Dask cluster."""

import gc
import logging
import secrets
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, Protocol, TypeVar

from settee.support.errors import SetteeError, quoted, require
from settee.support.threads import keep_to_this_thread

S = TypeVar("S")
T = TypeVar("T")
R = TypeVar("R")

_CONNECT_SECONDS = 10
_NO_WORKER_SECONDS = 30  # long enough for a worker to restart
_JOBS_A_THREAD = 3  # enough in flight to keep every worker busy, few enough to bound memory


class Map(Protocol):
    def __call__(self, work: Callable[[S, T], R], shared: S, jobs: Iterable[T]) -> Iterator[R]:
        """`work(shared, job)` for each job, in order. `work` is a module-level function."""


@contextmanager
def executor(scheduler: str | None = None) -> Iterator[Map]:
    """A `Map` that runs here, or on the Dask scheduler at this address."""
    if scheduler is None:
        yield _in_process
        return
    distributed = require("distributed", "cluster")
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SetteeError(f"No Dask scheduler answers at {quoted(scheduler)}: {error}") from error
    lost = CancelledError, distributed.KilledWorker, distributed.comm.CommClosedError
    try:
        with client:
            yield partial(_on_cluster, client)
    except lost as error:
        raise SetteeError(f"The Dask cluster failed: {quoted(error)}. Run this again.") from error


def _in_process(work: Callable[[S, T], R], shared: S, jobs: Iterable[T]) -> Iterator[R]:
    return map(partial(work, shared), jobs)


def _on_cluster(
    client: Any, work: Callable[[S, T], R], shared: S, jobs: Iterable[T]
) -> Iterator[R]:
    import asyncio

    from distributed import SchedulerPlugin, WorkerPlugin

    # A plugin reaches each worker once, late joiners too. Scattered data would be lost for good
    # if the workers that held it died.
    class SharedValue(WorkerPlugin):
        def __init__(self, value: S) -> None:
            self.value = value

        def teardown(self, worker: Any) -> None:
            del self.value
            gc.collect()  # an idle worker would keep people's rows, which are in reference cycles

    # A plugin outlives its client, so the scheduler removes it if this process is killed.
    class Cleanup(SchedulerPlugin):
        def remove_client(self, scheduler: Any, client: str) -> None:
            if client == owner:
                scheduler.remove_plugin(name)
                if name in scheduler.worker_plugins:
                    asyncio.ensure_future(scheduler.unregister_worker_plugin(None, name))  # noqa: RUF006

    name, owner = f"settee-{secrets.token_hex(8)}", client.id
    client.register_plugin(Cleanup(), name=name)
    client.register_plugin(SharedValue(shared), name=name)
    pending: deque[Any] = deque()
    try:
        for job in jobs:
            pending.append(client.submit(partial(_on_worker, work, name, job), pure=False))
            if len(pending) > _JOBS_A_THREAD * max(1, sum(client.nthreads().values())):
                yield _wait_for(pending.popleft(), client)
        while pending:
            yield _wait_for(pending.popleft(), client)
    finally:
        if client.status == "running":
            client.unregister_worker_plugin(name)


def _wait_for(future: Any, client: Any) -> Any:
    """A job's result. While the cluster has no worker, say so, and in the end give up."""
    deadline = None
    while not future.done():
        with suppress(TimeoutError):
            future.exception(timeout=1)
        if future.done() or client.nthreads():
            deadline = None
        elif deadline is None:
            deadline = time.monotonic() + _NO_WORKER_SECONDS
            message = "The Dask cluster has no workers. Waiting %d s for one."
            logging.getLogger("settee").warning(message, _NO_WORKER_SECONDS)
        elif time.monotonic() > deadline:
            raise SetteeError("The Dask cluster has no workers. Start some, and run this again.")
    return future.result()


def _on_worker(work: Callable[[Any, T], R], name: str, job: T) -> R:
    from distributed import get_worker

    keep_to_this_thread()
    plugin: Any = get_worker().plugins[name]
    return work(plugin.value, job)
