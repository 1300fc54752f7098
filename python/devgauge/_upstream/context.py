"""The state of a process that runs tests: its profile, its device and the test in progress."""

from __future__ import annotations

import contextlib
import json
import os
import unittest
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from devgauge._upstream.marks import Restriction

if TYPE_CHECKING:
    from devgauge._device import Device
    from devgauge._upstream.library import Library, Stop

_CASE_VARIABLE = "DEVGAUGE_UPSTREAM_CASE"  # tells a rank which case it was started for


@dataclass
class Case:
    """A test as the C library reads it."""

    id: str
    op: str
    dtypes: list[str] = field(default_factory=list)
    module: str | None = None
    backward: bool = False
    backend: str | None = None
    function: str | None = None  # the name that the test is written under
    restrictions: list[Restriction] = field(default_factory=list)
    redirected: bool = False  # some of its code was rewritten
    restricted: bool = False  # PyTorch closes it to the device, and the redirection has opened it
    trial: bool = False  # if it is closed it runs all the same, and may fail

    def as_json(self) -> dict[str, Any]:
        return {**vars(self), "restrictions": [vars(each) for each in self.restrictions]}


def _inherited_case() -> Case | None:
    text = os.environ.get(_CASE_VARIABLE)
    return Case(**json.loads(text)) if text else None


@dataclass
class Context:
    library: Library
    device: Device
    scratch: Path  # this worker's and its ranks'
    unlocks: bool = False  # the run has --devgauge-unlock
    case: Case | None = None  # None between tests
    inherited: Case | None = field(default_factory=_inherited_case)  # in a rank
    disposition: dict[str, Any] = field(default_factory=dict)
    swallowed: dict[str, Any] | None = (
        None  # a no-kernel error that the test took for the one it expects
    )
    # Whose dtypes an OpInfo gives: all devices', this one's, or those of them that it claims.
    dtype_lists: Literal["every", "own", "claimed"] = "claimed"
    fatal: Stop | None = None  # noted where an exception could be caught by the test file
    output: int = 2  # the descriptor that a lost worker's record quotes, which pytest leaves alone
    command: list[str] = field(default_factory=list)  # runs the test in progress again
    kernel_reports: list[str] = field(default_factory=list)  # of its calls to check_kernel

    @property
    def device_type(self) -> str:
        return str(self.library.profile["device_type"])

    @property
    def like(self) -> str | None:
        """The device type whose lists in PyTorch's tests the profile borrows."""
        return self.library.like

    @property
    def redirect(self) -> str | None:
        """The device type that this device stands in for."""
        named = self.library.profile.get("redirect") or ("cuda" if self.unlocks else None)
        return None if named == self.device_type else named

    def lifts(self, restriction: Restriction) -> bool:
        """Whether the redirection opens what the restriction closes."""
        return self.redirect in restriction.only_on and self.device_type not in restriction.only_on

    @contextlib.contextmanager
    def listing(self, lists: Literal["every", "own"]) -> Iterator[None]:
        before, self.dtype_lists = self.dtype_lists, lists
        try:
            yield
        finally:
            self.dtype_lists = before

    def decide(self, case: Case) -> None:
        self.case, self.disposition = case, self.library.call("decide", case=case.as_json())

    def export_case(self) -> None:
        """For a process that is about to start, which may be a rank."""
        if self.case:
            os.environ[_CASE_VARIABLE] = json.dumps({**vars(self.case), "restrictions": []})

    def require(self, restriction: Restriction) -> None:
        """Applies a condition that shows only once the test is running."""
        if self.case is None:
            return
        if self.lifts(restriction):
            self.case.restricted = True
            return
        if restriction not in self.case.restrictions:
            self.case.restrictions.append(restriction)
            self.decide(self.case)
        if not self.disposition["runs"]:
            raise unittest.SkipTest(restriction.why or "closed by the profile")

    def unclaimed(self, case: Case) -> list[str]:
        """The dtypes that the dictionary does not claim for that case's op or module."""
        return list(self.library.call("claims", case=case.as_json())["unclaimed"])

    def backends(self, kind: str, case: Case | None = None) -> list[str]:
        """The profile's list, after the rules for that case or else for the one in progress."""
        about = case or self.case or self.inherited or Case("", "")
        return list(self.library.call("backends", kind=kind, case=about.as_json())["backends"])

    def first_collective_backend(self) -> str:
        for name in self.backends("distributed"):
            return name
        raise unittest.SkipTest("the profile lists no distributed_backends")


_current: Context | None = None


def start(context: Context) -> None:
    global _current  # noqa: PLW0603
    _current = context


def is_started() -> bool:
    return _current is not None


def current() -> Context:
    if _current is None:
        raise RuntimeError("this process runs no tests for devgauge")
    return _current
