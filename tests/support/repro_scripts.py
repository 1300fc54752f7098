"""Writes and runs many `devgauge repro` scripts in one process, which sim_process starts."""

import contextlib
import io

import torch

from devgauge import _repro


def _outcome(case):
    try:
        script = _repro.script(case)
    except _repro.Refusal as refusal:
        return f"refused: {refusal.args[1]}"
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            exec(compile(script, case, "exec"), {})
    except (Exception, SystemExit) as error:
        if b"The CPU itself gets this call wrong" in script:
            return "no reference"
        return f"{type(error).__name__}: {error}"
    return "ok"


def outcomes(cases, trace=None):
    """For each case "ok", or how its script ended."""
    torch.set_num_threads(1)
    _repro.start("sim", [], trace)
    return {case: _outcome(case) for case in cases}


def text_of(case, trace):
    _repro.start("sim", [], trace)
    return _repro.script(case).decode()
