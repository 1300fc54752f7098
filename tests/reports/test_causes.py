"""`devgauge causes`: how it joins, splits and ranks failures, and what it writes for each."""

import json
import random
import re
import sys

import pytest
from stored_runs import HOSTILE, record, write_run

WRONG = "the result is wrong: 30 of 35 values differ"
WORDS = ["dense", "self=transposed", "self=sliced", "self=offset", "self=neg", "all=nan", "all=far"]
WORDS += ["d0=0", "d0=1091", "backward", "d0=1091,self=neg,all=nan", "rank=3"]


def cases(op, dtypes=("float16", "float32", "float64")):
    return [f"core/{op}/{dtype}/{words}" for dtype in dtypes for words in WORDS]


def wrong(reason=WRONG, status="fail", **evidence):
    return {
        "status": status,
        "reason": reason,
        "evidence": {"symptom": "wrong_values", "wrong": 30, "total": 35, "error": 1.5, **evidence},
    }


def missing(op):
    return {"status": "missing", "reason": f"no kernel: Could not run 'aten::{op}' with arguments"}


def results(ops, faults):
    """The first of `faults` whose expression is found in a case's id gives its result."""
    return [
        record(case, **next((it for text, it in faults.items() if re.search(text, case)), {}))
        for op in ops.split()
        for case in cases(op)
    ]


@pytest.fixture
def causes(devgauge, tmp_path):
    def find(lines):
        write_run(tmp_path / "out", lines)
        return json.loads(devgauge("causes", "out", "--json", "--ids").stdout)

    return find


def planted(devgauge, run_device, faults, *words):
    run = run_device("sim", "--jobs", 1, *words, env={"SIM_FAULTS": ",".join(faults)}, expect=1)
    return json.loads(devgauge("causes", run.folder, "--json").stdout)


def summaries(found):
    return [cause["summary"] for cause in found]


def test_one_trigger_in_many_ops_is_one_cause_without_any_diagnosis(causes):
    [cause] = causes(results("sin cos tan erf exp", {"(sin|cos|tan|erf)/.*=neg": wrong()}))
    assert cause["summary"] == "the negative bit is ignored, in 4 ops"
    assert (cause["cases"], set(cause["ops"])) == (24, {"sin", "cos", "tan", "erf"})
    assert re.fullmatch("core/.../float32/self=neg", cause["example"])
    assert "24 cases fail when an input has the negative bit" in cause["evidence"][0]


def test_unrelated_faults_on_plain_inputs_are_not_joined(causes):
    assert len(causes(results("sin cos", {"sin|cos": wrong()}))) == 2


def test_a_fault_in_one_dtype_is_not_joined_with_one_in_all(causes):
    faults = {"sin/float16/.*=nan": wrong(), "(cos|tan)/.*=nan": wrong()}
    found = causes(results("sin cos tan", faults))
    assert sorted(sorted(cause["ops"]) for cause in found) == [["cos", "tan"], ["sin"]]


def test_small_errors_hide_no_nan_in_the_same_op(causes):
    faults = {
        "float16/all=far": wrong(symptom="nan"),
        "float32/all=far": wrong(error=2e-4),
        "float64": wrong(error=2e-8, precision="float32"),
    }
    lines = results("gelu_backward", faults) + results(
        "gelu", {"(16|32)/all=far": wrong(error=1e-3)}
    )
    lines += [record("core/gelu_backward/float16/self=far", **wrong(error=1e-3))]
    first, *rest = causes(lines)
    assert first["summary"].startswith("NaN or infinity in the gradient")
    assert first["ids"] == ["core/gelu_backward/float16/all=far"]
    assert [cause["severity"] for cause in rest] == ["inaccurate"] * 2
    assert "float64 is computed in float32, in gelu_backward" in summaries(rest)


def test_gross_errors_describe_a_cause_that_mostly_gives_small_ones(causes):
    [cause] = causes(results("sum", {"float16/d0=1091$": wrong(), "=1091": wrong(error=1e-3)}))
    assert (cause["severity"], cause["example"]) == ("wrong", "core/sum/float16/d0=1091")


def test_a_threshold_that_may_be_chance_joins_nothing(causes):
    rare = wrong(trigger="d0>831", wrong=1, total=7637, error=1e-5)
    faults = {"exp/.*=1091$": rare, "(sin|cos)/.*=1091$": wrong(trigger="d0>1024")}
    assert summaries(causes(results("exp sin cos", faults)))[0].endswith("1024, in cos and sin")


