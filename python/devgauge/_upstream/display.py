"""Stands in for the tests in pytest's process, and makes pytest's reports of their records."""

from __future__ import annotations

import json
import time
from pathlib import Path
from typing import Any, Literal

import pytest

from devgauge._upstream.plan import Test, published
from devgauge._upstream.settings import Settings


class RemoteFile(pytest.File):
    def collect(self) -> list[pytest.Item]:
        return []


class RemoteTest(pytest.Item):
    test: Test

    def runtest(self) -> None:
        raise RuntimeError("another plugin tried to run a test that belongs to devgauge's worker")

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name.replace("::", ".")


class Display:
    def __init__(self, session: pytest.Session, settings: Settings, items: list[RemoteTest]):
        self.session, self.settings = session, settings
        self.awaited = {item.test.id: item for item in items}
        self.announced: RemoteTest | None = None
        self.failures: dict[str, pytest.TestReport] = {}
        self.error: BaseException | None = None  # from a hook, which cannot raise through C
        terminal = session.config.pluginmanager.get_plugin("terminalreporter")
        if terminal and settings.jobs > 1:
            terminal.showfspath = False  # the files' results are mixed

    def take(self, news: dict[str, Any]) -> bool:
        """Gives whether the run is to go on. One that has no test left goes on to its reruns."""
        try:
            self._show(news)
        except BaseException as error:
            self.error = self.error or error
        stops = self.session.shouldfail or self.session.shouldstop
        return not (self.error or (stops and self.awaited))

    def _show(self, news: dict[str, Any]) -> None:
        if news["event"] == "start":
            if self.settings.jobs == 1:
                self._announce(self.awaited[news["id"]])
            return
        record = json.loads(news["line"])
        if news["event"] == "amended":  # pytest prints its failures only after the reruns
            self.failures[record["id"]].longrepr = _explanation(record)
            return
        option = self.session.config.option
        if news["event"] == "kept" and news["unexpected"] and option.maxfail:
            option.maxfail += 1  # or a run with -x would never get past its old failure
        self._report(self.awaited.pop(record["id"]), record, news)

    def _announce(self, item: RemoteTest) -> None:
        if item is not self.announced:
            self.announced = item
            item.config.hook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)

    def _report(self, item: RemoteTest, record: dict[str, Any], verdict: dict[str, Any]) -> None:
        shown_file = self.settings.shown_file(item.test.id)
        call = _call_report(item, record, verdict, published(shown_file) or {})
        shown_file.unlink(missing_ok=True)
        if call.failed:
            self.failures[item.test.id] = call
        self._announce(item)
        hook = item.config.hook
        for report in (_passed(item, "setup"), call, _passed(item, "teardown")):
            hook.pytest_runtest_logreport(report=report)
        hook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)


def _passed(item: RemoteTest, when: Literal["setup", "call", "teardown"]) -> pytest.TestReport:
    now = time.time()
    return pytest.TestReport(
        item.nodeid, item.location, {}, "passed", None, when, start=now, stop=now
    )


def _explanation(record: dict[str, Any]) -> str:
    return f"{record['status']}: {record['reason']}\n\n{record.get('detail', '')}"


def _call_report(
    item: RemoteTest, record: dict[str, Any], verdict: dict[str, Any], shown: dict[str, Any]
) -> pytest.TestReport:
    """pytest shows the record's status: failed if that is unexpected, skipped if unattempted."""
    report = _passed(item, "call")
    vars(report).update(shown, devgauge={**verdict, "id": record["id"]})
    report.duration = record.get("seconds", 0)
    report.start -= report.duration
    if verdict["unexpected"]:
        report.outcome, report.longrepr = "failed", _explanation(record)
    elif record["status"] == "xfail":
        report.outcome, report.longrepr = "skipped", record.get("detail", "")
        report.wasxfail = record["reason"]
    elif not verdict["attempted"]:
        report.outcome = "skipped"
        report.longrepr = (str(item.path), 1, f"{record['status']}: {record['reason']}")
    return report
