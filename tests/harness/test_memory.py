"""`devgauge run` inside a made-up cgroup that has little memory."""

import collections

import pytest

STARTS_COLD = True


@pytest.fixture(scope="module")
def library(run_program, source_folder, tmp_path_factory):
    path = tmp_path_factory.mktemp("hungry") / "hungry.so"
    source = source_folder / "tests/harness/hungry.c"
    run_program("cc", "-shared", "-fPIC", "-I", source_folder / "include", source, "-o", path)
    return path


@pytest.fixture
def limit(write_file, tmp_path):
    """The environment of a job whose cgroup's parent allows that many MiB."""

    def limit(mebibytes):
        write_file("machine/proc/self/cgroup", "0::/job/step\n")
        write_file("machine/sys/fs/cgroup/job/memory.max", f"{mebibytes << 20}\n")
        return {"DEVGAUGE_TEST_ROOT": tmp_path / "machine"}

    return limit


def cases_by_worker(folder):
    return collections.Counter((folder / "workers.log").read_text().split())


def test_a_case_that_runs_away_is_ended_and_the_run_goes_on(run_device, library, limit):
    results = run_device("cpu", "--tests", library, "--suite", "runaway", env=limit(200), expect=1)
    [record] = results.having("crash")
    assert record["id"] == "runaway/b_eats"
    assert record["reason"] == "the worker was ended before it used up the machine's memory"
    assert "MiB in this case" in record["detail"]
    assert len(results.having("pass")) == 20


def test_a_slow_leak_retires_the_worker_and_blames_no_case(run_device, library, limit, tmp_path):
    results = run_device("cpu", "--tests", library, "--suite", "leak", "--jobs", 1, env=limit(200))
    assert len(results.having("pass")) == 10
    assert max(cases_by_worker(tmp_path).values()) <= 4


def test_no_more_workers_start_than_memory_holds(run_device, library, limit, tmp_path):
    run_device("cpu", "--tests", library, "--suite", "idle", "--jobs", 4, env=limit(2500))
    assert len(cases_by_worker(tmp_path)) == 2


def test_a_case_is_not_run_unless_its_operands_and_its_results_fit(run_device, limit):
    large_operand = "core/sum/float32/total=4194304"
    large_result = "core/diag_embed/float32/n=1091"
    small = "core/sum/float32/dense"
    selection = [word for case in (large_operand, large_result, small) for word in ("--case", case)]
    results = run_device("cpu", *selection, env=limit(70))
    assert results.statuses == {large_operand: "skip", large_result: "skip", small: "pass"}
    for record in results.having("skip"):
        assert "too little memory for the reference: the case needs about" in record["reason"]
