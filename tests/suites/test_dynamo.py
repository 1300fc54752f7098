"""The dynamo suite, on sim's compile backends and on backends that a profile brings."""

import json

import pytest

VENDOR = """
import torch

@torch._dynamo.register_backend
def acme_scaled(graph, inputs, options):
    return lambda *arguments: [result * options["scale"] for result in graph(*arguments)]

@torch._dynamo.register_backend
def acme_skips(graph, inputs):
    raise torch._dynamo.exc.SkipFrame("not today")
"""
REGISTRY = """
version: 1
devices:
  acme:
    extends: sim
    import: [devgauge.sim, acme_compiler]
    dynamo_backends: [sim_graphs]
    rules:
      - match: dynamo/matmul/*
        add_backends: [{name: acme_scaled, options: {scale: 1}}, acme_absent]
        reason: options
      - match: dynamo/broadcasting/*
        add_backends: [{name: acme_scaled, options: {scale: 2}}]
        remove_backends: [sim_graphs]
        reason: other options
      - {match: "dynamo/graph_break/*", add_backends: [acme_skips], reason: returns to eager}
"""
FAULTS = (
    "miscompile:gelu,dropped_mutation:copy,stale_shape:sin,wrong_value:erf,missing:_cdist_forward,"
    "unregistered:scheduling,unregistered:device_op_overrides,unregistered:device_interface"
)
# A case, then its status and a part of its reason.
EXPECTED = {
    "matmul/float32/inference/backend=sim_graphs": ("pass", ""),
    "matmul/float32/inference/backend=acme_scaled": ("pass", ""),
    "matmul/float32/inference/backend=acme_absent": ("missing", "registered as acme_absent"),
    "broadcasting/float32/inference/backend=acme_scaled": ("fail", "output is wrong"),
    "graph_break/float32/script/backend=sim_graphs": ("pass", ""),
    "graph_break/float32/script/backend=acme_skips": ("fail", "received"),
    "bias_gelu/float32/inference/backend=sim_graphs": ("fail", "in call 1, output[0] is wrong"),
    "input_mutation/float32/inference/backend=sim_graphs": ("fail", "after call 1, input[0]"),
    "pointwise_chain/float32/inference/backend=sim_graphs": ("pass", ""),
    "dynamic_pointwise/float32/script/backend=sim_graphs": ("fail", "of shape [3, 1031]"),
    "transcendentals/float32/inference/backend=sim_graphs": ("fail", "without compiling"),
    "gelu/float32/table,dense/backend=sim_graphs": ("fail", "the result"),
    "sort/float32/table,dense/backend=sim_graphs": ("pass", ""),
    "erf/float32/table,dense/backend=sim_graphs": ("fail", "without compiling"),
    "inductor_scheduling/float32": ("missing", "register_backend_for_device"),
    "inductor_wrapper_codegen/float32": ("missing", "no wrapper code generator"),
    "inductor_device_op_overrides/float32": ("missing", "register_device_op_overrides"),
    "inductor_device_interface/float32": ("missing", "register_interface_for_device"),
    "_cdist_forward/inductor_fallback": ("missing", "_cdist_forward"),
}


@pytest.fixture(scope="module")
def faulty(run_program, read_results, tmp_path_factory):
    folder = tmp_path_factory.mktemp("acme")
    (folder / "acme_compiler.py").write_text(VENDOR)
    (folder / "acme.yaml").write_text(REGISTRY)
    names = dict.fromkeys(case.partition("/backend=")[0] for case in EXPECTED)
    cases = [word for name in names for word in ("--case", f"dynamo/{name}*")]
    words = ("--device", "acme", "--registry", "acme.yaml", "--suite", "dynamo", "--jobs", "1")
    env = {"SIM_FAULTS": FAULTS}
    run_program("devgauge", "run", *words, "--out", "out", *cases, cwd=folder, env=env, expect=1)
    return read_results(folder / "out").records


@pytest.mark.parametrize("case", EXPECTED)
def test_each_fault_is_caught_and_named(faulty, case):
    record, (status, cause) = faulty[f"dynamo/{case}"], EXPECTED[case]
    assert record["status"] == status
    assert cause in record.get("reason", "")


def test_a_rule_changes_the_backends_of_its_own_test_alone(faulty):
    assert set(faulty) == {f"dynamo/{case}" for case in EXPECTED}


CAPTURING = """
import torch

LIBRARY = torch.library.Library("aten", "IMPL")

def spoilt(*arguments, **keywords):
    raise RuntimeError("still capturing")

@torch._dynamo.register_backend
def acme_captures(graph, inputs):
    calls = []

    def run(*arguments):
        calls.append(None)
        if len(calls) == 2:
            for op in ("normal_", "mm"):
                LIBRARY.impl(op, spoilt, "PrivateUse1", allow_override=True)
            raise RuntimeError("the capture failed")
        return spoilt() if len(calls) > 2 else graph(*arguments)

    return run

def validate(is_crow, starts, *others):
    if not starts.cpu().any():
        torch.ones(2, device=starts.device).tan().cpu()

LIBRARY.impl("_validate_compressed_sparse_indices", validate, "PrivateUse1", allow_override=True)
"""


@pytest.fixture
def capturing(run_device, write_file):
    """Runs cases with a backend whose second call fails, and spoils two kernels as it does."""
    write_file("acme_capturing.py", CAPTURING)
    rule = {"match": "dynamo/*", "expect": "xfail", "error": "the capture failed", "reason": "r"}
    profile = {
        "extends": "sim",
        "import": ["devgauge.sim", "acme_capturing"],
        "capabilities": ["inherited", "sparse"],
        "dynamo_backends": ["acme_captures"],
        "rules": [rule],
    }
    registry = write_file("acme.yaml", json.dumps({"devices": {"acme": profile}}))

    def run(*names, **options):
        cases = [f"--case=dynamo/{name}/backend=*" for name in names]
        words = ("--registry", registry, "--suite", "dynamo", "--jobs", "1", *cases)
        return run_device("acme", *words, **options)

    return run


def test_a_backend_that_raises_does_not_spoil_later_cases(capturing):
    names = ("matmul/float32/inference", "normal_/*/table,dense", "randn/*/table,dense")
    assert list(capturing(*names).statuses.values()) == ["xfail"] * 3


def test_an_untraceable_op_is_skipped_though_tracing_killed_the_device(capturing):
    name = "_validate_compressed_sparse_indices/*/table,dense"
    (record,) = capturing(name, env={"SIM_FAULTS": "poison:tan"}, expect=4).records.values()
    assert record["status"] == "skip"
    assert "the device was unusable afterwards" in record["detail"]


def test_lists_over_80_programs(devgauge):
    ids = [
        line.split("/")
        for line in devgauge("list", "--device", "cpu", "--suite", "dynamo").stdout.split()
    ]
    assert len({parts[1] for parts in ids if {"inference", "script"} & {*parts}}) >= 80


def test_sim_is_an_inductor_backend(run_device):
    # Probing vector instructions and precompiling headers take far longer than this one kernel.
    quick = {"ATEN_CPU_CAPABILITY": "default", "TORCHINDUCTOR_CPP_CACHE_PRECOMPILE_HEADERS": 0}
    cases = ("--case", "dynamo/inductor_*", "--case", "*/inductor_fallback")
    results = run_device("sim", "--suite", "dynamo", "--jobs", "1", *cases, env=quick)
    assert set(results.statuses.values()) == {"pass"}
    assert "dynamo/inductor_generated_code/float32" in results.records
