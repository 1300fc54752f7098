"""Copies, casts and memory."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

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
    Unplanted("pinned_reuse", "sim reuses no blocks, and a plant cannot see a synchronize"),
]
