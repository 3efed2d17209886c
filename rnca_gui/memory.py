"""Rejects jobs that need too much memory, before the operating system kills the process."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from rnca_gui.errors import UserError

# Requests for fewer bytes than this are not checked.
SMALL = 20_000_000
_CGROUPS = Path("/sys/fs/cgroup")
_OWN_CGROUP = Path("/proc/self/cgroup")


class NotEnoughMemory(UserError):
    """Too little free memory. This may be temporary, so the file and settings are still valid."""


def require_memory(needed: float, job: str, advice: str = "Use a part of the data.") -> None:
    """`needed` is in bytes, beyond what is held already. `job` begins the message."""
    if needed > SMALL and needed > (free := free_memory()):
        raise NotEnoughMemory(
            f"{job} needs about {_words(needed)} of memory, and {_words(free)} is free. {advice}"
        )


def free_memory() -> int:
    import psutil

    free = [psutil.virtual_memory().available, *_left_in_cgroups()]
    # Only on systems that support `ulimit -v`.
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        if (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            free.append(limit - process.memory_info().vms)
    return max(0, int(min(free)))


def _left_in_cgroups() -> Iterator[int]:
    """The memory left under cgroup limits, which containers and cluster jobs impose."""
    with suppress(OSError):
        own = Path(_OWN_CGROUP.read_text("utf-8").rpartition("0::/")[2].strip())
        for group in (_CGROUPS / part for part in (own, *own.parents)):
            # With no limit, the file is absent or says "max".
            with suppress(OSError, ValueError, KeyError):
                limit = int((group / "memory.max").read_bytes())
                used = dict(map(bytes.split, (group / "memory.stat").read_bytes().splitlines()))
                yield limit - int(used[b"anon"])


def _words(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
