"""Runs calls on one device, and tells whether two devices behaved differently."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any

import torch
from memory_limits import OUT_OF_MEMORY
from torch.utils._pytree import tree_leaves, tree_map_only

from witness.corpus import Call, tensors_in
from witness.size import refuse_if_large

#: Runs something on the named device and gives what could be seen of it.
Experiment = Callable[[str], Any]

#: A difference counts when it exceeds this many epsilons of the largest expected value.
ROUNDING = 8

_filler: ContextVar[int | None] = ContextVar("filler", default=None)


def _storage(tensor: torch.Tensor) -> torch.Tensor:
    plain = torch.empty(0, dtype=tensor.dtype, device=tensor.device)
    return plain.set_(tensor.untyped_storage())


def _followed_by(filler: int, memory: torch.Tensor) -> torch.Tensor:
    """A CPU copy, past whose end lie bytes of that value."""
    padded = bytearray([filler]) * (memory.nbytes + 2**16)
    return torch.frombuffer(padded, dtype=memory.dtype, count=len(memory)).copy_(memory)


def _placed(tensor: torch.Tensor, device: str) -> torch.Tensor:
    memory = _storage(tensor).to(device, copy=True)
    if (filler := _filler.get()) is not None and len(memory):
        memory = _followed_by(filler, memory)
    view = memory.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())
    view = view.conj() if tensor.is_conj() else view
    return torch._neg_view(view) if tensor.is_neg() else view


def place(call: Call, device: str) -> dict[str, Any]:
    """Every call is placed before it is made, and on the CPU first."""
    if device == "cpu":
        refuse_if_large(call)
    arguments = {}
    for name, value in call.arguments.items():
        where = "cpu" if name in call.on_host else device
        move = functools.partial(_placed, device=where)
        arguments[name] = tree_map_only(torch.Tensor, move, value)
    if any(argument.name == "device" for argument in call.op._schema.arguments):
        arguments["device"] = torch.device(device)
    return arguments


def read(results: Any) -> list[Any]:
    return list(tree_map_only(torch.Tensor, lambda t: t.cpu().resolve_conj(), tree_leaves(results)))


def _shares_elements(a: torch.Tensor, b: torch.Tensor) -> bool:
    return a.numel() > 0 and a.untyped_storage() is b.untyped_storage()


def _observe(call: Call, device: str, layouts: bool) -> list[Any]:
    arguments = place(call, device)
    results = call.op(**arguments)
    inputs, outputs = tensors_in(arguments), tensors_in(results)
    return [
        read(results),
        read([_storage(tensor) for tensor in inputs]),  # also shows writes out of bounds
        [_shares_elements(output, t) for output in outputs for t in inputs],
        [output.is_contiguous() for output in outputs if layouts],
    ]


def calling(*calls: Call, layouts: bool = False) -> Experiment:
    """Makes the calls in turn; sees results, the memory of every operand, and aliasing."""
    return lambda device: [_observe(call, device, layouts) for call in calls]


def _is_a_refusal(error: Exception) -> bool:
    """Running out of memory says nothing about a call or a device."""
    return not isinstance(error, MemoryError) and not OUT_OF_MEMORY.search(str(error))


def refusing(call: Call) -> Experiment:
    """Sees only whether the call raises."""

    def experiment(device: str) -> bool:
        arguments = place(call, device)
        try:
            read(call.op(**arguments))
        except (RuntimeError, IndexError, ValueError, TypeError) as error:
            if not _is_a_refusal(error):
                raise
            return True
        return False

    return experiment


@dataclasses.dataclass
class Sample:
    """Random values, which are compared by their distribution."""

    values: torch.Tensor

    def differs(self, other: Sample) -> bool:
        """The two-sample Kolmogorov-Smirnov test, at a level of about one in a million."""
        ours, theirs = (sample.values.flatten().double().sort().values for sample in (self, other))
        ranks = [torch.searchsorted(values, ours, right=True) for values in (ours, theirs)]
        return bool((ranks[0] - ranks[1]).abs().max() > 3.8 * len(ours) ** 0.5)


def _values_differ(got: torch.Tensor, expected: torch.Tensor) -> bool:
    if got.dtype != expected.dtype or got.shape != expected.shape:
        return True
    if expected.is_complex():
        return _values_differ(torch.view_as_real(got), torch.view_as_real(expected))
    if not expected.is_floating_point() or expected.numel() == 0:
        return not torch.equal(got, expected)
    allowed = ROUNDING * torch.finfo(expected.dtype).eps
    got, expected = got.double(), expected.double()
    allowed *= float(expected.nan_to_num(0, 0, 0).abs().max())
    close = torch.isclose(got, expected, rtol=0, atol=allowed, equal_nan=True)
    flipped = (expected == 0) & (got == 0) & (got.signbit() != expected.signbit())
    return bool((~close | flipped).any())


def differs(got: Any, expected: Any) -> bool:
    if isinstance(expected, torch.Tensor):
        return not isinstance(got, torch.Tensor) or _values_differ(got, expected)
    if isinstance(expected, Sample):
        return expected.differs(got)
    if isinstance(expected, Sequence):
        return len(got) != len(expected) or any(map(differs, got, expected))
    return bool(got != expected)


def reads_out_of_bounds(experiment: Experiment) -> bool:
    """Whether the CPU's answer depends on what lies past an operand, as for some invalid calls."""
    seen = []
    for filler in (0, 0x7B):
        token = _filler.set(filler)
        try:
            torch.manual_seed(0)
            seen.append(experiment("cpu"))
        except (RuntimeError, IndexError, ValueError, TypeError, MemoryError):
            return False  # such memory cannot be resized
        finally:
            _filler.reset(token)
    return differs(*seen)


def shows_a_difference(experiment: Experiment, device: str) -> bool:
    """False where the CPU refuses the experiment or it is too large: it is then no witness."""
    try:
        expected = experiment("cpu")
    except (RuntimeError, IndexError, ValueError, TypeError, MemoryError):
        return False
    try:
        return differs(experiment(device), expected)
    except (RuntimeError, IndexError, ValueError, TypeError, MemoryError) as error:
        return _is_a_refusal(error)
