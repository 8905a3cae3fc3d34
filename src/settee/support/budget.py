"""Let a caller stop long work: loops call `checkpoint`, which raises once the budget is spent."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from settee.support.errors import SetteeError

_local = threading.local()


class OverBudgetError(SetteeError):
    """The work took too long, or was cancelled."""


class Budget:
    """Seconds of one thread's processor time, so that a busy machine does not use them up.

    The longest step is free: it may be a kernel compiling, or an index being built.
    """

    def __init__(self, seconds: float = math.inf) -> None:
        self.seconds = seconds
        self.is_cancelled = False
        self._last = self._spent = self._longest = 0.0

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Apply this budget to the thread's work, in place of any other."""
        outer = getattr(_local, "budget", None)
        self._last, _local.budget = time.thread_time(), self
        try:
            self.check()
            yield
        finally:
            _local.budget = outer

    def check(self) -> None:
        if self.seconds < math.inf:  # reading the clock is a system call
            now = time.thread_time()
            step, self._last = now - self._last, now
            self._spent, self._longest = self._spent + step, max(self._longest, step)
        if self.is_cancelled or self._spent - self._longest > self.seconds:
            raise OverBudgetError(
                f"This takes over {self.seconds:g} seconds. Ask for fewer picks, candidates, "
                "members or past evenings, or use a simpler strategy."
            )


def checkpoint() -> None:
    """Raise OverBudgetError if this thread has a budget, and it is spent or cancelled."""
    if budget := getattr(_local, "budget", None):
        budget.check()
