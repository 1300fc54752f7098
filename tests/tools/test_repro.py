"""Scripts from `devgauge repro` agree with the run, and tell `git bisect` the truth."""

import random
import re
import sys

import pytest
import sim_process
from planted import FAULTS, PHRASES
from repro_scripts import outcomes, text_of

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


# What a vendor's package may do, on top of sim.
VENDOR = """
import os, torch
import devgauge.sim
from torch.utils._python_dispatch import TorchDispatchMode

aten, library, seeds, fallbacks = torch.ops.aten, torch.library.Library("aten", "IMPL"), [0], [0]

def power(x, exponent):
    "Each layout has another error, of up to a few times the tolerance."
    error = hash((*x.shape, *x.stride(), x.storage_offset())) % 40 * 2e-7
    return (x.double().pow(exponent) * (1 + error)).to(x.dtype)

def exponential_(x, lambd=1, generator=None):
    "Only the vendor's own call seeds it."
    state = torch.get_rng_state(), torch.sim.get_rng_state()
    seeds[0] += 1000
    torch.manual_seed(seeds[0])
    x.uniform_().neg_().log1p_().div_(-lambd)
    torch.set_rng_state(state[0]), torch.sim.set_rng_state(state[1])
    return x

def tan(x):
    fallbacks[0] += 1
    return x.double().sin().div((x.double() + torch.pi / 2).sin()).to(x.dtype)

def cos(x):
    return x.cpu().cos().to(x.device)

def cosh(x):
    "Checks its operand on the host, and computes on the device."
    assert x.cpu().isfinite().all()
    return x.double().exp().add(x.double().neg().exp()).div(2).to(x.dtype)

def seed(number):
    seeds[0] = number

def count():
    return fallbacks[0]

def patch():
    library.impl("sqrt", lambda x: power(x, 0.5), "PrivateUse1")
    library.impl("rsqrt", lambda x: power(x, -0.5), "PrivateUse1")
    library.impl("exponential_", exponential_, "PrivateUse1")
    for kernel in (tan, cos, cosh):
        library.impl(kernel.__name__, kernel, "PrivateUse1")

class Wrong(TorchDispatchMode):
    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        result = op(*args, **kwargs or {})
        return result + 1 if op is aten.neg.default else result

def enter_wrong_mode():
    Wrong().__enter__()

def leave_early():
    library.impl("neg", lambda x: os._exit(0), "PrivateUse1")
"""
PROFILES = """
version: 1
devices:
  patched:
    extends: sim
    setup: vendor:patch
    seed: vendor:seed
    fallback_counter: vendor:count
    precision: {narrowed: {float64: float32}}
    rules:
      - {ops: [rsqrt], tolerance: {rtol: 5e-6}, reason: It is an estimate.}
  wrong_mode: {extends: sim, setup: "vendor:enter_wrong_mode"}
  leaving: {extends: sim, setup: "vendor:leave_early"}
  impatient: {extends: sim, timeout: 1}
  unloadable: {extends: sim, import: [no_such_module]}
  crashing: {extends: sim, setup: "os:abort"}
"""


@pytest.fixture
def vendor(write_file, tmp_path, monkeypatch):
    """The layer with those profiles. The vendor's module can be imported."""
    write_file("vendor.py", VENDOR)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    monkeypatch.syspath_prepend(tmp_path)
    return write_file("vendor.yaml", PROFILES)


@pytest.fixture
def agreement(run_program, source_folder):
    """The benchmark's last line, for a run all of whose drawn cases must agree."""

    def measure(results, *words, env=None):
        bench = source_folder / "bench" / "repro_agreement.py"
        done = run_program(sys.executable, bench, results.folder, *words, env=env)
        return done.stdout.splitlines()[-1]

    return measure


def others_than(wanted, results):
    return {case: outcome for case, outcome in results.items() if not outcome.startswith(wanted)}


@pytest.mark.parametrize("check", [None, "all"])
def test_scripts_fail_on_each_kind_of_fault(check):
    words = [list(PHRASES), None, "sim", (), check]
    results = sim_process.call({"SIM_FAULTS": FAULTS}, outcomes, *words)
    assert others_than("AssertionError", results) == {}


@pytest.mark.parametrize(
    ("fault", "refuses_foreign_dtype"),
    [("missing", False), ("missing_stub", False), ("missing_dtype", True)],
)
def test_a_missing_kernel_is_no_refusal_unless_of_a_foreign_dtype(fault, refuses_foreign_dtype):
    mistake, foreign = "core/mm/float64/error=shape", "core/mm/float32/self=float64"
    faults = {"SIM_FAULTS": f"{fault}:mm.default" + ":float64" * refuses_foreign_dtype}
    results = sim_process.call(faults, outcomes, [mistake, foreign])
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
    assert others_than(("ok", "unknown: AssertionError", "refused"), results) == {}
    assert len(others_than("ok", results)) < len(cases) / 20


