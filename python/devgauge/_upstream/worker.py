"""A worker for pytest's tests: a second pytest, which runs the jobs that the supervisor sends.

It is started as devgauge._worker is. harness/upstream/source.c is its other half.
"""

from __future__ import annotations

import gc
import os
import sys
import traceback
from collections.abc import Generator
from pathlib import Path
from typing import Any, NoReturn

import pytest

from devgauge import _device, _forks, _worker
from devgauge._upstream import (
    context,
    observer,
    selection,
    torch_classes,
    torch_decorators,
    torch_distributed,
    torch_infos,
)
from devgauge._upstream.cases import Reader
from devgauge._upstream.collection import Collection
from devgauge._upstream.context import Case
from devgauge._upstream.execution import Execution
from devgauge._upstream.library import Library, Stop
from devgauge._upstream.patching import when_imported
from devgauge._upstream.plan import Plan, Test, publish, published
from devgauge._upstream.redirect import changes
from devgauge._upstream.settings import Settings

_SCRATCH_VARIABLE = "DEVGAUGE_UPSTREAM_SCRATCH"  # for a worker's ranks
_COLLECT = "collect"  # the job that makes the plan
_CHANGES = (
    ("common_device_type", torch_classes.install),
    ("common_device_type", torch_decorators.install),
    ("opinfo.core", torch_infos.install_ops),
    ("common_modules", torch_infos.install_modules),
    ("common_optimizers", torch_infos.install_optimizers),
    ("common_distributed", torch_distributed.install),
)
# The user's own process does these. An option that is absent is left so.
_NOT_HERE: dict[str, object] = {
    "numprocesses": 0,
    "dist": "no",
    "distload": False,
    "tx": [],
    "xmlpath": None,
    "collectonly": False,
    "maxfail": 0,
    # Those of PyTorch's conftest.py. Here, the main module is not the test file.
    "xmlpath_reruns": None,
    "use_main_module": False,
}


class Server:
    def __init__(self, settings: Settings, request: _forks.Request) -> None:
        self.settings, self.request, self.stdout = settings, request, sys.stdout
        self.library = context.current().library
        self.collection = Collection(self._announce)
        self.execution = Execution()
        self.is_serving = self.is_collecting = False
        self.plan: Plan | None = None
        self.tests: dict[str, Test] = {}  # the plan's, by id
        self.loaded: set[str] = set()  # the files whose tests this worker holds

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None]:
        options = vars(config.option)
        options.update({name: value for name, value in _NOT_HERE.items() if name in options})
        if options.get("basetemp"):  # pytest empties it, so each worker needs its own
            os.makedirs(options["basetemp"], exist_ok=True)
            options["basetemp"] = os.path.join(options["basetemp"], context.current().scratch.name)
        yield

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        """The terminal's reporter has by now taken the stdout that goes nowhere."""
        if session.config.getoption("capture", "no") == "no":
            sys.stdout = self.stdout

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> bool | None:
        """Puts collection off until it is asked for."""
        return None if self.is_serving else True

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self.is_serving = True
        self.library.listen(lambda job: self._take(session, job))
        _worker.serve(self.request, {})
        return True

    def _take(self, session: pytest.Session, job: dict[str, Any]) -> bool:
        try:
            stop = self._attempt(session, job)
            if stop := context.current().fatal or stop:
                publish(self.settings.stop_file, stop)
                test = self.tests.get(job["id"])
                self._finish(Case(job["id"], test.op if test else ""), {"facts": ["run_stop"]})
        except BaseException:  # such as pytest.exit(), which cannot be raised through C
            traceback.print_exc()
            os._exit(1)
        return True

    def _attempt(self, session: pytest.Session, job: dict[str, Any]) -> Stop | None:
        try:
            if job["id"] == _COLLECT:
                self._collect(session)
            else:
                self._run(session, job)
        except pytest.UsageError as error:
            return Stop("; ".join(map(str, error.args)))
        except Stop as stop:
            return stop
        return None

    def _announce(self, file: str | None) -> None:
        if self.is_collecting:  # and not a plugin's own collection, in the middle of a test
            self.library.call("collecting", file=file)

    def _gather(self, session: pytest.Session) -> None:
        self.is_collecting = True
        self._announce(None)
        session.config.hook.pytest_collection(session=session)
        self.is_collecting = False
        gc.freeze()  # tests call gc.collect(), which would walk every collected item each time

    def _collect(self, session: pytest.Session) -> None:
        self.collection.deadly = published(self.settings.deadly_file) or {}
        self._gather(session)
        device = context.current().device
        facts = {
            "hardware": device.hardware,
            "torch_version": str(sys.modules["torch"].__version__),
            "vendor_versions": _device.vendor_versions(device.profile),
        }
        self.plan = plan = self.collection.plan(session, facts)
        plan.with_ranks = {item.nodeid for item in session.items if _starts_ranks(item)}
        publish(self.settings.plan_file, plan)
        self.loaded = {test.path for test in plan.tests}
        self._finish(Case(_COLLECT, ""), {"facts": ["test_decline"]})

    def _load(self, session: pytest.Session, path: str) -> None:
        """Any worker but the first collects only the files that it is asked for."""
        if path not in self.loaded:
            session.config.args = [path]
            self._gather(session)
            self.loaded.add(path)

    def _run(self, session: pytest.Session, job: dict[str, Any]) -> None:
        self.plan = plan = self.plan or published(self.settings.plan_file)
        self.tests = self.tests or {test.id: test for test in plan.tests}
        state, items, test = context.current(), self.collection.items, self.tests[job["id"]]
        if test.node in plan.uncollected:
            self._finish(Case(test.id, test.op), plan.uncollected[test.node])
            return
        self._load(session, test.path)
        if test.node not in items:
            reason = "a new worker did not collect it again"
            self._finish(Case(test.id, test.op), {"facts": ["harness_fail"], "reason": reason})
            return
        case = Reader(items[test.node]).case(test.id)
        state.decide(case)
        state.output, state.kernel_reports = self.request.output, []
        state.command = ["pytest", "--devgauge-device", self.settings.device]
        state.command += selection.rerun_words(session.config)
        state.command.append(selection.argument_for(test, self.settings.folder))
        self.library.call("started", case=case.as_json())
        following = self.tests.get(job["following"])
        seen = self.execution.run(
            items[test.node], items.get(following.node) if following else None
        )
        state.case = None
        shown = seen.pop("shown")
        if any(shown.values()) and not job["again"]:
            publish(self.settings.shown_file(test.id), shown)
        self._finish(case, seen)

    def _finish(self, case: Case, seen: dict[str, Any]) -> None:
        self.library.call("finished", case=case.as_json(), seen=seen)


