"""`devgauge run` on cases that really fail, crash, hang, poison the device and write garbage."""

import json
import os
import resource
import shlex
import signal
import subprocess
import time
from pathlib import Path

import pytest

STARTS_COLD = True

PATIENCE = 300  # seconds; only a broken supervisor makes a test wait this long


@pytest.fixture(scope="module")
def library(run_program, source_folder, tmp_path_factory):
    path = tmp_path_factory.mktemp("trouble") / "trouble.so"
    source = source_folder / "tests/harness/trouble.c"
    run_program("cc", "-shared", "-fPIC", "-I", source_folder / "include", source, "-o", path)
    return path


@pytest.fixture
def words(library):
    return lambda suite, *more, device="cpu": [
        *("run", "--device", device, "--tests", str(library), "--suite", suite, "--out", "out"),
        *map(str, more),
    ]


@pytest.fixture
def start(tmp_path):
    """Starts the command without waiting for it."""
    started = []

    def start(words, **env):
        started.append(
            subprocess.Popen(
                ["devgauge", *words],
                cwd=tmp_path,
                env={**os.environ, **env},
                stdout=subprocess.DEVNULL,
            )
        )
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def log_of(folder):
    """(case, process id, visible devices) for each case that has started."""
    path = folder / "ran.log"
    return [tuple(line.split()) for line in path.read_text().splitlines()] if path.exists() else []


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def not_passing(results):
    return {case: status for case, status in results.statuses.items() if status != "pass"}


def stall(start, words, folder):
    """Starts a run, and waits until it hangs in stall/b_stalls."""
    (folder / "stall").touch()
    before = len(log_of(folder))
    process = start(words)
    wait_until(lambda: any(line[0] == "b_stalls/" for line in log_of(folder)[before:]))
    return process


def test_each_kind_of_trouble_costs_one_case(devgauge, words, read_results, tmp_path):
    done = devgauge(*words("trouble", "--timeout", 5, "--jobs", 2, "--label", "job=7"), expect=1)
    results = read_results(tmp_path / "out")
    assert not_passing(results) == {
        "trouble/aborts": "crash",
        "trouble/exits": "crash",
        "trouble/fails": "fail",
        "trouble/floods": "crash",
        "trouble/garbles_memory": "crash",
        "trouble/hangs": "timeout",
        "trouble/segfaults": "crash",
    }
    assert len(results.records) == results.summary["planned"] == 28
    assert results.summary["complete"]
    assert results.summary["labels"] == {"job": "7"}
    assert "SIGSEGV" in results.records["trouble/segfaults"]["reason"]
    assert "last words of the kernel" in results.records["trouble/aborts"]["detail"]
    assert (tmp_path / "out" / "results.jsonl").stat().st_size < 100_000
    assert sorted(os.listdir(tmp_path / "out")) == ["junit.xml", "results.jsonl", "run.json"]
    assert "\033" not in done.stdout + done.stderr

    reruns = [line.partition("rerun: ")[2] for line in done.stdout.splitlines()]
    rerun = shlex.split(next(line for line in reruns if line.endswith("trouble/fails")))
    assert "1 case: 1 fail" in devgauge(*rerun[1:], expect=1).stdout


def test_planted_faults_land_on_their_own_cases(devgauge, words, read_results, tmp_path):
    faults = "wrong_value:abs,segfault:cos,hang:exp,poison:sin,poison:sigmoid"
    run = words("device,asserts", "--timeout", 5, "--jobs", 1, device="sim")
    devgauge(*run, env={"SIM_FAULTS": faults}, expect=1)
    results = read_results(tmp_path / "out")
    wrong = not_passing(results)
    wrong.pop("asserts/a_expects_an_error", None)
    assert wrong == {
        "device/op/abs": "fail",
        "device/op/cos": "crash",
        "device/op/exp": "timeout",
        "device/op/sin": "fail",
    }
    assert len(results.records) == 28
    assert "unusable afterwards" in results.records["device/op/sin"]["detail"]


