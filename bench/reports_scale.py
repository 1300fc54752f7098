"""How the time and memory of the commands that read results grow with ten times the results.

    python bench/reports_scale.py [SMALLER_COUNT]

Needs `devgauge` on PATH, and 1 GB of scratch space. The commands' launcher is Python, whose start
is measured too, and taken off the times.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from synthetic_runs import write_run

COMMANDS = [
    "gate new --min-pass 50",
    "baseline old --out known",
    "gate new --baseline known",
    "diff old new",
    "merge new --out merged",
    "report new --format junit --out /dev/null",
    "report new --format csv --out /dev/null",
    "report old new --format markdown --out /dev/null",
    "report old new --format html --out site",
]


def measure(command: str, folder: Path) -> tuple[float, float]:
    """CPU seconds and peak megabytes."""
    child = subprocess.Popen(["devgauge", *command.split()], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in (0, 1):
        sys.exit(f"devgauge {command} exited {child.returncode}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def measure_all(count: int) -> list[tuple[float, float]]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_run(folder / "old", count, day=0)
        write_run(folder / "new", count, day=1)
        start = min(measure("--help", folder)[0] for _ in range(3))
        figures = [measure(command, folder) for command in COMMANDS]
        sizes = [(folder / name).stat().st_size / 1e6 for name in ("old/results.jsonl", "known")]
        print(f"{count:,} results: {sizes[0]:.0f} MB, and a baseline of {sizes[1]:.1f} MB")
        return [(seconds - start, megabytes) for seconds, megabytes in figures]


def main() -> None:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 200_000
    for command, small, large in zip(
        COMMANDS, measure_all(count), measure_all(10 * count), strict=True
    ):
        print(
            f"{command:50} {large[0]:5.2f} s (x{large[0] / small[0]:4.1f})"
            f" {large[1]:5.0f} MB (x{large[1] / small[1]:4.1f})"
        )


if __name__ == "__main__":
    main()
