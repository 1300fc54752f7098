"""Faults that no single call shows, and caches that look like them."""

import shutil
from pathlib import Path

import pytest

REGISTRY = "version: 1\ndevices: {acme: {extends: sim, import: [kernels_over_time]}}"
# The second derivative of softplus calls sigmoid, and its first does not.
FAULTS = {"SIM_FAULTS": "wrong_value:sigmoid"}
# A case, then its status and a part of its reason.
EXPECTED = {
    "sin/float32/dense": ("pass", ""),
    "sin/float32/calls=16": ("fail", "the process's memory grows with each call"),
    "cos/float32/calls=16": ("pass", ""),
    "cos/float32/shapes=16": ("fail", "grows with each new shape"),
    "tan/float32/shapes=16": ("pass", ""),
    "exp/float32/calls=16": ("pass", ""),
    "cosh/float32/dense": ("pass", ""),
    "cosh/float32/deterministic": ("fail", "the result is wrong"),
    "tanh/float32/deterministic": ("pass", ""),
    "erf/float32/dense": ("pass", ""),
    "erf/float32/threads": ("fail", "when other threads make the call too"),
    "cumsum/float32/dims=64,calls=128": ("pass", ""),
    "cumsum/float32/dims=64,deterministic,calls=16": ("fail", "other bits"),
    "softplus/float32/backward": ("pass", ""),
    "softplus/float32/backward,twice": ("fail", "the second gradient of self is wrong"),
}


@pytest.fixture(scope="module")
def records(run_program, read_results, tmp_path_factory):
    folder = tmp_path_factory.mktemp("acme")
    (folder / "acme.yaml").write_text(REGISTRY)
    shutil.copy(Path(__file__).with_name("kernels_over_time.py"), folder)
    words = ["--device=acme", "--registry=acme.yaml", "--jobs=1", "--out=out"]
    words += [f"--case=core/{case}" for case in EXPECTED]
    run_program("devgauge", "run", *words, cwd=folder, env=FAULTS, expect=1)
    return read_results(folder / "out").records


@pytest.mark.parametrize("case", EXPECTED)
def test_faults_are_told_from_caches(records, case):
    record, (status, cause) = records[f"core/{case}"], EXPECTED[case]
    assert record["status"] == status
    assert cause in record.get("reason", "")


def test_a_leak_has_a_symptom_of_its_own(records):
    evidence = records["core/sin/float32/calls=16"]["evidence"]
    assert (evidence["symptom"], evidence["trigger"]) == ("leak", "calls")
