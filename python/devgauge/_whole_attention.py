"""Keeps scaled_dot_product_attention in one piece while a program is recorded.

torch takes it apart before a dispatch mode sees it, into whatever the recording device prefers.
Another device has kernels of its own for it, which only the whole call reaches.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import torch
from torch._C._autograd import _get_sequence_nr
from torch.nn import functional

OP = torch.ops.aten.scaled_dot_product_attention.default
_NAMES = [each.name for each in OP._schema.arguments]


def _as_autocast_gives(value: Any) -> Any:
    if not isinstance(value, torch.Tensor) or not value.is_floating_point():
        return value
    kind = value.device.type
    if not torch.amp.is_autocast_available(kind) or not torch.is_autocast_enabled(kind):
        return value
    return value if value.dtype == torch.float64 else value.to(torch.get_autocast_dtype(kind))


class WholeAttention:
    """`note` is told of each call's arguments and result, and returns what takes its gradient."""

    def __init__(self, note: Callable[[dict[str, Any], Any], Callable[[Any], None]]) -> None:
        self._note = note
        self._attend = functional.scaled_dot_product_attention
        self._inside = False
        self._nodes: set[int] = set()  # of autograd, by their sequence numbers

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        with mock.patch.object(functional, "scaled_dot_product_attention", self._call):
            yield

    def is_running(self) -> bool:
        """Whether the op being dispatched is a piece of such a call, or of its gradient."""
        node = torch._C._current_autograd_node()
        return self._inside or (node is not None and node._sequence_nr() in self._nodes)

    def _call(self, *args: Any, **kwargs: Any) -> torch.Tensor:
        given = dict(zip(_NAMES, args, strict=False)) | kwargs
        # With dropout the whole has no answer to compare, and its pieces do.
        if given.get("dropout_p") or len(given) != len(args) + len(kwargs):
            return self._attend(*args, **kwargs)
        given = {name: _as_autocast_gives(value) for name, value in given.items()}
        first = _get_sequence_nr()
        self._inside = True
        try:
            result = self._attend(**given)
            take_gradient = self._note(given, result)
        finally:
            self._inside = False
        if result.requires_grad:
            self._nodes.update(range(first, _get_sequence_nr()))
            result.register_hook(take_gradient)  # type: ignore[no-untyped-call, unused-ignore]
        return result
