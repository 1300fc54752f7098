"""Measures the supervisor, each figure as a ratio within one run of this script.

    python bench/supervisor.py [PART...] [-- SELECTION...]

The parts are turnaround, spares, scale, and those that run SELECTION: compile, workers, memory,
shards, missing, budget and estimate. The default is the standard depth on sim; the last three also
take --device in it. It uses the `devgauge` on PATH, which must belong to this Python or to
DEVGAUGE_PYTHON. Linux only.
"""

import collections
import contextlib
import json
import os
import re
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
OPENING_SECONDS = 0.3  # as a GPU takes to start its driver and make a context
BUDGET_SECONDS, MOST_USED = 60, 30
ROOT = Path(__file__).resolve().parent.parent


@dataclass
class Measure:
    seconds: float = 0
    first_result: float = 0
    peak_megabytes: float = 0  # of the supervisor alone
    worker_megabytes: list[float] = field(default_factory=list)  # the newest worker's, over time
    case_seconds: dict[str, float] = field(default_factory=dict)
    outcomes: dict[str, tuple[str, str]] = field(default_factory=dict)  # (op, status), in order
    progress: str = ""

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
    device = [] if "--device" in words else ["--device", "sim"]
    with tempfile.TemporaryDirectory() as folder, Path(folder, "progress").open("w+") as progress:
        results = Path(folder, "results.jsonl")
        began = time.monotonic()
        process = subprocess.Popen(
            ["devgauge", "run", *device, "--out", folder, *map(str, words)],
            env={**os.environ, "SIM_VISIBLE_DEVICES": "0", **env},
            stdout=subprocess.DEVNULL,
            stderr=progress,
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
                measure.outcomes[record["id"]] = record["op"], record["status"]
        progress.seek(0)
        measure.progress = progress.read()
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


def spares(_: list[str]) -> None:
    """Every case crashes, which leaves a spare the least time to get ready."""
    cases = ["--case", "core/log1p/int8/*", "--jobs", 1]
    with tempfile.TemporaryDirectory() as work:
        Path(work, "card.py").write_text(f"import time\ndef open(): time.sleep({OPENING_SECONDS})")
        env = {"SIM_FAULTS": "segfault:log1p", "PYTHONPATH": os.pathsep.join([work, *sys.path])}

        def replacement(**keys: object) -> float:
            layer = Path(work, "layer.yaml")
            layer.write_text(json.dumps({"devices": {"sim": keys}}))
            measure = run(*cases, "--registry", layer, **env)
            return measure.working / measure.records

        spawned = replacement(start="spawn", workers_per_device=1) / import_seconds()
        alone, spared = (replacement(setup="card:open", workers_per_device=n) for n in (1, 4))
    print(
        f"replacing a worker under `start: spawn`, with no spare: {spawned:.2f} of `import torch`"
    )
    print(f"on a card that opens in {OPENING_SECONDS} s, spares take {spared / alone:.2f} as long")


def missing(selection: list[str]) -> None:
    """On sim, the same cases with and without their kernels. Elsewhere, one run's cases."""
    measures = [run(*selection, "--jobs", 1)]
    if "--device" not in selection:
        faults = ",".join({f"missing:{op}" for op, _ in measures[0].outcomes.values()})
        measures.append(run(*selection, "--jobs", 1, SIM_FAULTS=faults))
    for status, measure in (("pass", measures[0]), ("missing", measures[-1])):
        ids = [case for case, outcome in measure.outcomes.items() if outcome[1] == status]
        times = [1000 * measure.case_seconds[case] for case in ids] or [0]
        print(
            f"{len(ids)} {status}: median {statistics.median(times):.2f} ms, "
            f"mean {statistics.mean(times):.2f} ms"
        )


def most_used_ops() -> list[str]:
    """As opinfo/corpus.h ranks them."""
    models, calls, model = collections.defaultdict(set), collections.Counter[str](), ""
    for line in (ROOT / "opinfo/corpus.tsv").read_text().splitlines():
        name, *fields = line.split("\t")
        if name == "model":
            model = fields[0]
            continue
        op = name.partition(".")[0].removesuffix("_")
        models[op].add(model)
        calls[op] += int(fields[-1])
    return sorted(models, key=lambda op: (-len(models[op]), -calls[op], op))[:MOST_USED]


def budget(selection: list[str]) -> None:
    measure = run(*selection, "--jobs", 1, "--budget", BUDGET_SECONDS)
    spent, first = 0.0, dict[str, float]()
    for case, (op, status) in measure.outcomes.items():
        spent += measure.case_seconds[case]
        if status not in ("not_run", "skip", "unsupported"):
            first.setdefault(op, spent)
    wanted = most_used_ops()
    absent = [op for op in wanted if op not in first]
    print(
        f"--budget {BUDGET_SECONDS} took {measure.seconds:.1f} s, {measure.first_result:.1f} of "
        f"them before the first result; {sum(map(bool, measure.case_seconds.values()))} of "
        f"{measure.records} cases ran, of {len(first)} ops and tests\n"
        f"{MOST_USED - len(absent)} of the {MOST_USED} most used ops have a result, the last after "
        f"{max(first.get(op, 0) for op in wanted):.1f} s of cases; without one: {absent}"
    )


def estimate(selection: list[str]) -> None:
    """Checks each line of progress against the time that was left, and against a count of cases."""
    delay = {"SIM_COMPILE_MS": str(COMPILE_MILLISECONDS)}
    measure = run(*selection, "--jobs", 1, **delay)
    lines = re.findall(r"(\d+)/(\d+) run, .*, ([\d:]+), about ([\d:]+) left", measure.progress)
    errors = []
    for done, total, *clocks in lines:
        now, said = (
            sum(int(part) * 60**power for power, part in enumerate(reversed(clock.split(":"))))
            for clock in clocks
        )
        counted = (now - measure.first_result) * (int(total) / int(done) - 1)
        left = measure.seconds - now
        errors.append([abs(guess - left) / measure.seconds for guess in (said, counted)])
        print(f"at {now} s, {left:.0f} s were left: said {said}; by count {counted:.0f}")
    for name, column in zip(("the estimate", "a count"), zip(*errors, strict=True), strict=True):
        print(
            f"{name} is off by {statistics.mean(column):.0%} of the run's {measure.seconds:.0f} s "
            f"on average, and {max(column):.0%} at most"
        )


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
    include = ROOT / "include"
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
        "spares": spares,
        "compile": compile_delay,
        "workers": workers,
        "memory": memory,
        "shards": shards,
        "missing": missing,
        "budget": budget,
        "estimate": estimate,
        "scale": scale,
    }
    split = arguments.index("--") if "--" in arguments else len(arguments)
    names, selection = arguments[:split], arguments[split + 1 :]
    if set(names) - set(parts):
        sys.exit(__doc__)
    device = selection[selection.index("--device") :][:2] if "--device" in selection else []
    run(*device, "--case", "core/add.Tensor/float32/dense")  # fills the cache
    for name in names or parts:
        parts[name](selection)


if __name__ == "__main__":
    main(sys.argv[1:])
