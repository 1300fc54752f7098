"""What decorators leave on a test, for the worker to read before it runs."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, cast

_ATTRIBUTE = "_devgauge_marks"


@dataclass(frozen=True)
class Restriction:
    """One decorator's condition, in the terms of dg_case."""

    needs: tuple[str, ...] = ()
    only_on: tuple[str, ...] = ()
    skip_on: tuple[str, ...] = ()
    xfail_on: tuple[str, ...] = ()
    why: str | None = None
    lenient: bool = False  # an expected failure may pass
    final: bool = False  # closed whatever the rules say


def unsupported(why: str) -> Restriction:
    """For a lack that no capability names, and that no rule can make up for."""
    return Restriction(needs=(why,), why=why, final=True)


@dataclass(frozen=True)
class Replaced:
    """What one of PyTorch's decorators asks. It holds only in an Instantiated class."""

    restriction: Restriction


@dataclass(frozen=True)
class Dtypes:
    names: tuple[str, ...]
    op: str | None
    module: str | None
    backward: bool
    place: tuple[str, int]


@dataclass(frozen=True)
class Backends:
    kind: str


@dataclass(frozen=True)
class NeedsBackend:
    """The profile's collective backends must hold one of these; any at all if there are none."""

    names: tuple[str, ...]


@dataclass(frozen=True)
class Listed:
    """The test has one variant for each dtype in its OpInfo's, or ModuleInfo's, lists."""

    backward: bool


@dataclass(frozen=True)
class Variant:
    """The values that one copy of a unittest method was made for."""

    template: str
    values: dict[str, Any]


class Instantiated:
    """Among the bases of each class that was instantiated for the profile's device."""


Mark = Restriction | Replaced | Dtypes | Backends | NeedsBackend | Listed | Variant
_Test = TypeVar("_Test", bound=Callable[..., Any])
_Mark = TypeVar("_Mark", bound=Mark)


def attach(test: _Test, *marks: Mark) -> _Test:
    """Changes the test in place. functools.wraps carries the marks to each later wrapper."""
    setattr(test, _ATTRIBUTE, (*getattr(test, _ATTRIBUTE, ()), *marks))
    return test


def marked(test: _Test, *marks: Mark) -> _Test:
    """As attach, but on a copy of a function, since PyTorch's variants share one function."""
    if isinstance(test, type) or inspect.iscoroutinefunction(test):
        return attach(test, *marks)

    @functools.wraps(test)
    def copy(*args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        return test(*args, **kwargs)

    return attach(cast(_Test, copy), *marks)


def marks_of(kind: type[_Mark], *holders: object) -> list[_Mark]:
    found = (mark for holder in holders for mark in getattr(holder, _ATTRIBUTE, ()))
    return [mark for mark in found if isinstance(mark, kind)]
