"""What a suite written in Python gives to the harness: cases, and the facts that end them."""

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


class Fact(enum.Enum):
    """What ended a case. model/observation.h and harness/python/job.h give their meanings."""

    MISMATCH = "mismatch"
    EXCEPTION = "exception"
    NOT_IMPLEMENTED_ERROR = "not_implemented_error"
    ABSENCE = "absence"
    UNMET_NEED = "unmet_need"
    NO_REFERENCE = "no_reference"
    REFERENCE_FAIL = "reference_fail"
    HARNESS_FAIL = "harness_fail"
    DEATH = "death"
    HANG = "hang"
    OP_CASE = "op_case"


class CaseEnded(Exception):
    """Ends a case early. The harness decides its status."""

    def __init__(self, fact: Fact, reason: str, detail: str = "") -> None:
        super().__init__(reason)
        self.fact, self.reason, self.detail = fact, reason, detail
        self.raised = fact in (Fact.EXCEPTION, Fact.NOT_IMPLEMENTED_ERROR)


def ending_of(error: Exception) -> CaseEnded:
    if isinstance(error, CaseEnded):
        return error
    frames = "".join(traceback.format_tb(error.__traceback__, -_TRACEBACK_FRAMES))
    message = f"{type(error).__name__}: {str(error).strip()}"
    fact = Fact.NOT_IMPLEMENTED_ERROR if isinstance(error, NotImplementedError) else Fact.EXCEPTION
    return CaseEnded(fact, message, frames + message[:_LONGEST_MESSAGE])


def expect(condition: object, reason: str) -> None:
    if not condition:
        raise CaseEnded(Fact.MISMATCH, reason)


@contextlib.contextmanager
def refusal_allowed(allowed: bool) -> Iterator[None]:
    """For layouts that torch lets a backend refuse. A wrong answer is still a failure."""
    try:
        yield
    except (RuntimeError, ValueError, CaseEnded) as error:
        raised = not isinstance(error, CaseEnded) or error.raised
        message = str(error).strip().partition("\n")[0]
        if allowed and raised and _REFUSAL.search(message):
            raise CaseEnded(Fact.UNMET_NEED, f"the layout is refused: {message}") from error
        raise


def load(suite: str) -> dict[str, Case]:
    """A suite's cases by id, in the suite's order. Imports torch."""
    cases: dict[str, Case] = {}
    for case in importlib.import_module(f"devgauge.suites.{suite}").cases():
        if cases.setdefault(case.id, case) is not case:
            raise ValueError(f"two cases have the id {case.id}")
    return cases
