"""Runs a reference that its author wrote for the device, and for one dtype, on the CPU."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor
from torch.utils import _pytree as pytree

from devgauge._suite.on_host import OnHost

# A reference may grow as the square of a size, or loop over it. It may reach this far, or a few
# times as far as it does for the example.
_MOST_ELEMENTS, _MOST_OPS, _GROWTH = 1 << 22, 5000, 4


class TooLarge(Exception):
    pass


class Measured(OnHost):  # type: ignore[no-untyped-call, unused-ignore]
    """If `wide`, what the reference would compute in float32 is computed in float64."""

    def __init__(self, wide: bool = False, example: Measured | None = None) -> None:
        super().__init__((torch.float32, torch.complex64) if wide else ())
        self._example = example
        self.elements = self.ops = 0

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        results = super().__torch_dispatch__(func, types, args, kwargs)
        if isinstance(results, Tensor) and not func.is_view:
            self._count(results)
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
