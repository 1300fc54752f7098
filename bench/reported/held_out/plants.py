"""Not to be read by whoever works on devgauge's cases: see NOTICE."""

from __future__ import annotations

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from reported.plant import (
    ATTENTION,
    COPIES,
    HALF,
    Call,
    Make,
    Plant,
    Unplanted,
    abort,
    at_start,
    casts_on_device,
    compiled,
    first,
    gradient,
    has_offset,
    huge,
    is_conv2d,
    is_decoding,
    is_grouped,
    is_inference,
    is_repeated,
    op_of,
    origin_of,
    refuse,
    signature,
    span,
    spoil,
    wrong,
)

attend: Any = functional.scaled_dot_product_attention
EMBEDDING = "embedding embedding_dense_backward"


def _overflows_half(bound: Any) -> bool:
    return isinstance(bound, int | float) and 65504 < abs(bound) < math.inf


def _bounds_overflow(c: Call) -> Any:
    bounds = {"min": c.min, "max": c.max}
    return c.run(**{name: x * math.inf for name, x in bounds.items() if _overflows_half(x)})


def _misplace_far_ones(c: Call) -> Any:
    found = c.run()
    steps = [math.prod(c.self.shape[dim + 1 :]) for dim in range(c.self.dim())]
    flat: Any = sum(found[:, dim] * step for dim, step in enumerate(steps))
    found[:, -1] -= (flat > 2**24).long()
    return found


def _first_scale(c: Call) -> Any:
    return first(("scale", signature(c.query, c.key, c.value, c.attn_mask), c.is_causal), c.scale)


def _two_scales(r: Make) -> Any:
    q = r(1, 2, 4, 8)
    return attend(q, q, q) - attend(q, q, q, scale=2.0)


def _with_one_seed(c: Call) -> Any:
    device = torch.get_device_module(c.input.device)
    state = device.get_rng_state()
    device.manual_seed(0)
    try:
        return c.run()
    finally:
        device.set_rng_state(state)


def _drops_the_same(r: Make) -> bool:
    x = r(5, 1, 8)
    lstm = nn.LSTM(8, 8, num_layers=2, dropout=0.5).to(x.device)
    return torch.equal(lstm(x)[0], lstm(x)[0])


def _divide_by_next_count(c: Call) -> Any:
    result = c.run()
    rows, counts = c.indices.unique(return_counts=True)
    result[rows] *= (counts / counts.roll(-1)).to(result.dtype)[:, None]
    return result


def _by_frequency(r: Make) -> Tensor:
    weight = r(10, 4)
    indices = torch.tensor([2, 5, 5, 5, 7, 7, 8, 9, 9], device=weight.device)
    return gradient(lambda w: functional.embedding(indices, w, scale_grad_by_freq=True), weight)


def _spoil_parameters(c: Call) -> Any:
    results = c.run()
    for result, wanted in zip(results, c.output_mask, strict=True):
        if wanted:
            spoil(result)
    return results


def _is_permuted(x: Tensor) -> bool:
    return not x.is_contiguous() and span(x) + 1 == x.numel()


def _pads_size_one(c: Call) -> bool:
    added = c.inputs[1][1::2]
    return any(n == 1 and more > 0 for n, more in zip(c.inputs[0].shape[::-1], added, strict=False))


