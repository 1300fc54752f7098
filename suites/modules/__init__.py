"""torch.nn's modules and torch.optim's optimisers, on the device against the CPU."""

from collections.abc import Iterator

from devgauge._suite.case import Case
from devgauge.suites.modules import dropout, layers, losses, optimisers, scenarios


def cases() -> Iterator[Case]:
    for row in (*layers.rows(), *losses.rows()):
        yield from scenarios.cases(row)
    yield from dropout.cases()
    yield from optimisers.cases()
