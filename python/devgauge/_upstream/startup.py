"""Gives each of a run's pytest processes its part."""

from __future__ import annotations

import dataclasses
import shutil
import signal
import tempfile
import threading
from typing import Any

import pytest

from devgauge import _device
from devgauge._upstream import context
from devgauge._upstream import settings as options
from devgauge._upstream.front import Front
from devgauge._upstream.library import Library, Stop
from devgauge._upstream.recorder import Recorder
from devgauge._upstream.settings import Settings


class Slots:
    """Keeps xdist within the profile's `workers_per_device`, and spreads it over the devices."""

    def __init__(self, config: pytest.Config, settings: Settings, profile: dict[str, Any]) -> None:
        self.settings, self.given = settings, 0
        self.devices = _device.listed_devices(profile)
        self.asked = config.option.numprocesses or len(config.option.tx)
        self.most = profile["workers_per_device"] * max(len(self.devices), 1)
        if any(not spec.split("*")[-1].startswith("popen") for spec in config.option.tx):
            raise Stop("xdist's workers must be on this machine: use -n, and shards for others")
        if self.asked > self.most:
            config.option.numprocesses, config.option.tx = self.most, ["popen"] * self.most

    def pytest_report_header(self) -> list[str]:
        note = f"devgauge: workers_per_device allows {self.most} of the {self.asked} workers"
        return [note] if self.asked > self.most else []

    def pytest_configure_node(self, node: Any) -> None:
        spread = min(self.asked, self.most) > 1 and len(self.devices) > 1
        visible = self.devices[self.given % len(self.devices)] if spread else None
        settings = dataclasses.replace(self.settings, slot=self.given, visible=visible)
        node.workerinput["devgauge"] = dataclasses.asdict(settings)
        self.given += 1


class Termination:
    """Takes SIGTERM and SIGHUP as Ctrl-C, so that the results are finished, then ends by them."""

    def __init__(self, config: pytest.Config) -> None:
        self.received: int | None = None
        self.is_finishing = False
        numbers = (signal.SIGTERM, signal.SIGHUP)
        self.caught = [each for each in numbers if signal.getsignal(each) == signal.SIG_DFL]
        for number in self.caught:
            signal.signal(number, self._interrupt)
        config.add_cleanup(self._end)

    def _interrupt(self, number: int, frame: object) -> None:
        was_quiet = self.received is None and not self.is_finishing
        self.received = number
        if was_quiet:  # `timeout` sends its signal twice
            raise KeyboardInterrupt

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        self.is_finishing = True

    def _end(self) -> None:
        for number in self.caught:
            signal.signal(number, signal.SIG_DFL)
        if self.received:
            signal.raise_signal(self.received)


def _open(config: pytest.Config, settings: Settings) -> Library:
    library = Library(settings.device, settings.layers)
    config.add_cleanup(library.close)
    return library


def _configure_main(config: pytest.Config) -> None:
    settings = options.read(config)
    if threading.current_thread() is threading.main_thread():
        config.pluginmanager.register(Termination(config))
    library = _open(config, settings)
    settings.scratch = tempfile.mkdtemp(prefix="devgauge-")
    config.add_cleanup(lambda: shutil.rmtree(settings.scratch, ignore_errors=True))
    distributes = config.getoption("dist", "no") != "no" and config.getoption("tx", None)
    if distributes and not config.option.collectonly:
        config.pluginmanager.register(Slots(config, settings, library.profile))
    else:
        config.pluginmanager.register(Front(settings, library))
    config.pluginmanager.register(Recorder(config, settings, library))


def configure(config: pytest.Config) -> None:
    informs = ("help", "markers", "showfixtures", "show_fixtures_per_test", "cacheshow")
    if context.is_started() or any(config.getoption(name, None) for name in informs):
        return
    try:
        if given := getattr(config, "workerinput", {}).get("devgauge"):
            settings = Settings(**given)
            config.pluginmanager.register(Front(settings, _open(config, settings)))
        else:
            _configure_main(config)
    except Stop as stop:
        pytest.exit(f"devgauge: {stop}", stop.code)
