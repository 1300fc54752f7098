"""Baselines, shards and schemas, on real runs of a faulty `sim`."""

import json

import jsonschema
import pytest

SELECTION = ("--op", "abs,neg,exp", "--dtype", "float32", "--depth", "smoke")
FAULT = {"SIM_FAULTS": "wrong_value:neg"}


@pytest.fixture(scope="module")
def first(run_program, read_results, tmp_path_factory):
    """A run in which neg fails, with its baseline beside its results."""
    out = tmp_path_factory.mktemp("first")
    run_program("devgauge", "run", "--device", "sim", "--out", out, *SELECTION, env=FAULT, expect=1)
    run_program("devgauge", "baseline", out, "--out", out / "baseline")
    results = read_results(out)
    assert {record["op"] for record in results.having("fail")} == {"neg"}
    return results


@pytest.fixture
def run_with_skip(first, run_device, write_file):
    def run(case, expect):
        rule = {"match": case, "expect": "skip", "reason": "hidden"}
        layer = write_file("skip.yaml", json.dumps({"devices": {"sim": {"rules": [rule]}}}))
        words = (*SELECTION, "--registry", layer, "--baseline", first.folder / "baseline")
        results = run_device("sim", *words, env=FAULT, expect=expect)
        assert results.statuses == first.statuses | {case: "skip"}
        return results

    return run


def test_a_skip_rule_over_a_failing_case_cannot_raise_the_score(first, run_with_skip):
    after = run_with_skip(first.having("fail")[0]["id"], expect=0).summary
    assert after["pass_percent"] > first.summary["pass_percent"]
    assert after["coverage_percent"] < first.summary["coverage_percent"]
    assert after["score_percent"] == first.summary["score_percent"]


def test_a_skip_rule_over_a_passing_case_fails_the_gate(first, run_with_skip, devgauge):
    case = first.having("pass")[0]["id"]
    after = run_with_skip(case, expect=1)
    done = devgauge("gate", after.folder, "--baseline", first.folder / "baseline", expect=1)
    assert f"{case}: pass -> skip" in done.stdout


def test_shards_are_gated_alone_and_merge_into_the_whole(
    first, run_device, devgauge, read_results, tmp_path
):
    baseline = first.folder / "baseline"
    words = (*SELECTION, "--baseline", baseline)
    shards = [run_device("sim", *words, "--shard", f"{i}/2", env=FAULT).folder for i in (1, 2)]
    devgauge("merge", *shards, "--out", "all")
    merged = read_results(tmp_path / "all")
    assert merged.statuses == first.statuses
    assert merged.summary["results_digest"] == first.summary["results_digest"]

    part = f"{read_results(shards[0]).summary['planned']} of {first.summary['planned']} cases"
    shown = devgauge("gate", shards[0], "--baseline", baseline).stdout
    assert f"gate met, by shard 1/2 alone ({part})" in shown

    devgauge("merge", shards[0], "--out", "half", expect=1)
    assert read_results(tmp_path / "half").summary["planned"] == first.summary["planned"]

    longer = tmp_path / "longer"
    longer.write_text(baseline.read_text() + "core/abs/float32/dropped pass\n")
    done = devgauge("gate", shards[0], "--baseline", longer, expect=1)
    assert "now gone (1)\n  core/abs/float32/dropped" in done.stdout


@pytest.mark.parametrize("name", ["run", "result"])
def test_the_files_match_their_schemas(first, source_folder, name):
    schema = json.loads((source_folder / f"reports/{name}.schema.json").read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    validator = jsonschema.Draft202012Validator(schema)
    for document in [first.summary] if name == "run" else first.records.values():
        validator.validate(document)
        assert set(document) <= {
            *schema["properties"],
            *schema.get("$defs", {}).get("figures", {}).get("properties", ()),
        }
        assert not validator.is_valid(document | {"seconds": "slow"})
