"""The pytest plugin's guarantees: one record for each test, whatever becomes of the worker."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from plugin_runs import FAULTS, PYTEST, written


def test_without_a_device_nothing_changes(run_program, write_file, tmp_path):
    write_file(
        "conftest.py", "def pytest_addoption(parser): parser.addoption('--device', default='mine')"
    )
    write_file(
        "test_plain.py",
        """
import sys, pytest
def test_inert(request):
    assert request.config.getoption("--device") == "theirs"
    assert request.config.pluginmanager.has_plugin("devgauge")
    loaded = {name for name in sys.modules if name.startswith(("torch", "devgauge"))}
    assert loaded == {"devgauge", "devgauge._pytest_plugin"}
    with pytest.raises(pytest.FixtureLookupError):
        request.getfixturevalue("device")
""",
    )
    write_file(
        "test_ours.py",
        "from devgauge.testing import dtypes\n@dtypes()\ndef test_it(device, dtype): assert 0",
    )
    done = run_program(*PYTEST, "-Werror", "--device", "theirs", "test_plain.py", cwd=tmp_path)
    assert "1 passed" in done.stdout
    done = run_program(*PYTEST, "-rs", "test_ours.py", cwd=tmp_path)
    assert "needs pytest --device NAME" in done.stdout


def test_each_disaster_costs_one_test(plugin, write_file, tmp_path):
    write_file("test_broken.py", "import no_such_module")
    write_file("test_deadly.py", "import os; os.abort()")
    write_file("test_declines.py", "import unittest; raise unittest.SkipTest('not here')")
    write_file(
        "test_faults.py",
        written(
            first="use(device)",
            expected_segfault="use(device, 'sin')",
            hang="use(device, 'cos')",
            poison="use(device, 'tan')",
            grows="use(device); globals()['kept'] = b'x' * 300_000_000",
            last="use(device)",
        ),
    )
    run = plugin("--devgauge-timeout=8", "--devgauge-memory=0.2", env=FAULTS, expect=1)
    assert run.short == {
        "test_broken/collection": "error",
        "test_deadly/collection": "error",
        "test_declines/collection": "skip",
        "test_faults/test_first": "pass",
        "test_faults/test_expected_segfault": "xfail",
        "test_faults/test_hang": "timeout",
        "test_faults/test_poison": "fail",
        "test_faults/test_grows": "pass",
        "test_faults/test_last": "pass",
    }
    records = {case.split("/", 1)[1]: record for case, record in run.records.items()}
    assert "no_such_module" in records["test_broken/collection"]["reason"]
    assert "SIGABRT" in records["test_deadly/collection"]["reason"]
    assert "SIGSEGV" in records["test_faults/test_expected_segfault"]["detail"]
    assert "in test_hang" in records["test_faults/test_hang"]["detail"]
    assert run.summary["complete"]
    assert len(set((tmp_path / "pids").read_text().split())) == 3  # the one that grew was replaced
    assert len((tmp_path / "recoveries").read_text().split()) == 4


def test_so_it_does_under_xdist(plugin, write_file):
    bodies = {f"sound_{n}": "use(device)" for n in range(6)}
    write_file(
        "test_x.py", written(crash="use(device, 'sin')", **bodies, hang="use(device, 'cos')")
    )
    run = plugin("-n", "5", "--devgauge-timeout=8", env=FAULTS, expect=1)
    assert run.short == {
        "test_x/test_crash": "crash",
        "test_x/test_hang": "timeout",
        **{f"test_x/test_{name}": "pass" for name in bodies},
    }
    assert "workers_per_device allows 2 of the 5 workers" in run.output


def test_shards_merge_and_a_baseline_gates(plugin, devgauge, read_results, write_file, tmp_path):
    bodies = {f"sound_{n}": "use(device)" for n in range(8)}
    write_file("test_x.py", written(**bodies, known="assert 0"))
    shards = [
        plugin("test_x.py", f"--devgauge-shard={n}/2", out=f"s{n}", expect=None) for n in (1, 2)
    ]
    assert all(0 < len(shard.records) < 9 for shard in shards)
    devgauge("merge", "s1", "s2", "--out", "all", expect=None)
    assert len(read_results(tmp_path / "all").records) == 9
    write_file("baseline", devgauge("baseline", "all").stdout)

    del bodies["sound_7"]
    write_file("test_x.py", written(**bodies, known="assert 0"))
    run = plugin("test_x.py", "-k", "known", "--devgauge-baseline=baseline", expect=1)
    assert run.short == {"test_x/test_known": "fail"}
    assert "test_sound_7" in run.output  # gone, unlike those that -k left out
    assert "test_sound_6" not in run.output


def test_a_test_that_would_use_up_the_memory_is_ended(plugin, write_file, tmp_path):
    write_file("machine/proc/meminfo", "MemTotal: 20000000 kB\nMemAvailable: 1000000 kB\n")
    write_file("test_x.py", written(greedy="kept = b'x' * 900_000_000; time.sleep(600)"))
    run = plugin(env={"DEVGAUGE_TEST_ROOT": tmp_path / "machine"}, expect=1)
    [record] = run.records.values()
    assert (record["status"], "machine's memory" in record["reason"]) == ("crash", True)


def test_a_run_that_stops_early_is_incomplete(plugin, write_file):
    write_file("test_x.py", written(fails="assert 0", later="use(device)"))
    run = plugin("-x", expect=1)
    assert run.short == {"test_x/test_fails": "fail", "test_x/test_later": "not_run"}
    assert not run.summary["complete"]


def test_a_torch_that_lacks_a_hook_stops_the_run(plugin, write_file):
    write_file(
        "test_x.py",
        """
