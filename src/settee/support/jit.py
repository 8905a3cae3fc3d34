"""The one place that configures numba. Import it only from a module of kernels, and import that
module inside the function that runs them: loading numba takes longer than a whole recommendation.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from inspect import signature
from typing import Any, TypeVar, cast

import numba
import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(*, writes: tuple[str, ...] = ()) -> Callable[[F], F]:
    """Compile a function on first use, without the GIL, and keep the result on disk.

    Arrays other than those named in `writes` are passed read-only. numba compiles read-only and
    writable arrays apart, so a fitted model and a loaded one would otherwise each pay for it.
    """

    def compile_later(function: F) -> F:
        compiled = numba.njit(**_OPTIONS)(function)
        # numba tries NUMBA_CACHE_DIR, __pycache__ and the user's cache folder, and raises if it
        # can write to none of them. Each process then compiles for itself.
        with suppress(RuntimeError):
            compiled.enable_caching()
        written = [name in writes for name in signature(function).parameters]

        @wraps(function)
        def run(*arguments: Any) -> Any:
            pairs = zip(arguments, written, strict=True)
            return compiled(
                *(value if writable else _read_only(value) for value, writable in pairs)
            )

        return cast(F, run)

    return compile_later


def step(function: F) -> F:
    """A function that only kernels call. Keep it in their file: the cache watches no other."""
    return cast(F, numba.njit(**_OPTIONS, no_cpython_wrapper=True, forceinline=True)(function))


def _read_only(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        value = np.ascontiguousarray(value).view(np.ndarray)
        value.flags.writeable = False
    return value
