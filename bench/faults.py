"""Plants random faults in sim, one at a time, and counts how many `devgauge run` catches.

A fault is planted only if it has a witness (see witness/), so the rate does not depend on which
faults devgauge's own inputs happen to trigger. It is caught if a case that passes on a sound sim
then fails, crashes, hangs or is flaky. Exits 1 if fewer than --goal percent are caught.

With --level, only wrong-value faults in that level's ops and dtypes are planted, and the percentage
is of those that `standard` catches. It holds the level's cases, so it runs only after a miss.

No process can grow past 4 GB, and only as many jobs run at once as the memory can hold at that.
"""

from __future__ import annotations

import argparse
import collections
import contextlib
import dataclasses
import functools
import json
import multiprocessing
import os
import random
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memory_limits import GB, OUT_OF_MEMORY, jobs_that_fit, largest_process, limit_each_process
from warm_python import serving

from devgauge._library import COMMAND

if TYPE_CHECKING:
    from witness.corpus import Call
    from witness.triggers import Kind

CAUGHT = {"fail", "crash", "timeout", "flaky"}
BARREN_ROUNDS = 3
LARGEST_PROCESS = 4 * GB
#: A job has one process that grows. The one that it is forked from, and a supervisor, stay small.
JOB_MEMORY = LARGEST_PROCESS + GB // 2
COPY_CASES = ("copy", "upload_", "download_", "device_copy_", "move_", "pinned_", "read_waits_")


#: The kinds that a level is not measured on. All others are its wrong-value faults.
NOT_WRONG_VALUES = {
    *("unchecked_index", "unchecked_dim", "unchecked_shape", "unchecked_dtype"),  # errors
    "denormal_flushed",
    *("result_contiguous", "out_not_resized", "view_copied", "output_aliased"),  # right values
}


class NothingRanError(Exception):
    pass


@functools.cache
def dtypes_by_op(level: str) -> dict[str, set[str]]:
    listing = [sys.executable, "-m", "devgauge", "list", "--device", "sim", "--level", level]
    found = collections.defaultdict(set)
    for case in subprocess.check_output(listing, text=True).split():
        _, form, *dtype_and_scenario = case.split("/")
        op = form.partition(".")[0].removesuffix("_dense").rstrip("_")
        found[op].update(dtype_and_scenario[:-1])
    return dict(found)


@functools.cache
def kinds_for(level: str | None) -> list[Kind]:
    from witness.triggers import KINDS

    if not level:
        return KINDS
    ops = dtypes_by_op(level)
    held = set().union(*ops.values())
    narrowed = [
        dataclasses.replace(
            kind,
            dtypes=tuple(dtype for dtype in kind.dtypes if dtype in held),
            ops=" ".join(op for op in kind.ops.split() or corpus() if op in ops),
        )
        for kind in KINDS
        if kind_of(kind.name) not in NOT_WRONG_VALUES
    ]
    return [kind for kind in narrowed if kind.ops and (kind.dtypes or not kind.needs_dtype)]


@functools.cache
def corpus() -> dict[str, list[Call]]:
    from witness.corpus import collect
    from witness.search import with_copy_path

    return with_copy_path(collect())


def find_fault(task: tuple[str | None, int, str]) -> str | None:
    from witness.search import find

    level, kind, seed = task
    fault = find(kinds_for(level)[kind], corpus(), random.Random(seed))
    return str(fault) if fault else None


