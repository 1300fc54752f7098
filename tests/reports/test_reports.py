"""`report` in its text formats, and `merge`."""

import csv
import io
import json
import re
from xml.etree import ElementTree

import pytest
from stored_runs import HOSTILE, many, record, write_run

ONE_OF_EACH = {
    f"core/add/float32/{status}": status
    for status in [
        "pass",
        "xpass",
        "xfail",
        "fail",
        "crash",
        "timeout",
        "missing",
        "fallback",
        "flaky",
        "skip",
    ]
} | {"core/mm/int8/a": "unsupported", "core/mm/int8/b": "error", "dynamo/f/backend=eager": "pass"}


@pytest.fixture
def report(devgauge, tmp_path):
    def write(kind, results, **summary):
        write_run(tmp_path / "out", results, **summary)
        devgauge("report", "out", "--format", kind, "--out", "new/report")
        return (tmp_path / "new/report").read_bytes().decode()

    return write


def hostile_run():
    fields = dict.fromkeys(("op", "reason", "detail", "rule", "backend"), HOSTILE)
    return [record(f"core/{HOSTILE}", "fail", **fields)]


def test_junit_counts_agree_with_its_cases(report):
    root = ElementTree.fromstring(report("junit", ONE_OF_EACH))
    assert [suite.get("name") for suite in root] == ["acme.core", "acme.dynamo"]
    totals = [root.get(name) for name in ("tests", "failures", "errors")]
    assert totals == ["13", "7", "1"]
    tags = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for suite in root:
        for name, tag in tags.items():
            assert int(suite.get(name)) == len(list(suite.iter(tag)))
    crash = root.find(".//testcase[@name='core/add/float32/crash']/failure")
    assert crash.get("message") == "crash: because of crash"
    assert crash.text.endswith("devgauge run --device acme --case core/add/float32/crash")


@pytest.mark.parametrize("planned", [1, 3])
def test_an_incomplete_run_is_not_green_in_any_format(report, planned):
    run = {"results": many("pass", 1), "complete": False, "planned": planned}
    root = ElementTree.fromstring(report("junit", **run))
    assert (root.get("tests"), root.get("errors")) == ("2", "1")
    assert "incomplete" in root.find(".//error").get("message")
    assert json.loads(report("crcr", **run))["test-results"]["failed"] > 0
    assert "**incomplete**" in report("markdown", **run)
    assert next(csv.DictReader(io.StringIO(report("csv", **run))))["complete"] == "false"


def test_crcr_counts_every_case_and_lists_what_fits(report):
    relayed = json.loads(report("crcr", ONE_OF_EACH | many("fail", 1200, op="sub")))
    assert relayed["test-results"] == {"passed": 2, "failed": 1208, "skipped": 3}
    assert 300 < len(relayed["failed-tests-detail"]) <= 1000
    last = relayed["failed-tests-detail"][-1]
    assert set(last) == {"name", "classname", "message", "stacktrace", "duration"}
    assert (last["classname"], last["duration"]) == ("core.sub", 0.25)


@pytest.mark.parametrize("reason", ["short", '"é' * 3000], ids=["short", "long"])
def test_crcr_details_fit_in_an_environment_variable(report, run_program, reason):
    results = [record(case, "fail", reason=reason) for case in many("fail", 1000)]
    details = json.loads(report("crcr", results))["failed-tests-detail"]
    assert details
    run_program("true", env={"FAILED_TESTS_DETAIL": json.dumps(details, indent=2)})


def test_junit_names_differ_by_device_and_by_run(devgauge, tmp_path):
    runs = {"old": ("acme", "pass"), "new": ("acme", "fail"), "other": ("bolt", "pass")}
    for name, (device, status) in runs.items():
        write_run(tmp_path / name, {"core/add/a": status}, device=device)
    root = ElementTree.fromstring(devgauge("report", *runs, "--format", "junit").stdout)
    classes = [case.get("classname") for case in root.iter("testcase")]
    assert classes == ["acme.core.add", "acme#2.core.add", "bolt.core.add"]


