"""pytest's entry point. It is loaded by every pytest run, so it only declares options."""

from __future__ import annotations

import os
import sys
from collections.abc import Generator

import pytest

_OPTIONS = (
    ("device", "NAME", "store", "run on this profile's device; also spelt --device"),
    ("out", "DIR", "store", "write results.jsonl, run.json and junit.xml here"),
    ("registry", "PATH", "append", "a registry file or folder to layer over the shipped one"),
    ("shard", "I/N", "store", "run shard I of N, counting from 1"),
    ("baseline", "FILE", "store", "fail only on what is worse than this baseline"),
    ("timeout", "SECONDS", "store", "the limit for one test (default: 10 times the profile's)"),
    ("budget", "SECONDS", "store", "stop within this time; --devgauge-resume goes on"),
    ("memory", "GIB", "store", "replace a worker that has grown by this much (default: 2)"),
    ("label", "KEY=VALUE", "append", "record a label in run.json"),
    (
        "unlock",
        "FILE",
        "store",
        "also try the closed tests; write a layer that opens those that pass",
    ),
    ("resume", None, "store_true", "finish the run in --devgauge-out, keeping its results"),
)
_RUNS_NOTHING = ("collectonly", "help", "version", "markers", "showfixtures", "cacheshow")
_AUTOLOAD = "TORCH_DEVICE_BACKEND_AUTOLOAD"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("devgauge", "devgauge: run tests on a device profile")
    for name, placeholder, action, text in _OPTIONS:
        value = {"metavar": placeholder} if placeholder else {"default": None}
        group.addoption(f"--devgauge-{name}", action=action, help=text, **value)


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser, args: list[str]
) -> Generator[None]:
    """Adds --device only when it is used, and after the project has had its chance to define it."""
    known = vars(early_config.known_args_namespace)
    if known.get("devgauge_out") and not any(map(known.get, _RUNS_NOTHING)):
        from devgauge._upstream.library import supersede

        supersede(known["devgauge_out"])  # before a conftest or an option can end the run
    # A conftest.py that imports torch here must not load a backend, which may take the only card.
    may_be_ours = known.get("devgauge_device") or _names_a_device(args)
    holds_back = may_be_ours and _AUTOLOAD not in os.environ and "torch" not in sys.modules
    if holds_back:
        os.environ[_AUTOLOAD] = "0"
    yield
    if _names_a_device(args) and _names_a_device(parser.parse_known_and_unknown_args(args)[1]):
        parser.getgroup("devgauge").addoption(
            "--device", dest="devgauge_device", metavar="NAME", help="as --devgauge-device"
        )
    elif holds_back and not known.get("devgauge_device"):  # --device is the project's own
        del os.environ[_AUTOLOAD]
        if "torch" in sys.modules:
            sys.modules["torch"]._import_device_backends()


def _names_a_device(words: list[str]) -> bool:
    return any(str(word).partition("=")[0] == "--device" for word in words)


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    if any(config.getoption(f"devgauge_{name}") is not None for name, *_ in _OPTIONS):
        from devgauge._upstream.startup import configure

        configure(config)
