"""The C tests pass on a sound device, and catch the faults that they are for."""

import re

import pytest


@pytest.fixture(scope="module")
def selection(source_folder):
    text = "".join(path.read_text() for path in (source_folder / "suites" / "core").glob("*.c"))
    names = re.findall(r"^DG_TEST\(core, (\w+)", text, re.MULTILINE)
    for name in re.findall(r"^IN_EACH_DIRECTION\(\s*(\w+)", text, re.MULTILINE):
        names += [f"{way}_{name}" for way in ("upload", "download", "device_copy")]
    return ["--op", ",".join(names), "--jobs", "1"]


def test_a_device_that_defers_its_work_passes(run_device, selection):
    results = run_device("sim", *selection, "--depth", "smoke", env={"SIM_DEFERRED": "1"})
    assert set(results.statuses.values()) == {"pass"}
    assert len(results.records) > 300


# Each fault is in another op or direction, so that one run shows them all.
CAUGHT_BY = {
    "strided_out_lost:upload": "upload_strided/float32/dst=transposed",
    "stride_zero:download": "download_strided/float32/src=expanded",
    "conj_ignored:copy": "device_copy_conjugated/complex64/conj=src",
    "late_copy:upload": "upload_is_done_with_its_source/float32/non_blocking=true",
    "late_copy:download": "read_waits_for_op/non_blocking",
    "stream_race:add": "stream_waits_for_stream/side_to_first",
    "stream_race:copy": "stream_waits_for_copy/device_copy",
    "freed_memory:neg": "freed_input_outlives_its_op/neg",
    "random_repeated:uniform": "seed_repeats_the_stream/uniform_",
    "random_unseeded:normal": "generator_state_rewinds/normal_",
    "view_copied:unfold": "write_to_view_reaches_base/float32/unfold",
}
UNTOUCHED = ["upload_strided/float32/src=transposed", "seed_repeats_the_stream/random_"]


def test_faults_of_the_runtime_are_caught(run_device):
    cases = [*CAUGHT_BY.values(), *UNTOUCHED]
    words = [f"--case=core/{case}" for case in cases]
    results = run_device("sim", *words, env={"SIM_FAULTS": ",".join(CAUGHT_BY)}, expect=1)
    expected = {f"core/{case}": "pass" if case in UNTOUCHED else "fail" for case in cases}
    assert results.statuses == expected
