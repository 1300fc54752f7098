"""`devgauge import`, on small lists in each vendor's format."""

import json
import random
import re
import sys

import pytest


def matches(pattern, case):
    return re.fullmatch(re.escape(pattern).replace(r"\*", ".*").replace(r"\?", "."), case)


def as_list(value):
    return [value] if isinstance(value, str) else value


class Imported:
    def __init__(self, devices, report):
        self.devices, self.report = devices, report

    def rule(self, device, case, function=None):
        """The last rule, of those that name no dtype or op, to select `upstream/CASE`."""
        profile = self.devices[device]
        parent = profile.get("extends", "").replace("gaudi_lazy", "hpu")  # which that extends
        inherited = self.devices[parent]["rules"] if parent else []
        found = [
            rule
            for rule in inherited + profile["rules"]
            if any(matches(pattern, f"upstream/{case}") for pattern in as_list(rule["match"]))
            and function in as_list(rule.get("tests", [function]))
            and not {"ops", "dtypes"} & rule.keys()
        ]
        return found[-1] if found else None

    def selects(self, device, *cases):
        return [case for case in cases if self.rule(device, case)]


@pytest.fixture
def convert(devgauge, write_file, tmp_path):
    """Imports a list, and makes sure that the registry loads the result."""
    from devgauge._import.reading import yaml_value

    def run(form, contents, *words):
        write_file("list", contents if isinstance(contents, str) else json.dumps(contents))
        done = devgauge("import", "--from", form, "list", "-o", "rules.yaml", *words)
        devgauge("check", "--registry", "rules.yaml")
        return Imported(yaml_value(tmp_path / "rules.yaml")["devices"], done.stderr)

    return run


def test_npu(convert):
    imported = convert(
        "npu",
        {
            "test_abs_npu_float32 (__main__.TestUnaryPRIVATEUSE1)": ["", [""]],
            "test_all (__main__.TestUnaryNPU)": ["", []],
            "test_old_npu (__main__.TestUnaryPRIVATEUSE1)": ["", ["910A"]],
            "test_plain (jit.test_x.TestJit)": ['a "b":\n#c \U0001f600', ["since the port"]],
            "test_abs_cpu_int8 (__main__.TestUnaryCPU)": ["", [""]],
            "test_no_class": ["", [""]],
        },
    )
    named = ["f/TestUnary/test_abs_float32", "f/TestUnary/test_all_int8", "g/TestJit/test_plain"]
    others = [
        "f/TestUnary/test_abs_int8",
        "f/TestUnary/test_abs_float32_int8",
        "f/TestUnary/test_all_dims_int8",
        "f/MyTestUnary/test_abs_float32",
        "f/TestUnary/test_old",
    ]
    assert imported.selects("npu", *named, *others) == named
    assert imported.selects("910a_npu", *named, *others) == [*named, others[-1]]
    assert imported.rule("npu", named[2])["reason"] == 'a "b": #c \U0001f600 since the port'
    assert "entries converted: 4, not converted: 2" in imported.report
    assert "test_no_class" in imported.report


def test_pytorch(convert):
    link = "https://example.com/issues/1"
    entries = {
        f"test_{name}_cuda (__main__.TestOpsCUDA)": [link, platforms]
        for name, platforms in {"a": [], "b": ["linux"], "c": ["rocm"], "d": ["win"]}.items()
    }
    cases = [f"test_ops/TestOps/test_{name}" for name in "abcd"]
    assert convert("pytorch", entries).selects("cuda", *cases) == cases[:2]
    imported = convert("pytorch", entries, "--device", "rocm")
    assert imported.selects("rocm", *cases) == cases[:3]
    assert imported.rule("rocm", cases[0])["link"] == link
    assert "disabled only on win" in imported.report


