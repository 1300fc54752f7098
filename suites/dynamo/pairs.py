"""Each kind of op fed straight into each other kind, since a compiler fuses them pair by pair."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from devgauge._suite.operands import indices, real
from devgauge.suites.dynamo.program import Programs

programs = Programs(dtypes=("float32",), training=False, products=True)
SIDE = 16

Step = Callable[[Tensor, dict[str, Tensor]], Tensor]


def _overwritten(x: Tensor, given: dict[str, Tensor]) -> Tensor:
    y = x * 2
    y[:, 1::2] = x[:, ::2]
    return y


# Each takes a matrix of SIDE rows, and of SIDE columns or twice that, and gives one. All are
# continuous, so that one step's rounding cannot change the next one's choices.
STEPS: dict[str, Step] = {
    "pointwise": lambda x, given: (x * 0.5).tanh(),
    "row_reduction": lambda x, given: x.sum(1, keepdim=True).expand_as(x),
    "column_reduction": lambda x, given: x.amax(0) - x,
    "softmax": lambda x, given: x.softmax(1),
    "variance": lambda x, given: x * x.var(1, keepdim=True),
    "scan": lambda x, given: x.cumsum(1),
    "sort": lambda x, given: x.sort().values,
    "linear": lambda x, given: functional.linear(x, given[f"weight{x.size(1)}"], given["bias"]),
    "self_product": lambda x, given: x @ x.T,
    "convolution": lambda x, given: functional.conv1d(x[None], given["filter"], padding=1)[0],
    "pooling": lambda x, given: functional.max_pool1d(x, 3, 1, 1),
    "self_concatenation": lambda x, given: torch.cat([x, x], 1),
    "transposition": lambda x, given: x[:, -SIDE:].T,
    "padding": lambda x, given: functional.pad(x, (3, SIDE - 3), value=1),
    "gather": lambda x, given: x.gather(1, given["places"]),
    "scatter": lambda x, given: x.scatter_add(1, given["places"], x),
    "overwrite": _overwritten,
}
GIVEN = {
    **{f"weight{width}": real(SIDE, width, low=-0.5, high=0.5) for width in (SIDE, 2 * SIDE)},
    "bias": real(SIDE),
    "filter": real(SIDE, SIDE, 3, low=-0.5, high=0.5),
    "places": indices(SIDE, SIDE, SIDE),
}


def _add(name: str, first: Step) -> None:
    def program(inputs: dict[str, Tensor], given: dict[str, Tensor]) -> Any:
        """Each pair has an input to itself, or the first step would be computed once for all."""
        return {
            f"of {later}": step(first(inputs[later], given), given) for later, step in STEPS.items()
        }

    program.__name__ = f"after_{name}"
    programs.function(dict.fromkeys(STEPS, real(SIDE, SIDE)), GIVEN)(program)


for _name, _step in STEPS.items():
    _add(_name, _step)
