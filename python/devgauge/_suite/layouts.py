"""Strided tensors, made as views on the device: moving a view there would make it dense.

opinfo/layout.c says what each word means, and which ordinary views make it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int, c_int64, c_void_p

import torch
from torch import Tensor

from devgauge import _library, _shield

_Take = CFUNCTYPE(None, c_char_p, c_int, POINTER(c_int64))
_views_of = CFUNCTYPE(c_int64, c_char_p, c_int, c_void_p, _Take)(
    ("dg_layout_views", _library.load())
)


def of_parameter(layout: str, rank: int) -> str:
    """Beside reordered weights a model's vectors are dense, which fast paths ask of them."""
    return "dense" if rank < 2 and layout in ("transposed", "reversed") else layout


def views_of(layout: str, shape: Sequence[int]) -> tuple[int, Callable[[Tensor], Tensor]]:
    """The length of a strided layout's buffer, and what takes the layout of such a vector."""
    views: list[tuple[str, list[int]]] = []
    take = _Take(lambda op, count, numbers: views.append((op.decode(), numbers[:count])))
    extent = _views_of(layout.encode(), len(shape), (c_int64 * len(shape))(*shape), take)
    if extent < 0:
        raise ValueError(f"no layout of {len(shape)} dimensions is named {layout}")

    def view_in(tensor: Tensor) -> Tensor:
        for op, numbers in views:
            if op == "slice.Tensor":
                tensor = tensor[(slice(None),) * numbers[0] + (slice(*numbers[1:]),)]
            else:
                tensor = getattr(tensor, op)(numbers)
        return tensor

    return extent, view_in


def lay_out(values: Tensor, layout: str, device: torch.device) -> Tensor:
    """A copy of host values on `device`."""
    if layout == "dense":
        return values.contiguous().to(device, copy=True)
    extent, view_in = views_of(layout, values.shape)
    with _shield.lifted():
        # Between the view's elements lies a float that shows when read, or a harmless index.
        buffer = values.new_full([extent], 77 if values.is_floating_point() else 0)
        view_in(buffer).copy_(values)
    return view_in(buffer.to(device))
