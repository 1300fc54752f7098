"""The installed torch, found and identified without importing it."""

from __future__ import annotations

import functools
import hashlib
import importlib.util
import os
import re
import sys
from pathlib import Path
from typing import NamedTuple


class Unavailable(RuntimeError):
    """torch, or something needed to build against it, is missing. Commands exit 3."""


class Torch(NamedTuple):
    folder: Path
    version: str
    #: Differs between builds, and is the same for a copy of one build at another path.
    build: str

    def include_folders(self) -> list[Path]:
        """A wheel holds its headers; conda puts them beside the libraries' real folder."""
        own = self.folder / "include"
        beside = (self.folder / "lib" / "libc10.so").resolve().parent.parent / "include"
        for folder in (own, beside, Path(sys.prefix) / "include"):
            if (folder / "ATen" / "core" / "ivalue.h").is_file():
                return list(dict.fromkeys((own, folder)))
        raise Unavailable(
            f"torch {self.version} in {self.folder} has no C++ headers (ATen/core/ivalue.h); "
            "install a build that has them, or point DEVGAUGE_CACHE at a cache that "
            "`devgauge build` filled for this torch"
        )

    def _cmake_setting(self, pattern: str) -> str | None:
        config = self.folder / "share" / "cmake" / "Torch" / "TorchConfig.cmake"
        found = re.search(pattern, config.read_text(errors="replace") if config.is_file() else "")
        return found[1] if found else None

    def cxx_standard(self) -> str:
        return self._cmake_setting(r"CXX_STANDARD\s+(\d+)") or "20"

    def cxx11_abi(self) -> str:
        """Only builds with the old libstdc++ ABI still say which one they use."""
        return self._cmake_setting(r"_GLIBCXX_USE_CXX11_ABI=(\d)") or "1"


def _fingerprint(library: Path) -> bytes:
    """The size and both ends of a library, which hold its build id and its section table."""
    if not library.is_file():
        return b""
    with library.open("rb") as file:
        head = file.read(4096)
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - 4096))
        return b"%d" % size + head + file.read()


@functools.cache
def torch() -> Torch:
    spec = importlib.util.find_spec("torch")
    if spec is None or spec.origin is None:
        raise Unavailable(
            f"{sys.executable} has no torch; install torch 2.8 or later, or run devgauge from "
            "the environment that has it"
        )
    folder = Path(spec.origin).parent
    described = folder / "version.py"
    text = described.read_text(errors="replace") if described.is_file() else ""
    found = re.search(r"""^__version__\b.*?['"]((\d+)\.(\d+)[\w.+-]*)""", text, re.MULTILINE)
    if not found:
        raise Unavailable(f"{folder} is not a whole torch: {described.name} gives no version")
    if (int(found[2]), int(found[3])) < (2, 8):
        raise Unavailable(f"torch {found[1]} in {folder} is too old: devgauge needs 2.8 or later")
    digest = hashlib.sha256(text.encode())
    for name in ("libc10.so", "libtorch_cpu.so", "libtorch_python.so"):
        digest.update(_fingerprint(folder / "lib" / name))
    return Torch(folder, found[1], digest.hexdigest()[:12])
