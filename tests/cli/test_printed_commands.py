"""Every command that devgauge prints runs as printed: in another folder, and another shell."""

import json
import re
import sys
from xml.etree import ElementTree

import pytest

OPS = "core/add.Tensor/float32/alpha=scalar(-1.5)"
DEEP = "core/add_.Tensor/float16/self=padded"
FAULTS = {"SIM_FAULTS": "wrong_value:add"}
TESTS = """
#include <devgauge/test.h>
static int spoiled;
DG_TEST(early, spoils) { DG_EXPECT(t, ++spoiled); }
DG_TEST(late, victim) { DG_EXPECT(t, !spoiled); }
"""


@pytest.fixture(scope="module")
def home(tmp_path_factory, run_program, source_folder):
    folder = tmp_path_factory.mktemp("home") / 'it\'s "$HOME" `a|b` <é> \\ *'
    folder.mkdir()
    (folder / "base.yaml").write_text("devices: {parent: {extends: sim}}")
    (folder / "my device.yaml").write_text(
        "devices: {acme: {extends: parent}, broken: {device_type: broken, import: [no_such]}}"
    )
    (folder / "tests.c").write_text(TESTS)
    include = source_folder / "include"
    run_program("cc", "-shared", "-fPIC", "-I", include, "tests.c", "-o", "my.so", cwd=folder)
    (folder / "model.py").write_text("import torch\ntorch.ones(3) + torch.ones(3)")
    run_program("devgauge", "record", "-o", "my.trace", "model.py", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def at_home(run_program, home):
    """Runs the command with relative paths, and one layer in the environment. Gives all it says."""

    def run(verb, *words, expect=1):
        layer = ["--registry", "my device.yaml"] if verb in ("run", "repro", "probe") else []
        env = {**FAULTS, "DEVGAUGE_REGISTRY": "base.yaml"}
        done = run_program("devgauge", verb, *layer, *words, cwd=home, env=env, expect=expect)
        return done.stdout + done.stderr

    return run


@pytest.fixture
def elsewhere(run_program, tmp_path):
    def run(command, expect=1):
        return run_program("sh", "-c", command, cwd=tmp_path, env=FAULTS, expect=expect).stdout

    return run


@pytest.fixture(scope="module")
def shown(at_home):
    cases = [OPS, DEEP, "trace/add.*", "early/*", "late/*"]
    options = ["--tests", "my.so", "--trace", "my.trace", "--seed", 7, "--depth", "deep"]
    words = [word for case in cases for word in ("--case", case)]
    return at_home("run", "--device", "acme", "--jobs", 1, "--out", "out", *options, *words)


def commands(text, lead):
    return list(dict.fromkeys(re.findall(f"{lead}(devgauge .*)", text)))


def worst(text):
    return set(re.findall("worst at .*", text))


def test_each_rerun_gives_the_same_failure(shown, elsewhere):
    reruns = [each for each in commands(shown, "rerun: ") if "late/victim" not in each]
    again = [worst(elsewhere(command)) for command in reruns]
    assert [len(each) for each in again] == [1, 1, 1]
    assert set().union(*again) == worst(shown)


def test_every_report_has_the_same_commands(shown, at_home, home):
    reruns = set(commands(shown, "rerun: "))
    junit = "\n".join(ElementTree.parse(home / "out/junit.xml").getroot().itertext())
    assert set(commands(junit, "rerun: ")) == reruns
    assert set(commands(junit, "smallest: ")) == set(commands(shown, "smallest: "))
    markdown = at_home("report", "out", "--format", "markdown", expect=0)
    gated = at_home("gate", "out", "--all")
    assert len(commands(gated, "rerun: ")) >= 2
    assert set(commands(gated, "rerun: ")) <= reruns
    found = re.findall("`(devgauge [^`]*)` [|]", markdown)
    assert len(found) >= 2
    assert set(found) <= {*commands(gated, "rerun: "), *commands(gated, "repro: ")}


def test_the_first_cause_gives_a_script_that_fails(shown, elsewhere, run_program):
    command = commands(shown, "repro: ")[0]
    assert " --seed 7 " in command
    script = elsewhere(command, expect=0)
    failed = run_program(sys.executable, "-c", script, env=FAULTS, expect=1)
    assert "AssertionError: got tensor(" in failed.stderr


def test_a_case_that_fails_after_one_of_another_suite_runs_after_it(shown, elsewhere):
    (command,) = commands(shown, "to run both: ")
    assert "2 cases: 1 pass, 1 fail" in elsewhere(command)


@pytest.mark.usefixtures("shown")
def test_an_incomplete_run_is_finished(at_home, elsewhere, home):
    words = ["--trace", "my.trace", "--suite", "core", "--op", "add", "--dtype", "float32"]
    words += ["--depth", "smoke", "--shard", "1/2", "--label", "note=it's", "--jobs", 1]
    at_home("run", "--device", "acme", "--out", "cut", *words)
    summary = json.loads((home / "cut/run.json").read_text())
    (home / "cut/run.json").write_text(json.dumps({**summary, "complete": False}))
    first, *_ = (home / "cut/results.jsonl").read_text().splitlines(keepends=True)
    (home / "cut/results.jsonl").write_text(first)
    (command,) = commands(at_home("baseline", "cut"), "to finish it: ")
    elsewhere(command)
    at_home("baseline", "cut", expect=0)


def test_the_hints_of_repro_and_probe_run(at_home, elsewhere):
    case = "core/upload_dense/float32/plain"
    (command,) = commands(at_home("repro", "--device", "acme", case, expect=2), "any other: ")
    assert "1 case: 1 pass" in elsewhere(command, expect=0)
    (command,) = commands(at_home("probe", "--device", "broken", expect=3), "may say more: ")
    assert "no_such" in elsewhere(command, expect=None)
