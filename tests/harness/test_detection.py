"""The op cases pass on a sound device, and catch and explain each kind of fault."""

import shlex
import sys

import pytest
import sim_process
from planted import FAULTS, PHRASES
from repro_scripts import outcomes


def selecting(cases):
    return [word for case in cases for word in ("--case", case)]


@pytest.fixture(scope="module")
def faulty(run_program, read_results, tmp_path_factory):
    out = tmp_path_factory.mktemp("faulty")
    words = ["run", "--device", "sim", "--jobs", 1, "--out", out, *selecting(PHRASES)]
    run_program("devgauge", *words, env={"SIM_FAULTS": FAULTS}, expect=1)
    return read_results(out).records


@pytest.mark.parametrize("case", PHRASES)
def test_a_fault_is_caught_and_its_trigger_named(faulty, case):
    record = faulty[case]
    assert record["status"] == "fail"
    assert PHRASES[case] in f"{record['reason']}\n{record.get('detail')}"


def test_the_same_cases_pass_on_a_sound_device_that_is_not_the_cpu(run_device):
    results = run_device("sim", "--jobs", 1, *selecting(PHRASES), env={"SIM_DIFFERENT": 1})
    assert results.statuses == dict.fromkeys(PHRASES, "pass")


def test_the_printed_command_gives_a_smaller_script_that_fails(faulty, run_program, devgauge):
    detail = faulty["core/add.out/float32/out=transposed"]["detail"]
    words = shlex.split(detail.partition("smallest: devgauge ")[2])
    assert words[-1].endswith("out=transposed,dims=2")
    script = devgauge(*words).stdout
    assert len(script.splitlines()) <= 20
    assert script.count("assert") == 2  # the dtype and shape, and the values
    done = run_program(sys.executable, "-c", script, env={"SIM_FAULTS": FAULTS}, expect=1)
    assert "AssertionError" in done.stderr


def test_each_printed_check_fails_with_the_fault_and_passes_without(faulty):
    checks = {}
    for record in faulty.values():
        if words := shlex.split((record.get("detail") or "").partition("smallest: ")[2]):
            checks[words[-1]] = words[-2] if "--check" in words else None
    assert {"values", "operands", None} <= set(checks.values())
    for faults, outcome in ((FAULTS, "AssertionError"), ("", "ok")):
        words = [list(checks), None, "sim", (), checks]
        ended = sim_process.call({"SIM_FAULTS": faults}, outcomes, *words)
        assert {case: it for case, it in ended.items() if not it.startswith(outcome)} == {}


@pytest.mark.parametrize(
    ("path", "case"),
    [
        ("upload", "core/sin/float16/dense"),
        ("download", "core/sin/float16/dense"),
        ("upload", "core/eq.Scalar/float16/freed"),
    ],
)
def test_a_fault_in_copies_is_not_blamed_on_the_op(run_device, path, case):
    env = {"SIM_FAULTS": f"wrong_value:{path}:float16"}
    record = run_device("sim", "--jobs", 1, "--case", case, env=env, expect=1).records[case]
    assert record["reason"].startswith("copies to or from the device change values")


OWN_TO = """
import torch
import devgauge.sim

def to_copy(self, *, dtype=None, device=None, **others):
    copy = torch.empty(self.shape, dtype=dtype or self.dtype, device=device or self.device)
    return copy.copy_(self).add_(1) if self.dtype == torch.float16 else copy.copy_(self)

library = torch.library.Library("aten", "IMPL")
library.impl("_to_copy", to_copy, "PrivateUse1")
"""


def test_transfers_go_through_a_backends_own_to(run_device, write_file):
    write_file("own_to.py", OWN_TO)
    layer = write_file("own_to.yaml", "devices: {sim: {import: [own_to]}}")
    expected = {"core/sin/float16/dense": "fail", "core/sin/float32/dense": "pass"}
    results = run_device("sim", "--registry", layer, "--jobs", 1, *selecting(expected), expect=1)
    assert results.statuses == expected
    assert results.records["core/sin/float16/dense"]["reason"].startswith("copies to or from")