@pytest.mark.parametrize("failures", [2, 600])
def test_junit_is_folded_to_fit_gitlab(report, failures):
    long = "x" * 60_000
    results = [record(case, "skip", reason=long) for case in many("skip", 600)]
    results += [record(case, "fail", detail=long) for case in many("fail", failures)]
    text = report("junit", results + [record(case) for case in many("pass", 5)])
    assert len(text) < 30_000_000
    [suite] = ElementTree.fromstring(text)
    assert (suite.get("tests"), suite.get("failures")) == (str(605 + failures), str(failures))
    cases = {case.get("name"): [part.tag for part in case] for case in suite.iter("testcase")}
    assert cases.pop("5 pass, not listed one by one") == []
    assert cases.pop("600 skip, not listed one by one") == ["skipped"]
    assert all(tags == ["failure"] for tags in cases.values())
    assert "core/add/float32/fail1" in cases
    assert sum(1 if "/" in name else int(name.split()[0]) for name in cases) == failures


def test_csv_has_a_row_for_each_case(report):
    rows = list(csv.DictReader(io.StringIO(report("csv", ONE_OF_EACH))))
    assert {row["id"]: row["status"] for row in rows} == ONE_OF_EACH
    assert (rows[-1]["backend"], rows[-1]["seconds"]) == ("eager", "0.250000")


def test_markdown_shows_the_latest_run_and_what_got_worse(devgauge, tmp_path):
    passing = many("pass", 3)
    write_run(tmp_path / "old", passing, started="2026-01-01T00:00:00Z")
    worse = passing | {"core/add/float32/pass0": "crash"}
    write_run(tmp_path / "new", worse, started="2026-01-02T00:00:00Z", fallback_detection="counter")
    page = devgauge("report", "new", "old", "--format", "markdown").stdout
    assert "| `acme` | all | 66.66% | 100.00% | 66.66% | 3 | 1 |" in page
    assert "**1 worse**" in page
    assert re.search(
        r"#### Regressions.*\n\n.*\n.*\n\| 1 \| crash or hang \| .* \| `add` \| 1 \|", page
    )
    assert "Fallback detection: `counter`" in page


def test_markdown_fits_in_a_comment(devgauge, tmp_path):
    results = [record(f"core/op{n}{'x' * 300}", "fail", reason="y" * 999) for n in range(30)]
    folders = [write_run(tmp_path / name, results, device=name) for name in "abcdefgh"]
    page = devgauge("report", *folders, "--format", "markdown").stdout
    assert len(page) < 65536
    assert page.count("#### Unexpected results, by cause") == 8


def test_messages_stay_text_in_junit_and_crcr(report):
    failure = ElementTree.fromstring(report("junit", hostile_run())).find(".//failure")
    relayed = json.loads(report("crcr", hostile_run()))["failed-tests-detail"][0]
    for message in (failure.get("message"), failure.text, relayed["message"]):
        assert "</script><img src=x" in message
        assert "]]> <!-- &amp; " in message
        assert "\\x1b[31m\\x00 \\udcff" in message
        assert "é\n| e |" in message


def test_messages_stay_text_in_csv(report):
    _, row = csv.reader(io.StringIO(report("csv", hostile_run(), device="-1+1"), newline=""))
    assert not any(cell.startswith(("=", "+", "-", "@")) for cell in row)
    assert sum(cell.startswith("'=cmd|'/c calc'!A1 </script>") for cell in row) == 5


def test_messages_stay_text_in_markdown(report):
    page = report("markdown", hostile_run(), device=HOSTILE, hardware=HOSTILE)
    assert "</script><img" in page
    assert not re.search(r"[<@\[]|calc|# f", re.sub(r"`[^`\n]+`", "", page))
    assert {line.count("|") for line in page.split("\n") if line.startswith("|")} == {8, 10}


def test_raw_bad_bytes_never_reach_the_terminal(devgauge, tmp_path):
    path = write_run(tmp_path / "out", [record("core/a", "fail", reason="RAW")]) / "results.jsonl"
    path.write_bytes(path.read_bytes().replace(b"RAW", b"\xff\x1b[2J caf\xc3\xa9"))
    assert "\\xff\\x1b[2J café" in devgauge("gate", "out", expect=1).stdout


def test_a_report_replaces_nothing_that_is_not_its_own(devgauge, tmp_path, write_file):
    write_run(tmp_path / "out", ONE_OF_EACH)
    mine = write_file("site/index.html", "mine")
    devgauge("report", "out", "--format", "html", "--out", "site", expect=2)
    devgauge("report", "out", "--format", "csv", "--out", "out/results.jsonl", expect=2)
    assert mine.read_text() == "mine"
    mine.unlink()
    for _ in range(2):
        devgauge("report", "out", "--format", "html", "--out", "site")
    assert "'markdown'" in devgauge("report", "out", "--format", "markdwn", expect=2).stderr


