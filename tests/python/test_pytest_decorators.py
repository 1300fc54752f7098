"""PyTorch's decorators, and devgauge's own, under the pytest plugin."""

import sys

import pytest

FAULTS = "fallback:erfinv,missing:lgamma"

# The status of each case on the profiles `eager` and `bare` of pytest_samples/profiles.yaml.
PYTORCH_STYLE = """
TestDecorators/test_plain                          pass         pass
TestDecorators/test_native                         pass         unsupported
TestDecorators/test_native_and_named               pass         pass
TestDecorators/test_cuda                           skip         skip
TestDecorators/test_opened_cuda                    pass         skip
TestDecorators/test_opened_and_failing             xfail        skip
TestDecorators/test_named                          pass         pass
TestDecorators/test_opened_cpu                     skip         skip
TestDecorators/test_skip_cuda                      skip         pass
TestDecorators/test_opened_skip_cuda               pass         pass
TestDecorators/test_skips_that_do_not_hold         pass         pass
TestDecorators/test_fails_on_cuda                  xfail        fail
TestDecorators/test_fails_on_cuda_alone            pass         pass
TestDecorators/test_fails_everywhere               xfail        xfail
TestDecorators/test_fails_no_more                  xpass        xpass
TestDecorators/test_opened_but_skipped_everywhere  skip         skip
TestDecorators/test_skipped_by_rule                skip         fail
TestDecorators/test_dtypes_float32                 skip         pass
TestDecorators/test_dtypes_float16                 pass         skip
TestDecorators/test_dtypes_int16                   unsupported  pass
TestDecorators/test_dtypes_int16_device            pass         pass
TestDecorators/test_pairs_float32_int16            unsupported  pass
TestDecorators/test_loose_float32                  pass         fail
TestDecorators/test_opened_large                   pass         unsupported
TestDecorators/test_two_devices                    pass         pass
TestDecorators/test_named_after_a_device_target_sim pass        pass
TestDecorators/test_our_dtypes_float32             pass         pass
TestDecorators/test_our_dtypes_int16               unsupported  pass
TestDecorators/test_host_alone                     skip         skip
TestDecorators/test_falls_back                     fallback     fallback
TestDecorators/test_lacks_a_kernel                 missing      missing
TestDecorators/test_takes_it_for_its_error         missing      missing
TestDecorators/test_takes_it_for_its_message       missing      missing
TestDecorators/test_expects_a_real_error           pass         pass
TestDecorators/test_one_subtest_fails              fail         fail
TestInfos/test_forward_sin_float16                 pass         skip
TestInfos/test_forward_sin_float32                 pass         pass
TestInfos/test_forward_sin_float64                 pass         pass
TestInfos/test_forward_sin_int8                    unsupported  pass
TestInfos/test_forward_cos_float32                 pass         pass
TestInfos/test_forward_cos_float64                 skip         pass
TestInfos/test_backward_sin_float32                pass         pass
TestInfos/test_backward_sin_float64                unsupported  pass
TestInfos/test_claims_sin                          pass         fail
TestInfos/test_skips_sin_float32                   skip         pass
TestInfos/test_fails_sin_float32                   xfail        fail
TestInfos/test_inexact_sin_float32                 pass         fail
TestInfos/test_module_nn_Linear_float32            pass         pass
TestInfos/test_module_nn_Linear_float64            unsupported  pass
TestOpened/test_it                                 pass         skip
TestHost/test_it                                   skip         skip
TestExcepted/test_it                               skip         skip
"""
DEVGAUGE_STYLE = """
test_fixtures[float32]                             pass         pass
test_fixtures[int16]                               unsupported  pass
test_dictionary[float16]                           pass         pass
test_dictionary[bfloat16]                          unsupported  pass
test_own_parameter[short]                          unsupported  pass
test_skipped                                       skip         skip
test_open                                          pass         unsupported
test_opened_by_rule                                pass         skip
test_xfail[1]                                      xpass        xpass
test_xfail[2]                                      xfail        xfail
test_compiled/backend=eager                        pass         pass
test_compiled/backend=aot_eager                    fail         fail
test_compiled/backend=extra                        pass         absent
test_backendless/backend=none                      skip         absent
test_raises                                        missing      missing
test_no_such_fixture                               error        error
TestUnit/test_device                               pass         unsupported
TestUnit/test_both_float32/backend=gloo            pass         absent
TestUnit/test_both_int16/backend=gloo              unsupported  absent
TestUnit/test_lenient                              pass         unsupported
"""
RANKS = """
TestRanks/test_in_a_rank                           pass         skip
TestRanks/test_other_backend                       skip         skip
TestRanks/test_more_devices                        skip         skip
"""
TABLES = {"pytorch_style": PYTORCH_STYLE, "devgauge_style": DEVGAUGE_STYLE, "ranks": RANKS}
EXPECTED = {
    f"upstream/{file}/{name}": statuses
    for file, table in TABLES.items()
    for name, *statuses in map(str.split, table.strip().splitlines())
}


