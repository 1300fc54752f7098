"""Host copies of tensors, with their strides and the memory that they share."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from devgauge._device import Device

_MARGIN = 64  # elements on each side, which keep the alignment and show a stray write
_SPARE = 1 << 20  # elements that may be copied for nothing, beside three for each that is wanted


def has_memory(device: Device) -> bool:
    return {"strides", "storage"} <= set(device.profile["capabilities"]) and not device.in_python


def storage_of(tensor: Tensor) -> int:
    return int(tensor.untyped_storage()._cdata)


def _on_host(tensor: Tensor, device: Device) -> Tensor:
    # A dispatch mode runs with __torch_function__ off, and a subclass may serve to() from there.
    enabled: Any = torch._C._EnableTorchFunction if device.in_python else contextlib.nullcontext
    with enabled():
        host = tensor.to("cpu", copy=True)
    with torch._C._DisableTorchDispatch():
        return host.detach().resolve_conj().resolve_neg().contiguous()


def _bounds(tensors: list[Tensor]) -> tuple[int, int] | None:
    """Of the one block that holds them all, unless it is far larger than they are."""
    first = tensors[0]
    if any(each.dtype != first.dtype or each.is_conj() or each.is_neg() for each in tensors):
        return None
    start = min(int(each.storage_offset()) for each in tensors) // _MARGIN * _MARGIN
    end = max(
        each.storage_offset()
        + sum((n - 1) * s for n, s in zip(each.shape, each.stride(), strict=True))
        for each in tensors
    )
    room = first.untyped_storage().nbytes() // first.element_size()
    if end >= room or end - start > 4 * sum(each.numel() for each in tensors) + _SPARE:
        return None
    return max(start - _MARGIN, 0), min(int(end) + 1 + _MARGIN, room)


class Snapshot:
    """The device copies only dense blocks, so a fault in its strided copies spoils nothing."""

    def __init__(self, tensors: Iterable[Tensor], device: Device) -> None:
        self.blocks: list[Tensor] = []
        self.on_device: list[bool] = []  # where each block was
        self.views: dict[int, Tensor] = {}  # by the id of the original
        self.block_of: dict[int, int] = {}
        self.separated: set[int] = set()  # blocks whose memory another may share
        self.geometry: list[list[object]] = []  # of each block, and of the views in it
        groups: dict[int, list[Tensor]] = {}
        viewable = has_memory(device)
        for tensor in {id(each): each for each in tensors}.values():
            key = storage_of(tensor) if viewable and tensor.numel() else id(tensor)
            groups.setdefault(key, []).append(tensor)
        for group in groups.values():
            if viewable and group[0].numel() and (bounds := _bounds(group)):
                self._copy_block(group, *bounds, device)
                continue
            for tensor in group:
                if len(group) > 1:
                    self.separated.add(len(self.blocks))
                self._add(tensor, _on_host(tensor, device))
                self._add_view(tensor, self.blocks[-1])

    def _copy_block(self, group: list[Tensor], start: int, end: int, device: Device) -> None:
        block = _on_host(group[0].as_strided((end - start,), (1,), start), device)
        self._add(group[0], block)
        for tensor in group:
            offset = tensor.storage_offset() - start
            self._add_view(tensor, block.as_strided(tensor.shape, tensor.stride(), offset))

    def _add(self, source: Tensor, block: Tensor) -> None:
        self.blocks.append(block)
        self.geometry.append([block.shape])
        self.on_device.append(not source.is_cpu)

    def _add_view(self, tensor: Tensor, view: Tensor) -> None:
        self.views[id(tensor)], self.block_of[id(tensor)] = view, len(self.blocks) - 1
        self.geometry[-1] += view.shape, view.stride(), view.storage_offset()
