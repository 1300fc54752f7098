"""The parts of a case's id, as model/id.c finds them."""

from __future__ import annotations

import ctypes
from typing import NamedTuple

from devgauge import _library


class Id(NamedTuple):
    suite: str
    name: str
    dtype: str
    scenario: str
    stem: str  # all but the backend


def parse(text: str) -> Id:
    raw = text.encode()
    bounds = (ctypes.c_size_t * 2 * len(Id._fields))()
    _library.load().dg_id_bounds(raw, bounds)
    return Id(*(raw[start:end].decode() for start, end in bounds))
