"""Keeps one worker going: starts it, and replaces it when it dies, hangs or has grown."""

from __future__ import annotations

import subprocess
import time
from typing import Any

from devgauge._upstream.context import Case
from devgauge._upstream.library import UNAVAILABLE, Stop
from devgauge._upstream.plan import Plan, Test
from devgauge._upstream.process import Lost, Worker
from devgauge._upstream.settings import TIMEOUT_FACTOR, Settings


class Supervisor:
    def __init__(self, settings: Settings, profile: dict[str, Any], quiet: bool) -> None:
        self.settings, self.profile, self.quiet = settings, profile, quiet
        self.timeout = settings.timeout or TIMEOUT_FACTOR * profile["timeout"]
        self._worker: Worker | None = None
        self._loaded: set[str] = set()  # the files whose tests the worker holds
        self._was_lost = False

    def _start(self) -> Worker:
        if self._was_lost:
            self._recover()
        visible = self.settings.visible
        environment = {self.profile["visible_devices_env"]: visible} if visible else {}
        self._worker = Worker(self.settings, environment, self.quiet)
        self._loaded, self._was_lost = set(), False
        try:
            # The first start on a torch build compiles the bridge, which is no fault of the device.
            self._worker.receive(float("inf"))
            self._worker.receive(self.profile["startup_timeout"])
        except Lost as lost:
            cause = f"{lost}\n{lost.seen['detail']}".strip()
            raise Stop(f"{self.settings.device} does not start: {cause}", UNAVAILABLE) from None
        return self._worker

    def _recover(self) -> None:
        if command := self.profile.get("recover_command"):
            limit = self.profile["startup_timeout"]
            try:
                subprocess.run(
                    command, shell=True, stdin=subprocess.DEVNULL, timeout=limit, check=False
                )
            except subprocess.TimeoutExpired:
                raise Stop(f"recover_command did not end in {limit:g} s", UNAVAILABLE) from None

    def _forget(self) -> None:
        self._worker, self._was_lost = None, True

    def collect(self) -> Plan:
        """A file that takes the worker down with it is set aside, and the rest collected again."""
        deadly: dict[str, str] = {}
        while True:
            worker, file = self._start(), None
            worker.send("collect", deadly)
            try:
                while (message := worker.receive(self._collection_timeout))[0] == "collecting":
                    file = message[1]
            except Lost as lost:
                self._forget()
                cause = f"{lost} while collecting\n{lost.seen['detail']}"
                if file is None or file in deadly:
                    raise Stop(cause) from None
                deadly[file] = cause
                continue
            plan: Plan = message[1]
            self._loaded = {test.path for test in plan.tests}
            return plan

    @property
    def _collection_timeout(self) -> float:
        return float(max(self.timeout, self.profile["startup_timeout"]))

    def _load(self, worker: Worker, path: str) -> None:
        """A replacement collects only the files that it is asked for."""
        if path not in self._loaded:
            worker.send("load", path)
            while worker.receive(self._collection_timeout)[0] != "loaded":
                pass
            self._loaded.add(path)

    def run(self, test: Test, following: str | None) -> tuple[dict[str, Any], dict[str, Any]]:
        """Gives the case and what was seen of it, for the library to conclude."""
        is_new = self._worker is None
        worker = self._worker or self._start()
        case, started = Case(test.id, test.op).as_json(), None
        try:
            self._load(worker, test.path)
            worker.send("run", test.node, following)
            _, case = worker.receive(self._collection_timeout)
            started = time.monotonic()
            _, (case, seen) = worker.receive(self.timeout)
        except Lost as lost:
            self._forget()
            if started is None and not is_new:
                return self.run(test, following)  # what killed it was not this test
            if started is None:
                return case, {**lost.seen, "status": "error", "message": f"{lost} before the test"}
            return case, {**lost.seen, "seconds": time.monotonic() - started}
        if seen.pop("poisoned", False):
            self.close()
            self._forget()
        elif seen.pop("growth", 0) > self.settings.memory:
            self.close()
        return case, seen

    def close(self, *, at_once: bool = False) -> None:
        worker, self._worker = self._worker, None
        if worker and at_once:
            worker.close(grace=0)
        elif worker:
            worker.close()