def test_hpu(convert):
    imported = convert(
        "hpu",
        {
            "all_gaudi": {"all": ["d/test_a.py::test_x[a::b-1]"], "lazy": ["test_a.py::T::test_y"]},
            "gaudi2": {"all": ["test_a.py::test_z", "test_a.py::test_z[*]"]},
        },
    )
    cases = ["test_a/test_x[a::b-1]", "test_a/T/test_y", "test_a/test_z", "test_a/test_z[1]"]
    assert imported.selects("hpu", *cases) == cases[:1]
    assert imported.selects("gaudi2_hpu", *cases) == [cases[0], cases[2]]
    assert imported.selects("gaudi2_lazy_hpu", *cases) == cases[:3]
    assert "not converted: 1" in imported.report


@pytest.mark.parametrize(("device", "parent"), [("hpu", "gaudi_lazy"), ("sim", "sim")])
def test_a_gaudi_mode_starts_in_that_mode(convert, device, parent):
    modes = {mode: ["f.py::test_a"] for mode in ("lazy", "compile")}
    devices = convert("hpu", {"gaudi3": modes}, "--device", device).devices
    assert devices[f"gaudi3_lazy_{device}"]["env"] == {"PT_HPU_LAZY_MODE": "1"}
    assert devices[f"gaudi3_lazy_{device}"]["extends"] == parent
    assert devices[f"gaudi3_compile_{device}"]["env"] == {"PT_HPU_LAZY_MODE": "0"}


def test_two_spellings_of_a_chip_are_one_profile(convert):
    chips = {"a": "910-B", "b": "910_b"}
    entries = {f"test_{name} (__main__.T)": ["", [chip]] for name, chip in chips.items()}
    cases = ["f/T/test_a", "f/T/test_b"]
    assert convert("npu", entries).selects("910_b_npu", *cases) == cases
    modes = {"Gaudi2": {"all": ["f.py::T::test_a"]}, "gaudi2": {"lazy": ["f.py::T::test_b"]}}
    assert convert("hpu", modes).selects("gaudi2_lazy_hpu", *cases) == cases


XPU = """\
open("executed", "w")
skip_dict = {
    "test_whole_xpu.py": None,
    f"{ROOT}/nn/test_pool_xpu.py": (
        # wrong rounding, https://example.com/7.
        "test_avg_xpu",
        "test_max_xpu_float16",

        "_jit_",
        "test_sum_xpu_int",
        NAMES[0],
    ),
}
skip_dict["test_late.py"] = ("test_x",)
"""


@pytest.mark.parametrize(
    ("form", "template"),
    [
        ("npu", '{"NAME (__main__.TXPU)": ["", []]}'),
        ("xpu", "skip_dict = {'f.py': ('NAME',)}"),
        ("xla", "DISABLED_TORCH_TESTS_ANY = {'TXPU': {'NAME$'}}"),
    ],
)
@pytest.mark.parametrize(
    ("name", "case"),
    [("test_a_xpu_bool", "f/T/test_a_bool"), ("test_a_bool_xpu", "f/T/test_a_bool_device")],
)
def test_a_dtype_before_the_device_is_not_one_after_it(convert, form, template, name, case):
    imported = convert(form, template.replace("NAME", name), "--device-type", "xpu")
    assert imported.selects(form, "f/T/test_a_bool", "f/T/test_a_bool_device") == [case]


def test_a_name_without_the_device_takes_in_only_tests_with_a_dtype(convert):
    imported = convert("npu", {"test_a_cpu (__main__.TPRIVATEUSE1)": ["", []]})
    cases = ["f/T/test_a_cpu_int8", "f/T/test_a_cpu", "f/T/test_a"]
    assert imported.selects("npu", *cases) == cases[:1]


def test_a_class_may_have_a_dot_in_its_name(convert):
    names = ("test_a (__main__.T_kind_Kind.ONE)", "test_b_cpu (__main__.T_kind_Kind.ONECPU)")
    imported = convert("npu", {name: ["", []] for name in names})
    assert "entries converted: 1, not converted: 1" in imported.report
    cases = ["f/T_kind_Kind.ONE/test_a", "f/U_kind_Kind.ONE/test_a", "f/ONE/test_a"]
    assert imported.selects("npu", *cases) == cases[:1]


