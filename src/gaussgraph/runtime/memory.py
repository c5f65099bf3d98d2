"""How much memory this process may still take."""

import ctypes
import os
import sys
from contextlib import suppress
from pathlib import Path

from gaussgraph.errors import InputError

_ASSUMED = 4 << 30
_ALWAYS_FREE = 64 << 20
# For each version of control groups: its folder, and the names of the limit, the use and the reclaimable part of that.
_GROUPS = (
    ("", "memory.max", "memory.current", "inactive_file"),
    ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
)


def free_memory() -> int:
    """The bytes available without swapping, within the limits of any container, batch job or ``ulimit``.

    Where the system tells only its total memory, as macOS does, the answer is half of that.
    """
    groups = _group_allowances(Path("/proc/self/cgroup"), Path("/sys/fs/cgroup"))
    return min([_system_memory(), *groups, *_process_allowances()])


def fits_in_memory(size: float) -> bool:
    """Whether `size` more bytes are available. Small sizes are granted without asking the system."""
    return size <= _ALWAYS_FREE or size <= free_memory()


def require_memory(size: float, job: str, advice: str) -> None:
    """Refuse a `job` that needs more than is free."""
    if not fits_in_memory(size):
        raise InputError(f"{job} needs {format_bytes(size)} of memory, more than is free. {advice}")


def format_bytes(size: float) -> str:
    """A size for a message.

    >>> format_bytes(2.5e9)
    '2.5 GB'
    """
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.0f} MB"


def _system_memory() -> int:
    if sys.platform == "win32":
        status = (ctypes.c_uint64 * 8)(64)  # MEMORYSTATUSEX: its length, the total memory, the available memory, …
        return status[2] if ctypes.windll.kernel32.GlobalMemoryStatusEx(status) else _ASSUMED
    with suppress(OSError, KeyError, ValueError):
        return 1024 * _fields(Path("/proc/meminfo"))["MemAvailable:"]
    with suppress(OSError, ValueError):
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2
    return _ASSUMED


def _process_allowances() -> list[int]:
    """What is left under ``ulimit -v`` and ``ulimit -d``, where Linux tells what is used."""
    with suppress(ImportError, OSError):
        import resource

        pages = Path("/proc/self/statm").read_text().split()
        limits = {0: resource.getrlimit(resource.RLIMIT_AS)[0], 5: resource.getrlimit(resource.RLIMIT_DATA)[0]}
        return [max(0, most - int(pages[k]) * resource.getpagesize()) for k, most in limits.items() if most >= 0]
    return []


def _group_allowances(membership: Path, mount: Path) -> list[int]:
    """What is left under the limit of each control group that holds this process."""
    try:
        groups = {Path(line.split(":", 2)[-1].lstrip("/")) for line in membership.read_text().splitlines()}
    except OSError:
        return []
    allowances = []
    for group in {ancestor for own in groups for ancestor in (own, *own.parents)}:
        for controller, limit, use, cache in _GROUPS:
            folder = mount / controller / group
            with suppress(OSError, ValueError):  # no such group, or the limit "max"
                left = int((folder / limit).read_text()) - int((folder / use).read_text())
                allowances.append(max(0, left + _fields(folder / "memory.stat").get(cache, 0)))
    return allowances


def _fields(path: Path) -> dict[str, int]:
    return {name: int(value) for name, value, *_ in map(str.split, path.read_text().splitlines())}
