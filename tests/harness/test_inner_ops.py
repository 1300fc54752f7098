"""A fault in an op that the call only dispatches is charged to that op."""

KERNELS = """
import torch
import devgauge.sim

def clone(self, memory_format=None):
    "Takes a negated tensor's memory for its values."
    return torch.empty_like(self).copy_(self._neg_view() if self.is_neg() else self)

library = torch.library.Library("aten", "IMPL")
library.impl("clone", clone, "PrivateUse1")
"""
FAULTS = [
    "strided_input:mul.Tensor",
    "wrong_value:sinh,wrong_value:tanh_backward,wrong_value:expm1",
    "raise:sgn",
]
REASONS = {
    "exp/float32/backward,incoming=transposed": "the fault is in mul.Tensor, so the op cannot",
    "cosh/float32/backward,incoming=transposed": "the fault is in mul.Tensor and sinh, so",
    "cosh/float32/backward": "the fault is in sinh, so",
    "sin/float32/self=neg": "the fault is in clone, so",
    "sin_/float32/self=neg": "the fault is in clone, so",
    # An op's own faults stay its own, beside another's too.
    "tanh/float32/backward": "the gradient of self is wrong",
    "expm1/float32/backward,incoming=transposed": "the gradient of self is wrong",
    "mul.Tensor/float32/backward,incoming=transposed": "the gradient of",
    "sinh/float32/self=neg": "the result is wrong",
}
RAISES = "abs/float32/backward"
SOUND = "tan/float32/dense"


def test_the_op_at_fault_is_named_and_the_case_still_fails(run_device, write_file):
    write_file("kernels.py", KERNELS)
    layer = write_file("layer.yaml", "devices: {sim: {import: [kernels]}}")
    cases = [word for case in [*REASONS, RAISES, SOUND] for word in ("--case", f"core/{case}")]
    env = {"PYTHONPATH": layer.parent, "SIM_FAULTS": ",".join(FAULTS)}
    run = run_device("sim", "--registry", layer, "--jobs", 1, *cases, env=env, expect=1)
    assert run.statuses == {f"core/{case}": "fail" for case in [*REASONS, RAISES]} | {
        f"core/{SOUND}": "pass"
    }
    reasons = {case: run.records[f"core/{case}"]["reason"] for case in REASONS}
    assert {case: reasons[case][: len(start)] for case, start in REASONS.items()} == REASONS
    assert run.records[f"core/{RAISES}"]["reason"].endswith(", in sgn and not in the op")
