"""What a checkout of PyTorch says of its tests. Imports neither torch nor pytest."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path


def _release(version: str) -> list[str]:
    return re.findall(r"\d+", version)[:2]


def version_warnings(files: Iterable[str], torch_version: str) -> list[str]:
    """Tests of another release fail for reasons that are not the device's."""
    folders = {folder for file in set(files) for folder in Path(file).parents}
    found = []
    for root in sorted(folders):
        stated = root / "version.txt"
        if stated.is_file() and (root / "test" / "run_test.py").is_file():
            version = stated.read_text(errors="replace").strip()
            if _release(version) != _release(torch_version):
                found.append(
                    f"{stated}: warning: these are the tests of PyTorch {version}, "
                    f"and the installed torch is {torch_version}"
                )
    return found
