"""Scripts from `devgauge repro` end well on a sound device, and badly on a faulty one."""

import random

import pytest
import sim_process
from planted import FAULTS, PHRASES
from repro_scripts import outcomes

# Scripts that once failed on a sound device.
AWKWARD = [
    "core/cat.out/float16/inner,out=resized",
    "core/dot/float32/history",
    "core/addcdiv_/float32/self=float16",
    "core/native_dropout/float64/p=0.0",
    "core/randint.low/int64/d0=0",
    "core/resize_/bool/self=offset",
    "core/mul.Tensor/float32/d1=1091,self=expanded",
]


def others_than(wanted, results):
    return {case: outcome for case, outcome in results.items() if not outcome.startswith(wanted)}


def test_scripts_fail_on_each_kind_of_fault():
    results = sim_process.call({"SIM_FAULTS": FAULTS}, outcomes, list(PHRASES))
    assert others_than(("AssertionError", "SystemExit: no error was raised"), results) == {}


@pytest.mark.parametrize(
    ("fault", "refuses_foreign_dtype"),
    [("missing", False), ("missing_stub", False), ("missing_dtype", True)],
)
def test_a_missing_kernel_is_no_refusal_unless_of_a_foreign_dtype(fault, refuses_foreign_dtype):
    mistake, foreign = "core/mm/float32/error=shape", "core/mm/float32/self=float64"
    results = sim_process.call({"SIM_FAULTS": f"{fault}:mm.default"}, outcomes, [mistake, foreign])
    assert results[mistake].startswith(("RuntimeError", "NotImplementedError"))
    assert (results[foreign] == "ok") == refuses_foreign_dtype


def test_scripts_pass_on_a_sound_device(devgauge):
    cases = []
    for op in ("add", "sum", "cat", "topk", "native_layer_norm", "_foreach_add", "linalg_qr"):
        listed = devgauge("list", "--device", "sim", "--op", op, "--dtype", "float32").stdout
        small = sorted(case for case in listed.split() if "total=" not in case)
        cases += random.Random(0).sample(small, 12)
    cases += [*PHRASES, *AWKWARD]
    results = sim_process.call({"SIM_DIFFERENT": 1}, outcomes, cases)
    # sim runs the CPU's kernels, so it shares their few faults; a run skips those cases.
    assert others_than(("ok", "no reference"), results) == {}
    assert len(others_than("ok", results)) < len(cases) / 20


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("core/add.Tensor/float32/self=sideways", "'self=sideways' is not a scenario"),
        ("modules/Linear/float32/train", "--case modules/Linear/float32/train"),
        ("trace/mm/float32/2x3-000000000000", "needs --trace FILE"),
    ],
)
def test_an_id_without_a_script_is_refused(devgauge, case, message):
    done = devgauge("repro", case, "--device", "sim", expect=2)
    assert message in done.stderr
    assert not done.stdout
