"""Starts the device that a profile describes: environment, imports, set-up and presence.

A profile is a dict with the registry's own keys. Importing this module does not import torch.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import os
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

Profile = Mapping[str, Any]
_AUTOLOAD = "TORCH_DEVICE_BACKEND_AUTOLOAD"


class Unavailable(Exception):
    """The device cannot be used. The message is the reason."""

    phrase = "is not available"

    def describe(self, name: str) -> str:
        """The sentence that commands print, and that CTest tells a skip from a failure by."""
        return f"{name} {self.phrase}: {self}"


class Absent(Unavailable):
    """The hardware, or the vendor's package, is not on this machine."""

    phrase = "is absent"


class Broken(Unavailable):
    """What the profile names is installed, but does not start."""

    phrase = "does not start"


@dataclass
class Device:
    """A device that is present."""

    profile: Profile
    name: str  # as torch spells it: "acme:0"
    count: int  # of the devices that this process sees
    module: Any  # torch.acme, or None
    hardware: str | None = None
    in_python: bool = False  # a tensor subclass or a function mode, which C++ calls would miss
    # Needed only where torch's own device guard cannot wait for the device.
    synchronize_hook: Callable[[], object] | None = None
    seed_hook: Callable[[int], object] | None = None
    fallback_count: Callable[[], int] | None = None

    def seed(self, seed: int) -> None:
        """Seeds the CPU and the device, as a user of the device would."""
        import torch

        torch.manual_seed(seed)
        if self.seed_hook:
            self.seed_hook(seed)

    def synchronize(self) -> None:
        """Waits for the device's work, and raises its deferred errors."""
        wait = self.synchronize_hook or getattr(self.module, "synchronize", None)
        if wait:
            wait()


_started: list[Device] = []


def current() -> Device:
    """The device that this process started last."""
    if not _started:
        raise RuntimeError("no device has been started")
    return _started[-1]


def resolve(spec: str) -> Any:
    """The object that a profile names as "module:attribute.path"."""
    module, _, path = spec.partition(":")
    names = path.split(".") if path else []
    return functools.reduce(getattr, names, importlib.import_module(module))


@contextlib.contextmanager
def starting(step: str) -> Iterator[None]:
    """Turns whatever a step of start-up raises into Broken."""
    try:
        yield
    except Unavailable:
        raise
    except (Exception, SystemExit) as error:
        cause = "".join(traceback.format_exception_only(error)).strip()
        # For a missing kernel, torch goes on to list every kernel that the op does have.
        cause = cause.partition(" This could be because the operator doesn't exist")[0]
        raise Broken(f"{step} raised {cause}") from error


def apply_env(profile: Profile) -> None:
    """Call before torch is imported. An inherited list of visible devices is kept."""
    os.environ[_AUTOLOAD] = "1" if profile.get("autoload") else "0"
    # Idle OpenMP threads would otherwise spin on the cores that other workers need.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    for name, value in (profile.get("env") or {}).items():
        if name != profile.get("visible_devices_env") or name not in os.environ:
            os.environ[name] = value


def listed_devices(profile: Profile) -> list[str]:
    """The devices that the environment leaves to this process; none if it does not say."""
    values = (
        os.environ.get(profile.get(key) or "") for key in ("device_env", "visible_devices_env")
    )
    return list(dict.fromkeys(next(filter(None, values), "").replace(",", " ").split()))


def search_current_folder_last() -> None:
    """Undoes `python -m`, under which a checkout's torch/ folder would hide the installed one."""
    if sys.path[0] in ("", os.getcwd()):
        sys.path.append(sys.path.pop(0))


def not_installed(module: str) -> Absent:
    """The error for a module that Python cannot find."""
    return Absent(f"the module {module} is not installed for {sys.executable}")


def _import(name: str) -> None:
    with starting(f"import {name}"):
        try:
            importlib.import_module(name)
        except ModuleNotFoundError as error:
            # A package that is there without one of its modules is a broken installation.
            if error.name != name.partition(".")[0]:
                raise
            raise not_installed(str(error.name)) from None


def _watching(profile: Profile, shielded: bool) -> contextlib.AbstractContextManager[None]:
    from devgauge import _shield

    return _shield.watching(profile["device_type"]) if shielded else contextlib.nullcontext()


def _check_can_run(profile: Profile) -> None:
    if reason := profile.get("cannot_run"):
        raise Absent(f"this profile cannot run yet: {reason}")


def load_torch_alone(profile: Profile) -> bool:
    """Imports torch without the backend, which may open the card. False if that came all the same.

    Call autoload() and load() afterwards.
    """
    _check_can_run(profile)
    apply_env(profile)
    os.environ[_AUTOLOAD] = "0"
    _import("torch")
    is_named = sys.modules["torch"]._C._get_privateuse1_backend_name() != "privateuseone"
    return not is_named and not any(name in sys.modules for name in profile.get("import") or [])


