"""On a device that defers its work, a call that cannot be computed spoils no other."""

DEFERRING = """
import torch
from torch.multiprocessing.reductions import StorageWeakRef
from torch.utils._pytree import tree_leaves, tree_map_only

aten = torch.ops.aten
LIBRARY = torch.library.Library("aten", "IMPL")
pending = []

def wait():
    if not all(storage.expired() for storage in pending):
        raise RuntimeError("cannot lower the graph")

def defer(op, fails):
    def kernel(*arguments, **keywords):
        moved = tree_map_only(torch.Tensor, lambda each: each.to("sim"), arguments)
        with torch._C._AutoDispatchBelowAutograd():
            results = op(*moved, **keywords)
        if fails(*arguments):
            pending.append(StorageWeakRef(tree_leaves(results)[0].untyped_storage()))
        return results
    LIBRARY.impl(op, kernel, "AutogradPrivateUse1")

def start():
    defer(aten.neg.out, lambda *_: True)
    defer(aten.native_layer_norm.default, lambda *_: True)
    defer(aten.gelu_backward.default, lambda gradient, self: self.is_cpu)
"""
PROFILE = """
devices:
  deferring:
    extends: sim
    import: [devgauge.sim, deferring]
    setup: "deferring:start"
    synchronize: "deferring:wait"
    capabilities: []
"""


def test_a_graph_that_fails_is_charged_to_its_own_op_alone(run_device, write_file):
    write_file("deferring.py", DEFERRING)
    expected = {
        "core/neg.out/float32/out=sliced": "fail",
        "core/native_layer_norm/float32/dense": "fail",
        "core/native_layer_norm_backward/float32/dense": "pass",
        "core/gelu_backward/float32/self=stray": "pass",
    }
    words = ["--registry", write_file("deferring.yaml", PROFILE), "--jobs=1"]
    results = run_device("deferring", *words, *(f"--case={case}" for case in expected), expect=1)
    assert results.statuses == expected, results.records
    for record in results.having("fail"):
        assert record["reason"].endswith("cannot lower the graph")
        assert "unusable" not in record["detail"]
