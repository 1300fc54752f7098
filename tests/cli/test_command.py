"""The command line, selection and `list`, none of which needs a device."""

import subprocess

import pytest


@pytest.fixture
def listed(devgauge):
    return lambda *words: devgauge("list", *words).stdout.splitlines()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("lst", "did you mean 'list'"),
        ("list", "--device is required"),
        ("list --devise cpu", "did you mean '--device'"),
        ("list --device cdua", "did you mean 'cuda'"),
        ("list --device cpu --op sigmod", "did you mean 'sigmoid'"),
        ("list --device cpu --op add,sigmod", "did you mean 'sigmoid'"),
        ("list --device cpu --dtype flaot16", "did you mean 'float16'"),
        ("list --device cpu --suite dynmo", "did you mean 'dynamo'"),
        ("list --device cpu --depth smok", "did you mean 'smoke'"),
        ("list --device cpu --suite trace", "needs --trace"),
        ("list --device cpu --shard 0/2", "--shard takes I/N"),
        ("list --device cpu --shard 3/2", "--shard takes I/N"),
        ("list --device cpu --seed -1", "whole number"),
        ("list --device cpu --op=", "--op needs a value"),
        ("list --device cpu --op --why", "--op needs a value"),
        ("list --device cpu --why=yes", "--why takes no value"),
        ("list --device cpu --device sim", "given twice"),
        ("list --device cpu add", "unexpected argument 'add'"),
        ("list --device cpu --tests none.so", "none.so: No such file"),
        ("run --device cpu --jobs 1.5", "whole number"),
        ("run --device cpu --timeout nan", "--timeout takes a number"),
        ("run --device cpu --label nightly", "KEY=VALUE"),
        ("run --device cpu --resume", "--out"),
        ("run --device hpu --out out --baseline none", "none"),
    ],
)
def test_bad_usage_is_exit_2_and_writes_nothing(devgauge, tmp_path, words, message):
    assert message in devgauge(*words.split(), expect=2).stderr
    assert not list(tmp_path.iterdir())


def test_every_command_has_help_and_completion(devgauge):
    overview = devgauge("--help").stdout.partition("commands:\n")[2].partition("\n\n")[0]
    commands = [line.split()[0] for line in overview.splitlines()]
    assert {"run", "list", "devices", "gate"} <= set(commands)
    for command in commands:
        assert f"usage: devgauge {command}" in devgauge(command, "--help").stdout

    def complete(*typed):
        script = devgauge("completion", "bash").stdout
        ask = f'COMP_WORDS=("$@"); COMP_CWORD={len(typed) - 1}; _devgauge; echo "${{COMPREPLY[@]}}"'
        bash = ["bash", "-c", script + ask, "-", *typed]
        return subprocess.check_output(bash, text=True).split()

    assert set(commands) <= set(complete("devgauge", ""))
    assert complete("devgauge", "run", "--res") == ["--resume"]
    assert complete("devgauge", "run", "--device", "hp") == ["hpu"]


def test_why_needs_no_hardware_and_names_the_rule(listed, write_file):
    rule = '{ops: [add], dtypes: [float16], expect: xfail, reason: "two\\nlines"}'
    layer = write_file("layer.yaml", f"devices:\n  hpu:\n    rules:\n      - {rule}\n")
    lines = listed("--device=hpu", "--op=add", "--why", "--registry", layer)
    dispositions = {}
    for case, *disposition in (line.split("\t") for line in lines):
        if case.startswith("core/add.Tensor/"):
            dispositions.setdefault(case.split("/")[2], disposition)
    assert dispositions["float32"] == ["run"]
    assert dispositions["float16"] == ["xfail", "two lines", f"{layer}:4"]
    assert dispositions["complex64"][0] == "unsupported"


def test_the_plan_does_not_depend_on_the_profile(listed):
    cases = listed("--device", "cpu", "--depth", "smoke")
    assert cases == listed("--device", "spyre", "--depth", "smoke")
    cost = listed("--device", "cpu", "--depth", "smoke", "--cost")
    counts = {name: int(count) for name, count in (line.split(": ") for line in cost)}
    assert counts["cases"] == len(cases)
    assert 0 < counts["distinct shapes"] < counts["distinct signatures"] <= counts["cases that run"]


def test_shards_divide_the_plan_alike_on_every_device(listed):
    selection = ["--op", "add,mm,sum"]
    shards = [listed("--device", "cpu", *selection, "--shard", f"{i}/3") for i in (1, 2, 3)]
    whole = listed("--device", "cpu", *selection)
    assert sorted(case for shard in shards for case in shard) == sorted(whole)
    assert shards[1] == listed("--device", "hpu", *selection, "--shard", "2/3")


def test_selection_takes_the_usual_spellings(devgauge, listed):
    cases = listed("--device", "cpu", "--op", "add,mm", "--dtype", "float16")
    assert {case.split("/")[2] for case in cases} == {"float16"}
    assert cases == listed(
        "--device=cpu", "--op", "aten::mm", "--op", "add, ", "--dtype=torch.half"
    )
    assert listed("--device", "cpu", "--case", cases[-1]) == cases[-1:]
    devgauge("list", "--device", "cpu", "--case", "core/nothing*", expect=4)


def test_a_missing_python_is_exit_3(run_program, build_folder):
    command = build_folder / "python" / "devgauge" / "bin" / "devgauge"
    env = {"DEVGAUGE_PYTHON": "/no/python"}
    done = run_program(command, "list", "--device", "cpu", env=env, expect=3)
    assert "cannot start /no/python" in done.stderr
