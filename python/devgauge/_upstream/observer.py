"""What the device did during a test: its ops, any fallback, and any error that was swallowed."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import json
import multiprocessing.process
import re
import unittest.case
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from devgauge import _cache, _worker
from devgauge._upstream import context
from devgauge._upstream.library import clean
from devgauge._upstream.marks import Restriction
from devgauge._upstream.patching import replaces


@functools.cache
def start_bridge() -> None:
    _worker.load_bridge(_cache.fill("bridge"))
    _worker.start_bridge(context.current().device)


def begin() -> None:
    state = context.current()
    state.swallowed = None
    state.library.call("observe_begin")


def end() -> dict[str, Any]:
    """Waits for the device, so that a deferred error is this test's."""
    state = context.current()
    return {**state.library.call("observe_end"), "swallowed": state.swallowed}


def _notes_of_ranks() -> Path:
    return context.current().scratch.with_suffix(".ranks")


@contextlib.contextmanager
def in_rank(rank: int) -> Iterator[None]:
    state = context.current()
    state.device.name = f"{state.device_type}:{rank % state.device.count}"
    start_bridge()
    started_for = state.inherited or context.Case("", "")
    case = dataclasses.replace(started_for, restrictions=[], redirected=False)
    state.decide(case)
    begin()
    try:
        yield
    finally:
        with _notes_of_ranks().open("a") as notes:
            notes.write(json.dumps({**end(), "case": case.as_json()}) + "\n")


def tell_ranks_their_case() -> None:
    @replaces(multiprocessing.process.BaseProcess, "start")
    def start(original: Any, self: Any) -> None:
        context.current().export_case()
        original(self)


def forget_ranks() -> None:
    _notes_of_ranks().unlink(missing_ok=True)


def add_ranks(seen: dict[str, Any]) -> None:
    """Adds what the test's ranks saw, if it had any."""
    notes = _notes_of_ranks()
    if not notes.exists():
        return
    for rank in map(json.loads, notes.read_text().splitlines()):
        found = rank.pop("case")
        if case := context.current().case:
            case.restrictions += (Restriction(**each) for each in found["restrictions"])
            case.redirected |= found["redirected"]
        seen["device_ops"] += rank.pop("device_ops")
        seen.update({key: value for key, value in rank.items() if value})


def _note(error: BaseException | None, kinds: Any, expected: Any) -> None:
    """A test may ask for a no-kernel error by its text or its type, or for another backend's."""
    state = context.current()
    if state.swallowed or not isinstance(error, RuntimeError):
        return
    message = clean(str(error))
    if expected and re.search(expected, message) and not re.search(expected, ""):
        return
    backend = re.search(r"with arguments from the '(?:Autograd)?(\w+)' backend", message)
    if backend and backend[1].lower() not in (state.device_type, "privateuse1"):
        return
    asked = NotImplementedError in (kinds if isinstance(kinds, tuple) else (kinds,))
    exception = {
        "message": message,
        "not_implemented": isinstance(error, NotImplementedError) and not asked,
    }
    if state.library.call("lacks_kernel", **exception)["lacks"]:
        state.swallowed = exception


def notice_swallowed_errors() -> None:
    """Covers assertRaises, assertRaisesRegex and pytest.raises."""
    import pytest

    @replaces(unittest.case._AssertRaisesContext, "__exit__")
    def assert_raises(original: Any, self: Any, kind: Any, error: Any, traceback: Any) -> Any:
        __tracebackhide__ = True
        _note(error, self.expected, self.expected_regex)
        return original(self, kind, error, traceback)

    @replaces(type(pytest.raises(RuntimeError)), "__exit__")
    def raises(original: Any, self: Any, kind: Any, error: Any, traceback: Any) -> Any:
        __tracebackhide__ = True
        kinds = getattr(self, "expected_exceptions", None) or self.expected_exception
        _note(error, kinds, getattr(self, "match", None) or getattr(self, "match_expr", None))
        return original(self, kind, error, traceback)
