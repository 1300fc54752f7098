"""A call that reaches the dispatcher, as a line of a trace. docs/tracing.md gives the format."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

Json = dict[str, Any]
# How torch.tensor() and the loaders of checkpoints wrap host memory.
_HOST_ONLY = ("aten::lift_fresh", "aten::set_.source_Storage")


def is_bookkeeping(func: Any) -> bool:
    """Whether it is an op that no device would see."""
    return func.namespace in ("profiler", "prim") or func.name().startswith(_HOST_ONLY)


def name_of(func: Any) -> str:
    return str(func.name()).removeprefix("aten::")


def tensors_in(value: Any) -> list[torch.Tensor]:
    return [leaf for leaf in tree_leaves(value) if isinstance(leaf, torch.Tensor)]


def by_name(func: Any, args: Any, kwargs: dict[str, Any]) -> dict[str, Any]:
    return dict(zip((each.name for each in func._schema.arguments), args, strict=False)) | kwargs


def is_dense(tensor: torch.Tensor) -> bool:
    odd = tensor.is_quantized or tensor.is_nested or tensor._is_zerotensor()
    return tensor.layout == torch.strided and not odd


def _short_name(value: object) -> str:
    return str(value).removeprefix("torch.")


def layout(tensor: torch.Tensor, among_devices: bool) -> Json:
    if not is_dense(tensor):
        return {"opaque": "a tensor that is not dense"}
    return {
        "dtype": _short_name(tensor.dtype),
        "shape": list(tensor.shape),
        "strides": list(tensor.stride()),
        **({"offset": tensor.storage_offset()} if tensor.storage_offset() else {}),
        **({"host": True} if among_devices and tensor.is_cpu else {}),
    }


def _real(number: float) -> float | str:
    return number if math.isfinite(number) else str(number)


def describe(value: Any, tensor: Callable[[torch.Tensor], Json]) -> Any:
    if isinstance(value, torch.Tensor):
        return tensor(value)
    if isinstance(value, list | tuple):
        return [describe(item, tensor) for item in value]
    if isinstance(value, torch.dtype):
        return {"dtype": _short_name(value)}
    if isinstance(value, torch.device):
        return {"device": True}
    if isinstance(value, torch.memory_format | torch.layout):
        return _short_name(value)
    if isinstance(value, complex):
        return {"real": _real(value.real), "imag": _real(value.imag)}
    if isinstance(value, float):
        return value if math.isfinite(value) else {"real": _real(value)}
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        return {"opaque": "an integer past int64"}
    if isinstance(value, torch.Generator):
        return None
    if value is None or isinstance(value, bool | int | str):
        return value
    return {"opaque": f"a {type(value).__name__}"}


def line(func: Any, given: dict[str, Any], tensor: Callable[[torch.Tensor], Json]) -> Json:
    arguments = {name: describe(value, tensor) for name, value in given.items()}
    return {"op": name_of(func), "arguments": arguments}