@pytest.fixture(scope="module")
def runs(run_program, read_results, source_folder, tmp_path_factory):
    samples = source_folder / "tests/python/samples"

    def run(device):
        out = tmp_path_factory.mktemp(device)
        done = run_program(
            *(sys.executable, "-m", "pytest", "--noconftest", "-p", "no:cacheprovider"),
            *("--device", device, "--devgauge-registry", "profiles.yaml", "--devgauge-out", out),
            *(f"{file}.py" for file in TABLES),
            cwd=samples,
            env={"SIM_FAULTS": FAULTS},
            expect=1,
        )
        results = read_results(out)
        results.output = done.stdout
        return results

    return run("eager"), run("bare")


@pytest.mark.parametrize("case", EXPECTED)
def test_status(runs, case):
    records = [run.records.get(case, {"status": "absent"}) for run in runs]
    assert [record["status"] for record in records] == EXPECTED[case], records


def test_pytorchs_cases_do_not_depend_on_the_profile(runs):
    expected = {case for case in EXPECTED if "/pytorch_style/" in case}
    for run in runs:
        assert {case for case in run.records if "/pytorch_style/" in case} == expected


def test_records_name_their_op_dtype_rule_and_node(runs):
    record = runs[0].records["upstream/pytorch_style/TestInfos/test_forward_cos_float64"]
    assert (record["suite"], record["op"], record["dtype"]) == ("upstream", "cos", "float64")
    assert record["reason"] == "no double cosine"
    assert "profiles.yaml:" in record["rule"]
    assert record["node"].endswith("pytorch_style.py::TestInfosSIM::test_forward_cos_sim_float64")


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("test_cuda", "only on cuda"),
        ("test_opened_cpu", "meant only for cpu"),
        ("test_skip_cuda", "like cuda: no such kernel"),
        ("test_dtypes_float32", "PyTorch lists float32 only for other devices"),
        ("test_host_alone", "passed without running an op on the device"),
        ("test_falls_back", "aten::erfinv ran on the CPU"),
        ("test_opened_but_skipped_everywhere", "broken"),
    ],
)
def test_reason(runs, name, reason):
    assert runs[0].records[f"upstream/pytorch_style/TestDecorators/{name}"]["reason"] == reason


def test_the_summary_counts_what_rules_unlocked(runs):
    assert "restricted tests that rules unlocked: 5\n" in runs[0].output
    assert "unlocked" not in runs[1].output
    summary = runs[0].summary
    assert summary["complete"]
    assert summary["planned"] == len(runs[0].records)
    assert (runs[0].folder / "junit.xml").exists()


@pytest.mark.parametrize("name", ["requires", "onlyOn", "dtypes", "backends"])
def test_a_decorator_without_parentheses_is_refused(name):
    from devgauge import testing

    with pytest.raises((TypeError, ValueError), match=name):
        getattr(testing, name)(lambda device: None)


def test_no_test_passes_by_accident(plugin, source_folder, write_file):
    write_file("layer.yaml", "devices: {sim: {synchronize: 'time:time'}}")  # reports no error
    sample = source_folder / "tests/python/samples/accidents.py"
    run = plugin(
        sample,
        "--devgauge-registry=layer.yaml",
        device="sim",
        env={"SIM_FAULTS": f"{FAULTS},poison:tan"},
        expect=1,
    )
    wrong = {
        case: (record["status"], record.get("reason"))
        for case, record in run.records.items()
        if record["status"] != record["op"].split("_")[1]
    }
    assert not wrong
    assert len(run.records) == 19
