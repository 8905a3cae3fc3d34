"""`cached_property` without the lock that, in Python 3.11, all instances of a class share.

Under that lock, a property that hands work to the thread pool hangs if the pool's threads want it.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from functools import cached_property as lazy
else:

    class lazy:
        """An attribute computed on first use. Threads that work on different blocks never wait."""

        def __init__(self, compute: Callable[[Any], Any]) -> None:
            self._compute = compute
            self.__doc__ = compute.__doc__

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            value = vars(instance)[self._compute.__name__] = self._compute(instance)
            return value


__all__ = ["lazy"]
