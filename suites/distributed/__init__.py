"""Collectives and parallel training, in real processes, over each backend in the profile."""

from collections.abc import Iterator

from devgauge._suite.case import Case
from devgauge.suites.distributed import coverage, training


def cases() -> Iterator[Case]:
    # In order of size, because each change of size forms a new process group.
    for ranks in (2, 3, 4, None):
        if ranks != 4:
            yield from coverage.cases(ranks)
        yield from training.cases(ranks)
