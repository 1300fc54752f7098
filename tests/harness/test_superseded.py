"""A folder's old results never stand for a later run, and are not lost to one that has none."""

import fcntl
import json
import shutil
import sys
from xml.etree import ElementTree

import pytest
from stored_runs import write_run

RUN = ("run", "--device", "cpu", "--case", "core/exp/float32/dense", "--jobs", 1)
LAYER = ("--registry", "cpu.yaml")
PROFILE = 'devices: {cpu: {setup: "card:setup"}}'
CARD = "import os\ndef setup():\n    assert not os.getenv('NO_CARD')\n"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def good_run(run_program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("good")
    (folder / "cpu.yaml").write_text(PROFILE)
    (folder / "card.py").write_text(CARD)
    run_program("devgauge", *RUN, *LAYER, "--label", "commit=a", "--out", "out", cwd=folder)
    return folder


@pytest.fixture
def out(good_run, tmp_path):
    shutil.copytree(good_run, tmp_path, dirs_exist_ok=True)
    return tmp_path / "out"


@pytest.fixture
def assert_superseded(devgauge, out):
    before = contents(out)

    def check():
        assert (
            "gate not met: these results are superseded" in devgauge("gate", out, expect=1).stdout
        )
        after = contents(out)
        assert set(after) == set(before)
        assert after["results.jsonl"] == before["results.jsonl"]
        assert json.loads(after["run.json"])["labels"] == {"commit": "a"}
        assert ElementTree.fromstring(after["junit.xml"]).get("errors") == "1"

    return check


@pytest.mark.parametrize(
    ("words", "code"),
    [
        (("run", "--devise", "cpu"), 2),
        (("run", "stray"), 2),
        ((*RUN, "--timeout", "soon"), 2),
        ((*RUN, "--baseline", "absent"), 2),
        ((*RUN, "--registry", "typo.yaml"), 2),
        ((*RUN, "--dtype", "fp17"), 2),
        ((*RUN, "--dtype", "int8"), 4),
        ((*RUN, *LAYER), 3),
        ((*RUN, *LAYER, "--resume", "--label", "commit=b"), 2),
        ((*RUN, *LAYER, "--resume", "--label", "driver=2"), 2),
        (("merge",), 2),
        (("merge", "absent"), 2),
        (("merge", "out"), 2),
    ],
)
def test_a_refused_command_supersedes(devgauge, write_file, assert_superseded, words, code):
    write_file("typo.yaml", "devices: {cpu: {timeot: 3}}")
    devgauge(*words, "--out", "out", expect=code, env={"NO_CARD": 1})
    assert_superseded()


@pytest.mark.parametrize("word", ["--devgauge-registry=absent", "--no-such-option", "--co"])
def test_a_refused_pytest_supersedes(run_program, devgauge, tmp_path, assert_superseded, word):
    words = ("-m", "pytest", "--devgauge-device=absent", "--devgauge-out=out", word)
    assert run_program(sys.executable, *words, cwd=tmp_path, expect=None).returncode in (2, 4)
    if word == "--co":
        devgauge("gate", "out")
    else:
        assert_superseded()


def test_pytest_with_no_device_keeps_the_old_results(run_program, tmp_path, assert_superseded):
    (tmp_path / "test_one.py").write_text("def test_one(): assert True\n")
    words = ("--devgauge-device=cpu", "--devgauge-registry=cpu.yaml", "--devgauge-out=out")
    run_program(sys.executable, "-m", "pytest", *words, cwd=tmp_path, env={"NO_CARD": 1}, expect=3)
    assert_superseded()


def test_nothing_takes_superseded_results_for_good(devgauge, good_run, out):
    devgauge("run", "--out", out, expect=2)
    assert "superseded" in devgauge("baseline", out, expect=1).stderr
    assert "superseded" in devgauge("diff", good_run / "out", out, expect=1).stdout
    assert "superseded" in devgauge("merge", out, "--out", "all", expect=1).stderr
    devgauge("gate", "all", expect=1)
    for kind in ("html", "markdown", "junit", "csv", "crcr"):
        assert "superseded" in devgauge("report", out, "--format", kind).stdout


def test_resume_takes_superseded_results_back_and_says_so(devgauge, out):
    devgauge("run", "--out", out, expect=2)
    done = devgauge(*RUN, *LAYER, "--out", out, "--resume", "--label", "commit=a")
    assert "--resume kept 1 results, and ran 0 cases" in done.stdout
    assert "1 of 1 results are from an earlier attempt" in devgauge("gate", out).stdout


def test_resume_starts_the_device_even_with_nothing_left_to_run(devgauge, out):
    results = (out / "results.jsonl").read_bytes()
    devgauge(*RUN, *LAYER, "--out", out, "--resume", env={"NO_CARD": 1}, expect=3)
    devgauge("gate", out, expect=1)
    assert (out / "results.jsonl").read_bytes() == results


def test_a_run_with_results_leaves_nothing_of_the_old_one(devgauge, out, read_results):
    devgauge(*RUN, "--out", out)
    assert sorted(contents(out)) == ["junit.xml", "results.jsonl", "run.json"]
    assert read_results(out).summary["labels"] == {}
    devgauge("gate", out)


def test_help_and_a_held_folder_mark_nothing(devgauge, out):
    before = contents(out)
    devgauge("run", "--out", out, "--help")
    with open(out / "results.jsonl") as results:
        fcntl.flock(results, fcntl.LOCK_EX)
        assert "another run" in devgauge(*RUN, "--out", out, expect=2).stderr
    assert contents(out) == before


def test_only_our_own_files_are_marked(devgauge, out, write_file):
    theirs = write_file("theirs/run.json", '{"complete": true}').parent
    devgauge("run", "--out", theirs, expect=2)
    assert contents(theirs) == {"run.json": b'{"complete": true}'}

    (out / "junit.xml").write_text("<testsuites/>")
    devgauge(*RUN, "--out", out, expect=2)
    assert (out / "junit.xml").read_text() == "<testsuites/>"
    devgauge("gate", out, expect=1)


def test_a_shard_named_as_the_merges_folder_is_left_alone(devgauge, tmp_path):
    shard = write_run(tmp_path / "a", {"core/a": "pass"}, selection={"shard": 1, "shards": 2})
    before = contents(shard)
    devgauge("merge", "a", "--out", "a", expect=2)
    assert contents(shard) == before
