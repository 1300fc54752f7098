"""Tells calls apart by what chooses a kernel. Each signature is one case."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from devgauge import _trace_format
from devgauge._live.library import ask
from devgauge._suite.job import Job
from devgauge._trace_format import Json

# A dimension or an exponent may choose a kernel. A learning rate or a position changes each step.
_TELLING = frozenset((*range(-4, 9), 0.5, -0.5))
_BY_VALUE = (bool, str, torch.dtype, torch.device, torch.memory_format, torch.layout)


def _number(value: Any) -> Any:
    return value if value in _TELLING else type(value).__name__


def key_of(values: Any) -> tuple[Any, ...]:
    """Every call pays for this."""
    key: list[Any] = []
    for value in values:
        kind = type(value)
        if kind is float or kind is int or kind is complex:
            key.append(_number(value))
        elif kind is list or kind is tuple:
            key.append(tuple(value) if value and type(value[0]) is int else key_of(value))
        elif not isinstance(value, Tensor):
            key.append(value if isinstance(value, _BY_VALUE) else kind)
        elif value.layout is torch.strided and not value.is_nested:
            key += (
                value.shape,
                value.stride(),
                value.dtype,
                value.is_cpu,
                value.is_meta,
                not value.storage_offset(),
            )
        else:
            key += value.layout, value.is_cpu
    return tuple(key)


def described(value: Any) -> Any:
    """As a trace has it, less what the key leaves out."""
    if isinstance(value, list | tuple) and not (value and type(value[0]) is int):
        return [described(item) for item in value]
    if type(value) in (float, int, complex):
        value = _number(value)
    return _trace_format.describe(value, _layout)


def _layout(tensor: Tensor) -> Json:
    layout = _trace_format.layout(tensor, among_devices=True)
    return layout | {"offset": 1} if "offset" in layout else layout


@dataclass
class Signature:
    case: int  # its dg_live_case
    wanted: float  # calls to judge
    closed: bool  # its record is settled
    judged: int = 0

    @classmethod
    def admit(cls, line: Json, times: int | None) -> Signature:
        reply = ask("admit", **line)
        return cls(reply["case"], times or float("inf"), reply["closed"])

    @property
    def is_wanted(self) -> bool:
        return self.judged < self.wanted and not self.closed

    @contextlib.contextmanager
    def entered(self, place: str, tf32: bool = False) -> Iterator[tuple[Job, Json]]:
        """Around one call. Gives the job that takes its facts, and the request that ends it."""
        reply = ask("enter", case=self.case, place=place, tf32=tf32)
        last: Json = {}
        yield Job(reply["job"], reply["id"], 0, "", {}, 0), last
        self.judged += 1
        self.closed = ask("leave", **last)["closed"]