def choose_faults(
    pairs: int, seed: int, jobs: int, kinds: list[str], level: str | None
) -> list[str]:
    """Takes the kinds in turn, in a random order, until there are enough distinct faults."""
    import torch

    warnings.simplefilter("ignore")
    torch.set_num_threads(1)  # a process that has started OpenMP's threads cannot fork
    torch.manual_seed(seed)
    corpus()
    known = kinds_for(level)
    order = [i for i, kind in enumerate(known) if not kinds or kind_of(kind.name) in kinds]
    if unknown := set(kinds) - {kind_of(kind.name) for kind in known}:
        sys.exit(f"faults.py: no witnesses for the kind {', '.join(sorted(unknown))}")
    random.Random(seed).shuffle(order)
    found: dict[str, None] = {}
    drawn = barren = 0
    with multiprocessing.get_context("fork").Pool(jobs) as pool:
        while len(found) < pairs and barren < BARREN_ROUNDS * len(order):
            turns = range(drawn, drawn + pairs - len(found))
            tasks = [(level, order[turn % len(order)], f"{seed}/{turn}") for turn in turns]
            for fault in pool.imap(find_fault, tasks):
                barren = barren + 1 if fault is None or fault in found else 0
                found.update({fault: None} if fault else {})
            drawn = turns.stop
    return list(found)


def kind_of(fault: str) -> str:
    return fault.replace("=", ":").replace("@", ":").replace("+", ":").split(":")[0]


def op_of(fault: str) -> str:
    op = fault.split(":")[1]
    return "copy" if op in ("upload", "download") else op


def selection(ops: list[str], level: str | None) -> list[str]:
    """The part of the level, or of `standard`, that tests these ops. Copies have C tests too."""
    within = ["--level", level] if level else []
    if ops == ["copy"]:
        return [*within, *(f"--case=core/{start}*" for start in COPY_CASES)]
    return [*within, "--op", ",".join(ops)]


def has_failed(record: dict[str, Any]) -> bool:
    """A case that only met the limit on memory has caught nothing."""
    message = f"{record.get('reason')} {record.get('detail')}"
    return record["status"] in CAUGHT and not OUT_OF_MEMORY.search(message)


