"""Checks of torch itself, and of what builds the bridge against it."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from devgauge import _cache, _compile, _installed, _store
from devgauge._doctor.finding import Finding, brief

_TRIAL = "#include <c10/core/Device.h>\nint main() { return c10::Device(c10::kCPU).index(); }\n"


def _problem(error: Exception) -> Finding:
    """The cache's errors give a cause and then a remedy."""
    cause, _, fix = str(error).partition("; ")
    return Finding("problem", cause, fix)


def installation() -> Finding:
    try:
        torch = _installed.torch()
    except _installed.Unavailable as error:
        return _problem(error)
    return Finding("ok", f"torch {torch.version} in {torch.folder}, for {sys.executable}")


def _compiler() -> Finding:
    try:
        command = [*_compile.compiler(), *_compile.compile_flags(), "-fsyntax-only", "-xc++", "-"]
    except _installed.Unavailable as error:
        return _problem(error)
    done = subprocess.run(
        command, input=_TRIAL, capture_output=True, text=True, errors="replace", check=False
    )
    name, standard = shlex.join(_compile.compiler()), _installed.torch().cxx_standard()
    if done.returncode == 0:
        return Finding("ok", f"{name} compiles torch's headers as C++{standard}")
    errors = [line for line in done.stderr.splitlines() if "error" in line]
    return Finding(
        "problem",
        f"{name} cannot compile torch's headers: {brief(errors[0] if errors else done.stderr)}",
        f"set CXX to a compiler with C++{standard}",
    )


def building() -> Iterator[Finding]:
    try:
        folder = _store.folder()
    except _installed.Unavailable as error:
        cause, _, fix = str(error).rpartition("; ")
        yield Finding("problem", cause, fix)
        return
    if _cache.filled("bridge"):
        yield Finding("ok", f"the bridge is built, in {folder}")
        compiler = _compiler()
        # Only parts that are not built yet, and Inductor, still need it.
        yield compiler if compiler.level == "ok" else compiler._replace(level="warning")
        return
    nearest = next(path for path in (folder, *folder.parents) if os.path.exists(path))
    if Path(nearest).is_dir() and os.access(nearest, os.W_OK):
        yield Finding("ok", f"the first run will build the bridge in {folder}")
    else:
        yield Finding(
            "problem",
            f"the cache {folder.parent} has no bridge for this torch, and cannot be written",
            "set DEVGAUGE_CACHE to a writable folder, or fill it with `devgauge build`",
        )
    yield _compiler()


def loading(answer: dict[str, Any]) -> Iterator[Finding]:
    if "cxx11_abi" not in answer:
        yield Finding("problem", brief(answer["unavailable"]), "reinstall torch")
        return
    abi = "1" if answer["cxx11_abi"] else "0"
    if abi == _installed.torch().cxx11_abi():
        yield Finding("ok", f"torch imports; its C++ ABI is _GLIBCXX_USE_CXX11_ABI={abi}")
    else:
        yield Finding(
            "problem",
            f"torch has _GLIBCXX_USE_CXX11_ABI={abi}, but its TorchConfig.cmake does not say so",
            "reinstall torch: its files come from two builds",
        )
    if error := answer.get("bridge_error"):
        yield Finding(
            "problem",
            f"the bridge does not load: {brief(error)}",
            f"delete {_store.folder()}, and set CXX to a compiler no newer than the libstdc++ "
            "that this Python loads",
        )
