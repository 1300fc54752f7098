"""Tries only the closed tests of PyTorch's files, one file at a time, and prints a table.

    python bench/upstream_unlock.py DEVICE OUT FILE... [-- PYTEST OPTION...]

A file whose run is already in OUT is not run again. Each run loads this module as a pytest plugin.
"""

import json
import os
import resource
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from devgauge._upstream import context, unlock
from devgauge._upstream.cases import Reader

ADDRESS_SPACE = 6_000_000 * 1024


def is_closed(item: pytest.Item) -> bool:
    """Whether the test's record would say `restricted`."""
    reader, library = Reader(item), context.current().library
    case = reader.case(reader.id()).as_json()
    return bool(case["restricted"] or library.call("decide", case=case)["unlocked"])


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    if context.is_started():
        items[:] = filter(is_closed, items)


def run(device: str, folder: Path, file: str, options: tuple[str, ...]) -> None:
    path = os.pathsep.join(filter(None, [str(Path(__file__).parent), os.getenv("PYTHONPATH")]))
    ours = [f"--device={device}", f"--devgauge-out={folder}", f"--devgauge-unlock={folder}.yaml"]
    command = [sys.executable, "-m", "pytest", "-q", "-p", Path(__file__).stem, *ours]
    with open(f"{folder}.log", "w") as log:
        subprocess.run(
            [*command, *options, file],
            env={**os.environ, "PYTHONPATH": path},
            stdout=log,
            stderr=log,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE,) * 2),
            check=False,
        )


def needs_nvidia(record: unlock.Record) -> bool:
    reason: str = record.get("reason", "")
    return reason.startswith("needs ") and reason.endswith("which only NVIDIA or AMD has")


def row(name: str, records: list[unlock.Record]) -> str:
    nvidia = sum(map(needs_nvidia, records))
    passing = sum(each["status"] == "pass" for each in records)
    share = passing / max(len(records) - nvidia, 1)
    return f"| {name} | {len(records):,} | {nvidia:,} | {passing:,} | {share:.0%} |"


def main(device: str, out: str, *words: str) -> None:
    files = words[: words.index("--")] if "--" in words else words
    os.makedirs(out, exist_ok=True)
    print("| File | Closed | NVIDIA only | Pass | Of the rest |\n|---|---|---|---|---|")
    every: list[unlock.Record] = []
    for file in files:
        folder = Path(out, file.removesuffix(".py").replace("/", "-"))
        if not os.path.exists(f"{folder}.yaml"):
            run(device, folder, file, words[len(files) + 1 :])
        if not os.path.exists(f"{folder}.yaml"):
            sys.exit(f"the run of {file} is incomplete: see {folder}.log")
        records = list(map(json.loads, (folder / "results.jsonl").read_text().splitlines()))
        closed = [each for each in records if each.get("restricted")]
        print(row(f"`{file}`", closed), flush=True)
        every += closed
    print(row("All", every))
    causes = Counter(unlock.cause_of(each) for each in every if each["status"] != "pass")
    print(*(f"{count:6}  {cause}" for cause, count in causes.most_common()), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[3:] else sys.exit(__doc__)
