"""Modules that draw random numbers in training, checked by their properties.

The device's own draw is read from its output on a constant input. The same seed must then give
that draw for any input, forward and backward.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial

import torch
from torch import Tensor, nn

from devgauge import _device
from devgauge._suite import oracle
from devgauge._suite.case import FLOATS, Case, expect
from devgauge._suite.job import Job
from devgauge._suite.operands import real
from devgauge._suite.place import Place
from devgauge.suites.modules import scenarios
from devgauge.suites.modules.row import Row, row

P = 0.25
# By Hoeffding's bound, a sound device's mean strays this far less than once in 10^12 cases.
_FALSE_ALARM = 1e-12

_ROWS = (
    (row("Dropout", P), (64, 67)),
    (row("Dropout1d", P), (64, 67, 3)),
    (row("Dropout2d", P), (64, 67, 2, 3)),
    (row("Dropout3d", P), (64, 67, 2, 1, 3)),
    (row("AlphaDropout", P), (64, 67)),
    (row("FeatureAlphaDropout", P), (64, 67, 2, 3)),
    (row("RReLU", 0.125, 0.375), (64, 67)),
)


def cases() -> Iterator[Case]:
    for each, shape in _ROWS:
        name = f"nn.{each.name}"
        for case in scenarios.cases(each.on(real(*shape))):
            if ",eval" in case.scenario:
                yield case
        for dtype in FLOATS if each.name != "RReLU" else ("float32", "bfloat16", "float64"):
            for layout in ("dense", "transposed"):
                scenario = "plain,train" if layout == "dense" else f"plain,train,{layout}"
                run = partial(_run, each, shape, layout)
                yield Case("modules", name, dtype, scenario, run, module=name, backward=True)


def _run(each: Row, shape: tuple[int, ...], layout: str, job: Job) -> None:
    module = each.build()
    probe = Place(job.seed, job.dtype, job.device, reading=job.unobserved)
    with job.observed(), job.divertible():
        _device.current().seed(job.seed)
        first, second = (
            probe.read(module(probe.put(torch.full(shape, -1.0), layout))).double()
            for _ in range(2)
        )
    expect(not torch.equal(first, second), "two calls in a row drew the same numbers")
    scale, shift = _slopes(first) if isinstance(module, nn.RReLU) else _mask(each.name, first)

    def trial(place: Place) -> None:
        x = place.tensor(*shape, low=-1.875, high=-0.125, layout=layout, grad=True)
        if place.reference:
            output = x * place.put(scale) + place.put(shift)
        else:
            _device.current().seed(job.seed)
            output = module(x)
        place.keep("output, with the same seed,", output)
        place.backward(output, layout)
        place.keep_gradients("input", x)

    oracle.check(job, trial)


def _expect_mean(what: str, draws: Tensor, mean: float, width: float) -> None:
    allowed = width * math.sqrt(math.log(2 / _FALSE_ALARM) / (2 * draws.numel()))
    got = draws.double().mean().item()
    expect(abs(got - mean) <= allowed, f"{what} is {got:.3f}, not {mean} within {allowed:.3f}")


def _slopes(output: Tensor) -> tuple[Tensor, Tensor]:
    slopes = -output
    expect(((slopes >= 0.125) & (slopes <= 0.375)).all(), "a slope is outside its bounds")
    _expect_mean("the mean slope", slopes, 0.25, 0.25)
    return slopes, torch.zeros(())


def _mask(name: str, output: Tensor) -> tuple[Tensor, Tensor]:
    """The scale and shift of each element, given the output for an input of -1."""
    scale, kept_shift, dropped_shift = 1 / (1 - P), 0.0, 0.0
    if "Alpha" in name:
        saturation = 1.7580993408473766  # minus SELU's lower limit
        scale = 1 / math.sqrt((saturation**2 * P + 1) * (1 - P))
        kept_shift, dropped_shift = scale * saturation * P, scale * saturation * (P - 1)
    kept = (output - (kept_shift - scale)).abs() < (output - dropped_shift).abs()
    channels = kept.view(*kept.shape[:2], -1)
    expect((channels == channels[..., :1]).all(), "a channel was dropped only in part")
    _expect_mean("the share dropped", ~channels[..., 0], P, 1)
    return kept.double() * scale, dropped_shift + kept.double() * (kept_shift - dropped_shift)
