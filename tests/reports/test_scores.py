"""Scores by op and by model, and levels, in every report and at the gate."""

import csv
import io
import json
from xml.etree import ElementTree

import pytest
from stored_runs import many, record, write_run

LEVEL = {"level": "inference", "level_version": 1}
KEYS = ["ops_planned", "ops_passing", "models_planned", "models_passing"]
RESULTS = {
    "core/add.Tensor/float32/dense": "pass",
    "core/add_.Tensor/float32/dense": "pass",
    "core/mm/float32/dense": "pass",
    "core/mm/float16/dense": "unsupported",
    "core/sin/float32/dense": "pass",
    "dynamo/sin/float32/backend=eager": "fallback",
    "dynamo/cond/float32/backend=eager": "pass",
    "models/bert/add.Tensor/float32/a": "pass",
    "models/llama/add.Tensor/float32/a": "pass",
    "models/llama/exp/float32/a": "xfail",
    "models/vit/add.Tensor/float32/a": "pass",
    "models/vit/mm/float32/a": "skip",
}


@pytest.fixture
def report(devgauge, tmp_path):
    def write(kind, results=RESULTS, **summary):
        write_run(tmp_path / "out", results, **summary)
        return devgauge("report", "out", "--format", kind).stdout

    return write


@pytest.fixture
def gate(devgauge, tmp_path):
    def judge(*words, expect, results=None, **summary):
        write_run(tmp_path / "out", results or many("pass", 9) | many("fail", 1, "mm"), **summary)
        done = devgauge("gate", "out", *words, expect=expect)
        return done.stdout + done.stderr

    return judge


def test_every_report_has_the_level_and_the_scores(report, devgauge, tmp_path):
    run = {"selection": LEVEL}
    scores = dict(zip(KEYS, [4, 1, 3, 1], strict=True))
    relayed = json.loads(report("crcr", **run))["scores"]
    assert relayed == [{"device": "acme", "level": "inference v1", **scores}]
    suite = ElementTree.fromstring(report("junit", **run))[0]
    properties = {each.get("name"): each.get("value") for each in suite.iter("property")}
    assert {key: int(properties[key]) for key in KEYS} == scores
    assert properties["level"] == "inference v1"

    rows = list(csv.DictReader(io.StringIO(report("csv", **run))))
    assert {row["level"] for row in rows} == {"inference v1"}
    ops = {"add": "true", "mm": "false", "sin": "false", "exp": "false", "cond": ""}
    assert {row["op"]: row["op_passing"] for row in rows} == ops
    models = {"": "", "bert": "true", "llama": "false", "vit": "false"}
    assert {row["model"]: row["model_passing"] for row in rows} == models

    page = report("markdown", **run)
    assert page.startswith("## devgauge: Level inference v1\n")
    assert "| 12 | 1 | 1 of 4 | 1 of 3 |\n" in page
    assert "| `bert` | all recorded calls pass |\n| `llama` | **1 of 2 pass** |" in page
    assert "| `vit` | partly tested: 1 pass |" in page

    for command in (("diff", "out", "out"), ("merge", "out", "--out", "again")):
        shown = devgauge(*command).stdout
        assert "level inference v1, 12 cases" in shown
        assert "ops: all cases pass in 1 of 4 (25.00%), 2 failing, 1 partly tested\n" in shown
        assert "models: all recorded calls pass in 1 of 3 (33.33%), 1 failing, 1 partly" in shown
    written = json.loads((tmp_path / "again/run.json").read_text())
    assert {key: written[key] for key in KEYS} == scores

    devgauge("report", "out", "--format", "html", "--out", "site")
    title = ElementTree.parse(tmp_path / "site/badge-acme.svg").getroot()[0].text
    assert title.startswith("inference v1 on acme: ")
    assert "ops 1/4, models 1/3" in title


@pytest.mark.parametrize(
    ("run", "ops", "models"),
    [
        ({}, 1, 1),
        ({"selection": {"cases": ["models/bert/*"]}}, 1, 1),
        ({"selection": {"cases": ["models/bert/add*"]}}, 1, 0),
        ({"selection": {"cases": ["*/float32/*"]}}, 1, 0),
        ({"selection": {"ops": ["add"]}}, 1, 0),
        ({"selection": {"dtypes": ["float32"]}}, 1, 0),
        ({"selection": {"shard": 1, "shards": 2}}, 0, 0),
        ({"complete": False, "planned": 2}, 0, 0),
        ({"superseded": "2026-01-01T00:00:00Z"}, 0, 0),
    ],
)
def test_nothing_passes_whose_cases_may_not_all_be_in_the_run(report, run, ops, models):
    results = {"models/bert/add.Tensor/float32/a": "pass"}
    [scores] = json.loads(report("crcr", results, **run))["scores"]
    assert [scores[key] for key in KEYS] == [1, ops, 1, models]
    assert ("all recorded calls pass |" in report("markdown", results, **run)) == bool(models)