@pytest.mark.parametrize(
    ("faults", "summary"),
    [
        (
            {
                "32|64": wrong(
                    "running_var is wrong: 5 of 5 values", error=0.02, precision="bfloat16"
                )
            },
            "running_var is wrong on plain inputs, in div",
        ),
        (
            {
                "16": wrong(
                    "the result has the wrong dtype: bool, not float16", symptom="wrong_dtype"
                )
            },
            "the result is bool, not float16, in div",
        ),
        (
            {"64": {"status": "fallback", "reason": "aten::div ran on the CPU"}},
            "div runs on the CPU for some calls",
        ),
    ],
)
def test_a_summary_says_what_is_wrong(causes, faults, summary):
    assert summaries(causes(results("div", faults))) == [summary]


def test_an_inner_op_or_a_transfer_takes_the_blame(causes):
    faults = {
        "float64": wrong(blame="transfer", culprit="float64", smallest="core/sin/float64/dims=2"),
        "mul/.*=(transposed|sliced)": wrong(),
        "(sin|cos)/.*backward": wrong(blame="inner_op", culprit="mul.Tensor"),
    }
    found = {cause["ops"][0]: cause for cause in causes(results("mul sin cos", faults))}
    assert {op: cause["cases"] for op, cause in found.items()} == {"mul": 8, "copy": 36}
    assert found["copy"]["summary"].startswith("transfers of float64")
    assert found["copy"]["command"].endswith("'core/clone/float64/dims=2'")


def test_wrong_values_hide_no_crash_with_the_same_trigger(causes):
    crash = {"status": "crash", "reason": "the worker was killed by SIGABRT"}
    lines = results("sin", {"=(transposed|sliced)": wrong()})
    lines += [record(f"core/sin/int{n}/self=channels_last", **crash) for n in (8, 16, 32, 64)]
    assert [(it["severity"], it["cases"]) for it in causes(lines)] == [("wrong", 6), ("crash", 4)]


def test_a_complex_gradient_meets_the_conjugate_bit(causes):
    lines = [*results("sin mul", {}), record("core/sin/complex64/self=conj", **wrong())]
    lines += [record("core/exp/complex64/backward", **wrong(blame="inner_op", culprit="mul"))]
    assert [cause["cases"] for cause in causes(lines)] == [2]


def test_a_view_that_copies_takes_the_blame_for_lost_writes(devgauge, run_device):
    words = ["--case=core/sin*/float32/*=transposed", "--case=core/permute/float32/alias"]
    [cause] = planted(devgauge, run_device, ["view_copied:permute"], *words)
    assert cause["summary"].startswith("writing through a view: the destination is not written")
    assert set(cause["ops"]) == {"view", "permute"}


def failing(op, words, dtypes=("float16", "float32"), **evidence):
    return [record(f"core/{op}/{dtype}/{words}", **wrong(**evidence)) for dtype in dtypes]


def ops_of(found):
    return sorted(sorted(cause["ops"]) for cause in found)


def test_two_faults_about_strides_in_one_op_are_two_causes(causes):
    lines = results("sin cos tan", {})
    for op, layout in ("sin", "channels_last"), ("sin", "expanded"), ("cos", "expanded"):
        lines += failing(op, f"self={layout}")
    assert summaries(causes(lines)) == [
        "wrong values when an input has a stride of 0, in cos and sin",
        "wrong values when an input is channels_last, in sin",
    ]


@pytest.mark.parametrize(("operands", "count"), [("float32,transposed", 1), ("float32", 2)])
def test_a_gradient_joins_a_fault_only_if_its_kernel_met_the_trigger(causes, operands, count):
    faults = {"=(transposed|sliced)": wrong(), "backward": wrong(operands=operands)}
    assert len(causes(results("mm", faults))) == count


def test_a_fault_of_many_ops_accounts_for_one_whose_plain_call_meets_it(causes):
    lines = results("sin cos tan", {}) + results("_foreach_exp", {"": wrong(operands="scalar")})
    lines += [line for op in ("sin", "cos", "tan") for line in failing(op, "rank=0")]
    assert summaries(causes(lines)) == ["wrong values when an operand is 0-dim, in 4 ops"]


def test_a_temporary_that_is_freed_early_is_no_ignored_bit(causes):
    lines = results("sin cos", {"sin.*=neg": wrong(pattern="constant"), "=neg": wrong()})
    lines += failing("sin", "freed", pattern="constant")
    assert ops_of(causes(lines)) == [["cos"], ["sin"]]


