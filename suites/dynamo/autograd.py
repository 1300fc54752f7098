"""Autograd's features, function transforms and optimiser steps."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from devgauge._suite.operands import real
from devgauge.suites.dynamo.compiler import Stage
from devgauge.suites.dynamo.program import CALLS, Programs

programs = Programs()
X = real(5, 19)


class _Reversed(torch.autograd.Function):
    """Its gradient is not its derivative, so a compiler has to use the one given."""

    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        ctx.save_for_backward(x)
        return x.tanh()

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> Any:
        return -grads[0] * ctx.saved_tensors[0]


@programs.function(X)
def custom_function(x: Tensor) -> Any:
    return _Reversed.apply(x * 2) + x


@programs.function(X, X)
def detached_and_unused(x: Tensor, y: Tensor) -> Any:
    with torch.no_grad():
        scale = y.exp()
    return x * x.detach() * scale


@programs.function(X, real(19, 7, low=-0.5, high=0.5), products=True)
def checkpointing(x: Tensor, w: Tensor) -> Any:
    def block(x: Tensor) -> Tensor:
        return (x @ w).sigmoid()

    return checkpoint(block, x.sin(), use_reentrant=False, preserve_rng_state=False) * 2


@programs.script()
def strided_gradient(stage: Stage) -> None:
    compiled = stage.compile(lambda x: x.exp() * x)
    for layout in ("dense", "transposed", "scattered"):
        x = stage.tensor(5, 19, grad=True)
        stage.backward(compiled(x), layout)
        stage.keep_gradients(f"the input, from a {layout} gradient,", x)


@programs.script()
def two_forwards_one_backward(stage: Stage) -> None:
    compiled = stage.compile(lambda x, w: (x * w).sin())
    w = stage.tensor(19, grad=True)
    stage.backward(compiled(stage.tensor(5, 19), w) * compiled(stage.tensor(5, 19), w))
    stage.keep_gradients("the shared weight", w)


@programs.script()
def tensor_hook(stage: Stage) -> None:
    def program(x: Tensor) -> Tensor:
        x.register_hook(lambda grad: grad * 3)  # type: ignore[no-untyped-call]
        return x.cos()

    x = stage.tensor(5, 19, grad=True)
    stage.backward(stage.compile(program)(x))
    stage.keep_gradients("input", x)


@programs.function(X, real(19), training=False)
def per_sample_gradients(x: Tensor, w: Tensor) -> Any:
    gradient = torch.func.grad(lambda w, row: (row * w).tanh().sum())
    return torch.func.vmap(gradient, (None, 0))(w, x)


@programs.function(X, X, training=False)
def forward_mode(x: Tensor, tangent: Tensor) -> Any:
    return torch.func.jvp(lambda x: x.sin() * x, (x,), (tangent,))


@programs.function(X, real(1031), X, real(1031), training=False)
def foreach_update(a: Tensor, b: Tensor, c: Tensor, d: Tensor) -> Any:
    torch._foreach_add_([a, b], torch._foreach_mul([c, d], 0.5))
    return torch._foreach_norm([a, b])


def _descend(stage: Stage, build: Callable[..., torch.optim.Optimizer]) -> None:
    parameters = [stage.tensor(5, 19, grad=True), stage.tensor(1031, grad=True)]
    optimiser = build(parameters)
    for parameter in parameters:
        parameter.grad = torch.zeros_like(parameter)
    step = stage.compile(lambda: optimiser.step(), fullgraph=False)  # noqa: PLW0108
    for call in CALLS:
        for parameter in parameters:
            assert parameter.grad is not None
            parameter.grad.copy_(stage.tensor(*parameter.shape))
        step()
        stage.keep(f"after {call}, parameter", parameters)


@programs.script()
def sgd_step(stage: Stage) -> None:
    _descend(stage, partial(torch.optim.SGD, lr=0.25, momentum=0.75, foreach=False))


@programs.script(precision="float32", dtypes=("float32", "float64"))
def adamw_step(stage: Stage) -> None:
    # Compiled, the step count is a float32 tensor, and so are the corrections made from it.
    _descend(stage, partial(torch.optim.AdamW, lr=0.25, betas=(0.75, 0.875), eps=2**-7))


@programs.script()
def foreach_rmsprop_step(stage: Stage) -> None:
    foreach = not stage.reference
    _descend(stage, partial(torch.optim.RMSprop, lr=0.25, alpha=0.875, eps=2**-7, foreach=foreach))