HANGING_CARD = """
import time
import torch
torch.library.impl("aten::cos", "PrivateUse1")(lambda x: wait_for_the_card())
def wait_for_the_card():
    time.sleep(1000)
"""


def test_a_timeout_names_its_step_and_shows_both_stacks(run_device, write_file):
    write_file("card.py", HANGING_CARD)
    profile = write_file(
        "card.yaml",
        "devices:\n  card:\n    extends: sim\n    import: [devgauge.sim, card]\n"
        "    rules: [{ops: [cos, exp], expect: xfail, reason: it hangs}]",
    )
    cases = ["core/cos/float32/dense", "core/exp/float32/dense"]
    options = ["--registry", profile, "--timeout", 3, *(f"--case={case}" for case in cases)]
    records = run_device("card", *options, env={"SIM_FAULTS": "hang:exp"}).records
    in_python, in_kernel = (records[case]["detail"] for case in cases)
    for detail in (in_python, in_kernel):
        assert "did not finish within 3 s (while the op was called)" in detail
    assert "in wait_for_the_card" in in_python
    assert "its stack:\nat sim-" in in_kernel


CORRUPTING_CARD = """
import os
import torch
damage = []
torch.library.impl("aten::cosh", "PrivateUse1")(lambda x: damage.append(1) or x.clone())
library = torch.library.Library("aten", "IMPL")  # through `m`, as from C++, nothing shields the CPU
library.m.impl("sinh", "CPU", lambda x: os.abort() if damage else x.clone())
library.m.impl("tanh", "CPU", lambda x: os.abort())
"""


def test_a_death_in_the_reference_is_an_error_only_in_a_new_worker(
    devgauge, words, read_results, write_file, tmp_path
):
    write_file("card.py", CORRUPTING_CARD)
    profile = write_file(
        "card.yaml", "devices:\n  card: {extends: sim, import: [devgauge.sim, card]}"
    )
    devgauge(*words("heap", "--registry", profile, "--jobs", 1, device="card"), expect=1)
    results = read_results(tmp_path / "out")
    assert not_passing(results) == {"heap/c_victim": "fail", "heap/d_bad_reference": "error"}
    assert results.records["heap/c_victim"]["reason"] == (
        "only after heap/a_corrupts has run: "
        "while computing the reference, the worker was killed by SIGABRT"
    )


def test_a_crash_during_diagnosis_keeps_the_failure(run_device):
    # Diagnosis asks whether float32 fails too.
    env = {"SIM_FAULTS": "wrong_value:add:float16,segfault:add:float32"}
    results = run_device("sim", "--case", "core/add.Tensor/float16/dense", env=env, expect=1)
    [record] = results.records.values()
    assert record["status"] == "fail"
    assert "after this was known, the worker was killed by SIGSEGV" in record["detail"]


def test_verdicts_do_not_depend_on_workers_or_shards(run_device):
    env = {"SIM_FAULTS": "wrong_value:add:float16", "SIM_VISIBLE_DEVICES": 0}
    selection = ["--op", "add", "--dtype", "float16,int8"]

    def verdicts(*more):
        records = run_device("sim", *selection, *more, env=env, expect=1).records
        return {case: (record["status"], record.get("reason")) for case, record in records.items()}

    whole = verdicts("--jobs", 1)
    assert whole == verdicts("--jobs", 3, "--shard", "1/2") | verdicts("--shard", "2/2")


def test_a_run_begins_with_one_case_of_each_op_the_most_important_first(run_device):
    ops = "acos,mm,permute,upload_dense"
    records = run_device("sim", "--op", ops, "--depth", "smoke", "--jobs", 1).records
    assert [(record["op"], record["dtype"]) for record in records.values()][:4] == [
        (op, "float32") for op in ("upload_dense", "permute", "mm", "acos")
    ]


