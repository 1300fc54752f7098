"""Copies, casts and memory."""

from __future__ import annotations

import functools
from typing import Any

import torch
from torch import Tensor
from torch.multiprocessing.reductions import StorageWeakRef

from reported.plant import (
    COPIES,
    Call,
    Make,
    Plant,
    Unplanted,
    at_start,
    casts_on_device,
    has_offset,
    spoil,
)

_library = torch.library.Library("aten", "IMPL")  # type: ignore[no-untyped-call]


def _write_at_start(c: Call) -> Any:
    c.run(self=at_start(c.self))
    return c.self


def _overwrite_source(c: Call) -> Any:
    result = c.run()
    spoil(c.src)
    return result


def _is_download_at_offset(c: Call) -> bool:
    return bool(c.self.is_cpu and has_offset(c.self))


def _source_after_download(r: Make) -> Tensor:
    source = r(8)
    torch.empty(10, dtype=torch.float16)[2:].copy_(source)
    return source


def _shares_memory(r: Make) -> bool:
    x = r(3)
    return torch.asarray(x, device=x.device.type, copy=True).data_ptr() == x.data_ptr()


def _names_own_device_type(c: Call) -> bool:
    on_device = isinstance(c.operand, Tensor) and not c.operand.is_cpu
    return on_device and str(c.device) == c.operand.device.type


def _waits() -> int:
    from devgauge.sim._native import library

    return int(library.sim_wait_count())


@functools.cache
def _queued_results() -> list[tuple[StorageWeakRef, int, int]]:
    """The last kernel's result, its size, and the waits before it. Pinning reuses it once freed."""
    queued: list[tuple[StorageWeakRef, int, int]] = []
    sound = torch.library.get_kernel("aten::_pin_memory", "CPU")

    def pin(keys: Any, host: Tensor, *device: Any) -> Tensor:
        pinned: Tensor = sound.call_boxed(keys, host, *device)
        free = (size for block, size, waits in queued if block.expired() and waits == _waits())  # type: ignore[no-untyped-call]
        return spoil(pinned) if any(size >= host.nbytes for size in free) else pinned

    _library.impl("_pin_memory", pin, "CPU", with_keyset=True)  # type: ignore[no-untyped-call]
    return queued


def _queue(c: Call) -> Any:
    result = c.run()
    _queued_results()[:] = [(StorageWeakRef(result.untyped_storage()), result.nbytes, _waits())]  # type: ignore[no-untyped-call]
    return result


def _pinned_after_freed_result(r: Make) -> Tensor:
    x = r(8)
    host = x.cpu()
    x.add(x)
    return host.pin_memory()


PLANTS: list[Plant | Unplanted] = [
    Plant(
        "cast_destination_offset",
        on="copy_",
        when=lambda c: casts_on_device(c) and has_offset(c.self),
        effect=_write_at_start,
        witness=lambda r: r(6)[2:].copy_(r(4, dtype=torch.float16)),
        tests=COPIES,
    ),
    Plant(
        "download_destination_offset",
        on="copy_",
        when=_is_download_at_offset,
        effect=_write_at_start,
        witness=lambda r: torch.zeros(6)[2:].copy_(r(4)),
        tests=COPIES,
    ),
    Plant(
        "download_cast_overwrites",
        on="copy_",
        when=lambda c: (
            _is_download_at_offset(c)
            and c.src.is_contiguous()
            and c.self.dtype != c.src.dtype
            and c.self.itemsize <= c.src.itemsize
        ),
        effect=_overwrite_source,
        witness=_source_after_download,
        tests=COPIES,
    ),
    Plant(
        "asarray_no_copy",
        on="torch.asarray",
        when=lambda c: c.copy and _names_own_device_type(c),
        effect=lambda c: c.run(copy=None),
        witness=_shares_memory,
        tests="core/asarray* core/copies_*",
    ),
    Plant(
        "pinned_reuse",
        on="add.Tensor mul.Tensor mm fill_",
        when=lambda c: True,
        effect=_queue,
        witness=_pinned_after_freed_result,
        tests="core/*pinn*",
    ),
]
