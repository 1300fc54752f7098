"""Dynamic shapes, and the guards that decide when a program is compiled again."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from devgauge.suites.dynamo.compiler import Stage
from devgauge.suites.dynamo.program import Programs

programs = Programs()


def _resize(stage: Stage, compiled: Callable[..., Any], *shapes: tuple[int, ...]) -> None:
    for index, shape in enumerate(shapes, 1):
        stage.keep(
            f"in call {index}, of shape {list(shape)}, output", compiled(stage.tensor(*shape))
        )


@programs.script(smoke=True)
def dynamic_pointwise(stage: Stage) -> None:
    _resize(stage, stage.compile(lambda x: x.sin() * x, True), (5, 19), (3, 1031), (2, 7))
    stage.expect_graphs(1)


@programs.script()
def dynamic_reduction(stage: Stage) -> None:
    compiled = stage.compile(lambda x: (x - x.mean(1, keepdim=True)).softmax(1), True)
    _resize(stage, compiled, (5, 19), (3, 1031), (2, 7))


@programs.script(products=True)
def dynamic_matmul(stage: Stage) -> None:
    _resize(stage, stage.compile(lambda x: (x @ x.T).cos(), True), (5, 19), (7, 33), (2, 7))


@programs.script(products=True)
def dynamic_convolution(stage: Stage) -> None:
    compiled = stage.compile(stage.module(nn.Conv2d(4, 6, 3, 2).requires_grad_(False)), True)
    _resize(stage, compiled, (3, 4, 7, 9), (2, 4, 11, 6))


@programs.script()
def shape_arithmetic(stage: Stage) -> None:
    def program(x: Tensor) -> Any:
        rows, columns = x.shape
        ramp = torch.arange(columns, device=x.device)
        return x[:, : columns // 2] / rows, (x + ramp).reshape(columns, rows), rows * columns

    _resize(stage, stage.compile(program, True), (5, 19), (3, 8))


@programs.script()
def dynamic_concatenation(stage: Stage) -> None:
    compiled = stage.compile(lambda past, new: torch.cat([past, new * 2]), True)
    past = stage.tensor(2, 19)
    for step in range(3):
        past = compiled(past, stage.tensor(1, 19)).clone()
        stage.keep(f"after step {step}, output", past)
    stage.expect_graphs(1)


@programs.script()
def dynamic_backward(stage: Stage) -> None:
    compiled = stage.compile(lambda x, w: functional.layer_norm(x * w, x.shape[1:]), True)
    for rows, columns in ((5, 19), (3, 33)):
        inputs = stage.tensor(rows, columns, grad=True), stage.tensor(columns, grad=True)
        stage.backward(compiled(*inputs))
        stage.keep_gradients(f"the {rows} by {columns} input", inputs)


@programs.script()
def automatic_dynamic(stage: Stage) -> None:
    _resize(stage, stage.compile(lambda x: x.exp().sum(0), None), (5, 19), (7, 19), (33, 19))
    stage.expect_graphs(2)


@programs.script()
def marked_dynamic(stage: Stage) -> None:
    compiled = stage.compile(lambda x: x.cumsum(0) * 2, None)
    for rows in (5, 7):
        x = stage.tensor(rows, 19)
        if stage.compiler:
            torch._dynamo.mark_dynamic(x, 0)
        stage.keep(f"with {rows} rows, output", compiled(x))
    stage.expect_graphs(1)


@programs.script()
def sizes_zero_and_one(stage: Stage) -> None:
    _resize(stage, stage.compile(lambda x: x.cos().sum(0), True), (5, 19), (1, 19), (0, 19))
    stage.expect_graphs(3)


@programs.script()
def data_dependent_shape(stage: Stage) -> None:
    compiled = stage.compile(lambda x: (x[x > 0] * 2, (x < 0).nonzero()))
    for rows in (1, 2):
        stage.keep(f"in call {rows}, output", compiled(stage.put(stage.draw_distinct(5, 19))))


@programs.script()
def shape_guard(stage: Stage) -> None:
    _resize(stage, stage.compile(lambda x: x * x.shape[0]), (5, 19), (19, 5), (5, 19), (95,))
    stage.expect_graphs(3)


@programs.script(needs=("strides",))
def stride_guard(stage: Stage) -> None:
    compiled = stage.compile(lambda x: (x * 2).flatten())
    for layout in ("dense", "transposed", "scattered", "offset"):
        stage.keep(f"for {layout} input, output", compiled(stage.tensor(5, 19, layout=layout)))
    stage.expect_graphs(3)


@programs.script()
def dtype_guard(stage: Stage) -> None:
    compiled = stage.compile(lambda x: x * 3 - 1)
    stage.keep("for floats, output", compiled(stage.tensor(5, 19)))
    stage.keep("for integers, output", compiled(stage.integers(99, 5, 19)))
    stage.expect_graphs(2)


@programs.script()
def scalar_guard(stage: Stage) -> None:
    compiled = stage.compile(lambda x, scale, shift: x * scale + shift, None)
    for scale, shift in ((0.5, 2), (0.5009765625, 2), (-3.0, 5), (1.25, -7)):
        stage.keep(f"for {scale} and {shift}, output", compiled(stage.tensor(5, 19), scale, shift))


@programs.script()
def attribute_guard(stage: Stage) -> None:
    module = nn.LeakyReLU(0.5)
    compiled = stage.compile(module)
    for module.negative_slope in (0.5, 0.125):
        stage.keep(f"for slope {module.negative_slope}, output", compiled(stage.tensor(5, 19)))
    stage.expect_graphs(2)


@programs.script()
def grad_mode_guard(stage: Stage) -> None:
    compiled, x = stage.compile(lambda x: x.tanh()), stage.tensor(5, 19, grad=True)
    with torch.no_grad():
        stage.require("no gradient is tracked under no_grad", not compiled(x).requires_grad)
    stage.backward(compiled(x))
    stage.keep_gradients("input", x)
    stage.expect_graphs(2)


@programs.script(products=True)
def parameters_are_not_frozen(stage: Stage) -> None:
    module = stage.module(nn.Linear(19, 7))
    compiled = stage.compile(module)
    with torch.no_grad():
        for update in range(4):
            stage.keep(f"after {update} updates, output", compiled(stage.tensor(5, 19)))
            stage.fill(module)
    stage.expect_graphs(1)
