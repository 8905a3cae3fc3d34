"""Processes for the tests and benchmarks of batches."""

import socket
import subprocess
import sys
from contextlib import contextmanager


def start(module, *arguments):
    command = [sys.executable, "-m", module, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def kill(process):
    process.kill()
    process.wait()


@contextmanager
def cluster(workers):
    """A Dask scheduler and its workers, each a process on loopback. The scheduler is last."""
    from distributed import Client

    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"tcp://127.0.0.1:{probe.getsockname()[1]}"
    quiet = ("--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    solo = ("--host", "127.0.0.1", "--no-nanny", "--nthreads", 1)
    processes = [start("distributed.cli.dask_scheduler", "--host", address, *quiet)]
    processes += [
        start("distributed.cli.dask_worker", address, *solo, *quiet) for _ in range(workers)
    ]
    try:
        with Client(address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(workers, timeout=60)
        yield address, [*processes[1:], processes[0]]
    finally:
        for process in processes:
            kill(process)
