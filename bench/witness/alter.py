"""Ways to alter a tensor or a call. A result that the CPU refuses is dropped later."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

from witness.corpus import Call, tensors_in
from witness.observe import place

MOST_ELEMENTS = 3 << 21


def transposed(t: Tensor) -> Tensor:
    order = list(reversed(range(t.dim())))
    return t.permute(order).contiguous().permute(order)


def sliced(t: Tensor) -> Tensor:
    return torch.stack([t, torch.ones_like(t)], -1)[..., 0]


def offset(t: Tensor) -> Tensor:
    margin = t.new_ones(3)
    return torch.cat([margin, t.flatten(), margin])[3:-3].view(t.shape)


def channels_last(t: Tensor) -> Tensor:
    return t.movedim(1, -1).contiguous().movedim(-1, 1) if t.dim() in (4, 5) else t


def expanded(t: Tensor) -> Tensor:
    return t[:1].clone().expand(t.shape) if t.dim() > 0 else t


def conjugated(t: Tensor) -> Tensor:
    return t.conj()


def negated(t: Tensor) -> Tensor:
    return t if t.dtype == torch.bool else torch._neg_view(-t)


def first_element(t: Tensor) -> Tensor:
    return t.flatten()[-1].clone() if t.numel() > 0 else t


def six_dimensions(t: Tensor) -> Tensor:
    t = t.expand([2] * (6 - t.dim()) + list(t.shape)) if 0 < t.dim() < 6 else t
    return transposed(t * torch.rand(t.shape).to(t.dtype) if t.is_floating_point() else t)


def holding(value: float, every: int = 3) -> Callable[[Tensor], Tensor]:
    def change(t: Tensor) -> Tensor:
        if not t.is_floating_point():
            return t
        t = t.clone()
        t.view(-1)[::every] = torch.tensor(value, dtype=torch.float64).to(t.dtype)
        return t

    return change


def denormal(t: Tensor) -> Tensor:
    return torch.full_like(t, torch.finfo(t.dtype).tiny / 4) if t.is_floating_point() else t


def huge(t: Tensor) -> Tensor:
    return holding(torch.finfo(t.dtype).max / 64)(t) if t.is_floating_point() else t


def positive(t: Tensor) -> Tensor:
    return torch.rand(t.shape).add(0.5).to(t.dtype) if t.is_floating_point() else t


def in_dtype(call: Call, dtype: torch.dtype, bias: int = 0) -> Call:
    """Casts the operands that hold data. `bias` is added to integers."""
    tensors = call.tensors()
    data = next((t.dtype for t in tensors if t.is_floating_point()), None)
    data = data or (tensors[0].dtype if tensors else None)

    def cast(t: Tensor) -> Tensor:
        if t.dtype != data or (t.dtype == dtype and not bias):
            return t
        if dtype.is_complex:
            return (t + 1j * torch.rand(t.shape)).to(dtype)
        if dtype == torch.bool:
            return t.real > 0
        if dtype.is_floating_point:  # the noise fills the low bits of a wider dtype
            return (t.real * (1 + 1e-7 * torch.rand(t.shape, dtype=torch.float64))).to(dtype)
        return t.real.to(torch.int64).add(bias).to(dtype)

    takes_dtype = any(argument.name == "dtype" for argument in call.op._schema.arguments)
    if takes_dtype and (not tensors or call.arguments.get("dtype") is not None):
        call = call.having(dtype=dtype)
    return call.mapped(cast)


def _stretched(t: Tensor, dim: int, length: int) -> Tensor:
    t = t.index_select(dim, torch.randint(t.shape[dim], (length,)))
    if t.is_floating_point() and t.numel() > 0:
        t.mul_(torch.rand(t.shape) / 8 + 0.875).view(-1)[-1] *= 4
    return t


def _resized(call: Call, old: int, new: int, place_from_end: int | None) -> Call | None:
    def dims(shape: Sequence[int]) -> list[int]:
        chosen = range(len(shape)) if place_from_end is None else [len(shape) - place_from_end]
        return [d for d in chosen if d >= 0 and shape[d] == old]

    def change(t: Tensor) -> Tensor:
        for d in dims(t.shape):
            t = _stretched(t, d, new)
        return t

    sizes = {n: v for n, v in call.arguments.items() if "size" in n and isinstance(v, list | tuple)}
    shapes = [t.shape for t in call.tensors()] or [torch.Size(size) for size in sizes.values()]
    totals = [shape.numel() * (new / old) ** len(dims(shape)) for shape in shapes]
    if not any(map(dims, shapes)) or max(totals) > MOST_ELEMENTS:
        return None
    grown = {n: [new if d in dims(v) else s for d, s in enumerate(v)] for n, v in sizes.items()}
    return call.mapped(change).having(**grown)


def with_length(call: Call, length: Callable[[int], int]) -> Iterator[Call]:
    """One dimension in turn gets a new length, which may depend on the size of the others."""
    shapes = [t.shape for t in call.tensors()] or [torch.Size(call.arguments.get("size", []))]
    shape = max(shapes, key=torch.Size.numel)
    for from_end in range(1, len(shape) + 1 if shape.numel() > 0 else 0):
        old = shape[-from_end]
        for where in (from_end, None):
            if resized := _resized(call, old, length(shape.numel() // old), where):
                yield resized


def _sibling(call: Call, name: str, fits: Callable[[list[Any]], bool]) -> Any:
    packet = getattr(torch.ops.aten, name, None)
    overloads = [getattr(packet, overload) for overload in packet.overloads()] if packet else []
    known = (op for op in overloads if torch._C._dispatch_has_kernel(op.name()))
    return next((op for op in known if fits(op._schema.arguments)), None)


def writing_forms(call: Call) -> Iterator[Call]:
    """The call's in-place and out= forms."""
    if call.written_names():
        yield call
        return
    name = call.op._schema.name.removeprefix("aten::")

    def signature(arguments: list[Any]) -> list[tuple[str, str]]:
        return [(a.name, str(a.type)) for a in arguments if not a.is_out]

    own = signature(call.op._schema.arguments)
    if op := _sibling(call, name + "_", lambda arguments: signature(arguments) == own):
        yield Call(op, call.arguments)
    if op := _sibling(call, name, lambda a: bool(a) and a[-1].is_out and signature(a) == own):
        with contextlib.suppress(RuntimeError, IndexError, ValueError, TypeError, MemoryError):
            results = tensors_in(call.op(**place(call, "cpu")))
            outs = [argument.name for argument in op._schema.arguments if argument.is_out]
            blank = (torch.ones(t.shape, dtype=t.dtype) for t in results)
            yield Call(op, {**call.arguments, **dict(zip(outs, blank, strict=True))})
