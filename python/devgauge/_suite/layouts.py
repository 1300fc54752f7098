"""Strided tensors, made as views on the device: moving a view there would make it dense.

opinfo/layout.c says what each word means. The views are made as a model makes them, by slicing and
permuting, since a device without storage may have those and no sound as_strided.
"""

from __future__ import annotations

import ctypes
import math
from ctypes import c_char_p, c_int, c_int64, c_void_p
from itertools import pairwise

import torch
from torch import Tensor

from devgauge import _library

_strides_of = ctypes.CFUNCTYPE(c_int64, c_char_p, c_int, c_void_p, c_void_p)(
    ("dg_layout_strides", _library.load())
)


def geometry(layout: str, shape: torch.Size) -> tuple[list[int], int]:
    """The strides and the storage offset."""
    sizes, strides = (c_int64 * len(shape))(*shape), (c_int64 * len(shape))()
    offset = _strides_of(layout.encode(), len(shape), sizes, strides)
    if offset < 0:
        raise ValueError(f"no layout of {len(shape)} dimensions is named {layout}")
    return list(strides), offset


def of_parameter(layout: str, rank: int) -> str:
    """Beside reordered weights a model's vectors are dense, which fast paths ask of them."""
    return "dense" if rank < 2 and layout in ("transposed", "reversed") else layout


def lay_out(values: Tensor, layout: str, device: torch.device) -> Tensor:
    """A copy of host values on `device`."""
    if layout == "dense":
        return values.contiguous().to(device, copy=True)
    shape = values.shape
    strides, offset = geometry(layout, shape)
    order = sorted(range(len(shape)), key=lambda dim: (-strides[dim], shape[dim] <= 1))
    # The elements that each dimension of the dense base spans, outermost first.
    spans = [max(shape[dim], 1) * strides[dim] for dim in order[:1]]
    spans += [strides[dim] for dim in order[:-1]]
    if 0 in strides or any(outer % inner for outer, inner in pairwise(spans)):
        raise ValueError(f"no slice of a dense tensor is {layout}")
    base_shape = [outer // inner for outer, inner in pairwise([*spans, 1])]
    steps = [strides[dim] if dim == order[-1] else 1 for dim in order]
    slices = [slice(0, shape[dim] * step, step) for dim, step in zip(order, steps, strict=True)]

    def view_in(buffer: Tensor) -> Tensor:
        view = buffer[offset:].view(base_shape) if offset else buffer
        if base_shape != [shape[dim] for dim in order]:
            view = view[tuple(slices)]
        if order != sorted(order):
            view = view.permute([order.index(dim) for dim in range(len(order))])
        return view

    buffer = _filler(values, [offset + math.prod(base_shape)] if offset else base_shape)
    view_in(buffer).copy_(values)
    return view_in(buffer.to(device))


def _filler(values: Tensor, shape: list[int]) -> Tensor:
    """What lies between a view's elements: a float that shows when read, or a harmless index."""
    return values.new_full(shape, 77 if values.is_floating_point() else 0)
