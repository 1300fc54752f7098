"""`doctor`, on vendor packages that are really broken."""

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


def test_warnings_do_not_fail_it(doctor, shared_library, write_file):
    runtimes = [str(shared_library(name, "int x;")) for name in ("libiomp5.so", "libgomp-1a.so.1")]
    write_file("torch_acme.py", f"import ctypes\nfor path in {runtimes}: ctypes.CDLL(path)\n")
    switches = {"PYTORCH_ENABLE_MPS_FALLBACK": "1", "PYTORCH_ENABLE_XPU_FALLBACK": "0"}
    report = doctor("--import", "torch_acme", expect=0, **switches)
    assert f"{runtimes[0]}" in report
    assert "OpenMP runtimes are loaded" in report
    assert "fix: set PYTORCH_ENABLE_MPS_FALLBACK=0" in report
    assert "XPU" not in report


def test_no_visible_device(doctor):
    assert "fix: SIM_VISIBLE_DEVICES is ''" in doctor(
        "--device", "sim", expect=3, SIM_VISIBLE_DEVICES=""
    )