def _starts_ranks(item: pytest.Item) -> bool:
    """MultiProcessTestCase and MultiProcContinuousTest do."""
    return any(
        base.__module__.endswith(".common_distributed") and base.__name__.startswith("MultiProc")
        for base in getattr(getattr(item, "cls", None), "__mro__", ())
    )


def _read_run(words: list[str]) -> tuple[_device.Profile, tuple[Settings, Library]]:
    settings: Settings = published(Path(words[0]))
    library = Library(settings.device, settings.layers)
    library.call("become_source")
    return library.profile, (settings, library)


def _enter(settings: Settings, library: Library, scratch: Path, *, opens: bool) -> None:
    """Starts the device, and makes PyTorch's testing modules ask the profile."""
    device = _device.start(library.profile, opens=opens)
    library.call("use_torch", version=str(sys.modules["torch"].__version__))
    context.start(context.Context(library, device, scratch, unlocks=bool(settings.unlock)))
    if context.current().redirect:
        changes.install()
    for name, change in _CHANGES:
        when_imported(f"torch.testing._internal.{name}", change)
    observer.notice_swallowed_errors()
    observer.tell_ranks_their_case()


def main(arguments: list[str]) -> NoReturn:
    _, (settings, library), request = _worker.become(arguments, _read_run, _device.load)
    scratch = Path(settings.scratch, f"worker-{request.slot}")
    os.environ[_SCRATCH_VARIABLE] = str(scratch)
    if settings.jobs > 1:
        os.environ["PYTEST_XDIST_WORKER"] = f"gw{request.slot}"
    os.chdir(settings.folder)
    with _worker.refusing(request):
        _enter(settings, library, scratch, opens=_worker.opens_device())
        if _worker.opens_device():
            observer.start_bridge()
    server = Server(settings, request)
    sys.stdout = open(os.devnull, "w")  # noqa: SIM115
    pytest.main(settings.arguments, plugins=[server, server.collection, server.execution])
    if fatal := context.current().fatal:  # from a conftest
        publish(settings.stop_file, fatal)
    _worker.leave()


if __name__ == "__main__":
    main(sys.argv[1:])
elif __name__ == "__mp_main__":
    # A rank, started by multiprocessing, imports the test file again and must find the same tests.
    _scratch = Path(os.environ[_SCRATCH_VARIABLE])
    _profile, _run = _read_run([str(_scratch.with_name("settings"))])
    _device.search_current_folder_last()
    _device.load(_profile)
    _enter(*_run, _scratch, opens=False)
