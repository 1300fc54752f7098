"""The dispatch mode, which chooses the calls to judge and lets all others by."""

from __future__ import annotations

import contextlib
import functools
import os
import re
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch._subclasses import FakeTensor
from torch.optim.optimizer import (
    register_optimizer_step_post_hook,
    register_optimizer_step_pre_hook,
)
from torch.utils._python_dispatch import TorchDispatchMode

from devgauge import _device, _inner_ops, _tf32, _trace_format
from devgauge._live import regions
from devgauge._live.library import ask
from devgauge._live.ops import OpCall
from devgauge._live.options import Options
from devgauge._live.places import Places
from devgauge._live.repro import Repros
from devgauge._live.signatures import Signature, described, key_of
from devgauge._live.snapshot import has_memory
from devgauge._trace_format import Json, tensors_in

_COMPUTING_NOTHING = re.compile(
    r"(new_)?empty(_like|_strided|_permuted)?|_?resize.*|set_|record_stream|is_\w+|sym_\w+"
    r"|_has_\w+|_efficientzerotensor|_fused_sdp_choice"
)
_CONVOLUTION = re.compile(r"conv(?!ert)|rnn|lstm|gru|compiled")
_PRODUCT = re.compile(r"(mm|mv|matmul|linear|einsum)(_|$)|attention|" + _CONVOLUTION.pattern)


def _dispatches_itself(kind: Any) -> bool:
    """torch also names a Parameter among a call's types, as when its `data` is read."""
    return kind.__torch_dispatch__ is not Tensor.__torch_dispatch__


