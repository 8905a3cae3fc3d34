"""The registry of dataclasses that a saved model may hold. Loading builds no other class."""

from collections.abc import Callable
from typing import TypeVar

C = TypeVar("C", bound=type)

STORED: dict[str, type] = {}


def stored(name: str) -> Callable[[C], C]:
    """Let a dataclass be saved. `name` and its field names become part of the file format.

    Fields may hold arrays, CSR matrices, polars frames and series, numbers, text, None, tuples,
    dicts with text keys, and other stored dataclasses.
    """

    def add(cls: C) -> C:
        STORED[name] = cls
        return cls

    return add