import sys, types
from devgauge._upstream import torch_distributed
try:
    torch_distributed.install(types.ModuleType("common_distributed"))
except Exception:
    pass
def test_it(): pass
""",
    )
    run = plugin(expect=3)
    assert "lacks common_distributed.c10d" in run.output
    assert not run.summary["complete"]


def test_an_absent_device_exits_3(plugin, write_file):
    write_file("absent.yaml", "devices: {gone: {device_type: gone, import: [torch_gone]}}")
    run = plugin("--devgauge-registry=absent.yaml", "-n", "1", device="gone", expect=3)
    assert "gone is absent: the module torch_gone is not installed" in run.output
    assert not run.summary["complete"]


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_pytest_leaves_results_and_no_worker(write_file, read_results, tmp_path, number):
    write_file("test_x.py", written(first="use(device)", waits="use(device); time.sleep(600)"))
    pids = tmp_path / "pids"

    def wait_until(condition):
        deadline = time.monotonic() + 600
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.1)

    def has_ended(pid):
        try:
            return ") Z" in Path(f"/proc/{pid}/stat").read_text()
        except OSError:
            return True

    command = [*PYTEST, "--device=sim", "--devgauge-out=out"]
    with subprocess.Popen(
        command, cwd=tmp_path, env={**os.environ, "TMPDIR": str(tmp_path)}
    ) as run:
        wait_until(lambda: run.poll() or (pids.exists() and len(pids.read_text().split()) == 2))
        run.send_signal(number)
    assert run.returncode == -number
    wait_until(lambda: has_ended(pids.read_text().split()[0]))
    results = read_results(tmp_path / "out")
    assert not results.summary["complete"]
    if number == signal.SIGKILL:
        assert list(results.statuses.values()) == ["pass"]
    else:
        assert list(results.statuses.values()) == ["pass", "not_run"]
        assert "test_first" in (tmp_path / "out/junit.xml").read_text()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--device=smi"], "sim"),
        (["--device=sim", "--devgauge-shard=3/2"], "I from 1 to N"),
        (["--device=sim", "--devgauge-timeout=soon"], "a number above 0"),
        (["--device=sim", "--devgauge-baseline=nowhere"], "nowhere"),
        (["--devgauge-out=out"], "--devgauge-device"),
    ],
)
def test_bad_usage_exits_2(run_program, tmp_path, words, message):
    assert message in run_program(*PYTEST, *words, cwd=tmp_path, expect=2).stderr


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (("TestViewNPU", "test_real_npu_complex64"), ("TestView", "test_real_complex64")),
        (("TestAPRIVATEUSE1", "test_to_npu_npu"), ("TestA", "test_to_npu")),
        (
            ("TestANPU", "test_npu_cast_npu_int8_float8_e5m2"),
            ("TestA", "test_npu_cast_int8_float8_e5m2"),
        ),
        (("TestANPU", "test_a_bool_npu"), ("TestA", "test_a_bool_device")),
        (("TestANPU", "test_a_bool_npu_int8"), ("TestA", "test_a_bool_device_int8")),
        (("TestANPU", "test_a_bool_device_npu"), ("TestA", "test_a_bool_device_device")),
        (("TestACPU", "test_x_cpu"), ("TestACPU", "test_x_cpu")),
        (("TestNPU", "test_npu_memory"), ("TestNPU", "test_npu_memory")),
    ],
)
def test_ids_hold_no_device(given, expected):
    from devgauge._upstream import ids

    assert ids.generic_names(*given, "npu") == expected
