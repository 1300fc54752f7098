"""The Python side of a user's op table: its imports, its schemas and its references.

opinfo/user_table.c describes each table. A reference becomes an op of its own, which C can call.
"""

from __future__ import annotations

import functools
import importlib
import inspect
import itertools
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_map_only

from devgauge import _device, _shield
from devgauge._trace_format import tensors_in

Tables = Sequence[Mapping[str, Any]]
_NAMESPACE = "devgauge_reference"
_numbers = itertools.count()


@functools.cache
def _library(namespace: str) -> Any:
    return torch.library.Library(namespace, "FRAGMENT")  # type: ignore[no-untyped-call]


def _import(name: str, table: str) -> None:
    """A module may lie beside the table."""
    folder = Path(table).parent
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    found = getattr(importlib.import_module(name), "__file__", None)
    beside = folder / f"{name.replace('.', '/')}.py"
    if beside.is_file() and not (found and beside.samefile(found)):
        raise ImportError(f"{name} is {found}, and not {beside}; rename the table's own")


def _resolve(reference: str, table: str) -> Callable[..., Any]:
    _import(reference.partition(":")[0], table)
    function: Callable[..., Any] = _device.resolve(reference)
    if not callable(function):
        raise TypeError(f"{reference} is not callable")
    return function


def load(tables: Tables) -> None:
    """After the profile's imports."""
    for table in tables:
        for name, line in table["import"]:
            with _device.starting(f"{table['path']}:{line}: import {name}"):
                _import(name, table["path"])
        for reference, line in table["references"]:
            with _device.starting(f"{table['path']}:{line}: the reference {reference}"):
                _resolve(reference, table["path"])


def _define_as_missing(schema: Any) -> None:
    namespace, _, declaration = str(schema).partition("::")

    def kernel(*_args: Any, **_kwargs: Any) -> None:
        raise NotImplementedError(f"no imported module defines {schema.name}")

    _library(namespace).define(declaration)
    _library(namespace).impl(declaration.partition("(")[0], kernel, "CompositeExplicitAutograd")


def _shape_of(schema: Any) -> list[list[tuple[Any, ...]]]:
    """All that planning reads, which leaves out the names of alias sets."""

    def described(item: Any, name: str) -> tuple[Any, ...]:
        kind = str(item.real_type).replace("SymInt", "int").replace("SymBool", "bool")
        writes = item.alias_info and item.alias_info.is_write
        return name, kind, item.kwarg_only, writes, item.has_default_value(), item.default_value

    return [
        [described(item, item.name) for item in schema.arguments],
        [described(item, "") for item in schema.returns],
    ]


def check_schemas(tables: Tables) -> None:
    """After the device's set-up. The cases of an op that nothing has defined are `missing`."""
    for table in tables:
        for text, line in table["schemas"]:
            where = f"{table['path']}:{line}"
            with _device.starting(f"{where}: the schema"):
                declared = torch._C.parse_schema(text)
                found = torch._C._jit_get_schemas_for_operator(declared.name)
                real = [each for each in found if each.overload_name == declared.overload_name]
                if not real:
                    _define_as_missing(declared)
                elif _shape_of(real[0]) != _shape_of(declared):
                    raise _device.Broken(f"{where}: the op is registered as {real[0]}")


def _schema(op: str) -> Any:
    """`op` is a schema's text, or the name of an ATen overload."""
    name, _, overload = op.partition(".")
    return (
        torch._C.parse_schema(op) if "(" in op else torch._C._get_schema(f"aten::{name}", overload)
    )


def _write(destination: Tensor, source: Tensor, *, resizes: bool) -> None:
    if not torch.can_cast(source.dtype, destination.dtype):
        raise RuntimeError(f"a result of {source.dtype} does not go into {destination.dtype}")
    if destination.shape != source.shape:
        if not resizes:
            raise RuntimeError(f"a result of {source.shape} does not fit {destination.shape}")
        destination.resize_(source.shape)
    destination.copy_(source)


