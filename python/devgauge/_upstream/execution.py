"""Runs one test in the worker, and sums up pytest's reports of it."""

from __future__ import annotations

import re
import threading
import traceback
from collections.abc import Generator
from typing import Any

import pytest

from devgauge._upstream import context, observer
from devgauge._upstream.library import clean

_LONGEST_TEXT = 16_000
# PyTorch's multi-process test classes raise an error whose text is a rank's traceback.
_RAISED_IN_RANK = re.compile(r"\ARuntimeError: .*:\nTraceback .*\n(?: .*\n)+(.+)")


def _cut(text: str) -> str:
    """A traceback's two ends say the most."""
    half = _LONGEST_TEXT // 2
    return clean(text if len(text) <= _LONGEST_TEXT else f"{text[:half]}\n[...]\n{text[-half:]}")


class Execution:
    def __init__(self) -> None:
        self.reports: list[pytest.TestReport] = []
        self.observed: dict[str, Any] = {}
        self.in_fixtures: dict[str, Any] = {}
        self.raised_in_thread: dict[str, Any] | None = None
        self.is_observing = False

    def run(self, item: pytest.Item, following: pytest.Item | None) -> dict[str, Any]:
        self.reports, self.observed, self.in_fixtures, self.raised_in_thread = [], {}, {}, None
        observer.forget_ranks()
        item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
        if self.observed:
            observer.add_ranks(self.observed)
        self.observed.update(self.in_fixtures)
        seen = {**self.observed, **self._outcome()}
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
    def pytest_fixture_setup(self, request: pytest.FixtureRequest) -> Generator[None]:
        """A fixture that several tests share is no one test's fault."""
        if self.is_observing or request.scope != "function":
            yield
            return
        self._begin()
        yield
        seen = self._end()
        del seen["device_ops"]  # the test itself must use the device
        self.in_fixtures.update({key: value for key, value in seen.items() if value})

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Generator[None]:
        usual = threading.excepthook

        def note(arguments: threading.ExceptHookArgs) -> None:
            if isinstance(arguments.exc_value, Exception) and not self.raised_in_thread:
                self.raised_in_thread = _failure_in_thread(arguments.exc_value)
            usual(arguments)

        threading.excepthook = note
        self._begin()
        yield
        threading.excepthook = usual
        self.observed = self._end()

    def _begin(self) -> None:
        self.is_observing = True
        observer.begin()

    def _end(self) -> dict[str, Any]:
        self.is_observing = False
        return observer.end()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any]:
        report = (yield).get_result()
        report.not_implemented = bool(
            call.excinfo and call.excinfo.errisinstance(NotImplementedError)
        )

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.reports.append(report)

    def _outcome(self) -> dict[str, Any]:
        """The worst that happened. The facts are named as in model/observation.h."""
        for report in self.reports:
            if report.failed and not _is_unexpected_success(report):
                return _failure(report)
        if deferred := self.observed.pop("deferred", None):
            return {"facts": ["mismatch"], "reason": deferred, "exception": {"message": deferred}}
        return self._excuse() or self.raised_in_thread or self._success()

    def _excuse(self) -> dict[str, Any] | None:
        """pytest passes a test whatever its subtests skip, or are expected to fail."""
        for report in self.reports:
            if report.skipped and hasattr(report, "wasxfail"):
                reason = clean(report.wasxfail) or "the test expects to fail"
                return {"facts": ["mismatch", "xfail_mark"], "reason": reason}
        some_subtest_ran = any(_is_subtest(each) and each.passed for each in self.reports)
        for report in self.reports:
            if report.skipped and not (_is_subtest(report) and some_subtest_ran):
                reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else ""
                return {"facts": ["test_decline"], "reason": _cut(reason.removeprefix("Skipped: "))}
        return None

    def _success(self) -> dict[str, Any]:
        if any(report.failed for report in self.reports):
            return {"facts": ["xfail_mark"], "reason": "the test says so"}
        if any(str(report.outcome) == "rerun" for report in self.reports):
            return {"facts": ["mismatch", "rerun_pass"], "reason": "pytest's own rerun"}
        return {"facts": [], "detail": _cut("\n\n".join(context.current().kernel_reports))}


def _is_subtest(report: pytest.TestReport) -> bool:
    return hasattr(report, "context")


def _message(report: pytest.TestReport) -> str:
    crash = getattr(report.longrepr, "reprcrash", None)
    return _cut(getattr(crash, "message", None) or report.longreprtext)


def _is_unexpected_success(report: pytest.TestReport) -> bool:
    """In pytest's exact words, since a test may fail with words that start alike."""
    message = _message(report)
    return message.removeprefix("Failed: ") == "Unexpected success" or (
        isinstance(report.longrepr, str) and message.startswith("[XPASS(strict)]")
    )


def _failure(report: pytest.TestReport) -> dict[str, Any]:
    detail, message = _cut(report.longreprtext), _message(report)
    if hasattr(report.longrepr, "errorstring"):  # a fixture that does not exist
        cause = str(vars(report.longrepr)["errorstring"]).splitlines()[0]
        return {"facts": ["harness_fail"], "reason": clean(cause), "detail": detail}
    exception = {"message": message, "not_implemented": getattr(report, "not_implemented", False)}
    if raised := _RAISED_IN_RANK.search(message):
        exception["not_implemented"] = raised[1].startswith("NotImplementedError")
        message = f"in a rank: {raised[1]}"
    return {"facts": ["mismatch"], "reason": message, "detail": detail, "exception": exception}


def _failure_in_thread(error: Exception) -> dict[str, Any]:
    """pytest would only warn of it."""
    message = _cut(f"in a thread: {type(error).__name__}: {error}")
    detail = _cut("".join(traceback.format_exception(error)))
    exception = {"message": message, "not_implemented": isinstance(error, NotImplementedError)}
    return {"facts": ["mismatch"], "reason": message, "detail": detail, "exception": exception}
