"""Measures the core suite's speed, each figure as a ratio within one run of this script.

    python bench/speed.py usual|limit... [--device sim] [--jobs 1] [--op NAME,...] [--shard I/N]

usual   compared calls a second on small inputs, against pytest with op_db's samples, and where
        the time goes
limit   the time of `standard`, against that of its kernel calls and copies alone

It uses the `devgauge` on PATH, which must belong to this Python. Linux only.
"""

import argparse
import array
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

from memory_limits import GB, jobs_that_fit

HERE = Path(__file__).resolve().parent
# Some of each family, among the ops that op_db and ATen give the same name.
USUAL_OPS = (
    "abs,neg,exp,sqrt,tanh,sigmoid,add,sub,mul,div,pow,eq,lt,maximum,where,clamp,lerp,addcmul,"
    "sum,mean,amax,argmax,cumsum,var,logsumexp,mm,bmm,addmm,index_select,gather,scatter,masked_fill,"
    "sort,topk,cat,flip,roll,tril,native_layer_norm,constant_pad_nd"
)
USUAL_DTYPES = "float32,float64,bfloat16,int32,int64,bool"
# The scenarios that set a size of ten or more, or repeat a call. In the rest, operands are about
# as large as op_db's.
SIZED = [*(f"*={digits}*" for digits in range(10, 100)), "*dims=*", "*total=*", "*threads*"]
SLOW_SECONDS = 0.01
WORKER_MEMORY = GB  # one of pytest's, which unlike devgauge's have no guard
TIMED = ("kernel calls", "uploads", "downloads", "waits")


@dataclass
class Measure:
    calls: int
    seconds: float
    working: float  # from the first result to the end
    cases: list[float] = field(default_factory=list)  # the seconds of each
    unusable: int = 0  # cases after which the worker had to be replaced

    @property
    def rate(self) -> float:
        return self.calls / self.working

    def __str__(self) -> str:
        return f"{self.calls} calls, {self.rate:.0f} a second, {self.seconds:.1f} s in all"


def run(options: argparse.Namespace, work: Path, *words: object, **env: str) -> Measure:
    out = Path(tempfile.mkdtemp(dir=work))
    results = out / "results.jsonl"
    command = ["devgauge", "run", "--device", options.device, "--jobs", options.jobs, "--out", out]
    began = time.monotonic()
    process = subprocess.Popen(
        [*map(str, command), *map(str, words)], env={**os.environ, **env}, stdout=subprocess.DEVNULL
    )
    while process.poll() is None and not (results.exists() and results.stat().st_size):
        time.sleep(0.002)
    first = time.monotonic()
    if process.wait() not in (0, 1):
        sys.exit(f"{process.args!r} exited {process.returncode}")
    ended = time.monotonic()
    measure = Measure(0, ended - began, ended - first)
    with results.open("rb") as lines:
        for record in map(json.loads, lines):
            measure.calls += record["checks"]
            measure.cases.append(record["seconds"])
            measure.unusable += "unusable afterwards" in (record.get("detail") or "")
    return measure


def run_pytest(options: argparse.Namespace, work: Path, ops: str) -> Measure:
    log = work / "usual.log"
    env = {
        "USUAL_IMPORTS": "devgauge.sim" if options.device == "sim" else options.imports,
        "USUAL_OPS": ops,
        "USUAL_DTYPES": USUAL_DTYPES,
        "USUAL_LOG": str(log),
    }
    command = [sys.executable, "-m", "pytest", "-q", "--tb=no", "-pno:cacheprovider", "-c/dev/null"]
    command += [f"-n{options.jobs}"] if options.jobs > 1 else []
    began = time.monotonic()
    done = subprocess.run(
        [*command, str(HERE / "speed_parts/usual_way.py")],
        env={**os.environ, **env},
        capture_output=True,
        text=True,
        check=False,
    )
    seconds = time.monotonic() - began
    if done.returncode not in (0, 1) or not log.exists():
        sys.exit(f"pytest exited {done.returncode}:\n{done.stdout}{done.stderr}")
    starts, ends, calls = zip(*map(str.split, log.read_text().splitlines()), strict=True)
    working = max(map(float, ends)) - min(map(float, starts))
    return Measure(sum(map(int, calls)), seconds, working)


