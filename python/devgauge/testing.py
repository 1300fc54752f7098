"""A check of one kernel, and decorators for tests that name no device.

`check_kernel` works anywhere. Run decorated tests with `pytest --device NAME`.

The decorators apply to pytest functions, to methods and to whole classes, unittest's among them. A
test receives `device`, `dtype` and `backend` by having parameters of those names. Without --device,
a decorated test is skipped.

A device is the name of a profile, of one of its ancestors, or of its device type.
"""

from __future__ import annotations

import sys
import unittest
from collections.abc import Callable
from typing import Any, Literal, TypeVar

from devgauge._kernels import KernelCheck
from devgauge._upstream import context
from devgauge._upstream.marks import Backends, Dtypes, Mark, Restriction, marked

__all__ = [
    "backends",
    "check_kernel",
    "dtypes",
    "onlyOn",
    "requires",
    "skipIfDevice",
    "xfailIfDevice",
]

_Test = TypeVar("_Test", bound=Callable[..., Any])

check_kernel = KernelCheck()


def skipIfDevice(*devices: str, reason: str) -> Callable[[_Test], _Test]:
    """Skips the test on these devices, unless a rule says `expect: run`."""
    return _decorator(Restriction(skip_on=_names("skipIfDevice", devices), why=reason))


def xfailIfDevice(*devices: str, reason: str, strict: bool = True) -> Callable[[_Test], _Test]:
    """Expects a failure, crash or hang on these devices. If `strict`, a pass is unexpected."""
    names = _names("xfailIfDevice", devices)
    return _decorator(Restriction(xfail_on=names, why=reason, lenient=not strict))


def onlyOn(*devices: str) -> Callable[[_Test], _Test]:
    """Skips the test on all other devices, unless a rule says `expect: run`."""
    return _decorator(Restriction(only_on=_names("onlyOn", devices)))


def requires(*capabilities: str) -> Callable[[_Test], _Test]:
    """Records the test as unsupported unless the profile has all of these capabilities."""
    return _decorator(Restriction(needs=_names("requires", capabilities)))


def dtypes(
    *names: object, op: str | None = None, module: str | None = None, backward: bool = False
) -> Callable[[_Test], _Test]:
    """Makes one test for each dtype. Those that the profile does not claim are unsupported.

    Args:
        names: torch dtypes, or a list as the registry spells it: "floating", "-float64". The
            default is "all".
        op: the ATen base name whose entry in the dtype dictionary holds, and which `ops:` selects.
        module: the same for a module, such as "nn.LSTM".
        backward: read the entry's `backward` list.
    """
    flat = _flatten(names) or ("all",)
    words = [str(name) if type(name).__name__ == "dtype" else name for name in flat]
    caller = sys._getframe(1)
    place = (caller.f_code.co_filename, caller.f_lineno)
    return _decorator(Dtypes(_names("dtypes", tuple(words)), op, module, backward, place))


def backends(kind: Literal["dynamo", "distributed"]) -> Callable[[_Test], _Test]:
    """Makes one test for each of the profile's compile or collective backends."""
    if kind not in ("dynamo", "distributed"):
        raise ValueError(f'@backends takes "dynamo" or "distributed", not {kind!r}')
    return _decorator(Backends(kind))


def _flatten(values: tuple[object, ...]) -> tuple[object, ...]:
    return tuple(
        item for value in values for item in (value if isinstance(value, list | tuple) else [value])
    )


def _names(decorator: str, values: tuple[object, ...]) -> tuple[str, ...]:
    """Refuses a decorator that lacks its parentheses, which would make the test vanish."""
    names = _flatten(values)
    if not names or not all(isinstance(name, str) for name in names):
        raise TypeError(f"@{decorator}(...) takes one or more names, not {names!r}")
    return tuple(map(str, names))


def _decorator(mark: Mark) -> Callable[[_Test], _Test]:
    def decorate(test: _Test) -> _Test:
        return marked(test, mark) if context.is_started() else _skipped(test)

    return decorate


def _skipped(test: _Test) -> _Test:
    reason = "needs pytest --device NAME"
    if pytest := sys.modules.get("pytest"):
        test = pytest.mark.skip(reason=reason)(test)
    return unittest.skip(reason)(test)
