"""Makes one test for each dtype and backend that devgauge's own decorators ask for."""

from __future__ import annotations

import functools
import inspect
import unittest
from collections.abc import Callable
from typing import Any

from devgauge._upstream import context, ids
from devgauge._upstream.context import Case
from devgauge._upstream.library import Stop
from devgauge._upstream.marks import Backends, Dtypes, Instantiated, Variant, attach, marks_of

NO_BACKEND = "none"  # keeps a test whose list is empty in the counts
_ALL_DTYPES = Dtypes(("all",), None, None, False, ("", 0))


def dtype_name(dtype: object) -> str:
    return str(dtype).removeprefix("torch.")


def as_tuple(entry: Any) -> tuple[Any, ...]:
    """An entry of a dtype list is one dtype, or several."""
    return tuple(entry) if isinstance(entry, list | tuple) else (entry,)


def _dtypes(marks: list[Dtypes]) -> list[Any]:
    import torch

    for mark in marks[:1]:
        file, line = mark.place
        found = context.current().library.call("dtypes", names=mark.names, file=file, line=line)
        if not found["dtypes"]:
            raise Stop(f"{file}:{line}: @dtypes lists no dtype")
        return [getattr(torch, name) for name in found["dtypes"]]
    return [None]


def of(
    test: Any, owner: type | None, name_for: Callable[[Any], str], takes_dtype: bool
) -> list[dict[str, Any]]:
    """The values of `dtype` and `backend` for each variant. `name_for` gives a dtype's case id."""
    found = []
    kinds = [mark.kind for mark in marks_of(Backends, test, owner)]
    marks = marks_of(Dtypes, test, owner) or ([_ALL_DTYPES] if takes_dtype else [])
    op = next((mark.op or mark.module for mark in marks), None)
    for dtype in _dtypes(marks):
        values = {} if dtype is None else {"dtype": dtype}
        if not kinds:
            found.append(values)
            continue
        names = list(map(dtype_name, values.values()))
        case = Case(name_for(dtype), op or test.__name__, names, function=test.__name__)
        listed = context.current().backends(kinds[0], case) or [NO_BACKEND]
        found += [{**values, "backend": backend} for backend in listed]
    return found


def method_name(template: str, dtype: Any, backend: str | None = None) -> str:
    return "_".join(filter(None, (template, dtype and dtype_name(dtype), backend)))


def _bound(test: Any, values: dict[str, Any]) -> Any:
    """The method with these arguments given, as far as it takes them."""
    signature = inspect.signature(test)
    given = {name: value for name, value in values.items() if name in signature.parameters}

    @functools.wraps(test)
    def bound(*args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        return test(*args, **kwargs, **given)

    left = [parameter for name, parameter in signature.parameters.items() if name not in given]
    vars(bound)["__signature__"] = signature.replace(parameters=left)
    return bound


def _unset(test: Any) -> set[str]:
    """The parameters that nothing gives. A wrapper that cannot take one gives it itself."""
    outer = inspect.signature(test, follow_wrapped=False).parameters
    passes_on = any(each.kind is each.VAR_KEYWORD for each in outer.values())
    if hasattr(test, "parametrize_fn"):
        return set()
    parameters = inspect.signature(test).parameters if passes_on else outer
    return {name for name, each in parameters.items() if each.default is each.empty}


def expand(owner: Any, *, supplies_device: bool) -> None:
    """pytest cannot parametrize a unittest class, so its methods are copied instead."""
    if issubclass(owner, Instantiated):
        return
    names = unittest.TestLoader().getTestCaseNames(owner) if supplies_device else list(vars(owner))
    for name in (name for name in names if name.startswith("test")):
        test = getattr(owner, name)
        if not inspect.isfunction(test) or marks_of(Variant, test):
            continue
        unset = _unset(test) if supplies_device else set()
        device = {"device": context.current().device.name} if "device" in unset else {}

        def id_for(dtype: Any, name: str = name) -> str:
            return ids.case_id(inspect.getfile(owner), owner.__name__, method_name(name, dtype))

        found = of(test, owner, id_for, "dtype" in unset)
        if found == [{}] and not device:
            continue
        if name in vars(owner):
            delattr(owner, name)
        if hasattr(owner, name):
            setattr(owner, name, None)  # hides the inherited one
        for values in found:
            variant = attach(_bound(test, {**values, **device}), Variant(name, values))
            setattr(owner, method_name(name, values.get("dtype"), values.get("backend")), variant)