def test_xpu_is_read_and_never_run(convert, tmp_path):
    imported = convert("xpu", XPU)
    named = ["test_avg", "test_avg_int8", "test_max_float16", "test_a_jit_b", "test_sum_int64"]
    others = ["test_avg_pool", "test_max_float32", "test_sum_uint8", "test_sum_interval"]
    cases = [f"test_pool/T/{name}" for name in named + others]
    assert imported.selects("xpu", *cases, "test_whole/T/test_avg") == cases[: len(named)]
    assert imported.rule("xpu", cases[2])["link"] == "https://example.com/7"
    assert imported.rule("xpu", cases[3])["reason"] == "listed in list"
    assert "line 11: NAMES[0]" in imported.report
    assert "line 14: skip_dict" in imported.report
    assert not (tmp_path / "executed").exists()


def test_xpu_takes_joined_paths_and_rare_dtypes_and_reports_files_of_one_name(convert):
    rows = "ROOT + '/test_ops.py': ('test_a_xpu',), 'functorch/test_ops_xpu.py': None"
    imported = convert("xpu", f"skip_dict = {{{rows}}}")
    cases = [f"test_ops/T/test_a_{dtype}" for dtype in ("uint16", "float8_e5m2")]
    assert imported.selects("xpu", *cases) == cases
    assert "between /test_ops.py and functorch/test_ops_xpu.py" in imported.report
    assert "entries converted: 1, not converted: 1" in imported.report


def test_xla_reports_the_settings_that_it_leaves(convert):
    settings = "TEST_PRECIIONS = {'test_pow': 0.1}\nclass Base:\n  unsupported_dtypes = {half}\n"
    imported = convert("xla", settings + "DISABLED_TESTS = {'TXLA': {'test_a'}}")
    assert "not converted (1): a precision" in imported.report
    assert "not converted (1): dtypes that the device lacks" in imported.report


XLA = """\
DISABLED_TORCH_TESTS_ANY = {
    'TestTorchXLA': {
        'test_clamp',  # slow
        'test_diff_xla_bool',
        'test_sign_xla.*bfloat16.*',
        'test_(a|b)',
    },
}
DISABLED_TORCH_TESTS_TPU_ONLY = {'TestTorchXLA': {'test_pow_-2_xla'}}
DISABLED_TORCH_TESTS = {'TPU': prepare(DISABLED_TORCH_TESTS_TPU_ONLY)}
"""


def test_xla(convert):
    imported = convert("xla", XLA)
    assert imported.rule("xla", "f/TestTorch/test_clamp_int8", "test_clamp")["reason"] == "slow"
    assert not imported.rule("xla", "f/TestTorch/test_clamp_nan", "test_clamp_nan")
    names = ["diff_bool", "sign_int8_bfloat16", "pow_-2", "diff_int8", "sign_bit_bfloat16"]
    cases = [f"f/TestTorch/test_{name}" for name in names]
    assert imported.selects("xla", *cases) == cases[:2]
    assert imported.selects("tpu_xla", *cases) == cases[:3]
    assert "entries converted: 4, not converted: 1" in imported.report


SPYRE = """\
test_suite_config:
  files:
    - path: ${TORCH_ROOT}/test/test_views.py
      unlisted_test_mode: skip
      tests:
        - names: [T::test_view]
          edits: {dtypes: {exclude: [{name: int64}]}, functions: {}}
        - {names: [T::test_view_as, "T::test_t_.*"], mode: xfail}
        - {names: [T::test_flat], mode: xfail_strict}
  global:
    supported_dtypes: [{name: float16, precision: {atol: 1e-3}}, {name: int64}]
    supported_ops: [{name: gcd, force_xfail: true}]
"""


