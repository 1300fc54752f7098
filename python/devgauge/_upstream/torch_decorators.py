"""Turns the per-device decorators of common_device_type into questions for the profile."""

from __future__ import annotations

import functools
import sys
import unittest
from collections.abc import Callable
from typing import Any

from devgauge._upstream import context
from devgauge._upstream.marks import Instantiated, Listed, Replaced, Restriction, attach
from devgauge._upstream.patching import needed, replaces
from devgauge._upstream.torch_classes import as_names, only_on

Condition = Callable[[Any, dict[str, Any]], Restriction | None]

# Final, so that a broad `expect: run` cannot start tests that exhaust the machine's memory.
_TOO_LARGE = Restriction(
    needs=("large_memory",), why="the profile lacks the capability large_memory", final=True
)


def _guarded(test: Any, upstream: Any, restriction: Restriction | Condition | None) -> Any:
    """`upstream` is what PyTorch's decorator made of the test; other classes still run that."""

    @functools.wraps(test)
    def guarded(self: Any, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        if not isinstance(self, Instantiated):
            return upstream(self, *args, **kwargs)
        # The mark below settles most before set-up, unless a later decorator has dropped it.
        found = restriction(self, kwargs) if callable(restriction) else restriction
        if found:
            context.current().require(found)
        return test(self, *args, **kwargs)

    return (
        attach(guarded, Replaced(restriction)) if isinstance(restriction, Restriction) else guarded
    )


def _skip_if(decorator: Any) -> Restriction | Condition | None:
    state, devices = context.current(), as_names(decorator.device_type)
    own = state.device_type in devices
    if not own and state.like not in devices:
        return None
    why = str(decorator.reason) if own else f"like {state.like}: {decorator.reason}"
    skip = Restriction(skip_on=(state.device_type,), why=why)
    if isinstance(decorator.dep, str):
        # A fact about another device's libraries, such as no_magma, says nothing of this one.
        return lambda test, _: skip if getattr(test, decorator.dep, own) else None
    return skip if decorator.dep is True else None


def _expected_failure(decorator: Any) -> Restriction | Condition | None:
    state = context.current()
    own = decorator.device_type in (None, state.device_type)
    if not own and decorator.device_type != state.like:
        return None
    why = f"PyTorch expects a failure on {decorator.device_type or 'every device'}"
    xfail = Restriction(xfail_on=(state.device_type,), why=why, lenient=not own)
    if (dtype := getattr(decorator, "dtype", None)) is None:
        return xfail
    return lambda test, given: (
        xfail if given.get("dtype", getattr(test, "dtype", None)) == dtype else None
    )


def _install_selectors(module: Any) -> None:
    @replaces(needed(module, "onlyOn"), "__call__")
    def only(original: Any, self: Any, test: Any) -> Any:
        return _guarded(test, original(self, test), only_on(as_names(self.device_type)))

    @replaces(module, "onlyCUDAAndPRIVATEUSE1", optional=True)
    def only_two(original: Any, test: Any) -> Any:
        out_of_tree = sys.modules["torch"]._C._get_privateuse1_backend_name()
        return _guarded(test, original(test), only_on(("cuda", out_of_tree)))

    @replaces(needed(module, "skipIf"), "__call__")
    def skip_if(original: Any, self: Any, test: Any) -> Any:
        if self.device_type is None:
            return original(self, test)
        return _guarded(test, original(self, test), _skip_if(self))

    @replaces(needed(module, "expectedFailure"), "__call__")
    def expected_failure(original: Any, self: Any, test: Any) -> Any:
        return _guarded(test, original(self, test), _expected_failure(self))


def _install_native(module: Any) -> None:
    state, native = context.current(), Restriction(needs=("native",))
    # This also decides whether assertRaisesRegex checks the message.
    others = tuple(name for name in needed(module, "NATIVE_DEVICES") if name != state.device_type)
    is_native = "native" in state.library.profile["capabilities"]
    for owner in (module, sys.modules["torch.testing._internal.common_utils"]):
        vars(owner)["NATIVE_DEVICES"] = (*others, state.device_type) if is_native else others

    @replaces(module, "onlyNativeDeviceTypes")
    def only_native(original: Any, test: Any) -> Any:
        return _guarded(test, original(test), native)

    @replaces(module, "onlyNativeDeviceTypesAnd")
    def only_native_and(original: Any, devices: Any = None) -> Any:
        needs = None if state.device_type in as_names(devices) else native
        return lambda test: _guarded(test, original(devices)(test), needs)


def _install_memory(module: Any) -> None:
    import torch

    state = context.current()

    @replaces(module, "_has_sufficient_memory")
    def has_memory(original: Any, device: Any, size: int) -> bool:
        """largeTensorTest asks this. PyTorch can answer only for the devices that it knows."""
        kind = torch.device(device).type
        if kind == "cpu" and kind != state.device_type:
            return bool(original(device, size))
        if "large_memory" not in state.library.profile["capabilities"]:
            state.require(_TOO_LARGE)
            return False
        try:
            if kind == state.device_type:
                return bool(original(device, size))
        except unittest.SkipTest:
            if kind == "cpu":
                raise
        measure = getattr(state.device.module, "mem_get_info", None)
        return measure is None or bool(measure()[0] >= size)


def _install_ops(module: Any) -> None:
    kinds = needed(module, "OpDTypes")

    @replaces(needed(module, "ops"), "__call__")
    def mark(original: Any, self: Any, test: Any) -> Any:
        if self.opinfo_dtypes in (kinds.supported, kinds.supported_backward):
            attach(test, Listed(backward=self.opinfo_dtypes == kinds.supported_backward))
        return original(self, test)

    @replaces(module.ops, "_parametrize_test")
    def parametrize(original: Any, self: Any, *args: Any, **kwargs: Any) -> Any:
        every = self.opinfo_dtypes in (kinds.supported, kinds.supported_backward)
        with context.current().listing("every" if every else "own"):
            return iter(list(original(self, *args, **kwargs)))


def install(module: Any) -> None:
    """Takes torch.testing._internal.common_device_type."""
    _install_selectors(module)
    _install_native(module)
    _install_memory(module)
    _install_ops(module)
