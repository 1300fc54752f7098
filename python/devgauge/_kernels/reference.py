"""Runs a reference that its author wrote for the device, and for one dtype, on the CPU."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor
from torch.utils import _pytree as pytree
from torch.utils._python_dispatch import TorchDispatchMode

from devgauge._suite.place import HOST, widened

# A reference may grow as the square of a size, or loop over it. It may reach this far, or a few
# times as far as it does for the example.
_MOST_ELEMENTS, _MOST_OPS, _GROWTH = 1 << 22, 5000, 4


class TooLarge(Exception):
    pass


class OnHost(TorchDispatchMode):
    """If `wide`, what the reference would compute in float32 is computed in float64."""

    def __init__(self, wide: bool = False, example: OnHost | None = None) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._wide, self._example = wide, example
        self.elements = self.ops = 0

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """The default imports Dynamo, which takes seconds."""
        return False

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        widens = self._wide and not func.is_view and not func._schema.is_mutable

        def brought(value: Any) -> Any:
            if isinstance(value, Tensor):
                return value.to(HOST, widened(value.dtype) if widens else value.dtype)
            if widens and (value is torch.float32 or value is torch.complex64):
                return widened(value)
            return HOST if isinstance(value, torch.device) else value

        args, kwargs = pytree.tree_map(brought, (args, kwargs or {}))
        results = func(*args, **kwargs)
        if isinstance(results, Tensor) and not func.is_view:
            self._count(results)
            if widens and results.dtype == torch.float32:  # by default
                return results.double()
        return results

    def _count(self, result: Tensor) -> None:
        self.elements, self.ops = max(self.elements, result.numel()), self.ops + 1
        if self._example and (
            self.elements > max(_MOST_ELEMENTS, _GROWTH * self._example.elements)
            or self.ops > max(_MOST_OPS, _GROWTH * self._example.ops)
        ):
            raise TooLarge


def results_of(returned: Any, dtype: torch.dtype) -> list[Tensor]:
    """The tensors and numbers, whatever holds them. A float is taken to have this dtype."""
    inexact = dtype if dtype.is_floating_point else torch.float64
    results = []
    for leaf in pytree.tree_leaves(returned):
        if isinstance(leaf, Tensor):
            results.append(leaf)
        elif isinstance(leaf, int | float):
            results.append(torch.tensor(leaf, dtype=inexact if type(leaf) is float else None))
    return results
