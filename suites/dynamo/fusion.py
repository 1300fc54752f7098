"""Pointwise ops, reductions and indexing, in the combinations that compilers fuse."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from devgauge._suite.operands import distinct, indices, lattice, real
from devgauge.suites.dynamo.program import Programs

programs = Programs()
X, LONG, POSITIVE = real(5, 19), real(3, 1031), real(5, 19, low=0.25, high=4)


@programs.function(X, X, smoke=True)
def pointwise_chain(x: Tensor, y: Tensor) -> Any:
    return (x * y + x).sin() - y.tanh()


@programs.function(real(3, 1, 19), real(5, 1), real())
def broadcasting(x: Tensor, y: Tensor, z: Tensor) -> Any:
    return x * y + z


@programs.function(X, real(19))
def bias_gelu(x: Tensor, bias: Tensor) -> Any:
    return functional.gelu(x + bias), functional.gelu(x, approximate="tanh")


@programs.function(POSITIVE, X)
def transcendentals(x: Tensor, y: Tensor) -> Any:
    return x.log() + y.exp(), x.rsqrt() * y.erf(), x.pow(y), torch.atan2(y, x), y.expm1() / x


@programs.function(X)
def activations(x: Tensor) -> Any:
    return x.relu() + functional.silu(x), functional.softplus(x), functional.hardswish(x)


@programs.function(lattice(5, 19), lattice(5, 19, shift=0.1875))
def selection(x: Tensor, y: Tensor) -> Any:
    return torch.where(x > y, x * 2, y), x.clamp(-1, 1), torch.maximum(x, y), x.le(y) ^ y.gt(0)


@programs.function(lattice(5, 19), training=False)
def rounding(x: Tensor) -> Any:
    return x.round(), x.floor() + x.ceil(), x.to(torch.int32), x.remainder(1.25), x.fmod(-1.25)


@programs.function(lattice(5, 19), training=False)
def special_values(x: Tensor) -> Any:
    y = x.abs().sign() / x.clamp(min=0)
    return y, y.isnan(), y.isinf(), y.nan_to_num(1, 2, 3), torch.maximum(y, x), y.amax(1)


@programs.function(X, real(5, 19, low=1, high=2), dtypes=("int32", "int64"), training=False)
def integer_arithmetic(x: Tensor, y: Tensor) -> Any:
    return x // y, x % -y, torch.div(x, y, rounding_mode="trunc"), (x << 2) ^ y, x.abs() * y


@programs.function(X, dtypes=("int64",), training=False)
def wide_integers(x: Tensor) -> Any:
    wide = x * (2**53 + 1)
    return wide + 1, wide // 3, wide.amax(1)


@programs.function(X, X, dtypes=("uint8", "int8"), training=False)
def narrow_integers(x: Tensor, y: Tensor) -> Any:
    return x & y, ~x, x.sum(1), torch.minimum(x, y)


@programs.function(X, X, dtypes=("bool",), training=False)
def logic(x: Tensor, y: Tensor) -> Any:
    return x & ~y, x + y, x.any(1), (x | y).all(0), x.sum()


@programs.function(X, indices(7, 5, 19))
def promotion(x: Tensor, counts: Tensor) -> Any:
    return x * counts + (counts > 3), counts + 2


@programs.function(X, X, dtypes=("complex64",), training=False)
def complex_arithmetic(x: Tensor, y: Tensor) -> Any:
    return x * y.conj() + x, x.abs()


@programs.function(X)
def factories(x: Tensor) -> Any:
    ramp = torch.arange(19, device=x.device, dtype=x.dtype)
    return x * ramp + torch.full_like(x, 0.75), x.new_ones(5, 19).tril() * x


@programs.function(LONG, smoke=True)
def row_sum(x: Tensor) -> Any:
    return (x * x).sum(1)


@programs.function(real(1031, 19))
def column_mean(x: Tensor) -> Any:
    return x.cos().mean(0)


@programs.function(real(2**16 + 3, low=0, high=1))
def long_reduction(x: Tensor) -> Any:
    return x.mean(), x.var()


@programs.function(real(3, 4, 7, 9))
def several_dimensions(x: Tensor) -> Any:
    return x.sum((0, 2), keepdim=True) * x, x.std((1, 3))


@programs.function(distinct(5, 19))
def extremes(x: Tensor) -> Any:
    return x.amax(0), *x.min(1), x.argmax()


@programs.function(LONG)
def softmax(x: Tensor) -> Any:
    return (x * 2).softmax(1), x.log_softmax(0), x.logsumexp(1)


@programs.function(X, X, real(19), real(19))
def residual_layer_norm(x: Tensor, residual: Tensor, weight: Tensor, bias: Tensor) -> Any:
    return functional.layer_norm(x + residual, (19,), weight, bias)


@programs.function(LONG, real(1031))
def rms_norm(x: Tensor, weight: Tensor) -> Any:
    return x * (x.square().mean(-1, keepdim=True) + 1e-5).rsqrt() * weight


@programs.function(X, indices(19, 5))
def cross_entropy(x: Tensor, labels: Tensor) -> Any:
    return functional.cross_entropy(x, labels, label_smoothing=0.125)


@programs.function(X)
def scan(x: Tensor) -> Any:
    return x.exp().cumsum(1), (x.sigmoid() + 0.5).cumprod(0)


@programs.function(distinct(5, 19))
def sorting(x: Tensor) -> Any:
    return *x.sort(1, descending=True), *(x * 2).topk(3, 0)


@programs.function(X, indices(19, 5, 7), indices(5, 11))
def gathering(x: Tensor, columns: Tensor, rows: Tensor) -> Any:
    return x.gather(1, columns) * 2, x[rows - 5].sin(), functional.embedding(rows, x)


@programs.function(X, indices(19, 5, 7), real(5, 7))
def scattering(x: Tensor, columns: Tensor, values: Tensor) -> Any:
    return x.scatter_add(1, columns, values * 2), x.index_add(1, columns[0], values)


@programs.function(X, X)
def concatenation(x: Tensor, y: Tensor) -> Any:
    joined = torch.cat([x.sin(), y * 2, x[:, :3]], 1)
    return joined + 1, torch.stack([x, y], -1).flip(0).roll(2, 1)


@programs.function(real(3, 4, 7, 9))
def padding(x: Tensor) -> Any:
    return functional.pad(x * 2, (1, 2, -1, 0), value=3), functional.pad(x, (2, 1, 1, 1), "reflect")


@programs.function(distinct(3, 4, 7, 9))
def pooling(x: Tensor) -> Any:
    return functional.max_pool2d(x, 3, 2, 1) + 1, functional.avg_pool2d(x, 2)


@programs.function(real(3, 4, 7, 9))
def overhanging_pooling(x: Tensor) -> Any:
    return functional.avg_pool2d(x, 2, ceil_mode=True)


@programs.function(real(3, 4, 7, 9))
def interpolation(x: Tensor) -> Any:
    return functional.interpolate(x, scale_factor=2, mode="bilinear")


@programs.function(real(0, 19), real(19))
def empty_operand(x: Tensor, y: Tensor) -> Any:
    return x * y, x.sum(0) + y
