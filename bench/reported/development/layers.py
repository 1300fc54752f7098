"""Convolution, pooling, normalisation, losses and recurrent layers."""

from __future__ import annotations

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from reported.plant import (
    Call,
    Make,
    Plant,
    abort,
    at_start,
    first,
    gradient,
    has_offset,
    is_conv2d,
    refuse,
    signature,
    wrong,
    zeros,
)


def _half_backward(r: Make) -> Tensor:
    shapes = (1, 256, 49, 49), (1, 128, 98, 98), (256, 128, 3, 3)
    operands = [r(*shape, dtype=torch.float16) for shape in shapes]
    options = [256], [2, 2], [1, 1], [1, 1], False, [0, 0], 1, [False, False, True]
    bias: Tensor = torch.ops.aten.convolution_backward(*operands, *options)[2]
    return bias


def _first_mode(c: Call) -> Any:
    return first(("lstm", signature(c.input, *c.params), c.dropout, c.batch_first), c.train)


def _train_then_evaluate(r: Make) -> Any:
    x = r(5, 3, 8)
    lstm = nn.LSTM(8, 8, num_layers=2, dropout=0.9).to(x.device)
    lstm(x)
    return lstm.eval()(x)[0]


def _packed(r: Make) -> Any:
    x = r(5, 2, 8)
    return nn.LSTM(8, 4).to(x.device)(nn.utils.rnn.pack_padded_sequence(x, [5, 3]))[0].data


PLANTS = [
    Plant(
        "conv_unequal_strides",
        on="convolution",
        when=lambda c: is_conv2d(c) and len(set(c.stride)) > 1,
        effect=wrong,
        witness=lambda r: functional.conv2d(r(1, 1, 3, 6), r(1, 1, 3, 3), stride=(1, 2)),
        tests="convolution",
    ),
    Plant(
        "conv_pointwise_strided",
        on="convolution",
        when=lambda c: is_conv2d(c) and c.weight.shape[2:] == (1, 1) and max(c.stride) > 1,
        effect=wrong,
        witness=lambda r: functional.conv2d(r(1, 64, 8, 8), r(128, 64, 1, 1), stride=2),
        tests="convolution",
    ),
    Plant(
        "conv_large_image",
        on="convolution",
        when=lambda c: (
            is_conv2d(c)
            and min(c.weight.shape[2:]) >= 6
            and min(c.stride) > 1
            and min(c.padding) > 0
            and math.prod(c.input.shape[2:]) >= 3200**2 // 2
        ),
        effect=abort,
        witness=lambda r: functional.conv2d(r(1, 1, 2300, 2300), r(1, 1, 7, 7), None, 4, 3),
        tests="convolution",
    ),
    Plant(
        "conv_backward_half",
        on="convolution_backward",
        when=lambda c: (
            is_conv2d(c)
            and c.input.dtype == torch.float16
            and c.weight.shape[2:] == (3, 3)
            and set(c.stride) == {2}
            and min(c.weight.shape[:2]) >= 128
            and min(c.input.shape[2:]) >= 98
        ),
        effect=abort,
        witness=_half_backward,
        tests="convolution",
    ),
    Plant(
        "adaptive_pool_uneven",
        on="_adaptive_avg_pool3d adaptive_avg_pool3d.out",
        when=lambda c: any(
            m and n % m for n, m in zip(c.self.shape[-3:], c.output_size, strict=True)
        ),
        effect=wrong,
        witness=lambda r: functional.adaptive_avg_pool3d(r(1, 2, 5, 6, 7), 3),
        tests="_adaptive_avg_pool3d adaptive_avg_pool3d",
    ),
    Plant(
        "max_pool_unbatched",
        on="max_pool2d_with_indices",
        when=lambda c: c.self.dim() == 3,
        effect=refuse,
        witness=lambda r: functional.max_pool2d(r(1, 84, 84), 3),
        tests="max_pool2d_with_indices",
    ),
    Plant(
        "batch_norm_offset",
        on="native_batch_norm _native_batch_norm_legit",
        when=lambda c: has_offset(c.input),
        effect=lambda c: c.run(input=at_start(c.input)),
        witness=lambda r: functional.batch_norm(r(8, 3, 4, 4)[4:], r(3), r(3).exp()),
        tests="batch_norm native_batch_norm _native_batch_norm_legit",
    ),
    Plant(
        "nll_loss_unreduced",
        on="nll_loss_backward",
        when=lambda c: c.reduction == 0,
        effect=zeros,
        witness=lambda r: gradient(
            lambda x: functional.cross_entropy(x, r(4, 5).argmax(1), reduction="none"), r(4, 5)
        ),
        tests="nll_loss nll_loss_forward",
    ),
    Plant(
        "lstm_stale_mode",
        on="lstm.input",
        when=lambda c: c.dropout > 0 and c.num_layers > 1 and _first_mode(c) != c.train,
        effect=lambda c: c.run(train=not c.train),
        witness=_train_then_evaluate,
        tests="lstm modules/nn.LSTM/*",
    ),
    Plant(
        "lstm_bidirectional",
        on="lstm.input",
        when=lambda c: c.bidirectional,
        effect=wrong,
        witness=lambda r: nn.LSTM(2, 2, bidirectional=True).to(r().device)(r(3, 1, 2))[0],
        tests="lstm modules/nn.LSTM/*",
    ),
    Plant(
        "lstm_packed",
        on="lstm.data",
        when=lambda c: True,
        effect=abort,
        witness=_packed,
        tests="lstm modules/nn.LSTM/*",
    ),
]