def test_spyre(convert):
    imported = convert("spyre", SPYRE)
    modes = {
        "test_view": ("run", None),
        "test_view_as": ("xfail", False),
        "test_t_inplace": ("xfail", False),
        "test_flat": ("xfail", True),
        "test_view_other": ("skip", None),
    }
    for function, mode in modes.items():
        rule = imported.rule("spyre", f"test_views/T/{function}_float16", function)
        assert (rule["expect"], rule.get("strict")) == mode
    rules = {rule["reason"].split(" in ")[0]: rule for rule in imported.devices["spyre"]["rules"]}
    assert rules["dtype not supported"]["dtypes"][-2:] == ["-float16", "-int64"]
    assert (rules["excluded"]["dtypes"], rules["excluded"]["tests"]) == (["int64"], "test_view")
    assert (rules["force_xfail"]["ops"], rules["force_xfail"]["tests"]) == (["gcd"], "test_view")
    assert rules["precision"]["tolerance"] == {"atol": 1e-3}
    assert "supported_ops" in imported.report
    assert "edits: functions" in imported.report


UPSTREAM = """\
import torch
from torch.testing._internal.common_device_type import dtypes, instantiate_device_type_tests
from torch.testing._internal.common_utils import TestCase

class TestViews(TestCase):
    @dtypes(torch.int8, torch.float32)
    def test_view(self, device, dtype):
        self.assertEqual(torch.ones(2, device=device, dtype=dtype).sum().item(), 2)

    @dtypes(torch.int8, torch.float32)
    def test_view_as(self, device, dtype):
        self.assertEqual(torch.ones(2, device=device, dtype=dtype).sum().item(), 2)

instantiate_device_type_tests(TestViews, globals())
"""


def test_imported_rules_drive_pytest_and_are_checked_against_its_run(
    convert, devgauge, run_program, read_results, write_file, tmp_path
):
    write_file("test_views.py", UPSTREAM)
    convert("xla", "DISABLED_ANY = {'TestViewsXLA': {'test_view'}}", "--device", "cpu")
    command = (sys.executable, "-m", "pytest", "test_views.py")
    options = {"cwd": tmp_path, "env": {"DEVGAUGE_REGISTRY": "rules.yaml"}}
    run_program(*command, "--device", "cpu", "--devgauge-out", "out", **options)
    assert read_results(tmp_path / "out").statuses == {
        f"upstream/test_views/TestViews/{test}_{dtype}": status
        for test, status in (("test_view", "skip"), ("test_view_as", "pass"))
        for dtype in ("int8", "float32")
    }
    devgauge("check", "--against", "out", **options)

    names = ("test_view_as_npu_int8", "test_view_as_npu_float32")
    entries = {f"{name} (__main__.TestViewsNPU)": ["", []] for name in names}
    entries["test_gone (__main__.TestGone)"] = ["removed upstream", []]
    folded = convert("npu", entries, "--device", "cpu", "--against", "out").devices["cpu"]
    assert folded["rules"][0]["match"] == "upstream/*/TestViews/test_view_as_*"
    findings = devgauge("check", "--against", "out", expect=2, **options).stderr
    assert "test_view_as_*' is no longer needed: 2 of its 2" in findings
    assert "test_gone' matches no case of the run" in findings


def test_folding_keeps_the_selected_set():
    from devgauge._import.folding import Folder

    chance = random.Random(1)
    folded_some = False
    for _ in range(200):
        known = {
            f"upstream/{chance.choice('fg')}/{chance.choice(['A', 'AB'])}/test_"
            + "_".join(chance.choices(["a", "ab", "b"], k=chance.randint(1, 3)))
            for _ in range(12)
        }
        listed = [case for case in sorted(known) if chance.random() < 0.8]
        if chance.random() < 0.5:
            listed = sorted({re.sub("/[fg]/", "/*/", case) for case in listed})
        folded = Folder(known).fold(listed)
        folded_some |= len(folded) < len(listed)
        for case in known:
            assert any(matches(p, case) for p in folded) == any(matches(p, case) for p in listed)
    assert folded_some


