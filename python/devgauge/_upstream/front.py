"""Stands in for the tests in pytest's process, or in one of xdist's, while a worker runs them."""

from __future__ import annotations

import json
import time
from pathlib import Path
from typing import Any, Literal

import pytest

from devgauge._upstream import selection
from devgauge._upstream.context import Case
from devgauge._upstream.library import Library, Stop
from devgauge._upstream.plan import Plan, Test, publish
from devgauge._upstream.settings import Settings
from devgauge._upstream.supervisor import Supervisor

_STOPPED = "devgauge cannot go on"


class RemoteFile(pytest.File):
    def collect(self) -> list[pytest.Item]:
        return []


class RemoteTest(pytest.Item):
    test: Test

    def runtest(self) -> None:
        raise RuntimeError("another plugin tried to run a test that belongs to devgauge's worker")

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name.replace("::", ".")


class Front:
    def __init__(self, settings: Settings, library: Library) -> None:
        self.settings, self.library = settings, library
        self.uncollected: dict[str, dict[str, Any]] = {}
        self.supervisor: Supervisor | None = None

    def _stop(self, session: pytest.Session, stop: Stop) -> None:
        publish(self.settings.stop_file, stop)
        session.shouldstop = _STOPPED

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> bool:
        quiet = session.config.getoption("capture", "no") != "no"
        self.supervisor = Supervisor(self.settings, self.library.profile, quiet)
        session.items = []
        try:
            self._adopt(session, self.supervisor.collect())
        except Stop as stop:
            self._stop(session, stop)
        session.testscollected = len(session.items)
        session.config.hook.pytest_collection_finish(session=session)
        return True

    def _adopt(self, session: pytest.Session, plan: Plan) -> None:
        self.library.call("use_torch", version=plan.facts["torch_version"])
        publish(self.settings.plan_file, plan)
        self.uncollected = plan.uncollected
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
        if not hasattr(session.config, "workerinput"):
            found = pytest.CollectReport("", "passed", None, list(session.items))
            session.config.hook.pytest_collectreport(report=found)
            session.testsfailed += session.config.option.collectonly and any(
                "harness_fail" in seen["facts"] for seen in plan.uncollected.values()
            )

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: RemoteTest, nextitem: RemoteTest | None) -> bool:
        if self.settings.stop_file.exists():  # another of xdist's workers has left it
            item.session.shouldstop = _STOPPED
        if item.session.shouldstop or self.supervisor is None:
            return True
        test, hook = item.test, item.config.hook
        hook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        try:
            if test.node in self.uncollected:
                case, seen = Case(test.id, test.op).as_json(), self.uncollected[test.node]
            else:
                case, seen = self.supervisor.run(test, nextitem.test.node if nextitem else None)
            shown = seen.pop("shown", {})
            node = selection.argument_for(test, self.settings.folder)
            verdict = self.library.call("conclude", case=case, seen=seen, node=node)
        except Stop as stop:
            self._stop(item.session, stop)
            return True
        for report in (
            _report(item, "setup"),
            _call_report(item, verdict, shown),
            _report(item, "teardown"),
        ):
            hook.pytest_runtest_logreport(report=report)
        hook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        try:
            self.supervisor.recover()
        except Stop as stop:
            self._stop(item.session, stop)
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, exitstatus: int) -> None:
        if self.supervisor:
            self.supervisor.close(at_once=exitstatus == pytest.ExitCode.INTERRUPTED)


def _report(item: RemoteTest, when: Literal["setup", "call", "teardown"]) -> pytest.TestReport:
    now = time.time()
    return pytest.TestReport(
        item.nodeid, item.location, {}, "passed", None, when, start=now, stop=now
    )


def _call_report(
    item: RemoteTest, verdict: dict[str, Any], shown: dict[str, Any]
) -> pytest.TestReport:
    """pytest shows the record's status: failed if that is unexpected, skipped if unattempted."""
    record = json.loads(verdict["line"])
    report = _report(item, "call")
    vars(report).update(shown, devgauge={**verdict, "id": record["id"]})
    report.duration = record.get("seconds", 0)
    report.start -= report.duration
    if verdict["unexpected"]:
        report.outcome = "failed"
        report.longrepr = f"{record['status']}: {record['reason']}\n\n{record.get('detail', '')}"
    elif record["status"] == "xfail":
        report.outcome, report.longrepr = "skipped", record.get("detail", "")
        report.wasxfail = record["reason"]
    elif not verdict["attempted"]:
        report.outcome = "skipped"
        report.longrepr = (str(item.path), 1, f"{record['status']}: {record['reason']}")
    return report
