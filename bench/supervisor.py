"""Measures the supervisor, each figure as a ratio within one run of this script.

    python bench/supervisor.py [PART...] [-- SELECTION...]

The parts are turnaround, compile, workers, memory, shards and scale. SELECTION narrows what the
middle four run; the default is the standard depth. It uses the `devgauge` on PATH, which must
belong to this Python. Linux only.
"""

import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

from speed import small_inputs_only

ROUNDS = 5
COMPILE_MILLISECONDS = 10


@dataclass
class Measure:
    seconds: float = 0
    first_result: float = 0
    peak_megabytes: float = 0  # of the supervisor alone
    worker_megabytes: list[float] = field(default_factory=list)  # the newest worker's, over time
    case_seconds: dict[str, float] = field(default_factory=dict)

    @property
    def records(self) -> int:
        return len(self.case_seconds)

    @property
    def working(self) -> float:
        return self.seconds - self.first_result


def megabytes(pid: int, key: str) -> float:
    with contextlib.suppress(OSError, IndexError):
        return int(Path(f"/proc/{pid}/status").read_text().split(f"{key}:")[1].split()[0]) / 1000
    return 0


def last_descendant(pid: int) -> int:
    with contextlib.suppress(OSError, IndexError):
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return last_descendant(int(children[-1]))
    return pid


def run(*words: object, **env: str) -> Measure:
    measure = Measure()
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder, "results.jsonl")
        began = time.monotonic()
        process = subprocess.Popen(
            ["devgauge", "run", "--device", "sim", "--out", folder, *map(str, words)],
            env={**os.environ, "SIM_VISIBLE_DEVICES": "0", **env},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        while process.poll() is None:
            if not measure.first_result and results.exists() and results.stat().st_size:
                measure.first_result = time.monotonic() - began
            measure.peak_megabytes = max(measure.peak_megabytes, megabytes(process.pid, "VmHWM"))
            if measure.first_result and (worker := last_descendant(process.pid)) != process.pid:
                measure.worker_megabytes.append(megabytes(worker, "RssAnon"))
            time.sleep(0.01)
        measure.seconds = time.monotonic() - began
        if process.returncode not in (0, 1):
            sys.exit(f"{process.args!r} exited {process.returncode}")
        with results.open("rb") as lines:
            for record in map(json.loads, lines):
                measure.case_seconds[record["id"]] = record["seconds"]
    return measure


def import_seconds() -> float:
    began = time.monotonic()
    subprocess.run([sys.executable, "-c", "import os, torch; os._exit(0)"], check=True)
    return time.monotonic() - began


def turnaround(_: list[str]) -> None:
    first, replacement = [], []
    few = ["--op", "log1p", "--dtype", "int8,int16", "--jobs", 1]
    for _round in range(ROUNDS):
        torch = import_seconds()
        first.append(run("--op", "add").first_result / torch)
        sound, crashing = run(*few), run(*few, SIM_FAULTS="segfault:log1p")
        replacement.append((crashing.working - sound.working) / crashing.records / torch)
    print(f"first result: {statistics.median(first):.2f} of `import torch` (goal 1.5)")
    print(f"replacing a worker: {statistics.median(replacement):.3f} of it (goal 0.2)")


def compile_delay(selection: list[str]) -> None:
    plain = run(*selection)
    with tempfile.TemporaryDirectory() as cache:
        env = {"SIM_COMPILE_MS": str(COMPILE_MILLISECONDS), "SIM_COMPILE_CACHE": cache}
        cold, warm = run(*selection, **env), run(*selection, **env)
    print(
        f"{COMPILE_MILLISECONDS} ms for each new signature, {plain.records} cases: "
        f"{cold.seconds / plain.seconds:.1f} times the plain run's {plain.seconds:.1f} s, "
        f"and {warm.seconds / plain.seconds:.1f} times with the device's cache filled"
    )


def workers(selection: list[str]) -> None:
    one = run(*selection, "--jobs", 1)
    jobs = min(8, len(os.sched_getaffinity(0)))
    many = run(*selection, "--jobs", jobs)
    print(
        f"{jobs} workers, {many.seconds:.1f} s against {one.seconds:.1f} s: "
        f"{one.seconds / many.seconds / jobs:.0%} efficient, and "
        f"{one.working / many.working / jobs:.0%} from the first result on (goal 80%)"
    )
    for count, measure in ((1, one), (jobs, many)):
        busy = sum(measure.case_seconds.values()) / count
        print(
            f"each of {count}: {measure.first_result:.1f} s to start, {busy:.1f} s in cases, "
            f"{measure.working - busy:.1f} s idle"
        )


def memory(selection: list[str]) -> None:
    """On small inputs, since the memory that a large one needed is kept for the next."""
    with tempfile.TemporaryDirectory() as work:
        one = run(*selection, "--jobs", 1, "--registry", small_inputs_only("sim", Path(work)))
    sizes = [size for size in one.worker_megabytes[:-10] if size]
    tenths = [f"{sizes[(len(sizes) - 1) * tenth // 10]:.0f}" for tenth in range(1, 11)]
    ran = sum(seconds > 0 for seconds in one.case_seconds.values())
    print(f"one worker's MB after each tenth of {ran} cases' time: {', '.join(tenths)}")


def shards(selection: list[str]) -> None:
    """Sums one run's times for each shard's cases, so that all meet the same load."""
    seconds = run(*selection).case_seconds
    for count in (4, 8):
        times = []
        for shard in range(1, count + 1):
            words = ["devgauge", "list", "--device", "sim", *selection, f"--shard={shard}/{count}"]
            times.append(
                sum(map(seconds.__getitem__, subprocess.check_output(words, text=True).split()))
            )
        print(f"{count} shards: slowest / quickest = {max(times) / min(times):.2f} (goal 1.15)")


def scale(_: list[str]) -> None:
    """Backends multiply empty tests, so that the source itself takes no memory."""
    include = Path(__file__).resolve().parent.parent / "include"
    backends = [f"self_transposed_other_offset_{i}" for i in range(250)]
    measures = []
    with tempfile.TemporaryDirectory() as folder:
        profile, source, library = (Path(folder, name) for name in ("a.yaml", "a.c", "a.so"))
        profile.write_text(json.dumps({"devices": {"sim": {"dynamo_backends": backends}}}))
        for tests in (400, 4000):
            body = "DG_TEST(dynamo, blank_%d, DG_BACKENDS) { dg_count_checks(t, 1); }\n"
            source.write_text(
                '#include "devgauge/test.h"\n' + "".join(body % i for i in range(tests))
            )
            compiler = ["cc", "-shared", "-fPIC", f"-I{include}", str(source), "-o", str(library)]
            subprocess.run(compiler, check=True)
            words = ["--registry", profile, "--tests", library, "--case", "dynamo/blank_*"]
            measures.append(run(*words))
    for measure in measures:
        print(
            f"{measure.records} empty cases: {measure.seconds:.1f} s, "
            f"and {measure.peak_megabytes:.0f} MB in the supervisor (goal 200 at a million)"
        )


def main(arguments: list[str]) -> None:
    parts = {
        "turnaround": turnaround,
        "compile": compile_delay,
        "workers": workers,
        "memory": memory,
        "shards": shards,
        "scale": scale,
    }
    split = arguments.index("--") if "--" in arguments else len(arguments)
    names, selection = arguments[:split], arguments[split + 1 :]
    if set(names) - set(parts):
        sys.exit(__doc__)
    run("--op", "add", "--depth", "smoke")  # fills the cache
    for name in names or parts:
        parts[name](selection)


if __name__ == "__main__":
    main(sys.argv[1:])
