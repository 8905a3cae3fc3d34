"""Progress reporting for long loops. The command line installs a listener that draws bars."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")
Listener = Callable[[Iterable[Any], str, int | None], Iterable[Any]]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def track(steps: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    """Iterate over `steps`, and report progress to the current listener, if there is one."""
    listener = _listener.get()
    return listener(steps, label, total) if listener else steps


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
