"""Notices a view op that makes a copy, and makes its view without the device's view kernels."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map

from devgauge import _device


def _placed(like: Tensor, memory: Tensor) -> Tensor:
    empty = memory.new_empty(0, dtype=like.dtype)
    return empty.set_(memory.untyped_storage(), like.storage_offset(), like.shape, like.stride())


def _without_data(base: Tensor) -> Tensor:
    size = base.untyped_storage().nbytes()
    return _placed(base, torch.empty(size, dtype=torch.uint8, device="meta"))


def _share_memory(views: Any, base: Tensor) -> bool:
    is_alias = torch._C._is_alias_of  # type: ignore[attr-defined, unused-ignore]
    return all(is_alias(view, base) for view in tree_leaves(views))


def is_wrongly_copied(views: Any, func: Any, args: Any, kwargs: Any) -> bool:
    """`views` are the device's result. Some view ops, such as reshape, may copy."""
    base = args[0]
    if "storage" not in _device.current().profile["capabilities"]:
        return False
    if base.layout != torch.strided or base.is_nested or _share_memory(views, base):
        return False
    try:
        blank = _without_data(base)
        return _share_memory(func(blank, *args[1:], **kwargs), blank)
    except RuntimeError:  # it needs the values, as a transfer does
        return False


def true_view(func: Any, args: Any, kwargs: Any) -> Any:
    base = args[0]
    blanks = func(_without_data(base), *args[1:], **kwargs)
    return tree_map(lambda blank: _placed(blank, base), blanks)
