"""The table of layers.

Where a gradient passes through a computed value, the activation is smooth: at a corner, a sound
device may round to either side.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import rnn

from devgauge._suite.case import FLOATS, WIDE_FLOATS
from devgauge._suite.operands import distinct, given, indices, real
from devgauge.suites.modules.row import Row, row

SHAPES = {1: (3, 4, 11), 2: (3, 4, 7, 9), 3: (2, 4, 5, 6, 7)}
WITH_COMPLEX = (*FLOATS, "complex64")


def rows() -> Iterator[Row]:
    yield from _activations()
    yield from _linear()
    yield from _shapes()
    yield from _embeddings()
    yield from _normalisations()
    yield from _resampling()
    yield from (each.having(products=True) for each in (*_recurrent(), *_attention()))
    for dims in SHAPES:
        yield from _convolutions(dims)
        yield from _pools(dims)
        yield from _batch_normalisations(dims)
        yield from _pads(dims)


def _activations() -> Iterator[Row]:
    x = real(*SHAPES[2], low=-7, high=7)
    names = """CELU ELU GELU Hardshrink Hardsigmoid Hardswish Hardtanh LeakyReLU LogSigmoid Mish
        PReLU ReLU ReLU6 SELU SiLU Sigmoid Softmax2d Softplus Softshrink Softsign Tanh Tanhshrink"""
    for name in names.split():
        yield row(name).on(x)
    for name in ("ELU", "Hardswish", "Hardtanh", "LeakyReLU", "Mish", "ReLU", "SiLU"):
        in_place = row(name).but("inplace", inplace=True).on(x)
        yield in_place.having(call=lambda module, x: module(x.clone()))
    for name in ("Softmax", "Softmin", "LogSoftmax"):
        yield row(name, -1).on(x)
        yield row(name).but("inner_dim", 1).on(x)
        yield row(name).but("long", -1).on(real(3, 1031))
    yield row("CELU").but("alpha", 0.7).on(x)
    yield row("ELU").but("alpha", 1.7).on(x)
    yield row("GELU").but("tanh", "tanh").on(x)
    yield row("GLU", 1).on(x)
    yield row("Hardtanh").but("limits", -0.5, 2.5).on(x)
    yield row("LeakyReLU").but("slope", 0.3).on(x)
    yield row("PReLU").but("channels", 4).on(x)
    yield row("Softplus").but("threshold", 2, 3).on(x)
    yield row("Softshrink").but("lambda", 1.5).on(x)
    yield row("Threshold", 0.5, -3.0).on(x)


def _linear() -> Iterator[Row]:
    linear = row("Linear", 19, 7).having(products=True, dtypes=WITH_COMPLEX)
    yield linear.on(real(5, 19))
    yield linear.but("no_bias", bias=False).on(real(3, 5, 19))
    yield linear.but("unbatched").on(real(19))
    yield linear.but("empty").on(real(0, 19))
    yield linear.but("wide", 1031, 67).on(real(33, 1031))
    yield row("LazyLinear", 7).on(real(5, 19)).having(products=True)
    yield row("Bilinear", 5, 6, 7).on(real(3, 5), real(3, 6)).having(products=True)
    yield row("CosineSimilarity").on(real(5, 19), real(5, 19))
    yield row("PairwiseDistance").on(real(5, 19), real(5, 19))
    yield row("PairwiseDistance").but("p3", 3, keepdim=True).on(real(5, 19), real(5, 19))


def _shapes() -> Iterator[Row]:
    x = real(*SHAPES[2])
    for each in (
        row("Identity").on(x),
        row("Flatten").on(x),
        row("Unflatten", 1, (2, 2)).on(x),
        row("ChannelShuffle", 2).on(x),
        row("PixelShuffle", 2).on(x),
        row("PixelUnshuffle", 2).on(real(3, 4, 6, 8)),
        row("Unfold", (2, 3), dilation=(2, 1), padding=1, stride=2).on(x),
    ):
        yield each.having(exact=True)
    yield row("Fold", (4, 5), (2, 2)).on(real(3, 8, 12))


def _embeddings() -> Iterator[Row]:
    embedding = row("Embedding", 11, 19).on(indices(11, 5, 7))
    yield embedding.having(exact=True)
    yield embedding.but("padding", padding_idx=3).having(exact=True)
    yield embedding.but("max_norm", max_norm=1.0)
    yield embedding.but("by_frequency", scale_grad_by_freq=True)
    yield embedding.but("many").on(indices(11, 3, 1031)).having(dtypes=WIDE_FLOATS)
    bag = row("EmbeddingBag", 11, 19).on(indices(11, 5, 7))
    ragged = (indices(11, 19), given(torch.tensor([0, 3, 3, 12])))
    yield bag
    yield bag.but("max", mode="max").having(backward=False)
    yield bag.but("offsets", padding_idx=3).on(*ragged)
    yield bag.but("weighted", mode="sum").on(*ragged, real(19)).having(dtypes=WIDE_FLOATS)


def _normalisations() -> Iterator[Row]:
    x = real(*SHAPES[2])
    for name in ("LayerNorm", "RMSNorm"):
        norm = row(name, 9, eps=1e-5).on(x)
        yield norm
        yield norm.but("two_dims", (7, 9), eps=0.25, elementwise_affine=False)
        yield norm.but("long", 1031).on(real(3, 1031))
    yield row("LayerNorm", 9).but("no_bias", bias=False).on(x)
    yield row("GroupNorm", 2, 4).on(x)
    yield row("GroupNorm").but("not_affine", 4, 4, eps=0.25, affine=False).on(x)
    yield row("LocalResponseNorm", 3, alpha=0.5).on(real(*SHAPES[1]))
    yield row("CrossMapLRN2d", 3, alpha=0.5).on(x).having(dtypes=WIDE_FLOATS)


def _batch_normalisations(dims: int) -> Iterator[Row]:
    x = real(*SHAPES[dims], low=-1, high=3)
    batch = row(f"BatchNorm{dims}d", 4).on(x)
    yield batch
    yield batch.but("cumulative", momentum=None, eps=0.25, affine=False)
    yield batch.but("untracked", track_running_stats=False)
    instance = row(f"InstanceNorm{dims}d", 4).on(x)
    yield instance
    yield instance.but("tracked", affine=True, track_running_stats=True, momentum=0.5)
    yield row(f"LazyBatchNorm{dims}d").on(x)
    yield row(f"LazyInstanceNorm{dims}d").on(x)
    if dims == 1:
        yield batch.but("flat").on(real(33, 4))


def _convolutions(dims: int) -> Iterator[Row]:
    x = real(*SHAPES[dims])
    plain = row(f"Conv{dims}d", 4, 6, 3).on(x).having(products=True)
    yield plain.having(dtypes=WITH_COMPLEX)
    yield plain.but("stride", stride=2, padding=1, bias=False)
    yield plain.but("dilation", dilation=2, padding=2)
    yield plain.but("groups", groups=2)
    yield plain.but("depthwise", 4, 8, 3, groups=4, padding=1)
    yield plain.but("pointwise", 4, 6, 1)
    yield plain.but("same_circular", 4, 6, 2, padding="same", padding_mode="circular")
    transposed = plain.having(name=f"ConvTranspose{dims}d")
    yield transposed
    yield transposed.but("stride", stride=2, padding=1, output_padding=1)
    yield transposed.but("groups", groups=2, dilation=2, bias=False)
    yield plain.having(name=f"LazyConv{dims}d", arguments=(6, 3))
    yield plain.having(name=f"LazyConvTranspose{dims}d", arguments=(6, 3))


def _pools(dims: int) -> Iterator[Row]:
    x, untied = real(*SHAPES[dims]), distinct(*SHAPES[dims])
    averaged = WIDE_FLOATS if dims == 3 else FLOATS
    average = row(f"AvgPool{dims}d", 2).on(x).having(dtypes=averaged)
    yield average
    yield average.but("ceil", 3, 2, 1, ceil_mode=True, count_include_pad=False)
    if dims > 1:
        yield average.but("divisor", 3, 2, 1, divisor_override=5)
    yield row(f"LPPool{dims}d", 2, 2).on(x).having(dtypes=averaged)
    yield row(f"AdaptiveAvgPool{dims}d", 3).on(x)
    yield row(f"AdaptiveAvgPool{dims}d").but("global", 1).on(x)
    maximum = row(f"MaxPool{dims}d", 2).on(untied).having(exact=True)
    yield maximum
    yield maximum.but("ceil", 3, 2, 1, ceil_mode=True, return_indices=True)
    yield maximum.but("dilation", 2, 1, dilation=2)
    yield maximum.having(name=f"AdaptiveMaxPool{dims}d", arguments=(3, True))
    pool = getattr(nn.functional, f"max_pool{dims}d")
    pooled, places = pool(torch.zeros(SHAPES[dims]), 2, return_indices=True)
    # On every device, autograd's formula raises unless the indices are contiguous.
    unpool = row(f"MaxUnpool{dims}d", 2).having(
        exact=True, call=lambda module, x, at, **size: module(x, at.contiguous(), **size)
    )
    yield unpool.on(real(*pooled.shape), given(places), output_size=SHAPES[dims])
    if dims > 1:
        samples = torch.full((*SHAPES[dims][:2], dims), 0.3125)
        fractional = row(f"FractionalMaxPool{dims}d", 2, 3, _random_samples=samples)
        yield fractional.on(untied).having(exact=True)


def _pads(dims: int) -> Iterator[Row]:
    widths = (1, 2, 3, 0, 2, 1)[: 2 * dims]
    x = real(*SHAPES[dims])
    for kind in ("Circular", "Reflection", "Replication", "Zero"):
        yield row(f"{kind}Pad{dims}d", widths).on(x).having(exact=True)
    yield row(f"ConstantPad{dims}d", (-1, *widths[1:]), 2.5).on(x).having(exact=True)


def _resampling() -> Iterator[Row]:
    for dims, mode in ((1, "linear"), (2, "bilinear"), (2, "bicubic"), (3, "trilinear")):
        smooth = row("Upsample", mode=mode).on(real(*SHAPES[dims]))
        yield smooth.but(mode, scale_factor=2)
        yield smooth.but(f"{mode}_aligned", size=5, align_corners=True)
    for dims, shape in SHAPES.items():
        nearest = row("Upsample", scale_factor=2).on(real(*shape)).having(exact=True)
        yield nearest.but(f"nearest_{dims}d")
        yield nearest.but(f"nearest_exact_{dims}d", mode="nearest-exact")
    yield row("UpsamplingNearest2d", scale_factor=3).on(real(*SHAPES[2])).having(exact=True)
    yield row("UpsamplingBilinear2d", size=(13, 17)).on(real(*SHAPES[2]))


def _packed(module: nn.Module, x: Tensor) -> Any:
    output, state = module(rnn.pack_padded_sequence(x, [2, 4, 1], enforce_sorted=False))
    return rnn.pad_packed_sequence(output)[0], state


def _recurrent() -> Iterator[Row]:
    x = real(4, 3, 6)
    for name in ("RNN", "GRU", "LSTM"):
        one, four = real(3, 5), real(4, 4, 5)
        yield row(f"{name}Cell", 6, 5).on(real(3, 6), (one, one) if name == "LSTM" else one)
        plain = row(name, 6, 5).on(x)
        yield plain
        yield plain.but("packed", bias=False).having(call=_packed)
        stacked = plain.but("stacked", num_layers=2, bidirectional=True, batch_first=True)
        yield stacked.on(x, (four, four) if name == "LSTM" else four)
    yield row("RNN", 6, 5).but("relu", nonlinearity="relu").on(x).having(backward=False)
    yield row("LSTM", 6, 5).but("projection", proj_size=3).on(x)


def _attention() -> Iterator[Row]:
    x, memory = real(3, 5, 16), real(3, 7, 16)
    causal = given(torch.ones(5, 5, dtype=torch.bool).triu(1))
    padding = given(torch.arange(7) >= torch.tensor([[7], [4], [1]]))
    attention = row("MultiheadAttention", 16, 2, batch_first=True)
    yield attention.on(x, memory, memory)
    yield attention.but("self").on(x).having(call=lambda module, x: module(x, x, x))
    yield attention.but("causal").on(x, x, x, attn_mask=causal, is_causal=True, need_weights=False)
    yield attention.but("padded").on(x, memory, memory, padding, need_weights=False)
    extended = attention.but("extended", add_bias_kv=True, add_zero_attn=True, kdim=9, vdim=6)
    yield extended.on(x, real(3, 7, 9), real(3, 7, 6), attn_mask=real(5, 7, grad=False))
    sizes: dict[str, Any] = {"dim_feedforward": 24, "dropout": 0.0, "batch_first": True}
    smooth = {**sizes, "activation": "gelu"}
    encoder = row("TransformerEncoderLayer", 16, 2, **smooth).on(x)
    decoder = row("TransformerDecoderLayer", 16, 2, **smooth).on(x, memory)
    yield encoder
    yield encoder.but("norm_first", norm_first=True).on(x, causal)
    yield encoder.but("relu", activation="relu").having(backward=False)
    yield decoder
    yield decoder.but("masked").on(x, memory, causal, memory_key_padding_mask=padding)
    yield row("TransformerEncoder", encoder.build(), 2).on(x)
    yield row("TransformerDecoder", decoder.build(), 2).on(x, memory)
    yield row("Transformer", 16, 2, 1, 1, **smooth).on(memory, x)
