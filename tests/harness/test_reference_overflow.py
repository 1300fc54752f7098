"""Where the CPU overflows on the way to a finite value, a device that is right is not blamed."""

RIGHT_KERNELS = """
import torch
import devgauge.sim

def sigmoid(self):
    z = self.to(torch.complex128)
    left = z.real < 0
    small = torch.where(left, z, -z).exp()
    return (torch.where(left, small, 1) / (1 + small)).to(self.dtype)

def elu_backward(grad, alpha, scale, input_scale, is_result, x):
    slope = (x.clamp(max=0) * input_scale).exp() * (alpha * input_scale)
    return grad * (torch.where(x > 0, 1, slope) * scale)

library = torch.library.Library("aten", "IMPL")
library.impl("sigmoid", sigmoid, "PrivateUse1")
library.impl("elu_backward", elu_backward, "PrivateUse1")
"""
SIGMOID = "core/sigmoid/complex64/all=far"


def test_only_a_value_that_the_reference_lost_is_excused(run_device, write_file):
    write_file("right_kernels.py", RIGHT_KERNELS)
    layer = write_file("right.yaml", "devices: {sim: {import: [right_kernels]}}")
    expected = {
        SIGMOID: "skip",
        "core/elu_backward/float64/all=large": "skip",
        "core/exp/float32/all=far": "fail",  # it truly overflows
        "core/sinc/complex64/all=far": "fail",  # the reference lost other values than the wrong one
    }
    faults = {"SIM_FAULTS": "inf_clamped:exp:float32,wrong_value:sinc"}
    cases = [word for case in expected for word in ("--case", case)]
    words = ["--registry", layer, "--jobs", 1, "--seed", 4242, *cases]
    results = run_device("sim", *words, env=faults, expect=1)
    assert results.statuses == expected
    assert results.records[SIGMOID]["reason"].startswith("no sound reference")
