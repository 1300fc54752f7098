"""What rewritten code finds in place of torch.cuda, TEST_CUDA and "nccl".

Both namespaces are modules, through which Dynamo sees the device's own functions.
"""

from __future__ import annotations

import contextlib
import functools
from types import ModuleType
from typing import Any

import torch

from devgauge._upstream import context
from devgauge._upstream.context import Case
from devgauge._upstream.marks import Restriction, unsupported
from devgauge._upstream.redirect import nvidia, rewriting

_PARTS = ("memory", "random", "streams")  # submodules whose names torch.cuda has too
_CAPABILITIES = {
    **dict.fromkeys(("Stream", "stream", "current_stream", "default_stream"), "streams"),
    "Event": "events",
}


class _Lacking:
    """What the device lacks, to code that runs on import: false, and less than any version."""

    def __init__(self, why: str) -> None:
        self._why = why
        self._use()

    def _use(self, *args: object, **kwargs: object) -> _Lacking:
        context.current().require(unsupported(self._why))
        return self

    def __getattr__(self, name: str) -> _Lacking:
        if name.startswith("__"):
            raise AttributeError(name)
        return self._use()

    def __bool__(self) -> bool:
        return not self.__lt__(None)

    def __lt__(self, other: object) -> bool:
        return self._use() is self

    def __gt__(self, other: object) -> bool:
        return bool(self)

    def __iter__(self) -> Any:
        return iter((self._use(), self))  # major, minor

    __call__ = __getitem__ = _use
    __le__, __ge__ = __lt__, __gt__


def _lacking(name: str) -> _Lacking:
    own = name.replace("cuda.", f"torch.{context.current().device_type}.")
    return _Lacking(nvidia.reason([name]) or f"needs {own}, which the device does not have")


class _Properties:
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        own = getattr(context.current().device.module, "get_device_properties", None)
        self._own = own and own(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        if hasattr(self._own, name) and not nvidia.reason([f"cuda.{name}"]):
            return getattr(self._own, name)
        return _Lacking(nvidia.reason([f"cuda.{name}"]) or f"needs the device property {name}")


def _module(name: str, members: dict[str, Any]) -> ModuleType:
    module = ModuleType(f"{__name__}.{name}")
    vars(module).update(members)
    return module


def _nothing(*args: object, **kwargs: object) -> None:
    pass


def _amp(kind: str) -> ModuleType:
    def autocast(
        enabled: bool = True, dtype: Any = torch.float16, cache_enabled: bool = True
    ) -> Any:
        return torch.autocast(kind, dtype=dtype, enabled=enabled, cache_enabled=cache_enabled)

    amp: Any = torch.amp
    members = {
        "autocast": autocast,
        "GradScaler": functools.partial(amp.GradScaler, kind),
        "custom_fwd": functools.partial(amp.custom_fwd, device_type=kind),
        "custom_bwd": functools.partial(amp.custom_bwd, device_type=kind),
    }
    module = _module("amp", members)
    vars(module).update(autocast_mode=module, grad_scaler=module)
    return module


def _defaults(state: context.Context) -> dict[str, Any]:
    """For a device whose own module lacks them."""
    found: dict[str, Any] = dict.fromkeys(("init", "_lazy_init", "empty_cache"), _nothing)
    found["is_initialized"] = lambda: True
    found["is_tf32_supported"] = found["is_current_stream_capturing"] = lambda: False
    found["OutOfMemoryError"] = torch.OutOfMemoryError
    found["has_magma"], found["has_half"] = False, True
    found["synchronize"] = _nothing
    if state.device.count == 1:
        found["current_device"], found["set_device"] = lambda: 0, _nothing
        found["device"] = contextlib.nullcontext
    return found


def _from_profile(state: context.Context, has_bfloat16: bool) -> dict[str, Any]:
    """The profile knows these better than the device's module."""
    device = state.device
    found = {
        "is_available": lambda: True,
        "device_count": lambda: device.count,
        "is_bf16_supported": lambda including_emulation=True: has_bfloat16,
        "get_device_properties": _Properties,
        "amp": _amp(state.device_type),
    }
    if wait := device.synchronize_hook:
        found["synchronize"] = lambda device=None: wait()
    if device.seed_hook:
        found["manual_seed"] = found["manual_seed_all"] = device.seed_hook
    return found


def _cuda(state: context.Context, has_bfloat16: bool) -> ModuleType:
    module, defaults = _module("cuda", _from_profile(state, has_bfloat16)), _defaults(state)

    def find(name: str) -> Any:
        if name.startswith("__") or not hasattr(torch.cuda, name):
            raise AttributeError(f"module 'torch.cuda' has no attribute {name!r}")
        if name in _PARTS:
            return module
        if name in _CAPABILITIES:
            state.require(Restriction(needs=(_CAPABILITIES[name],)))
        if hasattr(state.device.module, name) and not nvidia.reason([f"cuda.{name}"]):
            return getattr(state.device.module, name)
        return defaults[name] if name in defaults else _lacking(f"cuda.{name}")

    vars(module)["__getattr__"] = find
    return module


def _backend(state: context.Context) -> str:
    """A module's constant may name it though no test uses it."""
    listed = state.backends("distributed")
    if not listed:
        state.require(Restriction(final=True, why="the profile lists no distributed_backends"))
    return listed[0] if listed else "nccl"


def _opened(test: Any = None) -> Any:
    """Some of PyTorch's decorators are called first, and some are not."""
    return _opened if test is None else test


@functools.cache
def namespace() -> ModuleType:
    state = context.current()
    kind, count = state.device_type, state.device.count
    has_bfloat16 = "bfloat16" not in state.unclaimed(Case("", ""))

    def placement(device: Any = None, non_blocking: bool = False, **others: Any) -> dict[str, Any]:
        """The arguments of .cuda(), for .to()."""
        place = torch.device(kind, device) if isinstance(device, int) else device or kind
        return {"device": place, "non_blocking": non_blocking, **others}

    def default_backend(device: Any) -> str:
        ours = str(device).partition(":")[0] == kind
        return _backend(state) if ours else torch.distributed.get_default_backend_for_device(device)

    members = {
        **{name: _opened if name.startswith("requires_") else True for name in rewriting.FLAGS},
        **dict.fromkeys(("TEST_MULTIGPU", "HAS_MULTIGPU", "RUN_CUDA_MULTI_GPU"), count > 1),
        "CUDA_DEVICE": torch.device(kind, 0),
        "GPU_TYPE": kind,
        "PLATFORM_SUPPORTS_BF16": has_bfloat16,
        "get_all_device_types": lambda: list(dict.fromkeys(("cpu", kind))),
        "is_nccl_available": lambda: True,
        "get_default_backend_for_device": default_backend,
        "with_backend": lambda text: rewriting.BACKEND.sub(_backend(state), text),
        "cuda": _cuda(state, has_bfloat16),
        "lacking": _lacking,
        "placement": placement,
    }
    return _module("namespace", members)
