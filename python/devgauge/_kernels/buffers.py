"""A kernel's tensors, each inside a buffer that shows a stray write and absorbs a stray read."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.utils import _pytree as pytree
from torch.utils._python_dispatch import TorchDispatchMode

from devgauge._suite.layouts import views_of
from devgauge._suite.place import HOST, is_inexact

_BLANK_INTEGER, _GUARD, _LEAST_BAND = 91, 77, 4096
_MOST_ALLOCATIONS, _LARGEST_ALLOCATION = 64, 16  # in one call; in bands
_ALLOCATING = ("empty", "new_empty")
_FILLING = ("zeros", "new_zeros", "ones", "new_ones", "full", "new_full", "clone", "_to_copy")
_RESIZING = ("resize_", "resize_as_", "set_")


def _bytes(tensor: Tensor) -> Tensor:
    return tensor.resolve_conj().reshape(-1).contiguous().view(torch.uint8)


def same_bits(a: Tensor, b: Tensor) -> bool:
    return a.shape == b.shape and (not a.numel() or _bytes(a).equal(_bytes(b)))


def blank_like(values: Tensor) -> Tensor:
    """What a destination holds until it is written."""
    blank = math.nan if is_inexact(values.dtype) else _BLANK_INTEGER
    return torch.tensor(blank).to(values.dtype).expand(values.shape).contiguous()


def _guards(length: int, dtype: torch.dtype, number: int) -> Tensor:
    """Of both signs, and unlike any other buffer's, so that no function leaves them as they are."""
    value = _GUARD + number % 32
    return torch.tensor([value, -value]).to(dtype).repeat(length // 2 + 1)[:length]


def unrepeated(view: Tensor) -> tuple[slice, ...]:
    """The index that takes each element once."""
    return tuple(slice(None) if stride else slice(1) for stride in view.stride())


@dataclass
class Geometry:
    extent: int
    view_in: Callable[[Tensor], Tensor]

    @staticmethod
    def of(layout: str | None, shape: torch.Size, given: Tensor | None = None) -> Geometry:
        """With no word it is `given`'s own, or for another shape has its order of dimensions."""
        if layout not in (None, "dense", "conj"):
            return Geometry(*views_of(str(layout), shape))
        order = list(range(len(shape)))
        if layout is None and given is not None:
            strides, offset = given.stride(), int(given.storage_offset()) % _LEAST_BAND
            if given.shape == shape and (offset or not given.is_contiguous()):
                last = sum((size - 1) * step for size, step in zip(shape, strides, strict=True))
                extent = offset + max(last + 1, shape.numel())
                return Geometry(extent, lambda buffer: buffer.as_strided(shape, strides, offset))
            if not given.is_contiguous():
                order.sort(key=lambda dim: -strides[dim])

        def view_in(buffer: Tensor) -> Tensor:
            stored = buffer[: shape.numel()].view([shape[dim] for dim in order])
            return stored.permute([order.index(dim) for dim in range(len(order))])

        return Geometry(shape.numel(), view_in)

    def store(self, buffer: Tensor, values: Tensor) -> Tensor:
        """Gives the view. Where a stride is 0, the first value stands for all."""
        view = self.view_in(buffer)
        first = unrepeated(view)
        view[first].copy_(values[first])
        return view

    def held(self, values: Tensor) -> Tensor:
        return self.store(values.new_empty(self.extent), values).contiguous()


def band_for(geometries: list[Geometry]) -> int:
    """Enough for a kernel that reads any of the tensors with another's strides, as a dtype of
    twice the size, or in blocks that are rounded up to a power of two."""
    return 2 * max(each.extent for each in geometries) + _LEAST_BAND


class Guarded:
    """An operand. `number` tells it from the call's others."""

    def __init__(
        self, name: str, values: Tensor, geometry: Geometry, band: int, number: int, written: bool
    ) -> None:
        self.name, self._geometry, self._written = name, geometry, written
        self.tensor: Tensor | None = None
        self._before = _guards(geometry.extent + band, values.dtype, number)
        if not (written or is_inexact(values.dtype)):
            self._before.zero_()  # a harmless index
        self._shape = geometry.store(self._before, values).shape

    def upload(self, device: torch.device) -> Tensor:
        self._buffer = self._before.to(device, copy=True)
        self.tensor = self._geometry.view_in(self._buffer).detach()
        return self.tensor

    def damage(self, unchanged: bool) -> tuple[str, str] | None:
        """A dg_symptom and its words. `unchanged` holds an input to its values."""
        now = self._buffer.to(HOST, copy=True)
        if same_bits(now, self._before) or getattr(self.tensor, "shape", None) != self._shape:
            return None
        inside, before = self._geometry.view_in(now), self._geometry.view_in(self._before)
        changed = not same_bits(inside, before)
        self._geometry.store(now, before)
        if not same_bits(now, self._before):
            return "out_of_bounds", f"elements beside {self.name}'s own were written"
        if changed and unchanged and not self._written:
            return "input_changed", f"{self.name} was changed, and the reference leaves it alone"
        return None


def address_of(tensor: Tensor) -> int:
    """Of its storage; 0 on a device that has none."""
    with contextlib.suppress(RuntimeError):
        return tensor.untyped_storage().data_ptr() if type(tensor) is Tensor else 0
    return 0


class GuardedAllocations(TorchDispatchMode):
    """Gives a guard band to what a kernel allocates, and blanks what it leaves uninitialised.

    An allocator would often hand back the last call's result, which hides a part left unwritten.
    """

    def __init__(self, band: int) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._band = band
        self._bands: dict[int, tuple[Tensor, Tensor, Tensor]] = {}  # its tensor, itself, its values

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        """Under any other mode, torch.compile runs the function eagerly."""
        return True

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func.namespace != "aten":
            return self._look_inside(func, args, kwargs) if not types else func(*args, **kwargs)
        name = func.overloadpacket.__name__
        if name in _RESIZING:
            self._bands.pop(address_of(args[0]), None)
        result = func(*args, **kwargs)
        blank = name.startswith(_ALLOCATING)
        if (blank or name.startswith(_FILLING)) and not (
            func._schema.is_mutable or kwargs.get("pin_memory")
        ):
            return self._guarded(result, blank) if self._can_guard(result) else result
        return result

    def _look_inside(self, func: Any, args: Any, kwargs: Any) -> Any:
        tensors = [each for each in pytree.tree_leaves((args, kwargs)) if isinstance(each, Tensor)]
        devices = sorted({each.device.type for each in tensors}, key=lambda name: name == "cpu")
        if devices and not any(each.is_conj() or each.is_neg() for each in tensors):
            key = torch._C._dispatch_key_for_device(devices[0])
            if torch._C._dispatch_has_computed_kernel_for_dispatch_key(func.name(), key):
                with self:
                    return func._op_dk(torch._C._parse_dispatch_key(key), *args, **kwargs)
        return func(*args, **kwargs)

    def _can_guard(self, result: Tensor) -> bool:
        return (
            len(self._bands) < _MOST_ALLOCATIONS
            and result.layout == torch.strided
            and 0 < result.numel() <= _LARGEST_ALLOCATION * self._band
            and 0 not in result.stride()
            and not (result.is_conj() or result.is_quantized)
            and address_of(result) != 0
        )

    def _guarded(self, result: Tensor, blank: bool) -> Tensor:
        shape, strides = result.shape, result.stride()
        extent = 1 + sum((size - 1) * step for size, step in zip(shape, strides, strict=True))
        try:
            values = _guards(extent + self._band, result.dtype, 16 + len(self._bands))
            values[:extent] = blank_like(values[0])
        except RuntimeError:  # a packed dtype
            return result
        buffer = values.to(result.device, copy=True)
        tensor = buffer.as_strided(shape, strides).data
        self._bands[address_of(buffer)] = result, buffer[extent:], values[extent:]
        return tensor if blank else tensor.copy_(result)

    def damage(self) -> tuple[str, str] | None:
        for tensor, band, values in self._bands.values():
            if not same_bits(band.to(HOST), values):
                allocated = f"{list(tensor.shape)} tensor that the kernel allocated"
                return "out_of_bounds", f"elements past the end of a {allocated} were written"
        return None
