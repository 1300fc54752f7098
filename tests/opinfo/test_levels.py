"""The levels are frozen: other cases, or other sizes for these, need a new version of the list."""

import hashlib
from collections import Counter

import pytest

#: For version 1: the ids' digest, and the cases, distinct shapes and signatures.
PINNED = {
    "bringup": ("665634a0eb78b38a", 296, 59, 160),
    "inference": ("99a5e1761ab6a5c1", 4_500, 364, 1_600),
    "training": ("bdc348faef44dafd", 20_032, 909, 9_988),
}
MOST_SIGNATURES = {"bringup": 300, "inference": 4_000, "training": 10_000}
PINNED_WITH = "2.14."
#: torch composes these of `alias`, `all` and `empty`, and the table has no rows for them.
COMPOSED = {"detach", "_is_all_true", "empty_like", "new_empty", "new_empty_strided"}


def base_of(form):
    name = form.partition(".")[0]
    return name if name.endswith("__") else name.removesuffix("_")


@pytest.fixture(scope="module")
def plans(run_program):
    """For each level, what becomes of each case, and the counts of `--cost`."""

    def plan(level):
        words = ["devgauge", "list", "--device", "sim", "--level", level, "--why", "--cost"]
        lines = run_program(*words).stdout.splitlines()
        actions = dict(line.split("\t")[:2] for line in lines if "\t" in line)
        return actions, dict(line.split(": ") for line in lines if "\t" not in line)

    return {level: plan(level) for level in PINNED}


@pytest.mark.parametrize("level", PINNED)
def test_a_level_has_the_same_cases_on_any_torch(plans, level):
    digest = hashlib.sha256("\n".join(sorted(plans[level][0])).encode()).hexdigest()
    assert (digest[:16], len(plans[level][0])) == PINNED[level][:2]


@pytest.mark.parametrize("level", PINNED)
def test_the_table_still_makes_each_case_at_its_size(plans, level):
    from devgauge._installed import torch

    actions, cost = plans[level]
    assert int(cost["distinct signatures"]) <= MOST_SIGNATURES[level]
    if not torch().version.startswith(PINNED_WITH):
        pytest.skip("another torch has other ops")
    assert [case for case, action in actions.items() if action != "run"] == []
    assert (int(cost["distinct shapes"]), int(cost["distinct signatures"])) == PINNED[level][2:]


def test_each_level_holds_the_one_before_and_standard_holds_them(plans, devgauge):
    bringup, inference, training = (set(actions) for actions, _ in plans.values())
    assert bringup < inference < training
    ops = ["add", "convolution", "upload_dense"]
    standard = set(devgauge("list", "--device", "sim", "--op", ",".join(ops)).stdout.split())
    assert {case for case in training if base_of(case.split("/")[1]) in ops} < standard


def test_a_level_asks_for_no_error_and_no_denormal(plans):
    words = Counter(
        word.rpartition("=")[0 if word.startswith("error=") else 2]
        for case in plans["training"][0]
        for word in case.rpartition("/")[2].split(",")
    )
    assert not {"error", "out_of_range", "mismatched", "stray", "denormal"} & set(words)
    assert min(words[word] for word in ("nan", "offset", "transposed", "backward")) > 1_000
    assert min(words[word] for word in ("history", "any_stream", "4194304")) > 50
    assert not [case for case in plans["inference"][0] if "backward" in case]


def test_the_levels_have_the_ops_of_the_models(plans, source_folder):
    held = {level: {base_of(case.split("/")[1]) for case in plans[level][0]} for level in plans}
    lacking = set()
    for line in (source_folder / "opinfo/corpus.tsv").read_text().splitlines():
        first, *rest = line.split("\t")
        if first == "model":
            level = rest[-1]
        elif base_of(first) not in held[level]:
            lacking.add(first)
    assert lacking == COMPOSED


def test_bringup_finds_a_fault_that_needs_three_conditions_and_nothing_else(run_device):
    fault = {"SIM_FAULTS": "strided_input@mat2+offset+large:mm"}
    results = run_device("sim", "--level", "bringup", "--jobs", 1, env=fault, expect=1)
    assert set(results.statuses.values()) == {"pass", "fail"}
    assert {record["op"] for record in results.having("fail")} == {"mm"}
    assert results.summary["selection"]["level_version"] == 1
    assert results.summary["ops_passing"] == results.summary["ops_planned"] - 1


def test_training_finds_races_and_faults_of_mixed_precision(run_device):
    found_by = {
        "stream_race:gelu": "core/gelu/float32/any_stream",
        "late_copy:download": "core/download_dense/float32/non_blocking=true",
        "mixed_layout:upload:bool": "core/upload_view/bool/src=transposed,dst=offset",
        "result_dtype:hardswish": "core/hardswish_backward/bfloat16/self=float32",
    }
    cases = [f"--case={case}" for case in found_by.values()]
    env = {"SIM_FAULTS": ",".join(found_by)}
    results = run_device("sim", "--level", "training", "--jobs", 1, *cases, env=env, expect=1)
    assert results.statuses == dict.fromkeys(found_by.values(), "fail")


def test_a_level_needs_no_capability(devgauge, run_device, write_file):
    profile = "version: 1\ndevices:\n  bare: {extends: sim, capabilities: []}\n"
    registry = ["--registry", write_file("bare.yaml", profile)]
    plan = devgauge("list", "--device", "bare", *registry, "--level", "training", "--why").stdout
    assert [line for line in plan.splitlines() if "capability" in line] == []
    # A side stream would meet this fault.
    env = {"SIM_FAULTS": "wrong_value+side_stream:gelu"}
    cases = [f"--case=core/gelu/float32/{word}" for word in ("stream", "any_stream")]
    cases.append("--case=core/upload_view/float32/*")
    statuses = run_device("bare", *registry, "--jobs", 1, *cases, env=env).statuses
    assert statuses.pop("core/gelu/float32/stream") == "unsupported"
    assert Counter(statuses.values()) == {"pass": 8}


@pytest.mark.parametrize(
    ("words", "says"),
    [
        (["--level", "infrence"], "did you mean 'inference'"),
        (["--level", "bringup", "--depth", "smoke"], "give --level or --depth"),
        (["--level", "bringup", "--suite", "models"], "not of 'models'"),
    ],
)
def test_a_level_is_not_mixed_with_other_selections(devgauge, words, says):
    assert says in devgauge("list", "--device", "sim", *words, expect=2).stderr
