"""Fixtures for the end-to-end tests, which run a build tree: DEVGAUGE_BUILD, or build/debug."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from warm_python import serving

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("DEVGAUGE_BUILD", ROOT / "build" / "debug")).resolve()
COMMAND = BUILD / "bin" / "devgauge"

pytest_plugins = ["pytester"]


def pytest_configure():
    if not COMMAND.exists():
        raise pytest.UsageError(f"{COMMAND} is not built: run ci/test, or set DEVGAUGE_BUILD")
    packages = str(BUILD / "python")
    sys.path.insert(0, packages)
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [packages, os.getenv("PYTHONPATH")]))
    os.environ["PATH"] = os.pathsep.join([str(COMMAND.parent), os.environ["PATH"]])
    os.environ["DEVGAUGE_PYTHON"] = sys.executable
    for name in ("DEVGAUGE_REGISTRY", "DEVGAUGE_REQUIRE_DEVICE"):
        os.environ.pop(name, None)


@dataclass
class Results:
    """A run's output folder."""

    folder: Path
    summary: dict  # run.json
    records: dict  # the lines of results.jsonl, by id

    @property
    def statuses(self):
        return {case: record["status"] for case, record in self.records.items()}

    def having(self, status):
        return [record for record in self.records.values() if record["status"] == status]


@pytest.fixture(scope="session")
def warm_python():
    with serving() as python:
        yield python


@pytest.fixture(scope="module", autouse=True)
def warm_workers(request):
    """Saves each run the import of torch, unless the module tests how workers start or end."""
    with pytest.MonkeyPatch.context() as patch:
        if not getattr(request.module, "STARTS_COLD", False):
            patch.setenv("DEVGAUGE_PYTHON", request.getfixturevalue("warm_python"))
        yield


@pytest.fixture(scope="session")
def source_folder():
    return ROOT


@pytest.fixture(scope="session")
def build_folder():
    return BUILD


@pytest.fixture(scope="session")
def run_program():
    """Runs a program to its end, and checks its exit code unless `expect` is None."""

    def run(*words, expect=0, env=None, timeout=900, **options):
        done = subprocess.run(
            [str(word) for word in words],
            env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
            capture_output=True,
            text=True,
            errors="backslashreplace",
            timeout=timeout,
            check=False,
            **options,
        )
        assert expect in (None, done.returncode), (
            f"{done.args} exited {done.returncode}, not {expect}\n"
            f"{done.stdout[-4000:]}\n{done.stderr[-4000:]}"
        )
        return done

    return run


@pytest.fixture
def devgauge(run_program, tmp_path):
    """Runs the command in the test's own folder; takes the options of `run_program`."""
    return lambda *words, cwd=tmp_path, **options: run_program(COMMAND, *words, cwd=cwd, **options)


@pytest.fixture(scope="session")
def read_results():
    """Reads an output folder, and checks that no case is in it twice."""

    def read(folder):
        folder = Path(folder)
        lines = (folder / "results.jsonl").read_bytes().splitlines()
        records = {record["id"]: record for record in map(json.loads, lines)}
        assert len(records) == len(lines), "a case has more than one record"
        return Results(folder, json.loads((folder / "run.json").read_bytes()), records)

    return read


@pytest.fixture
def run_device(devgauge, read_results, tmp_path_factory):
    """`devgauge run --device NAME ...` into a new folder; returns its Results."""

    def run(device, *words, **options):
        out = tmp_path_factory.mktemp("out")
        devgauge("run", "--device", device, "--out", out, *words, **options)
        return read_results(out)

    return run


@pytest.fixture
def write_file(tmp_path):
    """Writes text to a file in the test's own folder; returns its path."""

    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    return write
