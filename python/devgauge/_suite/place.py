"""Where a trial runs. One function, given each place in turn, makes both result and reference."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import torch
from torch import Tensor, nn
from torch.utils import _pytree as pytree

from devgauge import _shield
from devgauge._suite.case import expect
from devgauge._suite.layouts import lay_out, of_parameter

Module = TypeVar("Module", bound=nn.Module)
HOST = torch.device("cpu")


def is_inexact(dtype: torch.dtype) -> bool:
    return dtype.is_floating_point or dtype.is_complex


def widened(dtype: torch.dtype) -> torch.dtype:
    if dtype.is_complex:
        return torch.complex128
    return torch.float64 if dtype.is_floating_point else dtype


@dataclass
class Result:
    values: Tensor  # a dense copy on the host
    exact: bool
    strides: tuple[int, ...] = ()  # of the dimensions where a stride means something


@dataclass
class Place:
    """Makes a trial's operands, with the same values in every place, and keeps its results."""

    seed: int
    nominal: torch.dtype  # the case's dtype, to which all values are rounded
    device: torch.device = HOST
    reference: bool = False  # computes in the plainest way, on dense tensors
    wide: bool = False  # holds floats in 64 bits
    disturb: Callable[[Tensor], Tensor] = lambda values: values
    reading: Callable[[], contextlib.AbstractContextManager[None]] = contextlib.nullcontext
    results: dict[str, Result] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.longest = 0  # no sum has many more terms than the largest operand has values
        self.generator = torch.Generator().manual_seed(self.seed)
        self.dtype = widened(self.nominal) if self.wide else self.nominal

    @_shield.lifted()
    def draw(self, *shape: int, low: float = -2, high: float = 2) -> Tensor:
        """Host values, clear of the multiples of 1/2, where activations have their corners."""
        if not is_inexact(self.nominal):
            lowest = 10 * int(low) if self.nominal.is_signed else 0
            limit = 2 if self.nominal == torch.bool else 10 * math.ceil(high)
            return torch.randint(lowest, limit, shape, generator=self.generator).to(self.dtype)
        unit = torch.rand(shape, dtype=widened(self.nominal), generator=self.generator)
        if self.nominal.is_complex:
            values = unit * (high - low) + complex(low, low)
        else:
            values = unit * (high - low) + low
            if high - low >= 2:
                cornered = (values - (2 * values).round() / 2).abs() < 1 / 16
                values = torch.where(cornered, values + 3 / 16, values)
        return self.disturb(values.to(self.nominal).to(self.dtype))

    def put(self, values: Tensor, layout: str = "dense", grad: bool = False) -> Tensor:
        """A copy of host values on the device, with floats in the place's dtype."""
        self.longest = max(self.longest, values.numel())
        if is_inexact(values.dtype):
            with _shield.lifted():
                values = values.to(self.dtype)
        tensor = lay_out(values, "dense" if self.reference else layout, self.device)
        return tensor.detach().requires_grad_() if grad and is_inexact(tensor.dtype) else tensor

    def tensor(
        self,
        *shape: int,
        low: float = -2,
        high: float = 2,
        layout: str = "dense",
        grad: bool = False,
    ) -> Tensor:
        return self.put(self.draw(*shape, low=low, high=high), layout, grad)

    @_shield.lifted()
    def draw_integers(self, limit: int, *shape: int) -> Tensor:
        return torch.randint(limit, shape, generator=self.generator)

    def integers(self, limit: int, *shape: int) -> Tensor:
        return self.put(self.draw_integers(limit, *shape))

    @_shield.lifted()
    def draw_distinct(self, *shape: int) -> Tensor:
        """Values that tie, in any float dtype, only when 256 or more places apart."""
        count = math.prod(shape)
        order = torch.randperm(min(count, 256), generator=self.generator)
        return ((order.repeat(count // 256 + 1)[:count] * 2 - 255) / 128).view(shape)

    def fill(self, module: nn.Module) -> None:
        """Gives each parameter and each running statistic values of a usual size."""
        with torch.no_grad():
            for parameter in module.parameters():
                reach = math.sqrt(3 / parameter[0].numel()) if parameter.dim() > 1 else 1
                parameter.copy_(self.draw(*parameter.shape, low=-reach, high=reach))
            for name, buffer in module.named_buffers():
                if name.endswith(("running_mean", "running_var")):
                    buffer.copy_(self.draw(*buffer.shape, low=0.5, high=1.5))
                elif name.endswith("num_batches_tracked"):
                    buffer.copy_(self.draw_integers(5, *buffer.shape))

    def module(self, module: Module, layout: str = "dense") -> Module:
        """Fills a new module and moves it here."""
        self.fill(module.to(self.dtype))
        module.to(self.device)
        if layout != "dense" and not self.reference:
            for tensor in (*module.parameters(), *module.buffers()):
                tensor.data = self.put(self.read(tensor), of_parameter(layout, tensor.dim()))
        return module

    def read(self, tensor: Tensor) -> Tensor:
        """A dense copy on the host. The copy is not taken for part of a fallback."""
        with self.reading():
            host = tensor.detach().to(HOST, copy=True)
        with _shield.lifted():
            return host.resolve_conj().resolve_neg().contiguous()

    def keep(self, name: str, results: object, exact: bool = False) -> None:
        """Notes the present value of each device tensor or Python number in `results`."""
        for label, value in _labelled(name, results):
            if label in self.results:
                raise ValueError(f"{label} was kept twice")
            if isinstance(value, Tensor):
                expect(value.device.type == self.device.type, f"{label} is on {value.device}")
                sizes = zip(value.shape, value.stride(), strict=True)
                strides = tuple(stride for size, stride in sizes if size > 1 and value.numel())
                self.results[label] = Result(self.read(value), exact, strides)
            elif isinstance(value, float):
                self.results[label] = Result(torch.tensor(value, dtype=self.dtype), exact)
            elif value is not None:
                self.results[label] = Result(torch.tensor(value), exact)

    def backward(self, outputs: object, layout: str = "dense") -> None:
        """Sends a drawn gradient back from each differentiable output."""
        ends = [x for x in pytree.tree_leaves(outputs) if isinstance(x, Tensor) and x.requires_grad]
        expect(ends, "no output requires a gradient")
        incoming = [self.tensor(*end.shape, layout=layout) for end in ends]
        torch.autograd.backward(ends, incoming)

    def keep_gradients(self, name: str, leaves: object) -> None:
        for label, leaf in _labelled(name, leaves):
            if isinstance(leaf, Tensor) and leaf.requires_grad:
                self.keep(f"the gradient of {label}", leaf.grad)


def _labelled(name: str, tree: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(tree, Mapping):
        for key, item in tree.items():
            yield from _labelled(f"{name} {key}".strip(), item)
    elif isinstance(tree, list | tuple):
        for index, item in enumerate(tree):
            yield from _labelled(f"{name}[{index}]" if len(tree) > 1 else name, item)
    else:
        yield name, tree