def autoload(profile: Profile) -> None:
    """Does what load_torch_alone() kept `import torch` from doing."""
    apply_env(profile)
    if os.environ[_AUTOLOAD] == "1":
        with starting("import torch"):
            sys.modules["torch"]._import_device_backends()


def load(profile: Profile, *, shielded: bool = False) -> None:
    """Applies the environment, and imports torch and the profile's modules.

    A process that computes references is `shielded`, here and in start().
    """
    _check_can_run(profile)
    apply_env(profile)
    _import("torch")
    with _watching(profile, shielded):
        for name in profile.get("import") or []:
            _import(name)


def _check_presence(profile: Profile, module: Any) -> int:
    """Gives the number of devices."""
    if condition := profile.get("present_if"):
        with starting(f"present_if ({condition})"):
            value = resolve(condition)
            if not (value() if callable(value) else value):
                raise Absent(f"{condition} is not true here")
    prefix = f"torch.{profile['device_type']}"
    with starting(f"{prefix}.is_available()"):
        if hasattr(module, "is_available") and not module.is_available():
            raise Absent(f"{prefix}.is_available() is False")
    with starting(f"{prefix}.device_count()"):
        count = int(module.device_count()) if hasattr(module, "device_count") else 1
    if count < 1:
        raise Absent(f"{prefix}.device_count() is 0")
    # A backend that needs `device_env` counts the machine's devices, whatever is listed.
    listed = listed_devices(profile) if profile.get("device_env") else []
    return min(count, len(listed) or count)


def _guard_can_wait(name: str) -> bool:
    import torch

    try:
        torch.accelerator.synchronize(name)
    except Exception:  # torch raises several kinds for a device that is no accelerator
        return False
    return True


def _switch_tf32_off(profile: Profile) -> None:
    """A vendor's switch may open the device, so it is left until that is wanted."""
    if (spec := profile.get("tf32_switch")) and not (profile.get("precision") or {}).get("tf32"):
        module, _, path = spec.partition(":")
        owner, _, name = path.rpartition(".")
        with starting(f"tf32_switch ({spec})"):
            resolve(spec)  # setting a misspelt one would pass
            setattr(resolve(f"{module}:{owner}"), name, False)


def _open(device: Device, index: int) -> None:
    import torch

    if variable := device.profile.get("device_env"):
        listed = listed_devices(device.profile)
        os.environ[variable] = listed[index] if listed else str(index)
        device.name, index = f"{device.profile['device_type']}:0", 0
    with starting(f"allocating on {device.name}"):
        if index and hasattr(device.module, "set_device"):
            device.module.set_device(index)
        first = torch.empty(1, device=device.name)  # runs the backend's lazy start-up
    device.name = str(first.device)
    device.in_python = type(first) is not torch.Tensor or torch._C._is_torch_function_mode_enabled()
    if not (device.synchronize_hook or first.is_cpu or _guard_can_wait(device.name)):
        device.synchronize_hook = getattr(device.module, "synchronize", None)
    with contextlib.suppress(Exception):  # a name is optional
        device.hardware = str(device.module.get_device_name(index))


def use_declared_precision(profile: Profile) -> None:
    """Switches off the TF32 that torch uses by default, unless the profile declares it."""
    import torch

    if not (profile.get("precision") or {}).get("tf32"):
        with warnings.catch_warnings():
            # The newer fp32_precision switches make code that reads this one raise.
            warnings.simplefilter("ignore")
            torch.backends.cudnn.allow_tf32 = False


def start(
    profile: Profile, index: int = 0, *, opens: bool = True, shielded: bool = False
) -> Device:
    """Sets the device up, after load(). Unless `opens`, it is left free for other processes."""
    import torch

    from devgauge import _shield

    if setup := profile.get("setup"):
        with starting(f"setup ({setup})"), _watching(profile, shielded):
            resolve(setup)()
    kind = profile["device_type"]
    if shielded:
        _shield.put_up(kind)
    module = getattr(torch, kind, None)
    device = Device(profile, f"{kind}:{index}", _check_presence(profile, module), module)
    if spec := profile.get("synchronize"):
        with starting(f"synchronize ({spec})"):
            device.synchronize_hook = resolve(spec)
    if spec := profile.get("seed"):
        with starting(f"seed ({spec})"):
            device.seed_hook = resolve(spec)
    if spec := profile.get("fallback_counter"):
        with starting(f"fallback_counter ({spec})"):
            device.fallback_count = resolve(spec)
    if opens:
        _open(device, index)
        _switch_tf32_off(profile)
    _started.append(device)
    return device


def vendor_versions(profile: Profile) -> list[str]:
    """Gives "module=version" for each of the profile's packages that states one."""
    names = dict.fromkeys(name.partition(".")[0] for name in profile.get("import") or [])
    versions = {name: getattr(sys.modules.get(name), "__version__", None) for name in names}
    return [f"{name}={version}" for name, version in versions.items() if version is not None]
