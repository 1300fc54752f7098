"""The cores and memory that this process may use. base/resources.h describes them."""

from __future__ import annotations

import ctypes

from devgauge import _library


class Memory(ctypes.Structure):
    """In bytes, under the tightest limit. No run may take the `reserve` part of `free`."""

    _fields_ = (("total", ctypes.c_int64), ("free", ctypes.c_int64), ("reserve", ctypes.c_int64))
    total: int
    free: int
    reserve: int


def memory() -> Memory:
    read = _library.load().dg_memory_read
    read.restype = Memory
    result: Memory = read()
    return result


def cores() -> int:
    return int(_library.load().dg_core_count())
