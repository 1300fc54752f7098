"""Registers simccl, sim's process-group backend."""

from __future__ import annotations

from typing import Any

import torch.distributed as dist

from devgauge.sim._module import NAME


def _create(store: Any, rank: int, size: int, timeout: Any) -> Any:
    from devgauge.sim._group import Group

    return Group(store, rank, size, timeout)


def register() -> None:
    if dist.is_available():
        # Objects and checkpoint plans travel as host tensors.
        dist.Backend.register_backend(f"{NAME}ccl", _create, devices=[NAME, "cpu"])
