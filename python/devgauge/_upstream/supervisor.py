"""Keeps one worker going: starts it, and replaces it when it dies, hangs or has grown."""

from __future__ import annotations

import os
import time
from typing import Any

from devgauge._upstream.context import Case
from devgauge._upstream.library import UNAVAILABLE, Stop
from devgauge._upstream.plan import Plan, Test
from devgauge._upstream.process import Lost, Worker
from devgauge._upstream.recovery import Recovery
from devgauge._upstream.settings import TIMEOUT_FACTOR, Settings


class Supervisor:
    def __init__(self, settings: Settings, profile: dict[str, Any], quiet: bool) -> None:
        self.settings, self.profile, self.quiet = settings, profile, quiet
        self.timeout = settings.timeout or TIMEOUT_FACTOR * profile["timeout"]
        self._worker: Worker | None = None
        self._loaded: set[str] = set()  # the files whose tests the worker holds
        self._latest: Worker | None = None  # even when it has been closed
        self._was_lost = False
        variable = profile.get("device_env") or profile.get("visible_devices_env", "")
        visible = settings.visible or os.environ.get(variable)
        self._visible = {variable: visible} if visible else {}
        self._recovery = Recovery(settings, profile, self._visible)
        self._recoveries = 0  # before the worker started

    def _start(self) -> Worker:
        self._loaded, self._recoveries = set(), self._recovery.count
        self._worker = self._latest = Worker(self.settings, self._visible, self.quiet)
        try:
            # The first start on a torch build compiles the bridge, which is no fault of the device.
            self._worker.receive(float("inf"))
            self._worker.receive(self.profile["startup_timeout"])
        except Lost as lost:
            cause = f"{lost}\n{lost.seen['detail']}".strip()
            raise Stop(f"{self.settings.device} does not start: {cause}", UNAVAILABLE) from None
        return self._worker

    def recover(self) -> None:
        """Call it after each test, once the result is safe: it raises Stop for a stuck device."""
        if self._was_lost or (self._latest and self._latest.survivor):
            self._was_lost = False
            self._recovery.run()
        if pid := self._latest and self._latest.survivor:
            cause = f"its worker (process {pid}) survives SIGKILL"
            raise Stop(f"{self.settings.device} is stuck: {cause}", UNAVAILABLE)

    def _yield_to_recovery(self) -> None:
        if self._recoveries != self._recovery.count:
            self.close()

    def _forget(self) -> None:
        self._worker, self._was_lost = None, True

    def collect(self) -> Plan:
        """A file that takes the worker down with it is set aside, and the rest collected again."""
        deadly: dict[str, str] = {}
        while True:
            file = None
            try:
                with self._recovery.held_back():
                    worker = self._start()
                    worker.send("collect", deadly)
                    while (message := worker.receive(self._collection_timeout))[0] == "collecting":
                        file = message[1]
            except Lost as lost:
                self._forget()
                cause = f"{lost} while collecting\n{lost.seen['detail']}"
                if file is None or file in deadly:
                    raise Stop(cause) from None
                deadly[file] = cause
                self.recover()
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
        while True:
            with self._recovery.held_back():
                self._yield_to_recovery()
                result = self._attempt(test, following)
                self._yield_to_recovery()
            if result:
                return result
            self.recover()

    def _attempt(
        self, test: Test, following: str | None
    ) -> tuple[dict[str, Any], dict[str, Any]] | None:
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
                return None  # what killed it was not this test
            if started is None:
                return case, {
                    **lost.seen,
                    "facts": ["harness_fail"],
                    "reason": f"{lost} before the test",
                }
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
