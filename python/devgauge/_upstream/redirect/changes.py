"""What else stands in for CUDA: PyTorch's test classes, and its compile backend."""

from __future__ import annotations

import sys
from typing import Any

from devgauge._upstream import context
from devgauge._upstream.marks import Restriction
from devgauge._upstream.patching import needed, replaces, when_imported
from devgauge._upstream.redirect import importing
from devgauge._upstream.torch_distributed import lasting_ranks

_REFERENCE_BACKENDS = ("eager", "aot_eager")


def _install_facts(module: Any) -> None:
    """A test reads these once it has seen that its device type is "cuda"."""
    facts = {"no_cudnn": True, "cudnn_version": None, "has_cudnn": lambda self: False}
    for name, value in facts.items():
        setattr(module.DeviceTypeTestBase, name, value)


def _install_fused_optimizers(module: Any) -> None:
    """Tests look for "cuda", and so for the device, in these lists."""
    state = context.current()
    if "fused_optimizers" in state.library.profile["capabilities"]:
        for info in needed(module, "optim_db"):
            if state.redirect in info.supports_fused_on:
                info.supports_fused_on = (*info.supports_fused_on, state.device_type)


def _install_fresh_ranks(module: Any) -> None:
    """PyTorch skips the rest of such a class after one failure, which would leave it untried."""

    @replaces(lasting_ranks(module), "setUp")
    def set_up(original: Any, self: Any) -> None:
        owner = type(self)
        if getattr(owner, "poison_pill", False):
            for process in owner.processes:
                process.kill()
                process.join()
            owner.poison_pill = False
            owner._spawn_processes(owner.world_size)
        original(self)


def _uses_device(graph: Any, inputs: Any) -> bool:
    from torch.utils._pytree import tree_leaves

    values = [node.meta.get("example_value", node.meta.get("val")) for node in graph.graph.nodes]
    devices = (getattr(each, "device", None) for each in tree_leaves([inputs, values]))
    return any(getattr(each, "type", None) == context.current().device_type for each in devices)


def _install_compiler(module: Any) -> None:
    """Inductor is CUDA's compiler, as NCCL is its collective backend."""
    state = context.current()

    @replaces(module, "compile_fx")
    def compile_fx(original: Any, graph: Any, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        listed = state.backends("dynamo")
        if state.case is None or "inductor" in listed or not _uses_device(graph, inputs):
            return original(graph, inputs, *args, **kwargs)
        own = [name for name in listed if name not in _REFERENCE_BACKENDS]
        if not own:
            why = "the profile's dynamo_backends have neither inductor nor one of its own"
            state.require(Restriction(final=True, why=why))
        state.case.redirected = True
        return sys.modules["torch._dynamo"].lookup_backend(own[0])(graph, inputs)


def install() -> None:
    importing.install()
    when_imported("torch.testing._internal.common_device_type", _install_facts)
    when_imported("torch.testing._internal.common_distributed", _install_fresh_ranks)
    when_imported("torch.testing._internal.common_optimizers", _install_fused_optimizers)
    when_imported("torch._inductor.compile_fx", _install_compiler)
