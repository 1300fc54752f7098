"""Runs the profile's recover_command, while no other of xdist's workers is using the device."""

from __future__ import annotations

import contextlib
import fcntl
import os
import signal
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from devgauge._upstream.library import UNAVAILABLE, Stop
from devgauge._upstream.settings import Settings


class Recovery:
    """Tests hold the device's lock together, and a recovery holds it alone.

    Both first pass through a second lock, where a waiting recovery holds back further tests.
    """

    def __init__(self, settings: Settings, profile: dict[str, Any], visible: dict[str, str]):
        self.profile, self.visible = profile, visible
        self._lock = Path(settings.scratch, f"device-{(settings.visible or '').encode().hex()}")
        self._queue = self._lock.with_suffix(".queue")  # a byte for each recovery

    @property
    def count(self) -> int:
        """The recoveries asked for so far. A worker does not outlast one."""
        return self._queue.stat().st_size

    @contextlib.contextmanager
    def held_back(self) -> Iterator[None]:
        with self._lock.open("a") as lock:
            with self._queue.open("a") as queue:
                fcntl.flock(queue, fcntl.LOCK_EX)
                fcntl.flock(lock, fcntl.LOCK_SH)
            yield

    def run(self) -> None:
        if command := self.profile.get("recover_command"):
            with self._lock.open("a") as lock, self._queue.open("ab", buffering=0) as queue:
                fcntl.flock(queue, fcntl.LOCK_EX)
                queue.write(b".")
                fcntl.flock(lock, fcntl.LOCK_EX)
                self._execute(command)

    def _execute(self, command: str) -> None:
        limit = self.profile["startup_timeout"]
        environment = {**os.environ, **self.profile["env"], **self.visible}
        process = subprocess.Popen(
            command, shell=True, stdin=subprocess.DEVNULL, env=environment, start_new_session=True
        )
        try:
            process.wait(limit)
        except subprocess.TimeoutExpired:
            raise Stop(f"recover_command did not end in {limit:g} s", UNAVAILABLE) from None
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
