"""Checks that the scripts of `devgauge repro` agree with a run, on cases drawn at random.

    python bench/repro_agreement.py RUN_FOLDER [--cases 100] [--seed 0] [--registry FILE]...

Half of the cases are ones that the device got wrong. A script must exit 1 for those, and 0 for the
others. Use the run's Python and registry layers. Exits 1 if any script disagrees.
"""

import argparse
import collections
import contextlib
import importlib
import json
import multiprocessing
import os
import random
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

EXIT_CODES = dict.fromkeys(["pass", "xpass"], 0) | dict.fromkeys(
    ["fail", "xfail", "crash", "timeout", "missing", "fallback"], 1
)
FORKS = multiprocessing.get_context("fork")
Record = dict[str, Any]


def drawn(folder: Path, count: int, seed: int) -> list[Record]:
    """As many of each kind as the run has, up to half of `count`."""
    kinds: tuple[list[Record], list[Record]] = ([], [])
    for line in (folder / "results.jsonl").read_text().splitlines():
        record = json.loads(line)
        if record["status"] in EXIT_CODES and is_op_case(record["id"]):
            kinds[EXIT_CODES[record["status"]]].append(record)
    chance = random.Random(seed)
    return [
        record
        for kind, wanted in zip(kinds, (count // 2, count - count // 2), strict=True)
        for record in chance.sample(sorted(kind, key=lambda it: it["id"]), min(wanted, len(kind)))
    ]


def is_op_case(case: str) -> bool:
    """The core suite's C tests have no scripts. They are not named for an op."""
    import torch

    suite, name = case.split("/")[:2]
    return suite == "trace" or (suite == "core" and hasattr(torch.ops.aten, name.partition(".")[0]))


def write_scripts(run: Record, cases: list[str], options: argparse.Namespace, into: Path) -> None:
    from devgauge import _repro

    _repro.start(run["device"], options.registry, options.trace)
    for number, case in enumerate(cases):
        try:
            (into / f"{number}.py").write_bytes(_repro.script(case, run["seed"], options.check))
        except _repro.Refusal as refusal:
            (into / f"{number}.log").write_text(refusal.args[1])


def run_here(script: Path, log: int) -> None:
    os.dup2(log, 1)
    os.dup2(log, 2)
    runpy.run_path(str(script), run_name="__main__")


def exit_code(script: Path, fresh: bool) -> int | None:
    """None where no script was written."""
    if not script.exists():
        return None
    with script.with_suffix(".log").open("w") as log:
        if fresh:
            command = [sys.executable, str(script)]
            return subprocess.run(command, stdout=log, stderr=log, check=False).returncode
        process = FORKS.Process(target=run_here, args=(script, log.fileno()))
        process.start()
        process.join()
        return process.exitcode


def measure(options: argparse.Namespace, folder: Path) -> bool:
    run = json.loads((options.run / "run.json").read_text())
    os.environ["TORCH_DEVICE_BACKEND_AUTOLOAD"] = "0"
    os.environ.update(run["profile"].get("env") or {})
    records = drawn(options.run, options.cases, options.seed)
    cases = [record["id"] for record in records]
    writer = FORKS.Process(target=write_scripts, args=(run, cases, options, folder))
    writer.start()
    writer.join()
    if not options.fresh:
        for module in options.preload or run["profile"].get("import") or []:
            importlib.import_module(module)
    agreed: collections.Counter[str] = collections.Counter()
    for number, record in enumerate(records):
        code = exit_code(folder / f"{number}.py", options.fresh)
        if code == EXIT_CODES[record["status"]]:
            agreed[record["status"]] += 1
            continue
        print(f"{record['id']}\n  run: {record['status']} {record.get('reason') or ''}")
        said = [""]
        with contextlib.suppress(FileNotFoundError):
            said += (folder / f"{number}.log").read_text(errors="replace").splitlines()
        print(f"  script {number}: exit {code} {said[-1][:300]}", flush=True)
    totals = sorted(collections.Counter(record["status"] for record in records).items())
    kinds = ", ".join(f"{status} {agreed[status]} of {total}" for status, total in totals)
    print(f"{agreed.total()} of {len(records)} agree: {kinds}")
    return 0 < agreed.total() == len(records)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--cases", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0, help="of the draw")
    parser.add_argument("--registry", action="append", default=[])
    parser.add_argument("--trace")
    parser.add_argument("--check", choices=["all"], help="for the long scripts")
    parser.add_argument("--keep", type=Path, help="a new folder for the scripts and their output")
    parser.add_argument(
        "--fresh",
        action="store_true",
        help="start Python for each script, for a backend that cannot be forked once imported",
    )
    parser.add_argument(
        "--preload",
        action="append",
        metavar="MODULE",
        help="import this once in place of the profile's modules, where those open the device",
    )
    options = parser.parse_args()
    if options.keep:
        options.keep.mkdir()
    with tempfile.TemporaryDirectory() as folder:
        return 0 if measure(options, options.keep or Path(folder)) else 1


if __name__ == "__main__":
    sys.exit(main())
