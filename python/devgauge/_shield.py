"""Keeps the CPU reference from what a vendor's package patches or switches on.

Settings are put back once. Modes and patches, which the device needs, are lifted only while the
host computes: by `lifted` here, and by bridge/reach.h for calls from C.
"""

from __future__ import annotations

import contextlib
import functools
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.overrides import _get_current_function_mode_stack
from torch.utils._python_dispatch import _get_current_dispatch_mode_stack


@dataclass
class Changes:
    """What the vendor did to torch."""

    dispatch_modes: list[Any] = field(default_factory=list)
    function_modes: list[Any] = field(default_factory=list)
    patches: list[tuple[Any, str, Any]] = field(default_factory=list)  # owner, name, torch's own
    settings: list[str] = field(default_factory=list)
    cpu_kernels: list[str] = field(default_factory=list)
    lifted: bool = False


changes = Changes()
_INHERITED = object()
_originals: dict[Any, dict[str, Any]] = {}


def _owners() -> Iterator[Any]:
    """The modules and classes through which the Python suites compute."""
    yield from (torch, torch.Tensor, torch.nn.functional, torch.nn.init, torch.autograd)
    yield from (torch.linalg, torch.fft, torch.special)
    for module in (torch.nn, torch.optim):
        yield module
        yield from (value for value in vars(module).values() if isinstance(value, type))


@contextlib.contextmanager
def watching(device_type: str) -> Iterator[None]:
    """Around a vendor's imports and set-up. Its Python kernels do not replace the CPU's."""
    if not _originals:
        _originals.update({owner: dict(vars(owner)) for owner in _owners()})
    register: Any = torch.library.Library.impl

    @functools.wraps(register)
    def impl(self: Any, op_name: Any, fn: Any, dispatch_key: str = "", **options: Any) -> None:
        name = op_name if isinstance(op_name, str) else op_name.name()
        name = name if "::" in name else f"{self.ns}::{name}"
        replaces = (dispatch_key or self.dispatch_key) == "CPU" and name.startswith("aten::")
        if replaces and device_type != "cpu" and _runs_on_cpu(name):
            changes.cpu_kernels.append(name)
        else:
            register(self, op_name, fn, dispatch_key, **options)

    torch.library.Library.impl = impl  # type: ignore[method-assign]
    try:
        yield
    finally:
        if torch.library.Library.impl is impl:
            torch.library.Library.impl = register  # type: ignore[method-assign]


def _runs_on_cpu(op: str) -> bool:
    return torch._C._dispatch_has_computed_kernel_for_dispatch_key(op, "CPU")


def _patches() -> Iterator[tuple[Any, str, Any]]:
    for owner, before in _originals.items():
        bases = getattr(owner, "__mro__", ())[1:]
        for name, value in vars(owner).items():
            if name in before:
                if value is not before[name] and callable(before[name]):
                    yield owner, name, before[name]
            elif callable(value) and any(name in vars(base) for base in bases):
                yield owner, name, _INHERITED


def _rounds_products() -> bool:
    """Whether oneDNN may compute the CPU's float32 in fewer bits."""
    onednn = torch.backends.mkldnn
    if not hasattr(onednn, "matmul"):  # before torch 2.9
        return torch.get_float32_matmul_precision() != "highest"
    parts = (getattr(onednn, part) for part in ("matmul", "conv", "rnn"))
    return any(part.fp32_precision in ("bf16", "tf32") for part in parts)


def _restore_settings() -> Iterator[str]:
    if torch.get_default_device().type != "cpu":
        torch.set_default_device(None)
        yield "the default device"
    if torch.get_default_dtype() != torch.float32:
        torch.set_default_dtype(torch.float32)
        yield "the default dtype"
    if not torch.is_grad_enabled():
        torch.set_grad_enabled(True)
        yield "the grad mode"
    if torch.is_autocast_enabled("cpu"):
        torch.set_autocast_enabled("cpu", False)
        yield "the CPU's autocast"
    if _rounds_products():
        # The setting is also the device's, so it stays, and the CPU computes without oneDNN.
        torch._C._set_mkldnn_enabled(False)
        yield "the CPU's float32 precision"
    if float.fromhex("0x1p-1022") / 2 == 0:
        torch.set_flush_denormal(False)
        yield "the flushing of denormals"


def put_up(device_type: str) -> None:
    """After the vendor's set-up. What is done to the CPU as the device under test stays."""
    if device_type == "cpu":
        return
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        changes.settings += _restore_settings()
    changes.dispatch_modes = _get_current_dispatch_mode_stack()
    changes.function_modes = _get_current_function_mode_stack()  # type: ignore[no-untyped-call]
    changes.patches = list(_patches())


@contextlib.contextmanager
def _without(modes: list[Any], depth: Any, pop: Any, push: Any) -> Iterator[None]:
    """Takes modes from the bottom of a stack, and leaves those that were entered since."""

    def rebuild(bottom: list[Any]) -> None:
        stack = [pop() for _ in range(depth())][::-1]
        for mode in bottom + [mode for mode in stack if mode not in modes]:
            push(mode)

    rebuild([])
    try:
        yield
    finally:
        rebuild(modes)


def _exchange(owner: Any, name: str, value: Any) -> tuple[Any, str, Any]:
    old = vars(owner).get(name, _INHERITED)
    if value is not _INHERITED:
        setattr(owner, name, value)
    elif old is not _INHERITED:
        delattr(owner, name)
    return owner, name, old


@contextlib.contextmanager
def lifted() -> Iterator[None]:
    """Inside, torch is as it was before the vendor's modes and patches."""
    if changes.lifted:
        yield
        return
    c = torch._C
    with contextlib.ExitStack() as stack:
        if modes := changes.dispatch_modes:
            pop = functools.partial(c._pop_torch_dispatch_stack, None)
            push: Any = c._push_on_torch_dispatch_stack
            stack.enter_context(_without(modes, c._len_torch_dispatch_stack, pop, push))
        if modes := changes.function_modes:
            ways = c._pop_torch_function_stack, c._push_on_torch_function_stack
            stack.enter_context(_without(modes, c._len_torch_function_stack, *ways))
        for patch in changes.patches:
            stack.callback(_exchange, *_exchange(*patch))
        changes.lifted = True
        try:
            yield
        finally:
            changes.lifted = False