@pytest.mark.parametrize(
    ("form", "contents", "message"),
    [
        ("npu", '{"a": ["", []],\n}', "not JSON"),
        ("npu", '{"gaudi2": {"all": []}}', "is --from right?"),
        ("hpu", '{"a (b.C)": ["", []]}', "is --from right?"),
        ("npu", "[" * 100_000, "nested more deeply"),
        ("xpu", "skip_dict = {\n'a': (,)}", "list:2: not Python"),
        ("xla", "x = 1", "is --from right?"),
        ("spyre", SPYRE.replace("xfail_strict", "strict"), "unknown mode 'strict'"),
        ("spyre", SPYRE.replace("float16", "flaot16"), "list: its rules would not load: unknown"),
        ("spyre", SPYRE.replace("1e-3", "-1"), "list: its rules would not load"),
        ("spyre", SPYRE.replace("1e-3", "1e3"), "list: its rules would not load: an"),
        ("npu", '{"test_a (b.C)": ["\\u0000", []]}', "list: its rules would not load"),
        ("spyer", "", "did you mean 'spyre'?"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_list_is_refused(devgauge, write_file, form, contents, message):
    write_file("list", contents)
    kept = write_file("rules.yaml", "mine")
    assert message in devgauge("import", "--from", form, "list", "-o", kept, expect=2).stderr
    assert kept.read_text() == "mine"


def test_a_wide_tolerance_in_a_list_is_warned_of(convert):
    assert "of 0.2 is past 1%" in convert("spyre", SPYRE.replace("1e-3", "0.2")).report
    assert "warning" not in convert("spyre", SPYRE).report


def test_reasons_are_written_as_text(devgauge, write_file):
    write_file("list", json.dumps({"test_a (b.C)": ["精度 é \x7f\ufffe", []]}))
    written = devgauge("import", "--from", "npu", "list", env={"PYTHONIOENCODING": "ascii"}).stdout
    assert '"精度 é \\U0000007f\\U0000fffe"' in written


def test_the_output_may_already_be_named_as_a_layer(devgauge, write_file):
    write_file("list", json.dumps({"test_a (b.C)": ["", []]}))
    layer = {"DEVGAUGE_REGISTRY": "rules.yaml"}
    devgauge("import", "--from", "npu", "list", "-o", "rules.yaml", env=layer)
    devgauge("check", env=layer)


def test_a_damaged_list_converts_or_is_refused(write_file):
    from devgauge._import import json_lists, python_lists, spyre, writing
    from devgauge._import.conversion import BadListError, Conversion
    from devgauge._import.reading import yaml_value

    chance = random.Random(2)
    samples = {python_lists.read_xpu: XPU, python_lists.read_xla: XLA, spyre.read_spyre: SPYRE}
    disabled = json.dumps({"test_a_xpu_int8 (__main__.TestOpsXPU)": ["why", ["A2", "linux"]]})
    samples |= {json_lists.read_npu: disabled, json_lists.read_pytorch: disabled}
    samples[json_lists.read_hpu] = json.dumps({"g2": {"all": ["a.py::T::test_x[1]"], "lazy": []}})
    for read, sample in list(samples.items()) * 100:
        tokens = re.findall(r"\w+|.", sample, re.S)
        tokens[chance.randrange(len(tokens))] = chance.choice([*tokens, "", "1", "[]", "*", "\\"])
        conversion = Conversion(write_file("list", "".join(tokens)), "acme", "xpu")
        try:
            read(conversion)
        except BadListError as error:
            assert str(conversion.path) in str(error)
            continue
        written = write_file("rules.yaml", writing.registry_text(conversion))
        assert "acme" in yaml_value(written)["devices"]
