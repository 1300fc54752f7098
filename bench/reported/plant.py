"""What a plant is, and the triggers and effects that several of them share."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable, Hashable
from typing import Any

import torch
from torch import Tensor

HALF = (torch.float16, torch.bfloat16)
ATTENTION = "scaled_dot_product_attention"
#: The cases that test the copy path.
COPIES = "core/copy* core/_to_copy* core/device_copy_* core/download_* core/move_*"
#: Set while a witness runs: see huge().
witnessing = False


class Call:
    """One call's arguments, as attributes with their schema's names. An absent one is None."""

    def __init__(self, sound: Callable[..., Any], arguments: dict[str, Any]) -> None:
        self._sound, self._arguments = sound, arguments

    def __getattr__(self, name: str) -> Any:
        return self._arguments.get(name)

    def run(self, /, **changes: Any) -> Any:
        """What the sound kernel makes of the arguments, with these changed."""
        return self._sound(**{**self._arguments, **changes})


#: Makes a tensor of random values on the device under test: make(*shape, dtype=torch.float32).
Make = Callable[..., Tensor]


@dataclasses.dataclass(frozen=True)
class Plant:
    name: str
    #: ATen ops (`mm`: every overload; `var.correction`: one), a function (`torch.asarray`), or
    #: `graph`: each node that the compile backend sim_graphs runs, as `node` and `inputs`.
    on: str
    when: Callable[[Call], object]
    effect: Callable[[Call], Any]
    #: Gives the CPU's answer on a sound sim, and not with the plant.
    witness: Callable[[Make], Any]
    #: The cases that are run for it alone: ops of `standard`, and patterns of ids.
    tests: str
    #: The dispatch key, if the ops are not dense.
    key: str = "PrivateUse1"


@dataclasses.dataclass(frozen=True)
class Unplanted:
    """A report that sim cannot be given. It counts as a miss."""

    name: str
    why: str


class PlantedError(RuntimeError):
    pass


def refuse(call: Call) -> None:
    raise PlantedError("the device cannot do this")


def abort(call: Call) -> None:
    call.run()  # an invalid call still gets its error
    os.abort()


def spoil(tensor: Tensor) -> Tensor:
    values = tensor.data
    values.logical_not_() if values.dtype == torch.bool else values.add_(values.ne(0)).add_(1)
    return tensor


def wrong(call: Call) -> Any:
    result = call.run()
    spoil(result if isinstance(result, Tensor) else result[0])
    return result


def zeros(call: Call) -> Any:
    result = call.run()
    result.data.zero_()
    return result


def huge(size: float) -> int:
    """A size that costs gigabytes to reach. In a witness it is 2^16 times less."""
    return int(size) >> 16 if witnessing else int(size)


def span(tensor: Tensor) -> int:
    """How many elements of storage lie between its first and its last."""
    reach = sum((n - 1) * step for n, step in zip(tensor.shape, tensor.stride(), strict=True))
    return reach if tensor.numel() else 0


def at_start(tensor: Tensor) -> Tensor:
    return tensor.as_strided(tensor.shape, tensor.stride(), 0)


def has_offset(tensor: Tensor) -> bool:
    return tensor.is_contiguous() and tensor.numel() > 0 and int(tensor.storage_offset()) > 0


def signature(*tensors: Tensor | None) -> Hashable:
    return tuple(None if each is None else (each.shape, each.dtype) for each in tensors)


_first: dict[Hashable, Any] = {}


def first(key: Hashable, value: Any) -> Any:
    """A cache: the value that came with this key the first time."""
    return _first.setdefault(key, value)


def is_repeated(key: Hashable) -> bool:
    token = object()
    return first(key, token) is not token


def casts_on_device(copy: Call) -> bool:
    return not copy.self.is_cpu and not copy.src.is_cpu and copy.self.dtype != copy.src.dtype


def is_conv2d(call: Call) -> bool:
    return bool(call.weight.dim() == 4 and not call.transposed)


def is_inference(attention: Call) -> bool:
    """MPS runs its own attention kernels only with no gradient and no dropout."""
    operands = attention.query, attention.key, attention.value
    tracked = torch.is_grad_enabled() and any(each.requires_grad for each in operands)
    return not tracked and not attention.dropout_p


def is_decoding(attention: Call) -> bool:
    """Whether MPS takes its kernel for a few queries."""
    *_, queries, head = attention.query.shape
    fits = queries <= min(8, attention.key.size(-2)) and head in (64, 96, 128)
    return fits and not attention.is_causal and is_inference(attention)


def is_grouped(attention: Call) -> bool:
    return bool(attention.enable_gqa and attention.query.size(-3) != attention.key.size(-3))


def op_of(node: Any) -> str:
    """The ATen op that a graph's node calls, with no overload."""
    return str(getattr(getattr(node, "target", None), "__name__", "")).partition(".")[0]


def origin_of(node: Any) -> str:
    """The name of the function in the program that the node was decomposed from."""
    stack = node.meta.get("source_fn_stack")
    return str(getattr(stack[-1][1], "__name__", "")).partition(".")[0] if stack else ""


def compiled(function: Callable[..., Any], *inputs: Tensor) -> Any:
    """For a witness: compiled on the device, and left as it is on the CPU."""
    return (function if inputs[0].is_cpu else torch.compile(function, backend="sim_graphs"))(
        *inputs
    )


def gradient(function: Callable[[Tensor], Tensor], tensor: Tensor) -> Tensor:
    return torch.autograd.grad(function(tensor.requires_grad_()).sum(), tensor)[0]
