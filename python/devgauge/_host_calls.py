"""Tells the calls that a program would make of a device from those it makes on the host first.

A program that is recorded on the CPU does not show which is which. A call is taken for the host's
only on evidence, since a call that is left out is not tested: none of its operands has been put on
a device, and either a module's constructor makes it, or its result is then moved to a device.
"""

from __future__ import annotations

import sys
from collections import Counter
from dataclasses import dataclass
from types import FrameType
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch.overrides import TorchFunctionMode
from torch.utils import _device


@dataclass(eq=False)
class _Made:
    """A call on tensors that no device has had yet."""

    key: str | None  # None once it is known to be the host's
    sources: list[_Made]


def _caller() -> str | None:
    """Whether the innermost module is being constructed or called."""
    frame: FrameType | None = sys._getframe()
    while frame:
        name = frame.f_code.co_name
        if name in ("__init__", "_call_impl") and isinstance(
            frame.f_locals.get("self"), torch.nn.Module
        ):
            return name
        frame = frame.f_back
    return None


def _storages(tensors: list[torch.Tensor]) -> list[torch.UntypedStorage]:
    return [each.untyped_storage() for each in tensors if torch._C._has_storage(each)]


def _names_device(args: Any, kwargs: dict[str, Any]) -> bool:
    given = (*args, kwargs.get("device"))
    return any(isinstance(each, str | torch.device) for each in given)


class HostCalls(TorchFunctionMode):
    """Sees where the program names a device. The recorder tells it of each call."""

    def __init__(self) -> None:
        super().__init__()
        # For each storage, the call that last wrote it; None when it is the device's.
        self._origins: WeakKeyDictionary[torch.UntypedStorage, _Made | None] = WeakKeyDictionary()
        self._open: Counter[str] = Counter()  # how often each call may have been the device's
        self._off_cpu: set[str] = set()
        self._placing = False

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        moves = func is torch.Tensor.to and _names_device(args[1:], kwargs)
        outer, self._placing = self._placing, moves or kwargs.get("device") is not None
        try:
            result = func(*args, **kwargs)
        finally:
            placing, self._placing = self._placing, outer
        if placing and isinstance(result, torch.Tensor):
            self._settle(args[:1] if moves else [])
            self._origins.update(dict.fromkeys(_storages([result])))
        return result

    def _settle(self, moved: list[torch.Tensor]) -> None:
        todo = [made for each in _storages(moved) if (made := self._origins.get(each))]
        while todo:
            made = todo.pop()
            if made.key is not None:
                self._open[made.key] -= 1
            todo += made.sources
            made.key, made.sources = None, []

    def note(self, key: str, operands: list[torch.Tensor], results: list[torch.Tensor]) -> None:
        if not all(each.is_cpu for each in operands + results):
            self._off_cpu.add(key)
        if self._off_cpu:
            return
        origins = [self._origins.get(each, _Made(None, [])) for each in _storages(operands)]
        sources = [each for each in origins if each]
        placed = self._placing or _device.CURRENT_DEVICE is not None or len(sources) < len(origins)
        caller = None if placed else _caller()
        made: _Made | None = _Made(None if caller == "__init__" else key, sources)
        # Whatever a module or autograd computes with is the device's, moved there or not.
        trains = torch.is_grad_enabled() and any(each.requires_grad for each in operands)
        if placed or caller == "_call_impl" or (trains and not caller):
            made = None
        self._open[key] += caller != "__init__"
        self._origins.update(dict.fromkeys(_storages(results), made))

    def reaches_device(self, key: str) -> bool:
        return key in self._off_cpu if self._off_cpu else self._open[key] > 0
