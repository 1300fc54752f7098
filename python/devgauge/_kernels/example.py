"""The call that a kernel's author gives: its tensors, and what the reference does with them."""

from __future__ import annotations

import contextlib
import functools
import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from devgauge._kernels import Kernel
from devgauge._kernels.buffers import blank_like, same_bits
from devgauge._kernels.reference import Measured, results_of
from devgauge._suite.place import HOST, is_inexact

_RESERVED = ("all", "incoming")


@dataclass
class Operand:
    """dg_kernel_operand describes the flags."""

    name: str
    given: Tensor
    values: Tensor  # a dense copy on the host
    written: bool = False
    blank: bool = False
    rigid: bool = False

    def as_json(self) -> dict[str, Any]:
        flags = {flag: getattr(self, flag) for flag in ("name", "written", "blank", "rigid")}
        shape = {"dtype": str(self.values.dtype), "sizes": list(self.values.shape)}
        return {**flags, **shape, "dense": self.given.is_contiguous()}


def by_default(device: torch.device) -> contextlib.AbstractContextManager[object]:
    """A test may have made its device the default, which only the kernel is to see."""
    return contextlib.nullcontext() if torch.get_default_device() == device else device


def is_integer(tensor: Tensor) -> bool:
    return not is_inexact(tensor.dtype) and tensor.dtype != torch.bool


def _resolved(function: Kernel) -> Callable[..., Any]:
    if isinstance(function, str):
        parts = function.removeprefix("torch.ops.").replace("::", ".").split(".")
        try:
            found = functools.reduce(getattr, parts, torch.ops)
        except AttributeError:
            raise ValueError(f"torch.ops has no {function}: is its library imported?") from None
    else:
        found = function  # type: ignore[assignment]
    if not callable(found):
        raise TypeError(f"check_kernel takes a callable or an op's name, not {function!r}")
    return found


def _name(*functions: Any) -> str:
    for function in functions:
        owner = getattr(function, "__self__", None)  # of an autograd function's `apply`
        named = owner if isinstance(owner, type) else getattr(function, "func", function)
        name = getattr(named, "__name__", None) or type(named).__name__
        if re.fullmatch(r"[\w.]+", name):
            return str(name)
    return "kernel"


def _parameters(function: Any) -> list[str]:
    if schema := getattr(getattr(function, "default", function), "_schema", None):
        return [argument.name for argument in schema.arguments]
    try:
        parameters = inspect.signature(getattr(function, "forward", function)).parameters.values()
    except (TypeError, ValueError):
        return []
    return [each.name for each in parameters if each.kind < each.VAR_POSITIONAL]


def _mapped(name: str, value: Any, change: Callable[[str, Any], Any]) -> Any:
    if type(value) is dict:
        return {key: _mapped(f"{name}.{key}", item, change) for key, item in value.items()}
    if not isinstance(value, list | tuple):
        return change(name, value)
    items = [_mapped(f"{name}.{index}", item, change) for index, item in enumerate(value)]
    return getattr(value, "_make", type(value))(items)