def test_an_unseen_device_that_admits_one_process_and_defers_its_work(
    devgauge, words, read_results, write_file, tmp_path
):
    profile = write_file(
        "acme.yaml", "devices:\n  acme: {device_type: acme, import: [devgauge.sim]}"
    )
    env = {
        "SIM_NAME": "acme",
        "SIM_EXCLUSIVE": tmp_path,
        "SIM_DEFERRED": 1,
        "SIM_FAULTS": "raise:abs,poison:sin",
    }
    devgauge(*words("device", "--registry", profile, "--jobs", 4, device="acme"), env=env, expect=1)
    results = read_results(tmp_path / "out")
    assert not_passing(results) == {"device/op/abs": "fail", "device/op/sin": "fail"}
    assert len(results.records) == 26


def test_reruns_tell_flaky_from_failing_after_another(devgauge, words, read_results, tmp_path):
    devgauge(*words("history", "--jobs", 1), expect=1)
    results = read_results(tmp_path / "out")
    assert not_passing(results) == {
        "history/d_victim": "fail",
        "history/e_fails_once": "flaky",
        "history/f_crashes_once": "flaky",
    }
    reason = results.records["history/d_victim"]["reason"]
    assert reason.startswith("only after history/b_spoils has run")
    assert results.summary["counts"]["flaky"] == 2


def test_a_rule_can_expect_a_crash_and_a_baseline_can_allow_a_failure(
    devgauge, words, read_results, write_file, tmp_path
):
    rule = '{match: "trouble/segfaults", expect: xfail, reason: known}'
    profile = write_file("rules.yaml", f"devices:\n  cpu:\n    rules: [{rule}]")
    run = words("trouble", "--registry", profile, "--op", "segfaults,fails,a_sound")
    devgauge(*run, expect=1)
    assert not_passing(read_results(tmp_path / "out")) == {
        "trouble/segfaults": "xfail",
        "trouble/fails": "fail",
    }
    baseline = write_file("cpu.baseline", devgauge("baseline", "out").stdout)
    devgauge(*run, "--baseline", baseline, "--resume", expect=0)
    assert "cannot resume" in devgauge(*run, "--resume", "--seed", 5, expect=2).stderr


def test_ctrl_c_leaves_valid_results_and_no_process(devgauge, start, words, read_results, tmp_path):
    run = words("stall", "--jobs", 1, "--in-order")
    process = stall(start, run, tmp_path)
    assert "another run is writing" in devgauge(*run, expect=2).stderr
    process.send_signal(signal.SIGINT)
    assert process.wait(PATIENCE) == -signal.SIGINT
    wait_until(lambda: not any(is_alive(pid) for _, pid, _ in log_of(tmp_path)))

    results = read_results(tmp_path / "out")
    assert not results.summary["complete"]
    assert (len(results.having("pass")), len(results.having("not_run"))) == (10, 11)
    devgauge("gate", "out", "--min-pass", 0, expect=1)

    (tmp_path / "stall").unlink()
    devgauge(*run, "--resume")
    assert len(read_results(tmp_path / "out").having("pass")) == 21
    assert len(log_of(tmp_path)) == 11, "a finished case ran again"


def test_a_budget_stops_a_case_without_blaming_it(devgauge, words, read_results, tmp_path):
    (tmp_path / "stall").touch()
    run = words("stall", "--jobs", 1)
    done = devgauge(*run, "--budget", 5, expect=None)
    results = read_results(tmp_path / "out")
    # On a slow machine the budget may go on start-up alone.
    assert done.returncode == (1 if results.having("pass") else 4)
    assert "--resume goes on" in done.stderr
    assert set(not_passing(results).values()) == {"not_run"}
    assert results.records["stall/b_stalls"]["reason"] == "the budget ran out"
    assert not results.summary["complete"]
    devgauge("gate", "out", "--min-pass", 0, expect=done.returncode)
    wait_until(lambda: not any(is_alive(pid) for _, pid, _ in log_of(tmp_path)))

    (tmp_path / "stall").unlink()
    devgauge(*run, "--resume", "--budget", PATIENCE)
    results = read_results(tmp_path / "out")
    assert (len(results.having("pass")), results.summary["complete"]) == (21, True)


