"""Writes the run's results and sets its exit code. It lives in the user's own process."""

from __future__ import annotations

import os
import time
from pathlib import Path
from typing import Any

import pytest

from devgauge._upstream import checkout, selection, unlock
from devgauge._upstream.context import Case
from devgauge._upstream.library import Library, Stop
from devgauge._upstream.plan import Plan, Test, published
from devgauge._upstream.settings import Settings


class Recorder:
    def __init__(self, config: pytest.Config, settings: Settings, library: Library) -> None:
        self.config, self.settings, self.library = config, settings, library
        self.started = time.monotonic()
        self.awaited: dict[str, Test] | None = None  # None until there is a plan
        self.unlocked = 0
        self.stop: Stop | None = None
        self.summary = [f"devgauge: {line}" for line in library.call("review")["warnings"]]
        self.out = None if config.option.collectonly else config.getoption("devgauge_out")
        self.folder = os.path.abspath(self.out or os.path.join(settings.scratch, "out"))
        if settings.unlock:
            unlock.check(settings.unlock, settings.layers)
        library.call(
            "lock",
            folder=self.folder,
            baseline=config.getoption("devgauge_baseline"),
            labels=config.getoption("devgauge_label") or [],
            rerun_options=selection.rerun_words(config),
            shard=settings.shard,
            shards=settings.shards,
        )

    def pytest_report_header(self) -> str:
        return f"devgauge: device {self.settings.device}"

    def pytest_collection_finish(self) -> None:
        self._begin()

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self) -> None:
        self._begin()

    def _begin(self) -> None:
        plan: Plan | None = published(self.settings.plan_file) if self.awaited is None else None
        if plan is None:
            return
        self.awaited = {test.id: test for test in plan.tests if self.settings.has_in_shard(test.id)}
        version = plan.facts["torch_version"]
        warnings = checkout.version_warnings((test.path for test in plan.tests), version)
        self.summary += (f"devgauge: {line}" for line in warnings)
        self._write("use_torch", version=version)
        self._write(
            "begin",
            planned=list(self.awaited),
            elsewhere=[test.id for test in plan.tests if test.id not in self.awaited],
            deselected=plan.deselected,
            deselected_by=plan.deselected_by,
            patterns=plan.patterns,
            **plan.facts,
        )

    def _write(self, verb: str, **request: object) -> None:
        """A full disk ends the run, with what has been written left whole."""
        try:
            self.library.call(verb, **request)
        except Stop as stop:
            self.stop = stop
            pytest.exit(f"devgauge: {stop}", stop.code)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        verdict = vars(report).pop("devgauge", None)
        if verdict and self.awaited and self.awaited.pop(verdict["id"], None):
            self.unlocked += verdict["unlocked"]
            self._write("add", line=verdict["line"])

    def _finish(self, complete: bool) -> dict[str, Any]:
        seen = {"facts": ["run_stop"], "reason": "pytest stopped before this test"}
        for test in (self.awaited or {}).values():
            case = Case(test.id, test.op).as_json()
            node = selection.argument_for(test, self.settings.folder)
            verdict = self.library.call("conclude", case=case, seen=seen, node=node)
            self.library.call("add", line=verdict["line"])
        seconds = time.monotonic() - self.started
        return self.library.call("finish", complete=complete, seconds=seconds)

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        self.stop = self.stop or published(self.settings.stop_file)
        codes = pytest.ExitCode
        ended = exitstatus in (codes.OK, codes.TESTS_FAILED, codes.NO_TESTS_COLLECTED)
        if not self.config.option.collectonly:
            try:
                complete = ended and not self.stop and self.awaited == {}
                ending = self._finish(complete)
                session.exitstatus = ending["code"] or int(not ended)
                self._summarise(ending)
                if self.settings.unlock:
                    self._unlock(self.settings.unlock, complete)
            except Stop as stop:
                self.stop = self.stop or stop
        if self.stop:
            self.summary.append(f"devgauge: {self.stop}")
            session.exitstatus = self.stop.code

    def _unlock(self, file: str, complete: bool) -> None:
        if not complete:
            self.summary.append(f"the run is incomplete, so {file} was not written")
            return
        plan: Plan = published(self.settings.plan_file)
        known = [*(test.id for test in plan.tests), *plan.deselected]
        in_part = any("::" in argument for argument in self.config.args)
        results = Path(self.folder, "results.jsonl")
        layer = unlock.Layer(results, self.library.profile, None if in_part else known)
        layer.write(file, self.settings.device)
        self.summary += layer.summary(file)

    def _summarise(self, ending: dict[str, Any]) -> None:
        if self.awaited is None:
            return
        # pytest has already listed the failures, which are all that the default gate finds.
        if self.config.getoption("devgauge_baseline") or ending["code"] > 1:
            self.summary.append(ending["findings"].rstrip())
        self.summary.append(ending["summary"].rstrip())
        if self.unlocked and not self.settings.unlock:
            self.summary.append(f"restricted tests that rules unlocked: {self.unlocked}")
        if self.out:
            self.summary.append(f"results are in {self.out}")

    @pytest.hookimpl(trylast=True)
    def pytest_unconfigure(self) -> None:
        """After pytest's own last line, whose counts know nothing of coverage or baselines."""
        if self.summary:
            print(*filter(None, self.summary), sep="\n", flush=True)