class Example:
    def __init__(
        self, kernel: Kernel, reference: Kernel, args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> None:
        self.kernel, self.reference = _resolved(kernel), _resolved(reference)
        self.name = _name(self.kernel, self.reference)
        names = max(_parameters(self.kernel), _parameters(self.reference), key=bool)
        names += (f"arg{index}" for index in range(len(names), len(args)))
        self._args, self._kwargs = list(zip(names, args, strict=False)), kwargs
        self.operands: list[Operand] = []
        self._each_argument(self._note)
        if not self.operands:
            raise TypeError("check_kernel needs an example call with a tensor among its arguments")
        dtypes = [each.values.dtype for each in self.operands]
        self.dtype = max(dtypes, key=is_inexact)
        self.wants_gradient = any(each.given.requires_grad for each in self.operands)
        self.fixed_sizes: set[int] = set()
        self.returned: list[int] = []  # operands, if they are all that the reference returns
        self.work = Measured()
        self.default_device = torch.get_default_device()

    def _each_argument(self, change: Callable[[str, Any], Any]) -> tuple[list[Any], dict[str, Any]]:
        args = [_mapped(name, value, change) for name, value in self._args]
        return args, {name: _mapped(name, value, change) for name, value in self._kwargs.items()}

    def _index(self, tensor: Tensor) -> int | None:
        return next((i for i, each in enumerate(self.operands) if each.given is tensor), None)

    def _note(self, name: str, value: Any) -> Any:
        if isinstance(value, Tensor) and self._index(value) is None:
            if value.layout != torch.strided or value.is_nested or value.is_quantized:
                raise TypeError(f"{name} is no ordinary strided tensor, so it cannot be varied")
            name = re.sub(r"[^\w.]", "_", name)
            while name in (*_RESERVED, *(each.name for each in self.operands)):
                name += "_"
            values = value.detach().to(HOST, copy=True).resolve_conj().resolve_neg().contiguous()
            self.operands.append(Operand(name, value, values))
        return value

    def call(self, function: Any, tensors: Sequence[Tensor], dtype: torch.dtype) -> Any:
        """A number that was a size, or a product of sizes, follows it. So does a dtype."""
        pairs = list(zip((each.values for each in self.operands), tensors, strict=True))
        sizes = {
            old.shape[part].numel(): new.shape[part].numel()
            for old, new in reversed(pairs)
            for cut in range(old.dim())
            for part in (slice(cut), slice(cut, None))
        }
        for old, new in pairs:
            sizes.update(zip(old.shape, new.shape, strict=True))

        def change(name: str, value: Any) -> Any:
            if isinstance(value, Tensor):
                return tensors[self._index(value) or 0]
            if type(value) is int and value > 1:
                return sizes.get(value, value)
            return dtype if value is self.dtype else value

        args, kwargs = self._each_argument(change)
        with by_default(self.default_device if function is self.kernel else HOST):
            return function(*args, **kwargs)

    def _answer(self, operands: Sequence[Operand]) -> tuple[list[Tensor], list[Tensor]]:
        """What the reference returns, and the operands afterwards."""
        tensors = [each.values.clone() for each in operands]
        with Measured() as self.work:
            returned = self.call(self.reference, tensors, self.dtype)
        return results_of(returned, self.dtype), tensors

    def study(self) -> None:
        """Runs the reference, to learn what the operands are for."""
        results, after = self._answer(self.operands)
        for operand, tensor in zip(self.operands, after, strict=True):
            operand.written = tensor._version > 0 or not same_bits(tensor, operand.values)
        places = {id(tensor): i for i, tensor in enumerate(after) if self.operands[i].written}
        if all(id(result) in places for result in results):
            self.returned = [places[id(result)] for result in results]

        def repeats_with(operands: Sequence[Operand]) -> bool:
            again, later = self._answer(operands)
            pairs = zip([*results, *after], [*again, *later], strict=True)
            return all(same_bits(*pair) for pair in pairs)

        generator = torch.get_rng_state()
        if not repeats_with(self.operands) and not generator.equal(torch.get_rng_state()):
            raise ValueError("it draws random numbers, so its values cannot be compared")
        for operand in self.operands:
            if operand.written:
                blanked = replace(operand, values=blank_like(operand.values))
                others = [blanked if each is operand else each for each in self.operands]
                try:
                    operand.blank = repeats_with(others)
                except (RuntimeError, IndexError):  # the reference reads it, as indices
                    continue
        for operand in self.operands:
            self._find_structure(operand)

    def _find_structure(self, operand: Operand) -> None:
        """Offsets, permutations and the places of a scatter would be spoilt by any change."""
        values = operand.values
        if not is_integer(values) or values.numel() < 2 or operand.blank:
            return
        flat = values.flatten().long()
        top = int(flat.max())
        sizes = {size for each in self.operands for size in each.values.shape}
        offsets = values.dim() == 1 and flat[0] == 0 < top and bool((flat.diff() >= 0).all())
        scatters = top + 1 == len(flat) or any(each.written for each in self.operands)
        operand.rigid = bool(offsets or (scatters and len(torch.unique(flat)) == len(flat)))
        if operand.rigid:
            self.fixed_sizes.update(values.shape)
        if offsets:
            ends = sizes & {top, top + 1} or {size for size in sizes if size > top}
            self.fixed_sizes.update(ends, [len(flat) - 1])

    def as_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "operands": [each.as_json() for each in self.operands],
            "fixed_sizes": list(self.fixed_sizes),
            "wants_gradient": self.wants_gradient,
        }
