"""`devgauge check`."""

import json

import pytest


def profile(*rules, name="acme", keys="device_type: acme"):
    lines = [f"devices:\n  {name}:\n    {keys}\n    rules:"]
    return "\n".join(lines + [f"      - {{{rule}, reason: because}}" for rule in rules]) + "\n"


@pytest.fixture
def check(devgauge, write_file):
    def run(text, *words, expect=0):
        write_file("acme.yaml", text)
        return devgauge("check", "--registry", "acme.yaml", *words, expect=expect)

    return run


def test_the_shipped_registry_is_clean(devgauge):
    assert "errors: 0, outdated: 0, warnings: 0" in devgauge("check").stdout


def test_each_rule_that_matches_nothing_is_an_error(check):
    done = check(
        profile(
            "match: 'core/add*', expect: skip",
            "match: 'core/nonesuch*', expect: skip",
            "match: 'core/*', ops: [mm], dtypes: [bool], expect: skip",
            "match: ['core/add*', 'core/adx*'], expect: skip",
            "match: 'core/future*', torch: '>=9', expect: skip",
            "match: 'upstream/test_nn/*', expect: run",
            "match: 'core/add*', add_backends: [x]",
        ),
        expect=2,
    )
    assert done.stderr.splitlines() == [
        "acme.yaml:6:9: error: the rule for 'core/nonesuch*' matches no case",
        "acme.yaml:7:9: error: the rule for 'core/*' matches no case",
        "acme.yaml:8:31: warning: the pattern 'core/adx*' matches no case",
        "acme.yaml:11:9: error: the rule for 'core/add*' matches no case with a backend list",
    ]
    assert "(--against): 1" in done.stdout


def test_a_rule_may_name_a_backend_that_another_adds(check):
    skip = "match: 'dynamo/*/backend=extra', expect: skip"
    check(profile("match: 'dynamo/*', add_backends: [extra]", skip))
    check(profile(skip), expect=2)


def test_expired_rules_and_prefixes(check):
    check(profile("ops: add, expect: skip, expires: 2999-01-01"))
    done = check(profile("ops: add, expect: skip, expires: 2020-01-01", name="cuda2"), expect=1)
    assert "acme.yaml:5:9: outdated: the rule expired on 2020-01-01: because" in done.stderr
    assert "acme.yaml:2:3: warning: 'cuda' is a prefix of 'cuda2'" in done.stderr


def test_a_run_shows_rules_that_are_no_longer_needed(check, run_device, write_file):
    text = profile("ops: add, expect: xfail", "ops: mm, expect: skip", keys="extends: sim")
    selection = ("--op", "add,mm", "--dtype", "float32", "--depth", "smoke")
    results = run_device("acme", "--registry", write_file("acme.yaml", text), *selection, expect=1)
    count = len(results.having("xpass"))
    assert check(text, "--against", results.folder, expect=1).stderr.splitlines() == [
        f"acme.yaml:5:9: outdated: the rule is no longer needed: {count} of its {count} cases in"
        " the run pass"
    ]
    done = check(text, "--against", results.folder, "--device", "cpu", expect=2)
    assert "is a run of 'acme', not of 'cpu'" in done.stderr


def test_tolerances_come_from_measured_error(check, run_device):
    selection = ("--op", "add,mm", "--dtype", "float32", "--depth", "smoke")
    results = run_device("cpu", *selection)
    errors = {"add": [1.23e-4, 3e-5], "mm": [0.5]}
    for record in results.records.values():
        if errors[record["op"]]:
            measured = {"rtol": errors[record["op"]].pop(), "atol": 0.0}
            record.update(status="fail", reason="differs", measured=measured)
    lines = [json.dumps(record) + "\n" for record in results.records.values()]
    (results.folder / "results.jsonl").write_text("".join(lines))
    (results.folder / "run.json").write_text(json.dumps({**results.summary, "complete": False}))

    printed = check("", "--against", results.folder).stdout.splitlines()
    (rule,) = (line for line in printed if line.startswith("- "))
    assert '["add"], dtypes: [float32], tolerance: {rtol: 1.3e-04, atol: 0.0e+00}' in rule
    assert any('["mm"]' in line and "wrong answer" in line for line in printed)
    check(f"devices:\n  cpu:\n    rules:\n      {rule}\n")