def failures(ops: list[str], fault: str = "", level: str | None = None) -> Generator[str]:
    """The ids of the failing cases, as the run records them. Closing this ends the run."""
    with tempfile.TemporaryDirectory() as out, tempfile.TemporaryFile() as errors:
        options = ["--device", "sim", *selection(ops, level), "--jobs", "1", "--out", out]
        run = subprocess.Popen(
            [COMMAND, "run", *options],
            env={**os.environ, "SIM_FAULTS": fault},
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
        results, done, running = Path(out, "results.jsonl"), 0, True
        try:
            while running:
                time.sleep(0.1)
                running = run.poll() is None
                lines = results.read_bytes().split(b"\n")[:-1] if results.exists() else []
                records = map(json.loads, lines[done if running else 0 :])
                yield from (record["id"] for record in records if has_failed(record))
                done = len(lines)
        finally:
            run.terminate()
            run.wait()
        if run.returncode not in (0, 1):
            errors.seek(0)
            cause = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise NothingRanError(f"exit {run.returncode}: {cause}")


def false_alarms(
    ops: list[str], pool: ThreadPoolExecutor, jobs: int, level: str | None
) -> set[str]:
    """The cases of these ops that fail with no fault planted."""
    others = [op for op in ops if op != "copy"]
    shares = [others[i::jobs] for i in range(min(jobs, len(others)))]
    try:
        runs = [failures(share, level=level) for share in [*shares, *[["copy"]] * ("copy" in ops)]]
        return set().union(*pool.map(set, runs))
    except NothingRanError as error:
        sys.exit(f"faults.py: devgauge cannot run on a sound sim: {error}")


def why_missed(fault: str, alarms: set[str], level: str | None) -> str | None:
    """A failing case counts only if it passes without the fault."""
    op = op_of(fault)
    try:
        with contextlib.closing(failures([op], fault, level)) as cases:
            caught = any(case not in alarms for case in cases)
    except NothingRanError as error:
        return str(error)
    return None if caught else "no case failed"


def find_misses(faults: list[str], jobs: int, level: str | None) -> dict[str, str]:
    """Each fault that is not caught, and why."""
    misses = {}
    with ThreadPoolExecutor(jobs) as pool:
        alarms = false_alarms(sorted(set(map(op_of, faults))), pool, jobs, level)
        if alarms:
            print(f"{len(alarms)} cases fail with no fault and do not count, such as {min(alarms)}")
        causes = pool.map(functools.partial(why_missed, alarms=alarms, level=level), faults)
        for number, (fault, why) in enumerate(zip(faults, causes, strict=True), 1):
            print(f"{number}/{len(faults)} {fault}: {why or 'caught'}", file=sys.stderr)
            if why:
                misses[fault] = why
    return misses


def report(faults: list[str], misses: dict[str, str]) -> float:
    planted = collections.Counter(map(kind_of, faults))
    missed = collections.Counter(map(kind_of, misses))
    for kind, count in sorted(planted.items()):
        print(f"{kind:22} {count - missed[kind]:3} of {count}")
    for fault, why in sorted(misses.items()):
        print(f"MISS SIM_FAULTS={fault} ({why})")
    percent = 100 * (len(faults) - len(misses)) / len(faults)
    ops = len(set(map(op_of, faults)))
    print(f"caught {len(faults) - len(misses)} of {len(faults)} ({percent:.1f}%) in {ops} ops")
    return percent


def report_level(faults: list[str], jobs: int, level: str) -> float:
    """A fault that `standard` misses too is left out of the count."""
    misses = find_misses(faults, jobs, level)
    by_both = find_misses(list(misses), jobs, None)
    for fault in by_both:
        print(f"LEFT OUT SIM_FAULTS={fault} (standard misses it too)")
    counted = [fault for fault in faults if fault not in by_both]
    if not counted:
        return 0
    return report(counted, {fault: why for fault, why in misses.items() if fault in counted})


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=positive, default=300, help="faults to plant (300)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=positive, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--level", help="measure this level against `standard`")
    parser.add_argument("--goal", type=float, help="the percentage to reach (98; for a level, 90)")
    parser.add_argument("--kind", action="append", default=[], help="plant only these kinds")
    parser.add_argument("--list", action="store_true", help="print the faults, and run nothing")
    parser.add_argument("--plant", nargs="+", metavar="FAULT", help="run these, without witnesses")
    return parser.parse_args()


def measure(options: argparse.Namespace) -> int:
    for name in [name for name in os.environ if name.startswith("SIM_")]:
        del os.environ[name]
    os.environ.update(OMP_NUM_THREADS="1", CUDA_VISIBLE_DEVICES="", TORCH_CPP_LOG_LEVEL="ERROR")
    subprocess.run([sys.executable, "-c", "import devgauge.sim"], check=True)  # compiles it once
    started = time.monotonic()
    faults = options.plant or choose_faults(
        options.pairs, options.seed, options.jobs, options.kind, options.level
    )
    print(f"{len(faults)} faults chosen in {time.monotonic() - started:.0f} s", file=sys.stderr)
    if options.list or not faults:
        print(*faults, sep="\n")
        return 0 if faults else 1
    with serving() as os.environ["DEVGAUGE_PYTHON"]:
        if options.level:
            percent = report_level(faults, options.jobs, options.level)
        else:
            percent = report(faults, find_misses(faults, options.jobs, None))
    print(f"finished in {time.monotonic() - started:.0f} s", file=sys.stderr)
    enough = options.plant or len(faults) == options.pairs
    goal = options.goal if options.goal is not None else 90 if options.level else 98
    return 0 if enough and percent >= goal else 1


def main() -> int:
    options = parse_options()
    options.jobs = jobs_that_fit(options.jobs, JOB_MEMORY, besides=GB)
    limit_each_process(LARGEST_PROCESS)
    code = measure(options)
    print(f"the largest process took {largest_process() / GB:.2f} GB", file=sys.stderr)
    return code


if __name__ == "__main__":
    sys.exit(main())
