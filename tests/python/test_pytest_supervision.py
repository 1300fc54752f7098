"""What the supervisor gives pytest's tests: resume, reruns, and a card for one process."""

import re

from plugin_runs import written

STARTS_COLD = True

NOTE = """
def note(name):
    with open("ran", "a") as ran:
        print(name, file=ran)
"""
# The worker's parent is its fork server, whose parent is pytest.
KILL_PYTEST = """
def kill_pytest():
    status = pathlib.Path(f"/proc/{os.getppid()}/stat").read_text()
    os.kill(int(status.rpartition(")")[2].split()[1]), 9)
    time.sleep(600)
"""


def test_a_killed_run_resumes_with_no_test_lost_or_doubled(plugin, write_file, tmp_path):
    bodies = {
        "before": "note('before'); use(device)",
        "fails": "assert 0, 'from the first attempt'",
        "kills": "note('kills'); kill_pytest()",
        "after": "note('after'); use(device)",
    }
    write_file("test_x.py", written(**bodies) + NOTE + KILL_PYTEST)
    first = {"test_x/test_before": "pass", "test_x/test_fails": "fail"}
    for _ in range(2):
        assert plugin("--devgauge-resume", expect=-9).short == first
    refused = plugin("--devgauge-resume", "-k", "not after", expect=2)
    assert "cannot resume" in refused.output
    assert refused.short == first

    run = plugin("--devgauge-resume", "--maxfail=2", expect=1)
    assert run.short == {**first, "test_x/test_kills": "crash", "test_x/test_after": "pass"}
    assert "died twice" in run.records["upstream/test_x/test_kills"]["reason"]
    assert (tmp_path / "ran").read_text().split() == ["before", "kills", "kills", "after"]
    assert run.summary["complete"]
    assert "2 failed, 2 passed" in run.output
    assert "from the first attempt" in run.output
    assert "kept 2 results, and ran 2 tests" in run.output
    assert not (tmp_path / "out/.devgauge-state").exists()


def test_a_budget_leaves_the_test_in_flight_unrun(plugin, write_file):
    write_file("test_x.py", written(sound="use(device)", stalls="time.sleep(600)"))
    run = plugin("--devgauge-budget=5", expect=None)
    assert "the budget ran out" in run.output
    # On a slow machine it may go on start-up or collection alone.
    assert set(run.short.values()) <= {"pass", "not_run"}
    assert not run.summary["complete"]


def test_reruns_tell_a_flaky_test_from_one_that_follows_another(plugin, write_file, tmp_path):
    bodies = {
        "flaky": "use(device); note('flaky'); assert len(open('ran').readlines()) > 1",
        "spoils": "use(device); os.environ['SPOILT'] = '1'",
        "between": "use(device)",
        "victim": "use(device); print('its own words'); assert 'SPOILT' not in os.environ",
    }
    write_file("test_x.py", written(**bodies) + NOTE)
    run = plugin(expect=1)
    assert list(run.short.values()) == ["flaky", "pass", "pass", "fail"]
    assert "fail: only after upstream/test_x/test_spoils has run" in run.output
    assert "Captured stdout call" in run.output
    [command] = re.findall(
        "to run both: (.*)", run.records["upstream/test_x/test_victim"]["detail"]
    )
    assert command.endswith(" test_x.py::test_spoils test_x.py::test_victim")


def test_fixtures_last_as_under_plain_pytest(plugin, write_file, tmp_path):
    fixture = """
import pytest
@pytest.fixture(scope="session", autouse=True)
def shared():
    note("up")
    yield
    note("down")
"""
    bodies = {f"sound_{n}": f"use(device); print('said {n}')" for n in range(20)}
    write_file("test_x.py", written(**bodies) + NOTE + fixture)
    run = plugin("-vs")
    assert (tmp_path / "ran").read_text().split() == ["up", "down"]
    assert "test_x.py::test_sound_7 said 7\nPASSED" in run.output
    assert len(set((tmp_path / "pids").read_text().split())) == 1


def test_ranks_get_a_card_that_admits_one_process(plugin, source_folder, write_file, tmp_path):
    write_file("layer.yaml", "devices: {eager: {workers_per_device: 1}}")
    write_file("ranks.py", (source_folder / "tests/python/samples/ranks.py").read_text())
    write_file("test_x.py", written(dies="use(device); os._exit(1)", after="use(device)"))
    words = ("--devgauge-registry=layer.yaml", "ranks.py", "test_x.py")
    run = plugin(*words, device="eager", env={"SIM_EXCLUSIVE": tmp_path}, expect=1)
    assert run.short["ranks/TestRanks/test_in_a_rank"] == "pass"
    assert (run.short["test_x/test_dies"], run.short["test_x/test_after"]) == ("crash", "pass")