LEGAL_KERNELS = """
import torch
import devgauge.sim

def conjugate_lazily(self, *, out):
    torch._C._set_conj(out.copy_(self), True)
    return out

def refuse(grad, x):
    if (grad.dtype, grad.device) != (x.dtype, x.device):
        raise RuntimeError("expected one dtype, on one device")
    tanh = torch.nn.functional.softplus(x).tanh()
    return grad * (tanh + x * x.sigmoid() * (1 - tanh * tanh))

def lack(grad, x):
    if (grad.dtype, grad.device) != (x.dtype, x.device):
        raise NotImplementedError("\\"silu\\" not implemented for 'Double'")
    return torch.ops.aten.silu_backward.grad_input(grad, x, grad_input=torch.empty_like(x))

def conjugate_and_overrun(self, *, out):
    out.as_strided([1], [1], 0).fill_(7)
    return conjugate_lazily(self.sin().conj(), out=out)

library = torch.library.Library("aten", "IMPL")
library.impl("silu_backward", lack, "PrivateUse1")
library.impl("sin.out", conjugate_and_overrun, "PrivateUse1")
library.impl("conj_physical.out", conjugate_lazily, "PrivateUse1")
library.impl("mish_backward", refuse, "PrivateUse1")
"""


def test_a_lazy_destination_and_a_refused_optional_call_are_no_faults(run_device, write_file):
    write_file("legal_kernels.py", LEGAL_KERNELS)
    layer = write_file("legal.yaml", "devices: {sim: {import: [legal_kernels]}}")
    expected = {
        "core/conj_physical.out/complex64/out=offset": "pass",
        "core/mish_backward/float32/self=float64": "pass",
        "core/mish_backward/float32/self=stray": "pass",
        "core/mish_backward/float32/dense": "pass",
        "core/silu_backward/float32/self=float64": "pass",
        "core/silu_backward/float32/self=stray": "missing",
        "core/sin.out/complex64/out=offset": "fail",
    }
    words = ["--registry", layer, "--jobs", 1, *selecting(expected)]
    results = run_device("sim", *words, expect=1)
    assert results.statuses == expected
    assert "outside its own" in results.records["core/sin.out/complex64/out=offset"]["reason"]


SHUFFLED_SUMS = """
import torch
import devgauge.sim

def scatter_add(self, dim, index, src):
    order = torch.randperm(index.size(dim), generator=torch.Generator().manual_seed(35))
    order = order.to(self.device)
    index, src = index.index_select(dim, order), src.index_select(dim, order)
    return torch.scatter_add(self, dim, index, src, out=torch.empty_like(self))

library = torch.library.Library("aten", "IMPL")
library.impl("scatter_add", scatter_add, "PrivateUse1")
library.impl("scatter_add_", lambda x, *rest: x.copy_(scatter_add(x, *rest)), "PrivateUse1")
"""


def test_a_long_sum_of_gradients_may_be_added_in_any_order(run_device, write_file):
    """One sum of 8,932 terms nearly cancels, and this order rounds it badly."""
    write_file("shuffled_sums.py", SHUFFLED_SUMS)
    layer = write_file("shuffled.yaml", "devices: {sim: {import: [shuffled_sums]}}")
    case = "core/cummin/float32/outer,backward,d0=65603"
    assert run_device("sim", "--registry", layer, "--case", case).statuses == {case: "pass"}


@pytest.mark.parametrize(
    ("seed", "case"),
    [
        (1, "core/floor_divide/bfloat16/other=scalar,other=float64"),
        (22, "core/floor_divide.out/float16/*self=bfloat16*other=scalar*"),
    ],
)
def test_a_0_dim_divisor_may_be_rounded_to_the_common_dtype(run_device, seed, case):
    """At these seeds, a quotient is nearly whole."""
    results = run_device("sim", "--seed", seed, "--case", case, env={"SIM_DIFFERENT": 1})
    assert list(results.statuses.values()) == ["pass"]


def test_the_smoke_depth_has_no_unexpected_result(run_device):
    results = run_device("sim", "--depth", "smoke", "--jobs", 1)
    passed = results.having("pass")
    assert len({record["op"] for record in passed}) > 450
    assert len(results.having("skip")) < len(passed) / 50
