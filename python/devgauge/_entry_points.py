"""Finds the registry files that installed packages declare, without importing those packages.

Every command pays for this, so it reads entry_points.txt itself: importing importlib.metadata
takes several times longer than `devgauge gate` does.
"""

import os
import sys

_SECTION = "[devgauge.registry]"


def _declared(text: str) -> list[str]:
    """Return the dotted names in our section of an entry_points.txt."""
    names = []
    inside = False
    for line in map(str.strip, text.splitlines()):
        if line.startswith("["):
            inside = line == _SECTION
        elif inside and "=" in line and not line.startswith(("#", ";")):
            names.append(line.partition("=")[2].strip())
    return names


def _declared_in(folder: str) -> list[str]:
    try:
        entries = sorted(os.listdir(folder or "."))
    except OSError:
        return []
    names = []
    for entry in entries:
        if not entry.endswith((".dist-info", ".egg-info")):
            continue
        try:
            with open(os.path.join(folder, entry, "entry_points.txt"), "rb") as file:
                contents = file.read()
        except OSError:
            continue
        if _SECTION.encode() in contents:
            names += _declared(contents.decode(errors="replace"))
    return names


def _locate(name: str) -> str:
    """Turn `torch_acme.profile` into torch_acme/profile.yaml, or the folder torch_acme/profile.

    A name that leads nowhere gives a path that does not exist, which the loader then reports.
    """
    from importlib.util import find_spec

    package, *parts = name.replace(":", ".").split(".")
    if parts[-1:] in (["yaml"], ["yml"]):
        parts.pop()
    # Finding a top-level package runs none of its code.
    spec = find_spec(package) if package else None
    folders = list(spec.submodule_search_locations or ()) if spec else []
    paths = [
        os.path.join(folder, *parts) + suffix
        for folder in folders
        for suffix in (".yaml", ".yml", "")
    ]
    missing = paths[0] if paths else os.path.join(sys.prefix, package, *parts)
    return next(filter(os.path.exists, paths), missing)


def export() -> None:
    """Tell the C library, in this process and its children, where those files are."""
    names = {name for folder in sys.path for name in _declared_in(folder)}
    os.environ["DEVGAUGE_INSTALLED_REGISTRY"] = ":".join(map(_locate, sorted(names)))
