"""Memory use, within the limits of this process's cgroups."""

from devgauge import _resources


def resident_bytes(pid: int) -> int:
    """Of a worker, with its ranks and compilers."""
    return _resources.group_bytes(pid)


def available_share() -> float:
    """From 0 to 1."""
    memory = _resources.memory()
    return memory.free / memory.total