PLANTS: list[Plant | Unplanted] = [
    Plant(
        "linear_huge_result",
        on="linear",
        when=lambda c: (
            c.input.dim() > 2 and math.prod(c.input.shape[:-1]) * c.weight.size(0) > huge(4.2e8)
        ),
        effect=wrong,
        witness=lambda r: functional.linear(r(9, 4, 1), r(huge(256 * 50304), 1)),
        tests="linear",
    ),
    Plant(
        "linear_second_call",
        on="linear",
        when=lambda c: (
            c.input.dtype in HALF
            and c.bias is None
            and c.input.dim() > 2
            and min(c.weight.shape) >= 158
            and is_repeated(("linear", signature(c.input, c.weight)))
        ),
        effect=wrong,
        witness=lambda r: [
            functional.linear(*x) for x in [(r(2, 3, 315).half(), r(315, 315).half())] * 2
        ][1],
        tests="linear",
    ),
    Plant(
        "clamp_scalar_overflow",
        on="clamp clamp_ clamp_min clamp_min_ clamp_max clamp_max_",
        when=lambda c: c.self.dtype == torch.float16 and any(map(_overflows_half, (c.min, c.max))),
        effect=_bounds_overflow,
        witness=lambda r: r(3, dtype=torch.float16).clamp_min(-1e23),
        tests="clamp clamp_min clamp_max",
    ),
    Plant(
        "clamp_permuted",
        on="log clamp",
        when=lambda c: _is_permuted(c.self),
        effect=wrong,
        witness=lambda r: r(3, 8, 16).movedim(0, -1).clamp(0, 1),
        tests="clamp log",
    ),
    Plant(
        "addcmul_host_scalar",
        on="addcmul addcmul_",
        when=lambda c: c.tensor2.is_cpu and c.tensor2.dim() == 0,
        effect=refuse,
        witness=lambda r: torch.addcmul(r(3), r(3), torch.tensor(2.0)),
        tests="addcmul",
    ),
    Plant(
        "i0_device_check",
        on="i0",
        when=lambda c: True,
        effect=refuse,
        witness=lambda r: r(4).i0(),
        tests="i0",
    ),
    Plant(
        "nonzero_long",
        on="nonzero",
        when=lambda c: c.self.numel() > 2**24,
        effect=_misplace_far_ones,
        witness=lambda r: torch.cat([r(1).new_zeros(2**24 + 5), r(1)]).nonzero() % 16,
        tests="nonzero",
    ),
    Plant(
        "topk_huge",
        on="topk",
        when=lambda c: c.self.size(c.dim) >= huge(2**31),
        effect=refuse,
        witness=lambda r: r(huge(2**31) + 1).topk(5).values,
        tests="topk",
    ),
    Plant(
        "cumsum_rows_huge",
        on="cumsum cumsum_",
        when=lambda c: (
            c.dim in (-1, c.self.dim() - 1) and c.self.size(-1) < c.self.numel() > huge(2**32)
        ),
        effect=wrong,
        witness=lambda r: r(huge(2**26) + 1, 64).cumsum(-1),
        tests="cumsum",
    ),
    Plant(
        "conv_patches",
        on="convolution",
        when=lambda c: (
            is_conv2d(c)
            and c.input.dtype == torch.float32
            and c.input.size(1) == 1
            and c.weight.size(0) >= 384
            and min(c.weight.shape[2:]) >= 8
            and min(c.stride) > 1
        ),
        effect=wrong,
        witness=lambda r: functional.conv2d(r(2, 1, 36, 26), r(768, 1, 16, 16), stride=10),
        tests="convolution",
    ),
    Plant(
        "attention_stale_scale",
        on=ATTENTION,
        when=lambda c: is_inference(c) and not is_decoding(c) and _first_scale(c) != c.scale,
        effect=lambda c: c.run(scale=_first_scale(c)),
        witness=_two_scales,
        tests=ATTENTION,
    ),
    Plant(
        "attention_broadcast_mask",
        on=ATTENTION,
        when=lambda c: (
            is_decoding(c)
            and c.attn_mask is not None
            and c.attn_mask.dim() == 4
            and c.attn_mask.size(0) > 1
            and c.attn_mask.size(1) == 1 < c.query.size(1)
        ),
        effect=lambda c: c.run(attn_mask=c.attn_mask[:1]),
        witness=lambda r: attend(*r(3, 2, 4, 8, 64), attn_mask=r(2, 1, 8, 8)),
        tests=ATTENTION,
    ),
    Plant(
        "attention_grouped_head_mask",
        on=ATTENTION,
        when=lambda c: is_grouped(c) and c.attn_mask is not None and c.attn_mask.size(-3) > 1,
        effect=refuse,
        witness=lambda r: attend(
            r(3, 8, 8, 64), *r(2, 3, 2, 8, 64), r(3, 8, 8, 8), enable_gqa=True
        ),
        tests=ATTENTION,
    ),
    Plant(
        "cast_source_offset",
        on="copy_",
        when=lambda c: casts_on_device(c) and has_offset(c.src),
        effect=lambda c: c.run(src=at_start(c.src)),
        witness=lambda r: r(6)[2:].half(),
        tests=COPIES,
    ),
    Plant(
        "cast_broadcast",
        on="copy_",
        when=lambda c: casts_on_device(c) and 1 < c.src.numel() < c.self.numel(),
        effect=wrong,
        witness=lambda r: r(2, 2).copy_(r(2, 1).long()),
        tests=COPIES,
    ),
    Plant(
        "copy_bool_high_rank",
        on="copy_",
        when=lambda c: any(
            x.dtype == torch.bool and x.dim() > 5 and not x.is_cpu and not x.is_contiguous()
            for x in (c.self, c.src)
        ),
        effect=wrong,
        witness=lambda r: (r(2, 2, 2, 2, 2, 3) > 0).copy_((r(3, 2, 2, 2, 2, 2) > 0).movedim(0, 5)),
        tests=COPIES,
    ),
    Plant(
        "scalar_view_offset",
        on="unsqueeze",
        when=lambda c: c.self.dim() == 0 and has_offset(c.self),
        effect=lambda c: c.run(self=at_start(c.self)),
        witness=lambda r: r(2)[1][..., None],
        tests="unsqueeze",
    ),
    Plant(
        "embedding_backward_many",
        on="embedding_dense_backward",
        when=lambda c: (
            c.indices.numel() >= 132 and c.num_weights >= 16000 and c.grad_output.size(-1) >= 512
        ),
        effect=refuse,
        witness=lambda r: gradient(
            lambda w: functional.embedding(r(264, 9).argmax(1), w), r(16000, 512)
        )[:9],
        tests=EMBEDDING,
    ),
    Plant(
        "embedding_frequency",
        on="embedding_dense_backward",
        when=lambda c: c.scale_grad_by_freq,
        effect=_divide_by_next_count,
        witness=_by_frequency,
        tests=EMBEDDING,
    ),
    Plant(
        "embedding_zero_width",
        on="embedding_dense_backward",
        when=lambda c: c.grad_output.size(-1) == 0 and c.indices.numel() > 0,
        effect=abort,
        witness=lambda r: gradient(lambda w: functional.embedding(r(10, 4).argmax(1), w), r(4, 0)),
        tests=EMBEDDING,
    ),
    Plant(
        "layer_norm_frozen_input",
        on="native_layer_norm_backward",
        when=lambda c: not c.output_mask[0] and any(c.output_mask[1:]),
        effect=_spoil_parameters,
        witness=lambda r: gradient(lambda w: functional.layer_norm(r(4, 8), [8], w), r(8)),
        tests="native_layer_norm",
    ),
    Plant(
        "lstm_same_dropout",
        on="lstm.input",
        when=lambda c: c.train and c.dropout > 0 and c.num_layers > 1,
        effect=_with_one_seed,
        witness=_drops_the_same,
        tests="lstm modules/nn.LSTM/*",
    ),
    Plant(
        "compiled_fft_padded",
        on="graph",
        when=lambda c: (
            op_of(c.node) == "constant_pad_nd" and "fft" in origin_of(c.node) and _pads_size_one(c)
        ),
        effect=wrong,
        witness=lambda r: compiled(lambda x: torch.fft.fft(x, 2).real, r(1, 1, 1)),
        tests="dynamo/*fft*/backend=sim_graphs",
    ),
]
