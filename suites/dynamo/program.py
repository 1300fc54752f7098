"""How a program becomes cases, and how a case is judged against eager mode and the CPU."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import torch
from torch import nn

from devgauge._suite.case import FLOATS, Case, CaseEnded, Depth, expect
from devgauge._suite.job import Job
from devgauge._suite.operands import drawn
from devgauge._suite.oracle import Oracle
from devgauge.suites.dynamo.compiler import Compiler, Stage

Function = TypeVar("Function", bound=Callable[..., Any])
Trial = Callable[[Stage], None]

# A backend that captures work may warm up, then record, and replay only at the third call.
CALLS = ("call 1", "call 2", "call 3")


@dataclass(frozen=True)
class Traits:
    dtypes: tuple[str, ...] = FLOATS
    needs: tuple[str, ...] = ()
    training: bool = True  # a function or model also has a case with gradients
    products: bool = False  # it multiplies matrices or convolves, perhaps in TF32
    precision: str | None = None  # a dtype, coarser than the case's, in which it computes
    strides: bool = False  # results have the strides that eager mode gives them
    smoke: bool = False


class Programs:
    """One family's cases. Its decorators take the fields of Traits."""

    def __init__(self, **traits: Any) -> None:
        self.cases: list[Case] = []
        self._traits = Traits(**traits)

    def function(self, *operands: Any, **traits: Any) -> Callable[[Function], Function]:
        """For a function of tensors, which is compiled whole."""
        return partial(self._add_calls, lambda function, stage: function, operands, traits)

    def model(self, *operands: Any, **traits: Any) -> Callable[[Function], Function]:
        """For a function that builds a module, which is compiled whole."""
        return partial(
            self._add_calls, lambda build, stage: stage.module(build()), operands, traits
        )

    def script(self, **traits: Any) -> Callable[[Trial], Trial]:
        """For a trial that compiles, calls and keeps what it likes."""

        def add(trial: Trial) -> Trial:
            self._add(trial.__name__, "script", trial, replace(self._traits, **traits))
            return trial

        return add

    def _add_calls(
        self, make: Callable[..., Any], operands: Any, changes: dict[str, Any], source: Function
    ) -> Function:
        traits = replace(self._traits, **changes)
        for training in (False, True) if traits.training else (False,):
            trial = partial(_call_repeatedly, partial(make, source), operands, training)
            self._add(source.__name__, "training" if training else "inference", trial, traits)
        return source

    def _add(self, name: str, scenario: str, trial: Trial, traits: Traits) -> None:
        for dtype in traits.dtypes:
            usual = dtype not in ("float16", "bfloat16", "float64")
            depth = Depth.DEEP
            if usual and traits.smoke and scenario != "training":
                depth = Depth.SMOKE
            elif usual or (dtype, scenario) == ("bfloat16", "inference"):
                depth = Depth.STANDARD
            self.cases.append(
                Case(
                    "dynamo",
                    name,
                    dtype,
                    scenario,
                    partial(check, trial, traits),
                    depth,
                    traits.needs,
                    (traits.precision,) if traits.precision else (),
                    backward=scenario == "training",
                    each_backend=True,
                    cost=1_000_000,
                )
            )


def _call_repeatedly(
    make: Callable[[Stage], Any], operands: Any, training: bool, stage: Stage
) -> None:
    program = make(stage)
    module = program if isinstance(program, nn.Module) else nn.Module()
    module.train(training)
    compiled = stage.compile(program)
    for call in CALLS:
        inputs = drawn(stage, operands, training)
        with torch.set_grad_enabled(training):
            outputs = compiled(*inputs)
        stage.keep(f"in {call}, output", outputs)
        stage.keep(f"after {call}, input", inputs)
        stage.keep(f"after {call}, buffer", dict(module.named_buffers()))
        if training:
            stage.backward(outputs)
            stage.keep_gradients(f"{call}'s input", inputs)
            stage.keep_gradients(f"{call}'s", dict(module.named_parameters()))
            module.zero_grad()
    stage.expect_graphs(1)


def check(trial: Trial, traits: Traits, job: Job) -> None:
    """Judges eager mode on the device first, so that a kernel's fault is not laid on a compiler."""
    oracle = Oracle(job, trial, traits.products, traits.precision, Stage)
    eager = Stage(job.seed, job.dtype, job.device)
    with job.blaming("without compiling, "):
        with job.divertible():
            trial(eager)
        oracle.judge(eager.results)
    if not job.go_on_to_compile():
        return

    compiler = Compiler(job, job.backend)
    compiled = replace(eager, results={}, compiler=compiler, reading=job.unobserved)
    with compiler.observed(), job.observed():
        trial(compiled)
    try:
        oracle.judge(compiled.results)
    except CaseEnded as ending:
        ending.detail += f"\neager mode on the device is right; {job.backend} differs from it"
        raise
    if traits.strides and job.has("strides"):
        for name, result in compiled.results.items():
            strides = eager.results[name].strides
            expect(result.strides == strides, f"{name} has strides {result.strides}, not {strides}")
