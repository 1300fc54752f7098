"""Measures how far rounding can move a whole program's results.

The float64 reference is run again with each inexact value, given or computed, moved by up to one
rounding at random. That follows cancellation, depth and nearby corners with no analysis of the
program.
"""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor
from torch.utils import _pytree as pytree
from torch.utils._python_dispatch import TorchDispatchMode


class RandomRounding(TorchDispatchMode):
    def __init__(self, dtype: torch.dtype, epsilon: float, seed: int) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._epsilon = epsilon
        self._smallest = torch.finfo(dtype).smallest_normal
        self._generator = torch.Generator().manual_seed(seed)

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """The default imports Dynamo, which takes seconds."""
        return False

    def disturb(self, values: Tensor) -> Tensor:
        noise = torch.rand(values.shape, dtype=torch.float64, generator=self._generator) * 2 - 1
        step = values.abs().clamp(min=self._smallest) * self._epsilon
        return torch.where(values.isfinite(), values + noise * step, values)

    def _round(self, result: Tensor) -> None:
        values = torch.view_as_real(result) if result.is_complex() else result
        # A value that every dtype holds, such as a label or a mask, needs no rounding.
        held = values.to(torch.bfloat16) == values
        values.copy_(torch.where(held, values, self.disturb(values)))

    def __torch_dispatch__(
        self, func: Any, types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        results = func(*args, **(kwargs or {}))
        if not func.is_view and torch.Tag.inplace_view not in func.tags:
            for result in pytree.tree_leaves(results):
                if _is_roundable(result):
                    self._round(result)
        return results


def _is_roundable(value: object) -> bool:
    return (
        isinstance(value, Tensor)
        and value.dtype in (torch.float64, torch.complex128)
        and value.layout == torch.strided
        and not value.is_conj()
        and 0 not in value.stride()
    )
