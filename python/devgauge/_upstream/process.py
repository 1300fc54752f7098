"""A worker, as the process that supervises it sees it."""

from __future__ import annotations

import contextlib
import os
import signal
import socket
import subprocess
import sys
import time
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from devgauge._upstream.library import Stop, clean
from devgauge._upstream.memory import available_share, resident_bytes
from devgauge._upstream.plan import publish
from devgauge._upstream.settings import Settings

SETTINGS_VARIABLE = "DEVGAUGE_UPSTREAM_SETTINGS"
TRACEBACK_SIGNAL = signal.SIGUSR2
_LOG_SHOWN = 6000  # bytes
_LEAST_AVAILABLE = 0.1  # of the machine's memory
_GRACE = 20  # seconds for a worker to release its device


class Lost(Exception):
    """The worker has died or hung, and is gone."""

    def __init__(self, fact: str, cause: str, output: str) -> None:
        super().__init__(f"the worker {cause}")
        self.seen = {"facts": [fact], "reason": str(self), "detail": output}


class Worker:
    def __init__(self, settings: Settings, environment: dict[str, str], quiet: bool) -> None:
        stem = Path(settings.scratch, f"worker-{settings.slot}")
        publish(stem, settings)
        self._memory = settings.memory
        self._log = stem.with_suffix(".log")
        self._log.unlink(missing_ok=True)
        ours, theirs = socket.socketpair()
        lifeline, self._lifeline = os.pipe()  # its closing ends the worker, even after a kill -9
        inherited = [theirs.fileno(), lifeline]
        with theirs, self._log.open("ab") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-m", "devgauge._upstream.worker", *map(str, inherited)],
                cwd=settings.folder,
                env={**os.environ, **environment, SETTINGS_VARIABLE: str(stem)},
                stdin=subprocess.DEVNULL,
                stdout=log if quiet else None,
                stderr=log if quiet else None,
                pass_fds=inherited,
                start_new_session=True,  # so that its ranks and compilers can be ended with it
            )
        os.close(lifeline)
        self._channel = Connection(ours.detach())

    def send(self, *message: object) -> None:
        os.truncate(self._log, 0)
        with contextlib.suppress(OSError):  # the next receive tells how it died
            self._channel.send(message)

    def receive(self, timeout: float) -> tuple[str, Any]:
        """Raises Lost, or the Stop that the worker reports."""
        deadline, before = time.monotonic() + timeout, resident_bytes(self._process.pid)
        # A child of a dead worker can keep the channel open, so the process is watched too.
        while not self._channel.poll(min(0.1, timeout)):
            if self._process.poll() is not None:
                raise self._death()
            if self._endangers_the_machine(before):
                self.close(grace=0)
                raise Lost("death", "was ended before it used up the machine's memory", "")
            if time.monotonic() > deadline:
                raise self._hang(timeout)
        try:
            kind, value = self._channel.recv()
        except (EOFError, OSError):
            raise self._death() from None
        if isinstance(value, Stop):
            raise value
        return kind, value

    def _endangers_the_machine(self, before: int) -> bool:
        grown = resident_bytes(self._process.pid) - before
        return grown > self._memory and available_share() < _LEAST_AVAILABLE

    def _death(self) -> Lost:
        self.close()
        code = self._process.returncode
        names = {-number: number.name for number in signal.Signals}
        cause = f"was killed by {names[code]}" if code in names else f"exited with code {code}"
        return Lost("death", cause, self._output())

    def _hang(self, timeout: float) -> Lost:
        self._process.send_signal(TRACEBACK_SIGNAL)
        self.close(grace=1)
        return Lost("hang", f"did not answer in {timeout:g} s", self._output())

    def _output(self) -> str:
        """The end of the log, without the frames of pytest itself, which fill a stack dump."""
        with self._log.open("rb") as log:
            log.seek(max(0, self._log.stat().st_size - 10 * _LOG_SHOWN))
            lines = log.read().decode(errors="backslashreplace").splitlines()
        noise = ("/_pytest/", "/pluggy/", "/_upstream/", "<frozen runpy>", "Extension modules: ")
        kept = (line for line in lines if not any(part in line for part in noise))
        return clean("\n".join(kept)[-_LOG_SHOWN:].strip())

    @property
    def survivor(self) -> int | None:
        """Its process id, while a worker that has been closed is still there."""
        return self._process.pid if self._channel.closed and self._process.poll() is None else None

    def close(self, grace: float = _GRACE) -> None:
        """Lets the worker end by itself, then ends whatever is left of its process group."""
        if self._channel.closed:
            return
        self._channel.close()
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(grace)
        finally:
            os.close(self._lifeline)
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            with contextlib.suppress(subprocess.TimeoutExpired):  # stuck in a driver
                self._process.wait(_GRACE)
