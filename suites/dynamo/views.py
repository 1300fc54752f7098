"""Views, strided inputs, and programs that write to their inputs."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from devgauge._suite.operands import given, indices, real
from devgauge.suites.dynamo.compiler import Stage
from devgauge.suites.dynamo.program import CALLS, Programs

programs = Programs(strides=True, training=False)
X = real(5, 19)
TRANSPOSED, SLICED = real(5, 19, layout="transposed"), real(5, 19, layout="scattered")


@programs.function(real(3, 4, 7, 9), training=True)
def view_chain(x: Tensor) -> Any:
    return (x.permute(2, 0, 3, 1)[1:, :, ::2] * 2).reshape(6, -1).t() + 1


@programs.function(real(6, 6), training=True)
def windows(x: Tensor) -> Any:
    return x.diagonal(1).exp(), x.unfold(1, 3, 2).sum(2), (x + 1).as_strided((3, 3), (7, 2), 1)


@programs.function(real(6, 19), training=True)
def pieces(x: Tensor) -> Any:
    first, second, third = x.chunk(3)
    return first * second, *torch.split(third.sin(), [4, 15], 1)


@programs.function(X, dtypes=("int32",))
def reinterpreted(x: Tensor) -> Any:
    return (x + 1).view(torch.int16) * 2


@programs.function(TRANSPOSED, X, training=True)
def transposed_input(x: Tensor, y: Tensor) -> Any:
    return x * y + 1, x.sum(1)


@programs.function(SLICED, training=True)
def sliced_input(x: Tensor) -> Any:
    return x.exp(), x.mean(0)


@programs.function(real(3, 1031, layout="offset"), training=True)
def unaligned_input(x: Tensor) -> Any:
    return x * 2 + x.sum(1, keepdim=True)


@programs.function(real(3, 4, 7, 9, layout="channels_last"), real(4, 1, 1))
def channels_last_input(x: Tensor, scale: Tensor) -> Any:
    return x * scale, x.contiguous() + 1


@programs.script()
def expanded_input(stage: Stage) -> None:
    compiled = stage.compile(lambda x, y: (x * y).sum(0) + x[2])
    for call in CALLS:
        stage.keep(call, compiled(stage.tensor(19).expand(5, 19), stage.tensor(5, 19)))


@programs.function(X, X, smoke=True)
def input_mutation(x: Tensor, y: Tensor) -> Any:
    x.add_(y).mul_(0.5)
    return x.sin()


@programs.function(X, X)
def mutation_alone(x: Tensor, y: Tensor) -> None:
    x.copy_(y.cos())


@programs.function(TRANSPOSED, SLICED)
def strided_mutation(x: Tensor, y: Tensor) -> Any:
    x.mul_(y)
    y.sub_(1)
    return x + y


@programs.function(X)
def mutation_through_views(x: Tensor) -> Any:
    x[1:3].t()[::2] *= 2
    x.diagonal().zero_()
    x[:, -1] = x[:, 1] + 1
    return x.sum(0)


@programs.function(X, X)
def swap(x: Tensor, y: Tensor) -> None:
    old = x.clone()
    x.copy_(y)
    y.copy_(old)


@programs.function(X)
def shifted_in_place(x: Tensor) -> None:
    x.copy_(x.roll(1, 1) + x.flip(0))


@programs.function(X, indices(5, 11), real(11, 19))
def accumulating_index_put(x: Tensor, rows: Tensor, values: Tensor) -> Any:
    return x.index_put_((rows,), values, accumulate=True) * 2


@programs.function(real(3, 11, 16), given(torch.tensor([7, 2])), real(3, 2, 16))
def cache_update(cache: Tensor, places: Tensor, values: Tensor) -> Any:
    cache[:, places] = values
    return cache.mean(1)


@programs.function(X, X, TRANSPOSED)
def out_argument(x: Tensor, y: Tensor, out: Tensor) -> Any:
    return torch.add(x, y, out=torch.empty_like(x)), out.copy_(x * y) + 1


@programs.function(X, training=True)
def intermediate_mutation(x: Tensor) -> Any:
    y = x * 2
    y[:, 3:7].mul_(x[:, :4].sin())
    return y + 1


@programs.script()
def aliased_inputs(stage: Stage) -> None:
    def program(x: Tensor, y: Tensor) -> Tensor:
        x.mul_(2)
        return y + 1

    base = stage.tensor(5, 19)
    stage.keep("output", stage.compile(program)(base[:3], base[2:]))
    stage.keep("the base of both inputs", base)


@programs.script()
def output_aliases_input(stage: Stage) -> None:
    x = stage.tensor(5, 19)
    view, copy = stage.compile(lambda x: (x.t()[2:], x.clone()))(x)
    view.add_(1)
    copy.zero_()
    stage.keep("after writes to a view and to a copy, the input", x)


@programs.script()
def times_one_is_a_copy(stage: Stage) -> None:
    x = stage.tensor(5, 19)
    stage.compile(lambda x: x * 1)(x).zero_()
    stage.keep("after a write to the output, the input", x)


@programs.script()
def outputs_alias_each_other(stage: Stage) -> None:
    def program(x: Tensor) -> Any:
        y = x * 2
        return y, y[1], x * 2

    whole, row, twin = stage.compile(program)(stage.tensor(5, 19))
    row.zero_()
    stage.keep("after a write to a view of the first, output", (whole, twin))
