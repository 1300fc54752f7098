"""`devgauge compare` and `devgauge.compare`, on the programs of compare_program.py."""

import os
import re
import stat
import sys
from pathlib import Path

import pytest

STARTS_COLD = True  # there are no workers
PROGRAM = Path(__file__).with_name("compare_program.py")
PLANTED = (
    "exp_overflow:tanh,wrong_value:elu_backward,wrong_value:addcdiv_,input_mutated:cos,overrun:neg,"
    "strided_input:sin,missing:erfinv,fallback:erfc,tf32:bmm,segfault:tan"
)


def line_of(name):
    lines = PROGRAM.read_text().splitlines()
    return (
        f"{PROGRAM}:{1 + next(n for n, it in enumerate(lines) if it.endswith(f'line of {name}'))}"
    )


class Compared:
    """What one program's comparison printed and recorded."""

    def __init__(self, news, results):
        self.news, self.results = news, results
        self.exit_code = int(re.findall(r"^exit (\d)$", news, re.MULTILINE)[-1])

    def ops(self, status):
        return {record["op"] for record in self.results.having(status)}

    def record(self, op, status):
        (found,) = (each for each in self.results.having(status) if each["op"] == op)
        return found


@pytest.fixture(scope="module")
def everything(run_program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("compare")
    env = {"SIM_FAULTS": PLANTED, "SIM_DIFFERENT": 1}
    return folder, run_program(sys.executable, PROGRAM, folder, env=env)


@pytest.fixture
def compared(everything, read_results):
    folder, done = everything
    news = dict(part.split("\n", 1) for part in done.stderr.split("==== ")[1:])
    return lambda name: Compared(news[name], read_results(folder / name))


def test_wrong_calls_are_named_by_step_module_and_line(compared):
    run = compared("train")
    assert (run.exit_code, run.ops("fail")) == (1, {"elu_backward", "_foreach_addcdiv", "tanh"})
    gradient = f"in step 1, the gradient of module 1.act (ELU), at {line_of('elu')}"
    assert f"first wrong op: elu_backward, {gradient}\n" in run.news
    assert gradient in run.record("elu_backward", "fail")["detail"]
    optimiser = f"in step 1, the optimiser Adam, at {line_of('the optimiser')}"
    assert optimiser in run.record("_foreach_addcdiv", "fail")["detail"]
    nan = (
        f"first NaN: tanh, in step 3, module 1 (Block), at {line_of('tanh')}; the CPU gives no NaN"
    )
    assert f"\n{nan}" in run.news
    assert run.record("tanh", "fail")["checks"] == 6


def test_a_sound_device_passes_and_the_program_is_left_as_it_was(compared):
    run = compared("sound")
    assert (run.exit_code, set(run.results.statuses.values())) == (0, {"pass"})
    assert {
        "convolution_backward",
        "native_dropout",
        "_foreach_add",
        "_to_copy",
        "randint",
    } < run.ops("pass")


def test_sampling_is_shown_and_a_suspect_can_be_moved(compared):
    run = compared("sampled")
    assert (run.exit_code, run.ops("skip")) == (0, {"elu_backward", "_foreach_addcdiv"})
    assert run.record("tanh", "pass")["checks"] == 1
    assert "only some calls were judged: --per-signature 1" in run.news
    assert re.search("first NaN: _local_scalar_dense, in step 3, .* held NaN already", run.news)


def test_steps_and_modules_select_calls(compared):
    run = compared("third_step")
    assert run.record("tanh", "fail")["checks"] == 1
    assert not any("foreach" in case for case in run.results.records)
    assert not (run.results.folder / "repro").exists()


def test_strides_damage_exceptions_and_precision(compared):
    run = compared("accidents")
    symptoms = {each["op"]: each["evidence"]["symptom"] for each in run.results.having("fail")}
    assert symptoms == {
        "sin": "wrong_values",
        "cos": "input_changed",
        "neg": "out_of_bounds",
        "bmm": "wrong_values",
    }
    assert (run.ops("missing"), run.ops("fallback"), run.ops("skip")) == (
        {"erfinv"},
        {"erfc"},
        {"mul"},
    )
    assert "add" in run.ops("pass")  # the CPU raises too
    assert run.record("bmm", "pass")["needed"] == ["precision"]
    assert re.search("first NaN: log, .*; the CPU gives NaN too", run.news)


def test_large_calls_are_judged_to_their_last_value(compared):
    run = compared("large")
    tanh = run.record("tanh", "fail")
    assert (run.ops("fail"), tanh["checks"]) == ({"tanh"}, 2)
    assert "1 of 300003 values" in tanh["reason"]
    assert "worst at [2, 100000]" in tanh["detail"]
    assert "_fused_adam" in run.ops("pass") - run.ops("skip")


def test_ops_outside_aten(compared):
    run = compared("custom")
    assert (run.ops("fail"), run.ops("skip")) == ({"acme::halve", "acme::negate"}, {"acme::opaque"})
    assert "expected -1" in run.record("acme::negate", "fail")["detail"]  # by its table's reference
    assert "not judged: acme::opaque: it has no CPU kernel" in run.news


def test_a_compiled_region_and_its_gradient_are_judged_whole(compared):
    statuses = {
        re.sub(r".*/(\d)-\w+", r"\1", case): status
        for case, status in compared("compiled").results.statuses.items()
        if case.startswith("live/compiled_region/")
    }
    assert statuses == {
        **dict.fromkeys(("3", "3,backward", "5"), "pass"),
        **dict.fromkeys(("4", "4,backward", "5,backward"), "fail"),
        "6": "skip",
    }


def test_a_repro_fails_until_the_fault_is_gone(everything):
    folder, done = everything
    exits = dict(line.split(": ") for line in done.stdout.splitlines())
    names = ("elu_backward", "_foreach_addcdiv_", "tanh", "sin", "cos", "neg_")
    assert {name: exits[name] for name in names} == dict.fromkeys(names, "1 then 0")
    assert "holds your program's data" in done.stderr
    assert stat.S_IMODE(next(folder.glob("train/repro/*.pt")).stat().st_mode) == 0o600


def test_the_records_are_ordinary(compared, devgauge, tmp_path):
    folder = compared("train").results.folder
    assert "devgauge compare --device sim" in devgauge("causes", folder, expect=None).stdout
    devgauge("gate", folder, expect=1)
    devgauge("baseline", folder, "--out", tmp_path / "known")
    devgauge("gate", folder, "--baseline", tmp_path / "known")
    devgauge("report", folder, "--format", "html", "--out", tmp_path / "page.html")
    assert "devgauge compare --device sim" in (tmp_path / "page.html").read_text()


def test_a_crash_is_laid_on_its_call(devgauge, write_file, read_results, tmp_path):
    script = write_file(
        "a b.py", "import sys, torch\nprint(sys.argv[1:], flush=True)\ntorch.ones(2).sin().tan()\n"
    )
    words = "--device", "sim", "--out", "out", "--as-default", script, "--out", "x"
    done = devgauge("compare", *words, env={"SIM_FAULTS": "segfault:tan"}, expect=1)
    assert done.stdout == "['--out', 'x']\n"
    assert f"first wrong op: tan, in step 1, at {script}:3\n" in done.stderr
    results = read_results(tmp_path / "out")
    assert [each["op"] for each in results.having("crash")] == ["tan"]
    assert not results.summary["complete"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--device sim absent.py", "absent.py: no such script"),
        ("--device smi a.py", "sim"),
        ("--device sim --steps 3-1 a.py", "--steps takes ranges from 1"),
        ("--device sim --per-signature 0 a.py", "--per-signature takes a whole number"),
        ("--device sim --on-cpu elu_backwards a.py", "'elu_backward'"),
    ],
)
def test_bad_usage_is_refused_before_the_program_runs(
    devgauge, write_file, tmp_path, words, message
):
    write_file("a.py", "print('ran')")
    done = devgauge("compare", *words.split(), env={"TMPDIR": tmp_path}, expect=2)
    assert (done.stdout, message in done.stderr, os.listdir(tmp_path)) == ("", True, ["a.py"])
