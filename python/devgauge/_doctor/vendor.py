"""Checks of a vendor's packages, its runtimes and its switches."""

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
