"""Puts plants in front of sim's kernels. A call that meets no trigger goes on unchanged.

A plant computes on the device, so the fallback observer sees no round trip. The first time that it
fires in a process, its name is appended to the file that PLANTS_FIRED names.
"""

from __future__ import annotations

import collections
import functools
import os
import threading
import warnings
from collections.abc import Callable
from numbers import Number
from typing import Any

import torch

from reported.plant import Call, Plant

_library = torch.library.Library("aten", "IMPL")  # type: ignore[no-untyped-call]
_thread = threading.local()


@functools.cache
def _note_firing(name: str) -> None:
    if path := os.environ.get("PLANTS_FIRED"):
        with open(path, "a") as file:
            print(name, file=file)


def _is_triggered(plant: Plant, call: Call) -> bool:
    try:
        return bool(plant.when(call))
    except (IndexError, ValueError):  # an invalid call, for the sound kernel to refuse
        return False


def _serve(plants: list[Plant], call: Call) -> Any:
    if not getattr(_thread, "in_effect", False):
        for plant in plants:
            if _is_triggered(plant, call):
                _note_firing(plant.name)
                _thread.in_effect = True
                try:
                    return plant.effect(call)
                finally:
                    _thread.in_effect = False
    return call.run()


def _hook_kernel(name: str, key: str, plants: list[Plant]) -> None:
    base, _, overload = name.partition(".")
    op = getattr(getattr(torch.ops.aten, base), overload or "default")
    if not torch._C._dispatch_has_computed_kernel_for_dispatch_key(op.name(), key):
        return
    positional = [each.name for each in op._schema.arguments if not each.kwarg_only]
    defaults = {
        each.name: each.default_value for each in op._schema.arguments if each.has_default_value()
    }

    wants_tensor = [str(each.type) == "Tensor" for each in op._schema.arguments]

    def kernel(sound: Any, keys: Any, /, *given: Any, **keywords: Any) -> Any:
        arguments = [
            _as_tensor(each, given[0]) if wanted and isinstance(each, Number) else each
            for each, wanted in zip(given, wants_tensor, strict=False)
        ]
        if any(isinstance(each, torch.Tensor) and _is_traced(each) for each in arguments):
            return sound.call_boxed(keys, *arguments, **keywords)

        def run(**named: Any) -> Any:
            return sound.call_boxed(keys, *[named.pop(each) for each in positional], **named)

        named = {**defaults, **dict(zip(positional, arguments, strict=False)), **keywords}
        return _serve(plants, Call(run, named))

    # A composite is taken apart at the autograd key, before it could reach the device's.
    composite = op.has_kernel_for_dispatch_key(torch._C.DispatchKey.CompositeImplicitAutograd)
    keys = [key, "AutogradPrivateUse1"] if composite else [key]
    for each, sound in [(each, torch.library.get_kernel(op, each)) for each in keys]:
        _library.impl(name, functools.partial(kernel, sound), each, with_keyset=True)  # type: ignore[no-untyped-call]


def _as_tensor(number: Any, operand: Any) -> torch.Tensor:
    """torch unwraps the 0.5 of `x * 0.5` for a Python kernel. This promotes as that did."""
    exact = torch.tensor(number, dtype=torch.float64 if isinstance(number, float) else None)
    due = torch.result_type(operand, number)
    return exact if torch.result_type(operand, exact) == due else exact.to(due)


def _is_traced(tensor: torch.Tensor) -> bool:
    return type(tensor) not in (torch.Tensor, torch.nn.Parameter)


def _hook_function(name: str, plants: list[Plant]) -> None:
    sound = getattr(torch, name)

    def function(operand: Any, **keywords: Any) -> Any:
        def run(operand: Any, **named: Any) -> Any:
            return sound(operand, **named)

        return _serve(plants, Call(run, {"operand": operand, **keywords}))

    setattr(torch, name, function)


def _hook_graphs(plants: list[Plant]) -> None:
    from devgauge.sim._compilers import _Executable

    sound: Callable[..., Any] = _Executable.run_node

    def run_node(self: _Executable, n: torch.fx.Node) -> Any:
        inputs = self.fetch_args_kwargs_from_env(n)[0]
        return _serve(plants, Call(lambda **_: sound(self, n), {"node": n, "inputs": inputs}))

    _Executable.run_node = run_node  # type: ignore[method-assign]


def install(plants: list[Plant]) -> None:
    """Once in a process, after sim's import."""
    overloads = [name.removeprefix("aten::") for name in torch._C._dispatch_get_all_op_names()]
    places = collections.defaultdict(list)
    for plant in plants:
        for word in plant.on.split():
            if word == "graph" or word.startswith("torch."):
                names = [word]
            else:
                names = [name for name in overloads if word in (name, name.partition(".")[0])]
            if not names:
                raise ValueError(f"{plant.name}: torch has no op {word}")
            for name in names:
                places[name, plant.key].append(plant)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # torch warns that a kernel is overridden
        for (name, key), here in places.items():
            if name == "graph":
                _hook_graphs(here)
            elif name.startswith("torch."):
                _hook_function(name.removeprefix("torch."), here)
            else:
                _hook_kernel(name, key, here)
