"""A distributed case: what each rank runs, and how the worker judges what they send back."""

from __future__ import annotations

import datetime
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor

from devgauge._ranks import pool
from devgauge._suite.case import refusal_allowed
from devgauge._suite.job import Expectation, Job
from devgauge._suite.oracle import Oracle
from devgauge._suite.place import Place, Result


@dataclass
class Rank(Place):
    """One rank's place. As a reference, it is one process that does the work of `size` ranks."""

    rank: int = 0
    size: int = 1
    folder: str = ""  # empty, and the same for every rank
    timeout: datetime.timedelta | None = None
    groups: dict[object, Any] = field(default_factory=dict)  # kept from case to case
    answers: dict[str, Tensor] = field(default_factory=dict)

    def answer(self, name: str, got: Tensor, expected: Tensor, exact: bool = True) -> None:
        """Keeps a result with its right value, which is in 64 bits unless it is to be exact."""
        self.keep(name, got, exact)
        self.answers[name] = expected.clone(memory_format=torch.contiguous_format)

    def subgroup(self, members: list[int]) -> Any:
        """Every rank has to ask, whether or not it is a member."""
        if tuple(members) not in self.groups:
            self.groups[tuple(members)] = dist.new_group(members, self.timeout)
        return self.groups[tuple(members)]

    def mesh(self, **sizes: int) -> Any:
        from torch.distributed.device_mesh import init_device_mesh

        key = tuple(sizes.items())
        if key not in self.groups:
            shape, names = tuple(sizes.values()), tuple(sizes)
            self.groups[key] = init_device_mesh(self.device.type, shape, mesh_dim_names=names)
        return self.groups[key]


@dataclass(frozen=True)
class Parallel:
    """A case's `run`."""

    trial: Callable[[Rank], None]
    ranks: int | None  # None for one on each device
    against_one_process: bool = False  # otherwise the trial states its own answers
    precision: str | None = None
    may_refuse: bool = False

    def __call__(self, job: Job) -> None:
        with refusal_allowed(self.may_refuse), tempfile.TemporaryDirectory() as folder:
            replies = pool.shared().run(job, self.ranks, folder)
        oracle = self._oracle(job, len(replies)) if self.against_one_process else None
        for rank, reply in enumerate(replies):
            results = {name: Result(*each) for name, each in reply["results"].items()}
            with job.blaming(f"on rank {rank}, "):
                if oracle:
                    oracle.judge(results)
                else:
                    _judge_answers(job, results, reply["answers"])

    def _oracle(self, job: Job, size: int) -> Oracle:
        def alone(place: Rank) -> None:
            place.size = size
            self.trial(place)

        return Oracle(job, alone, True, self.precision, Rank)


def _judge_answers(job: Job, results: dict[str, Result], answers: dict[str, Tensor]) -> None:
    for name, result in results.items():
        answer = answers[name]
        rounded = Expectation(
            answer.to(job.dtype),
            answer,
            epsilon=job.epsilon(job.dtype, False),
            full_epsilon=job.full_epsilon(job.dtype),
        )
        job.require(name, result.values, Expectation(answer) if result.exact else rounded)
