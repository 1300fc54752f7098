"""The wheel, installed outside the checkout, and a vendor's CMake project that uses it."""

import json
import os
import shutil
import site
import sys
import venv
import zipfile

import pytest

STARTS_COLD = True


@pytest.fixture(scope="module")
def wheel(run_program, source_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    pip = (sys.executable, "-m", "pip", "wheel", "--no-index", "--no-build-isolation")
    # Unoptimised only to save time.
    run_program(*pip, "--config-settings=cmake.build-type=None", "-w", folder, source_folder)
    (path,) = folder.iterdir()
    return path


@pytest.fixture(scope="module")
def prefix(run_program, wheel, tmp_path_factory):
    """A virtual environment that has the wheel, and borrows torch and pytest from this one."""
    folder = tmp_path_factory.mktemp("a prefix")
    venv.create(folder, symlinks=True)
    pip = (sys.executable, "-m", "pip", "--python", folder / "bin/python")
    run_program(*pip, "install", "--no-index", "--no-compile", wheel, env={"PYTHONPATH": ""})
    (packages,) = folder.glob("lib/python*/site-packages")
    borrowed = [*site.getsitepackages(), *filter(None, [site.ENABLE_USER_SITE and site.USER_SITE])]
    (packages / "borrowed.pth").write_text(
        "".join(f"import site; site.addsitedir({path!r})\n" for path in borrowed)
    )
    (packages / "torch_broken.py").write_text("raise RuntimeError('the firmware is too old')")
    return folder


@pytest.fixture(scope="module")
def as_user(run_program, prefix):
    """Runs a program with that environment active, and with no trace of the build tree."""
    active = {"PATH": f"{prefix}/bin:{os.environ['PATH']}", "PYTHONPATH": "", "DEVGAUGE_PYTHON": ""}

    def run(*words, env=(), **options):
        return run_program(*words, env={**active, **dict(env)}, cwd=prefix, **options)

    return run


@pytest.fixture(scope="module")
def project(as_user, source_folder, tmp_path_factory):
    home = tmp_path_factory.mktemp("acme project")
    folder = home / "build"
    shutil.copytree(source_folder / "tests/ci/vendor_project", home, dirs_exist_ok=True)
    as_user("cmake", "-S", home, "-B", folder)
    as_user("cmake", "--build", folder)
    return folder


@pytest.fixture
def ctest(as_user, project):
    words = ("ctest", "--test-dir", project, "--no-tests=error", "--output-on-failure")
    return lambda *more, **options: as_user(*words, *more, **options).stdout


def test_the_wheel_is_tied_to_no_python_and_no_torch(wheel):
    assert "-py3-none-linux_" in wheel.name
    with zipfile.ZipFile(wheel) as archive:
        (metadata,) = (name for name in archive.namelist() if name.endswith("/METADATA"))
        lines = archive.read(metadata).decode().splitlines()
    assert [line for line in lines if line.startswith("Requires-Dist")] == []


def test_the_wheel_carries_its_licence(wheel):
    with zipfile.ZipFile(wheel) as archive:
        (licence,) = (name for name in archive.namelist() if name.endswith("/licenses/LICENSE"))
        assert b"The devgauge authors" in archive.read(licence)


def test_the_wheel_holds_every_file_of_the_build_trees_package(wheel, build_folder):
    packages = build_folder / "python"
    linked = {str(path.relative_to(packages)) for path in packages.rglob("*") if path.is_symlink()}
    with zipfile.ZipFile(wheel) as archive:
        assert linked <= set(archive.namelist())
    assert "devgauge/share/registry/devices.yaml" in linked


@pytest.mark.parametrize("binary", ["bin/devgauge", "lib/libdevgauge.so"])
def test_libyaml_and_jansson_come_from_the_wheel(as_user, prefix, binary):
    (package,) = prefix.glob("lib/python*/site-packages/devgauge")
    lines = as_user("ldd", package / binary).stdout.splitlines()
    for name in ("yaml", "jansson"):
        assert all(str(package) in line for line in lines if f"lib{name}" in line)
        assert "Permission is hereby" in (package / f"share/licenses/{name}.txt").read_text()


def test_the_command_runs_and_the_import_is_light(as_user, prefix, wheel, read_results):
    as_user("devgauge", "run", "--device", "sim", "--depth", "smoke", "--op", "add", "--out", "out")
    assert read_results(prefix / "out").having("pass")
    script = "import sys, devgauge; print(devgauge.__version__, 'torch' in sys.modules)"
    assert as_user("python", "-c", script).stdout.split() == [wheel.name.split("-")[1], "False"]


def test_each_test_has_its_labels_and_the_lock_of_its_device_type(ctest):
    tests = json.loads(ctest("--show-only=json-v1", "-L", "device=acme"))["tests"]
    properties = {
        test["name"]: {entry["name"]: entry["value"] for entry in test["properties"]}
        for test in tests
    }
    assert {name: found["LABELS"] for name, found in properties.items()} == {
        "kernels/acme/elementwise": ["device=acme", "suite=elementwise"],
        "kernels/acme/upstream/upstream_style": ["device=acme", "suite=upstream"],
        "ops/acme/tables": ["device=acme", "suite=core"],
        "runtime/acme/runtime": ["device=acme", "suite=runtime"],
    }
    assert all(found["RESOURCE_LOCK"] == ["devgauge-sim"] for found in properties.values())


def test_a_vendors_c_tests_and_pytest_files_run_on_their_profile(ctest, project, read_results):
    assert "0 tests failed out of 2" in ctest("-R", "^kernels/acme/")
    written = read_results(project / "devgauge/kernels/acme/elementwise")
    assert written.statuses == {
        "elementwise/relu_matches_the_host/float16": "pass",
        "elementwise/relu_matches_the_host/float32": "pass",
    }
    assert written.summary["labels"] == {"note": '${HOME} "quoted" ]]'}
    upstream = read_results(project / "devgauge/kernels/acme/upstream/upstream_style")
    assert list(upstream.statuses.values()) == ["pass"]


def test_a_vendors_own_op_runs_by_its_table(ctest, project, read_results):
    assert "0 tests failed out of 1" in ctest("-L", "device=acme", "-L", "suite=core")
    results = read_results(project / "devgauge/ops/acme/tables")
    assert set(results.statuses.values()) == {"pass"}
    assert "core/acme::rms_norm/float32/backward" in results.statuses
    assert results.summary["ops_passing"] == 2


def test_an_absent_device_is_skipped_with_its_reason_unless_required(ctest):
    chosen = ("-L", "device=unplugged", "-L", "suite=elementwise")
    output = ctest(*chosen)
    assert "***Skipped" in output
    assert "Skipped, because unplugged is absent:" in output
    assert "torch_unplugged" in output
    output = ctest(*chosen, env={"DEVGAUGE_REQUIRE_DEVICE": 1}, expect=8)
    assert "***Failed" in output
    assert "Skipped" not in output


def test_a_package_that_is_installed_and_does_not_start_always_fails(ctest):
    output = ctest("-L", "device=broken", "-L", "suite=elementwise", expect=8)
    assert "the firmware is too old" in output


def test_each_test_of_a_check_program_is_a_case(ctest, project, read_results):
    ctest("-L", "suite=runtime", expect=8)
    results = read_results(project / "devgauge/runtime/acme/runtime")
    records = {case.removeprefix("runtime/Card."): r for case, r in results.records.items()}
    assert {case: record["status"] for case, record in records.items()} == {
        "dead.sees_its_device": "fail",
        "when_open.aborts": "pass",
        "when_open.checks_nothing": "error",
        "when_open.counts/i=1": "pass",
        "when_open.counts/i=2": "xfail",
        "when_open.crashes": "crash",
        "when_open.exits": "pass",
        "when_open.is_wrong": "fail",
        "when_open.never_returns": "skip",
        "when_open.sees_its_device": "pass",
    }
    assert records["when_open.sees_its_device"]["checks"] == 3
    assert "no firmware" in records["dead.sees_its_device"]["reason"]
    assert "opened == 1" in records["when_open.is_wrong"]["reason"]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("DEVICES sim", "start with a name"),
        ("mine DEVICE sim", "is not one of DEVICES"),
        ("mine REGISTRY nowhere.yaml", "nowhere.yaml does not exist"),
        ("mine TIMEOUT 2h", "TIMEOUT takes seconds"),
        ("mine DEVICES sym", "did you mean 'sim'"),
    ],
)
def test_a_wrong_call_is_an_error_and_not_an_empty_run(as_user, write_file, arguments, complaint):
    folder = write_file(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.21)\nproject(p NONE)\nenable_testing()\n"
        f"find_package(devgauge REQUIRED)\ndevgauge_add_tests({arguments})\n",
    ).parent
    script = 'cmake -S "$0" -B "$0/build" && ctest --test-dir "$0/build" -L device='
    done = as_user("sh", "-c", script, folder, expect=None)
    assert done.returncode != 0
    assert complaint in " ".join(done.stderr.split())


def test_our_own_build_has_tests_for_every_profile(run_program, devgauge, build_folder):
    listed = run_program("ctest", "--test-dir", build_folder, "-N", "-L", "suite=core").stdout
    names = devgauge("devices", "--names").stdout.split()
    assert "hpu" in names
    assert all(f" devgauge/{name}/core\n" in listed for name in names)
