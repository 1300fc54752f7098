"""The worker's collection of tests, and the plan that it makes of them."""

from __future__ import annotations

import os
import unittest
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

import pytest

from devgauge._upstream import context, ids, selection, variants
from devgauge._upstream.cases import Reader
from devgauge._upstream.library import Stop, clean
from devgauge._upstream.plan import Plan, Test
from devgauge._upstream.redirect import importing


class Collection:
    def __init__(self, announce: Callable[[str], None]) -> None:
        self.announce = announce
        self.deadly: dict[str, str] = {}  # files that killed an earlier worker, and how
        self.items: dict[str, pytest.Item] = {}
        self.tests: dict[str, Test] = {}  # by node, deselected ones too
        self.uncollected: dict[str, dict[str, Any]] = {}
        self.ignored: set[Path] = set()

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        """Makes --lf deselect the other tests, which it would otherwise not even collect."""
        if shortcut := session.config.pluginmanager.get_plugin("lfplugin-collwrapper"):
            session.config.pluginmanager.unregister(shortcut)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_ignore_collect(
        self, collection_path: Path, config: pytest.Config
    ) -> Generator[None, Any]:
        if (yield).get_result():
            self.ignored.update(selection.ignored_files(collection_path, config))

    @pytest.fixture(scope="session")
    def device(self) -> str:
        """The device under test, as torch spells it: "acme:0"."""
        return context.current().device.name

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, obj: object) -> None:
        if isinstance(obj, type) and issubclass(obj, unittest.TestCase):
            variants.expand(obj, supplies_device=True)

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        chain = metafunc.definition.listchain()
        classes = [node.name for node in chain if isinstance(node, pytest.Class)]

        def id_for(dtype: Any) -> str:
            name = metafunc.definition.name + (f"[{variants.dtype_name(dtype)}]" if dtype else "")
            return ids.case_id(str(metafunc.definition.path), *classes, name)

        found = variants.of(metafunc.function, metafunc.cls, id_for, "dtype" in _unset(metafunc))
        if names := list(found[0]):
            metafunc.fixturenames += [name for name in names if name not in metafunc.fixturenames]
            rows = [tuple(values.values()) for values in found]
            labels = ["-".join(map(variants.dtype_name, row)) for row in rows]
            metafunc.parametrize(names, rows, ids=labels)

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Any:
        if not isinstance(collector, pytest.File):
            return None
        if cause := self.deadly.get(collector.nodeid):
            return pytest.CollectReport(collector.nodeid, "failed", cause, None)
        self.announce(collector.nodeid)
        if context.current().redirect:
            importing.cover(collector.path)
        return None

    @pytest.hookimpl(hookwrapper=True, specname="pytest_make_collect_report")
    def pytest_note_uncollected(self, collector: pytest.Collector) -> Generator[None, Any]:
        report = (yield).get_result()
        if report.passed:
            return
        classes = [node.name for node in collector.listchain() if isinstance(node, pytest.Class)]
        case_id = ids.case_id(str(collector.path), *classes, "collection")
        node = collector.nodeid
        self.tests[node] = Test(node, case_id, "collection", str(collector.path))
        if report.skipped:
            self.uncollected[node] = {
                "facts": ["test_decline"],
                "reason": clean(report.longrepr[2]),
            }
            return
        lines = clean(report.longreprtext).strip().splitlines()
        plain = lines[-1] if lines[0].startswith("Traceback") else lines[0]  # --tb=native
        cause = next((line[1:] for line in reversed(lines) if line.startswith("E ")), plain)
        message = f"cannot be collected: {cause.strip()}"
        self.uncollected[node] = {
            "facts": ["harness_fail"],
            "reason": message,
            "detail": "\n".join(lines),
        }

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        known = self.tests.get(item.nodeid)
        if known and known.path != str(item.path):  # as files outside the root folder can be
            raise pytest.UsageError(
                f"pytest gives tests of {known.path} and {item.path} the same id, "
                f"{item.nodeid}: give a --rootdir that holds both"
            )
        reader = Reader(item)
        self.items[item.nodeid] = item
        self.tests[item.nodeid] = Test(item.nodeid, clean(reader.id()), reader.op(), str(item.path))

    def plan(self, session: pytest.Session, facts: dict[str, Any]) -> Plan:
        _check_unique(list(self.tests.values()))
        chosen = dict.fromkeys([*self.uncollected, *(item.nodeid for item in session.items)])
        deselected = [test.id for node, test in self.tests.items() if node not in chosen]
        unread = self.ignored - {Path(test.path) for test in self.tests.values()}
        deselected += (ids.case_id(str(path), "collection") for path in unread)
        return Plan(
            facts,
            tests=[self.tests[node] for node in chosen],
            deselected=deselected,
            deselected_by=selection.deselecting_words(session.config) if deselected else [],
            patterns=self._patterns(session.config),
            uncollected=self.uncollected,
        )

    def _patterns(self, config: pytest.Config) -> list[str]:
        """The ids that the arguments stand for, so that a baseline's other cases are not "gone"."""
        patterns = set()
        for argument in config.args:
            file, _, inside = argument.partition("::")
            path = os.path.abspath(Path(config.invocation_params.dir, file))
            if not os.path.isfile(path):
                return []
            named = [
                test.id
                for test in self.tests.values()
                if inside and test.path == path and test.node.partition("::")[2].startswith(inside)
            ]
            start = os.path.commonprefix(named) or ids.case_id(path, "")  # noqa: RUF071
            patterns.add(start if len(named) == 1 else f"{start}*")
        return sorted(patterns)


def _unset(metafunc: pytest.Metafunc) -> set[str]:
    """The test's arguments that neither a fixture nor a parametrize mark gives."""
    marks = metafunc.definition.iter_markers("parametrize")
    lists = (mark.args[0] if mark.args else mark.kwargs["argnames"] for mark in marks)
    given = {
        name.strip()
        for names in lists
        for name in (names.split(",") if isinstance(names, str) else names)
    }
    return set(metafunc.fixturenames) - given - set(metafunc._arg2fixturedefs)


def _check_unique(tests: list[Test]) -> None:
    nodes: dict[str, str] = {}
    for test in tests:
        if nodes.setdefault(test.id, test.node) != test.node:
            raise Stop(
                f"{nodes[test.id]} and {test.node} would share the id {test.id}: run them apart"
            )
