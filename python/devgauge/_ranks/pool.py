"""Keeps ranks and their group from case to case, and names a rank that dies or hangs."""

from __future__ import annotations

import contextlib
import functools
import io
import socket
import time
import uuid
from dataclasses import dataclass, field
from typing import Any

import torch
import torch.distributed as dist

from devgauge import _device
from devgauge._ranks import torchrun
from devgauge._ranks.process import DiedError, LocalProcess, RankProcess
from devgauge._suite.case import CaseEnded, Fact
from devgauge._suite.job import Job

_POLL_SECONDS = 0.005
# How long the other ranks get to finish, or to die, once one has failed.
_GRACE_SECONDS = 2
# The group's own time limit, as a share of the case's. It frees the ranks that wait for a hung
# one, which is then the only one that has not replied.
_GROUP_SHARE = 0.5
_CLEAN_UP_SECONDS = 30


@dataclass
class _Round:
    """What has become of one order to each rank."""

    pending: list[int]
    replies: dict[int, Any] = field(default_factory=dict)
    endings: dict[int, CaseEnded] = field(default_factory=dict)
    deaths: dict[int, str] = field(default_factory=dict)
    late: bool = False  # nothing had gone wrong by the time limit

    def poll(self, processes: list[RankProcess]) -> None:
        for rank in list(self.pending):
            try:
                data = processes[rank].receive(_POLL_SECONDS)
            except DiedError as death:
                self.deaths[rank] = str(death)
            else:
                if data is None:
                    continue
                self.replies[rank] = torch.load(io.BytesIO(data), weights_only=True)
                if "ending" in self.replies[rank]:
                    fact, reason, detail = self.replies[rank]["ending"]
                    self.endings[rank] = CaseEnded(Fact(fact), reason, detail)
            self.pending.remove(rank)

    def ending(self, logs: list[str]) -> CaseEnded:
        if self.late and self.pending:
            names = ", ".join(map(str, self.pending))
            subject = f"ranks {names}" if len(self.pending) > 1 else f"rank {names}"
            return CaseEnded(Fact.HANG, f"{subject} hung", logs[self.pending[0]])
        for rank, how in self.deaths.items():
            return CaseEnded(
                Fact.HANG if self.late else Fact.DEATH, f"rank {rank} {how}", logs[rank]
            )
        # The first to fail is the cause, unless all fail alike.
        alike = len({ending.reason for ending in self.endings.values()}) == 1
        rank = min(self.endings) if alike else next(iter(self.endings))
        first = self.endings[rank]
        fact = Fact.HANG if self.late else first.fact
        return CaseEnded(fact, f"on rank {rank}, {first.reason}", first.detail)


class Pool:
    def __init__(self) -> None:
        self._device = _device.current()
        self._launch = torchrun.Launch.find()
        self._processes: list[RankProcess] = []
        self._group: tuple[str, int] | None = None
        if self._launch:
            self._address = self._launch.address
        else:
            listener = socket.create_server(("127.0.0.1", 0))
            host, port = self._address = listener.getsockname()
            self._store = dist.TCPStore(
                host,
                port,
                is_master=True,
                wait_for_workers=False,
                master_listen_fd=listener.detach(),
            )

    def run(self, job: Job, ranks: int | None, folder: str) -> list[Any]:
        """Each rank's reply to a case."""
        devices = self._launch.size if self._launch else self._device.count
        size, room = ranks or devices, devices
        if not self._launch and job.has("ranks_share_a_device"):
            room *= self._device.profile["workers_per_device"]
        if size > room:
            raise CaseEnded(Fact.UNMET_NEED, f"needs {size} ranks, and there is room for {room}")
        job.extend(_CLEAN_UP_SECONDS)
        seconds = job.timeout * _GROUP_SHARE
        if self._group != (job.backend, size):
            self._form(job, size, seconds)
        order = {"do": "run", "id": job.id, "seed": job.seed, "folder": folder}
        return self._ask(dict.fromkeys(range(size), order), seconds)

    def _form(self, job: Job, size: int, seconds: float) -> None:
        patience = self._device.profile["startup_timeout"]
        job.extend(2 * patience)
        new = range(len(self._processes), size)
        self._processes += [
            self._launch.process(rank) if self._launch else LocalProcess(rank) for rank in new
        ]
        start = {"do": "start", "profile": self._device.profile}
        self._ask(dict.fromkeys(new, start), patience)
        order = {
            "do": "join",
            "backend": job.backend,
            "size": size,
            "store": [*self._address, f"devgauge/{uuid.uuid4()}"],
            "seconds": seconds,
            "local": self._launch is None,
        }
        self._ask({rank: {**order, "rank": rank} for rank in range(len(self._processes))}, patience)
        self._group = (job.backend, size)

    def _ask(self, orders: dict[int, dict[str, Any]], seconds: float) -> list[Any]:
        start = time.monotonic()
        for rank, order in orders.items():
            self._processes[rank].send(order)
        state = _Round(list(orders))
        self._wait(state, start + seconds, start + 1.5 * seconds)
        if not (state.pending or state.deaths or state.endings):
            return [state.replies[rank] for rank in orders]
        self._group = None
        running = all(order["do"] == "run" for order in orders.values())
        if running and len(state.endings) == len(orders) and not state.late:
            # No rank is stuck, so a new group will do, if the device still works.
            with contextlib.suppress(CaseEnded):
                self._ask({rank: {"do": "probe"} for rank in orders}, seconds)
            raise state.ending([])
        logs = [process.stop() for process in self._processes]
        self._processes = []
        raise state.ending(logs)

    def _wait(self, state: _Round, limit: float, deadline: float) -> None:
        while state.pending and not (state.deaths or state.endings):
            state.poll(self._processes)
            if time.monotonic() > deadline:
                break
        state.late = time.monotonic() >= limit
        deadline = time.monotonic() + _GRACE_SECONDS
        while state.pending and time.monotonic() < deadline:
            state.poll(self._processes)


shared = functools.cache(Pool)
