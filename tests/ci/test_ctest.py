"""What decides a CTest test, in a project that uses the build tree's devgauge_add_tests()."""

import pytest

STARTS_COLD = True

PROFILES = """
devices:
  acme:
    extends: sim
    gate: {min_coverage: 95}
    rules: [{ops: [sin], expect: skip, reason: not written}]
"""
SMALL = "--depth smoke --dtype float32 --jobs 1"


@pytest.fixture
def ctest(run_program, build_folder, write_file):
    def run(arguments, expect=0, env=None, ctests_limit=1500, more=()):
        write_file("acme.yaml", PROFILES)
        folder = write_file(
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.21)\nproject(p NONE)\n"
            f"set(DART_TESTING_TIMEOUT {ctests_limit} CACHE STRING seconds)\ninclude(CTest)\n"
            f'set(DEVGAUGE_PYTHON "{build_folder}/bin/devgauge-python")\n'
            f'include("{build_folder}/python/devgauge/share/cmake/AddTests.cmake")\n'
            f"devgauge_add_tests(mine REGISTRY acme.yaml DEVICES acme {arguments})\n",
        ).parent
        run_program("cmake", "-S", folder, "-B", folder / "build")
        words = ("ctest", "--test-dir", folder / "build", "--no-tests=error", "--verbose")
        return run_program(*words, *more, expect=expect, env=env).stdout

    return run


def test_ctests_own_limit_does_not_end_a_run(ctest, write_file):
    write_file(
        "test_slow.py",
        "import time, torch\n\n"
        "def test_slow(device):\n    time.sleep(1)\n    torch.ones(1, device=device)\n",
    )
    assert "gate met" in ctest("PYTEST test_slow.py", ctests_limit=1)


def test_the_projects_own_limit_does(ctest):
    assert "***Timeout" in ctest("TIMEOUT 0.01", expect=8)


def test_levels_are_labels(ctest):
    chosen = ("--show-only", "-L", "level=")
    listed = ctest("", more=chosen)
    assert "Total Tests: 3" in listed
    assert "Labels: device=acme level=inference" in listed
    assert "Total Tests: 0" in ctest(f"ARGS {SMALL}", more=chosen)
    output = ctest("LEVELS bringup ARGS --op add --jobs 1")
    assert "--level bringup" in output
    assert "0 tests failed out of 1" in output


def test_a_run_below_the_profiles_minimum_fails(ctest):
    output = ctest(f"ARGS --op exp,sin {SMALL}", expect=8)
    assert "below the minimum of 95%" in output


def test_a_baselines_failures_are_still_allowed(ctest, write_file):
    case = "core/exp/float32/dense"
    baseline = write_file("known", f"@baseline 1\n{case} fail\n")
    arguments = f'ARGS --case {case} {SMALL} --baseline "{baseline}"'
    assert "1 fail" in ctest(arguments, env={"SIM_FAULTS": "wrong_value:exp"})
