"""The parts of the runtime that only Python reaches, as ops that C can call.

The bridge imports this module when a test first names a "devgauge::" op.
"""

from __future__ import annotations

import copy
import functools
import gc
import io
import pickle
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from devgauge import _device, _inner_ops, _tables

_LIBRARY = torch.library.Library("devgauge", "FRAGMENT")  # type: ignore[no-untyped-call]
_DIVERSION = _inner_ops.DIVERSION
HELD: list[Tensor] = []  # host tensors, on their way between Python and C


def _op(signature: str) -> Callable[[Callable[..., Any]], None]:
    def register(function: Callable[..., Any]) -> None:
        _LIBRARY.define(function.__name__ + signature)  # type: ignore[no-untyped-call]
        _LIBRARY.impl(function.__name__, function, "CompositeImplicitAutograd")  # type: ignore[no-untyped-call]

    return register


@_op("(Tensor tensor, Device device) -> Tensor")
def moved(tensor: Tensor, device: torch.device) -> Tensor:
    return tensor.to(device, copy=True)


@_op("(str name, str overload) -> ()")
def call_from_python(name: str, overload: str) -> None:
    """Gives the op a kernel that calls it through torch.ops, for bridge/reach.cpp."""
    namespace, _, packet = name.partition("::")
    op = getattr(getattr(getattr(torch.ops, namespace), packet), overload or "default")

    def as_number(*args: Any, **kwargs: Any) -> Any:
        """torch takes a tensor for a number, but cannot read a wrapper that says it is on meta."""
        result = op(*args, **kwargs)
        return result.item() if isinstance(result, Tensor) else result

    returns = [str(result.type) for result in op._schema.returns]
    gives_number = returns in (["bool"], ["int"], ["float"], ["number"])
    _library_of(namespace).impl(op, as_number if gives_number else op, "PrivateUse3")


@functools.cache
def _library_of(namespace: str) -> Any:
    return torch.library.Library(namespace, "IMPL")  # type: ignore[no-untyped-call]


@_op("(str reference, str table, str own, str form) -> str")
def reference_op(reference: str, table: str, own: str, form: str) -> str:
    return _tables.reference_op(reference, table, own, form)


@_op("(Tensor[] tensors, str way, Device? onto) -> Tensor[]")
def reload(tensors: list[Tensor], way: str, onto: torch.device | None) -> Any:
    if way == "deepcopy":
        return copy.deepcopy(tensors)
    if way == "pickle":
        return pickle.loads(pickle.dumps(tensors))
    file = io.BytesIO()
    torch.save(tensors, file, _use_new_zipfile_serialization=way != "legacy")
    file.seek(0)
    # torch 2.16 reads the legacy format only without weights_only, and these bytes are our own.
    return torch.load(file, map_location=onto, weights_only=way != "legacy")


@_op("(Tensor tensor) -> Tensor")
def through_lists(tensor: Tensor) -> Tensor:
    return torch.tensor(tensor.tolist(), dtype=tensor.dtype, device=tensor.device)


@_op("(Tensor tensor) -> str")
def printed(tensor: Tensor) -> str:
    """The values as Python prints them, without the device and the dtype that follow."""
    return repr(tensor).rpartition("]")[0]


@_op("(str way, Tensor tensor, bool copy, int spelling) -> Tensor")
def constructed(way: str, tensor: Tensor, copy: bool, spelling: int) -> Tensor:
    """The device is left out, given by its type, or given in full."""
    device = (None, tensor.device.type, tensor.device)[spelling]
    if way == "asarray":
        return torch.asarray(tensor, device=device, copy=copy or None)
    if way == "to":
        return tensor.to(device=device, copy=copy)
    made: Tensor = getattr(tensor if way == "new_tensor" else torch, way)(tensor, device=device)
    return made


