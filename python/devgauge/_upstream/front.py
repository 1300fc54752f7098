"""Has the supervisor collect and run the tests, in place of the user's pytest process."""

from __future__ import annotations

import itertools
import signal
import sys
from pathlib import Path
from typing import Any

import pytest

from devgauge import _cache
from devgauge._upstream import selection
from devgauge._upstream.display import Display, RemoteFile, RemoteTest
from devgauge._upstream.library import UNAVAILABLE, UNEXPECTED, Library, Stop
from devgauge._upstream.plan import Plan, Test, publish, published
from devgauge._upstream.settings import TIMEOUT_FACTOR, Settings

_STOPPED = "devgauge cannot go on"
_DEATH_SECONDS = 20  # for which a worker may outlast SIGKILL


class Front:
    def __init__(self, settings: Settings, library: Library) -> None:
        self.settings, self.library = settings, library
        self.plan: Plan | None = None

    def _stop(self, session: pytest.Session, stop: Stop) -> None:
        if not self.settings.stop_file.exists():  # a worker has left the first cause
            publish(self.settings.stop_file, stop)
        session.shouldstop = _STOPPED

    def _wait_for(self, verb: str, **request: object) -> dict[str, Any]:
        """A request that runs workers, during which the supervisor takes this process's signals."""
        reply = self.library.call(verb, **request)
        if reply["signal"]:
            signal.raise_signal(reply["signal"])
            raise KeyboardInterrupt  # even if another plugin's handler has taken it
        if stop := published(self.settings.stop_file):
            raise stop
        if cause := reply.get("out_of_time"):
            advice = "with --devgauge-out DIR, --devgauge-resume goes on from here"
            raise Stop(f"{cause}; {advice}", UNEXPECTED)
        return reply

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> bool:
        session.items = []
        try:
            self._open_pool(session.config)
            self.plan = self._collect()
            self._adopt(session, self.plan)
        except Stop as stop:
            self.settings.plan_file.unlink(missing_ok=True)
            self._stop(session, stop)
        session.testscollected = len(session.items)
        session.config.hook.pytest_collection_finish(session=session)
        return True

    def _open_pool(self, config: pytest.Config) -> None:
        settings = self.settings
        try:
            _cache.fill("bridge")  # here, so that compiling is seen and has no time limit
        except _cache.Unavailable as error:
            raise Stop(str(error), UNAVAILABLE) from None
        path = Path(settings.scratch, "settings")
        publish(path, settings)
        self.library.call(
            "open_pool",
            python=sys.executable,
            words=[str(path)],
            jobs=settings.jobs,
            timeout=settings.timeout or TIMEOUT_FACTOR * self.library.profile["timeout"],
            budget=settings.budget,
            memory=settings.memory,
            death_seconds=_DEATH_SECONDS,
            echo=config.getoption("capture", "no") == "no",
        )

    def _collect(self) -> Plan:
        """A file that takes the worker down with it is set aside, and the rest collected again."""
        deadly: dict[str, str] = {}
        while lost := self._wait_for("collect").get("lost"):
            cause = f"{lost['reason']}\n{lost['detail']}"
            if lost["file"] is None or lost["file"] in deadly:
                raise Stop(cause)
            deadly[lost["file"]] = cause
            publish(self.settings.deadly_file, deadly)
        plan: Plan = published(self.settings.plan_file)
        return plan

    def _adopt(self, session: pytest.Session, plan: Plan) -> None:
        files: dict[str, RemoteFile] = {}
        for test in plan.tests:
            if not self.settings.has_in_shard(test.id):
                continue
            if test.path not in files:
                files[test.path] = RemoteFile.from_parent(session, path=Path(test.path))
            name = test.node.partition("::")[2] or "collection"
            item = RemoteTest.from_parent(files[test.path], name=name, nodeid=test.node)
            item.test = test
            session.items.append(item)
        found = pytest.CollectReport("", "passed", None, list(session.items))
        session.config.hook.pytest_collectreport(report=found)
        session.testsfailed += session.config.option.collectonly and any(
            "harness_fail" in seen["facts"] for seen in plan.uncollected.values()
        )

    def _cases(self, tests: list[Test], plan: Plan) -> list[tuple[str, str, str, bool, bool]]:
        """As harness/upstream/supervision.c reads them."""
        groups = [_group(test, self.settings.together) for test in tests]
        joined = [one == other for one, other in itertools.pairwise([None, *groups])]
        admits_one = self.library.profile["workers_per_device"] == 1
        return [
            (
                test.id,
                test.op,
                selection.argument_for(test, self.settings.folder),
                is_joined,
                admits_one and test.node in plan.with_ranks,
            )
            for test, is_joined in zip(tests, joined, strict=True)
        ]

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        if self.plan is None or session.config.option.collectonly:
            return None
        items = [item for item in session.items if isinstance(item, RemoteTest)]
        display = Display(session, self.settings, items)
        self.library.listen(display.take)
        try:
            self._wait_for("supervise", tests=self._cases([item.test for item in items], self.plan))
        except Stop as stop:
            self._stop(session, stop)
        if display.error:
            raise display.error
        if session.shouldfail:
            raise session.Failed(session.shouldfail)
        if session.shouldstop:
            raise session.Interrupted(session.shouldstop)
        return True


def _group(test: Test, together: str | None) -> str:
    if together == "loadfile":
        return test.path
    return test.node.partition("[")[0].rpartition("::")[0] if together == "loadscope" else test.id
