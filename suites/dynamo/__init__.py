"""Programs compiled with each backend in the profile's list, and Inductor's registrations."""

from collections.abc import Iterator

from devgauge._suite.case import Case
from devgauge.suites.dynamo import (
    autograd,
    control,
    fusion,
    inductor,
    models,
    pairs,
    products,
    randomness,
    shapes,
    sizes,
    views,
)


def cases() -> Iterator[Case]:
    families = fusion, sizes, pairs, products, views, shapes, control, autograd, randomness, models
    for family in families:
        yield from family.programs.cases
    yield from inductor.cases()
