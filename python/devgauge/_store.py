"""Files in the cache: made once, whole or absent, whoever else starts or is killed meanwhile."""

from __future__ import annotations

import fcntl
import hashlib
import os
from collections.abc import Callable, Iterable
from pathlib import Path

from devgauge import _installed


def folder() -> Path:
    """The installed torch build's folder, which may not exist yet."""
    torch = _installed.torch()
    given = os.environ.get("DEVGAUGE_CACHE") or os.path.join(
        os.environ.get("XDG_CACHE_HOME") or "~/.cache", "devgauge"
    )
    try:
        root = Path(given).expanduser()
    except RuntimeError:
        raise _installed.Unavailable(
            f"there is no home folder for the cache {given}; set DEVGAUGE_CACHE to a folder"
        ) from None
    return Path(os.path.abspath(root)) / f"torch-{torch.version}-{torch.build}"


def key(inputs: Iterable[Path | str]) -> str:
    """A hash of strings and of files' contents. It holds no path, so a cache can be moved."""
    digest = hashlib.sha256()
    for item in inputs:
        content = item.read_bytes() if isinstance(item, Path) else item.encode()
        digest.update(b"%d:" % len(content) + content)
    return digest.hexdigest()[:16]


def _make_locked(path: Path, make: Callable[[Path], None]) -> None:
    # The lock is ours, so any partial file is a killed maker's. Its compiler may still be
    # writing, hence a name that no other process uses.
    for stale in path.parent.glob(f".{path.name}.*.partial"):
        stale.unlink(missing_ok=True)
    partial = path.with_name(f".{path.name}.{os.urandom(6).hex()}.partial")
    try:
        make(partial)
        with partial.open("rb") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def ensure(path: Path, make: Callable[[Path], None]) -> Path:
    """Unless `path` exists, calls `make` to write a file that then becomes it."""
    if path.exists():
        return path
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.with_name(f".{path.name}.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not path.exists():
                _make_locked(path, make)
    except OSError as error:
        raise _installed.Unavailable(
            f"cannot write {path.name} to the cache {folder().parent}: {error.strerror or error}; "
            "set DEVGAUGE_CACHE to a writable folder, or fill the cache for this torch and this "
            "devgauge with `devgauge build`"
        ) from error
    return path