def _call(function: Callable[..., Any], schema: Any, values: list[Any]) -> Any:
    """With an operand's lazy bits and strides, the reference may raise or miss a write. The device
    would then go unjudged, so it gets dense copies of those that it cannot take."""

    def dense(x: Tensor) -> Tensor:
        plain = x.is_contiguous() and not (x.is_conj() or x.is_neg())
        return x if plain else x.clone(memory_format=torch.contiguous_format)

    def attempt(given: list[Any]) -> Any:
        named = list(zip(schema.arguments, given, strict=True))
        return function(
            *(value for each, value in named if not each.kwarg_only),
            **{each.name: value for each, value in named if each.kwarg_only},
        )

    written = [bool(each.alias_info and each.alias_info.is_write) for each in schema.arguments]
    if not any(written):
        try:
            return attempt(values)
        except RuntimeError:
            if all(dense(x) is x for x in tensors_in(values)):
                raise
    copies = tree_map_only(Tensor, dense, values)
    results = attempt(copies)
    for original, copy in itertools.compress(zip(values, copies, strict=True), written):
        for old, new in zip(tensors_in(original), tensors_in(copy), strict=True):
            if old is not new:
                old.copy_(new)
                results = tree_map_only(Tensor, lambda x, a=old, b=new: a if x is b else x, results)  # type: ignore[misc]
    return results


def _answer(function: Callable[..., Any], schema: Any, values: list[Any]) -> Any:
    """Keeps the schema's promises, which a reference written with torch's ops easily breaks."""
    read = [
        tree_map_only(Tensor, torch.Tensor.detach, value) if not each.alias_info else None
        for each, value in zip(schema.arguments, values, strict=True)
    ]
    versions = [x._version for x in tensors_in(read)]
    results = _call(function, schema, values)
    if versions != [x._version for x in tensors_in(read)]:
        raise ValueError("the reference wrote to an operand that the schema says is only read")
    if not schema.returns:
        return None

    def fresh(x: Tensor) -> Tensor:
        shared = any(torch._C._is_alias_of(x, y) for y in tensors_in(read))  # type: ignore[attr-defined]
        return x.clone() if shared else x

    return tree_map_only(Tensor, fresh, results)


def _kernel(function: Callable[..., Any], own: Any, form: Any) -> Callable[..., Any]:
    outs = [each.name for each in form.arguments[len(own.arguments) :]]

    def kernel(*args: Any, **kwargs: Any) -> Any:
        given = dict(zip((each.name for each in form.arguments), args, strict=False)) | kwargs
        values = [given.get(each.name, each.default_value) for each in form.arguments]
        with _shield.lifted():
            results = _answer(function, own, values[: len(own.arguments)])
            if form is own:
                return results
            destinations = [given[name] for name in outs] or values[:1]
            for to, result in zip(tensors_in(destinations), tensors_in(results), strict=True):
                _write(to, result, resizes=bool(outs))
        if not form.returns:
            return None
        return destinations[0] if len(destinations) == 1 else tuple(destinations)

    return kernel


def _check_signature(function: Callable[..., Any], schema: Any) -> None:
    try:
        signature = inspect.signature(function)
    except ValueError:  # one of torch's own functions has none
        return
    signature.bind(
        *(None for each in schema.arguments if not each.kwarg_only),
        **{each.name: None for each in schema.arguments if each.kwarg_only},
    )


@functools.cache
def reference_op(reference: str, table: str, own: str, form: str) -> str:
    """The name of an op with the schema of `form`, which computes it by the reference of `own`."""
    function, schema = _resolve(reference, table), _schema(own)
    _check_signature(function, schema)
    called = schema if form == own else _schema(form)
    name = f"op{next(_numbers)}"
    _library(_NAMESPACE).define(f"{name}({str(called).partition('(')[2]}")
    _library(_NAMESPACE).impl(name, _kernel(function, schema, called), "CompositeImplicitAutograd")
    return f"{_NAMESPACE}::{name}"
