"""A fault in what a call only depends on is charged to that: an op, a cast, a transfer, seeding."""

import pytest

KERNELS = """
import torch
import devgauge.sim

def clone(self, memory_format=None):
    "Takes a negated tensor's memory for its values."
    return torch.empty_like(self).copy_(self._neg_view() if self.is_neg() else self)

def cast(self, dtype=None, device=None, **rest):
    result = torch.empty_like(self, dtype=dtype, device=device).copy_(self)
    return result.neg_() if (self.dtype, dtype) == (torch.int32, torch.float32) else result

def maximum(self, other):
    common = torch.result_type(self, other)
    return torch.fmax(self.to(common), other.to(common))

library = torch.library.Library("aten", "IMPL")
library.impl("clone", clone, "PrivateUse1")
library.impl("_to_copy", cast, "PrivateUse1")
library.impl("maximum", maximum, "PrivateUse1")
"""
FAULTS = [
    "strided_input:mul.Tensor",
    "wrong_value:sinh,wrong_value:tanh_backward,wrong_value:expm1",
    "raise:sgn,missing_dtype:rsqrt,wrong_value:elu,wrong_value:_softmax,wrong_value:download:bfloat16",
    "wrong_value:native_layer_norm",
    *(f"random_unseeded:{op}" for op in ("uniform", "normal", "exponential", "native_dropout")),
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
RAISES = "core/abs/float32/backward"
SOUND = "core/tan/float32/dense"
MISSING = "core/asinh/float32/backward"
ATTENTION = "models/qwen3/scaled_dot_product_attention/float16/2x8x2x128-*"
RENAMED = "core/native_layer_norm/float32/dense"
LAYER = f"""
devices:
  sim:
    import: [kernels]
    rules:
      - {{match: {RENAMED}, expect: xfail, error: compared value 0 is wrong, reason: known}}
"""
BLAMED = {
    RAISES: ("inner_op", "sgn"),
    MISSING: ("inner_op", "rsqrt"),
    "core/celu/float32/dense": ("inner_op", "elu"),  # a composite, below autograd
    "core/_foreach_sinh_/float32/dense": ("inner_op", "sinh_"),
    "core/maximum/int32/other=float32": ("cast", "int32>float32"),
    "core/rand/float32/dense": ("seeding", None),
    "core/elu/float32/dense": (None, None),
    "modules/nn.Softmax/float32/plain,eval": ("inner_op", "_softmax"),
    "modules/nn.Softsign/bfloat16/plain,eval": ("transfer", "bfloat16"),
    "modules/nn.Dropout/float32/plain,train": ("seeding", None),
}


@pytest.fixture(scope="module")
def records(run_program, read_results, tmp_path_factory):
    folder = tmp_path_factory.mktemp("inner")
    (folder / "kernels.py").write_text(KERNELS)
    (folder / "layer.yaml").write_text(LAYER)
    cases = [*(f"core/{case}" for case in REASONS), *BLAMED, ATTENTION, SOUND, RENAMED]
    words = ["run", "--device", "sim", "--registry", folder / "layer.yaml", "--jobs", 1]
    words += ["--suite", "core,modules,models", "--out", folder / "out"]
    env = {"PYTHONPATH": folder, "SIM_FAULTS": ",".join(FAULTS)}
    run_program("devgauge", *words, *(f"--case={case}" for case in cases), env=env, expect=1)
    return read_results(folder / "out").records


def test_no_case_passes_for_being_blameless(records):
    others = {case: each["status"] for case, each in records.items() if each["status"] != "fail"}
    assert others == {SOUND: "pass", MISSING: "missing", RENAMED: "xfail"}


def test_the_reason_names_the_op_at_fault(records):
    reasons = {case: records[f"core/{case}"]["reason"] for case in REASONS}
    assert {case: reasons[case][: len(start)] for case, start in REASONS.items()} == REASONS
    assert records[RAISES]["reason"].endswith(", in sgn and not in the op")


@pytest.mark.parametrize("case", BLAMED)
def test_the_evidence_names_what_is_at_fault(records, case):
    evidence = records[case]["evidence"]
    assert (evidence.get("blame"), evidence.get("culprit")) == BLAMED[case]


def test_a_rule_that_quotes_a_former_wording_matches_and_its_case_has_evidence(records):
    assert records[RENAMED]["detail"].startswith("fail: output is wrong: 1 of")
    assert records[RENAMED]["evidence"]["pattern"] == "last"


def test_a_model_s_call_is_blamed_on_the_kernel_inside_it(records):
    calls = [each for case, each in records.items() if case.startswith("models/")]
    # In some, a strided operand reaches the faulty mul as well.
    assert {each["evidence"]["culprit"].removeprefix("mul.Tensor,") for each in calls} == {
        "_softmax"
    }


def test_seeding_is_not_blamed_for_random_kernels_that_write_nothing(run_device):
    case, faults = "core/rand/float32/dense", "unwritten:uniform,unwritten:normal"
    run = run_device(
        "sim", "--case", case, env={"SIM_FAULTS": f"{faults},unwritten:exponential"}, expect=1
    )
    evidence = run.records[case]["evidence"]
    assert (evidence["blame"], evidence["culprit"]) == ("inner_op", "uniform_")


def test_a_random_op_that_ignores_its_seed_still_shows_its_wrong_distribution(run_device):
    cases = {
        "core/exponential_/float32/dense": "wrong_distribution",
        "core/exponential_/float32/rank=0": "not_reproducible",
    }
    faults = {"SIM_FAULTS": "random_unseeded:exponential,random_biased=1:exponential"}
    run = run_device("sim", *(f"--case={case}" for case in cases), env=faults, expect=1)
    assert {case: it["evidence"]["symptom"] for case, it in run.records.items()} == cases


def test_a_view_that_copies_is_blamed_where_a_composite_writes_through_it(run_device):
    culprits = {
        "core/_chunk_cat/float32/dense": "narrow",
        "core/select_backward/float32/dense": "as_strided",
        # Its reshape copies, as it may.
        "core/matmul/float32/b=4,m=16,k=1,n=1,grouped_heads,other=transposed": "bmm",
    }
    # The last gives the device a reshape of its own, which is right in float32.
    kinds = "view_copied:narrow,view_copied:as_strided,wrong_value:bmm,wrong_value:reshape:int8"
    faults = {"SIM_FAULTS": kinds}
    run = run_device("sim", *(f"--case={case}" for case in culprits), env=faults, expect=1)
    assert {case: it["evidence"].get("culprit") for case, it in run.records.items()} == culprits
