"""`gate`, `baseline` and `diff` on stored runs."""

import json

import pytest
from stored_runs import many, record, write_run

ADD = "core/add.out/float16/out=transposed"
MM = "core/mm/float32/backward,grad=transposed"
COND = "dynamo/cond/float32/backend=inductor"


@pytest.fixture
def gate(devgauge, tmp_path):
    def judge(results, *words, expect, **summary):
        write_run(tmp_path / "out", results, **summary)
        done = devgauge("gate", "out", *words, expect=expect)
        return done.stdout + done.stderr

    return judge


@pytest.fixture
def baseline(devgauge, tmp_path):
    def write(results, **summary):
        write_run(tmp_path / "before", results, **summary)
        devgauge("baseline", "before", "--out", "known")
        return "--baseline", "known"

    return write


@pytest.mark.parametrize(
    ("status", "code"),
    [(status, 0) for status in ("pass", "xfail", "skip", "unsupported")]
    + [(status, 1) for status in ("xpass", "fail", "crash", "timeout", "missing", "fallback")]
    + [(status, 1) for status in ("flaky", "error", "not_run")],
)
def test_by_default_nothing_may_be_unexpected(gate, status, code):
    assert ("gate met" in gate({ADD: "pass", MM: status}, expect=code)) == (code == 0)


def test_the_profile_and_rules_can_allow_a_fallback_and_an_xpass(gate):
    results = [record(ADD, "fallback"), record(MM, "xpass", strict=False)]
    assert "pass 50.00%" in gate(results, expect=0, profile={"allow_fallback": True})


def test_a_failure_is_shown_with_its_cause_and_rerun_command(gate):
    results = [record(f"dynamo/cond/float32/{n}", "fail", reason=f"{n} differ") for n in (1, 20)]
    shown = gate(results, expect=1, rerun_options=["--seed", "7"])
    assert "1 cause of 2 unexpected results:\n" in shown
    assert "2 cases in float32; at fault: cond" in shown
    assert "devgauge run --device acme --seed 7 --case dynamo/cond/float32/1" in shown


def test_the_ten_most_harmful_causes_lead_and_the_rest_are_counted(gate, baseline, devgauge):
    ops = ["sin", "cos", "tan", "exp", "log", "mm", "cat", "sum", "abs", "neg", "div", "mul"]
    results = {f"core/{op}/float32/dense": "missing" for op in ops} | {COND: "crash"}
    known = baseline(dict.fromkeys(results, "pass"))
    shown = [gate(results, expect=1), gate(results, *known, expect=1)]
    for text in (*shown, devgauge("diff", "before", "out", expect=1).stdout):
        assert "the most harmful first:\n 1. crash or hang: " in text
        assert "\n10. missing kernel: " in text
        assert "\n... and 3 more causes, of 3 cases: 3 missing kernel\n" in text
    assert "\n13. missing kernel: " in gate(results, "--all", expect=1)


def test_minimums_are_compared_unrounded(gate):
    results = many("pass", 999) | many("fail", 1)
    gate(results, "--min-pass", "99.9", expect=0)
    assert "999 of 1000" in gate(results, "--min-pass", "99.9001", expect=1)


def test_less_than_all_is_never_shown_as_100_percent(gate):
    shown = gate(many("pass", 20000) | many("fail", 1), "--min-pass", "100", expect=1)
    assert "pass 99.99%, coverage 100.00%, score 99.99%" in shown


def test_skipping_cannot_meet_a_coverage_minimum(gate):
    results = many("pass", 1) | many("skip", 3)
    gate(results, "--min-pass", "100", "--min-coverage", "25%", expect=0)
    assert "coverage_percent is 25.00%" in gate(results, "--min-coverage", "26", expect=1)


def test_deselected_tests_count_against_coverage(gate):
    run = {"deselected": {"count": 1, "options": ["-k", "not bad"]}}
    results = many("pass", 3, suite="upstream")
    assert "pass 100.00%, coverage 75.00%, score 75.00%" in gate(results, expect=0, **run)
    for minimum in ("100", "upstream=100"):
        assert "(3 of 4)" in gate(results, "--min-coverage", minimum, expect=1, **run)


