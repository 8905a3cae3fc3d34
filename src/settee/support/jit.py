"""Decorators that compile and cache the numba kernels. Only `models/kernels/` imports this."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from inspect import getfile, signature
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from xxhash import xxh3_64_hexdigest

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(*, writes: tuple[str, ...] = ()) -> Callable[[F], F]:
    """Compile a function on first use, without the GIL, and keep the result on disk.

    Arrays other than those named in `writes` are passed read-only. numba compiles read-only and
    writable arrays separately, so a fitted model and a loaded one would otherwise each pay for it.
    """

    def compile_later(function: F) -> F:
        compiled = numba.njit(**_OPTIONS)(function)
        # numba tries NUMBA_CACHE_DIR, __pycache__ and the user's cache folder, and raises if it
        # can write to none of them. Each process then compiles for itself.
        with suppress(RuntimeError):
            compiled._cache = _KernelCache(function)
        written = [name in writes for name in signature(function).parameters]

        @wraps(function)
        def run(*arguments: Any) -> Any:
            pairs = zip(arguments, written, strict=True)
            return compiled(
                *(value if writable else _read_only(value) for value, writable in pairs)
            )

        return cast(F, run)

    return compile_later


def inline(function: F) -> F:
    """Compile a helper that is inlined into kernels, and cannot be called from Python."""
    return cast(F, numba.njit(**_OPTIONS, no_cpython_wrapper=True, forceinline=True)(function))


class _KernelCache(FunctionCache):  # type: ignore[misc]
    """numba's disk cache, but it recompiles if a file is damaged or any kernel's source changes.

    numba itself raises on a damaged file, and watches only the file that defines the function.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        sources = [Path(__file__), *sorted(Path(getfile(function)).parent.glob("*.py"))]
        self._cache_file._source_stamp = xxh3_64_hexdigest(b"".join(map(Path.read_bytes, sources)))

    def load_overload(self, *key: Any) -> Any:
        try:
            return super().load_overload(*key)
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *entry: Any) -> None:
        with suppress(Exception):  # a full disk, or a damaged index that could not be replaced
            super().save_overload(*entry)


def _read_only(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        value = np.ascontiguousarray(value).view(np.ndarray)
        value.flags.writeable = False
    return value