def test_a_case_that_takes_the_run_down_twice_is_not_run_again(
    devgauge, start, words, read_results, tmp_path
):
    run = words("stall", "--jobs", 1, "--resume", "--in-order")
    for _ in range(2):
        process = stall(start, run, tmp_path)
        process.kill()
        process.wait()
        wait_until(lambda: not any(is_alive(pid) for _, pid, _ in log_of(tmp_path)))
        # As if the machine had fallen too: the records are torn, and it has booted again.
        (tmp_path / "out" / ".devgauge-state" / "boot").write_text("another boot")
        with open(tmp_path / "out" / "results.jsonl", "ab") as results:
            results.write(b'\0\0\0\n{"id": "stall/c_sound/0", "sta')
    devgauge(*run, expect=1)
    results = read_results(tmp_path / "out")
    assert not_passing(results) == {"stall/b_stalls": "crash"}
    assert len(results.records) == 21
    assert len(log_of(tmp_path)) == 12, "a finished case ran again"


def test_a_full_disk_stops_the_run_and_loses_nothing(devgauge, words, read_results, tmp_path):
    from devgauge import _cache

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (800_000, 800_000))

    _cache.fill("bridge")  # the limit is not for the compiler
    done = devgauge(*words("many"), preexec_fn=limit_files, expect=2)
    assert "cannot write out/results.jsonl" in done.stderr
    before = read_results(tmp_path / "out")
    assert 0 < len(before.records) < 10_000
    assert not before.summary["complete"]

    devgauge(*words("many", "--resume"))
    after = read_results(tmp_path / "out")
    assert len(after.having("pass")) == 10_000
    assert all(after.records[case] == record for case, record in before.records.items())


def test_workers_spread_over_the_inherited_devices_only(start, words, write_file, tmp_path):
    profile = write_file(
        "cards.yaml",
        "devices:\n  cards: {extends: cpu, workers_per_device: 1, capabilities: [multi_device],\n"
        "          visible_devices_env: TROUBLE_VISIBLE}",
    )
    run = words("spread", "--registry", profile, "--jobs", 8, device="cards")
    process = start(run, TROUBLE_VISIBLE="5,3")
    wait_until(lambda: len(log_of(tmp_path)) == 2)
    (tmp_path / "go").touch()
    assert process.wait(PATIENCE) == 0
    *slow, wide = log_of(tmp_path)
    assert sorted(visible for _, visible in {line[1:] for line in slow}) == ["3", "5"]
    assert wide[2] == "5,3"


def test_a_dangerous_case_runs_on_request_only_and_then_last_and_alone(
    devgauge, words, read_results, write_file, tmp_path
):
    rule = "{ops: [a_sound], dangerous: true, reason: It hangs the card.}"
    profile = write_file("rules.yaml", f"devices:\n  cpu:\n    rules: [{rule}]")
    run = words("trouble", "--registry", profile, "--op", "a_sound,z_sound", "--jobs", 4)
    devgauge(*run)
    results = read_results(tmp_path / "out")
    assert {case.partition("/")[0] for case, _, _ in log_of(tmp_path)} == {"z_sound"}
    assert len(results.having("skip")) == 10
    assert results.summary["coverage_percent"] == 50
    reason = results.records["trouble/a_sound/0"]["reason"]
    assert "--dangerous" in reason
    assert "It hangs the card." in reason
    assert "cannot resume" in devgauge(*run, "--dangerous", "--resume", expect=2).stderr

    devgauge(*run, "--dangerous")
    assert len(read_results(tmp_path / "out").having("pass")) == 20
    last = log_of(tmp_path)[-10:]
    assert all(case.startswith("a_sound") for case, _, _ in last)
    assert len({pid for _, pid, _ in last}) == 1


COUNTING_CARD = """
import os
def setup():
    with open("workers.log", "a") as log:
        print(os.getpid(), file=log)
"""