def test_two_dtypes_of_one_op_are_parted_only_where_other_ops_fail_in_one(causes):
    both = {"sin/float(16|64)/.*=nan": wrong()}
    assert ops_of(causes(results("sin cos", both))) == [["sin"]]
    found = causes(results("sin cos", {**both, "cos/float16/.*=nan": wrong()}))
    assert ops_of(found) == [["cos", "sin"], ["sin"]]


def test_a_small_error_beside_a_nan_is_no_lost_nan(causes):
    faults = {"gelu/.*=nan": wrong(error=1e-3), "=nan": wrong(symptom="nan_lost")}
    found = causes(results("gelu amax max min", faults))
    assert ops_of(found) == [["amax", "max", "min"], ["gelu"]]


def test_an_op_and_its_backward_op_are_missing_together(causes):
    faults = {"elu_backward": missing("elu_backward"), "elu": missing("elu"), "": missing("selu")}
    found = causes(results("elu elu_backward tan", faults))
    assert "elu and elu_backward have no kernel" in summaries(found)
    assert len(found) == 2


def test_a_stale_cache_in_one_dtype_takes_no_other_dtype_s_failures(causes):
    faults = {"16/self=transposed": wrong(rerun="pass"), "16/all=far|64/all=nan": wrong()}
    found = causes(results("sin", faults))
    assert [cause["cases"] for cause in found] == [2, 1]


def test_a_case_with_a_race_has_the_culprit_of_its_smallest_call(causes):
    plain = {"trigger": "dense", "smallest": "core/rad2deg/bool/dims=2"}
    lines = failing("rad2deg", "freed", ["bool"], **plain)
    lines += failing("rad2deg", "dense", ["bool"], blame="inner_op", culprit="mul", **plain)
    assert ops_of(causes(lines)) == [["mul"]]


def test_a_stale_cache_is_one_cause_and_hides_no_second_fault(devgauge, run_device):
    words = ["--op", "sinh", "--jobs", 1, "--case=core/*/dense", "--case=core/sinh/*/self=*"]
    words += ["--case=core/sinh/*/*all=nan"]
    faults = "stale_strides:sinh,nan_dropped:sinh"
    run = run_device("sim", *words, env={"SIM_FAULTS": faults}, expect=1)
    assert run.records["core/sinh/float32/all=nan"]["evidence"]["rerun"] == "fail"
    assert run.records["core/sinh/float64/self=sliced"]["evidence"]["rerun"] == "pass"
    cache, nan = json.loads(devgauge("causes", run.folder, "--json", "--ids").stdout)
    assert cache["summary"] == "wrong values when other calls came before, in sinh"
    assert set(nan["ids"]) == {case for case in run.records if re.search("float.*=nan", case)}
    both = run.records["core/sinh/float32/all=transposed,all=nan"]
    assert "33 of 35" in both["reason"]
    assert "in a new worker it fails in another way: the result is wrong: 14 of" in both["detail"]
    assert (both["evidence"]["wrong"], both["evidence"].get("trigger")) == (14, None)


@pytest.mark.parametrize(
    ("values", "words"),
    [("got 0, expected 3e-06", "all=denormal"), ("got 65504, expected inf", "all=inf")],
)
def test_a_lost_value_tells_the_trigger_of_a_long_call_that_holds_it(causes, values, words):
    lost = {**wrong(wrong=1, pattern="zeros"), "detail": f"worst at [2]: {values}, allowed 1e-07"}
    lines = results("sin cos", {"cos/.*=1091": wrong(pattern="tail")})
    lines += [record(f"core/sin/float16/{it}", **lost) for it in (words, "d1=4163")]
    assert ops_of(causes(lines)) == [["cos"], ["sin"]]


def test_an_integer_that_is_rounded_to_a_float_tells_the_trigger(causes):
    detail = "worst at [0]: got 534773760, expected 534773779"
    rounded = {**wrong(wrong=1, total=1, error=3.6e-8), "detail": detail}
    lines = [
        record(f"core/sum/{it}", **rounded) for it in ("int64/all=wide", "uint8/total=4194304")
    ]
    assert [cause["cases"] for cause in causes(lines + results("sum", {}))] == [2]