def test_scripts_agree_with_a_run_on_sim(run_device, agreement):
    env = {"SIM_FAULTS": "raise:mm,fallback:relu,strided_input:sin,segfault+empty:sin"}
    words = ["--op=mm", "--op=relu", "--op=sin", "--dtype=float32", "--suite=core", "--shard=1/4"]
    results = run_device("sim", *words, "--jobs", 1, env=env, expect=1)
    assert agreement(results, "--cases", 16, env=env).startswith("16 of 16 agree")


def test_scripts_agree_with_a_run_on_a_device_without_storage(run_device, agreement):
    words = ["--op=add", "--op=sinh", "--op=native_channel_shuffle", "--dtype=float32"]
    results = run_device("lazy", *words, "--suite=core", "--depth=smoke", "--jobs", 1, expect=None)
    assert agreement(results, "--cases", 10).startswith("10 of 10 agree")


def test_scripts_follow_the_profile_to_the_edge_of_its_tolerance(devgauge, run_device, vendor):
    listed = devgauge("list", "--device=sim", "--suite=core", "--op=sqrt", "--op=rsqrt").stdout
    sweeps = [
        [
            case
            for case in listed.split()
            if case.startswith(start) and not re.search(r"=\d{4}|shapes=", case)
        ]
        for start in ("core/sqrt/float32/", "core/sqrt/float64/", "core/rsqrt/float32/")
    ]
    hooked = {"core/exponential_/float32/dense": "pass", "core/tan/float32/dense": "fallback"}
    hooked |= {"core/cos/float32/dense": "fallback", "core/cosh/float32/dense": "pass"}
    cases = [*hooked, *(case for sweep in sweeps for case in sweep)]
    words = [f"--case={case}" for case in cases]
    results = run_device("patched", "--registry", vendor, *words, "--jobs", 1, expect=1)
    assert all({results.statuses[case] for case in sweep} >= {"pass", "fail"} for sweep in sweeps)
    assert hooked.items() <= results.statuses.items()
    checks = dict.fromkeys(cases) | {"core/cos/float32/dense": "fallback"}
    scripts = sim_process.call({}, outcomes, cases, None, "patched", [str(vendor)], checks)
    assert {case: outcome == "ok" for case, outcome in scripts.items()} == {
        case: status == "pass" for case, status in results.statuses.items()
    }


def test_one_check_fails_for_its_own_fault_alone():
    checks = {
        "core/mm/float32/dense": "call",
        "core/gather/float32/index=out_of_range": "error",
        "core/relu/float32/dense": "fallback",
        "core/cosh/float32/dense": "operands",
    }
    faults = {"SIM_FAULTS": "missing:mm,unchecked_index:gather,fallback:relu,input_mutated:cosh"}
    words = [list(checks), None, "sim", (), checks]
    assert "ok" not in sim_process.call(faults, outcomes, *words).values()
    faults = {"SIM_FAULTS": "wrong_value:mm,wrong_value:gather,wrong_value:relu,wrong_value:cosh"}
    assert set(sim_process.call(faults, outcomes, *words).values()) == {"ok"}


def test_a_refusal_counts_only_where_the_plain_call_works_on_the_device():
    cases = [f"core/{op}/float32/error=shape" for op in ("mm", "bmm", "addmm")]
    results = sim_process.call({"SIM_FAULTS": "raise:mm,fallback:bmm"}, outcomes, cases)
    assert [results[case].partition(":")[0] for case in cases] == [
        "RuntimeError",
        "AssertionError",
        "ok",
    ]


@pytest.mark.parametrize(
    ("device", "fault", "check", "code"),
    [
        ("sim", "segfault:neg", None, 1),
        ("impatient", "hang:neg", None, 1),
        ("wrong_mode", "", None, 1),  # a reference that it reached would be as wrong
        ("leaving", "", "all", 1),
        ("unloadable", "", "all", 125),
        ("crashing", "", "all", 125),
    ],
)
def test_the_exit_code_suits_git_bisect(
    run_program, write_file, vendor, device, fault, check, code
):
    words = ["core/neg/float32/dense", None, device, [str(vendor)], check]
    script = write_file("bug.py", sim_process.call({}, text_of, *words))
    run_program(sys.executable, script, env={"SIM_FAULTS": fault}, expect=code, timeout=100)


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
