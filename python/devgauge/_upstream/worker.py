"""The process that owns the device: a second pytest, which runs the tests that it is asked for.

process.py starts it as `python -m devgauge._upstream.worker CHANNEL LIFELINE`.
"""

from __future__ import annotations

import faulthandler
import gc
import os
import sys
from collections.abc import Generator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import pytest

from devgauge import _cache, _device, _library, _worker
from devgauge._upstream import (
    context,
    observer,
    torch_classes,
    torch_decorators,
    torch_distributed,
    torch_infos,
)
from devgauge._upstream.cases import Reader
from devgauge._upstream.collection import Collection
from devgauge._upstream.execution import Execution
from devgauge._upstream.library import UNAVAILABLE, Library, Stop
from devgauge._upstream.memory import resident_bytes
from devgauge._upstream.patching import when_imported
from devgauge._upstream.plan import published
from devgauge._upstream.process import SETTINGS_VARIABLE, TRACEBACK_SIGNAL
from devgauge._upstream.redirect import changes
from devgauge._upstream.settings import Settings

_CHANGES = (
    ("common_device_type", torch_classes.install),
    ("common_device_type", torch_decorators.install),
    ("opinfo.core", torch_infos.install_ops),
    ("common_modules", torch_infos.install_modules),
    ("common_optimizers", torch_infos.install_optimizers),
    ("common_distributed", torch_distributed.install),
)
# The user's own process does these. An option that is absent is left so.
_NOT_HERE: dict[str, object] = {
    "numprocesses": 0,
    "dist": "no",
    "distload": False,
    "tx": [],
    "xmlpath": None,
    "collectonly": False,
    "maxfail": 0,
    # Those of PyTorch's conftest.py. Here, the main module is not the test file.
    "xmlpath_reruns": None,
    "use_main_module": False,
}


class Server:
    """The worker's end of the channel that supervisor.py talks to."""

    def __init__(self, channel: Connection) -> None:
        self.channel, self.stdout = channel, sys.stdout
        self.collection = Collection(lambda file: channel.send(("collecting", file)))
        self.execution = Execution()
        self.is_serving, self.collected_bytes = False, 0

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None]:
        options = vars(config.option)
        options.update({name: value for name, value in _NOT_HERE.items() if name in options})
        if options.get("basetemp"):  # pytest empties it, so each worker needs its own
            os.makedirs(options["basetemp"], exist_ok=True)
            options["basetemp"] = os.path.join(options["basetemp"], context.current().scratch.name)
        yield

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        """The terminal's reporter has by now taken the stdout that goes nowhere."""
        if session.config.getoption("capture", "no") == "no":
            sys.stdout = self.stdout

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> bool | None:
        """Puts collection off until it is asked for."""
        return None if self.is_serving else True

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        verbs: dict[str, Any] = {"collect": self._collect, "load": self._load, "run": self._run}
        self.is_serving = True
        while True:
            try:
                verb, *arguments = self.channel.recv()
            except (EOFError, ConnectionError):
                return True
            try:
                reply = verbs[verb](session, *arguments)
            except pytest.UsageError as error:
                reply = ("stop", Stop("; ".join(map(str, error.args))))
            except Stop as stop:
                reply = ("stop", stop)
            self.channel.send(("stop", fatal) if (fatal := context.current().fatal) else reply)

    def _gather(self, session: pytest.Session) -> None:
        session.config.hook.pytest_collection(session=session)
        gc.freeze()  # tests call gc.collect(), which would walk every collected item each time
        self.collected_bytes = resident_bytes(os.getpid())

    def _collect(self, session: pytest.Session, deadly: dict[str, str]) -> tuple[str, object]:
        self.collection.deadly = deadly
        self._gather(session)
        device = context.current().device
        facts = {
            "hardware": device.hardware,
            "torch_version": str(sys.modules["torch"].__version__),
            "vendor_versions": _device.vendor_versions(device.profile),
        }
        return "plan", self.collection.plan(session, facts)

    def _load(self, session: pytest.Session, path: str) -> tuple[str, object]:
        session.config.args = [path]
        self._gather(session)
        return "loaded", None

    def _run(self, session: pytest.Session, node: str, following: str | None) -> tuple[str, object]:
        state, items = context.current(), self.collection.items
        test = self.collection.tests[node]
        case = Reader(items[node]).case(test.id)
        state.decide(case)
        self.channel.send(("started", case.as_json()))
        seen = self.execution.run(items[node], items.get(following or ""))
        state.case = None
        seen["growth"] = resident_bytes(os.getpid()) - self.collected_bytes
        return "finished", (case.as_json(), seen)


def _enter(settings: Settings, scratch: Path, *, opens: bool) -> None:
    """Starts the device, and makes PyTorch's testing modules ask the profile."""
    library = Library(settings.device, settings.layers)
    _device.search_current_folder_last()
    _device.load(library.profile)
    device = _device.start(library.profile, opens=opens)
    library.call("use_torch", version=str(sys.modules["torch"].__version__))
    context.start(context.Context(library, device, scratch, unlocks=bool(settings.unlock)))
    if context.current().redirect:
        changes.install()
    for name, change in _CHANGES:
        when_imported(f"torch.testing._internal.{name}", change)
    observer.notice_swallowed_errors()


def _read_settings() -> tuple[Settings, Path]:
    scratch = Path(os.environ[SETTINGS_VARIABLE])
    return published(scratch), scratch


def main(channel_file: int, lifeline: int) -> None:
    for file in (channel_file, lifeline):
        os.set_inheritable(file, False)
    _library.load().dg_worker_guard(lifeline)
    faulthandler.register(TRACEBACK_SIGNAL, os.dup(2))
    channel = Connection(channel_file)
    settings, scratch = _read_settings()
    try:
        _cache.fill("bridge")
        channel.send(("compiled", None))
        _enter(settings, scratch, opens=True)
        observer.start_bridge()
    except _device.Unavailable as error:
        channel.send(("stop", Stop(error.describe(settings.device), UNAVAILABLE)))
    except _cache.Unavailable as error:
        channel.send(("stop", Stop(str(error), UNAVAILABLE)))
    else:
        channel.send(("ready", None))
        server = Server(channel)
        sys.stdout = open(os.devnull, "w")  # noqa: SIM115
        pytest.main(settings.arguments, plugins=[server, server.collection, server.execution])
    _worker.leave()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
elif __name__ == "__mp_main__":
    # A rank, started by multiprocessing, imports the test file again and must find the same tests.
    _enter(*_read_settings(), opens=False)
