"""Runs devgauge on sim with plants installed, and finds the cases that catch them."""

from __future__ import annotations

import contextlib
import functools
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

import torch
from memory_limits import OUT_OF_MEMORY

from reported.plant import Plant

_HERE = Path(__file__).parent
#: No plant hangs, so a timeout is the machine's. A plant that raises may be taken for `missing`.
_FAILED = {"fail", "crash", "flaky", "missing"}
_MOST_SUSPECTS = 200
Selection = list[str]


class UnsoundRunError(Exception):
    pass


def _command(verb: str, selection: Selection) -> list[str]:
    profile = ["--device", "planted", "--registry", str(_HERE / "profile.yaml")]
    return [sys.executable, "-m", "devgauge", verb, *profile, *selection]


def _environment(**more: str) -> dict[str, str]:
    path = os.pathsep.join(filter(None, [str(_HERE.parent), os.environ.get("PYTHONPATH")]))
    return {**os.environ, "PYTHONPATH": path, **more}


def _by_id(patterns: list[str]) -> Selection:
    return [f"--case={pattern}" for pattern in patterns]


@functools.cache
def _listed(*selection: str) -> list[str]:
    command = _command("list", list(selection))
    return subprocess.check_output(command, env=_environment(), text=True).split()


def _has_failed(record: dict[str, Any]) -> bool:
    """A case that only met the limit on memory has caught nothing."""
    message = f"{record.get('reason')} {record.get('detail')}"
    return record["status"] in _FAILED and not OUT_OF_MEMORY.search(message)


class Search:
    """A case catches a plant if it fails with that plant alone, and passes with none."""

    def __init__(self, options: Selection, suites: str, tell: Callable[[str, str], None]) -> None:
        """`tell` is given each plant's name and its first failure, as the search goes."""
        self._options, self._suites, self._tell = options, suites, tell
        self._false_alarms: set[str] = set()
        #: The plants whose trigger some case has met.
        self.fired: set[str] = set()

    def _records(self, plants: list[Plant], selection: Selection) -> Generator[dict[str, Any]]:
        """As the run writes them. Closing this ends the run."""
        with tempfile.TemporaryDirectory() as out, tempfile.TemporaryFile() as errors:
            results, fired = Path(out, "results.jsonl"), Path(out, "fired")
            fired.touch()
            names = " ".join(plant.name for plant in plants)
            run = subprocess.Popen(
                _command("run", [*selection, *self._options, "--jobs=1", f"--out={out}"]),
                env=_environment(PLANTS=names, PLANTS_FIRED=str(fired)),
                stdout=subprocess.DEVNULL,
                stderr=errors,
            )
            try:
                done = 0
                while run.poll() is None:
                    time.sleep(0.1)
                    with contextlib.suppress(FileNotFoundError), results.open("rb") as file:
                        file.seek(done)
                        lines = [line for line in file if line.endswith(b"\n")]
                        done += sum(map(len, lines))
                        with contextlib.suppress(ValueError):  # the run is rewriting the file
                            yield from map(json.loads, lines)
                if run.returncode not in (0, 1, 4):  # 4: there is no such case
                    errors.seek(0)
                    raise UnsoundRunError(errors.read().decode(errors="replace").strip())
                if results.exists():
                    yield from map(json.loads, results.read_bytes().splitlines())
            finally:
                run.terminate()
                run.wait()
                self.fired.update(fired.read_text().split())

    def _failures(self, plants: list[Plant], selection: Selection, most: int) -> list[str]:
        found: dict[str, None] = {}
        with contextlib.closing(self._records(plants, selection)) as records:
            for record in records:
                if _has_failed(record) and record["id"] not in self._false_alarms:
                    found[record["id"]] = None
                if len(found) == most:
                    break
        return list(found)

    def _catches(self, work: list[tuple[Plant, list[Selection]]]) -> dict[str, str]:
        """Runs each plant alone up to its first failure, and then all those cases with no plant."""
        found = {}
        for plant, selections in work:
            cases = (case for each in selections for case in self._failures([plant], each, 1))
            if case := next(cases, None):
                found[plant.name] = case
            self._tell(plant.name, case or "no case failed")
        if not found:
            return {}
        sound = {
            each["id"]: each["status"] for each in self._records([], _by_id([*found.values()]))
        }
        caught = {name: case for name, case in found.items() if sound.get(case) == "pass"}
        if caught.keys() - self.fired:
            raise UnsoundRunError("a plant made a case fail without being triggered")
        self._false_alarms.update(set(found.values()) - set(caught.values()))
        again = [each for each in work if each[0].name in found.keys() - caught.keys()]
        return caught | self._catches(again)

    def alone(self, plants: list[Plant]) -> dict[str, str]:
        """The case that catches each plant, among those of its own ops."""
        work = []
        for plant in plants:
            ops = [word for word in plant.tests.split() if "/" not in word]
            patterns = [word for word in plant.tests.split() if "/" in word]
            of_ops = [f"--suite={self._suites}", f"--op={','.join(ops)}"] if ops else []
            work.append((plant, list(filter(None, [of_ops, _by_id(patterns)]))))
        return self._catches(work)

    def together(self, plants: list[Plant], everything: bool) -> dict[str, str]:
        """The same, among the cases that belong to no op, or among all. These are run with all the
        plants at once, and what fails is run again with each plant alone."""
        caught: dict[str, str] = {}
        for compiled in (False, True):
            left = [plant for plant in plants if (plant.on == "graph") == compiled]
            selection = self._shared_cases(compiled, everything) if left else []
            while left and (suspects := self._failures(left, selection, _MOST_SUSPECTS)):
                fired = [plant for plant in left if plant.name in self.fired]
                found = self._catches([(plant, [_by_id(suspects)]) for plant in fired])
                caught |= found
                if len(suspects) < _MOST_SUSPECTS:  # the run reached its end
                    break
                left = [plant for plant in left if plant.name not in found]
                self._false_alarms.update([] if found else suspects)
        return caught

    def _shared_cases(self, compiled: bool, everything: bool) -> Selection:
        selection = f"--suite={self._suites}"
        if compiled:
            selection = "--case=dynamo/*/backend=sim_graphs"
        if everything:
            return [selection]
        if compiled:
            return _by_id([case for case in _listed(selection) if "/table" not in case])
        names = {case.split("/")[1] for case in _listed("--suite=core")}
        tests = [name for name in names if not hasattr(torch.ops.aten, name.partition(".")[0])]
        return ["--suite=core", f"--op={','.join(sorted(tests))}"]
