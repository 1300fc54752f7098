"""The modules suite, and the framework under the suites that are written in Python."""

import pytest

SUITE = ("--suite", "modules", "--jobs", "1")


def selecting(cases):
    return [word for case in cases for word in ("--case", case)]


def test_lists_over_100_modules_and_each_optimiser_form(devgauge):
    ids = [
        line.split("/") for line in devgauge("list", "--device", "hpu", *SUITE[:2]).stdout.split()
    ]
    assert len({name for _, name, _, _ in ids if name.startswith("nn.")}) >= 100
    forms = {scenario.split(",")[1] for _, name, _, scenario in ids if name == "optim.Adam"}
    assert forms == {"single", "foreach", "fused"}


def test_listing_needs_no_torch_once_cached(devgauge):
    words = ("list", "--device", "sim", "--suite", "modules,dynamo,distributed")
    first = devgauge(*words)
    second = devgauge(*words, env={"PYTHONPROFILEIMPORTTIME": 1})
    imported = {line.rpartition("|")[2].strip() for line in second.stderr.splitlines()}
    assert second.stdout == first.stdout
    assert "devgauge._store" in imported
    assert "torch" not in imported


def test_sound_device_with_other_arithmetic_passes(run_device):
    results = run_device("sim", *SUITE, "--shard", "7/25", "--seed", "5", env={"SIM_DIFFERENT": 1})
    assert len(results.having("pass")) > 300
    assert all(record["checks"] for record in results.having("pass"))


# A case, then its status and a part of its reason, with these faults planted.
FAULTS = (
    "wrong_value:gelu_backward,wrong_value:native_batch_norm,missing:hardswish,fallback:mish,"
    "strided_input:elu,tf32:addmm,wrong_value:_foreach_addcdiv,segfault:tanh"
)
EXPECTED = {
    "nn.GELU/float32/plain,eval": ("pass", ""),
    "nn.GELU/float32/plain,train": ("fail", "the gradient of input is wrong"),
    "nn.BatchNorm2d/bfloat16/plain,train": ("fail", "is wrong"),
    "nn.Hardswish/float32/plain,eval": ("missing", "hardswish"),
    "nn.Mish/float32/plain,eval": ("fallback", "mish"),
    "nn.ELU/float32/plain,train": ("pass", ""),
    "nn.ELU/float32/plain,train,sliced": ("fail", "output is wrong"),
    "nn.Linear/float32/plain,eval": ("fail", "output is wrong"),
    "nn.Tanh/float32/plain,eval": ("crash", "SIGSEGV"),
    "optim.Adam/float32/plain,single,dense": ("pass", ""),
    "optim.Adam/float32/plain,foreach,dense": ("fail", "after one step, parameter"),
}


@pytest.fixture(scope="module")
def faulty(run_program, read_results, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    cases = selecting(f"modules/{case}" for case in EXPECTED)
    words = ("devgauge", "run", "--device", "sim", "--out", out, *SUITE, *cases)
    run_program(*words, env={"SIM_FAULTS": FAULTS}, expect=1)
    return read_results(out).records


@pytest.mark.parametrize("case", EXPECTED)
def test_planted_fault_lands_on_its_case(faulty, case):
    record, (status, cause) = faulty[f"modules/{case}"], EXPECTED[case]
    assert record["status"] == status
    assert cause in record.get("reason", "")


def test_dictionary_and_precision_apply_and_values_depend_only_on_the_case(
    run_device, write_file, faulty
):
    registry = write_file(
        "acme.yaml",
        """
version: 1
devices:
  acme: {extends: sim, precision: {tf32: true}}
dtypes:
  acme: {modules: {nn.Linear: [float32]}}
""",
    )
    gelu = "modules/nn.GELU/float32/plain,train"
    cases = selecting([gelu, "modules/nn.Linear/float??/plain,eval"])
    words = ("--registry", registry, *SUITE, *cases)
    results = run_device("acme", *words, env={"SIM_FAULTS": FAULTS}, expect=1)
    assert results.statuses["modules/nn.Linear/float32/plain,eval"] == "pass"
    assert results.statuses["modules/nn.Linear/float64/plain,eval"] == "unsupported"
    assert results.records[gelu]["detail"] == faulty[gelu]["detail"]
