"""What sim registers with Dynamo, on being imported: its device interface and a compile backend.

The backend, `sim_graphs`, takes ATen graphs from AOTAutograd and runs them node by node.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, fx
from torch._dynamo.backends.registry import register_backend
from torch._dynamo.device_interface import DeviceInterface, register_interface_for_device

from devgauge.sim import _module, _settings


class Interface(DeviceInterface):
    device: Any = _module.device
    Stream: Any = _module.Stream
    Event: Any = _module.Event
    stream: Any = staticmethod(_module.stream)
    current_stream: Any = staticmethod(_module.current_stream)
    set_stream: Any = staticmethod(_module.set_stream)
    current_device: Any = staticmethod(_module.current_device)
    set_device: Any = staticmethod(_module.set_device)
    device_count: Any = staticmethod(_module.device_count)
    is_available: Any = staticmethod(_module.is_available)
    synchronize: Any = staticmethod(_module.synchronize)
    is_bf16_supported: Any = staticmethod(_module.is_bf16_supported)

    class Worker(DeviceInterface.Worker):
        current_device: Any = staticmethod(_module.current_device)
        set_device: Any = staticmethod(_module.set_device)
        get_device_properties: Any = staticmethod(_module.get_device_properties)

    @staticmethod
    def get_compute_capability(device: Any = None) -> str:
        return ""


def _is_planted(kind: str, node: fx.Node) -> bool:
    name = getattr(getattr(node.target, "overloadpacket", None), "__name__", None)
    return name is not None and bool(_settings.planted(kind) & {"*", name, name.rstrip("_")})


class _Executable(fx.Interpreter):
    def __init__(self, graph: fx.GraphModule, trace: bool) -> None:
        super().__init__(graph)
        self.extra_traceback, self._trace = False, trace
        self._first_shapes: dict[fx.Node, torch.Size] = {}

    def run_node(self, n: fx.Node) -> Any:
        if self._trace:
            print(n.format_node())
        # AOTAutograd turns every write to an input into a copy_ at the end of the graph.
        if n.target is torch.ops.aten.copy_.default and _is_planted("dropped_mutation", n):
            return self.fetch_args_kwargs_from_env(n)[0][0]
        result = super().run_node(n)
        if isinstance(result, Tensor):
            if _is_planted("miscompile", n):
                result = result.clone().add_(result.ne(0), alpha=1)
            if _is_planted("stale_shape", n):
                result = _recomputed_within(result, self._first_shapes.setdefault(n, result.shape))
        return result


def _recomputed_within(result: Tensor, shape: torch.Size) -> Tensor:
    """What a kernel leaves whose loops still have the bounds of an earlier shape."""
    stale, window = torch.zeros_like(result), tuple(slice(size) for size in shape)
    stale[window] = result[window]
    return stale


def graphs(graph: fx.GraphModule, inputs: Any, options: dict[str, Any] | None = None) -> Any:
    """Its one option, `trace: true`, prints each node as it runs."""
    from torch._dynamo.backends.common import aot_autograd

    options = dict(options or {})
    trace = options.pop("trace", False)
    if options:
        raise ValueError(f"{_module.NAME}_graphs has no option {', '.join(options)}")

    def lower(aten: fx.GraphModule, examples: Any) -> Callable[[list[Any]], Any]:
        executable = _Executable(aten, trace)

        def run(arguments: list[Any]) -> Any:
            return executable.boxed_run(arguments)

        run._boxed_call = True  # type: ignore[attr-defined]
        return run

    return aot_autograd(fw_compiler=lower, keep_inference_input_mutations=True)(graph, inputs)


register_backend(graphs, name=f"{_module.NAME}_graphs")
if "device_interface" not in _settings.planted("unregistered"):
    register_interface_for_device(_module.NAME, Interface)