def test_a_suites_minimum_excuses_only_that_suite(gate):
    dynamo = many("pass", 1, suite="dynamo") | many("fail", 1, suite="dynamo")
    gate(dynamo | {ADD: "pass"}, "--min-pass", "dynamo=50", expect=0)
    assert "of dynamo is 50.00%" in gate(
        dynamo | {ADD: "pass"}, "--min-pass", "dynamo=51", expect=1
    )
    assert ADD in gate(dynamo | {ADD: "fail"}, "--min-pass", "dynamo=50", expect=1)
    assert "'dinamo'" in gate({ADD: "pass"}, "--min-pass", "dinamo=0", expect=1)


def test_the_profile_sets_minimums_and_flags_override_them(gate):
    results = {ADD: "pass", MM: "fail", COND: "pass"}
    profile = {"gate": {"min_pass": 60, "suites": {"modules": {"min_pass": 100}}}}
    gate(results, expect=0, profile=profile)
    gate(results, "--min-pass", "70", expect=1, profile=profile)
    profile["gate"]["suites"]["core"] = {"min_pass": 51}
    assert "of core" in gate(results, expect=1, profile=profile)
    assert "1 unexpected" in gate(results, expect=1, profile={"gate": {"min_coverage": 10}})


@pytest.mark.parametrize("value", ["101", "-1", "nan", "99,5", "core="])
def test_a_bad_minimum_is_refused(gate, value):
    assert "from 0 to 100" in gate({ADD: "pass"}, f"--min-pass={value}", expect=2)


@pytest.mark.parametrize("status", ["error", "not_run"])
def test_nothing_excuses_an_error_or_a_case_that_did_not_run(gate, write_file, status):
    known = write_file("known", f"@baseline 1\n{MM} {status}\n")
    gate({ADD: "pass", MM: status}, "--min-pass", "0", expect=1)
    gate({ADD: "pass", MM: status}, "--baseline", known, expect=1)


def test_an_incomplete_run_fails_and_counts_its_whole_plan(gate, devgauge):
    shown = gate({ADD: "pass"}, "--min-pass", "0", expect=1, complete=False, planned=4)
    assert "3 of 4 cases did not run" in shown
    assert "score 25.00%" in shown
    gate({ADD: "pass"}, "--min-pass", "0", expect=1, complete=False)
    assert devgauge("baseline", "out", expect=1).stdout == ""


@pytest.mark.parametrize("results", [{}, {ADD: "skip"}])
def test_a_run_that_attempted_nothing_is_not_a_pass(gate, results):
    assert "pass n/a" in gate(results, "--min-pass", "0", expect=4)


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("results.jsonl", lambda text: text.split("\n")[0] + "\n", "truncated"),
        ("results.jsonl", lambda text: text[:-20], "results.jsonl:2: the result is truncated"),
        ("results.jsonl", lambda text: text + text, "doubled"),
        ("results.jsonl", lambda text: text + text.replace("core", "more"), "planned only 2"),
        ("results.jsonl", lambda text: text.replace('"fail"', '"pass"'), "edited"),
        ("results.jsonl", lambda text: text.replace('"fail"', '"failed"'), "did you mean 'fail'"),
        ("results.jsonl", lambda text: '{"nodeid": "a"}\n', "results.jsonl:1: not a devgauge"),
        ("results.jsonl", lambda text: "<testsuites/>", "not a devgauge result"),
        ("results.jsonl", lambda text: "[" * 100000, "not a devgauge result"),
        ("results.jsonl", lambda text: "x" * 5_000_000, "longer than 4 MiB"),
        ("run.json", lambda text: text[:30], "truncated"),
        ("run.json", lambda text: '{"name": "other"}', "not a devgauge run"),
        ("run.json", lambda text: text.replace('"version": 1', '"version": 2'), "upgrade devgauge"),
    ],
)
def test_a_damaged_run_is_refused_with_the_cause(devgauge, tmp_path, name, damage, cause):
    path = write_run(tmp_path / "out", {ADD: "pass", MM: "fail"}) / name
    path.write_text(damage(path.read_text()))
    assert cause in devgauge("gate", "out", "--min-pass", "0", expect=2).stderr


