"""The files that release 0.1.0 wrote open whole, and mean what they meant. pin.py made them."""

import csv
import io
import json
import math
import shutil
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from released_runs import FAULTS, LATER_FAULTS, PROFILE, PYTEST, RULED, SELECTION

WHOLE_RUNS = ["run", "later", "pytest", "replay"]
SHARDS = ["shard1", "shard2", "shard3"]
FIGURES = ["pass_percent", "coverage_percent", "score_percent"]
RUN = ("run", *PROFILE, *SELECTION, "--jobs", 1)


@pytest.fixture(autouse=True)
def released(tmp_path):
    """Each test has a copy of its own, as its working folder."""
    return shutil.copytree(Path(__file__).parent / "0.1.0", tmp_path, dirs_exist_ok=True)


def holds(new, old):
    """Whether `new` is `old`, apart from keys that were added."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    return new == old


def assert_same_results(new, old):
    assert new.statuses == old.statuses
    assert [case for case, r in old.records.items() if not holds(new.records[case], r)] == []


@pytest.mark.parametrize(
    ("command", "code", "says"),
    [
        ("gate run", 0, "pass 52.17%, coverage 76.66%, score 40.00%"),
        ("gate run --min-pass 52.18", 1, "(12 of 23)"),
        ("gate run --min-coverage 76.67", 1, "(23 of 30)"),
        ("gate run --min-pass core=50.01", 1, "(11 of 22)"),
        ("gate run --baseline acme.baseline", 0, "gate met"),
        ("gate run --baseline folded.baseline", 0, "gate met"),
        ("gate later --baseline acme.baseline", 1, "2 cases are worse than the baseline"),
        ("gate later --baseline folded.baseline", 1, "core/abs/float32/self=offset"),
        ("gate shard2 --baseline acme.baseline", 0, "gate met, by shard 2/3 alone ("),
        ("gate shard1", 4, "no case was attempted"),
        ("gate killed --min-pass 0 --min-coverage 0", 1, "14 of 30"),
        ("gate pytest", 0, "pass 83.33%, coverage 75.00%, score 62.50%"),
        ("gate replay", 1, "trace/gelu_backward/float32/"),
        ("diff run run", 0, ""),
        ("diff run later", 1, "core/abs/float32/dense"),
        ("merge shard2 shard3 --out merged", 1, "shard 1/3 is missing"),
    ],
)
def test_a_command_gives_the_same_verdict(devgauge, command, code, says):
    done = devgauge(*command.split(), expect=code)
    assert says in done.stdout + done.stderr


def test_a_stored_profiles_minimums_still_gate(devgauge, released):
    path = released / "run/run.json"
    path.write_text(path.read_text().replace('"min_pass": 45.0', '"min_pass": 51.0'))
    assert "below the minimum of 51%" in devgauge("gate", "run", expect=1).stdout


@pytest.mark.parametrize("name", WHOLE_RUNS)
def test_a_run_is_read_and_written_again_with_nothing_lost(devgauge, read_results, released, name):
    devgauge("merge", name, "--out", "again")
    new, old = read_results(released / "again"), read_results(released / name)
    assert_same_results(new, old)
    assert [key for key, value in old.summary.items() if not holds(new.summary[key], value)] == []


def test_the_kind_of_an_xfail_is_recovered(devgauge, read_results, released):
    devgauge("merge", "run", "--out", "again")
    kinds = {r["op"]: r["failure"] for r in read_results(released / "again").having("xfail")}
    assert kinds == {"sin": "fail", "cos": "crash"}


def test_the_shards_merge_into_the_whole_run(devgauge, read_results, released):
    devgauge("merge", *SHARDS, "--out", "merged")
    merged, whole = read_results(released / "merged"), read_results(released / "run")
    assert merged.statuses == whole.statuses
    for key in ("complete", "counts", "suites", "labels", "results_digest", *FIGURES):
        assert holds(merged.summary[key], whole.summary[key]), key
    devgauge("gate", "merged", "--baseline", "acme.baseline")


@pytest.mark.parametrize("name", [*WHOLE_RUNS, "shard2"])
def test_every_report_has_the_runs_results(devgauge, read_results, released, name):
    def report(form):
        return devgauge("report", name, "--format", form).stdout

    def junit_outcomes(text):
        cases = ElementTree.fromstring(text).iter("testcase")
        outcomes = (part.tag for case in cases for part in list(case) or [case])
        return sorted(tag for tag in outcomes if tag in ("failure", "error", "skipped"))

    old = read_results(released / name)
    rows = csv.DictReader(io.StringIO(report("csv")))
    assert {row["id"]: row["status"] for row in rows} == old.statuses

    outcomes = junit_outcomes((released / name / "junit.xml").read_text())
    assert junit_outcomes(report("junit")) == outcomes
    assert json.loads(report("crcr"))["test-results"] == {
        "passed": len(old.records) - len(outcomes),
        "failed": old.summary["unexpected"],
        "skipped": outcomes.count("skipped"),
    }

    markdown, page = report("markdown"), report("html")
    assert all(f"{math.floor(old.summary[key] * 100) / 100:.2f}%" in markdown for key in FIGURES)
    assert all(record["op"] in page for record in old.records.values())


def test_resuming_another_releases_run_is_refused_and_loses_nothing(devgauge, released):
    before = {path: path.read_bytes() for path in (released / "killed").iterdir()}
    done = devgauge(*RUN, "--out", "killed", "--resume", expect=2)
    assert 'devgauge version: "0.1.0"' in done.stderr
    assert {path: path.read_bytes() for path in before} == before


def test_a_new_run_replaces_a_released_one_and_meets_its_baseline(devgauge, read_results, released):
    old = read_results(released / "run")
    devgauge(*RUN, "--out", "later", "--baseline", "acme.baseline", env={"SIM_FAULTS": FAULTS})
    new = read_results(released / "later")
    assert new.statuses == old.statuses
    profile = {**old.summary["profile"], "rules_digest": new.summary["profile"]["rules_digest"]}
    assert set(profile.pop("capabilities")) <= set(new.summary["profile"]["capabilities"])
    assert [key for key in profile if not holds(new.summary["profile"][key], profile[key])] == []
    devgauge("diff", "run", "later")


def test_a_released_baseline_fails_a_new_regression(devgauge):
    done = devgauge(*RUN, "--baseline", "acme.baseline", env={"SIM_FAULTS": LATER_FAULTS}, expect=1)
    assert "2 cases are worse than the baseline" in done.stdout


def test_a_trace_replays_with_the_same_ids(run_device, read_results, released):
    words = ("--trace", "model.trace", "--jobs", 1)
    new = run_device("sim", *words, env={"SIM_FAULTS": "wrong_value:gelu_backward"}, expect=1)
    assert new.statuses == read_results(released / "replay").statuses


def test_pytest_gives_the_same_ids_and_imported_rules_select_them(
    run_program, read_results, released
):
    options = ("--devgauge-registry=imported.yaml", "--devgauge-out=new")
    run_program(sys.executable, *PYTEST, *options, cwd=released)
    skipped = {"upstream/upstream_sample/TestSums/test_ones_int8": "skip"}
    old = read_results(released / "pytest")
    assert read_results(released / "new").statuses == old.statuses | skipped


def test_every_key_of_a_registry_plans_as_it_did(devgauge, released):
    def decisions(text):
        """Without the wording of the reason."""
        return {(*words[:2], *words[3:4]) for words in (r.split("\t") for r in text.splitlines())}

    plan = devgauge("list", *PROFILE, *RULED, "--why").stdout
    plan += devgauge("list", *PROFILE, "--depth", "smoke", "--suite", "dynamo", "--why").stdout
    assert decisions((released / "acme.plan").read_text()) - decisions(plan) == set()
    assert "dynamo/matmul/float32/inference/backend=aot_eager" not in plan


def test_a_probed_registry_claims_what_it_did(devgauge):
    words = ("--registry", "probed.yaml", "--case", "core/exp/*float16/dense", "--why")
    plan = devgauge("list", "--device", "sim", *words).stdout
    assert "core/exp/float16/dense\tunsupported" in plan
    assert "core/exp/bfloat16/dense\trun" in plan
