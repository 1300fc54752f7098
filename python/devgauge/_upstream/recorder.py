"""Describes the run, sums it up and sets its exit code. It lives in the user's own process."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import pytest

from devgauge._upstream import checkout, selection, unlock
from devgauge._upstream.library import EMPTY, UNEXPECTED, Library, Stop
from devgauge._upstream.plan import Plan, published
from devgauge._upstream.settings import Settings


class Recorder:
    def __init__(self, config: pytest.Config, settings: Settings, library: Library) -> None:
        self.config, self.settings, self.library = config, settings, library
        self.plan: Plan | None = None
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
            resume=config.getoption("devgauge_resume"),
        )

    def pytest_report_header(self) -> str:
        return f"devgauge: device {self.settings.device}"

    def pytest_collection_finish(self) -> None:
        self.plan = plan = published(self.settings.plan_file)
        if plan is None:
            return
        is_ours = self.settings.has_in_shard
        version = plan.facts["torch_version"]
        warnings = checkout.version_warnings((test.path for test in plan.tests), version)
        self.summary += (f"devgauge: {line}" for line in warnings)
        self.library.call("use_torch", version=version)
        self.library.call(
            "begin",
            planned=[test.id for test in plan.tests if is_ours(test.id)],
            elsewhere=[test.id for test in plan.tests if not is_ours(test.id)],
            deselected=plan.deselected,
            deselected_by=plan.deselected_by,
            patterns=plan.patterns,
            **plan.facts,
        )

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.unlocked += vars(report).pop("devgauge", {}).get("unlocked", False)

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        self.stop = published(self.settings.stop_file)
        codes = pytest.ExitCode
        ended = exitstatus in (codes.OK, codes.TESTS_FAILED, codes.NO_TESTS_COLLECTED)
        if not self.config.option.collectonly:
            try:
                ending = self.library.call("finish")  # empty if there is nothing to sum up
                session.exitstatus = ending.get("code") or int(not ended)
                self._summarise(ending)
                if self.settings.unlock:
                    self._unlock(self.settings.unlock, ending.get("complete", False))
            except Stop as stop:
                self.stop = self.stop or stop
        if self.stop:
            self.summary.append(f"devgauge: {self.stop}")
            if self.stop.code != UNEXPECTED or session.exitstatus != EMPTY:
                session.exitstatus = self.stop.code

    def _unlock(self, file: str, complete: bool) -> None:
        plan = self.plan
        if plan is None or not complete:
            self.summary.append(f"the run is incomplete, so {file} was not written")
            return
        known = [*(test.id for test in plan.tests), *plan.deselected]
        in_part = any("::" in argument for argument in self.config.args)
        results = Path(self.folder, "results.jsonl")
        layer = unlock.Layer(results, self.library.profile, None if in_part else known)
        layer.write(file, self.settings.device)
        self.summary += layer.summary(file)

    def _summarise(self, ending: dict[str, Any]) -> None:
        if self.plan is None or not ending:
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
