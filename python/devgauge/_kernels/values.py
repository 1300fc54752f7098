"""The values of a case's operands, which are the example's own wherever they can be."""

from __future__ import annotations

from collections.abc import Mapping
from ctypes import CFUNCTYPE, c_char_p, c_int64, c_uint64, c_void_p

import torch
from torch import Tensor

from devgauge import _library
from devgauge._kernels.buffers import blank_like
from devgauge._kernels.example import Operand, is_integer

_FAR_END = 67  # DG_FAR_END
_fill = CFUNCTYPE(None, c_char_p, c_char_p, c_int64, c_void_p, c_uint64)(
    ("dg_kernel_values", _library.load())
)


def _places(old: int, new: int) -> Tensor:
    """The example's slices that make up a dimension, the same in every operand. The far end of a
    longer one has slices of its own, so that a maximum may lie there."""
    if new <= old:
        return torch.arange(new)
    half, end = old // 2, min(_FAR_END, new // 2)
    bulk = torch.randint(half, [new - end], generator=torch.Generator().manual_seed(old))
    return torch.cat([bulk, half + torch.arange(end) % (old - half)])


def _is_noise(values: Tensor) -> bool:
    """Unlike probabilities, masks and tables, such values can be moved without harm."""
    if not values.is_floating_point() or not values.numel():
        return False
    sample = values.flatten()[:1024].double()
    return bool(sample.min() < 0 < sample.max()) and 2 * len(torch.unique(sample)) > len(sample) + 1


def _resized(operand: Operand, sizes: Mapping[int, int], key: int) -> Tensor:
    values = given = operand.values
    changes = [(dim, size, sizes[size]) for dim, size in enumerate(given.shape) if size in sizes]
    for dim, old, new in sorted(changes, key=lambda change: change[2] / change[1]):
        values = values.index_select(dim, _places(old, new))
    if any(new > old for _, old, new in changes) and _is_noise(given):
        factors = torch.rand(values.shape, generator=torch.Generator().manual_seed(key))
        values = (values.double() * (1 - factors / 4)).to(given.dtype)
    if is_integer(given) and given.numel() and not operand.rigid:
        top = int(given.long().max())
        for old, new in sizes.items():
            if new <= top <= old:  # it may hold indices into that dimension, or lengths of it
                values = values.long().clamp(max=max(new - (top < old), 0)).to(given.dtype)
    return values


def values_of(
    operand: Operand, changes: Mapping[str, str], sizes: Mapping[int, int], key: int
) -> Tensor:
    """`changes` may name a `dtype` and a set of `values`."""
    dtype = getattr(torch, changes["dtype"]) if "dtype" in changes else operand.values.dtype
    values = _resized(operand, sizes, key).to(dtype, copy=True).contiguous()
    if name := changes.get("values"):
        _fill(name.encode(), str(dtype).encode(), values.numel(), values.data_ptr(), key)
    # A kernel may count on a destination of zeros, and add to it.
    if operand.blank and operand.values.ne(0).any():
        return blank_like(values)
    return values


def incoming_values(end: Tensor, key: int) -> Tensor:
    """A gradient for a result. Every float dtype holds its values."""
    shape = [*end.shape, 2] if end.is_complex() else end.shape
    steps = torch.randint(1, 129, shape, generator=torch.Generator().manual_seed(key))
    values = (steps - 64.5).double() / 32
    return (torch.view_as_complex(values) if end.is_complex() else values).to(end.dtype)
