"""What pytest leaves out is counted, and what it is told to run again is run."""

import re

from plugin_runs import written

CONFTEST = """
collect_ignore = ["test_shunned.py"]
def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if item.name != "test_dropped"]
"""


def test_what_is_left_out_counts_against_coverage(plugin, devgauge, write_file):
    bodies = dict.fromkeys(["bad", "named", "dropped"], "assert 0")
    write_file("test_x.py", written(good="use(device)", **bodies))
    write_file("conftest.py", CONFTEST)
    for name in ("test_shunned", "ignored/test_y", "ignored/helper", "build/test_stale"):
        write_file(f"{name}.py", written(bad="assert 0"))
    words = ["-k", "not bad", "--deselect", "test_x.py::test_named", "--ignore", "ignored"]
    run = plugin(*words)
    assert run.short == {"test_x/test_good": "pass"}
    devgauge("gate", "out", "--min-coverage", "100", expect=1)
    assert run.summary["deselected"] == {"count": 5, "options": words}


def test_so_do_the_tests_that_passed_last_time(run_program, read_results, write_file, tmp_path):
    write_file("test_x.py", written(failed="use(device)", other="use(device)"))
    write_file("test_y.py", written(other="use(device)"))
    write_file(".pytest_cache/v/cache/lastfailed", '{"test_x.py::test_failed": true}')
    run_program("pytest", "--device=sim", "--devgauge-out=out", "--lf", cwd=tmp_path)
    results = read_results(tmp_path / "out")
    assert results.statuses == {"upstream/test_x/test_failed": "pass"}
    assert results.summary["deselected"] == {"count": 2, "options": ["--lf"]}


def test_a_rerun_runs_as_printed(plugin, devgauge, run_program, write_file, tmp_path):
    write_file("pytest.ini", "[pytest]")
    write_file("some tests/conftest.py", "import no_such_module")
    write_file(
        "some tests/test_x.py",
        "import pytest\n@pytest.mark.parametrize('text', ['a $b'])\ndef test_it(text): assert 0",
    )
    folder = tmp_path / "some tests"
    plugin("--noconftest", cwd=folder, expect=1)
    printed = devgauge("gate", "out", cwd=folder, expect=1).stdout
    [command] = re.findall("rerun: (.*)", printed)
    assert "1 failed" in run_program("sh", "-c", command, cwd=folder, expect=1).stdout


def test_a_test_cannot_hide_another_behind_its_node_id(plugin, write_file):
    write_file("root/pytest.ini", "[pytest]")
    write_file("a/test_x.py", written(it="assert 0"))
    write_file("b/test_y.py", written(it="use(device)"))
    run = plugin("--rootdir=root", "a/test_x.py", "b/test_y.py", expect=None)
    assert "give a --rootdir that holds both" in run.output or len(run.records) == 2
