"""`doctor`, on vendor packages that are really broken."""

import base64
import hashlib
import json
import os

import pytest


@pytest.fixture
def shared_library(run_program, write_file, tmp_path):
    def build(name, source, *flags):
        run_program(
            "cc", "-shared", "-fPIC", write_file("s.c", source), "-o", tmp_path / name, *flags
        )
        return tmp_path / name

    return build


@pytest.fixture
def doctor(devgauge, tmp_path):
    def run(*words, expect, **env):
        path = f"{tmp_path}:{os.environ['PYTHONPATH']}"
        return devgauge("doctor", *words, env={"PYTHONPATH": path, **env}, expect=expect).stdout

    return run


def test_a_module_built_for_another_torch(doctor, shared_library, write_file):
    shared_library("torch_acme.so", "extern int _ZN3c104GoneE; int *use = &_ZN3c104GoneE;")
    about = "Name: torch-acme\nVersion: 1\nRequires-Dist: torch==2.1.0\n"
    write_file("torch_acme-1.dist-info/METADATA", about)
    write_file("torch_acme-1.dist-info/top_level.txt", "torch_acme\n")
    report = doctor("--import", "torch_acme", expect=3)
    assert "torch-acme is built for torch==2.1.0" in report
    assert "fix: it was built for another torch" in report


def test_an_unresolved_library_and_no_compiler(doctor, shared_library, tmp_path):
    driver = shared_library("libacmedrv.so", "int driver;")
    shared_library(
        "torch_acme.so", "extern int driver; int *use = &driver;", "-L", tmp_path, "-lacmedrv"
    )
    driver.unlink()
    report = doctor("--import", "torch_acme", expect=3, CXX="nope", DEVGAUGE_CACHE=tmp_path / "new")
    assert "fix: install libacmedrv.so" in report
    assert "problem  CXX names nope" in report


def record(write_file, name, file, text):
    digest = base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).decode().rstrip("=")
    write_file(f"{name}-1.dist-info/METADATA", f"Name: {name}\nVersion: 1\n")
    write_file(f"{name}-1.dist-info/RECORD", f"{file},sha256={digest},{len(text)}\n")


def test_warnings_do_not_fail_it(doctor, shared_library, write_file):
    runtimes = [str(shared_library(name, "int x;")) for name in ("libiomp5.so", "libgomp-1a.so.1")]
    source = f"import ctypes\nfor path in {runtimes}: ctypes.CDLL(path)\n"
    file = write_file("torch_acme/__init__.py", source)
    record(write_file, "torch_acme", "torch_acme/__init__.py", "# as it was released\n")
    record(write_file, "bundle", "torch_acme/__init__.py", file.read_text())
    switches = {"PYTORCH_ENABLE_MPS_FALLBACK": "1", "PYTORCH_ENABLE_XPU_FALLBACK": "0"}
    report = doctor("--import", "torch_acme", expect=0, **switches)
    assert f"{runtimes[0]}" in report
    assert "OpenMP runtimes are loaded" in report
    assert "fix: set PYTORCH_ENABLE_MPS_FALLBACK=0" in report
    assert "XPU" not in report
    assert "bundle 1 has put its own torch_acme over torch_acme 1" in report


def test_no_visible_device(doctor):
    assert "fix: SIM_VISIBLE_DEVICES is ''" in doctor(
        "--device", "sim", expect=3, SIM_VISIBLE_DEVICES=""
    )


# Like torchax, it names a device on import and serves it only after a call.
SWITCHED_ON_BY_A_CALL = """
import os, sys, torch

torch.utils.rename_privateuse1_backend("acme")
torch._register_device_module("acme", sys.modules[__name__])

def verbose():
    raise ValueError("bad option\\n" + "a line of advice\\n" * 100)

def locked_out():
    raise PermissionError("cannot open /dev/acme0")

def crash():
    os.abort()
"""


@pytest.mark.parametrize(
    ("keys", "cause", "fix"),
    [
        ({}, "Could not run 'aten::empty.memory_format'", "`setup: module:callable`"),
        ({"device_type": "acne"}, "device string: acne", "check the profile's `device_type`"),
        (
            {"setup": "torch_acme:enabel"},
            "no attribute 'enabel'",
            "check that the profile's `setup`",
        ),
        ({"setup": "torch_acme:verbose"}, "bad option", "call torch_acme:verbose by hand"),
        ({"setup": "torch_acme:crash"}, "does not start: start-up crashed", "by hand"),
        ({"setup": "torch_acme:locked_out"}, "/dev/acme0", "check the driver"),
        ({"device_type": "mps", "import": []}, "is absent", "torch was built without 'mps'"),
    ],
)
def test_a_failed_start_is_brief_and_blamed_on_its_evidence(doctor, write_file, keys, cause, fix):
    write_file("torch_acme.py", SWITCHED_ON_BY_A_CALL)
    profile = {"device_type": "acme", "import": ["torch_acme"], **keys}
    registry = write_file("p.yaml", json.dumps({"version": 1, "devices": {"acme": profile}}))
    report = doctor("--device", "acme", "--registry", registry, expect=3)
    problem, advice = report[report.index("problem  acme") :].splitlines()[:2]
    assert cause in problem
    assert len(problem) < 500
    assert fix in advice
    assert ("driver" in advice) == ("driver" in fix)
