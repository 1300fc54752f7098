"""What pytest's options leave out of a run, and the options that a test's rerun needs."""

from __future__ import annotations

import os
from pathlib import Path

import pytest

from devgauge._upstream.plan import Test

# Each option's name in pytest's configuration, and its spelling.
_DESELECTING = {
    "keyword": "-k",
    "markexpr": "-m",
    "deselect": "--deselect",
    "ignore": "--ignore",
    "ignore_glob": "--ignore-glob",
    "lf": "--lf",
    "stepwise": "--sw",
    "hw_classification": "--hw-classification",  # PyTorch's own
}
_FOR_A_RERUN = {
    "devgauge_registry": "--devgauge-registry",
    "devgauge_timeout": "--devgauge-timeout",
    "devgauge_memory": "--devgauge-memory",
    "noconftest": "--noconftest",
    "confcutdir": "--confcutdir",
    "rootdir": "--rootdir",
    "importmode": "--import-mode",
    "inifilename": "-c",
    "override_ini": "-o",
    "plugins": "-p",
}


def _given(config: pytest.Config, options: dict[str, str]) -> list[list[str]]:
    found = []
    for name, flag in options.items():
        value = config.getoption(name, None) or []
        for each in value if isinstance(value, list) else [value]:
            found.append([flag] if each is True else [flag, str(each)])
    return found


def deselecting_words(config: pytest.Config) -> list[str]:
    """They may also come from PYTEST_ADDOPTS or an ini file."""
    return [word for option in _given(config, _DESELECTING) for word in option]


def rerun_words(config: pytest.Config) -> list[str]:
    """With "=", since pytest may take a path after an option that it does not know for a test."""
    words = []
    for option in _given(config, _FOR_A_RERUN):
        if option != ["--import-mode", "prepend"]:
            words += ["=".join(option)] if option[0].startswith("--") else option
    return words


def argument_for(test: Test, folder: str) -> str:
    """A node id starts at pytest's root folder, and an argument where pytest is started."""
    _, mark, inside = test.node.partition("::")
    return os.path.relpath(test.path, folder) + mark + inside


def ignored_files(path: Path, config: pytest.Config) -> list[Path]:
    """The test files that the arguments take in, and that are lost when `path` is ignored."""
    folders = (Path(os.path.abspath(config.invocation_params.dir / each)) for each in config.args)
    if not any(folder in path.parents for folder in folders):
        return []
    patterns = config.getini("python_files")
    if not path.is_dir():
        return [path] if any(map(path.match, patterns)) else []
    is_environment = any((path / name).exists() for name in ("pyvenv.cfg", "conda-meta"))
    if is_environment or any(map(path.match, config.getini("norecursedirs"))):
        return []
    return [file for pattern in patterns for file in path.rglob(pattern)]
