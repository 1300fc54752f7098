"""The case that is running, and its calls to the harness. harness/python/job.h describes them."""

from __future__ import annotations

import contextlib
import ctypes
from collections.abc import Iterator
from ctypes import c_bool, c_char_p, c_double, c_int, c_uint32, c_void_p
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from devgauge import _device, _library
from devgauge._suite.case import VerdictError, expect, verdict_of

_AGREES, _DIFFERS = 0, 1


def _function(name: str, result: Any, *arguments: Any) -> Any:
    return ctypes.CFUNCTYPE(result, c_void_p, *arguments)((f"dg_python_{name}", _library.load()))


_compare = _function(
    "compare", c_int, c_char_p, c_int, *[c_void_p] * 4, c_char_p, c_void_p, c_double, c_double
)
_judge_op = _function("judge_op", c_char_p, c_char_p, c_char_p)
_mismatch = _function("mismatch", c_char_p)
_conclude = _function("conclude", None, c_char_p, c_char_p, c_char_p, c_uint32)
_observe = _function("observe", None, c_bool)
_on_host = _function("on_host", None, c_bool)
_extend = _function("extend", None, c_double)
_epsilon = _function("epsilon", c_double, c_char_p, c_bool)


@dataclass(frozen=True)
class Expectation:
    """Dense host tensors, as in dg_expectation. With no `wide`, `narrow` has to be met exactly."""

    narrow: Tensor
    wide: Tensor | None = None
    sensitivity: Tensor | None = None
    epsilon: float = 0
    length: int = 0


def _name(dtype: torch.dtype) -> bytes:
    return str(dtype).encode()


def _address(tensor: Tensor | None) -> int | None:
    return None if tensor is None else tensor.data_ptr()


def _text(text: str) -> bytes:
    return text.replace("\0", "\\x00").encode(errors="backslashreplace")


@dataclass
class Job:
    _handle: int
    id: str  # without the backend
    seed: int  # from the run's seed and the id
    backend: str
    options: dict[str, Any]  # the backend's
    timeout: float
    dtype: torch.dtype = torch.float32
    _checks: int = 0

    @property
    def device(self) -> torch.device:
        return torch.device(_device.current().name)

    def has(self, capability: str) -> bool:
        return capability in _device.current().profile["capabilities"]

    def epsilon(self, dtype: torch.dtype, products: bool) -> float:
        return float(_epsilon(self._handle, _name(dtype), products))

    def extend(self, seconds: float) -> None:
        _extend(self._handle, seconds)

    def retire_worker(self) -> None:
        """Leaves the cases after this one to a new process."""
        _library.load().dg_worker_retire()

    def count_check(self) -> None:
        """For a check that compares no values."""
        self._checks += 1

    def agrees(self, label: str, got: Tensor, expectation: Expectation) -> bool:
        return self._compare(label, got, expectation) == _AGREES

    def require(self, label: str, got: Tensor, expectation: Expectation) -> None:
        agreement = self._compare(label, got, expectation)
        if agreement != _AGREES:
            count, _, worst = _mismatch(self._handle).decode().partition("\n")
            if agreement == _DIFFERS:
                raise VerdictError("fail", f"{label} is wrong: {count}", worst)
            raise VerdictError("skip", f"no sound reference for {label}", worst)

    def judge_op(self, core_id: str, substitute: str | None) -> None:
        """Runs a case of the core suite, with another op in place of its own if one is named."""
        status = _judge_op(
            self._handle, core_id.encode(), substitute and substitute.encode()
        ).decode()
        if status != "pass":
            reason, _, detail = _mismatch(self._handle).decode(errors="replace").partition("\n")
            raise VerdictError(status, reason, detail)
        self._checks += 1

    def _compare(self, label: str, got: Tensor, expectation: Expectation) -> int:
        narrow, wide = expectation.narrow, expectation.wide
        expect(got.dtype == narrow.dtype, f"{label} is {got.dtype}, not {narrow.dtype}")
        shapes = f"{list(got.shape)}, not {list(narrow.shape)}"
        expect(got.shape == narrow.shape, f"{label} has the shape {shapes}")
        for tensor in (got, narrow, wide, expectation.sensitivity):
            if tensor is not None and not (
                tensor.is_cpu and tensor.is_contiguous() and tensor.shape == got.shape
            ):
                raise VerdictError("error", f"the references for {label} do not fit each other")
        agreement: int = _compare(
            self._handle,
            _name(got.dtype),
            got.dim(),
            (ctypes.c_int64 * got.dim())(*got.shape),
            *map(_address, (got, narrow, wide)),
            _name((narrow if wide is None else wide).dtype),
            _address(expectation.sensitivity),
            expectation.epsilon,
            expectation.length,
        )
        self._checks += agreement == _AGREES
        return agreement

    def conclude(self, status: str | None, reason: str, detail: str) -> None:
        texts = _text(reason), _text(detail.strip("\n"))
        _conclude(self._handle, status and status.encode(), *texts, self._checks)

    @contextlib.contextmanager
    def blaming(self, prefix: str) -> Iterator[None]:
        """Lays exceptions on the device, and starts the reason of any verdict with `prefix`."""
        try:
            yield
        except Exception as error:
            verdict = verdict_of(error)
            raise VerdictError(verdict.status, prefix + verdict.reason, verdict.detail) from error

    @contextlib.contextmanager
    def on_host(self) -> Iterator[None]:
        """What goes wrong in here is devgauge's fault or the reference's, never the device's."""
        _on_host(self._handle, True)
        try:
            yield
        except Exception as error:
            verdict = verdict_of(error)
            reason = "the reference failed: " + verdict.reason.partition("\n")[0]
            raise VerdictError("error", reason, verdict.detail) from error
        finally:
            _on_host(self._handle, False)

    @contextlib.contextmanager
    def observed(self) -> Iterator[None]:
        """Notes fallbacks, and waits for the device so that a late error lands on this case."""
        _observe(self._handle, True)
        try:
            yield
            _device.current().synchronize()
        finally:
            _observe(self._handle, False)

    @contextlib.contextmanager
    def unobserved(self) -> Iterator[None]:
        """Inside observed(), for reading results."""
        _device.current().synchronize()
        _observe(self._handle, False)
        try:
            yield
        finally:
            _observe(self._handle, True)
