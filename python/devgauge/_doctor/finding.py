"""What a check reports, and the child process that most of them ask."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path
from typing import Any, Literal, NamedTuple


class Finding(NamedTuple):
    level: Literal["ok", "warning", "problem"]
    text: str
    fix: str = ""


def brief(message: str) -> str:
    """One line of another program's message, which may run to pages."""
    return textwrap.shorten(message, 400, placeholder=" ...")


def _run(command: list[str], output: Path, seconds: float) -> str:
    """Says how the command ended."""
    with output.open("wb") as file:
        child = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=file, stderr=file, start_new_session=True
        )
    try:
        status = child.wait(seconds)
    except subprocess.TimeoutExpired:
        return f"hung for {seconds:g} seconds"
    finally:
        if child.returncode is None:
            os.killpg(child.pid, signal.SIGKILL)
            child.wait()
    if status < 0:
        return f"crashed with signal {-status} ({signal.strsignal(-status)})"
    return f"exited with status {status}"


def examine(profile: dict[str, Any]) -> dict[str, Any]:
    """The answer of devgauge._examine, or `unavailable` and `died` when there was none."""
    with tempfile.TemporaryDirectory(prefix="devgauge-") as folder:
        answer, output = Path(folder, "answer"), Path(folder, "output")
        question = ["devgauge._examine", "health", json.dumps(profile), str(answer)]
        ending = _run(
            [sys.executable, "-m", *question], output, profile.get("startup_timeout", 300)
        )
        if answer.exists():
            return dict(json.loads(answer.read_text()))
        last_words = output.read_bytes()[-2000:].decode(errors="replace").strip().splitlines()[-3:]
        return {"unavailable": "; ".join([f"start-up {ending}", *last_words]), "died": True}
