"""Writes and runs many `devgauge repro` scripts in one process, which sim_process starts."""

import contextlib
import ctypes
import faulthandler
import io
import signal
from unittest import mock

import torch

from devgauge import _repro


def _outcome(case, check):
    try:
        script = _repro.script(case, check=check)
    except _repro.Refusal as refusal:
        return f"refused: {refusal.args[1]}"
    names = {}
    try:
        # Only the script's child is run.
        with contextlib.redirect_stdout(io.StringIO()), mock.patch("os.fork", return_value=0):
            exec(compile(script, case, "exec"), names)
    except Exception as error:
        unknown = names.get("status", [1])[0] == 125
        return f"{'unknown: ' * unknown}{type(error).__name__}: {error}"
    finally:
        signal.alarm(0)
        faulthandler.cancel_dump_traceback_later()
        ctypes.CDLL(None).mallopt(-6, 0)
    return "ok"


def outcomes(cases, trace=None, device="sim", layers=(), check=None, tables=()):
    """For each case "ok", or how its script ended. `check` may be a mapping from the cases."""
    torch.set_num_threads(1)
    _repro.start(device, list(layers), trace, tables)
    checks = check if isinstance(check, dict) else dict.fromkeys(cases, check)
    return {case: _outcome(case, checks[case]) for case in cases}


def text_of(case, trace, device="sim", layers=(), check=None):
    _repro.start(device, list(layers), trace)
    return _repro.script(case, check=check).decode()
