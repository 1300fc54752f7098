"""Strided tensors, made as views on the device: moving a view there would make it dense."""

from __future__ import annotations

import torch
from torch import Tensor

_OFFSET = 3


def lay_out(values: Tensor, layout: str, device: torch.device) -> Tensor:
    """A copy of host values on `device`. A rank too low for a layout takes the nearest one."""
    rank = values.dim()
    if layout == "dense" or (layout == "channels_last" and rank < 4):
        return values.contiguous().to(device, copy=True)
    if layout == "channels_last":
        return _permuted(values, [0, *range(2, rank), 1], device)
    if layout == "offset" or rank == 0:
        base = _filler(values, (values.numel() + _OFFSET,))
        base[_OFFSET:] = values.flatten()
        return base.to(device)[_OFFSET:].view(values.shape)
    if layout == "transposed":
        return _permuted(values, list(reversed(range(rank))), device)
    if layout != "sliced":
        raise ValueError(f"no layout is named {layout}")
    base = _filler(values, (*values.shape[:-1], 2 * values.shape[-1] + 1))
    base[..., 1::2] = values
    return base.to(device)[..., 1::2]


def _permuted(values: Tensor, order: list[int], device: torch.device) -> Tensor:
    base = values.permute(order).contiguous().to(device, copy=True)
    return base.permute([order.index(dim) for dim in range(len(order))])


def _filler(values: Tensor, shape: tuple[int, ...]) -> Tensor:
    """What lies between a view's elements: a float that shows when read, or a harmless index."""
    return values.new_full(shape, 77 if values.is_floating_point() else 0)