@pytest.mark.parametrize(("trigger", "in_long"), [("d0>1024", 4), ("dense", 3)])
def test_a_diagnosis_finds_a_wide_fault_in_an_op_that_also_fails_plainly(causes, trigger, in_long):
    tail = {"wrong": 67, "total": 1091, "pattern": "tail"}
    faults = {"(sin|cos|tan)/float32/.*=1091": wrong(trigger="d0>1024", **tail)}
    faults |= {"fmod/float32/d0=1091$": wrong(trigger=trigger, **tail)}
    faults |= {"fmod/float32/(dense|self=offset|rank=3)": wrong(wrong=9, trigger="dense")}
    found = causes(results("sin cos tan fmod", faults))
    assert sorted(len(cause["ops"]) for cause in found) == [1, in_long]


def test_a_wrong_formula_is_no_narrow_precision_though_some_of_its_errors_are_small(causes):
    faults = {"gelu/float64": wrong(error=2e-8, precision="float32")}
    faults |= {"norm/float64": wrong(error=4e-3), "norm/float32": wrong(error=0.03)}
    first, second = causes(results("gelu batch_norm", faults))
    assert (first["severity"], first["ops"], second["ops"]) == ("wrong", ["batch_norm"], ["gelu"])
    assert "other symptoms: small errors (12)" in first["evidence"]


def test_an_op_and_its_backward_op_have_one_wrong_formula(causes):
    found = causes(results("elu elu_backward tan", {"elu/.*backward|elu_backward": wrong()}))
    assert ops_of(found) == [["elu", "elu_backward"]]


def test_an_ignored_option_is_one_cause_whatever_it_leads_to(devgauge, run_device):
    words = ["--op", "sum", "--dtype", "int32"]
    [cause] = planted(devgauge, run_device, ["ignored_argument@dim:sum"], *words)
    assert cause["summary"] == "the argument dim is ignored, in sum"
    assert any("a missing error" in line for line in cause["evidence"])


def test_what_is_ignored_parts_faults_with_one_trigger(causes):
    faults = {"(sin|cos)/.*=transposed": wrong(ignored="out_strides", pattern="misplaced")}
    faults |= {"(tan|exp)/.*=(transposed|sliced)": wrong(ignored="strides", pattern="misplaced")}
    found = {cause["summary"]: cause for cause in causes(results("sin cos tan exp", faults))}
    assert set(found) == {
        "the result's strides are ignored, in cos and sin",
        "wrong values when an input is not contiguous, in exp and tan",
    }
    line = "in 12 cases the CPU gives the same answer if an input's strides are ignored"
    assert line in found["wrong values when an input is not contiguous, in exp and tan"]["evidence"]


def test_a_history_s_step_is_no_part_of_a_message(causes):
    error = "raised: the kernel failed to launch"
    lines = results("sin", {"=offset": wrong(error, symptom="exception")})
    again = wrong(f"{error}, when called again with another storage offset", symptom="exception")
    assert len(causes([*lines, record("core/sin/float32/history", **again)])) == 1


def test_one_threshold_that_a_diagnosis_got_wrong_splits_no_cause(causes):
    faults = {"sin/float16/d0=1091$": wrong(trigger="d0>105"), "=1091$": wrong(trigger="d0>1024")}
    assert ops_of(causes(results("sin cos", faults))) == [["cos", "sin"]]


def test_an_operator_and_its_in_place_form_are_missing_together(causes):
    faults = {"/float16": missing("__ilshift__.Scalar"), "": missing("__lshift__.Scalar")}
    assert summaries(causes(results("__lshift__", faults))) == ["__lshift__ has no kernel"]


def test_an_ignored_offset_and_an_unaligned_address_are_two_causes(causes):
    faults = {
        "(sin|cos)/.*=offset": wrong(trigger="self=offset,not=aligned"),
        "=offset": wrong(trigger="self=offset"),
    }
    assert sorted(summaries(causes(results("sin cos tan exp", faults)))) == [
        "wrong values when an input has a storage offset, in exp and tan",
        "wrong values when an input's offset is not aligned, in cos and sin",
    ]


def test_an_overflow_to_infinity_is_not_another_op_s_nan(causes):
    def giving(value):
        return {**wrong(symptom="nan"), "detail": f"worst at [2]: got {value}, expected 3"}

    faults = {"(var|std)/float16/all=far": giving("inf"), "float16/all=far": giving("-nan")}
    found = causes(results("var std gelu_backward", faults))
    assert ops_of(found) == [["gelu_backward"], ["std", "var"]]


