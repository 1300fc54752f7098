"""The plugin's options, checked, in a form that can be handed to other processes."""

from __future__ import annotations

import hashlib
import math
import os
import re
import zlib
from dataclasses import dataclass
from pathlib import Path

import pytest

from devgauge._upstream.library import Stop

# A profile's timeout is for one op on one input. One of PyTorch's tests tries hundreds.
TIMEOUT_FACTOR = 10


@dataclass
class Settings:
    device: str
    layers: list[str]
    shard: int
    shards: int
    timeout: float | None
    budget: float | None
    memory: float  # bytes
    arguments: list[str]  # pytest's
    folder: str  # where pytest was started
    unlock: str | None = None  # the layer to write
    scratch: str = ""  # shared by all the run's processes
    jobs: int = 1  # workers
    together: str | None = None  # xdist's --dist, which may keep a file or a class in one worker

    @property
    def plan_file(self) -> Path:
        return Path(self.scratch, "plan")

    @property
    def stop_file(self) -> Path:
        return Path(self.scratch, "stop")

    @property
    def deadly_file(self) -> Path:
        """The files that have killed a worker that collected them, and how."""
        return Path(self.scratch, "deadly")

    def shown_file(self, case_id: str) -> Path:
        """What pytest shows of a test beside its record, such as its output."""
        return Path(self.scratch, f"shown-{hashlib.sha256(case_id.encode()).hexdigest()}")

    def has_in_shard(self, case_id: str) -> bool:
        """By the id alone, so that a new test or rule moves no other test."""
        return zlib.crc32(case_id.encode()) % self.shards == self.shard - 1


def _positive(config: pytest.Config, option: str) -> float | None:
    text = config.getoption(option)
    try:
        if text is None or 0 < float(text) < math.inf:
            return None if text is None else float(text)
    except ValueError:
        pass
    raise Stop(f"{option} takes a number above 0, not '{text}'")


def read(config: pytest.Config) -> Settings:
    if not config.getoption("devgauge_device"):
        raise Stop("name the profile to run on, with --devgauge-device NAME")
    if config.getoption("usepdb", False) or config.getoption("trace", False):
        raise Stop("tests run in a process that has no terminal, so there is no --pdb or --trace")
    if config.getoption("devgauge_resume") and not config.getoption("devgauge_out"):
        raise Stop("--devgauge-resume needs the run's folder: --devgauge-out DIR")
    shard = config.getoption("devgauge_shard") or "1/1"
    parts = re.fullmatch(r"(\d{1,6})/(\d{1,6})", shard)
    if not parts or not 1 <= int(parts[1]) <= int(parts[2]):
        raise Stop(f"--devgauge-shard takes I/N with I from 1 to N, not '{shard}'")
    for label in config.getoption("devgauge_label") or []:
        if not re.match("[^=]+=", label):
            raise Stop(f"--devgauge-label takes KEY=VALUE, not '{label}'")
    return Settings(
        device=config.getoption("devgauge_device"),
        layers=[os.path.abspath(path) for path in config.getoption("devgauge_registry") or []],
        shard=int(parts[1]),
        shards=int(parts[2]),
        timeout=_positive(config, "--devgauge-timeout"),
        budget=_positive(config, "--devgauge-budget"),
        memory=(_positive(config, "--devgauge-memory") or 2) * 2**30,
        arguments=[str(word) for word in config.invocation_params.args],
        folder=str(config.invocation_params.dir),
        unlock=config.getoption("devgauge_unlock"),
    )
