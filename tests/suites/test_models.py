"""`--suite models` replays the shipped traces. bench/model_faults.py runs all of them."""

from collections import Counter

import sim_process
from repro_scripts import outcomes

SUITE = ("--suite", "models")
RULES = """
version: 1
devices:
  ruled:
    extends: sim
    rules: [{match: "models/%s/*", expect: skip, reason: too large}]
"""


def test_the_index_is_that_of_the_traces(devgauge, source_folder):
    indexed, models = {}, []
    for line in (source_folder / "opinfo/corpus.tsv").read_text().splitlines():
        first, *rest = line.split("\t")
        if first == "model":
            models.append(rest[0])
        else:
            indexed[models[-1], first, rest[0]] = int(rest[1])
    ids = devgauge("list", "--device", "sim", *SUITE).stdout.split()
    assert Counter(tuple(each.split("/")[1:4]) for each in ids) == indexed
    assert set(models) == {each.stem for each in (source_folder / "suites/models").glob("*.trace")}
    assert len({name.removesuffix("_training") for name in models}) >= 20


def test_a_fault_in_one_op_fails_exactly_the_models_that_use_it(
    devgauge, read_results, source_folder, tmp_path
):
    traces = {path.stem: path.read_text() for path in source_folder.glob("suites/models/*.trace")}
    users = {name for name, text in traces.items() if '"op":"cumsum"' in text}
    # Every model has one of the first three ops. The others take operands that must fit each other.
    ops = "cumsum,unsqueeze,view,_embedding_bag,_ctc_loss,masked_scatter,multinomial"
    words = ["run", "--device", "sim", *SUITE, "--op", ops, "--jobs", 1, "--out", "out"]
    devgauge(*words, env={"SIM_FAULTS": "wrong_value:cumsum"}, expect=1)
    results = read_results(tmp_path / "out")
    assert {case.split("/")[1] for case in results.records} == set(traces) > users
    assert set(results.statuses.values()) == {"pass", "fail"}
    assert {each["id"].split("/")[1] for each in results.having("fail")} == users
    assert {each["op"] for each in results.having("fail")} == {"cumsum"}


def test_a_call_has_a_script_and_a_misspelt_one_is_refused(devgauge):
    words = ["--case", "models/bert_training/scaled_dot_product_attention/*"]
    cases = devgauge("list", "--device", "sim", *words).stdout.split()
    assert [case.endswith(",backward") for case in cases] == [False, True]
    assert sim_process.call({}, outcomes, cases) == dict.fromkeys(cases, "ok")
    refusal = devgauge("repro", cases[0].replace("bert", "bart"), "--device", "sim", expect=2)
    assert "the models have no case" in refusal.stderr


def test_rules_for_a_model_apply_and_are_checked(devgauge, write_file):
    words = ["--device", "ruled", "--registry", write_file("good.yaml", RULES % "vit")]
    lines = devgauge("list", *words, "--why", "--case", "models/vit*/gelu/*").stdout.splitlines()
    assert {(each.split("/")[1], "too large" in each) for each in lines} == {
        ("vit", True),
        ("vit_training", False),
    }
    devgauge("check", *words)
    words[-1] = write_file("stale.yaml", RULES % "vgg")
    assert "'models/vgg/*' matches no case" in devgauge("check", *words, expect=2).stderr
