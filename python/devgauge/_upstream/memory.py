"""Memory use, as Linux reports it. Where it does not, nothing appears to be used."""

import os
from pathlib import Path


def resident_bytes(pid: int) -> int:
    try:
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    except (OSError, IndexError):
        return 0
    return pages * os.sysconf("SC_PAGE_SIZE")


def available_share() -> float:
    """From 0 to 1."""
    try:
        sizes = dict(line.split()[:2] for line in Path("/proc/meminfo").read_text().splitlines())
        return int(sizes["MemAvailable:"]) / int(sizes["MemTotal:"])
    except (OSError, KeyError):
        return 1
