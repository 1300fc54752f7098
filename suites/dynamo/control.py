"""Graph breaks, control flow and custom ops."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from devgauge._suite.operands import real
from devgauge.suites.dynamo.compiler import Stage
from devgauge.suites.dynamo.program import CALLS, Programs

programs = Programs()
X = real(5, 19)


@programs.script(smoke=True)
def graph_break(stage: Stage) -> None:
    def program(x: Tensor) -> Tensor:
        y = x.sin()
        torch._dynamo.graph_break()
        return y * x

    compiled = stage.compile(program, fullgraph=False)
    for call in CALLS:
        stage.keep(call, compiled(stage.tensor(5, 19)))
    stage.expect_graphs(2)


@programs.script()
def branch_on_data(stage: Stage) -> None:
    def program(x: Tensor) -> Tensor:
        return x.sqrt() if x.sum() > 0 else x.exp()

    compiled = stage.compile(program, fullgraph=False)
    stage.keep("one branch", compiled(stage.tensor(5, 19, low=1, high=2)))
    stage.keep("the other branch", compiled(stage.tensor(5, 19, low=-2, high=-1)))
    stage.expect_graphs(3)


@programs.script()
def item_in_the_graph(stage: Stage) -> None:
    compiled = stage.compile(lambda x, counts: x * counts.sum().item())
    for call in CALLS:
        stage.keep(call, compiled(stage.tensor(5, 19), stage.integers(4, 3)))


@programs.script()
def gradient_across_a_break(stage: Stage) -> None:
    uncompiled = torch.compiler.disable(lambda x: x.cos())  # type: ignore[no-untyped-call]
    compiled = stage.compile(lambda x: uncompiled(x * 2).exp() * x, fullgraph=False)
    x = stage.tensor(5, 19, grad=True)
    stage.backward(compiled(x))
    stage.keep_gradients("input", x)
    stage.expect_graphs(2)


@programs.script()
def mutation_across_a_break(stage: Stage) -> None:
    def program(x: Tensor) -> Tensor:
        row = x.mul_(2)[1]
        torch._dynamo.graph_break()
        row.add_(1)
        return x.sum(0)

    x = stage.tensor(5, 19)
    stage.keep("output", stage.compile(program, fullgraph=False)(x))
    stage.keep("input", x)


@programs.script()
def side_effects(stage: Stage) -> None:
    log: list[Tensor] = []

    def program(batch: dict[str, Tensor]) -> None:
        log.append(batch["x"].exp())
        batch["y"] = batch.pop("x") + 1

    batch = {"x": stage.tensor(5, 19)}
    stage.compile(program)(batch)
    stage.keep("the appended tensor", log)
    stage.keep("the entry", batch)


@programs.function(X)
def unrolled_loop(x: Tensor) -> Any:
    state = x[0]
    for index, row in enumerate(x[1:]):
        state = (state * 0.5 + row).tanh() if index % 2 else state - row
    return state


def _cond(flag: Tensor, yes: Callable[..., Any], no: Callable[..., Any], *inputs: Tensor) -> Any:
    """Eager mode's torch.cond compiles too, so it could not serve as the reference."""
    if torch.compiler.is_compiling():
        return torch.cond(flag, yes, no, inputs)
    return yes(*inputs) if flag else no(*inputs)


@programs.function(X)
def cond(x: Tensor) -> Any:
    positive = x.square().sum() > 0
    return [_cond(flag, lambda x: x.sin(), lambda x: x * 3, x) for flag in (positive, ~positive)]


@programs.function(X, X, training=False)
def nested_cond(x: Tensor, y: Tensor) -> Any:
    def inner(x: Tensor, y: Tensor) -> Any:
        return _cond(y.abs().sum() < 0, lambda x, y: x + y, lambda x, y: x * y, x, y)

    return _cond(x.abs().sum() > 0, inner, lambda x, y: x - y, x, y) + 1


@programs.script()
def while_loop(stage: Stage) -> None:
    def program(count: Tensor, x: Tensor) -> Any:
        def body(count: Tensor, x: Tensor) -> Any:
            return count - 1, x.cos() + 0.5

        if torch.compiler.is_compiling():
            loop: Any = torch.while_loop
            return loop(lambda count, x: count > 0, body, (count, x))
        while count > 0:
            count, x = body(count, x)
        return count, x

    compiled = stage.compile(program)
    for turns in (3, 0, 5):
        count = stage.put(torch.tensor(turns))
        stage.keep(f"after {turns} turns, output", compiled(count, stage.tensor(5, 19)))
    stage.expect_graphs(1)


@torch.library.custom_op("devgauge::scaled_sine", mutates_args=())
def _scaled_sine(x: Tensor, scale: float) -> Tensor:
    return x.sin() * scale


@torch.library.custom_op("devgauge::accumulate", mutates_args=("total",))
def _accumulate(total: Tensor, x: Tensor) -> None:
    total.add_(x)


@torch.library.custom_op("devgauge::halves", mutates_args=())
def _halves(x: Tensor) -> list[Tensor]:
    return [x[:2] * 2, x[2:] * 3]


def _save(ctx: Any, inputs: tuple[Tensor, float], output: Tensor) -> None:
    ctx.save_for_backward(inputs[0])
    ctx.scale = inputs[1]


_scaled_sine.register_fake(lambda x, scale: torch.empty_like(x))
_scaled_sine.register_autograd(
    lambda ctx, grad: (grad * ctx.saved_tensors[0].cos() * ctx.scale, None), setup_context=_save
)
_halves.register_fake(lambda x: [torch.empty_like(x[:2]), torch.empty_like(x[2:])])


@programs.function(X)
def custom_op(x: Tensor) -> Any:
    return _scaled_sine(x + 1, 1.5) * x


@programs.function(X, X, training=False)
def mutating_custom_op(total: Tensor, x: Tensor) -> Any:
    before = total * 2
    _accumulate(total[1:], x[1:].exp())
    return before + total


@programs.function(X, training=False)
def custom_op_with_a_list(x: Tensor) -> Any:
    return torch.cat(_halves(x.cos())[::-1]) + 1