def test_invalid_calls_run_last_with_one_worker_on_the_device(run_device, write_file, tmp_path):
    write_file("card.py", COUNTING_CARD)
    profile = write_file("card.yaml", 'devices:\n  card: {extends: cpu, setup: "card:setup"}')
    risky = ["core/gather/*=out_of_range", "core/binary_cross_entropy/*/target=nan"]
    options = ["--registry", profile, *(f"--case={case}" for case in risky)]
    alone = run_device("card", *options, "--jobs", 4).records
    assert len(alone) >= 8
    assert len((tmp_path / "workers.log").read_text().split()) == 1
    options += ["--case", "core/take/*/dense"]
    mixed = list(run_device("card", *options, "--jobs", 4).records)
    assert set(mixed[-len(alone) :]) == set(alone) != set(mixed)

    (tmp_path / "workers.log").unlink()
    ids = list(run_device("card", *options, "--jobs", 1).records)
    kinds = [case.rpartition("/")[2].split(",")[-1] for case in ids]
    expected = ["dense", "target=nan", "index=out_of_range"]
    assert kinds == sorted(kinds, key=expected.index)
    assert set(kinds) == set(expected)
    assert len((tmp_path / "workers.log").read_text().split()) == 1


NUMBERING_CARD = """
import glob, os
with open(f"draft-{os.getpid()}", "w") as draft:
    print(os.getpid(), os.getppid(), file=draft)
os.rename(draft.name, f"process-{len(glob.glob('process-*')) + 1}")
"""
EXPECTED_CRASHES = "rules: [{match: '*crashes*', expect: xfail, reason: known}]"


def test_after_a_loss_a_spare_imports_ahead_and_torch_is_imported_once(
    devgauge, words, write_file, tmp_path
):
    write_file("card.py", NUMBERING_CARD)
    card = f"extends: cpu, import: [card], start: spawn, workers_per_device: 2, {EXPECTED_CRASHES}"
    profile = write_file("card.yaml", f"devices:\n  card: {{{card}}}")
    run = words("spare", "--registry", profile, "--jobs", 1, device="card")
    assert "2 xfail" in devgauge(*run).stdout
    processes = [(tmp_path / f"process-{n}").read_text().split() for n in (1, 2, 3)]
    [(_, last_worker, _)] = log_of(tmp_path)
    assert last_worker == processes[2][0]
    assert len({pid for pid, _ in processes}) == 3
    assert len({parent for _, parent in processes}) == 1


LOCKING_CARD = """
import fcntl, os
card = open("card", "a")
fcntl.flock(card, fcntl.LOCK_EX | fcntl.LOCK_NB)
owner = os.getpid()
def setup():
    assert os.getpid() == owner
"""


def test_a_backend_that_comes_with_torch_is_never_forked(devgauge, words, write_file, tmp_path):
    write_file("site/card.py", LOCKING_CARD)
    write_file("site/sitecustomize.py", "import card")
    card = f"device_type: cpu, import: [card], setup: 'card:setup', {EXPECTED_CRASHES}"
    profile = write_file("card.yaml", f"devices:\n  card: {{{card}}}")
    run = words("spare", "--registry", profile, "--op", "a_crashes,c_sound", device="card")
    env = {"PYTHONPATH": f"{tmp_path / 'site'}:{os.environ['PYTHONPATH']}"}
    assert "1 pass, 1 xfail" in devgauge(*run, env=env).stdout


WEDGING_CARD = """
import os
def setup():
    if os.path.exists("wedged"):
        raise RuntimeError("the card does not answer")
    if not os.path.exists("used"):
        open("used", "w").close()
        open("wedged", "w").close()
"""


