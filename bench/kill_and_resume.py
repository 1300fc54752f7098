"""Kills runs with SIGKILL at random moments, resumes them, and compares each with an unbroken run.

    python bench/kill_and_resume.py [--runs 200] [--parallel 1]

It uses the `devgauge` on PATH, which must belong to this Python. Exits 1 if a result was lost,
doubled or changed, or a process outlived its run. Linux only.
"""

import argparse
import contextlib
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from memory_limits import GB, jobs_that_fit

SELECTION = ["--device", "sim", "--case", "core/mm*", "--case", "core/log1p/int8/rank=*"]
FAULTS = "wrong_value:mm:float16,segfault:log1p:int8"
ORPHAN_SECONDS = 30
RUN_MEMORY = 2 * GB  # three workers


def start(folder: Path, *words: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        ["devgauge", "run", *SELECTION, "--out", str(folder), *words],
        env={**os.environ, "SIM_FAULTS": FAULTS, "SIM_VISIBLE_DEVICES": "0"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def whole_lines(folder: Path) -> list[bytes]:
    path = folder / "results.jsonl"
    return path.read_bytes().split(b"\n")[:-1] if path.exists() else []


def verdicts(folder: Path) -> list[tuple[str, str]]:
    return sorted(
        (record["id"], record["status"]) for record in map(json.loads, whole_lines(folder))
    )


def await_first_result(process: subprocess.Popen[bytes], folder: Path) -> None:
    path = folder / "results.jsonl"
    while process.poll() is None and not (path.exists() and path.stat().st_size):
        time.sleep(0.005)


def has_workers(folder: Path) -> bool:
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if f"folder={folder}\0".encode() in path.read_bytes():
                return True
    return False


class Experiment:
    def __init__(self, root: Path) -> None:
        self.root = root
        start(root / "warm", "--depth", "smoke").wait()
        began = time.monotonic()
        process = start(root / "unbroken")
        await_first_result(process, root / "unbroken")
        self.starting = time.monotonic() - began
        self.code = process.wait()
        self.working = time.monotonic() - began - self.starting
        self.expected = verdicts(root / "unbroken")

    def kill_one(self, folder: Path, draw: random.Random) -> bool:
        """Whether the kill came before the end. Most of a short run is the import of torch, in
        which little can go wrong, so four kills in five are aimed after it."""
        process = start(folder, "--jobs", str(draw.randint(1, 3)))
        if draw.random() < 0.2:
            time.sleep(draw.random() ** 2 * self.starting)
        else:
            await_first_result(process, folder)
            began = time.monotonic()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(draw.random() * self.working)
                self.working = time.monotonic() - began  # the machine has become less busy
        process.kill()
        return process.wait() < 0

    def trial(self, number: int) -> tuple[str, str | None]:
        """When the kill came, and what went wrong."""
        folder, draw = self.root / str(number), random.Random(number)
        while not self.kill_one(folder, draw):
            shutil.rmtree(folder)
        finished = whole_lines(folder)
        moment = "after the last result" if len(finished) == len(self.expected) else "among results"
        code = start(folder, "--resume", "--jobs", str(draw.randint(1, 3))).wait()
        deadline = time.monotonic() + ORPHAN_SECONDS
        while has_workers(folder) and time.monotonic() < deadline:
            time.sleep(0.1)
        problems = {
            "left a process": has_workers(folder),
            f"exited {code}": code != self.code,
            "lost a finished result": not set(finished) <= set(whole_lines(folder)),
            "has other verdicts": verdicts(folder) != self.expected,
        }
        problem = ", ".join(name for name, found in problems.items() if found)
        if not problem:
            shutil.rmtree(folder)
        print(f"run {number}: {problem or 'resumed'}", file=sys.stderr, flush=True)
        return moment if finished else "before the first result", problem or None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--parallel", type=int, default=1)
    options = parser.parse_args()
    root = Path(tempfile.mkdtemp())
    experiment = Experiment(root)
    statuses = Counter(status for _, status in experiment.expected)
    print("the unbroken run:", dict(statuses), flush=True)
    if not (statuses["pass"] and statuses["fail"] and statuses["crash"]):
        sys.exit("it should hold passes, failures and crashes")
    with ThreadPoolExecutor(jobs_that_fit(options.parallel, RUN_MEMORY)) as pool:
        trials = list(pool.map(experiment.trial, range(options.runs)))
    print("killed:", dict(Counter(moment for moment, _ in trials)))
    broken = sum(problem is not None for _, problem in trials)
    print(f"{len(trials) - broken} of {len(trials)} resumed with every case once and unchanged")
    if broken:
        sys.exit(f"the others are in {root}")
    shutil.rmtree(root)
    return 0


if __name__ == "__main__":
    sys.exit(main())
