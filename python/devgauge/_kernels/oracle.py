"""The Python suites' oracle, for a reference whose meaning is not known."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping
from typing import Any

from torch import Tensor

from devgauge._suite.job import Job
from devgauge._suite.oracle import DISTURBED_RUNS, Oracle
from devgauge._suite.place import Place, Result, is_inexact


class KernelOracle(Oracle):
    """An integer that comes of floats, as an argmax or a quantised value does, may be one of
    several. It is not judged where one rounding changes it."""

    def __init__(self, job: Job, trial: Callable[[Place], None]) -> None:
        self._answers: dict[str, list[Tensor]] = {}
        super().__init__(job, trial, products=True)

    @property
    def expected(self) -> dict[str, Tensor]:
        return {name: result.values for name, result in self._wide.items()}

    def less(self, names: list[str]) -> KernelOracle:
        if not names:
            return self
        oracle = copy.copy(self)
        oracle._wide = {name: each for name, each in self._wide.items() if name not in names}
        return oracle

    def judge(self, results: Mapping[str, Result]) -> None:
        super().judge({name: self._excused(name, each) for name, each in results.items()})

    def _run(self, **changes: Any) -> Place:
        place = super()._run(**changes)
        for name, result in place.results.items():
            if not is_inexact(result.values.dtype):
                self._answers.setdefault(name, []).append(result.values)
        return place

    def _excused(self, name: str, result: Result) -> Result:
        got, answers = result.values, self._answers.get(name, [])
        if not answers or (got.dtype, got.shape) != (answers[0].dtype, answers[0].shape):
            return result
        if not got.equal(answers[0]):
            self._disturb_until(DISTURBED_RUNS[-1])
        for other in answers[1:]:
            if other.shape == got.shape:
                got = got.where(other == answers[0], answers[0])
        return Result(got, result.exact)
