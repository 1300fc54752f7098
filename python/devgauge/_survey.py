"""Finds how a backend is reached and what it does to torch, for `probe` and `doctor`."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterator

import torch

from devgauge import _device, _shield

_USUAL_SETUPS = ("enable_globally", "enable", "init", "initialize")
_REPLACED = re.compile(r"^(CPU|Composite\w+)(\[alias\])? \(inactive\)", re.MULTILINE)


def _offered(profile: _device.Profile, names: tuple[str, ...]) -> Iterator[str]:
    for module in profile.get("import") or []:
        for name in names:
            if callable(getattr(_device.resolve(module), name, None)):
                yield f"{module}:{name}"


def _allocates(device_type: str) -> bool:
    with contextlib.suppress(Exception):  # backends refuse with every kind
        torch.empty(1, device=f"{device_type}:0")
        return True
    return False


def find_setup(profile: _device.Profile) -> str | None:
    """Calls, and names, the vendor's function without which the device makes no tensor."""
    if profile.get("setup") or _allocates(profile["device_type"]):
        return None
    for spec in _offered(profile, _USUAL_SETUPS):
        with contextlib.suppress(Exception):
            _device.resolve(spec)()
            if _allocates(profile["device_type"]):
                return spec
    return None


def ignores_seed(device: _device.Device, seed: Callable[[int], object] | None = None) -> bool:
    """False too for a device that cannot draw, which is for a run to report."""

    def draw() -> torch.Tensor:
        (seed or device.seed)(5)
        return torch.empty(64, device=device.name).uniform_().cpu()

    with contextlib.suppress(Exception):
        return not torch.equal(draw(), draw())
    return False


def find_seed(device: _device.Device) -> str | None:
    """For a device that ignores its seed, the vendor's function that it obeys."""
    for spec in _offered(device.profile, ("manual_seed", "manual_seed_all")):
        with contextlib.suppress(Exception):
            _device.resolve(spec)(5)
            if not ignores_seed(device, _device.resolve(spec)):
                return spec
    return None


def replaced_kernels() -> set[str]:
    """The ATen ops that have a kernel for the CPU hidden under a later one."""
    names = (name for name in torch._C._dispatch_get_all_op_names() if name.startswith("aten::"))
    return {name for name in names if _REPLACED.search(torch._C._dispatch_dump(name))}


def _some(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def describe_tensors(device: _device.Device) -> str | None:
    """Nothing for ordinary tensors."""
    kind = type(torch.empty(1, device=device.name))
    return None if kind is torch.Tensor else f"{kind.__module__}.{kind.__qualname__}"


def describe_shield() -> list[str]:
    """What the CPU reference is kept from."""
    changes = _shield.changes
    patched = [f"{owner.__name__}.{name}" for owner, name, _ in changes.patches]
    return [
        *(f"the dispatch mode {type(mode).__name__}" for mode in changes.dispatch_modes),
        *(f"the function mode {type(mode).__name__}" for mode in changes.function_modes),
        *(f"a change of {setting}" for setting in changes.settings),
        *([f"patches of {_some(patched)}"] if patched else []),
        *([f"CPU kernels for {_some(changes.cpu_kernels)}"] if changes.cpu_kernels else []),
    ]
