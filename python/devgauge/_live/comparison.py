"""Starts the device, watches the program, and ends the run."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from devgauge import _cache, _device, _worker
from devgauge._live.library import BAD_INPUT, EMPTY, UNAVAILABLE, Refusal, ask, say
from devgauge._live.options import Options

_Path = str | os.PathLike[str]
_only_one = threading.Lock()


@dataclass
class Folder:
    """Without --out, the results are kept only if something is wrong."""

    path: Path
    is_temporary: bool

    @classmethod
    def of(cls, options: Options) -> Folder:
        path = Path(options.out or tempfile.mkdtemp(prefix="devgauge-"))
        return cls(path.absolute(), not options.out)  # the program may change folder

    def discard(self) -> None:
        if self.is_temporary:
            shutil.rmtree(self.path, ignore_errors=True)


def _filled(*parts: str) -> Path:
    try:
        return _cache.fill(*parts)
    except _cache.Unavailable as error:
        raise Refusal(UNAVAILABLE, str(error)) from error


def open_run(options: Options, folder: Folder, progress: int = 0) -> _device.Profile:
    profile: _device.Profile = ask(
        "open",
        device=options.device,
        cache=str(_filled()),
        layers=options.registry,
        tables=options.tables,
        on_cpu=options.on_cpu,
        folder=str(folder.path),
        progress=progress,
    )["profile"]
    return profile


def end_run(folder: Folder, *, complete: bool) -> int:
    """Gives the exit code."""
    code: int = ask("finish", complete=complete)["code"]
    if folder.is_temporary and code in (0, EMPTY):
        folder.discard()
    else:
        say(f"the results are in {folder.path}")
    return code if complete else 1


def _start(profile: _device.Profile) -> _device.Device:
    """Leaves every setting of the program's as it is, TF32 among them."""
    _device.load(profile)
    device = _device.start({**profile, "tf32_switch": None})
    device.profile = profile
    if "storage" not in profile["capabilities"]:
        # Reading waits anyway. To wait by itself would cut the graph, and move on its seed.
        device.synchronize_hook = lambda: None
    _worker.load_bridge(_filled("bridge"))
    _worker.start_bridge(device)
    return device


class Comparison:
    """After the block, `exit_code` is what the command's would be, and `folder` has the results."""

    def __init__(self, options: Options, folder: Folder | None = None, progress: int = 0) -> None:
        self._options, self._folder, self._progress = options, folder, progress
        self.exit_code: int | None = None
        self.folder: Path | None = None
        self.failed = False  # the program did, though no exception leaves the block

    def __enter__(self) -> Comparison:
        if not _only_one.acquire(blocking=False):
            raise Refusal(BAD_INPUT, "this process is already in a comparison")
        with contextlib.ExitStack() as stack:
            stack.callback(_only_one.release)
            stack.callback(ask, "close")
            folder = self._folder or Folder.of(self._options)
            try:
                device = self._begin(folder)
            except BaseException:
                folder.discard()
                raise
            from devgauge._live.watcher import watching

            stack.push(lambda kind, *_: self._end(folder, complete=not (kind or self.failed)))
            stack.enter_context(watching(self._options, device, folder.path))
            self._stack, self._process = stack.pop_all(), os.getpid()
        return self

    def __exit__(self, *exception: Any) -> None:
        if os.getpid() == self._process:  # and not a child that the program forked
            self._stack.__exit__(*exception)

    def _begin(self, folder: Folder) -> _device.Device:
        profile = open_run(self._options, folder, self._progress)
        try:
            device = _start(profile)
        except _device.Unavailable as error:
            raise Refusal(UNAVAILABLE, error.describe(self._options.device)) from error
        versions = _device.vendor_versions(profile)
        ask(
            "begin", hardware=device.hardware, vendor_versions=versions, words=self._options.words()
        )
        return device

    def _end(self, folder: Folder, *, complete: bool) -> None:
        self.exit_code = end_run(folder, complete=complete)
        self.folder = folder.path if folder.path.exists() else None
        if self.exit_code == EMPTY:
            say(
                f"devgauge: no call on {_device.current().name} was judged. Check --steps and "
                "--module; a program that names no device needs --as-default"
            )


def _listed(values: _Path | Iterable[_Path]) -> list[str]:
    return [str(values)] if isinstance(values, str | os.PathLike) else list(map(str, values))


def compare(
    device: str,
    *,
    out: _Path | None = None,
    registry: _Path | Iterable[_Path] = (),
    tables: _Path | Iterable[_Path] = (),
    per_signature: int | None = None,
    steps: str | int | None = None,
    modules: str | Iterable[str] = (),
    on_cpu: str | Iterable[str] = (),
    repro: bool = True,
) -> Comparison:
    """Judges the calls that a block makes on a device, as `devgauge compare` does a program's.

        with devgauge.compare("acme") as run:
            train()
        assert run.exit_code == 0

    The arguments are the command's options. A wrong call is printed, and raises nothing.
    """
    options = Options(
        device,
        out=None if out is None else os.fspath(out),
        registry=_listed(registry),
        tables=_listed(tables),
        per_signature=per_signature,
        steps=None if steps is None else str(steps),
        modules=_listed(modules),
        on_cpu=_listed(on_cpu),
        repro=repro,
    )
    return Comparison(options)
