"""Runs PyTorch's test files through the plugin and under plain pytest, and compares the verdicts.

    python bench/upstream_parity.py [--shard I/N] [--workers N] [--limit SECONDS] TYPE FILE...

TYPE is a device type that PyTorch's tests know. The plugin gets a profile for it that overrides
nothing. Start in PyTorch's test folder. Exits 1 if a verdict differs, or if none was compared.
Each worker is limited to an equal share of the available memory.
This file is also the pytest plugin that logs the plain run.
"""

import argparse
import collections
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from memory_limits import GB, available, jobs_that_fit, limit_each_process

from devgauge._upstream import ids

SAME = {
    "passed": {"pass"},
    "failed": {"fail", "missing", "xpass", "crash", "flaky"},
    "skipped": {"skip", "unsupported"},
    "xfailed": {"xfail"},
}
DIFFERENT = "DIFFERENT"
LEAST_WORKER_MEMORY = 3 * GB
SHOWN = 40  # tests of each kind, in each file


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Keeps the tests that --devgauge-shard keeps."""
    shard, shards = map(int, os.environ["PARITY_SHARD"].split("/"))

    def case(item: pytest.Item) -> str:
        *classes, name = item.nodeid.split("::")[1:]
        if classes:
            device = os.environ["PYTORCH_TESTING_DEVICE_ONLY_FOR"]
            classes[-1], name = ids.generic_names(classes[-1], name, device)
        return ids.case_id(str(item.path), *classes, name)

    items[:] = [item for item in items if zlib.crc32(case(item).encode()) % shards == shard - 1]


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    is_subtest = hasattr(report, "context")
    decides = report.failed or (not is_subtest and (report.when == "call" or report.skipped))
    if decides and "PYTEST_XDIST_WORKER" not in os.environ:
        outcome = "xfailed" if hasattr(report, "wasxfail") else report.outcome
        crash = getattr(report.longrepr, "reprcrash", None)
        why = crash.message if crash else str(report.longrepr or "")
        with open(os.environ["PARITY_LOG"], "a") as log:
            print(json.dumps([report.nodeid, outcome, why[:200]]), file=log)


def whole_lines(path: Path) -> Iterator[Any]:
    if path.exists():
        yield from map(json.loads, path.read_bytes().split(b"\n")[:-1])


def write_profile(options: argparse.Namespace, work: Path) -> Path:
    profile = {
        "device_type": options.type,
        "capabilities": ["inherited", "large_memory"],
        "workers_per_device": options.workers,
    }
    dtypes = {"default": ["all", "wide_unsigned", "complex32", "float8"]}
    path = work / "profile.yaml"
    path.write_text(
        json.dumps({"devices": {"unchanged": profile}, "dtypes": {"unchanged": dtypes}})
    )
    return path


def run_both(options: argparse.Namespace, work: Path) -> None:
    """What both sides have finished by the limit is still compared."""
    common = [sys.executable, "-m", "pytest", "-q", "--tb=short", "--noconftest", "--rootdir=."]
    common += ["-pno:cacheprovider", "--continue-on-collection-errors", f"-n{options.workers}"]
    ours = ["--device=unchanged", f"--devgauge-registry={write_profile(options, work)}"]
    ours.append(f"--devgauge-shard={options.shard}")
    sides: dict[str, tuple[list[str], dict[str, str]]] = {
        "plugin": ([*ours, f"--devgauge-out={work}"], {}),
        "plain": (
            ["-pno:devgauge", f"-p{Path(__file__).stem}", "--max-worker-restart=99"],
            {
                "PYTHONPATH": os.pathsep.join(sys.path),
                "PYTORCH_TESTING_DEVICE_ONLY_FOR": options.type,
                "PARITY_SHARD": options.shard,
                "PARITY_LOG": str(work / "plain.jsonl"),
            },
        ),
    }
    deadline, runs = time.monotonic() + options.limit, []
    for side, (words, settings) in sides.items():
        with (work / f"{side}.log").open("w") as log:
            command, env = [*common, *words, *options.files], {**os.environ, **settings}
            runs.append(
                subprocess.Popen(command, env=env, stdout=log, stderr=log, start_new_session=True)
            )
    try:
        for run in runs:
            run.wait(max(0, deadline - time.monotonic()))
    except subprocess.TimeoutExpired:
        print(f"cut short after {options.limit:g} s")
    finally:
        for run in (run for run in runs if run.poll() is None):
            os.killpg(run.pid, signal.SIGKILL)
            run.wait()


def kind_of(plain: str | None, record: dict[str, Any] | None) -> str:
    if record is None:
        return "not compared: no record from the plugin"
    status, reason = record["status"], record.get("reason", "")
    if plain is None:
        return f"not compared: no report from plain pytest, and {status} from the plugin"
    if status in SAME[plain]:
        return f"equal: {plain}"
    if plain == "passed" and "without running an op" in reason:
        return "stricter: no op on the device"
    if plain == "passed" and (status in ("fallback", "missing") or "PyTorch expects" in reason):
        return f"stricter: {status}"
    return f"{DIFFERENT}: {plain} -> {status}"


def compare(work: Path) -> int:
    plain: dict[str, tuple[str, str]] = {}
    for node, outcome, why in whole_lines(work / "plain.jsonl"):
        if outcome == "failed" or node not in plain:
            plain[node] = (outcome, why)
    records = {record["node"]: record for record in whole_lines(work / "results.jsonl")}
    counts: collections.Counter[tuple[str, str]] = collections.Counter()
    details = []
    for node in sorted({*plain, *records}):
        outcome, why = plain.get(node, (None, ""))
        key = (node.partition("::")[0], kind_of(outcome, records.get(node)))
        counts[key] += 1
        if key[1].startswith((DIFFERENT, "stricter")) and counts[key] <= SHOWN:
            details.append(f"{key[1]} | {node} | {why!r} | {records[node].get('reason')!r}")
    for (file, kind), count in sorted(counts.items()):
        print(f"{file:32} {count:6}  {kind}")
    for side in ("plugin", "plain"):
        lines = (work / f"{side}.log").read_text(errors="replace").splitlines()
        print(f"\nthe end of the {side} run:", *(line[:200] for line in lines[-8:]), sep="\n  ")
    print("", *sorted(details), sep="\n")
    kinds = {kind.partition(":")[0] for _, kind in counts}
    return int(DIFFERENT in kinds or "equal" not in kinds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shard", default="1/1")
    parser.add_argument("--workers", type=int, default=1, help="on each side")
    parser.add_argument("--limit", type=float, default=86400)
    parser.add_argument("type")
    parser.add_argument("files", nargs="+")
    options = parser.parse_args()
    # Some of PyTorch's tests take all the memory there is, and plain pytest has no guard.
    options.workers = jobs_that_fit(options.workers, 2 * LEAST_WORKER_MEMORY, besides=2 * GB)
    limit_each_process((available() - 2 * GB) // (2 * options.workers))
    with tempfile.TemporaryDirectory() as work:
        run_both(options, Path(work))
        return compare(Path(work))


if __name__ == "__main__":
    sys.exit(main())
