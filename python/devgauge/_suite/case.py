"""What a suite written in Python gives to the harness: cases, and verdicts other than a pass."""

from __future__ import annotations

import contextlib
import enum
import importlib
import re
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from devgauge._suite.job import Job

FLOATS = ("float32", "float16", "bfloat16", "float64")
WIDE_FLOATS = ("float32", "float64")
_TRACEBACK_FRAMES, _LONGEST_MESSAGE = 8, 2000
_REFUSAL = re.compile("contiguous|dense|layout|strides|fast_path_restrictions", re.IGNORECASE)


class Depth(enum.IntEnum):
    """The first depth that holds a case. The values are dg_depth's."""

    SMOKE = 0
    STANDARD = 1
    DEEP = 2


@dataclass(frozen=True)
class Case:
    """The fields other than `run` and `scenario` mean what dg_case's do."""

    suite: str
    op: str
    dtype: str | None
    scenario: str
    run: Callable[[Job], None]
    depth: Depth = Depth.STANDARD
    needs: tuple[str, ...] = ()
    other_dtypes: tuple[str, ...] = ()
    module: str | None = None
    backward: bool = False
    each_backend: bool = False
    exclusive: bool = False
    group: str = ""
    cost: int = 0

    @property
    def id(self) -> str:
        return "/".join(part for part in (self.suite, self.op, self.dtype, self.scenario) if part)


class VerdictError(Exception):
    """Ends a case with a status of results.jsonl, or with None for an exception's text."""

    def __init__(self, status: str | None, reason: str, detail: str = "") -> None:
        super().__init__(reason)
        self.status, self.reason, self.detail = status, reason, detail


def verdict_of(error: Exception) -> VerdictError:
    if isinstance(error, VerdictError):
        return error
    frames = "".join(traceback.format_tb(error.__traceback__, -_TRACEBACK_FRAMES))
    message = f"{type(error).__name__}: {str(error).strip()}"
    return VerdictError(None, message, frames + message[:_LONGEST_MESSAGE])


def expect(condition: object, reason: str) -> None:
    if not condition:
        raise VerdictError("fail", reason)


@contextlib.contextmanager
def refusal_allowed(allowed: bool) -> Iterator[None]:
    """For layouts that torch lets a backend refuse. A wrong answer is still a failure."""
    try:
        yield
    except (RuntimeError, ValueError, VerdictError) as error:
        raised = not isinstance(error, VerdictError) or error.status is None
        message = str(error).strip().partition("\n")[0]
        if allowed and raised and _REFUSAL.search(message):
            raise VerdictError("unsupported", f"the layout is refused: {message}") from error
        raise


def load(suite: str) -> dict[str, Case]:
    """A suite's cases by id, in the suite's order. Imports torch."""
    cases: dict[str, Case] = {}
    for case in importlib.import_module(f"devgauge.suites.{suite}").cases():
        if cases.setdefault(case.id, case) is not case:
            raise ValueError(f"two cases have the id {case.id}")
    return cases