@functools.cache
def _allocator_function(name: str) -> Callable[[], int | None] | None:
    """The device module's, or else torch.accelerator's if it serves this device."""
    device = _device.current()
    if own := getattr(device.module, name, None):
        return own if callable(own) else None
    accelerator = torch.accelerator.current_accelerator()
    if accelerator is None or accelerator.type != torch.device(device.name).type:
        return None
    try:
        torch.accelerator.memory_stats()
    except (AttributeError, RuntimeError):  # torch or the allocator has no such interface
        return None
    return getattr(torch.accelerator, name, None)


def _ask_allocator(name: str, otherwise: int | None) -> int | None:
    function = _allocator_function(name)
    return function() or 0 if function else otherwise


@_op("(str name) -> int?")
def ask_allocator(name: str) -> int | None:
    return _ask_allocator(name, None)


@_op("(bool tidy) -> int")
def bytes_in_use(tidy: bool) -> int | None:
    """By the device's own count, or -1."""
    if tidy:
        gc.collect()
        _ask_allocator("empty_cache", None)
    return _ask_allocator("memory_allocated", -1)


@_op("(int seed) -> ()")
def manual_seed(seed: int) -> None:
    _device.current().seed(seed)


@_op("(Device device, int count) -> Tensor")
def draw_in_fork(device: torch.device, count: int) -> Tensor:
    """Draws and then rewinds the generator, as activation checkpointing does."""
    devices = [] if device.type == "cpu" else [device.index]
    with torch.random.fork_rng(devices, device_type=device.type):
        return torch.rand(count, device=device)


@_op("(Device device) -> ScalarType")
def autocast_dtype(device: torch.device) -> torch.dtype:
    return torch.get_autocast_dtype(device.type)


@_op("(Device device) -> bool")
def autocast_turns_on(device: torch.device) -> bool:
    with torch.autocast(device.type):
        return torch.is_autocast_enabled(device.type)


@_op("(str op, Tensor[] operands, bool enabled) -> Tensor")
def autocast(op: str, operands: list[Tensor], enabled: bool) -> Any:
    """Calls an ATen op in an autocast region, inside an enabled one."""
    kind = operands[0].device.type
    with torch.autocast(kind), torch.autocast(kind, enabled=enabled):
        return getattr(torch.ops.aten, op)(*operands)


@_op("(str op, Device device) -> bool")
def has_own_gradient(op: str, device: torch.device) -> bool:
    """Whether the backend has replaced torch's autograd kernel for an ATen overload."""
    key = f"Autograd{torch._C._dispatch_key_for_device(device.type)}"
    known = torch._C._parse_dispatch_key(key) is not None
    return known and torch._C._dispatch_has_kernel_for_dispatch_key(f"aten::{op}", key)


@_op("(str[] ops) -> ()")
def begin_diversion(ops: list[str]) -> None:
    _DIVERSION.diverted = ops
    _DIVERSION.__enter__()  # type: ignore[no-untyped-call]


@_op("() -> ()")
def end_diversion() -> None:
    _DIVERSION.__exit__(None, None, None)  # type: ignore[no-untyped-call]


@_op("() -> str[]")
def ops_met() -> list[str]:
    return _DIVERSION.met()


@_op("(str ops) -> str")
def operands_met(ops: str) -> str:
    return _DIVERSION.operands_of(ops.split(","))


@_op("(bool inside) -> ()")
def watch_ops(inside: bool) -> None:
    _DIVERSION.watch(inside)


@_op("(str op) -> bool")
def draws_numbers(op: str) -> bool:
    name, _, overload = op.partition(".")
    found = getattr(getattr(torch.ops.aten, name, None), overload or "default", None)
    return found is not None and torch.Tag.nondeterministic_seeded in found.tags


@_op("() -> Tensor[]")
def held_tensors() -> list[Tensor]:
    return HELD


@_op("(Tensor[] tensors) -> ()")
def hold_tensors(tensors: list[Tensor]) -> None:
    HELD.extend(tensors)
