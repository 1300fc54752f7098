"""`probe` and `ops`, on sim under another name with gaps and faults planted in it."""

import pytest

DEVICE = {
    "SIM_NAME": "acme",
    "SIM_NARROW": "float64",
    "SIM_VISIBLE_DEVICES": "0",
    "SIM_FAULTS": "missing:log1p,missing_dtype:add:float16,wrong_value:mul:float32,fallback:sort",
}
OPS = ["--op", "add,log1p,mul,sort", "--dtype", "float16,float32,int64", "--jobs", "1"]


@pytest.fixture(scope="module")
def draft(run_program):
    return run_program("devgauge", "probe", "--import", "devgauge.sim", *OPS, env=DEVICE).stdout


def test_the_draft_describes_the_device(draft):
    lines = [line.strip() for line in draft.splitlines()]
    assert "device_type: acme" in lines
    assert "precision: {narrowed: {float64: float32}}" in lines
    assert "distributed_backends: [acmeccl]" in lines
    assert "streams" in draft
    assert "multi_device" not in draft
    assert lines[lines.index("ops:") + 1 :] == ["add: [default, -float16]", "log1p: []"]


def test_a_wrong_answer_stays_claimed(draft, devgauge, write_file):
    assert "#   mul\n" in draft
    words = ["--device", "acme", "--registry", write_file("acme.yaml", draft), "--why"]
    dispositions = devgauge("list", *words, "--op", "mul,log1p", "--case", "*/float32/dense").stdout
    for line in dispositions.splitlines():
        assert ("unsupported" in line) == ("log1p" in line)
    assert "core/mul.Tensor/" in dispositions


def test_check_reports_drift_both_ways(draft, devgauge, write_file):
    stale = draft.replace("streams, ", "").replace("acmeccl", "oldccl")
    words = ["--check", "--device", "acme", "--registry", write_file("acme.yaml", stale), *OPS]
    later = {**DEVICE, "SIM_NARROW": "", "SIM_FAULTS": "missing:log1p,missing_dtype:mul:int64"}
    assert devgauge("probe", *words, env=later, expect=1).stdout.splitlines() == [
        "there, but not claimed: capability: streams",
        "claimed, but not there: distributed backend: oldccl",
        "there, but not claimed: distributed backend: acmeccl",
        "precision: float64 is computed as float64, and the profile says float32",
        "there, but not claimed: add: float16",
        "claimed, but not there: mul: int64",
        "acme: 6 differences from the profile, in 4 ops tried",
    ]


def test_a_module_that_crashes_is_reported(devgauge, write_file):
    write_file("torch_crash.py", "import os\nprint('last words', flush=True)\nos.abort()\n")
    done = devgauge("probe", "--import", "torch_crash", expect=3)
    assert done.stdout == ""
    assert "SIGABRT" in done.stderr
    assert "last words" in done.stderr


def test_bad_usage_is_refused(devgauge):
    assert "--import" in devgauge("probe", expect=2).stderr
    assert "--device" in devgauge("probe", "--check", "--import", "x", expect=2).stderr
    assert "'core'" in devgauge("ops", "--device", "sim", "--list", "cor", expect=2).stderr


def test_the_census_believes_what_it_sees_over_what_is_registered(devgauge):
    faults = {"SIM_FAULTS": "missing_stub:log1p,fallback:sort,wrong_value:mul"}
    words = ["--device", "sim", "--op", "log1p,sort,mul,linear", "--dtype", "float32"]
    listing = devgauge("ops", *words, "--list", "all", "--jobs", "1", env=faults).stdout
    standing = {name: kind for kind, _, name in map(str.split, listing.splitlines())}
    assert [standing[name] for name in ("mul.out", "linear", "sort", "log1p.out")] == [
        "native",
        "decomposed",
        "fallback",
        "missing",
    ]
