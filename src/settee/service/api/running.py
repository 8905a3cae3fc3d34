"""Run a request's work on a thread, and stop it if the client leaves."""

import asyncio
import math
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import TypeVar

from fastapi import Request

from settee.support.budget import Budget

T = TypeVar("T")

_POLL = 0.1  # seconds between looks at whether the client is still there
# Answers mostly hold the GIL, so more threads would only take memory. Writers mostly wait.
ANSWERING = ThreadPoolExecutor(2, "settee-answers")
WRITING = ThreadPoolExecutor(8, "settee-writes")
EXPORTING = ThreadPoolExecutor(1, "settee-exports")


async def run_while_connected(
    request: Request, threads: Executor, work: Callable[[], T], seconds: float = math.inf
) -> T:
    """Return `work()`, which raises at a `checkpoint` once its client or its time is gone."""
    budget = Budget(seconds)

    def run() -> T:
        with budget.applied():
            return work()

    running = asyncio.get_running_loop().run_in_executor(threads, run)
    while not (await asyncio.wait([running], timeout=_POLL))[0]:
        budget.is_cancelled = budget.is_cancelled or await request.is_disconnected()
    return running.result()
