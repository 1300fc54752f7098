"""A vendor's own op table, from planning to scripts; and the format's schema."""

import json
import re
import shutil

import jsonschema
import pytest
import sim_process

PROFILE = """
devices:
  acme:
    extends: sim
    tables: [ops/acme_ops.yaml]
    rules:
      - {ops: [acme::rms_norm], dtypes: [float64], expect: skip, reason: no doubles}
"""
STRIDED = "core/acme::rms_norm/float32/x=transposed"
PLAIN = "core/acme::rms_norm/float32/dense"
WRITING = "core/acme::accumulate/float16/total=sliced"
SOUND = [
    PLAIN,
    WRITING,
    "core/acme::rms_norm/float32/backward",
    "core/acme::rms_norm/float32/error=weight",
    "core/acme::rms_norm.out/float32/out=transposed",
]
# An op that nothing defines, a reference that needs dense operands, and one that writes to them.
OTHERS = """
import: [more_ops]
schemas:
  - more::absent(Tensor x) -> Tensor
  - more::flat(Tensor x) -> Tensor
  - more::hosted(Tensor x) -> Tensor
  - more::spoilt(Tensor x) -> Tensor
families:
  plain: {dtypes: [float32], batch: [5, 7], args: {x: [...]}, reference: more_ops:flat}
ops:
  more::absent: {family: plain}
  more::flat: {family: plain}
  more::hosted: {family: plain}
  more::spoilt: {family: plain, reference: more_ops:spoilt}
"""
MORE_OPS = """
import torch

flat = lambda x: x.view(-1)
spoilt = lambda x: x.add_(1)
library = torch.library.Library("more", "DEF")
for name, kernel in {
    "flat": lambda x: x.as_strided([x.numel()], [1]).clone(),
    "hosted": lambda x: (x.cpu().flatten() * 1).to(x.device),
    "spoilt": lambda x: x + 1,
}.items():
    library.define(name + "(Tensor x) -> Tensor")
    library.impl(name, kernel, "PrivateUse1")
"""
TRANSPOSED = {"dtype": "float32", "shape": [4, 6], "strides": [1, 4]}
WEIGHT = {"dtype": "float32", "shape": [6], "strides": [1]}
TRACE = [
    {"format": "devgauge-trace", "version": 1},
    {"op": "acme::rms_norm", "arguments": {"x": TRANSPOSED, "weight": WEIGHT}},
]


