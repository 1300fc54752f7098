"""Compiles a folder of C++ sources against the installed torch, into the cache.

Run as a module, it prints the compiler's flags, for linters and editors.
"""

from __future__ import annotations

import functools
import os
import re
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path

from devgauge import _installed, _library, _store
from devgauge._installed import Unavailable

_INCLUDE = re.compile(rb'^\s*#\s*include\s*"([^"]+)"', re.MULTILINE)
# NDEBUG must match torch's own build: it changes the layout of classes in torch's headers.
_FLAGS = ("-O2", "-DNDEBUG", "-fPIC", "-fvisibility=hidden", "-fvisibility-inlines-hidden")
_MEMORY_PER_COMPILER = 1500 << 20


def compiler() -> list[str]:
    chosen = shlex.split(os.environ.get("CXX", ""))
    for command in [chosen] if chosen else [["c++"], ["g++"], ["clang++"]]:
        if shutil.which(command[0]):
            return command
    cause = f"CXX names {chosen[0]}, which is not found" if chosen else "there is no C++ compiler"
    raise Unavailable(
        f"{cause}, and the cache {_store.folder().parent} is not filled for torch "
        f"{_installed.torch().version}; install g++, or run `devgauge build` (for sim, with --sim) "
        "where there is one and point DEVGAUGE_CACHE at a copy of its cache"
    )


def compile_flags(python: bool = False) -> list[str]:
    torch, root = _installed.torch(), _library.data_folder()
    folders = [*torch.include_folders(), *([sysconfig.get_path("include")] if python else [])]
    return [
        f"-std=c++{torch.cxx_standard()}",
        f"-D_GLIBCXX_USE_CXX11_ABI={torch.cxx11_abi()}",
        *_FLAGS,
        f"-I{root}",
        f"-I{root / 'include'}",
        *(f"-isystem{folder}" for folder in folders),
    ]


@functools.cache
def _included(source: Path) -> list[Path]:
    root = _library.data_folder()
    candidates = (
        folder / name.decode()
        for name in _INCLUDE.findall(source.read_bytes())
        for folder in (source.parent, root, root / "include")
    )
    return [path for path in candidates if path.is_file()]


def _with_headers(source: Path) -> list[Path]:
    """Found without the compiler, which a filled cache must not need."""
    files = [source]
    for file in files:
        files.extend(header for header in _included(file) if header not in files)
    return files


def _run(arguments: Sequence[str | Path], action: str, output: Path) -> None:
    import subprocess  # a filled cache never needs it, and every start pays for an import

    command = [*compiler(), *map(str, arguments), "-o", str(output)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode != 0:
        lines = done.stderr.splitlines()
        first = next((n for n, line in enumerate(lines) if "error" in line), 0)
        raise Unavailable(
            f"cannot {action} against torch {_installed.torch().version} "
            f"(status {done.returncode}): {shlex.join(command)}\n"
            + "\n".join(lines[first : first + 20])
        )


def _jobs() -> int:
    from devgauge import _resources  # loads the library, which a filled cache never needs

    memory = _resources.memory()
    return max(1, min(_resources.cores(), (memory.free - memory.reserve) // _MEMORY_PER_COMPILER))


def _compile_all(objects: dict[Path, Path], flags: Sequence[str]) -> None:
    from concurrent.futures import ThreadPoolExecutor

    def compile_one(source: Path) -> None:
        arguments = [*flags, "-c", str(source)]
        _store.ensure(objects[source], functools.partial(_run, arguments, f"compile {source.name}"))

    with ThreadPoolExecutor(_jobs()) as pool:
        list(pool.map(compile_one, objects))


def library(name: str, flags: Sequence[str] = (), python: bool = False) -> Path:
    """The shared library of the data folder's NAME/**/*.cpp. Load it after importing torch.

    With `python`, the sources may use Python.h and libtorch_python.
    """
    sources = sorted((_library.data_folder() / name).rglob("*.cpp"))
    if not sources:
        raise Unavailable(f"{_library.data_folder() / name} has no sources; reinstall devgauge")
    settings = [*_FLAGS, *flags, sys.implementation.cache_tag if python else ""]
    objects = {
        source: _store.folder()
        / "objects"
        / f"{name}-{source.stem}-{_store.key([*settings, *_with_headers(source)])}.o"
        for source in sources
    }

    def make(output: Path) -> None:
        torch = _installed.torch()
        all_flags = [*compile_flags(python), *flags]
        compiler()
        print(f"devgauge: compiling {name} for torch {torch.version}, once", file=sys.stderr)
        _compile_all(objects, all_flags)
        needed = ["-ltorch_cpu", "-lc10", *(["-ltorch_python"] if python else [])]
        inputs = [*map(str, objects.values()), f"-L{torch.folder / 'lib'}", *needed]
        _run(["-shared", *flags, *inputs], f"link {name}", output)

    key = _store.key(path.name for path in objects.values())
    return _store.ensure(_store.folder() / f"{name}-{key}.so", make)


if __name__ == "__main__":
    print(shlex.join(compile_flags()))
