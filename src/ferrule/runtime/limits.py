"""How much memory is in use, and how much may be."""

from __future__ import annotations

import gc
import operator
import sys

from . import _native
from .sizes import format_bytes, parse_bytes

_limits: dict[str, int | None] = {"max_bytes": None, "max_physical_bytes": None}


def total_bytes() -> int:
    """The native memory that Python owns, as capacity times `sizeof`."""
    return _native.totals()[0]


def total_count() -> int:
    """How many objects, arrays and blocks Python owns."""
    return _native.totals()[1]


def max_bytes() -> int | None:
    """The limit on `total_bytes`, or None."""
    return _limits["max_bytes"]


def max_physical_bytes() -> int | None:
    """The limit on `physical_bytes`, or None."""
    return _limits["max_physical_bytes"]


def _kernel_figure(path: str, name: str) -> int:
    # Not psutil: the runtime has no dependencies.
    with open(path, "rb") as file:
        return 1024 * int(file.read().partition(f"{name}:".encode())[2].split()[0])


def physical_bytes() -> int:
    """The resident memory of this process."""
    return _kernel_figure("/proc/self/status", "VmRSS")


physical_bytes_inaccurate = physical_bytes


def total_physical_bytes() -> int:
    """The memory of this machine."""
    return _kernel_figure("/proc/meminfo", "MemTotal")


def available_physical_bytes() -> int:
    """The memory that this machine could still give without swapping."""
    return _kernel_figure("/proc/meminfo", "MemAvailable")


def deallocate_references() -> None:
    """Frees unreachable cycles now."""
    gc.collect()


def set_memory_limits(max_bytes: int | str | None = None, max_physical_bytes: int | str | None = None) -> None:
    """Sets both limits: a number of bytes, a size such as "2G", a share of the machine such as "80%", or None."""
    owned, physical = map(_in_bytes, (max_bytes, max_physical_bytes))
    _limits.update(max_bytes=owned, max_physical_bytes=physical)
    hook = None if owned is None and physical is None else _make_room
    _native.watch_limits(hook, sys.maxsize if owned is None else min(owned, sys.maxsize), physical is not None)


def _in_bytes(limit: int | str | None) -> int | None:
    if isinstance(limit, str):
        return parse_bytes(limit, total_physical_bytes())
    if limit is not None and operator.index(limit) < 0:
        raise ValueError(f"a memory limit can't be negative: {limit}")
    return limit


def _make_room(wanted: int) -> None:
    """Called by the native half before an allocation that may pass a limit."""
    if _excess(wanted):
        gc.collect()
        if excess := _excess(wanted):
            raise MemoryError(f"can't allocate {format_bytes(wanted)} bytes: {excess}")


def _excess(wanted: int) -> str | None:
    for name, in_use in (("max_bytes", total_bytes), ("max_physical_bytes", physical_bytes)):
        limit = _limits[name]
        if limit is not None and (used := in_use()) + wanted > limit:
            return f"{in_use.__name__} is {format_bytes(used)}, and {name} is {format_bytes(limit)}"
    return None
