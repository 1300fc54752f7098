"""Checks of a vendor's packages, its runtimes and its switches."""

from __future__ import annotations

import base64
import hashlib
import importlib.metadata
import importlib.util
import os
import re
from collections.abc import Iterator
from pathlib import Path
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


def _installed_as_it_is(distribution: importlib.metadata.Distribution, file: Path) -> bool | None:
    """None unless the distribution has recorded a hash for the file."""
    for entry in distribution.files or []:
        if entry.hash and entry.name == file.name and Path(entry.locate()) == file:
            digest = hashlib.new(entry.hash.mode, file.read_bytes()).digest()
            return base64.urlsafe_b64encode(digest).decode().rstrip("=") == entry.hash.value
    return None


def overwritten(profile: Profile) -> Iterator[Finding]:
    """pip lets one wheel replace another's files, as torch_xla 2.9 does torchax's."""
    for package in filter(is_installed, packages(profile)):
        spec = importlib.util.find_spec(package)
        own = next(iter(importlib.metadata.distributions(name=package)), None)
        file = Path(spec.origin) if spec and spec.origin else None
        if not own or not file or _installed_as_it_is(own, file) is not False:
            continue
        for other in importlib.metadata.distributions():
            if _installed_as_it_is(other, file):
                yield Finding(
                    "warning",
                    f"{other.name} {other.version} has put its own {package} over "
                    f"{own.name} {own.version}",
                    f"pip install --force-reinstall --no-deps {own.name}=={own.version}",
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
