"""sim as an Inductor extension backend. Its memory is the host's, so its kernels are C++."""

from __future__ import annotations

from typing import Any

import torch
from torch._inductor import scheduler, utils
from torch._inductor.codegen import common, cpp, cpp_utils, cpp_wrapper_cpu, wrapper, wrapper_fxir
from torch._inductor.virtualized import V

from devgauge.sim import _settings
from devgauge.sim._module import NAME


class Scheduling(cpp.CppScheduling):
    pass


class _HostCalls(wrapper.PythonWrapperCodegen):
    def _generate_kernel_call_helper(self, *arguments: Any, **keywords: Any) -> None:
        """A generated kernel runs on the host at once, so queued work has to finish first."""
        self.writeline(OVERRIDES.synchronize())  # type: ignore[no-untyped-call]
        host = {**keywords, "device": torch.device("cpu")}
        super()._generate_kernel_call_helper(*arguments, **host)


class _SubgraphCodegen(_HostCalls, wrapper.SubgraphPythonWrapperCodegen):
    pass


class PythonWrapperCodegen(_HostCalls):
    @staticmethod
    def create(is_subgraph: bool, *arguments: Any, **keywords: Any) -> Any:
        if is_subgraph:
            return _SubgraphCodegen(*arguments, **keywords)
        return PythonWrapperCodegen()  # type: ignore[no-untyped-call]


class Overrides(common.DeviceOpOverrides):
    def import_get_raw_stream_as(self, name: str) -> str:
        return f"{name} = lambda index: torch.{NAME}.current_stream(index).stream_id"

    def set_device(self, device_idx: Any) -> str:
        return f"torch.{NAME}.set_device({device_idx})"

    def synchronize(self) -> str:
        return f"torch.{NAME}.synchronize()"

    def device_guard(self, device_idx: Any) -> str:
        return f"torch.{NAME}.device({device_idx})"

    def cpp_kernel_type(self) -> str:
        return "void*"


OVERRIDES = Overrides()
# Each name that Inductor asks for, with the name under which it can be left unregistered.
_PARTS = {
    "Scheduling": ("scheduling", Scheduling),
    "PythonWrapperCodegen": ("wrapper_codegen", PythonWrapperCodegen),
    "CppWrapperCodegen": ("cpp_wrapper_codegen", cpp_wrapper_cpu.CppWrapperCpu),
    "WrapperFxCodegen": ("fx_wrapper_codegen", wrapper_fxir.WrapperFxCodegen),
}


def part(name: str) -> Any:
    label, found = _PARTS[name]
    return None if label in _settings.planted("unregistered") else found


def _has_cpp_loops(node: Any) -> bool:
    return getattr(node.get_device(), "type", None) in ("cpu", NAME)


def _language(device_type: str | None = None) -> str:
    device_type = device_type or V.graph.get_current_device_or_throw().type
    return "cpp" if device_type == NAME else utils.get_current_backend(device_type)


# In these two places, Inductor takes a device that it does not know for one that runs Triton.
common.get_current_backend = _language  # type: ignore[attr-defined]
scheduler.BaseSchedulerNode.is_cpu = _has_cpp_loops  # type: ignore[method-assign,assignment]
cpp_utils.DEVICE_TO_ATEN[NAME] = "at::kPrivateUse1"
if "device_op_overrides" not in _settings.planted("unregistered"):
    common.register_device_op_overrides(NAME, OVERRIDES)
