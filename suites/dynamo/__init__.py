"""Programs compiled with each backend in the profile's list, and Inductor's registrations."""

from collections.abc import Iterator

from devgauge._suite.case import Case
from devgauge.suites.dynamo import (
    autograd,
    control,
    fusion,
    inductor,
    models,
    products,
    randomness,
    shapes,
    views,
)


def cases() -> Iterator[Case]:
    for family in (fusion, products, views, shapes, control, autograd, randomness, models):
        yield from family.programs.cases
    yield from inductor.cases()