def small_inputs_only(device: str, work: Path) -> Path:
    rule = {"match": SIZED, "expect": "skip", "reason": "not a small input"}
    layer = work / "small.yaml"
    layer.write_text(json.dumps({"devices": {device: {"rules": [rule]}}}))
    return layer


def breakdown(measure: Measure, jobs: int) -> str:
    """Slow cases load or compile a kernel. Between cases, a worker may be being replaced."""
    quick = [seconds for seconds in measure.cases if 0 < seconds < SLOW_SECONDS]
    slow = [seconds for seconds in measure.cases if seconds >= SLOW_SECONDS]
    between = measure.working * jobs - sum(measure.cases)
    return (
        f"{sum(quick):.1f} s in {len(quick)} quick cases, {sum(slow):.1f} s in {len(slow)} of "
        f"{SLOW_SECONDS * 1000:.0f} ms or more, {between:.1f} s between cases; "
        f"{measure.unusable} cases left the device unusable"
    )


def cache_with_timed_bridge(work: Path) -> dict[str, str]:
    """The environment in which workers load timed_bridge.c in place of the bridge."""
    from devgauge import _cache, _store

    real, root, copy = _cache.fill("bridge") / "bridge.so", _store.folder().parent, work / "cache"
    shutil.copytree(root, copy, symlinks=True)
    bridge = copy / real.relative_to(root)
    bridge.unlink()
    source, includes = HERE / "speed_parts/timed_bridge.c", [HERE.parent, HERE.parent / "include"]
    compiler = ["cc", "-O2", "-shared", "-fPIC", *(f"-I{path}" for path in includes)]
    subprocess.run([*compiler, str(source), "-o", str(bridge), "-ldl"], check=True)
    (work / "times").write_bytes(bytes(8 * len(TIMED)))
    return {
        "DEVGAUGE_CACHE": str(copy),
        "TIMED_BRIDGE": str(real),
        "TIMED_LOG": str(work / "times"),
    }


def find_limit(options: argparse.Namespace, work: Path, *selection: object) -> float:
    """Runs the selection with the timed bridge, and prints the parts of the limit that it gives."""
    with tempfile.TemporaryDirectory(dir=work) as folder:
        run(options, work, *selection, **cache_with_timed_bridge(Path(folder)))
        nanoseconds = array.array("q", Path(folder, "times").read_bytes())
    seconds = [n / 1e9 / options.jobs for n in nanoseconds]
    parts = ", ".join(f"{name} {part:.2f} s" for name, part in zip(TIMED, seconds, strict=True))
    print(f"the limit: {parts}")
    return sum(seconds)


def usual(options: argparse.Namespace, work: Path) -> None:
    ops = options.op or USUAL_OPS
    layer = small_inputs_only(options.device, work)
    selection = ["--op", ops, "--dtype", USUAL_DTYPES, "--registry", layer]
    theirs = run_pytest(options, work, ops)
    ours = run(options, work, *selection)
    print(f"pytest:   {theirs}\ndevgauge: {ours}\n          {breakdown(ours, options.jobs)}")
    at_limit = ours.calls / find_limit(options, work, *selection)
    print(
        f"{ours.rate / theirs.rate:.0f} times the calls a second; with start-up, "
        f"{ours.calls / ours.seconds / (theirs.calls / theirs.seconds):.0f} times; "
        f"at the limit, {at_limit / theirs.rate:.0f} times"
    )


def limit(options: argparse.Namespace, work: Path) -> None:
    selection = ["--shard", options.shard, *(["--op", options.op] if options.op else [])]
    whole = run(options, work, *selection)
    print(f"devgauge: {whole}")
    print(f"{whole.working / find_limit(options, work, *selection):.2f} times the limit (goal 2)")


def main() -> None:
    parts = {"usual": usual, "limit": limit}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--device", default="sim")
    parser.add_argument("--imports", default="", help="the modules that load it, for pytest")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--op", default="")
    parser.add_argument("--shard", default="1/1", help="the part of `standard` that limit runs")
    options = parser.parse_args()
    options.jobs = jobs_that_fit(options.jobs, WORKER_MEMORY)
    os.environ["OMP_NUM_THREADS"] = "1"
    with tempfile.TemporaryDirectory() as work:
        run(options, Path(work), "--op", "add", "--depth", "smoke")  # fills the cache
        for part in options.parts:
            parts[part](options, Path(work))


if __name__ == "__main__":
    main()
