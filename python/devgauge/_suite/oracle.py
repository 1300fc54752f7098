"""Computes a trial's references on the CPU, and has the C comparison judge a place's results."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from devgauge import _shield
from devgauge._suite.case import CaseEnded, Fact, expect
from devgauge._suite.job import Expectation, Job
from devgauge._suite.place import Place, Result, is_inexact
from devgauge._suite.rounding import RandomRounding

# Most results agree without any disturbed run. A result fails only after the last of these.
DISTURBED_RUNS = (0, 2, 16)


class Oracle:
    """`products` may be computed in TF32. `precision` is a coarser dtype that the trial uses."""

    def __init__(
        self,
        job: Job,
        trial: Callable[[Any], None],
        products: bool = False,
        precision: str | None = None,
        place: type[Place] = Place,
    ) -> None:
        self._job, self._trial, self._products = job, trial, products
        dtypes = job.dtype, getattr(torch, precision) if precision else job.dtype
        self._precision = max(dtypes, key=lambda dtype: job.epsilon(dtype, products))
        self._epsilon = job.epsilon(self._precision, products)
        self._dtypes = dtypes
        self._place = place(job.seed, job.dtype, reference=True)
        narrow = self._run()
        self._narrow, self._length = narrow.results, narrow.longest
        self._wide = self._run(wide=True).results
        self._spread: dict[str, Tensor] = {}
        self._runs = 0

    @_shield.lifted()
    def judge(self, results: Mapping[str, Result]) -> None:
        """Ends the case unless each result is right."""
        for name in self._wide:
            expect(name in results, f"{name} is absent")
        unsound = None
        for name, result in results.items():
            expect(name in self._wide, f"{name} is not None, as it is on the CPU")
            try:
                self._judge_one(name, result)
            except CaseEnded as ending:
                if ending.fact is not Fact.NO_REFERENCE:
                    raise
                unsound = ending
        if unsound:
            raise unsound

    def _judge_one(self, name: str, result: Result) -> None:
        narrow, wide = self._narrow[name].values, self._wide[name].values
        if result.exact or not is_inexact(narrow.dtype):
            self._job.require(name, result.values, Expectation(narrow))
            return
        epsilon = max(self._epsilon, self._job.epsilon(narrow.dtype, self._products))
        full = self._job.full_epsilon(*self._dtypes, narrow.dtype)
        for runs in DISTURBED_RUNS:
            self._disturb_until(runs)
            expectation = Expectation(
                narrow, wide, self._spread.get(name), epsilon, self._length, full
            )
            if self._job.agrees(name, result.values, expectation):
                return
        self._job.require(name, result.values, expectation)

    def _run(self, **changes: Any) -> Place:
        place = replace(self._place, results={}, **changes)
        with self._job.on_host():
            self._trial(place)
        return place

    def _disturb_until(self, runs: int) -> None:
        if not is_inexact(self._precision):
            return
        for run in range(self._runs, runs):
            with RandomRounding(self._precision, self._epsilon, run) as rounding:
                results = self._run(wide=True, disturb=rounding.disturb).results
            for name, wide in self._wide.items():
                moved = results[name].values
                if is_inexact(moved.dtype) and moved.shape == wide.values.shape:
                    distance = (moved - wide.values).abs().double().nan_to_num(0, 0, 0)
                    self._spread[name] = distance.maximum(self._spread.get(name, distance))
            self._runs += 1


def check(
    job: Job, trial: Callable[[Place], None], products: bool = False, precision: str | None = None
) -> None:
    """Runs a trial on the device, observing for fallbacks, and judges what it kept."""
    oracle = Oracle(job, trial, products, precision)
    place = Place(job.seed, job.dtype, job.device, reading=job.unobserved)
    with job.observed(), job.divertible():
        trial(place)
    oracle.judge(place.results)
