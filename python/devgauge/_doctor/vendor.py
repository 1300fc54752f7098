"""Checks of a vendor's packages, its device and its switches."""

from __future__ import annotations

import importlib.metadata
import importlib.util
import os
import re
from collections.abc import Iterator
from typing import Any

from devgauge import _installed
from devgauge._doctor.finding import Finding

Profile = dict[str, Any]

_OFF = ("", "0", "false", "off", "no", "none")
_TORCH_PIN = re.compile(r"torch\s*\(?\s*(==|~=)\s*(\d+(?:\.\d+)*)(\.\*)?[^;]*$")


def packages(profile: Profile) -> list[str]:
    return list(dict.fromkeys(name.partition(".")[0] for name in profile.get("import") or []))


def is_installed(package: str) -> bool:
    return package.isidentifier() and importlib.util.find_spec(package) is not None


def _pin_holds(operator: str, version: str, wildcard: bool) -> bool:
    wanted = [int(part) for part in version.split(".")]
    installed = [int(part) for part in re.findall(r"\d+", _installed.torch().version)[:3]]
    if operator == "~=":
        return installed >= wanted and installed[: len(wanted) - 1] == wanted[:-1]
    return installed[: len(wanted)] == wanted and (wildcard or not any(installed[len(wanted) :]))


def pins(profile: Profile) -> Iterator[Finding]:
    """Each of the vendor's distributions that was released for another torch."""
    providers = importlib.metadata.packages_distributions() if packages(profile) else {}
    for name in (name for package in packages(profile) for name in providers.get(package, ())):
        for requirement in importlib.metadata.requires(name) or []:
            pin = _TORCH_PIN.match(requirement)
            if pin and not _pin_holds(pin[1], pin[2], bool(pin[3])):
                yield Finding(
                    "problem",
                    f"{name} is built for {requirement}, not for {_installed.torch().version}",
                    f"install the torch that it asks for, or the {name} made for this one",
                )


def _import_fix(cause: str, cxx11_abi: bool) -> str:
    if library := re.search(r"([^\s:]+): cannot open shared object file", cause):
        return (
            f"install {library[1]}, or add its folder to LD_LIBRARY_PATH; the vendor's "
            "environment script usually does"
        )
    if version := re.search(r"version [`']((?:GLIBCXX|CXXABI|GLIBC)_[\d.]+)' not found", cause):
        return f"it was built on a newer system: install a C or C++ runtime with {version[1]}"
    if symbol := re.search(r"undefined symbol: (_Z\w*(?:3c10|2at|5torch|6caffe2)\w*)", cause):
        # The two ABIs spell std::string differently.
        other_abi = re.search(r"(?:RK|E|O)Ss" if cxx11_abi else "__cxx11", symbol[1])
        built_for = "the other C++ ABI" if other_abi else "another torch"
        return (
            f"it was built for {built_for}: install the release made for torch "
            f"{_installed.torch().version}, or rebuild it against this one"
        )
    if "is not installed" in cause:
        return "install the vendor's package into this Python"
    return "import it by hand in this Python to see the whole error"


def _visibility_fix(profile: Profile) -> str:
    variable = profile.get("visible_devices_env")
    if variable and variable in os.environ:
        return f"{variable} is {os.environ[variable]!r}: unset it, or list a device that exists"
    return "check the driver, and that this user or container may open the device"


def start(profile: Profile, answer: dict[str, Any]) -> Iterator[Finding]:
    name = profile["name"]
    cause = answer.get("unavailable")
    if cause is None:
        yield Finding(
            "ok",
            f"{name} starts on {answer['device']}" if "device" in answer else f"{name} imports",
        )
    elif answer.get("imported"):
        yield Finding("problem", f"{name} {answer['phrase']}: {cause}", _visibility_fix(profile))
    else:
        fix = _import_fix(cause, answer.get("cxx11_abi", True))
        yield Finding("problem", f"{name} does not load: {cause}", fix)


def openmp(answer: dict[str, Any]) -> Iterator[Finding]:
    if len(runtimes := answer.get("openmp", [])) > 1:
        yield Finding(
            "warning",
            f"{len(runtimes)} OpenMP runtimes are loaded, which can hang or slow the CPU "
            f"reference: {', '.join(runtimes)}",
            "install torch and the vendor's package from one source, or set OMP_NUM_THREADS=1",
        )


def switches(profiles: list[Profile], chosen: Profile | None) -> Iterator[Finding]:
    """Switches that let ops run on the CPU: those that profiles set, and any named like one."""
    inherited = dict(os.environ)
    own = (chosen or {}).get("env") or {}
    known = {
        name: value
        for profile in profiles
        for name, value in (profile.get("env") or {}).items()
        if "FALLBACK" in name or "CPU" in name
    }
    for name, value in sorted({**own, **inherited}.items()):
        if name not in known and not (
            "FALLBACK" in name and re.search("TORCH|CPU|ALLOW|ENABLE", name)
        ):
            continue
        if (value.lower() in _OFF) != ("DISABLE" in name):
            continue
        where = "the environment" if name in inherited else "the profile"
        overridden = name in inherited and own.get(name, value) != value
        yield Finding(
            "warning",
            f"{name}={value} in {where} lets ops run on the CPU"
            + ("; the profile overrides it, for devgauge alone" if overridden else ""),
            f"set {name}={own[name] if overridden else int('DISABLE' in name)}",
        )
