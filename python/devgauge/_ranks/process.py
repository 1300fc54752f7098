"""A rank's process on this machine. It takes orders, one at a time, and replies to each."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from multiprocessing import Pipe
from typing import Any, Protocol

_LOG_TAIL = 2000
_DUMP_SECONDS = 0.2
# These describe torchrun's own group, not the one that a case forms.
_LAUNCHER_VARIABLES = ("RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE", "TORCHELASTIC_USE_AGENT_STORE")


class DiedError(Exception):
    """The process ended. The message says how."""


class RankProcess(Protocol):
    def send(self, order: dict[str, Any]) -> None: ...

    def receive(self, seconds: float) -> bytes | None:
        """The reply, or None if it has not come in that time. Raises DiedError."""

    def stop(self) -> str:
        """Kills the process, and gives the end of its output with the stack that it was in."""


class LocalProcess:
    def __init__(self, local_rank: int) -> None:
        self._connection, theirs = Pipe()
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115 - stop() closes it
        inherited = {k: v for k, v in os.environ.items() if k not in _LAUNCHER_VARIABLES}
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-m", "devgauge._ranks.serve", str(theirs.fileno())],
                env={**inherited, "LOCAL_RANK": str(local_rank)},
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
            )

    def send(self, order: dict[str, Any]) -> None:
        self._log.truncate(0)
        try:
            self._connection.send_bytes(json.dumps(order).encode())
        except OSError:
            self._process.kill()  # receive() tells how it ended

    def receive(self, seconds: float) -> bytes | None:
        try:
            if self._connection.poll(seconds):
                return self._connection.recv_bytes()
        except (EOFError, OSError):
            time.sleep(seconds)
        code = self._process.poll()
        if code is None:
            return None
        if code < 0:
            raise DiedError(f"was killed by {signal.Signals(-code).name}")
        raise DiedError(f"exited with code {code}")

    def stop(self) -> str:
        if self._process.poll() is None:
            self._process.send_signal(signal.SIGUSR1)
            time.sleep(_DUMP_SECONDS)
            self._process.kill()
        self._process.wait()
        self._connection.close()
        with self._log:
            self._log.seek(0)
            # A stack is dumped from its innermost frame, so its start matters most.
            stack = self._log.read()[-8 * _LOG_TAIL :].decode(errors="replace")
        start = max(stack.rfind("Current thread"), stack.rfind("Stack (most recent"))
        return stack[start:][:_LOG_TAIL] if start >= 0 else stack[-_LOG_TAIL:]
