"""The case that is running, and its calls to the harness. harness/python/job.h describes them."""

from __future__ import annotations

import contextlib
import ctypes
from collections.abc import Iterator
from ctypes import c_bool, c_char_p, c_double, c_int, c_void_p
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from devgauge import _device, _inner_ops, _library, _shield
from devgauge._suite.case import CaseEnded, Fact, ending_of, expect

_AGREES = 0
_DISAGREEMENTS = {1: Fact.MISMATCH, 2: Fact.NO_REFERENCE, 3: Fact.HARNESS_FAIL}  # by dg_agreement
_OP_RAISED = 2


def _function(name: str, result: Any, *arguments: Any) -> Any:
    return ctypes.CFUNCTYPE(result, c_void_p, *arguments)((f"dg_python_{name}", _library.load()))


_compare = _function(
    "compare", c_int, c_char_p, c_int, *[c_void_p] * 4, c_char_p, c_void_p, *[c_double] * 3
)
_agreed_unaided = _function("agreed_unaided", c_bool)
_differs_in_kind = _function("differs_in_kind", None, c_bool)
_count = _function("count", None, c_bool)
_judge_op = _function("judge_op", c_int, c_char_p, c_char_p)
_variations = _function("variations", c_char_p)
_mismatch = _function("mismatch", c_char_p)
_conclude = _function("conclude", None, c_char_p, c_char_p, c_char_p)
_diverted = _function("diverted", c_char_p)
_go_on_to_compile = _function("go_on_to_compile", c_bool)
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
    full_epsilon: float = 0  # what `epsilon` would be with no `precision` in the profile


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

    @property
    def device(self) -> torch.device:
        return torch.device(_device.current().name)

    def has(self, capability: str) -> bool:
        return capability in _device.current().profile["capabilities"]

    def epsilon(self, dtype: torch.dtype, products: bool) -> float:
        return float(_epsilon(self._handle, _name(dtype), products))

    @staticmethod
    def full_epsilon(*dtypes: torch.dtype) -> float:
        inexact = (each for each in dtypes if each.is_floating_point or each.is_complex)
        return max((torch.finfo(each).eps for each in inexact), default=0)

    def extend(self, seconds: float) -> None:
        _extend(self._handle, seconds)

    def retire_worker(self) -> None:
        """Leaves the cases after this one to a new process."""
        _library.load().dg_worker_retire()

    def count_check(self) -> None:
        """For a check that compares no values."""
        _count(self._handle, False)

    def agrees(self, label: str, got: Tensor, expectation: Expectation) -> bool:
        """Whether the values agree without a rule's help, or that of the profile's `precision`."""
        if self._compare(label, got, expectation) != _AGREES or not _agreed_unaided(self._handle):
            return False
        _count(self._handle, True)
        return True

    def require(self, label: str, got: Tensor, expectation: Expectation) -> None:
        fact = _DISAGREEMENTS.get(self._compare(label, got, expectation))
        if fact is None:
            _count(self._handle, True)
            return
        how, _, worst = _mismatch(self._handle).decode().partition("\n")
        if fact is Fact.NO_REFERENCE:
            raise CaseEnded(fact, f"no sound reference for {label}", worst)
        raise CaseEnded(fact, f"{label} is wrong: {how}" if fact is Fact.MISMATCH else how, worst)

    def judge_op(self, core_id: str, substitute: str | None) -> None:
        """Runs a case of the core suite, with another op in place of its own if one is named."""
        if how := _judge_op(self._handle, core_id.encode(), substitute and substitute.encode()):
            ending = CaseEnded(Fact.OP_CASE, "")
            ending.raised = how == _OP_RAISED
            raise ending

    def variations(self) -> list[str]:
        """For a case of the compiled op table: the core cases that vary its call."""
        return str(_variations(self._handle).decode()).splitlines()

    def _compare(self, label: str, got: Tensor, expectation: Expectation) -> int:
        narrow, wide = expectation.narrow, expectation.wide
        if got.dtype != narrow.dtype or got.shape != narrow.shape:
            _differs_in_kind(self._handle, got.dtype != narrow.dtype)
        expect(got.dtype == narrow.dtype, f"{label} is {got.dtype}, not {narrow.dtype}")
        shapes = f"{list(got.shape)}, not {list(narrow.shape)}"
        expect(got.shape == narrow.shape, f"{label} has the shape {shapes}")
        for tensor in (got, narrow, wide, expectation.sensitivity):
            if tensor is not None and not (
                tensor.is_cpu and tensor.is_contiguous() and tensor.shape == got.shape
            ):
                raise CaseEnded(
                    Fact.HARNESS_FAIL, f"the references for {label} do not fit each other"
                )
        agreement: int = _compare(
            self._handle,
            _name(got.dtype),
            got.dim(),
            (ctypes.c_int64 * got.dim())(*got.shape),
            *map(_address, (got, narrow, wide)),
            _name((narrow if wide is None else wide).dtype),
            _address(expectation.sensitivity),
            expectation.epsilon,
            expectation.full_epsilon,
            expectation.length,
        )
        return agreement

    def conclude(self, ending: CaseEnded | None) -> None:
        texts = (
            (ending.fact.value, ending.reason, ending.detail.strip("\n")) if ending else ("",) * 3
        )
        _conclude(self._handle, *map(_text, texts))

    @contextlib.contextmanager
    def blaming(self, prefix: str) -> Iterator[None]:
        """Lays exceptions on the device, and starts the reason of any CaseEnded with `prefix`."""
        try:
            yield
        except Exception as error:
            ending = ending_of(error)
            raise CaseEnded(ending.fact, prefix + ending.reason, ending.detail) from error

    @contextlib.contextmanager
    def on_host(self) -> Iterator[None]:
        """What goes wrong in here is devgauge's fault or the reference's, never the device's."""
        _on_host(self._handle, True)
        try:
            with _shield.lifted():
                yield
        except Exception as error:
            ending = ending_of(error)
            reason = "the reference failed: " + ending.reason.partition("\n")[0]
            raise CaseEnded(Fact.REFERENCE_FAIL, reason, ending.detail) from error
        finally:
            _on_host(self._handle, False)

    @contextlib.contextmanager
    def divertible(self) -> Iterator[None]:
        """Around eager work on the device. After a failure, the CPU stands in for its ops."""
        ops = _diverted(self._handle)
        if ops is None:
            yield
            return
        _inner_ops.DIVERSION.diverted = ops.decode().split(",")
        with _inner_ops.DIVERSION:
            yield

    def go_on_to_compile(self) -> bool:
        """Once eager mode is right. False when the case was only run again to blame a kernel."""
        return bool(_go_on_to_compile(self._handle))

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
