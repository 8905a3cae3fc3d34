"""Checks free memory before a large allocation, to fail with advice and not be killed."""

from contextlib import suppress
from pathlib import Path

from settee.support.errors import SetteeError

_SMALL = 64 << 20  # bytes; smaller allocations are not checked
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def check_memory(needed: int, work: str, advice: str) -> None:
    if needed > _SMALL and needed > (free := free_memory()):
        raise SetteeError(
            f"{work} needs about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is "
            f"free. {advice}"
        )


def free_memory() -> int:
    """Bytes left to this process by the machine, its container and `ulimit -v`."""
    import psutil

    process = psutil.Process()
    used = process.memory_info()
    available_bytes = [psutil.virtual_memory().available]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # no such file, or "max"
            available_bytes.append(int(Path(path).read_text()) - used.rss)
    if hasattr(process, "rlimit"):
        limit, _ = process.rlimit(psutil.RLIMIT_AS)
        if limit != psutil.RLIM_INFINITY:
            available_bytes.append(limit - used.vms)
    return int(max(min(available_bytes), 0))
