"""Keeps a benchmark's processes within the machine's memory. Linux only."""

import contextlib
import ctypes
import os
import re
import resource
import sys

from devgauge import _resources

GB = 10**9
#: How torch, C++ and devgauge report an allocation that the limit has refused.
OUT_OF_MEMORY = re.compile("can't allocate memory|bad_alloc|out of memory")
#: What the limit does not count: the pages of torch's libraries, and the stack.
_UNCOUNTED = 8 * GB // 10
_PR_SET_CHILD_SUBREAPER = 36


def available() -> int:
    """The bytes that the host, and each cgroup round this process, can still spare."""
    memory = _resources.memory()
    return memory.free - memory.reserve


def jobs_that_fit(wanted: int, each: int, besides: int = 0) -> int:
    """Exits where not even one does."""
    room = available()
    jobs = min(wanted, (room - besides) // each)
    reason = f"{room / GB:.1f} GB of memory is available, and a job may take {each / GB:.1f} GB"
    if jobs < 1:
        sys.exit(f"{reason}, besides {besides / GB:.1f} GB for the benchmark itself")
    if jobs < wanted:
        print(f"running {jobs} at once, not {wanted}: {reason}", file=sys.stderr)
    return jobs


def limit_each_process(most: int) -> None:
    """From here on, an allocation that would take this process or a descendant past it fails.

    The limit is on data and not on address space, of which a CUDA build of torch maps gigabytes.
    """
    limits = [most - _UNCOUNTED, *resource.getrlimit(resource.RLIMIT_DATA)]
    least = min(limit for limit in limits if limit != resource.RLIM_INFINITY)
    resource.setrlimit(resource.RLIMIT_DATA, (least, least))
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # so that the peak counts orphans


def largest_process() -> int:
    """The peak resident bytes of this process, or of any descendant that has ended."""
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return max(usage.ru_maxrss for usage in usages) * 1024
