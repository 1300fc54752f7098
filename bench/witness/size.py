"""Keeps experiments small. A result can be far larger than the operands, as diag_embed's is."""

from __future__ import annotations

import torch
from torch.utils._pytree import tree_map_only

from witness.corpus import Call, tensors_in

#: A comparison holds several copies of a result in double precision: about 100 bytes an element.
MOST_RESULT_ELEMENTS = 1 << 24


def result_elements(call: Call) -> int | None:
    """Found without memory, on the meta device. None where that device cannot tell."""
    arguments = tree_map_only(torch.Tensor, lambda t: t.to("meta"), call.arguments)
    if any(argument.name == "device" for argument in call.op._schema.arguments):
        arguments["device"] = torch.device("meta")
    try:
        return sum(result.numel() for result in tensors_in(call.op(**arguments)))
    except Exception:  # meta kernels refuse a call in many ways, assertions among them
        return None


def refuse_if_large(call: Call) -> None:
    """A call of unknown size goes ahead, under the process's limit."""
    if (elements := result_elements(call) or 0) > MOST_RESULT_ELEMENTS:
        raise MemoryError(f"{call.op} would give {elements} elements")
