"""Matrix products, convolutions and attention, with the neighbours that compilers fold in."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from devgauge._suite.operands import Operand, given, real
from devgauge.suites.dynamo.compiler import Stage
from devgauge.suites.dynamo.program import Programs

programs = Programs(products=True)
IMAGE, HEADS = real(3, 4, 7, 9), real(3, 2, 5, 16, low=-1, high=1)


def weight(*shape: int) -> Operand:
    return real(*shape, low=-0.5, high=0.5)


@programs.function(real(5, 19), weight(19, 7), smoke=True)
def matmul(x: Tensor, w: Tensor) -> Any:
    return x @ w


@programs.function(real(33, 67), weight(19, 67), real(19))
def linear_epilogue(x: Tensor, w: Tensor, bias: Tensor) -> Any:
    return functional.silu(functional.linear(x, w, bias))


@programs.function(real(7), real(5, 19), weight(19, 7))
def scaled_addmm(bias: Tensor, x: Tensor, w: Tensor) -> Any:
    return torch.addmm(bias, x, w, beta=0.5, alpha=-2).cos()


@programs.function(real(5, 19), weight(19, 7), real(5, 19), weight(19, 7))
def sum_of_products(a: Tensor, b: Tensor, c: Tensor, d: Tensor) -> Any:
    return a @ b + c @ d


@programs.function(real(3, 5, 19), weight(2, 1, 7, 19))
def batched_matmul(x: Tensor, w: Tensor) -> Any:
    return x @ w.mT / 4


@programs.function(real(5, 19), real(19))
def vector_products(x: Tensor, v: Tensor) -> Any:
    return x @ v, v @ v, torch.outer(v, x[0])


@programs.function(real(3, 5, 7), weight(3, 7, 4))
def einsum(x: Tensor, w: Tensor) -> Any:
    return torch.einsum("bij,bjk->kb", x, w)


@programs.function(real(3, 4, 11), weight(4, 1, 3))
def depthwise_convolution(x: Tensor, w: Tensor) -> Any:
    return functional.conv1d(x, w, padding=2, dilation=2, groups=4).tanh()


@programs.function(IMAGE, weight(6, 4, 3, 3), real(6))
def convolution(x: Tensor, w: Tensor, bias: Tensor) -> Any:
    return functional.silu(functional.conv2d(x, w, bias, stride=2, padding=1))


@programs.function(real(3, 4, 7, 9, layout="channels_last"), weight(6, 4, 1, 1))
def channels_last_convolution(x: Tensor, w: Tensor) -> Any:
    return functional.conv2d(x * 2, w).flatten(1)


@programs.function(IMAGE, weight(4, 3, 2, 2))
def transposed_convolution(x: Tensor, w: Tensor) -> Any:
    return functional.conv_transpose2d(x, w, stride=2, groups=2) + 1


@programs.function(real(2, 4, 5, 6, 7), weight(6, 4, 3, 3, 3))
def volume_convolution(x: Tensor, w: Tensor) -> Any:
    return functional.conv3d(x, w).mean((2, 3, 4))


@programs.function(HEADS, HEADS, HEADS)
def written_out_attention(query: Tensor, key: Tensor, value: Tensor) -> Any:
    return torch.matmul(query, key.transpose(-2, -1)).div(4.0).softmax(dim=-1).matmul(value)


@programs.function(HEADS, HEADS, HEADS)
def causal_attention(query: Tensor, key: Tensor, value: Tensor) -> Any:
    return functional.scaled_dot_product_attention(query, key, value, is_causal=True)


@programs.function(HEADS, HEADS, HEADS, given(torch.ones(5, 5, dtype=torch.bool).triu(-1)))
def masked_attention(query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Any:
    return functional.scaled_dot_product_attention(query, key, value, mask, scale=0.5)


@programs.function(real(3, 4, 5, 16, low=-1, high=1), HEADS, HEADS)
def grouped_query_attention(query: Tensor, key: Tensor, value: Tensor) -> Any:
    return functional.scaled_dot_product_attention(query, key, value, enable_gqa=True)


def _autocast(x: Tensor, w: Tensor, dtype: torch.dtype) -> Any:
    with torch.autocast(x.device.type, dtype):
        low = x @ w
        with torch.autocast(x.device.type, enabled=False):
            return low, low.to(x.dtype) @ w.T


AUTOCAST: dict[str, Any] = {"dtypes": ("float32",), "needs": ("autocast",)}


@programs.function(real(5, 19), weight(19, 7), precision="bfloat16", **AUTOCAST)
def autocast_bfloat16(x: Tensor, w: Tensor) -> Any:
    return _autocast(x, w, torch.bfloat16)


@programs.function(real(5, 19), weight(19, 7), precision="float16", **AUTOCAST)
def autocast_float16(x: Tensor, w: Tensor) -> Any:
    return _autocast(x, w, torch.float16)


@programs.script(precision="bfloat16", **AUTOCAST)
def autocast_is_guarded(stage: Stage) -> None:
    compiled = stage.compile(lambda x, w: functional.conv2d(x, w) * 2)
    x, w = stage.tensor(3, 4, 7, 9), stage.tensor(6, 4, 3, 3)
    for enabled in (False, True):
        with torch.autocast(stage.device.type, torch.bfloat16, enabled):
            stage.keep(f"with autocast {'on' if enabled else 'off'}, output", compiled(x, w))
    stage.expect_graphs(2)
