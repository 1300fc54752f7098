"""Random ops. A compiler may draw other numbers than eager mode, so properties are checked.

Each bound on a statistic is at least 8 standard errors wide: a false alarm is rarer than 1e-14.
"""

from __future__ import annotations

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from devgauge import _device
from devgauge.suites.dynamo.compiler import Stage
from devgauge.suites.dynamo.program import Programs

programs = Programs(dtypes=("float32",))
SHAPE = (64, 256)  # so that a mean's standard error is the deviation over 128


def _draw(stage: Stage, function: Callable[[Tensor], Tensor]) -> Tensor:
    """One draw, after checking that calls differ and that a seed repeats them."""
    compiled, x = stage.compile(function), stage.put(torch.ones(SHAPE))
    compiled(x)  # compiling may itself draw
    _device.current().seed(stage.seed)
    first, second = (stage.read(compiled(x)) for _ in range(2))
    _device.current().seed(stage.seed)
    stage.require("a seed repeats the draw", torch.equal(first, stage.read(compiled(x))))
    stage.require("two calls draw different numbers", not torch.equal(first, second))
    return first.double()


@programs.script()
def uniform(stage: Stage) -> None:
    values = _draw(stage, lambda x: torch.rand_like(x) * x)
    stage.require("every value is in [0, 1)", values.min() >= 0 and values.max() < 1)
    stage.require("the mean is near 1/2", abs(values.mean() - 0.5) < 0.02)
    stage.require("rows differ", not torch.equal(values[0], values[1]))


@programs.script()
def normal(stage: Stage) -> None:
    values = _draw(stage, lambda x: torch.randn_like(x) + x)
    stage.require("the mean is near 1", abs(values.mean() - 1) < 0.07)
    stage.require("the variance is near 1", abs(values.var() - 1) < 0.1)


@programs.script()
def random_integers(stage: Stage) -> None:
    values = _draw(stage, lambda x: torch.randint(-3, 5, x.shape, device=x.device))
    stage.require("just -3 to 4 are drawn", torch.unique(values).tolist() == list(range(-3, 5)))


@programs.script()
def independent_draws(stage: Stage) -> None:
    values = _draw(stage, lambda x: torch.rand_like(x) - torch.rand_like(x))
    stage.require("two draws in one graph are independent", abs(values.var() - 1 / 6) < 0.02)


@programs.script()
def dropout_mask(stage: Stage) -> None:
    x = stage.put(torch.ones(SHAPE), grad=True)
    output = stage.compile(lambda x: functional.dropout(x, 0.5))(x)
    values = stage.read(output)
    torch.autograd.backward(output, torch.ones_like(output))
    assert x.grad is not None
    stage.require("values are dropped or doubled", torch.unique(values).tolist() == [0, 2])
    stage.require("about half are dropped", abs(values.mean() - 1) < 0.07)
    stage.require("backward uses the forward mask", torch.equal(stage.read(x.grad), values))


@programs.script()
def single_draws(stage: Stage) -> None:
    """A draw of one element has no loop, so its kernel is written in another way."""

    def program(x: Tensor) -> Tensor:
        draws = [
            (
                torch.rand(shape, device=x.device),
                torch.randn(shape, device=x.device).sigmoid(),
                torch.randint(2, shape, device=x.device),
                torch.randint_like(x.view(shape), 2),
                torch.bernoulli(x.view(shape) + 0.5),
            )
            for shape in ((), (1,))
        ]
        return torch.stack([x + draw.view(()) for row in draws for draw in row])

    compiled, x = stage.compile(program), stage.put(torch.zeros(()))
    values = torch.stack([stage.read(compiled(x)) for _ in range(64)])
    stage.require("every value is in [0, 1]", values.min() >= 0 and values.max() <= 1)
    stage.require("every draw varies from call to call", (values != values[0]).any(0).all())
