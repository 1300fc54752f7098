"""Runs one test in the worker, and sums up pytest's reports of it."""

from __future__ import annotations

import time
from collections.abc import Generator
from typing import Any

import pytest

from devgauge._upstream import context, observer
from devgauge._upstream.library import clean

_LONGEST_TEXT = 16_000


def _cut(text: str) -> str:
    """A traceback's two ends say the most."""
    half = _LONGEST_TEXT // 2
    return clean(text if len(text) <= _LONGEST_TEXT else f"{text[:half]}\n[...]\n{text[-half:]}")


class Execution:
    def __init__(self) -> None:
        self.reports: list[pytest.TestReport] = []
        self.observed: dict[str, Any] = {}

    def run(self, item: pytest.Item, following: pytest.Item | None) -> dict[str, Any]:
        self.reports, self.observed = [], {}
        observer.forget_ranks()
        started = time.monotonic()
        item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
        seconds = time.monotonic() - started
        if self.observed:
            observer.add_ranks(self.observed)
        seen = {**self.observed, **self._outcome(), "seconds": seconds}
        last = self.reports[-1]
        sections = [] if seen["facts"] in ([], ["test_decline"]) else last.sections
        seen["shown"] = {
            "sections": [(title, _cut(text)) for title, text in sections],
            "user_properties": [(str(name), str(value)) for name, value in last.user_properties],
        }
        for report in self.reports:
            report.longrepr, report.sections = None, []  # other plugins keep every report
        return seen

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self) -> None:
        if not context.current().disposition["runs"]:
            pytest.skip("closed by the profile")

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_call(self) -> Generator[None]:
        observer.begin()
        yield
        self.observed = observer.end()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any]:
        report = (yield).get_result()
        report.not_implemented = bool(
            call.excinfo and call.excinfo.errisinstance(NotImplementedError)
        )

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.reports.append(report)

    def _outcome(self) -> dict[str, Any]:
        """The facts are named as in model/observation.h."""
        for report in self.reports:
            if report.failed:
                return _failure(report)
        if deferred := self.observed.pop("deferred", None):
            return {"facts": ["mismatch"], "reason": deferred, "exception": {"message": deferred}}
        for report in (each for each in self.reports if not hasattr(each, "context")):  # subtests
            if report.skipped and hasattr(report, "wasxfail"):
                reason = clean(report.wasxfail) or "the test expects to fail"
                return {"facts": ["mismatch", "xfail_mark"], "reason": reason}
            if report.skipped and isinstance(report.longrepr, tuple):
                reason = report.longrepr[2].removeprefix("Skipped: ")
                return {"facts": ["test_decline"], "reason": _cut(reason)}
        if any(str(report.outcome) == "rerun" for report in self.reports):
            return {"facts": ["mismatch", "rerun_pass"], "reason": "pytest's own rerun"}
        return {"facts": []}


def _failure(report: pytest.TestReport) -> dict[str, Any]:
    detail = _cut(report.longreprtext)
    message = _cut(getattr(getattr(report.longrepr, "reprcrash", None), "message", None) or detail)
    if message.startswith(("Failed: Unexpected success", "Unexpected success", "[XPASS(strict)]")):
        return {"facts": ["xfail_mark"], "reason": "the test says so"}
    if hasattr(report.longrepr, "errorstring"):  # a fixture that does not exist
        cause = str(vars(report.longrepr)["errorstring"]).splitlines()[0]
        return {"facts": ["harness_fail"], "reason": clean(cause), "detail": detail}
    exception = {"message": message, "not_implemented": getattr(report, "not_implemented", False)}
    return {"facts": ["mismatch"], "reason": message, "detail": detail, "exception": exception}