def shard(folder, index, results=None, **summary):
    results = results or many("pass", 2, op=f"op{index}")
    return write_run(folder, results, **{"selection": {"shard": index, "shards": 2}, **summary})


def test_merge_joins_shards_in_any_order(devgauge, tmp_path, read_results):
    shard(tmp_path / "a", 1, labels={"commit": "c0ffee", "job": "1"})
    shard(tmp_path / "b", 2, ONE_OF_EACH, labels={"commit": "c0ffee", "job": "2"}, hardware="H")
    devgauge("merge", "b", "a", "--out", "all")
    merged = read_results(tmp_path / "all")
    assert merged.statuses == many("pass", 2, op="op1") | ONE_OF_EACH
    expected = {"complete": True, "planned": 15, "labels": {"commit": "c0ffee"}, "hardware": "H"}
    assert {key: merged.summary[key] for key in expected} == expected
    assert merged.summary["score_percent"] == 100 * 5 / 15
    assert merged.summary["suites"]["dynamo"]["backends"]["eager"]["counts"]["pass"] == 1
    assert ElementTree.parse(tmp_path / "all/junit.xml").getroot().get("tests") == "15"


@pytest.mark.parametrize(("labels", "says"), [({"commit": "b"}, "'b' in b"), ({}, "absent in b")])
def test_merge_warns_of_labels_that_differ(devgauge, tmp_path, labels, says):
    shard(tmp_path / "a", 1, labels={"commit": "a", "team": "x"})
    shard(tmp_path / "b", 2, labels={**labels, "team": "x"})
    [warning] = devgauge("merge", "a", "b", "--out", "all").stderr.splitlines()
    assert warning.endswith(f"'commit' is dropped: it is 'a' in a, and {says}")
    assert "shards differ in these labels: commit\n" in devgauge("gate", "all").stdout


def test_merge_warns_of_a_shard_from_another_day(devgauge, tmp_path):
    shard(tmp_path / "a", 1, started="2026-01-02T00:00:00Z")
    shard(tmp_path / "b", 2, started="2026-01-01T00:00:00Z")
    assert "b began 24 hours before a" in devgauge("merge", "a", "b", "--out", "all").stderr


def test_shards_share_their_deselected_tests(devgauge, tmp_path):
    for index in (1, 2):
        shard(tmp_path / str(index), index, deselected={"count": 4, "options": ["-k", "a"]})
    for command in (("gate", "1"), ("merge", "1", "2", "--out", "all"), ("gate", "all")):
        assert "coverage 50.00%" in devgauge(*command).stdout


def test_a_missing_or_incomplete_shard_is_never_a_pass(devgauge, tmp_path):
    shard(tmp_path / "a", 1)
    shard(tmp_path / "b", 2, complete=False)
    for folders, cause in ((["a"], "2/2 is missing"), (["a", "b"], "2/2 is incomplete")):
        assert cause in devgauge("merge", *folders, "--out", "all", expect=1).stderr
        assert "incomplete" in devgauge("gate", "all", "--min-pass", "0", expect=1).stdout


@pytest.mark.parametrize(
    ("difference", "cause"),
    [
        ({"device": "other"}, "differ in device"),
        ({"seed": 5}, "differ in seed"),
        ({"torch_version": "2.11"}, "differ in torch version"),
        ({"profile": {"allow_fallback": True}}, 'profile\'s "allow_fallback"'),
        ({"selection": {"shard": 2, "shards": 2, "ops": ["mm"]}}, "differ in selection"),
        ({"selection": {"shard": 2, "shards": 3}}, "differ in shard"),
        ({"selection": {"shard": 1, "shards": 2}}, "both shard 1/2"),
        ({"results": many("pass", 1, op="op1")}, "another shard also holds"),
        ({"plan_digest": "1"}, "do not hold the cases that were planned"),
    ],
)
def test_merge_refuses_runs_that_do_not_belong_together(devgauge, tmp_path, difference, cause):
    shard(tmp_path / "a", 1, torch_version="2.10")
    shard(tmp_path / "b", 2, **difference)
    assert cause in devgauge("merge", "a", "b", "--out", "all", expect=2).stderr
    assert not (tmp_path / "all").exists()


def test_merge_never_writes_over_a_shard(devgauge, tmp_path):
    before = (shard(tmp_path / "a", 1) / "results.jsonl").read_text()
    devgauge("merge", "a", shard(tmp_path / "b", 2), "--out", "./a/", expect=2)
    assert (tmp_path / "a/results.jsonl").read_text() == before
