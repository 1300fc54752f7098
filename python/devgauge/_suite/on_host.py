"""Runs code that was written for a device, and for its dtypes, on the CPU."""

from __future__ import annotations

from collections.abc import Container
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map, tree_map_only

from devgauge._suite.place import HOST, widened


class OnHost(TorchDispatchMode):
    """With any `narrow` dtype, it computes in 64 bits, and gives those in place of these dtypes."""

    def __init__(self, narrow: Container[torch.dtype] = ()) -> None:
        super().__init__()  # type: ignore[no-untyped-call, unused-ignore]
        self._narrow = narrow

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """The default imports Dynamo, which takes seconds."""
        return False

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        widens = bool(self._narrow) and not func.is_view and not func._schema.is_mutable

        def brought(value: Any) -> Any:
            if isinstance(value, Tensor):
                host = value.to(HOST)  # first, since the device may lack 64 bits
                return host.to(widened(value.dtype)) if widens else host
            if widens and isinstance(value, torch.dtype) and value in self._narrow:
                return widened(value)
            return HOST if isinstance(value, torch.device) else value

        def given(result: Tensor) -> Tensor:
            return result.to(widened(result.dtype)) if result.dtype in self._narrow else result

        args, kwargs = tree_map(brought, (args, kwargs or {}))
        results = func(*args, **kwargs)
        return tree_map_only(Tensor, given, results) if widens else results
