"""The pytest plugin's memory on one large file whose tests leak.

python bench/upstream_memory.py [TESTS]
"""

import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

LEAK = 20_000  # bytes that each test keeps
LIMIT = 0.5  # GiB, for --devgauge-memory

TESTS = """
import os, resource, pytest, torch
kept = []

@pytest.mark.parametrize("n", range({count}))
def test_leaks(device, n):
    kept.append(b"x" * {leak} + bytes(n % 2 + 1))
    torch.empty(1, device=device)
    if n % 100 == 0:
        with open("workers", "a") as file:
            print(os.getpid(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, file=file)
"""
CONFTEST = """
import resource

def pytest_unconfigure():  # the user's process is the last to end
    open("front", "w").write(str(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss))
"""


def main(count: int = 50_000) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "test_leaks.py").write_text(TESTS.format(count=count, leak=LEAK))
        (folder / "conftest.py").write_text(CONFTEST)
        options = ["--device=sim", "--devgauge-out=out", f"--devgauge-memory={LIMIT}"]
        command = [sys.executable, "-m", "pytest", "-q", *options]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        passed = json.loads((folder / "out" / "run.json").read_text())["counts"]["pass"]
        samples = [line.split() for line in (folder / "workers").read_text().splitlines()]
        front = int((folder / "front").read_text())
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    sizes = [int(size) for _, size in samples]
    print(f"{passed} tests passed, leaking {count * LEAK >> 20} MiB")
    print(f"workers used: {len({pid for pid, _ in samples})}")
    print(
        f"a worker after collection: {sizes[0] >> 10} MiB; at its largest: {max(sizes) >> 10} MiB"
    )
    print(f"pytest's own process at its largest: {front >> 10} MiB")
    print(f"CPU time for each test: {(usage.ru_utime + usage.ru_stime) / count * 1e3:.1f} ms")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
