"""The plugin's recover_command, and a worker that cannot be ended."""

from plugin_runs import written

STARTS_COLD = True

PROFILE = """
devices:
  fragile:
    env: {MODE: eager}
    recover_command: echo "recovers $SIM_VISIBLE_DEVICES $MODE" >> log
"""
STEPS = """
def note(word):
    with open("log", "a") as log:
        print(word, os.environ["SIM_VISIBLE_DEVICES"], file=log)
def wait_for(word):
    while not (os.path.exists("log") and word in pathlib.Path("log").read_text()):
        time.sleep(0.05)
"""


def test_a_recovery_waits_for_the_other_tests_on_its_device(plugin, write_file, tmp_path):
    write_file("layer.yaml", PROFILE)
    bodies = {
        "dies": "wait_for('starts'); note('dies'); os._exit(1)",
        "after": "use(device)",
    }
    write_file("test_a.py", written(**bodies) + STEPS)
    slow = "note('starts'); wait_for('dies'); time.sleep(3); use(device); note('ends')"
    write_file("test_b.py", written(slow=slow, after="use(device)") + STEPS)
    words = ("--devgauge-registry=layer.yaml", "-n2", "--dist=loadfile")
    run = plugin(*words, env={"SIM_VISIBLE_DEVICES": "0"}, expect=1)
    assert sorted(run.short.values()) == ["crash", "pass", "pass", "pass"]
    log = (tmp_path / "log").read_text().splitlines()
    assert log == ["starts 0", "dies 0", "ends 0", "recovers 0 eager"]
    assert len(set((tmp_path / "pids").read_text().split())) == 3  # no worker outlasted it


def test_a_recovery_sees_only_its_own_device(plugin, write_file, tmp_path):
    write_file("layer.yaml", PROFILE)
    write_file("test_a.py", written(dies="note('dies'); os._exit(1)", after="use(device)") + STEPS)
    words = ("--devgauge-registry=layer.yaml", "-n2", "--dist=loadfile")
    plugin(*words, env={"SIM_VISIBLE_DEVICES": "0,1"}, expect=1)
    death, recovery = (tmp_path / "log").read_text().splitlines()
    assert recovery == f"recovers {death.removeprefix('dies ')} eager"


def test_a_worker_that_survives_sigkill_stops_the_run(plugin, write_file, tmp_path):
    write_file("conftest.py", "from devgauge._upstream import front\nfront._DEATH_SECONDS = 1")
    # A fork server that is stopped never tells of its worker's end.
    stuck = "use(device); os.kill(os.getppid(), __import__('signal').SIGSTOP); time.sleep(600)"
    write_file("test_x.py", written(stuck=stuck, later="use(device)"))
    run = plugin("--devgauge-timeout=5", expect=3)
    assert run.short == {"test_x/test_stuck": "timeout", "test_x/test_later": "not_run"}
    assert "survives SIGKILL" in run.output
    assert (tmp_path / "recoveries").read_text() == "recovered\n"
