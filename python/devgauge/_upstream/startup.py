"""Sets the user's pytest process up for a run."""

from __future__ import annotations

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


class Jobs:
    """Takes xdist's -n for the supervisor, within the profile's `workers_per_device`."""

    def __init__(self, config: pytest.Config, settings: Settings, profile: dict[str, Any]) -> None:
        option = config.option
        kinds = [spec.rpartition("*") for spec in option.tx]
        if any(not kind.startswith("popen") for _, _, kind in kinds):
            raise Stop("xdist's workers must be on this machine: use -n, and shards for others")
        self.asked = sum(int(count) if count.isdigit() else 1 for count, _, _ in kinds)
        self.most = profile["workers_per_device"] * max(len(_device.listed_devices(profile)), 1)
        settings.jobs, settings.together = min(self.asked, self.most), option.dist
        option.numprocesses, option.dist, option.tx = 0, "no", []

    def pytest_report_header(self) -> list[str]:
        note = f"devgauge: workers_per_device allows {self.most} of the {self.asked} workers"
        return [note] if self.asked > self.most else []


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


def _configure(config: pytest.Config) -> None:
    settings = options.read(config)
    if threading.current_thread() is threading.main_thread():
        config.pluginmanager.register(Termination(config))
    settings.scratch = tempfile.mkdtemp(prefix="devgauge-")
    config.add_cleanup(lambda: shutil.rmtree(settings.scratch, ignore_errors=True))
    library = Library(settings.device, settings.layers)
    config.add_cleanup(library.close)
    if config.getoption("dist", "no") != "no" and config.getoption("tx", None):
        config.pluginmanager.register(Jobs(config, settings, library.profile))
    config.pluginmanager.register(Front(settings, library))
    config.pluginmanager.register(Recorder(config, settings, library))


def configure(config: pytest.Config) -> None:
    informs = ("help", "markers", "showfixtures", "show_fixtures_per_test", "cacheshow")
    if context.is_started() or any(config.getoption(name, None) for name in informs):
        return
    try:
        _configure(config)
    except Stop as stop:
        pytest.exit(f"devgauge: {stop}", stop.code)
