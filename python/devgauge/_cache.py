"""What devgauge derives from the installed torch, made on first use and kept.

`python -m devgauge._cache [PART...]` fills the parts and prints the folder that holds them. It
imports torch only in a child, and only for a part that is not there yet. `devgauge build` asks for
`everything [LIBRARY...]`: each part, and those libraries besides.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from devgauge import _installed, _library, _store
from devgauge._compile import library
from devgauge._installed import Unavailable

__all__ = ["PARTS", "Unavailable", "fill", "filled", "library"]

_PACKAGE = Path(__file__).parent


def _written_by(module: str, sources: Iterable[Path] = ()) -> Path:
    """The JSON file that `python -m devgauge._MODULE FILE` writes."""

    def make(output: Path) -> None:
        import subprocess  # a filled cache never needs it, and every start pays for an import

        done = subprocess.run(
            [sys.executable, "-m", f"devgauge._{module}", str(output)],
            env={**os.environ, "TORCH_DEVICE_BACKEND_AUTOLOAD": "0"},
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
        if done.returncode != 0:
            raise Unavailable(
                f"cannot read the {module} of torch {_installed.torch().version} (status "
                f"{done.returncode}); try `devgauge doctor`\n"
                + "\n".join(done.stderr.splitlines()[-12:])
            )

    key = _store.key([_PACKAGE / f"_{module}.py", *sources])
    return _store.ensure(_store.folder() / f"{module}-{key}.json", make)


def _python_sources() -> list[Path]:
    """Whatever can decide which Python cases exist."""
    found = []
    for folder, children, names in os.walk(_PACKAGE / "suites", followlinks=True):
        children[:] = [child for child in children if child != "__pycache__"]
        found += [Path(folder, name) for name in names if name.endswith(".py")]
    return sorted(found)


#: Each part's name in the printed folder, and what makes it.
PARTS: dict[str, tuple[str, Callable[[], Path]]] = {
    "schemas": ("schemas.json", lambda: _written_by("schemas")),
    "bridge": ("bridge.so", lambda: library("bridge")),
    "catalog": ("catalog.json", lambda: _written_by("catalog", _python_sources())),
}


def _view() -> Path:
    """A folder for this devgauge's sources alone, so that C can use fixed names in it."""
    root = _library.data_folder()
    makers = [_PACKAGE / name for name in ("_schemas.py", "_catalog.py", "_compile.py")]
    compiled = sorted(
        [
            *root.glob("bridge/*"),
            *root.glob("base/*.h"),
            *root.glob("model/*.h"),
            *root.glob("include/*/export.h"),
        ]
    )
    sources = [path for path in (*makers, *compiled, *_python_sources()) if path.is_file()]
    return _store.folder() / f"devgauge-{_store.key(sources)}"


def fill(*parts: str) -> Path:
    """The folder that holds the schemas and each of `parts`."""
    view = _view()
    for part in ("schemas", *parts):
        name, make = PARTS[part]
        if not (view / name).exists():
            _link(view / name, make())
    return view


def filled(part: str) -> Path | None:
    """The part's file, if it has been made."""
    path = _view() / PARTS[part][0]
    return path if path.exists() else None


def _link(path: Path, target: Path) -> None:
    _store.ensure(path, lambda partial: partial.symlink_to(Path("..") / target.name))


def _fill_everything(libraries: list[str]) -> Path:
    fill(*PARTS)
    for name in libraries:
        library(name)
    return _store.folder()


def main(parts: list[str]) -> int:
    try:
        everything = parts[:1] == ["everything"]
        print(_fill_everything(parts[1:]) if everything else fill(*(parts or ["bridge"])))
    except Unavailable as error:
        print(f"devgauge: {error}", file=sys.stderr)
        return 3
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
