"""Mistakes in a profile that would help its score are refused, or warned of."""

import json
import sys

import pytest

SELECTION = ("--op", "exp", "--dtype", "float32", "--depth", "smoke")


def rule(keys):
    return f"device_type: acme, rules: [{{{keys}, reason: r}}]"


@pytest.fixture
def said(devgauge, write_file):
    """What `list` and `check` print on standard error about a profile with these keys."""

    def run(keys, expect=0):
        write_file("acme.yaml", f"devices:\n  acme: {{{keys}}}\n")
        words = ("--registry", "acme.yaml", "--device", "acme")
        listed = devgauge("list", *words, *SELECTION, expect=expect).stderr
        checked = devgauge("check", *words, expect=expect).stderr
        assert checked in listed
        return checked

    return run


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (rule("ops: exp, tolerance: {rtol: 1e4}"), "an rtol of 10000 lets a result of all zeros"),
        (rule("ops: exp, tolerance: {rtol: 1}"), "give one below 1 "),
        (rule("ops: exp, tolerance: {rtol: 1e-4, atol: 1e4}"), "an atol of 10000"),
        ("extends: sim, precision: {narrowed: {float32: float8_e5m2}}", "wrong answers pass"),
        ("extends: sim, gate: {suites: {cor: {min_pass: 99}}}", "did you mean 'core'?"),
        ("extends: sim, gate: {suites: {Upsteam: {min_pass: 99}}}", "did you mean 'upstream'?"),
    ],
)
def test_what_cannot_be_meant_is_refused(said, keys, message):
    printed = said(keys, expect=2)
    assert "acme.yaml:2:" in printed
    assert message in printed


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (rule("ops: exp, tolerance: {rtol: 0.05}"), "an rtol of 0.05 is past 1%"),
        (rule("ops: exp, tolerance: {atol: 10}"), "an atol of 10 is past 1%"),
        (rule("match: 'core/exp*', tolerance: {rtol: 1e-3}"), "also selects other ops"),
        (rule("match: '*', expect: xfail, strict: false"), "no failure is unexpected"),
        ("extends: sim, precision: {narrowed: {float32: bfloat16}}", "narrowed to bfloat16"),
        ("extends: sim, precision: {narrowed: {int64: uint32}}", "narrowed to uint32"),
        ("extends: cpu, import: [torch_acme]", "the device type of 'acme' is cpu"),
        ("extends: cuda, device_type: acme", "inherits the rules of 'cuda'"),
        ("extends: sim, gate: {min_pass: 0.95}", "did you mean 95?"),
        ("extends: sim, gate: {suites: {compile: {min_pass: 99}}}", "the suite 'compile'"),
    ],
)
def test_what_is_seldom_meant_is_warned_of(said, keys, message):
    [line] = said(keys).splitlines()
    assert line.startswith("acme.yaml:2:")
    assert ": warning: " in line
    assert message in line


def test_an_ordinary_profile_draws_no_warning(said):
    keys = rule("match: 'core/exp/*', tolerance: {rtol: 0.01, atol: 0.01}")
    narrowed = "precision: {narrowed: {float64: float32, int64: int32, cdouble: cfloat}}"
    assert not said(f"{keys}, {narrowed}, gate: {{suites: {{upstream: {{min_pass: 90}}}}}}")


def test_a_run_shows_the_first_warnings_and_counts_the_rest(devgauge, write_file):
    rules = [{"ops": "exp", "expect": "xfail", "expires": "2020-01-01", "reason": "r"}] * 11
    write_file("a.yaml", json.dumps({"devices": {"sim": {"rules": rules}}}))
    printed = devgauge("list", "--registry=a.yaml", "--device=sim", *SELECTION).stderr
    assert printed.count("the rule expired on 2020-01-01, and still applies") == 8
    assert "and 3 more warnings" in printed


@pytest.mark.parametrize("runner", ["run", "pytest"])
def test_the_cpu_under_another_name_claims_no_fallback_detection(
    run_program, read_results, write_file, tmp_path, runner
):
    write_file("test_x.py", "import torch\ndef test_it(device): torch.ones(2, device=device).abs()")
    write_file("acme.yaml", "devices: {acme: {extends: cpu, import: [json]}}")
    command = {
        "run": ("devgauge", "run", "--out=out", "--jobs=1", *SELECTION),
        "pytest": (sys.executable, "-m", "pytest", "-q", "--devgauge-out=out"),
    }[runner]
    layer = {"DEVGAUGE_REGISTRY": "acme.yaml"}
    done = run_program(*command, "--device=acme", cwd=tmp_path, env=layer)
    assert "acme.yaml:1:11: warning: the device type of 'acme' is cpu" in done.stdout + done.stderr
    assert read_results(tmp_path / "out").summary["fallback_detection"].startswith("none")


@pytest.mark.parametrize(
    ("given", "meant"),
    {
        "fp16": "float16",
        "BF16": "bfloat16",
        "torch.fp32": "float32",
        "f64": "float64",
        "i64": "int64",
        "u8": "uint8",
        "c64": "complex64",
        "byte": "uint8",
        "fp8_e5m2": "float8_e5m2",
    }.items(),
)
def test_other_libraries_names_suggest_the_right_dtype(devgauge, given, meant):
    printed = devgauge("list", "--device=cpu", "--dtype", given, expect=2).stderr
    assert f"did you mean '{meant}'?" in printed
