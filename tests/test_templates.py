"""The Slurm template, on a real Slurm. ci/lint checks the GitHub Actions template."""

import os
import shutil

import pytest

pytestmark = pytest.mark.skipif(
    not shutil.which("slurmctld") or os.geteuid() != 0, reason="needs Slurm's daemons, and root"
)

SELECTION = ("--depth", "smoke", "--op", "add,mm", "--jobs", "1")
FAULT = {"SIM_FAULTS": "segfault:mm"}


@pytest.fixture
def slurm(run_program, source_folder, tmp_path, tmp_path_factory):
    def run(device, **options):
        cluster = (source_folder / "tests/slurm_cluster.sh", tmp_path_factory.mktemp("slurm"))
        template = (source_folder / "ci/templates/slurm.sh", device, "a run")
        return run_program(*cluster, *template, *SELECTION, cwd=tmp_path, **options).stdout

    return run


def test_the_merged_shards_equal_a_single_run(slurm, run_device, read_results, tmp_path):
    findings = slurm("sim", env={"SHARDS": 2, **FAULT}, expect=1)
    merged = read_results(tmp_path / "a run/merged")
    single = run_device("sim", *SELECTION, env=FAULT, expect=1)

    def verdicts(results):
        return {case: (r["status"], r["checks"]) for case, r in results.records.items()}

    assert verdicts(merged) == verdicts(single)
    assert merged.summary["complete"]
    assert merged.summary["counts"] == single.summary["counts"]
    assert {record["op"] for record in merged.having("crash")} == {"mm"}
    assert "mm" in findings
    assert (tmp_path / "a run/dashboard/index.html").exists()


def test_a_shard_that_never_runs_fails_the_job(slurm):
    findings = slurm("sim", env={"SHARDS": 2, "SHARD_OPTIONS": "--array=1"}, expect=1)
    assert "shard 2/2 is missing" in findings
    assert "gate not met" in findings
