"""Programs at real sizes, where a compiler splits, tiles or loops what is one block when small."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from devgauge._suite.operands import distinct, indices, real
from devgauge.suites.dynamo.compiler import Stage
from devgauge.suites.dynamo.program import Programs

programs = Programs()
LONG = 2**16 + 67  # past the limit of a launch grid's later dimensions, and odd


@programs.function(real(3, 40, 67), real(40, 1), real(3, 1, 67))
def broadcast_reductions(x: Tensor, y: Tensor, z: Tensor) -> Any:
    return (x * y).sum((1, 2)), (y * z).sum(), (x + z).mean((0, 1)), (y - z).square().sum((0, 2))


@programs.function(real(4, 9, 33, 37))
def several_long_dimensions(x: Tensor) -> Any:
    return x.sum((0, 2, 3)), *torch.var_mean(x, (2, 3)), x.abs().mean((1, 3)), x.std((1, 2, 3))


@programs.function(real(LONG, 3), real(1091, 33))
def many_short_rows(x: Tensor, y: Tensor) -> Any:
    return x.sum(1), x.softmax(1), x.cumsum(1), functional.layer_norm(y, (33,)), y.logsumexp(1)


@programs.function(real(2, LONG), real(5, 4163))
def wide_rows(x: Tensor, y: Tensor) -> Any:
    return [(z.softmax(1), z.log_softmax(1), *torch.var_mean(z, 1), z.norm(dim=1)) for z in (x, y)]


@programs.function(real(LONG, 3), real(1091, 67))
def long_columns(x: Tensor, y: Tensor) -> Any:
    return x.sum(0), x.var(0), y.softmax(0), (y * y.mean(0)).sum(0)


@programs.function(real(LONG, low=0, high=1), real(3, 4163), real(1091, 5), training=False)
def long_scans(x: Tensor, y: Tensor, z: Tensor) -> Any:
    return (x / 64).cumsum(0), y.cumsum(1), z.cumsum(0), y.cummax(1).values


@programs.function(distinct(3, LONG), distinct(1091, 67), training=False)
def long_extremes(x: Tensor, y: Tensor) -> Any:
    """The extremes of `x` lie near its end, which a loop that stops early does not reach."""
    late = torch.arange(LONG, device=x.device) >= LONG - 300
    x = torch.where(late, x * 2, x)
    return (
        x.amax(1),
        x.argmax(1),
        x.argmin(),
        *y.max(0),
        (x > 2).any(1),
        (x < 2).all(),
    )


@programs.function(distinct(1091, 67), training=False)
def transposed_argmin(x: Tensor) -> Any:
    return (x.T * 2).argmin()


@programs.function(real(3, LONG), real(1091, 67), dtypes=("int32", "int8"), training=False)
def long_integer_reductions(x: Tensor, y: Tensor) -> Any:
    return x.sum(1), x.cumsum(1), (x > 0).sum(), y.sum(0), y.amin(0), (y != 0).all(0)


@programs.function(distinct(67, 256), real(3, 1091), training=False)
def long_sorts(x: Tensor, y: Tensor) -> Any:
    return *x.sort(1), *y.sort(dim=1, stable=True, descending=True), y.topk(50).values


@programs.function(real(33, 1024), real(1024), real(2, 3, 4096), real(4096))
def model_width_norms(x: Tensor, w: Tensor, y: Tensor, v: Tensor) -> Any:
    norms = torch.rms_norm, torch.layer_norm
    operands = (x, w), (x[0], w), (y, v)
    return [norm(z, weight.shape, weight, eps=1e-5) for norm in norms for z, weight in operands]


@programs.function(real(4, 16, 33, 35), real(4, 16, 33, 35, layout="channels_last"), real(16))
def image_norms(x: Tensor, y: Tensor, w: Tensor) -> Any:
    return [
        (functional.group_norm(z, 4, w, w), functional.batch_norm(z, None, None, w, w, True))
        for z in (x, y)
    ]


@programs.function(real(5, 32003), indices(32003, 5))
def vocabulary_loss(x: Tensor, labels: Tensor) -> Any:
    return functional.cross_entropy(x, labels)


@programs.function(real(17, 1, 129), real(65, 1), real(1091, 1), real(129))
def large_broadcasts(x: Tensor, y: Tensor, column: Tensor, row: Tensor) -> Any:
    return x * y + row, torch.where(column > 0, row, column * row)


@programs.function(real(259, 387), real(387, 259), real(3, LONG), training=False)
def large_transposes(x: Tensor, y: Tensor, z: Tensor) -> Any:
    return x + y.T, (x * y.T).sum(1), z.T.contiguous(), torch.cat([x, y.T * 2], 1)


@programs.function(real(259, 64), indices(259, 1091), real(1091, 64))
def large_indexing(table: Tensor, rows: Tensor, values: Tensor) -> Any:
    return (functional.embedding(rows, table) * values).sum(1), table.index_add(0, rows, values)


@programs.script()
def dynamic_row_lengths(stage: Stage) -> None:
    """The kernel is chosen for the first shape, and has to serve the others."""
    compiled = stage.compile(lambda x: (x.sum(1), x.var(1), x.softmax(1), x.amax(0)), True)
    for shape in (2, LONG), (LONG, 3), (5, 1024), (7, 19):
        stage.keep(f"for the shape {list(shape)}, output", compiled(stage.tensor(*shape)))
