"""`redirect: cuda` and --devgauge-unlock."""

import pytest
from plugin_runs import PYTEST

FAULTS = "wrong_value:erf,fallback:erfinv,miscompile:cos"
NOT_REDIRECTED = {
    "test_skip_on_the_host",
    "test_pass_open",
    "test_pass_only_cuda",
    "test_unsupported_only_cudnn",
    "test_skip_only_cpu",
    "test_pass_dtypes_float32",
    "test_pass_dtypes_float16",
}
NOT_RESTRICTED = {
    "test_skip_on_the_host",
    "test_pass_open",
    "test_skip_only_cpu",
    "test_pass_dtypes_float32",
}


@pytest.fixture(scope="module")
def records(run_program, read_results, source_folder, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    run_program(
        *(*PYTEST, "--noconftest", "--device=redirected", "--devgauge-registry=profiles.yaml"),
        *(f"--devgauge-out={out}", "cuda_style.py"),
        cwd=source_folder / "tests/python/samples",
        env={"SIM_FAULTS": FAULTS},
        expect=1,
    )
    return {case.rpartition("/")[2]: each for case, each in read_results(out).records.items()}


def test_each_test_has_the_status_in_its_name(records):
    wrong = [each for name, each in records.items() if each["status"] != name.split("_")[1]]
    assert not wrong
    assert len(records) == 23


def test_records_say_what_was_redirected_and_what_was_closed(records):
    assert {name for name, each in records.items() if "redirected" not in each} == NOT_REDIRECTED
    assert {name for name, each in records.items() if "restricted" not in each} == NOT_RESTRICTED


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("test_unsupported_cudnn", "needs cuDNN"),
        ("test_unsupported_only_cudnn", "needs cuDNN"),
        ("test_unsupported_capability", "needs a CUDA compute capability"),
        ("test_unsupported_graph_though_caught", "needs CUDA graphs"),
        ("test_unsupported_after_a_failure", "needs NCCL itself"),
        ("test_fail_with_the_backend_of_a_rule", "in a rank: ValueError: gloo for gloo"),
        ("test_unsupported_by_the_module", "needs torch.sim._sleep"),
        ("test_skip_without_an_op", "passed without running an op on the device"),
        ("test_skip_no_compiler", "the profile's dynamo_backends have neither inductor nor"),
        ("test_fail_miscompiled", "AssertionError: Tensor-likes are not close"),
    ],
)
def test_reason(records, name, reason):
    assert records[name]["reason"].startswith(reason)


CLOSED = """
import unittest, torch
from devgauge.testing import onlyOn
needs_cuda = unittest.skipUnless(torch.cuda.is_available(), "no CUDA")
def works(device, op): assert getattr(torch.ones(4, device=device), op)().cpu()[-1] < 1
def test_open(device): works(device, "cos")
@onlyOn("xpu")
def test_good_1(device): works(device, "cos")
@needs_cuda
def test_good_2(): works("cuda", "cos")
@needs_cuda
def test_wrong(): works("cuda", "exp")
@onlyOn("xpu")
def test_dies(device): works(device, "sin")
@onlyOn("xpu")
def test_hangs(device): works(device, "cos")
@onlyOn("xpu")
def test_regressed(device): works(device, "exp")
def test_graphs(): torch.cuda.CUDAGraph()
"""
RULES = """
devices:
  sim:
    rules:
      - {tests: [test_hangs], expect: skip, reason: hangs}
      - {tests: [test_regressed], expect: run, reason: it once passed}
"""


def test_the_layer_opens_what_passes_and_overrules_nothing(plugin, write_file, tmp_path):
    write_file("test_closed.py", CLOSED)
    write_file("rules.yaml", RULES)
    options = {"device": "sim", "env": {"SIM_FAULTS": "segfault:sin"}, "expect": 1}
    words = ("test_closed.py", "--devgauge-registry=rules.yaml")
    tried = plugin(*words, "--devgauge-unlock=open.yaml", **options)
    statuses = {
        **dict.fromkeys(("test_open", "test_good_1", "test_good_2"), "pass"),
        **dict.fromkeys(("test_wrong", "test_dies"), "xfail"),
        "test_hangs": "skip",
        "test_regressed": "fail",
        "test_graphs": "unsupported",
    }
    assert tried.short == {f"test_closed/{name}": each for name, each in statuses.items()}
    assert "open.yaml opens 2 of 6 closed tests" in tried.output
    assert "1  crash: " in tried.output
    layer = (tmp_path / "open.yaml").read_text()
    assert '- "upstream/test_closed/test_good_*"' in layer
    assert '# Not opened, 1: "unsupported: needs CUDA graphs' in layer

    opened = plugin(*words, "--devgauge-registry=open.yaml", **options)
    assert opened.short == {
        case: each.replace("xfail", "skip") for case, each in tried.short.items()
    }


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--devgauge-unlock=test_a.py"], "did not write test_a.py"),
        (["--devgauge-unlock=nowhere/open.yaml"], "cannot write nowhere/open.yaml"),
        (["--devgauge-unlock=open.yaml", "--devgauge-registry=open.yaml"], "is a layer of this"),
    ],
)
def test_a_file_that_cannot_be_the_layer_is_refused(run_program, write_file, words, message):
    folder = write_file("test_a.py", "def test_a(): pass").parent
    write_file("open.yaml", "# Written by pytest --devgauge-unlock.\nversion: 1\n")
    done = run_program(*PYTEST, "--device=sim", *words, cwd=folder, expect=2)
    assert message in done.stdout + done.stderr


def test_a_cause_is_the_error_and_not_the_sample_that_met_it():
    from devgauge._upstream.unlock import cause_of

    detail = (
        "fail: Exception: Caused by sample input at index 3: SampleInput()\n"
        "E   RuntimeError: 5 of 12 float32 values differ on sim:0\n\n"
        "The above exception was the direct cause of the following exception:\n"
        "E   Exception: Caused by sample input at index 3: SampleInput()"
    )
    record = {"status": "xfail", "failure": "fail", "detail": detail}
    assert cause_of(record) == "fail: RuntimeError: N of N float32 values differ on sim:0"