def test_swapped_statuses_are_noticed(devgauge, tmp_path):
    devgauge("merge", write_run(tmp_path / "one", {ADD: "pass", MM: "fail"}), "--out", "out")
    lines = [record(ADD, "fail"), record(MM, "pass")]
    (tmp_path / "out/results.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert "results_digest" in devgauge("gate", "out", "--min-pass", "0", expect=2).stderr


def test_results_may_have_a_bom_and_crlf(devgauge, tmp_path):
    for path in write_run(tmp_path / "out", {ADD: "pass", MM: "pass"}).iterdir():
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert "2 pass" in devgauge("gate", "out").stdout


def test_a_baseline_is_sorted_and_folds_what_passed(devgauge, tmp_path):
    results = {
        f"core/add/{dtype}/{layout}": "pass"
        for layout in ("offset", "dense")
        for dtype in ("int8", "float16")
    }
    results |= {MM: "fail", "core/add/int8/large": "pass", "upstream/t/test[a b]": "crash"}
    text = devgauge("baseline", write_run(tmp_path / "out", results)).stdout
    assert text.splitlines()[1:] == [
        "@baseline 1",
        "@depth standard",
        "@device acme",
        "core/add/int8/large pass",
        "core/add/{float16|int8}/{dense|offset} pass",
        f"{MM} fail",
        "upstream/t/test[a\\x20b] crash",
    ]
    assert text.splitlines() == sorted(text.splitlines())


@pytest.mark.parametrize(
    ("before", "now", "code", "heading"),
    [
        ("pass", "fail", 1, "New failures"),
        ("pass", "flaky", 1, "New failures"),
        ("pass", "fallback", 1, "New failures"),
        ("fallback", "fail", 1, "New failures"),
        ("skip", "missing", 1, "New failures"),
        ("fail", "crash", 1, "now crash or hang"),
        ("xfail", "timeout", 1, "now crash or hang"),
        ("pass", "skip", 1, "no longer counted"),
        ("pass", "xfail", 1, "no longer counted"),
        ("pass", "unsupported", 1, "no longer counted"),
        ("pass", None, 1, "now gone"),
        (None, "fail", 1, "Failures in added cases"),
        (None, "pass", 0, "Added cases"),
        ("fail", "pass", 0, "Fixed"),
        ("xfail", "xpass", 0, "Fixed"),
        ("crash", "fail", 0, "another status"),
        ("fail", "skip", 0, "another status"),
        ("fail", None, 0, "Removed"),
    ],
)
def test_each_change_from_the_baseline(gate, baseline, devgauge, before, now, code, heading):
    rest = {ADD: "pass", COND: "crash"}
    known = baseline(rest | ({MM: before} if before else {}))
    section = f"(1)\n  {MM}: {before or 'absent'} -> {now or 'absent'}\n"
    judged = gate(rest | ({MM: now} if now else {}), *known, expect=code)
    for shown in (judged, devgauge("diff", "before", "out", expect=code).stdout):
        assert heading in shown
        assert section in shown
        assert COND not in shown


@pytest.mark.parametrize(
    "selection",
    [{"ops": ["add"]}, {"dtypes": ["float16"]}, {"cases": ["*add*"]}],
)
def test_a_case_is_gone_only_within_the_selection(gate, baseline, selection):
    in_place = "core/add_/float16/dense"
    known = baseline({ADD: "pass", in_place: "pass", MM: "pass", COND: "pass"})
    gate({ADD: "pass", in_place: "pass"}, *known, expect=0, selection=selection)
    assert f"{in_place}: pass -> absent" in gate(
        {ADD: "pass"}, *known, expect=1, selection=selection
    )


def standing(name):
    status, _, kind = name.partition(":")
    return [record(ADD), record(MM, status, **({"failure": kind} if kind else {}))]


@pytest.mark.parametrize(
    ("before", "now", "code", "heading"),
    [
        ("xfail:fail", "xfail:crash", 1, "now crash or hang"),
        ("xfail:missing", "xfail:timeout", 1, "now crash or hang"),
        ("fail", "xfail:crash", 1, "now crash or hang"),
        ("fallback", "xfail:fail", 1, "New failures"),
        ("xfail:crash", "xfail:fail", 0, "another status"),
        ("xfail:crash", "crash", 0, "another status"),
        ("crash", "xfail:crash", 0, "another status"),
        ("skip", "xfail:crash", 0, "another status"),
    ],
)
def test_the_kind_of_failure_under_an_xfail_is_compared(
    gate, baseline, devgauge, before, now, code, heading
):
    known = baseline(standing(before))
    judged = gate(standing(now), *known, expect=code)
    for shown in (judged, devgauge("diff", "before", "out", expect=code).stdout):
        assert heading in shown
        assert f"{MM}: {before} -> {now}\n" in shown


@pytest.mark.parametrize("before", ["xfail", "xfail:crash"])
def test_a_baseline_may_lack_an_xfails_kind(gate, baseline, before):
    shown = gate(standing("xfail:crash"), *baseline(standing(before)), expect=0)
    assert MM not in shown
    assert ("a new crash there is not seen" in shown) == (before == "xfail")


def test_a_baseline_with_no_case_in_common_is_refused(gate, baseline, devgauge):
    known = baseline({COND: "pass"})
    shown = gate({ADD: "pass"}, *known, expect=2, selection={"suites": ["core"]})
    assert "no case in common" in shown
    assert "gate met" not in shown
    assert "no case in common" in devgauge("diff", "before", "out", expect=2).stderr


def test_the_gate_says_what_it_judged(gate, baseline):
    known = baseline({ADD: "fail", COND: "pass"}, device="bolt")
    shown = gate({ADD: "fail", MM: "pass"}, *known, expect=0, selection={"suites": ["core"]})
    assert shown.splitlines()[-2:] == [
        "judged: 1 of the baseline's 2 cases, and 1 that it lacks",
        "gate met, against the baseline of another device (bolt), allowing 1 unexpected result",
    ]


def test_a_coverage_minimum_alone_says_that_it_allows_failures(gate):
    shown = gate(many("fail", 3), "--min-coverage", "80", expect=0)
    assert shown.endswith("minimums: coverage 80%\ngate met, allowing 3 unexpected results\n")


def test_a_minimum_that_looks_like_a_fraction_gets_a_warning(gate):
    results = many("pass", 1) | many("fail", 9)
    assert "for 99%, write 99\n" in gate(results, "--min-pass", "0.99", expect=0)
    assert "warning" not in gate(results, "--min-pass", "10", expect=0)


@pytest.mark.parametrize(
    ("suite", "code", "says"),
    [
        ("cor", 2, "unknown suite 'cor'; did you mean 'core'?"),
        ("Core", 2, "did you mean 'core'?"),
        ("modules", 0, "minimums for 'modules' were not applied"),
        ("kernels", 0, "minimums for 'kernels' were not applied"),
    ],
)
def test_a_profiles_minimum_is_never_dropped_in_silence(gate, suite, code, says):
    profile = {"gate": {"suites": {suite: {"min_coverage": 95}}}}
    assert says in gate({ADD: "pass", MM: "skip"}, expect=code, profile=profile)


def test_a_shallower_run_still_notices_a_dropped_backend(gate, baseline):
    eager = COND.replace("inductor", "eager")
    known = baseline({MM: "pass", COND: "pass", eager: "pass"})
    smoke = {"depth": "smoke"}
    assert "greater depth" in gate({COND: "pass", eager: "pass"}, *known, expect=0, selection=smoke)
    assert f"{COND}: pass -> absent" in gate({eager: "pass"}, *known, expect=1, selection=smoke)


def test_a_line_of_its_own_overrides_a_folded_one(gate, tmp_path):
    lines = [
        "@baseline 1",
        f"  {ADD}\tFAIL  # known",
        "core/add.out/float16/{a|out=transposed} pass",
    ]
    (tmp_path / "known").write_bytes("\r\n".join(lines).encode("utf-16"))
    gate({ADD: "fail", "core/add.out/float16/a": "pass"}, "--baseline", "known", expect=0)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "known: the baseline is empty"),
        ('{"id": "a"}', "known:1: not a baseline"),
        ("@baseline 2", "upgrade devgauge"),
        ("@baseline 1\n<<<<<<< HEAD", "known:2: an unresolved merge conflict"),
        ("@baseline 1\na/b passed", "did you mean 'pass'"),
        ("@baseline 1\na/b xfail:crsh", "did you mean 'crash'"),
        ("@baseline 1\na/b fail:crash", "known:2: only xfail takes a kind"),
        ("@baseline 1\na/b xfail:pass", "known:2: only xfail takes a kind"),
        ("@baseline 1\na/b", "known:2: expected a case and its status"),
        ("@baseline 1\na/{b|c pass", "not closed"),
        ("@baseline 1\na/b pass\na/b fail", "known:3: an earlier line gives a/b another status"),
        ("@baseline 1\n" + ("{" + "a|" * 100 + "}") * 4 + " pass", "more than 20000000 cases"),
    ],
)
def test_a_bad_baseline_is_refused_with_the_cause(gate, write_file, text, cause):
    write_file("known", text)
    assert cause in gate({ADD: "pass"}, "--baseline", "known", expect=2)