def test_a_device_that_does_not_come_back_stops_the_run_resumably(
    devgauge, words, read_results, write_file, tmp_path
):
    write_file("card.py", WEDGING_CARD)
    profile = write_file(
        "card.yaml",
        'devices:\n  card: {extends: cpu, setup: "card:setup", recover_command: "$RECOVER"}',
    )
    selection = ["--op", "a_sound,segfaults,z_sound", "--jobs", 1, "--registry", profile]
    run = words("trouble", *selection, device="card")
    done = devgauge(*run, env={"RECOVER": "false"}, expect=3)
    for part in ("card did not come back", "exited with code 1", "does not answer", "--resume"):
        assert part in done.stderr
    assert len(read_results(tmp_path / "out").having("not_run")) == 19

    # It wedges again, and now the command brings it back for the crash's rerun.
    for name in ("wedged", "used"):
        (tmp_path / name).unlink()
    devgauge(*run, "--resume", env={"RECOVER": "rm wedged"}, expect=1)
    assert not_passing(read_results(tmp_path / "out")) == {"trouble/segfaults": "crash"}
    assert not (tmp_path / "wedged").exists()


@pytest.mark.parametrize(
    ("module", "message"),
    [
        (None, "acme is absent: the module torch_acme is not installed"),
        ("import acme_driver", "acme does not start: import torch_acme raised ModuleNotFoundError"),
        (
            "import os; print('no firmware'); os.abort()",
            "SIGABRT during start-up\nits last output:\nno firmware",
        ),
    ],
    ids=["absent", "broken", "crashes"],
)
def test_a_device_that_does_not_start_is_exit_3(
    devgauge, words, write_file, tmp_path, module, message
):
    if module:
        write_file("torch_acme.py", module)
    profile = write_file("acme.yaml", "devices:\n  acme: {device_type: acme, import: [torch_acme]}")
    run = words("trouble", "--registry", profile, "--case", "nothing", device="acme")
    assert message in devgauge(*run, expect=3).stderr
    assert not json.loads((tmp_path / "out" / "run.json").read_text())["complete"]
    if module is None:
        listing = devgauge("devices", "--device", "acme", "--registry", profile, expect=3)
        assert listing.stdout.startswith(message)


def test_a_package_that_lacks_the_module_is_broken_and_not_absent(
    devgauge, words, write_file, tmp_path
):
    write_file("acme_frameworks/__init__.py", "")
    profile = write_file(
        "acme.yaml", "devices:\n  acme: {device_type: acme, import: [acme_frameworks.torch]}"
    )
    message = "acme does not start: import acme_frameworks.torch raised ModuleNotFoundError"
    run = words("trouble", "--registry", profile, "--op", "fails", device="acme")
    assert message in devgauge(*run, expect=3).stderr
    assert (
        message in devgauge("devices", "--device", "acme", "--registry", profile, expect=3).stdout
    )


def test_a_recover_command_that_hangs_leaves_no_child(devgauge, words, write_file, tmp_path):
    recover = "sleep 200 & echo $! > child; wait"
    profile = write_file(
        "card.yaml",
        f'devices:\n  card: {{extends: cpu, startup_timeout: 15, recover_command: "{recover}"}}',
    )
    rule = "devices:\n  card:\n    rules: [{ops: [hangs], expect: xfail, reason: known}]"
    layers = ["--registry", profile, "--registry", write_file("rules.yaml", rule)]
    devgauge(*words("trouble", "--op", "hangs", "--timeout", 0.1, *layers, device="card"))
    assert not is_alive((tmp_path / "child").read_text().strip())


def test_a_run_that_attempts_nothing_is_exit_4(devgauge, words, read_results, tmp_path):
    devgauge(*words("spread", "--op", "wide"), expect=4)
    assert read_results(tmp_path / "out").statuses == {"spread/wide": "unsupported"}


@pytest.mark.parametrize("name", ["results.jsonl", "run.json", "junit.xml"])
def test_files_that_are_not_ours_are_never_replaced(devgauge, words, write_file, tmp_path, name):
    theirs = write_file(f"out/{name}", '{"precious": true}\n')
    assert f"out/{name} is not from a run" in devgauge(*words("trouble"), expect=2).stderr
    assert theirs.read_text() == '{"precious": true}\n'
    assert os.listdir(tmp_path / "out") == [name]
