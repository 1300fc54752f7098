"""Operands are made of ordinary views, and a view's or a transfer's fault is not the op's."""

import pytest

KERNELS = """
import torch

def refuse(*arguments, **keywords):
    raise RuntimeError("no such view here")

def on_the_host(op):
    def kernel(*arguments):
        moved = [each.cpu() if isinstance(each, torch.Tensor) else each for each in arguments]
        return op(*moved).to("lazy")
    return kernel

def by_dtype(**kernels):
    return lambda self, *rest: kernels[str(self.dtype).removeprefix("torch.")](self, *rest)

aten = torch.ops.aten
library = torch.library.Library("aten", "IMPL")

def setup():
    import torch._lazy.ts_backend
    torch._lazy.ts_backend.init()
    for name, kernel in FAULTS.items():
        library.impl(name, kernel, "Lazy")
"""

BROKEN = """
FAULTS = {
    "slice_scatter": by_dtype(
        float32=on_the_host(aten.slice_scatter), float64=lambda self, *rest: self, int32=refuse
    ),
    "expand_copy": by_dtype(
        float32=on_the_host(aten.expand_copy),
        float64=lambda self, size: on_the_host(aten.expand_copy)(self * 2, size),
        int32=refuse,
    ),
}
"""
BLAMED = {
    "core/add.out/float32/out=padded": (
        "fallback",
        "aten::slice_scatter ran on the CPU, in a write through the view of out (slice",
    ),
    "core/add.out/float64/out=sliced": ("fail", "a write through the view of out (slice.Tensor"),
    "core/add.out/int32/out=sliced": ("fail", "no such view here, in a write through the view of"),
    "core/neg/float32/self=expanded": (
        "fallback",
        "aten::expand_copy ran on the CPU, in a view that was made for an operand",
    ),
    "core/neg/float64/self=expanded": ("fail", "the view of self (slice.Tensor, view, expand) has"),
    "core/neg/int32/self=expanded": ("fail", "put on the device), in expand"),
}


@pytest.fixture
def run_lazy(run_device, write_file):
    def run(faults, cases, expect):
        write_file("kernels.py", KERNELS + faults)
        layer = write_file("layer.yaml", "devices: {lazy: {setup: 'kernels:setup'}}")
        words = [word for case in cases for word in ("--case", case)]
        env = {"PYTHONPATH": layer.parent}
        return run_device("lazy", "--registry", layer, "--jobs", 1, *words, env=env, expect=expect)

    return run


def test_a_device_without_as_strided_passes_in_every_layout(run_lazy):
    layouts = ["transposed", "sliced", "padded", "offset", "expanded"]
    cases = [f"core/add.Tensor/float32/self={word}" for word in layouts]
    cases += ["core/add.out/float32/out=padded", "core/add_.Tensor/float32/self=sliced"]
    faults = "FAULTS = {'as_strided_copy': refuse, 'as_strided_scatter': refuse}"
    assert run_lazy(faults, cases, 0).statuses == dict.fromkeys(cases, "pass")


def test_a_view_at_fault_is_named_and_is_no_pass(run_lazy):
    records = run_lazy(BROKEN, BLAMED, 1).records
    for case, (status, words) in BLAMED.items():
        assert records[case]["status"] == status
        assert words in records[case]["reason"]
