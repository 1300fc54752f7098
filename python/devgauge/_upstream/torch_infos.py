"""The dtype lists and per-device decorators of PyTorch's OpInfo, ModuleInfo and OptimizerInfo."""

from __future__ import annotations

import unittest
from typing import Any

from devgauge._upstream import context
from devgauge._upstream.context import Case
from devgauge._upstream.marks import Listed, Restriction, attach, marked
from devgauge._upstream.patching import needed, replaces
from devgauge._upstream.variants import dtype_name


def aten_name(op: Any) -> str:
    """The base name under which rules and the dictionary know an OpInfo or its Python reference."""
    op = getattr(op, "torch_opinfo", op)
    return str(op.aten_name or op.name).removeprefix("nn.functional.").replace(".", "_")


def _as_mark(decorator: Any, device: str, own: bool) -> Any:
    """Makes one device's skip or expected failure a mark, which a rule can override."""
    ours = (context.current().device_type,)
    if decorator is unittest.expectedFailure:
        why = f"PyTorch expects a failure on {device}"
        restriction = Restriction(xfail_on=ours, why=why, lenient=not own)
    elif getattr(decorator, "__qualname__", "") == "skip.<locals>.decorator":
        why = decorator(lambda: None).__unittest_skip_why__
        restriction = Restriction(skip_on=ours, why=f"PyTorch skips it on {device}: {why}")
    else:
        return decorator
    return lambda test: marked(test, restriction)


def _install_decorators(info: Any) -> None:
    state = context.current()

    @replaces(info, "get_decorators")
    def get_decorators(
        original: Any, self: Any, group: str, test: str, device: str, *rest: Any
    ) -> list[Any]:
        if device != state.device_type:
            return list(original(self, group, test, device, *rest))
        found = []
        for entry in self.decorators:
            if not hasattr(entry, "is_active"):
                found.append(entry)
            elif entry.is_active(group, test, device, *rest):
                general = entry.device_type is None
                found += [d if general else _as_mark(d, device, True) for d in entry.decorators]
            elif state.like and entry.is_active(group, test, state.like, *rest):
                found += [_as_mark(each, state.like, False) for each in entry.decorators]
        return found


def _install_dtypes(info: Any, method: str) -> None:
    state = context.current()

    @replaces(info, method)
    def supported(original: Any, self: Any, device_type: Any) -> Any:
        if str(device_type).partition(":")[0] != state.device_type:
            return original(self, device_type)
        own = original(self, state.like or device_type)
        if state.dtype_lists == "every":
            # Not every key is a device type: "rocm" is a build of "cuda".
            kinds = {"cpu", *getattr(self, "dtypesIf", ())} - {"rocm"}
            return set(own).union(*(original(self, kind) for kind in kinds))
        if state.dtype_lists == "own":
            return own
        is_op = hasattr(self, "aten_name")
        name = aten_name(self) if is_op else self.name
        case = Case("", name, module=None if is_op else name, backward="backward" in method)
        unclaimed = state.unclaimed(case)
        return {dtype for dtype in own if dtype_name(dtype) not in unclaimed}


def install_ops(module: Any) -> None:
    """Takes torch.testing._internal.opinfo.core."""
    info = needed(module, "OpInfo")
    _install_decorators(info)
    _install_dtypes(info, "supported_dtypes")
    _install_dtypes(info, "supported_backward_dtypes")


def install_modules(module: Any) -> None:
    """Takes torch.testing._internal.common_modules."""
    info = needed(module, "ModuleInfo")
    _install_decorators(info)
    _install_dtypes(info, "supported_dtypes")

    @replaces(needed(module, "modules"), "__call__")
    def mark(original: Any, self: Any, test: Any) -> Any:
        return original(self, attach(test, Listed(backward=False)))

    @replaces(module.modules, "_parametrize_test")
    def parametrize(original: Any, *args: Any, **kwargs: Any) -> Any:
        with context.current().listing("every"):
            return iter(list(original(*args, **kwargs)))


def install_optimizers(module: Any) -> None:
    """Takes torch.testing._internal.common_optimizers."""
    _install_decorators(needed(module, "OptimizerInfo"))
