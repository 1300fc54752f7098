"""The calls to harness/kernels/check.h from within a case."""

from __future__ import annotations

import contextlib
import os
import traceback
from collections.abc import Collection, Iterator
from ctypes import CFUNCTYPE, c_bool, c_char_p, c_void_p

import torch

from devgauge import _library
from devgauge._suite.case import CaseEnded, Fact
from devgauge._suite.job import Job
from devgauge._upstream import context

_calling = CFUNCTYPE(None, c_void_p, c_bool)(("dg_kernel_calling", _library.load()))
_saw = CFUNCTYPE(None, c_void_p, c_char_p)(("dg_kernel_saw", _library.load()))


class KernelJob(Job):
    def mismatch(self, symptom: str, reason: str, detail: str = "") -> CaseEnded:
        _saw(self._handle, symptom.encode())
        return CaseEnded(Fact.MISMATCH, reason, detail)

    @contextlib.contextmanager
    def calling(self, devices: Collection[torch.device]) -> Iterator[None]:
        """Round the kernel. An error that leaves a device unusable is a crash, and no refusal."""
        _calling(self._handle, True)
        try:
            yield
        except CaseEnded as ending:
            if all(map(_works, devices)):
                raise
            if context.is_started():  # a new worker goes on with the other cases
                with open(context.current().output, "w", closefd=False) as stderr:
                    traceback.print_exception(ending.__cause__, file=stderr)
                os._exit(1)
            reason = f"the device is unusable after {ending.reason}"
            raise CaseEnded(Fact.DEATH, reason, ending.detail) from ending
        finally:
            _calling(self._handle, False)


def _works(device: torch.device) -> bool:
    try:
        return torch.ones(1).to(device).item() == 1
    except Exception:
        return False
