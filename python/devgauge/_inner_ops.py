"""Lists the ops that a call dispatches, and has the CPU stand in for some of them.

It serves harness/ops/inner_ops.c, which finds the op at fault that way.
"""

from __future__ import annotations

from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map

from devgauge import _device, _shield


def _on_the_cpu(func: Any, arguments: Any) -> Any:
    device = torch.device(_device.current().name)
    originals: dict[int, torch.Tensor] = {}

    def download(value: Any) -> Any:
        if isinstance(value, torch.device):
            return torch.device("cpu")
        if not isinstance(value, torch.Tensor):
            return value
        copy = value.to("cpu", copy=True)
        originals[id(copy)] = value
        return copy

    def upload(value: Any) -> Any:
        if not isinstance(value, torch.Tensor):
            return value
        written = originals.get(id(value))
        return value.to(device) if written is None else written.copy_(value)

    # A dispatch mode runs with __torch_function__ off, and a subclass may serve to() from there.
    with torch._C._EnableTorchFunction():
        args, kwargs = tree_map(download, arguments)
        with _shield.lifted():
            results = func(*args, **kwargs)
        return tree_map(upload, results)


class Diversion(TorchDispatchMode):
    """Views are left alone: a copy cannot stand in for one."""

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call, unused-ignore]
        self.diverted: list[str] = []
        self.met: set[str] = set()  # spelled as in case ids: "mul.Tensor", "clone"

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Skipping it would import it, which takes seconds in each worker."""
        return False

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = func.__name__.removesuffix(".default")
        if func.namespace == "aten" and not func.is_view:
            self.met.add(name)
            if name in self.diverted:
                return _on_the_cpu(func, (args, kwargs or {}))
        return func(*args, **(kwargs or {}))