def test_a_stopped_run_scores_the_ops_that_it_finished(report):
    results = many("pass", 2) | many("pass", 1, "mm") | many("not_run", 1, "mm")
    [scores] = json.loads(report("crcr", results, complete=False))["scores"]
    assert (scores["ops_planned"], scores["ops_passing"]) == (2, 1)


def test_runs_of_different_selections_are_kept_apart(devgauge, tmp_path):
    runs = {
        "standard": ("acme", {}, "05"),
        "part": ("acme", LEVEL | {"ops": ["add"]}, "04"),
        "first": ("acme", LEVEL, "01"),
        "second": ("acme", LEVEL | {"level_version": 2}, "02"),
        "bolt": ("bolt", LEVEL, "03"),
    }
    for name, (device, selection, day) in runs.items():
        facts = {"device": device, "selection": selection, "started": f"2026-01-{day}T00:00:00Z"}
        write_run(tmp_path / name, many("pass", 1), **facts)
    page = devgauge("report", *runs, "--format", "markdown").stdout
    sections = [part.split("\n") for part in page.split("## devgauge: ")[1:]]
    assert [(lines[0], sum(" | all | " in line for line in lines)) for lines in sections] == [
        ("Level inference v2", 1),
        ("Level inference v1", 2),
        ("`--depth standard`", 1),
        ("`Part of a level: --level inference --op add (v1)`", 1),
    ]
    assert "Since the last run" not in page
    devgauge("report", *runs, "--format", "html", "--out", "site")
    assert "<title>inference v2 on acme" in (tmp_path / "site/badge-acme.svg").read_text()
    assert "scores do not compare" in devgauge("diff", "first", "second").stdout
    assert "scores do not compare" not in devgauge("diff", "first", "bolt").stdout


def test_a_level_has_minimums_by_case_and_by_op(gate):
    gate("--min-score", "inference=90", "--min-ops", "inference=50", expect=0, selection=LEVEL)
    shown = gate("--min-score", "inference=91", "--min-ops", "51", expect=1, selection=LEVEL)
    assert "score_percent of inference is 90.00% (9 of 10)" in shown
    assert "the score by op is 50.00% (1 of 2)" in shown
    assert "1 cause of 1 unexpected result:" in shown
    assert "not 'core'" in gate("--min-ops", "core=1", expect=2)


@pytest.mark.parametrize(
    ("selection", "says"),
    [
        ({}, "of no level"),
        (LEVEL | {"level": "bringup"}, "bringup v1"),
        (LEVEL | {"ops": ["add"]}, "part of inference v1"),
        (LEVEL | {"dtypes": ["float32"]}, "part of inference v1"),
        (LEVEL | {"cases": ["*add*"]}, "part of inference v1"),
        (LEVEL | {"shard": 1, "shards": 2}, "part of inference v1"),
    ],
)
def test_only_the_whole_level_meets_its_minimum(gate, selection, says):
    run = {"results": many("pass", 1), "selection": selection}
    assert f"and this run is {says}\n" in gate("--min-score", "inference=0", expect=1, **run)
    profile = {"gate": {"levels": {"inference": {"min_score": 0}}}}
    is_part = "part" in says
    shown = gate(expect=int(is_part), profile=profile, **run)
    assert (says if is_part else "gate met, with no level's minimums applied") in shown


def test_a_profiles_level_excuses_failures_in_no_other_run(gate, devgauge):
    profile = {"gate": {"levels": {"inference": {"min_score": 90, "min_ops": 50}}}}
    shown = gate(expect=0, profile=profile, selection=LEVEL)
    assert "minimums: inference score 90%, inference ops 50%\n" in shown
    devgauge("baseline", "out", "--out", "known")
    assert "1 unexpected result\n" in gate(expect=1, profile=profile)
    part = LEVEL | {"dtypes": ["float32"]}
    shown = gate("--baseline", "known", expect=0, profile=profile, selection=part)
    assert "gate met, by part of the level inference, with no level's minimums applied" in shown


def test_a_minimum_by_op_needs_all_shards_and_excuses_only_ops(gate):
    shard = {"shard": 1, "shards": 2}
    assert "this is one shard" in gate("--min-ops", "0", expect=1, selection=shard)
    gate("--min-ops", "100", expect=1, results=many("pass", 1) | many("fail", 1, "f", "dynamo"))


def test_a_suite_of_ones_own_may_have_a_levels_name(gate):
    results = [record("training/a"), record("training/b", "fail")]
    gate("--min-pass", "training=50", expect=0, results=results)


def test_reports_say_what_to_write_next_though_fallbacks_are_allowed(report, devgauge):
    results = [record("core/abs/float32/dense")]
    results += [
        record(f"core/{op}/float32/dense", "fallback", reason=f"aten::{op} ran on the CPU")
        for op in ("lgamma", "mm")
    ]
    page = report("markdown", results, profile={"allow_fallback": True})
    assert "#### What to write next\n\n1. `mm`: `falls back" in page
    assert "\n2. `lgamma`: " in page
    assert "of 2 kernels:\n 1. mm: falls back" in devgauge("gate", "out").stdout
