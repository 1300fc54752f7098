"""The Python suites' oracle, for a reference whose meaning is not known."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Mapping
from typing import Any

from torch import Tensor

from devgauge._suite.case import CaseEnded, Fact
from devgauge._suite.job import Job
from devgauge._suite.oracle import DISTURBED_RUNS, Oracle
from devgauge._suite.place import Place, Result, is_inexact
from devgauge._suite.rounding import RandomRounding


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

    def judge_gradients(self, results: Mapping[str, Result]) -> None:
        """A maximum may send its gradient to any of the values that tie for it."""
        try:
            self.judge(results)
        except CaseEnded as ending:
            wrong = next(
                (each for each in results if ending.reason.startswith(f"{each} is wrong")), ""
            )
            if wrong and self._is_only_moved(wrong, results[wrong].values):
                raise CaseEnded(
                    Fact.NO_REFERENCE, f"{wrong} depends on how a tie is broken"
                ) from None
            raise

    def _is_only_moved(self, name: str, got: Tensor) -> bool:
        """Only the inputs are disturbed here: a rounded maximum would equal none of them."""
        wide = self._wide[name].values
        got = got.to(wide.dtype)
        size = got.abs().square().sum().maximum(wide.abs().square().sum()).sqrt()
        if not (got.sum() - wide.sum()).abs() <= 8 * self._epsilon * size < math.inf:
            return False
        for seed in range(DISTURBED_RUNS[-1] // 2):
            rounding = RandomRounding(self._precision, self._epsilon, seed)
            moved = self._run(wide=True, disturb=rounding.disturb).results[name].values
            if (moved - wide).abs().max() > (got - wide).abs().max() / 4:
                return True
        return False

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