class Watcher(TorchDispatchMode):
    supports_higher_order_operators = True

    def __init__(self, options: Options, device: _device.Device, folder: Path) -> None:
        super().__init__()  # type: ignore[no-untyped-call, unused-ignore]
        self.options, self.device = options, device
        imported = [name.partition(".")[0] for name in device.profile.get("import") or []]
        self.places = Places(["torch", "devgauge", *imported])
        self.paused = False  # for a compiled region, and for good in a forked child
        self.lock = threading.RLock()  # autograd has a thread for each device
        self._in_step, self._has_stepped = options.has_step(1), False
        self._repros = Repros(folder, options)
        self._signatures: dict[Any, Signature | None] = {}
        self._computes = functools.cache(self._is_computation)
        self._is_moved = functools.cache(self._is_suspect)

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        """Without this, torch.compile would quietly run the program uncompiled."""
        return True

    def enter_optimiser(self, optimiser: object, *_: object) -> None:
        self.places.optimiser = type(optimiser).__name__

    def leave_optimiser(self, *_: object) -> None:
        self.places.optimiser, self._has_stepped = None, True

    def count_steps(self, operands: Any) -> None:
        """A step still has the calls on single numbers, such as its loss, after its optimiser's."""
        if not self._has_stepped:
            return
        sizes = [tensor.numel() for tensor in tensors_in(operands)]
        if not sizes or max(sizes) > 1 or self.places.here()[0].module:
            self._has_stepped = False
            with self.lock:
                ask("end_step")
            self.places.step += 1
            self._in_step = self.options.has_step(self.places.step)

    def is_selected(self) -> bool:
        if not self._in_step or not self.options.modules:
            return self._in_step
        return self.options.has_module(self.places.here()[0].module)

    def is_devices(self, value: object) -> bool:
        if isinstance(value, Tensor) and self.device.in_python:
            return not value.is_cpu
        place = value.device if isinstance(value, Tensor) else value
        return isinstance(place, torch.device) and place.type == self.device.profile["device_type"]

    def _has_values_on_device(self, values: list[Any]) -> bool:
        """A subclass may itself pose as `meta`, where a tensor has no values."""
        places = (each.device if isinstance(each, Tensor) else each for each in values)
        is_meta = (isinstance(each, torch.device) and each.type == "meta" for each in places)
        return any(map(self.is_devices, values)) and (self.device.in_python or not any(is_meta))

    def signature(self, key: Any, line: Callable[[], Json]) -> Signature:
        if not (found := self._signatures.get(key)):
            request = line() | {"place": self.places.describe()}
            with self.lock:
                found = Signature.admit(request, self.options.per_signature)
            self._signatures[key] = found
        return found

    def allows_tf32(self, name: str, operands: list[Tensor]) -> bool:
        """Whether the program's own settings let this op round its products."""
        if not _PRODUCT.search(name):
            return False
        if _tf32.in_matrix_products():
            return True
        if not _CONVOLUTION.search(name):
            return False
        switch = self.device.profile.get("tf32_switch")
        return bool(_device.resolve(switch)) if switch else _tf32.in_cudnn(operands)

    def _is_computation(self, func: Any) -> bool:
        if not isinstance(func, torch._ops.OpOverload):
            return True
        name = func.__name__.partition(".")[0]
        if _trace_format.is_bookkeeping(func) or "c10d" in func.namespace:
            return False
        if func.namespace == "aten" and _COMPUTING_NOTHING.fullmatch(name):
            return False
        # Under inference mode, reshape() and to() arrive whole, and may copy.
        whole = func.has_kernel_for_dispatch_key(torch._C.DispatchKey.CompositeImplicitAutograd)
        views = (func.is_view and not whole) or name == "_unsafe_view"
        return not (torch.Tag.inplace_view in func.tags or (views and has_memory(self.device)))

    def _is_suspect(self, func: Any) -> bool:
        if not isinstance(func, torch._ops.OpOverload) or func.is_view:
            return False
        function = func._schema.name.removeprefix("aten::")
        return function.removesuffix("_") in self.options.on_cpu

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if self.paused or regions.is_in_compiled_gradient():
            return func(*args, **kwargs)
        if types and not self.device.in_python and any(map(_dispatches_itself, types)):
            # The ops that a subclass makes of this one come here in their turn.
            return func(*args, **kwargs) if FakeTensor in types else NotImplemented
        moved = bool(self.options.on_cpu) and self._is_moved(func)
        computes = self._computes(func)
        self.places.follow()
        if computes:
            self.count_steps(args)
        if not (moved or (computes and self.is_selected())):
            return func(*args, **kwargs)
        key = func, key_of(args), *kwargs, key_of(kwargs.values())
        signature = self._signatures.get(key)
        if signature is None:
            values = torch.utils._pytree.tree_leaves((args, kwargs))
            if not self._has_values_on_device(values) or self.is_capturing():
                return func(*args, **kwargs)
            signature = self.signature(key, lambda: self._line(func, args, kwargs, moved))
        if moved:
            return _inner_ops.on_the_cpu(func, (args, kwargs))
        if signature.is_wanted and not self.is_capturing():
            return self._judge(signature, func, args, kwargs, lambda: func(*args, **kwargs))
        return self._let_by(signature, func, args, kwargs)

    def _line(self, func: Any, args: Any, kwargs: dict[str, Any], moved: bool) -> Json:
        if not isinstance(func, torch._ops.OpOverload):
            obstacle = "it is a higher-order op"
            return {"op": func.__name__, "arguments": {}, "obstacle": obstacle}
        given = _trace_format.by_name(func, args, kwargs)
        line: Json = {
            "op": _trace_format.name_of(func),
            "arguments": {name: described(value) for name, value in given.items()},
            "schema": None if func.namespace == "aten" else str(func._schema),
            "cpu_kernel": func.has_kernel_for_dispatch_key(torch._C.DispatchKey.CPU),
        }
        return line | {"obstacle": "--on-cpu had the CPU compute it"} if moved else line

    def _let_by(self, signature: Signature, func: Any, args: Any, kwargs: Any) -> Any:
        """An exception, or a NaN that the program reads, is judged after all."""
        try:
            result = func(*args, **kwargs)
        except Exception as error:
            if signature.closed or self.is_capturing():
                raise
            return self._judge(signature, func, args, kwargs, functools.partial(_raise, error))
        if type(result) is float and result != result and not signature.closed:
            self._judge(signature, func, args, kwargs, lambda: result)
        return result

    def _judge(
        self, signature: Signature, func: Any, args: Any, kwargs: Any, call: Callable[[], Any]
    ) -> Any:
        tf32 = self.allows_tf32(func.__name__.partition(".")[0], tensors_in(args))
        with self.lock, signature.entered(self.places.describe(), tf32) as (job, last):
            judged = OpCall(func, args, kwargs, self.device, signature.judged)
            result, raised = judged.make(job, call, self._repros)
            last["note"] = judged.note
        if raised:
            raise raised
        return result

    def is_capturing(self) -> bool:
        """Nothing can be read while the device records a graph of calls."""
        capturing = getattr(self.device.module, "is_current_stream_capturing", None)
        return bool(capturing and capturing())


def _raise(error: Exception) -> None:
    raise error


_active: list[Watcher] = []


def _leave_to_parent() -> None:
    for watcher in _active:
        watcher.paused = True


os.register_at_fork(after_in_child=_leave_to_parent)


@contextlib.contextmanager
def watching(options: Options, device: _device.Device, folder: Path) -> Iterator[None]:
    watcher = Watcher(options, device, folder)
    if options.as_default:
        torch.set_default_device(device.name)
    with contextlib.ExitStack() as stack:
        stack.callback(register_optimizer_step_pre_hook(watcher.enter_optimiser).remove)
        stack.callback(register_optimizer_step_post_hook(watcher.leave_optimiser).remove)
        stack.enter_context(regions.wrapping(_active))
        _active.append(watcher)
        stack.callback(_active.clear)
        with watcher:
            yield
