"""The cache, on a stand-in torch and two tiny sources, with the real compiler."""

import ctypes
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

STARTS_COLD = True

SOURCES = {
    "a.cpp": '#define SHOWN [[gnu::visibility("default")]]\n'
    '#include "bridge/a.h"\nextern "C" SHOWN int a() { return A; }',
    "a.h": "#define A 1\n",
    "b.cpp": "#include <ATen/core/ivalue.h>\nint b() { return 2; }\n",
}
# Logs each file that it compiles. With HOLD set, it writes half a file and waits to be killed.
COMPILER = """#!/bin/sh
for word; do case $word in *.cpp) basename "$word" >>"$LOG";; esac; output=$word; done
[ -z "$HOLD" ] || { echo half >"$output"; echo held >"$HOLD"; exec sleep 600; }
exec c++ "$@"
"""


class Site:
    """A site-packages folder with a torch and a devgauge."""

    def __init__(self, root, write_file, package, library):
        self.root, self.write = root, write_file
        for path in package.glob("*.py"):
            self.write(f"site/devgauge/{path.name}", path.read_text())
        (root / "site/devgauge/lib").symlink_to(package / "lib")
        self.write("site/devgauge/_schemas.py", "import sys\nopen(sys.argv[1], 'w').write('{}')\n")
        for name, text in SOURCES.items():
            self.edit(name, text)
        self.write("site/torch/__init__.py", "raise AssertionError('torch was imported')\n")
        self.set_version("2.10.0+acme")
        self.write("site/torch/include/ATen/core/ivalue.h", "")
        self.write("site/torch/share/cmake/Torch/TorchConfig.cmake", "CXX_STANDARD 17\n")
        (root / "site/torch/lib").mkdir()
        for name in ("libc10.so", "libtorch_cpu.so"):
            shutil.copy(library, root / "site/torch/lib" / name)
        self.write("cxx", COMPILER).chmod(0o755)
        self.env = {
            "PATH": os.environ["PATH"],
            "PYTHONPATH": str(root / "site"),
            "DEVGAUGE_CACHE": str(root / "cache"),
            "CXX": str(root / "cxx"),
            "LOG": str(self.write("log", "")),
        }

    def edit(self, name, text):
        self.write(f"site/devgauge/share/bridge/{name}", text)

    def set_version(self, version):
        self.write("site/torch/version.py", f"__version__ = '{version}'\n")

    def start(self, *parts, **env):
        return subprocess.Popen(
            [sys.executable, "-S", "-m", "devgauge._cache", *parts],
            env={**self.env, **env},
            cwd=self.root,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def fill(self, *parts, **env):
        child = self.start(*parts, **env)
        out, errors = child.communicate()
        assert child.returncode == 0, errors
        return Path(out.strip())

    def refusal(self, **env):
        child = self.start(**env)
        out, errors = child.communicate()
        assert (child.returncode, out) == (3, "")
        assert "Traceback" not in errors
        return errors

    def compiled(self):
        """Since the last call."""
        names = sorted((self.root / "log").read_text().split())
        self.write("log", "")
        return names


@pytest.fixture(scope="module")
def empty_library(run_program, tmp_path_factory):
    """An archive under a shared library's name, so that what links to it loads alone."""
    path = tmp_path_factory.mktemp("library") / "empty"
    run_program("ar", "rc", path)
    return path


@pytest.fixture
def site(tmp_path, write_file, build_folder, empty_library):
    return Site(tmp_path, write_file, build_folder / "python" / "devgauge", empty_library)


def value_in(folder):
    return ctypes.CDLL(str(folder / "bridge.so")).a()


def test_an_edit_recompiles_only_what_it_reaches(site):
    first = site.fill()
    assert site.compiled() == ["a.cpp", "b.cpp"]
    assert (site.fill(), site.compiled()) == (first, [])
    site.edit("a.h", "#define A 7\n")
    second = site.fill()
    assert site.compiled() == ["a.cpp"]
    assert (value_in(first), value_in(second)) == (1, 7)


def test_each_torch_build_has_its_own_folder(site):
    folders = [site.fill("schemas")]
    site.set_version("2.16.0")
    folders.append(site.fill("schemas"))
    site.write("site/torch/lib/libtorch_cpu.so", "rebuilt under the same version")
    folders.append(site.fill("schemas"))
    assert len({folder.parent for folder in folders}) == 3
    assert site.compiled() == []


def test_concurrent_starts_compile_each_file_once(site):
    children = [site.start() for _ in range(4)]
    folders = {child.communicate()[0] for child in children}
    assert [child.returncode for child in children] == [0] * 4
    assert len(folders) == 1
    assert site.compiled() == ["a.cpp", "b.cpp"]


def test_compilers_take_turns_where_memory_holds_only_one(site):
    site.write("machine/proc/meminfo", "MemTotal: 64000000 kB\nMemAvailable: 6000000 kB\n")
    alone = 'mkdir busy || exit 1; sleep 0.2; c++ "$@"; rmdir busy'
    site.write("cxx", f"#!/bin/sh\n{alone}\n")
    assert value_in(site.fill(DEVGAUGE_TEST_ROOT=str(site.root / "machine"))) == 1


def test_a_killed_build_leaves_nothing_that_is_used(site):
    os.mkfifo(site.root / "held")
    child = site.start(HOLD=str(site.root / "held"))
    (site.root / "held").read_text()
    os.killpg(child.pid, signal.SIGKILL)
    child.communicate()
    assert value_in(site.fill()) == 1
    assert not list((site.root / "cache").rglob("*.partial"))


def test_a_moved_cache_needs_no_compiler_no_headers_and_no_writing(site):
    site.fill()
    moved = (site.root / "cache").rename(site.root / "elsewhere")
    shutil.rmtree(site.root / "site/torch/include")
    before = {path: path.lstat().st_mtime_ns for path in moved.rglob("*")}
    assert value_in(site.fill(DEVGAUGE_CACHE=str(moved), CXX="", PATH="")) == 1
    assert {path: path.lstat().st_mtime_ns for path in moved.rglob("*")} == before


def test_headers_are_found_where_conda_puts_them(site):
    torch, prefix = site.root / "site/torch", site.root / "prefix"
    (prefix / "lib").mkdir(parents=True)
    (torch / "include").rename(prefix / "include")
    (torch / "lib/libc10.so").rename(prefix / "lib/libc10.so")
    (torch / "lib/libc10.so").symlink_to(prefix / "lib/libc10.so")
    assert value_in(site.fill()) == 1


def test_what_is_missing_is_named(site):
    assert "there is no C++ compiler" in site.refusal(CXX="", PATH="")
    assert "CXX names nope" in site.refusal(CXX="nope")
    assert "cannot write" in site.refusal(DEVGAUGE_CACHE=str(site.root / "log" / "below"))
    site.edit("b.cpp", "int b() { return undeclared; }\n")
    assert "undeclared" in site.refusal()
    site.set_version("2.8.0")
    assert "undeclared" in site.refusal()
    site.set_version("2.7.1")
    assert "too old" in site.refusal()
    shutil.rmtree(site.root / "site/torch")
    assert "has no torch" in site.refusal()


def test_build_compiles_sim_only_on_request(site, run_program, build_folder):
    site.write("site/devgauge/_catalog.py", "import sys\nopen(sys.argv[1], 'w').write('{}')\n")
    site.write("site/devgauge/share/sim/sim.cpp", "int sim() { return 3; }\n")
    command = (build_folder / "python/devgauge/bin/devgauge", "build")
    run_program(*command, env=site.env)
    assert site.compiled() == ["a.cpp", "b.cpp"]
    run_program(*command, "--sim", env=site.env)
    assert site.compiled() == ["sim.cpp"]


def test_with_no_home_the_cache_is_not_a_folder_named_tilde(site):
    assert "set DEVGAUGE_CACHE" in site.refusal(DEVGAUGE_CACHE="", XDG_CACHE_HOME="~no-user")
    assert not list(site.root.glob("~*"))
