"""Starts a vendor's device, and blames a failure only on what its evidence points to."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import Any

from devgauge import _device, _installed
from devgauge._doctor.finding import Finding, brief, examine
from devgauge._doctor.vendor import Profile

_HOOK = re.compile(r"(setup|present_if|synchronize|seed|fallback_counter) \((\S+)\) raised (\w+)")
_NO_ACCESS = re.compile(
    r"\bdriver\b|/dev/|\bno \w* ?devices?\b|invalid device ordinal", re.IGNORECASE
)


def _linking_fix(cause: str, cxx11_abi: bool) -> str | None:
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
    return None


def _import_fix(cause: str) -> str:
    if "is not installed" in cause:
        return "install the vendor's package into this Python"
    return "import it by hand in this Python to see the whole error"


def _access_fix(profile: Profile) -> str:
    variable = profile.get("visible_devices_env")
    if variable and variable in os.environ:
        return f"{variable} is {os.environ[variable]!r}: unset it, or list a device that exists"
    return "check the driver, and that this user or container may open the device"


def _start_fix(profile: Profile, answer: dict[str, Any]) -> str:
    cause, kind = answer["unavailable"], profile["device_type"]
    absent = answer.get("phrase") == _device.Absent.phrase
    hook = _HOOK.match(cause)
    if hook and hook[3] in ("AttributeError", "ModuleNotFoundError", "TypeError"):
        return f"check that the profile's `{hook[1]}`, {hook[2]}, exists and needs no arguments"
    if "device type at start of device string" in cause:
        return (
            f"torch knows no device type '{kind}': check the profile's `device_type` and `import`"
        )
    if absent and not (answer["has_kernels"] or profile.get("import") or profile.get("setup")):
        return f"this torch was built without '{kind}': install one that has it"
    if answer.get("setup"):
        return f"add `setup: {answer['setup']}` to the profile, which switches it on"
    if cause.startswith("allocating") and "NotImplementedError" in cause:
        return (
            f"nothing makes tensors on '{kind}': add the module that does to the profile's "
            "`import`, or name the call that switches it on as `setup: module:callable`"
        )
    if absent or _NO_ACCESS.search(cause):
        return _access_fix(profile)
    if "out of memory" in cause.lower():
        return "see which other process holds the device's memory"
    step = f"call {hook[2]}" if hook else f"make a tensor on '{kind}'"
    return f"{step} by hand in this Python to see the whole error"


def attempt(profile: Profile) -> dict[str, Any]:
    """The answer of `examine`. A death leaves none, so the imports are then tried alone."""
    answer = examine(profile)
    if answer.get("died") and profile.get("device_type"):
        return {**examine({**profile, "device_type": None}), **answer}
    return answer


def finding(profile: Profile, answer: dict[str, Any]) -> Finding:
    name = profile["name"]
    cause = answer.get("unavailable")
    if cause is None:
        done = f"starts on {answer['device']}" if "device" in answer else "imports"
        return Finding("ok", f"{name} {done}")
    if profile.get("cannot_run"):
        return Finding("problem", f"{name} is absent: {cause}", "choose another profile")
    fix = _linking_fix(cause, answer.get("cxx11_abi", True))
    if not answer.get("imported"):
        return Finding(
            "problem", f"{name} does not load: {brief(cause)}", fix or _import_fix(cause)
        )
    phrase = answer.get("phrase", _device.Broken.phrase)
    return Finding(
        "problem", f"{name} {phrase}: {brief(cause)}", fix or _start_fix(profile, answer)
    )


def hooks(profile: Profile, answer: dict[str, Any]) -> Iterator[Finding]:
    """How a device that started is reached, and what it does to the CPU reference."""
    name = profile["name"]
    if subclass := answer.get("subclass"):
        yield Finding("ok", f"{name}'s tensors are of the class {subclass}, reached from Python")
    if changes := answer.get("shielded_from"):
        yield Finding("ok", f"the CPU reference is shielded from {'; '.join(changes)}")
    if replaced := answer.get("replaced_kernels"):
        yield Finding(
            "warning",
            f"{name} replaces kernels that the CPU reference runs: {brief(', '.join(replaced))}",
            "register them for the device's own dispatch key, or their cases compare the "
            "vendor's code with itself",
        )
    if answer.get("ignores_seed"):
        yield Finding(
            "warning",
            f"{name} draws other numbers after the same seed",
            f"set `seed: {answer['seed'] or 'module:callable'}` in the profile",
        )