def test_a_second_gradient_that_passes_refutes_no_diagnosis_of_the_first(causes):
    lines = results("sin cos tan", {"=offset": wrong(trigger="self=offset")})
    lines += [record("core/trace/float32/backward,twice")]
    for words in "backward", "backward,self=offset":
        lines += failing("trace", words, ["float32"], trigger="backward", operands="float32")
    assert ops_of(causes(lines)) == [["cos", "sin", "tan"], ["trace"]]


def test_an_unstable_sort_takes_nans_for_ties(causes):
    indices = "indices is wrong: 2 of 2182 values differ"
    faults = {
        "=1091$": wrong(indices, trigger="d0>256", pattern="misplaced"),
        "float32/.*=1091,": wrong(indices, trigger="d0>256,self=nan", wrong=2, total=2182),
    }
    lines = results("sort", faults) + results("max min amax", {"/all=nan": wrong()})
    assert ops_of(causes(lines)) == [["amax", "max", "min"], ["sort"]]


def test_a_fault_of_several_ops_is_not_drawn_into_another_that_shares_one(devgauge, run_device):
    unwritten = ["abs", "neg", "sgn", "sign"]
    unresized = ["bitwise_not", "bitwise_right_shift", "sgn"]
    faults = [f"unwritten:{op}:int32" for op in unwritten]
    faults += [f"out_not_resized:{op}:int32" for op in unresized]
    words = ["--op", ",".join({*unwritten, *unresized}), "--dtype", "int32,int64"]
    assert ops_of(planted(devgauge, run_device, faults, *words)) == [unwritten, unresized]


def test_a_case_that_meets_both_faults_of_its_op_is_no_third_cause(devgauge, run_device):
    op = "max_pool3d_with_indices"
    faults = [f"nan_dropped:{op}", f"ignored_argument:{op}"]
    found = planted(devgauge, run_device, faults, "--op", op, "--dtype", "float32")
    assert [summary.partition(",")[0] for summary in summaries(found)] == [
        "optional arguments are ignored",
        "wrong values when an input holds NaN",
    ]


def test_single_failures_of_unrelated_ops_stay_apart_though_they_look_alike(causes):
    ops = ["index", "index_put", "select_backward"]
    lines = [line for op in ops for line in failing(op, "dense", ["float32"], trigger="dense")]
    assert ops_of(causes(lines)) == [[op] for op in ops]


def test_an_op_s_errors_in_other_words_stay_apart(causes):
    errors = {"bool": "no such type", **dict.fromkeys(["int8", "int16", "int32"], "not floating")}
    lines = results("logsumexp", {})
    for dtype, error in errors.items():
        failure = wrong(f"raised: {error}", symptom="exception", trigger="dense,not=float32")
        words = WORDS[: 1 if dtype == "bool" else 4]
        lines += [record(f"core/logsumexp/{dtype}/{each}", **failure) for each in words]
    assert sorted(cause["cases"] for cause in causes(lines)) == [1, 12]


HARMS = {
    "tan/.*=nan": wrong("no error was raised, though the CPU raises one", symptom="no_error"),
    "mul/float32": wrong(error=1e-4),
    "add/": {"status": "fallback", "reason": "aten::add ran on the CPU"},
    "mm/": missing("mm.out"),
    "cat/.*d0=0": wrong("raised: ValueError: 3 is no size", symptom="exception"),
    "exp/.*=nan": wrong(),
    "sin/.*=offset": {"status": "crash", "reason": "the worker was killed by SIGSEGV"},
    "lgamma/": wrong(),
    "silu/float32/backward": wrong(),
}
HARMED = "tan mul add mm cat exp sin lgamma silu"


def test_harm_orders_the_causes_and_then_use_by_models(causes):
    found = causes(results(HARMED, HARMS))
    assert [(cause["severity"], *cause["ops"]) for cause in found] == [
        ("wrong", "silu"),
        ("wrong", "lgamma"),
        ("crash", "sin"),
        ("wrong_unusual", "exp"),
        ("refusal", "cat"),
        ("missing", "mm"),
        ("fallback", "add"),
        ("inaccurate", "mul"),
        ("no_error", "tan"),
    ]
    assert found[0]["cases"] < found[1]["cases"]


def test_each_failure_is_in_one_cause_whatever_the_order_of_the_records(causes):
    lines = results(HARMED, HARMS)
    found = causes(lines)
    random.Random(0).shuffle(lines)
    assert causes(lines) == found
    failed = sorted(line["id"] for line in lines if line["status"] != "pass")
    assert sorted(case for cause in found for case in cause["ids"]) == failed


