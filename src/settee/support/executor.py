"""Runs many jobs over one large shared object: in this process, or on a Dask cluster."""

import secrets
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Protocol, TypeVar

from settee.support.errors import SetteeError, quoted, require
from settee.support.threads import keep_to_this_thread

S = TypeVar("S")
T = TypeVar("T")
R = TypeVar("R")

_CONNECT_SECONDS = 10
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
    with client:
        yield partial(_on_cluster, client)


def _in_process(work: Callable[[S, T], R], shared: S, jobs: Iterable[T]) -> Iterator[R]:
    return map(partial(work, shared), jobs)


def _on_cluster(
    client: Any, work: Callable[[S, T], R], shared: S, jobs: Iterable[T]
) -> Iterator[R]:
    from distributed import WorkerPlugin

    # A plugin reaches each worker once, late joiners too. Scattered data would be lost for good
    # if the workers that held it died.
    class SharedValue(WorkerPlugin):
        def __init__(self, value: S) -> None:
            self.value = value

    name = f"settee-{secrets.token_hex(8)}"
    client.register_plugin(SharedValue(shared), name=name)
    pending: deque[Any] = deque()
    try:
        for job in jobs:
            pending.append(client.submit(partial(_on_worker, work, name, job), pure=False))
            if len(pending) > _JOBS_A_THREAD * max(1, sum(client.nthreads().values())):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        if client.status == "running":
            client.unregister_worker_plugin(name)


def _on_worker(work: Callable[[Any, T], R], name: str, job: T) -> R:
    from distributed import get_worker

    keep_to_this_thread()
    plugin: Any = get_worker().plugins[name]
    return work(plugin.value, job)
