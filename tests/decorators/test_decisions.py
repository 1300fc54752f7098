"""Statuses of real runs, where a kernel or a profile could turn a case green by accident."""

import json
import os
import re

import pytest

KERNELS = """
import warnings, torch, devgauge.sim
warnings.simplefilter("ignore")
LIBRARY = torch.library.Library("aten", "IMPL")
class Unwritten(NotImplementedError): pass

def always(op, error):
    def kernel(*arguments, **keywords):
        raise error
    LIBRARY.impl(op, kernel, "PrivateUse1")

always("mm", RuntimeError("mm is not yet supported on HPU."))
always("bmm", Unwritten("ask again next year"))
always("dot", RuntimeError("status 7: no such recipe"))
always("mv", RuntimeError("launch failed"))
LIBRARY.impl("vdot", lambda a, b: torch.vdot(a.cpu(), b.cpu()).to(a.device), "PrivateUse1")

calls = []
def count():
    if len(calls) > 1:
        raise OSError("the counter is gone")
    return 0
def sinh(x):
    calls.append(x.shape)
    return torch.sinh(x, out=torch.empty_like(x))
LIBRARY.impl("sinh", sinh, "PrivateUse1")
"""


@pytest.fixture
def young(write_file, tmp_path):
    """The options and environment for sim with those kernels, and these profile keys."""

    def make(**keys):
        write_file("young.py", KERNELS)
        profile = {"extends": "sim", "import": ["young"], **keys}
        registry = write_file("young.yaml", json.dumps({"devices": {"young": profile}}))
        return registry, {"PYTHONPATH": f"{tmp_path}:{os.environ['PYTHONPATH']}"}

    return make


def test_a_refusal_passes_only_where_the_plain_call_works(young, run_device):
    wanted = {"mm": "missing", "bmm": "missing", "mv": "fail", "vdot": "fallback", "addmm": "pass"}
    registry, env = young()
    cases = [
        f"--case=core/{op}/float32/{kind}"
        for op in wanted
        for kind in ("self=float64", "error=*", "dense")
    ]
    results = run_device("young", "--registry", registry, "--jobs=1", *cases, env=env, expect=1)
    for op, status in wanted.items():
        seen = [record["status"] for record in results.records.values() if record["op"] == op]
        assert set(seen) - {"skip"} == {status}, op
        assert seen.count(status) > 1, op


def test_a_profile_names_its_own_messages_for_a_missing_kernel(young, run_device):
    registry, env = young(missing_messages=["status ?: no such"])
    cases = ("--case=core/dot/float32/dense", "--case=core/mm/float32/dense")
    results = run_device("young", "--registry", registry, *cases, env=env, expect=1)
    assert list(results.statuses.values()) == ["missing", "missing"]


def test_assert_raises_does_not_pass_on_a_missing_kernel(
    young, run_program, read_results, write_file, tmp_path
):
    registry, env = young()
    write_file(
        "test_errors.py",
        """
import pytest, torch
def mistake(device, op, rank, kind=RuntimeError):
    x = torch.ones((2, 3, 4)[:rank], device=device)
    with pytest.raises(kind):
        getattr(torch, op)(x, x)
def test_by_text(device): mistake(device, "mm", 2)
def test_by_type(device): mistake(device, "bmm", 3)
def test_asked_for(device): mistake(device, "bmm", 3, NotImplementedError)
def test_uncaught(device): mistake(device, "bmm", 3, KeyError)
""",
    )
    options = ("--device=young", f"--devgauge-registry={registry}", "--devgauge-out=out")
    run_program(
        os.environ["DEVGAUGE_PYTHON"], "-m", "pytest", *options, cwd=tmp_path, env=env, expect=1
    )
    statuses = {
        case.rpartition("test_")[2]: s
        for case, s in read_results(tmp_path / "out").statuses.items()
    }
    assert statuses == {
        "by_text": "missing",
        "by_type": "missing",
        "asked_for": "pass",
        "uncaught": "missing",
    }


def test_an_error_in_a_later_call_of_a_history_is_no_pass(young, run_device):
    registry, env = young(fallback_counter="young:count")
    case = "core/sinh/float32/history"
    results = run_device("young", "--registry", registry, "--case", case, env=env, expect=4)
    assert results.statuses == {case: "error"}


def test_a_history_leaves_out_scalars_that_the_op_does_not_admit(run_device):
    case = "core/multi_margin_loss/float32/history"  # p is 1 or 2
    assert run_device("sim", "--case", case).records[case]["checks"] == 4


@pytest.mark.parametrize(
    ("keys", "needed"),
    [
        (
            {"rules": [{"match": "*", "tolerance": {"rtol": 0.009, "atol": 0.009}, "reason": "r"}]},
            "rule",
        ),
        ({"precision": {"narrowed": {"float32": "float16"}}}, "precision"),
    ],
)
def test_a_pass_says_what_it_needed(keys, needed, run_device, write_file):
    registry = write_file("r.yaml", json.dumps({"devices": {"sim": keys}}))
    cases = (
        "core/gelu/float32/dense",
        "core/exp/float32/dense",
        "modules/nn.GELU/float32/*",
        "modules/nn.LayerNorm/float32/*",
    )
    words = (
        "--registry",
        registry,
        "--depth=smoke",
        "--jobs=1",
        *(f"--case={case}" for case in cases),
    )
    results = run_device("sim", *words, env={"SIM_FAULTS": "tf32:gelu"})
    said = {(record["op"], json.dumps(record.get("needed"))) for record in results.having("pass")}
    assert {op for op, what in said if needed in what} == {"gelu", "nn.GELU"}
    assert {op for op, what in said if what == "null"} == {"exp", "nn.LayerNorm"}


def test_only_one_file_gives_a_record_its_status(source_folder):
    """Readers of stored results aside. Python has no status to give: it names facts."""
    folders = ("model", "decorators", "harness", "suites", "tools", "cli", "bridge", "opinfo")
    files = [path for folder in folders for path in (source_folder / folder).rglob("*.c")]
    found = {
        path.name
        for path in files
        if re.search(r"(record|outcome)\w*(->|\.)(status|verdict) = ", path.read_text())
    }
    assert found == {"decide.c"}
    scripts = [*(source_folder / "python").rglob("*.py"), *(source_folder / "suites").rglob("*.py")]
    assert not [
        path for path in scripts if re.search(r'"status":|\["status"\] = ', path.read_text())
    ]
