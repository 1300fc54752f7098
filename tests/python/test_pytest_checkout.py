"""The plugin in a tree that is laid out, and started, as PyTorch's is."""

import sys

from plugin_runs import PYTEST

# As PyTorch's does, it imports torch, and takes the main module for the test file if told to.
CONFTEST = """
import sys, pytest, torch
def pytest_addoption(parser):
    parser.addoption("--use-main-module", action="store_true")
def pytest_pycollect_makemodule(module_path, parent):
    if parent.config.getoption("--use-main-module"):
        module = pytest.Module.from_parent(parent, path=module_path)
        module._getobj = lambda: sys.modules["__main__"]
        return module
"""
SCRIPT = """
import sys, pytest
def test_it(device):
    import torch
    torch.ones(2, device=device)
if __name__ == "__main__":
    sys.exit(pytest.main([*sys.argv, "--use-main-module"]))
"""


def install_backend(write_file):
    """It leaves the file `loaded` when torch loads it."""
    write_file("site/acme.py", "def load(): open('loaded', 'w')")
    write_file("site/acme-1.dist-info/METADATA", "Name: acme\nVersion: 1\n")
    points = write_file("site/acme-1.dist-info/entry_points.txt", "[torch.backends]\na = acme:load")
    return f"import sys; sys.path.append({str(points.parent.parent)!r})"


def test_a_file_runs_as_a_script_and_leaves_backends_to_the_worker(
    run_program, read_results, write_file, tmp_path
):
    write_file("version.txt", "1.13.0a0\n")
    write_file("test/run_test.py", "")
    write_file("test/conftest.py", install_backend(write_file) + CONFTEST)
    write_file("test/test_a.py", SCRIPT)
    words = ("test/test_a.py", "--device=sim", "--devgauge-out=out")
    done = run_program(sys.executable, *words, cwd=tmp_path)
    assert read_results(tmp_path / "out").statuses == {"upstream/test_a/test_it": "pass"}
    assert "version.txt: warning: these are the tests of PyTorch 1.13.0a0" in done.stdout
    assert not (tmp_path / "loaded").exists()


def test_a_project_with_its_own_device_option_still_gets_its_backends(
    run_program, write_file, tmp_path
):
    option = "\nimport torch\ndef pytest_addoption(parser): parser.addoption('--device')"
    write_file("conftest.py", install_backend(write_file) + option)
    write_file("test_a.py", "def test_it(): pass")
    run_program(*PYTEST, "--device=acme", cwd=tmp_path)
    assert (tmp_path / "loaded").exists()
