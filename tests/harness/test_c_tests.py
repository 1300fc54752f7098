"""DG_TEST, and through it the bridge: conversions, kinds of error, and fallbacks."""

import json
import os

import pytest

FAULTS = (
    "missing:asinh,missing_stub:atan,missing_dtype:erf:float32,fallback:exp,fallback:tanh_backward"
)


@pytest.fixture(scope="module")
def compile_tests(run_program, source_folder, tmp_path_factory):
    def compile_tests(source):
        path = tmp_path_factory.mktemp("library") / "tests.so"
        strict = ["-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fvisibility=hidden"]
        run_program(
            "cc", *strict, "-shared", "-fPIC", "-I", source_folder / "include", source, "-o", path
        )
        return path

    return compile_tests


@pytest.fixture(scope="module")
def records(compile_tests, run_program, read_results, source_folder, tmp_path_factory):
    folder, samples = tmp_path_factory.mktemp("run"), source_folder / "tests/harness/c_tests"
    profile = {"extends": "sim", "import": ["python_kernels"], "fallback_counter": None}
    profile["dynamo_backends"] = ["first", "second"]
    (folder / "p.yaml").write_text(json.dumps({"version": 1, "devices": {"young": profile}}))
    run_program(
        *("devgauge", "run", "--device", "young", "--registry", folder / "p.yaml", "--jobs", 1),
        *("--tests", compile_tests(samples / "samples.c"), "--out", folder / "out"),
        *("--case", "sample/*", "--case", "dynamo/pass_backends/*"),
        env={"SIM_FAULTS": FAULTS, "PYTHONPATH": f"{samples}:{os.environ['PYTHONPATH']}"},
        expect=1,
    )
    return read_results(folder / "out").records


def test_each_case_gets_the_status_in_its_name(records):
    wrong = {
        case: (record["status"], record.get("reason"))
        for case, record in records.items()
        if record["status"] != record["op"].partition("_")[0]
    }
    assert not wrong
    assert len(records) == 44


def test_decorators_make_the_instances(records):
    assert sorted(case for case in records if "instances" in case or "backends" in case) == [
        "dynamo/pass_backends/backend=first",
        "dynamo/pass_backends/backend=second",
        "sample/pass_instances/float16/one",
        "sample/pass_instances/float16/two",
        "sample/pass_instances/int64/one",
        "sample/pass_instances/int64/two",
    ]
    assert records["sample/pass_instances/int64/one"]["checks"] == 3


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        ("fail_values", "96 of 96 values differ"),
        ("fail_dtype", "is float32[2, 3, 4, 4], not int32[2, 3, 4, 4]"),
        ("fail_first_failure_stands", "raised: Dimension out of range"),
        ("fail_in_python/cosh", "a Python kernel's own error"),
        ("error_wrong_argument", "a wrong type for self in aten::abs"),
        ("error_reference", "sum raised on the host"),
        ("missing_kernel/asinh", "no kernel: Could not run 'aten::asinh"),
        ("missing_kernel/atan", "no kernel behind a DispatchStub"),
        ("missing_kernel/erf", "no kernel for the dtype"),
        ("missing_kernel/erfc", "no kernel: "),
        ("fallback_to_host/cos", "aten::cos ran on the CPU"),
        ("fallback_in_backward", "aten::tanh_backward ran on the CPU"),
        ("skip_by_type", "too slow"),
        ("xfail_by_ancestor", "known"),
    ],
)
def test_the_reason_names_the_cause(records, case, reason):
    assert reason in records[f"sample/{case}"]["reason"]


def test_a_failure_has_its_place_and_no_backtrace(records):
    assert "at samples.c:" in records["sample/fail_values"]["detail"]
    assert max(len(json.dumps(record)) for record in records.values()) < 1500


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('DG_TEST(a, b, DG_DTYPES("flaot32")) {}', "bad.c:2: unknown dtype"),
        ('DG_TEST(a, b, DG_REQUIRES("stream")) {}', "did you mean 'streams'"),
        ('DG_TEST(a, b, DG_SCENARIOS("x", "x")) {}', "the scenario 'x' is repeated"),
        ("DG_TEST(core, has_dtype) {}", "core/has_dtype is also at"),
        ("DG_TEST(a, b, DG_TOLERANCE(1e4, 0)) {}", "bad.c:2: an rtol of 10000"),
        ("", "holds no DG_TEST"),
    ],
)
def test_a_bad_library_is_refused(compile_tests, devgauge, write_file, source, message):
    library = compile_tests(write_file("bad.c", f'#include "devgauge/test.h"\n{source}\n'))
    assert message in devgauge("list", "--device", "cpu", "--tests", library, expect=2).stderr


def test_a_wide_tolerance_is_warned_of_and_a_gate_may_name_its_suite(
    compile_tests, devgauge, write_file
):
    source = '#include "devgauge/test.h"\nDG_TEST(code, b, DG_TOLERANCE(0.5, 0)) {}\n'
    library = compile_tests(write_file("wide.c", source))
    write_file("gate.yaml", "devices: {cpu: {gate: {suites: {code: {min_pass: 99}}}}}")
    words = ("--device=cpu", "--registry=gate.yaml", "--tests", library)
    for command in (("list", "--suite=code"), ("check",)):
        [line] = devgauge(*command, *words).stderr.splitlines()
        assert "wide.c:2: warning: an rtol of 0.5 is past 1%" in line
