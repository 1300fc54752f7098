"""Whatever helps a score is shown beside it, in every report."""

import csv
import io
import json
import sys
from xml.etree import ElementTree

import pytest
from stored_runs import HOSTILE, record, write_run

PLAIN = {"profile": {"device_type": "acme"}, "fallback_detection": "host copies"}
TWO_TESTS = """
import torch
def test_good(device): assert torch.ones(2, device=device).sum() == 2
def test_bad(device): assert torch.ones(2, device=device).sum() == 3
"""
NARROWED = {"device_type": "acme", "precision": {"narrowed": {"float32": "bfloat16"}}}


@pytest.fixture
def shown(devgauge, tmp_path):
    """Each report's text: those that give caveats in full, and those that give them in brief."""

    def show(needed=(), **summary):
        results = [record("core/add/a", needed=list(needed)), record("dynamo/f/backend=eager")]
        write_run(tmp_path / "out", results, **(PLAIN | summary))

        def report(kind):
            return devgauge("report", "out", "--format", kind).stdout

        devgauge("report", "out", "--format", "html", "--out", "site")
        properties = ElementTree.fromstring(report("junit")).iter("property")
        full = {
            "gate": devgauge("gate", "out").stdout,
            "diff": devgauge("diff", "out", "out").stdout,
            "markdown": report("markdown"),
            "junit": "\n".join(each.get("value") for each in properties),
            "crcr": "\n".join(json.loads(report("crcr")).get("caveats", [])),
            "html": (tmp_path / "site/index.html").read_text(),
        }
        badge = ElementTree.parse(tmp_path / "site/badge-acme.svg").iterfind(".//{*}text")
        brief = {
            "csv": next(csv.DictReader(io.StringIO(report("csv")))).get("caveats"),
            "badge": "".join([label.text for label in badge][2:]),
        }
        return full, brief

    return show


@pytest.mark.parametrize(
    ("run", "text", "words"),
    [
        ({}, "the device type is acme", ""),
        ({"profile": {"device_type": "xpu"}}, "the device type is xpu", "on xpu"),
        ({"profile": {"device_type": "cpu"}}, "the CPU was compared with itself", "on cpu"),
        ({"needed": ["rule"]}, "1 of 2 passes needed a rule's tolerance", "1 by rule"),
        ({"needed": ["precision"]}, "1 of 2 passes needed the profile's prec", "1 by precision"),
        ({"profile": NARROWED, "devgauge_version": "0.1.0"}, "widens", "wider tolerances"),
        ({"fallback_detection": None}, "no fallback detection", "no fallback detection"),
        ({"profile": {"allow_fallback": True}}, "has allow_fallback", "fallback allowed"),
        (
            {"profile": {"rules": [{"remove_backends": ["inductor"]}]}},
            "rules with remove_backends",
            "backends removed",
        ),
        ({"selection": {"depth": "smoke"}}, "selection was run: --depth smoke", "smoke"),
        ({"selection": {"ops": ["add"]}}, "run: --depth standard --op add", "selected cases"),
        ({"selection": {"shard": 2, "shards": 3}}, "shard 2/3 alone", "shard 2/3"),
        (
            {"deselected": {"count": 2, "options": ["-k", "not bad"]}},
            "deselected 2 tests: -k 'not bad'",
            "2 deselected",
        ),
        ({"kept": 1}, "1 of 2 results are from an earlier attempt", "resumed"),
        ({"mixed_labels": ["commit"]}, "differ in these labels: commit", "mixed labels"),
    ],
)
def test_every_report_shows(shown, run, text, words):
    full, brief = shown(**run)
    assert [kind for kind, report in full.items() if text not in report] == []
    assert brief == {"csv": words, "badge": words}


def test_the_cpu_claims_no_fallback_detection(shown):
    full, _ = shown(profile={"device_type": "cpu"})
    assert [kind for kind, report in full.items() if "host copies" in report] == []


def test_a_caveat_stays_text(shown):
    full, brief = shown(profile={"device_type": HOSTILE})
    assert "</script><img" in full["junit"] and "</script><img" in brief["badge"]
    assert "</script><img" not in full["html"]
    assert "\x1b" not in full["gate"]


def test_csv_names_the_kind_and_the_need_of_each_case(devgauge, tmp_path):
    results = [
        record("core/a", "xfail", failure="crash"),
        record("core/b", needed=["rule", "precision"]),
    ]
    done = devgauge("report", write_run(tmp_path / "out", results, **PLAIN), "--format", "csv")
    rows = csv.DictReader(io.StringIO(done.stdout))
    assert [(row["failure"], row["needed"], row["device_type"]) for row in rows] == [
        ("crash", "", "acme"),
        ("", "rule precision", "acme"),
    ]


def test_a_devices_badge_follows_its_latest_run_of_any_selection(devgauge, tmp_path):
    write_run(tmp_path / "old", {"core/a": "pass"}, started="2026-01-01T00:00:00Z")
    devgauge("report", "old", "--format", "html", "--out", "site")
    later = {"started": "2026-01-02T00:00:00Z", "selection": {"depth": "deep"}}
    write_run(tmp_path / "new", {"core/a": "fail"}, **later)
    devgauge("report", "new", "old", "--format", "html", "--out", "site")
    assert "1 unexpected" in (tmp_path / "site/badge-acme.svg").read_text()


def test_a_runs_summary_shows_them_and_the_minimums_that_it_left(devgauge, write_file):
    gate = "{min_coverage: 95, levels: {bringup: {min_ops: 50}}}"
    layer = write_file("acme.yaml", f"devices: {{acme: {{extends: cpu, gate: {gate}}}}}")
    words = ("--device", "acme", "--registry", layer, "--case", "core/exp/float32/dense")
    summary = devgauge("run", *words, "--jobs", 1, "--out", "out").stdout
    assert "ops: all selected cases pass in 1 of 1" in summary
    assert "minimums for the level bringup were not applied" in devgauge("gate", "out").stdout
    assert "note: the device type is cpu" in summary
    assert "note: only a selection was run" in summary
    assert "the profile's gate were not applied" in summary


def test_pytests_summary_shows_them_too(run_program, write_file, tmp_path):
    write_file("acme.yaml", "devices: {acme: {extends: cpu, gate: {min_coverage: 95}}}")
    write_file("test_two.py", TWO_TESTS)
    words = ("--devgauge-device=acme", "--devgauge-registry=acme.yaml", "-k", "not bad")
    summary = run_program(sys.executable, "-m", "pytest", *words, cwd=tmp_path).stdout
    assert "note: pytest deselected 1 test: -k 'not bad'" in summary
    assert "the profile's gate were not applied" in summary