def test_a_kernel_is_wanted_for_the_ops_that_decompose_into_it(devgauge, tmp_path):
    faults = {"lgamma": missing("lgamma"), "embedding|digamma": missing("digamma.out")}
    write_run(tmp_path / "out", results("lgamma digamma embedding", faults))
    first, second = devgauge("causes", "out").stdout.splitlines()[-2:]
    assert re.search(r"digamma.* \d+ models.*embedding", first)
    assert "lgamma" in second
    assert "model" not in second


def test_the_first_release_is_read_from_its_words(devgauge, source_folder):
    for folder in (source_folder / "tests/released/0.1.0").glob("*/run.json"):
        devgauge("causes", folder.parent)
    folder = source_folder / "tests/released/0.1.0/run"
    found = json.loads(devgauge("causes", folder, "--json").stdout)
    assert [(cause["severity"], *cause["ops"], cause["cases"]) for cause in found] == [
        ("wrong", "tanh", 2),
        ("crash", "log", 1),
        ("missing", "sqrt", 2),
        ("fallback", "neg", 2),
        ("stale_rule", "trunc", 2),
    ][: len(found)]
    assert found[0]["command"].endswith("core/tanh/float32/d0=2,d1=2'")


def test_any_text_gives_a_layer_that_loads_and_a_report_that_stays_text(devgauge, tmp_path):
    reason = f"raised: \x85 \U0001f600 ``` {HOSTILE}"
    lines = [record(f'modules/nn.A*"/float32/é{n}', "fail", reason=reason) for n in range(3)]
    lines += [record("core/a/float32/dense", "error"), record("core/b/float32/dense", "flaky")]
    write_run(tmp_path / "out", lines, device="sim")
    done = devgauge("causes", "out", "--rules")
    assert "no rule can cover 1 of the results" in done.stderr
    assert "strict: false" in done.stdout
    (tmp_path / "known.yaml").write_text(done.stdout)
    devgauge("list", "--device", "sim", "--op", "neg", "--registry", "known.yaml")
    page = devgauge("causes", "out", "--bug", "2").stdout
    assert "<img" in page
    assert "<img" not in re.sub(r"(?ms)^(`{3,}).*?^\1$|`[^`\n]*`", "", page)
    assert "has 3 causes" in devgauge("causes", "out", "--bug", "4", expect=2).stderr


def test_rules_make_the_run_green_and_leave_it_watchful(
    devgauge, run_device, run_program, tmp_path
):
    faults = "strided_input:sin,strided_input:cos,segfault+empty:sin,missing:tan,fallback:sinh"
    words = ["--op", "sin,cos,tan,sinh", "--dtype", "float32", "--registry", tmp_path / "own.yaml"]
    slow = [{"match": ["*total=*", "*=65603*", "*=32835*"], "expect": "skip", "reason": "slow"}]
    (tmp_path / "own.yaml").write_text(json.dumps({"devices": {"sim": {"rules": slow}}}))
    before = run_device("sim", *words, env={"SIM_FAULTS": faults}, expect=1)
    layer = devgauge("causes", before.folder, "--rules").stdout
    assert layer.count("expect: xfail") == 3
    assert layer.count('- "core/tan') < len(before.having("missing"))
    (tmp_path / "known.yaml").write_text(layer)
    words += ["--registry", tmp_path / "known.yaml"]

    after = run_device("sim", *words, env={"SIM_FAULTS": faults})
    assert after.summary["score_percent"] == before.summary["score_percent"]
    assert after.statuses == {
        case: "xfail" if status in ("fail", "crash", "missing") else status
        for case, status in before.statuses.items()
    }
    more = faults + ",nan_dropped:sin,raise+expanded:cos"
    words += ["--case", "core/*/all=nan", "--case", "core/cos/*/self=expanded"]
    new = run_device("sim", *words, env={"SIM_FAULTS": more}, expect=1)
    assert new.statuses["core/sin/float32/all=nan"] == "fail"
    assert after.statuses["core/cos/float32/self=expanded"] == "xfail"
    assert new.statuses["core/cos/float32/self=expanded"] == "fail"

    page = devgauge("causes", before.folder, "--bug", "1").stdout
    script = re.search(r"(?s)```python\n(.*?)```", page)[1]
    assert "not contiguous" in page.splitlines()[0]
    done = run_program(sys.executable, "-c", script, env={"SIM_FAULTS": faults}, expect=1)
    assert "AssertionError" in done.stderr
