"""The references of cuda.yaml, in torch's ordinary ops.

Each computes in float32 at least, as the kernels do, and gives None for a kernel's bookkeeping.
"""

from __future__ import annotations

import itertools
import math
from typing import Any

import torch
from torch import Tensor


def _widened(x: Tensor) -> Tensor:
    return x.double() if x.dtype == torch.float64 else x.float()


def _check_alike(*tensors: Tensor | None) -> None:
    if len({x.dtype for x in tensors if x is not None}) > 1:
        raise RuntimeError("the operands' dtypes differ")


def _attention(
    operands: tuple[Tensor, Tensor, Tensor],
    scale: float | None,
    bias: Tensor | None = None,
    *,
    before: int | None = None,
    after: int | None = None,
    from_the_end: bool = False,
) -> tuple[Tensor, Tensor]:
    """Of [n, heads, l, e] operands. A query sees the keys from `before` its place to `after`."""
    _check_alike(*operands, bias)
    query, key, value = map(_widened, operands)
    key, value = (x.repeat_interleave(query.shape[1] // x.shape[1], 1) for x in (key, value))
    scores = query @ key.mT * (1 / math.sqrt(query.shape[-1]) if scale is None else scale)
    if bias is not None:
        scores = scores + _widened(bias)
    queries, keys = scores.shape[-2:]
    places = torch.arange(queries) + (keys - queries if from_the_end else 0)
    distance = torch.arange(keys) - places[:, None]
    if before is not None:
        scores = scores.masked_fill(distance < -before, -math.inf)
    if after is not None:
        scores = scores.masked_fill(distance > after, -math.inf)
    return (scores.softmax(-1) @ value).to(operands[0].dtype), scores.logsumexp(-1)


def _heads_first(query: Tensor, key: Tensor, value: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    return query.transpose(1, 2), key.transpose(1, 2), value.transpose(1, 2)


def flash_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    _dropout: float,
    causal: bool,
    _debug: bool,
    *,
    scale: float | None,
) -> tuple[Any, ...]:
    results = _attention((query, key, value), scale, after=0 if causal else None, from_the_end=True)
    return *results, None, None, query.shape[2], key.shape[2], None, None, None


def flash_attention_forward(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    query_starts: Tensor | None,
    key_starts: Tensor | None,
    *rest: Any,
    **options: Any,
) -> tuple[Any, ...]:
    _max_q, _max_k, _dropout, causal, _debug = rest

    def attend(query: Tensor, key: Tensor, value: Tensor) -> tuple[Tensor, Tensor]:
        out, logsumexp = _attention(
            _heads_first(query, key, value),
            options["scale"],
            before=options["window_size_left"],
            after=0 if causal else options["window_size_right"],
            from_the_end=True,
        )
        return out.transpose(1, 2), logsumexp

    if query_starts is None or key_starts is None:
        return *attend(query, key, value), None, None, None
    spans = (itertools.pairwise(x.tolist()) for x in (query_starts, key_starts))
    parts = [
        attend(query[None, a:b], key[None, c:d], value[None, c:d])
        for (a, b), (c, d) in zip(*spans, strict=True)
    ]
    out = torch.cat([out[0] for out, _ in parts])
    return out, torch.cat([logsumexp[0] for _, logsumexp in parts], -1), None, None, None


def efficient_attention(
    query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None, *rest: Any, scale: float | None
) -> tuple[Any, ...]:
    _logsumexp, _dropout, causal, *_ = rest
    return *_attention((query, key, value), scale, bias, after=0 if causal else None), None, None


def efficient_attention_forward(
    query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None, *rest: Any, **options: Any
) -> tuple[Any, ...]:
    """Mask 1 is causal from the top left, and 2 from the bottom right."""
    *_, mask, _logsumexp = rest
    window = options["window_size"]
    out, logsumexp = _attention(
        _heads_first(query, key, value),
        options["scale"],
        bias,
        before=window - 1 if window else None,
        after=0 if mask else None,
        from_the_end=mask == 2,
    )
    return out.transpose(1, 2), logsumexp, None, None, query.shape[1], key.shape[1]


def cudnn_attention(query: Tensor, key: Tensor, *rest: Any, scale: float | None) -> tuple[Any, ...]:
    out, logsumexp, *_ = efficient_attention(query, key, *rest, scale=scale)
    return out, logsumexp, None, None, query.shape[2], key.shape[2], None, None, None


def _gates(count: int, state: Tensor, gates: Tensor, bias: Tensor | None) -> tuple[Tensor, ...]:
    _check_alike(state, gates, bias)
    if gates.shape != (state.shape[0], count * state.shape[1]):
        raise RuntimeError("the gates do not fit the state")
    return (_widened(gates) if bias is None else _widened(gates) + _widened(bias)).chunk(count, 1)


def cudnn_batch_norm(*arguments: Any) -> tuple[Any, ...]:
    return *torch.native_batch_norm(*arguments), None


def cudnn_batch_norm_backward(x: Tensor, gradient: Tensor, *rest: Any) -> Any:
    *parameters, epsilon, _reserve = rest
    backward = torch.ops.aten.native_batch_norm_backward
    return backward(gradient, x, *parameters, True, epsilon, [True] * 3)


def lstm_cell(
    inputs: Tensor,
    hidden: Tensor,
    cx: Tensor,
    input_bias: Tensor | None,
    hidden_bias: Tensor | None,
) -> tuple[Any, ...]:
    sides = _gates(4, cx, inputs, input_bias), _gates(4, cx, hidden, hidden_bias)
    admit, forget, cell, emit = (a + b for a, b in zip(*sides, strict=True))
    cy = forget.sigmoid() * _widened(cx) + admit.sigmoid() * cell.tanh()
    return (emit.sigmoid() * cy.tanh()).to(cx.dtype), cy.to(cx.dtype), None


def gru_cell(
    inputs: Tensor,
    hidden: Tensor,
    hx: Tensor,
    input_bias: Tensor | None,
    hidden_bias: Tensor | None,
) -> tuple[Any, ...]:
    a, b = _gates(3, hx, inputs, input_bias), _gates(3, hx, hidden, hidden_bias)
    reset, keep = (a[0] + b[0]).sigmoid(), (a[1] + b[1]).sigmoid()
    new = (a[2] + reset * b[2]).tanh()
    return (new + keep * (_widened(hx) - new)).to(hx.dtype), None


def cudnn_rnn(
    x: Tensor,
    weights: list[Tensor],
    per_layer: int,
    _buffer: Tensor | None,
    hx: Tensor,
    cx: Tensor | None,
    *rest: Any,
) -> tuple[Any, ...]:
    mode, hidden, projection, layers, batch_first, dropout, train, bidirectional, *_ = rest
    _check_alike(x, hx, cx, *weights)
    layer: Any = (torch.rnn_relu, torch.rnn_tanh, torch.lstm, torch.gru)[mode]
    state = _widened(hx) if cx is None else (_widened(hx), _widened(cx))
    settings = per_layer > 3, layers, dropout, train, bidirectional, batch_first
    # Autocast passes each weight as one column of cuDNN's buffer.
    rows = (1, 1, 4, 3)[mode] * hidden
    shapes = [(rows, -1)] * 2 + [(rows,)] * 2 * (per_layer > 3) + [(projection, -1)]
    shaped = [_widened(each).reshape(shapes[i % per_layer]) for i, each in enumerate(weights)]
    results = layer(_widened(x), state, shaped, *settings)
    return (*(each.to(x.dtype) for each in results), None, None, None)[:5]


def scaled_grouped_mm(
    a: Tensor, b: Tensor, scale_a: Tensor, scale_b: Tensor, ends: Tensor | None, *rest: Any
) -> Tensor:
    _bias, _scale_result, dtype, _fast = rest
    left, right = a.double() * scale_a[..., None], b.double() * scale_b[:, None]
    if ends is None:
        return (left @ right).to(dtype)
    groups = left.tensor_split(ends[:-1].tolist())
    return torch.cat([x @ y for x, y in zip(groups, right, strict=True)]).to(dtype)


def int4_mm(x: Tensor, packed: Tensor, group: int, scales_and_zeros: Tensor) -> Tensor:
    """A word of `packed` holds what one of a warp's 32 lanes needs of two tiles."""
    _check_alike(x, scales_and_zeros)
    if packed.dtype != torch.int32:
        raise RuntimeError("the weights are packed in int32")
    tiles, spans, _, pairs = packed.shape
    nibbles = (packed[..., None] >> torch.arange(0, 32, 4)) & 15
    # A lane is a row and a pair of columns. A nibble is a column of that pair, and an eighth.
    parts = nibbles.reshape(tiles, spans, 8, 4, pairs, 2, 4).permute(0, 2, 1, 4, 6, 3, 5)
    whole = parts.reshape(8 * tiles, -1) - 8
    scale, zero = _widened(scales_and_zeros).repeat_interleave(group, 0).unbind(-1)
    return (_widened(x) @ (whole.T * scale + zero)).to(x.dtype)