@pytest.fixture(scope="module")
def home(source_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("acme's project")
    shutil.copytree(source_folder / "tests/ci/vendor_project/ops", folder / "ops")
    files = {"acme.yaml": PROFILE, "more.yaml": OTHERS, "more_ops.py": MORE_OPS}
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


@pytest.fixture(scope="module")
def run(run_program, read_results, home):
    """With the kernel that ignores strides."""
    trace = home / "program.trace"
    trace.write_text("".join(json.dumps(line) + "\n" for line in TRACE))
    cases = [*SOUND, STRIDED, "core/acme::rms_norm/float64/dense", "core/more::*/dense"]
    cases += ["core/more::flat/*/x=transposed", "trace/acme*", "core/pixel_unshuffle/int8/n=0"]
    words = ["devgauge", "run", "--device", "acme", "--registry", home / "acme.yaml", "--jobs", 1]
    words += ["--table", home / "more.yaml", "--trace", trace, "--out", home / "out"]
    words += [f"--case={case}" for case in cases]
    done = run_program(*words, env={"ACME_BUG": "strides"}, expect=1)
    return words, done.stdout, read_results(home / "out")


def test_its_cases_are_judged_diagnosed_ruled_and_scored(run):
    _, output, results = run
    assert {results.statuses[case] for case in SOUND} == {"pass"}
    assert results.statuses[STRIDED] == "fail"
    assert "only when x is transposed" in results.records[STRIDED]["detail"]
    assert results.records["core/acme::rms_norm/float64/dense"]["reason"] == "no doubles"
    assert (results.summary["ops_planned"], results.summary["ops_passing"]) == (6, 1)
    assert re.search(r"repro --device acme .* --table .*more\.yaml", output)
    assert "with the op tables acme_ops.yaml@" in output
    assert results.summary["cpu_wrong"] == 1
    assert "not planned, because the CPU gets them wrong: 1" in output


def test_a_traced_call_is_judged_by_the_reference(run):
    (traced,) = (each for case, each in run[2].records.items() if case.startswith("trace/"))
    assert (traced["op"], traced["status"]) == ("acme::rms_norm", "fail")


def test_no_trouble_with_an_op_or_its_reference_is_a_pass_or_a_skip(run):
    records = run[2].records
    assert records["core/more::absent/float32/dense"]["status"] == "missing"
    assert records["core/more::hosted/float32/dense"]["status"] == "fallback"
    assert records["core/more::flat/float32/dense"]["status"] == "pass"
    assert records["core/more::flat/float32/x=transposed"]["status"] == "fail"
    spoilt = records["core/more::spoilt/float32/dense"]
    assert spoilt["status"] == "error"
    assert "wrote to an operand" in spoilt["reason"]


def test_a_run_is_not_resumed_with_another_reference(run, run_program, home):
    source = home / "more_ops.py"
    source.write_text(MORE_OPS + "# changed")
    refusal = run_program(*run[0], "--resume", expect=2).stderr
    source.write_text(MORE_OPS)
    assert "differ in op tables" in refusal


def scripts(table):
    import repro_scripts

    return repro_scripts.outcomes([*SOUND, STRIDED], tables=[table])


def test_scripts_fail_where_the_run_does(home):
    outcomes = sim_process.call({"ACME_BUG": "strides"}, scripts, str(home / "ops/acme_ops.yaml"))
    assert outcomes.pop(STRIDED).startswith("AssertionError")
    assert set(outcomes.values()) == {"ok"}, outcomes


@sim_process.on_sim()
def test_a_schema_that_is_not_the_ops_stops_the_start():
    import torch

    from devgauge import _device, _tables

    def check(text):
        _tables.check_schemas([{"path": "t.yaml", "schemas": [[text, 5]]}])

    torch.library.define("acme::f", "(Tensor(a!) x, SymInt n=1) -> ()")
    check("acme::f(Tensor(b!) x, int n=1) -> ()")
    for stale in ("Tensor(a!) x, int n=2", "Tensor x, int n=1", "Tensor(a!) x, *, int n=1"):
        with pytest.raises(_device.Broken, match=r"t.yaml:5: the op is registered as acme::f\("):
            check(f"acme::f({stale}) -> ()")


def test_planning_needs_no_package_and_a_level_has_no_row_of_a_table(devgauge, home):
    def ops(*words):
        listed = devgauge("list", *words).stdout.splitlines()
        return {case.split("/")[1] for case in listed if "::" in case}, len(listed)

    acme = ("--device", "acme", "--registry", home / "acme.yaml")
    own = {"acme::rms_norm", "acme::rms_norm.out", "acme::accumulate"}
    assert ops(*acme, "--depth", "smoke")[0] == own
    assert ops(*acme, "--level", "bringup")[0] == set()
    names, count = ops("--device", "hpu", "--table", home / "ops/acme_ops.yaml", "--depth", "smoke")
    assert names == own
    assert count < 30


def test_a_case_that_the_cpu_gets_wrong_shows_as_such_and_is_not_planned(devgauge):
    selection = ("--device", "cpu", "--op", "pixel_unshuffle", "--dtype", "float32")
    case = "core/pixel_unshuffle/float32/n=0"
    lines = devgauge("list", *selection, "--excluded").stdout.splitlines()
    excluded = {line.split("\t")[0]: line.split("\t")[1:] for line in lines}
    assert excluded[case][0] == "cpu_wrong"
    assert re.search(r"resampling\.yaml:\d+$", excluded[case][2])
    assert excluded["core/pixel_unshuffle/float32/all=tiny"][0] == "excluded"
    assert not excluded.keys() & set(devgauge("list", *selection).stdout.split())
    refusal = devgauge("run", "--device", "cpu", "--case", case, expect=4).stderr
    assert "because the CPU is wrong: for an empty batch" in refusal


@pytest.fixture(scope="module")
def schema(source_folder):
    return json.loads((source_folder / "opinfo/table.schema.json").read_text())


def test_the_schema_accepts_the_shipped_tables_and_the_manuals(schema, source_folder, write_file):
    from devgauge._import.reading import yaml_value

    validator = jsonschema.Draft202012Validator(schema)
    manual = re.findall(
        r"```yaml\n(.*?)```", (source_folder / "docs/op-table.md").read_text(), re.S
    )
    paths = [write_file(f"{i}.yaml", block) for i, block in enumerate(manual) if "ops:" in block]
    assert paths
    for path in (*paths, *source_folder.glob("opinfo/**/*.yaml")):
        validator.validate(yaml_value(path))
    for wrong in ({"dtype": []}, {"exclude": [{"given": ["nan"]}]}, {"dims": {"n": "past_3"}}):
        assert not validator.is_valid({"ops": {"add": wrong}})


@pytest.mark.parametrize(
    ("parts", "source"), [(["row"], "row.c"), (["conditions", "rule"], "exclusion_read.c")]
)
def test_the_schema_and_the_manual_have_the_loaders_keys(schema, source_folder, parts, source):
    code = (source_folder / "opinfo" / source).read_text()
    keys = set(re.findall(r'"(\w+)"', re.search(r"KEYS\[\] = \{(.*?)\};", code, re.S)[1]))
    assert {key for part in parts for key in schema["$defs"][part]["properties"]} == keys
    manual = (source_folder / "docs/op-table.md").read_text()
    assert {key for key in keys if f"`{key}`" not in manual} == set()
