"""The Slurm template, on a real Slurm. ci/lint checks the GitHub Actions template."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

pytestmark = pytest.mark.skipif(
    not shutil.which("slurmctld") or os.geteuid() != 0, reason="needs Slurm's daemons, and root"
)

STARTS_COLD = True  # the cluster has its own process ids

SELECTION = ("--depth", "smoke", "--op", "add,mm", "--jobs", "1")
FAULT = {"SIM_FAULTS": "segfault:mm"}


@pytest.fixture(scope="module")
def jobs(run_program, source_folder, tmp_path_factory):
    """Two jobs that must fail, side by side because they mostly wait: (output, folder) of each."""

    def run(home, env):
        cluster = (source_folder / "tests/ci/slurm_cluster.sh", home)
        template = (source_folder / "ci/templates/slurm.sh", "sim", "a run", *SELECTION)
        done = run_program(*cluster, *template, cwd=home, env={"SHARDS": 2, **env}, expect=1)
        return done.stdout, home / "a run"

    settings = {"faulty": FAULT, "partial": {"SHARD_OPTIONS": "--array=1"}}
    with ThreadPoolExecutor() as pool:
        return {
            name: pool.submit(run, tmp_path_factory.mktemp(name), env)
            for name, env in settings.items()
        }


def test_the_merged_shards_equal_a_single_run(jobs, run_device, read_results):
    output, folder = jobs["faulty"].result()
    merged = read_results(folder / "merged")
    single = run_device("sim", *SELECTION, env=FAULT, expect=1)

    def verdicts(results):
        return {case: (r["status"], r["checks"]) for case, r in results.records.items()}

    assert verdicts(merged) == verdicts(single)
    assert merged.summary["complete"]
    assert merged.summary["counts"] == single.summary["counts"]
    assert {record["op"] for record in merged.having("crash")} == {"mm"}
    assert "gate not met" in output
    assert (folder / "dashboard/index.html").exists()


def test_a_shard_that_never_runs_fails_the_gate(jobs):
    output, _ = jobs["partial"].result()
    assert "shard 2/2 is missing" in output
    assert "gate not met" in output
