"""Times levels on a device, with one worker and nothing compiled yet. Exits 1 if one is too slow.

    python bench/level_time.py --device pjrt_cpu --out out bringup inference

Further options, such as --budget, go to `devgauge run`. devgauge's own bridge is built beforehand.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

GOAL_SECONDS = {"bringup": 60, "inference": 600, "training": float("inf")}
#: Where backends keep kernels between processes. Each is pointed at an empty folder.
KERNEL_CACHES = ("TRITON_CACHE_DIR", "FLAGGEMS_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR")
DEVGAUGE = [sys.executable, "-m", "devgauge"]


def cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def is_in_time(level: str, device: str, out: Path, options: list[str]) -> bool:
    selection = ["--device", device, "--level", level]
    cost = subprocess.check_output([*DEVGAUGE, "list", *selection, "--cost"], text=True)
    with tempfile.TemporaryDirectory() as empty:
        cold = {**os.environ, **{name: f"{empty}/{name}" for name in KERNEL_CACHES}}
        cold.pop("XLA_PERSISTENT_CACHE_PATH", None)
        started, before = time.monotonic(), cpu_seconds()
        command = [*DEVGAUGE, "run", *selection, "--jobs", "1", "--out", str(out), *options]
        subprocess.run(command, env=cold, check=False)
        seconds, spent = time.monotonic() - started, cpu_seconds() - before
    run = json.loads((out / "run.json").read_text())
    counts = ", ".join(f"{count} {status}" for status, count in run["counts"].items() if count)
    times = f"{seconds:.0f} s, {spent:.0f} CPU s"
    print(f"{level}: {times}, {cost.split()[-1]} signatures; {counts}", flush=True)
    return run["complete"] and seconds <= GOAL_SECONDS[level]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("levels", nargs="+", choices=GOAL_SECONDS)
    parser.add_argument("--device", required=True)
    parser.add_argument("--out", required=True, help="each level's run goes in OUT-LEVEL")
    options, others = parser.parse_known_args()
    subprocess.run([*DEVGAUGE, "build"], check=True, stdout=subprocess.DEVNULL)
    in_time = [
        is_in_time(level, options.device, Path(f"{options.out}-{level}"), others)
        for level in options.levels
    ]
    return 0 if all(in_time) else 1


if __name__ == "__main__":
    sys.exit(main())
