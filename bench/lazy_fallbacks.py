"""Compares devgauge's `fallback` verdicts on torch's lazy device with the device's own counters.

    python bench/lazy_fallbacks.py [SELECTION...]

It runs the selection twice with the `devgauge` on PATH: once with the observer alone, and once
with the observer off and the counters alone. Exits 1 if a case falls back in only one of them.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

LAZY = {"device_type": "lazy", "synchronize": "torch._lazy:mark_step", "start": "fork"}
NOT_FALLBACKS = ("aten::_local_scalar_dense", "aten::copy")
PROFILES = {
    "observer": {**LAZY, "capabilities": [], "setup": "torch._lazy.ts_backend:init"},
    "counters": {
        **LAZY,
        "capabilities": [],
        "setup": "lazy_fallbacks:start_unobserved",
        "fallback_counter": "lazy_fallbacks:count",
    },
}


def start_unobserved() -> None:
    import torch
    import torch._lazy.metrics
    import torch._lazy.ts_backend

    torch._lazy.ts_backend.init()
    torch._C._autograd._enable_record_function(False)


def count() -> int:
    """The lazy device counts under each op's name. Copies and scalar reads are no fallbacks."""
    from torch._lazy import metrics

    names = [name for name in metrics.counter_names() if name.startswith("aten::")]
    return sum(metrics.counter_value(name) for name in names if name not in NOT_FALLBACKS)


def fell_back(profile: str, folder: Path, selection: list[str]) -> dict[str, bool]:
    """For each case with a right answer."""
    path = os.pathsep.join(filter(None, [str(Path(__file__).parent), os.getenv("PYTHONPATH")]))
    words = ["--device", profile, "--registry", folder / "lazy.yaml", "--out", folder / profile]
    done = subprocess.run(
        ["devgauge", "run", *map(str, words), *selection],
        env={**os.environ, "PYTHONPATH": path},
        stdout=subprocess.DEVNULL,
        check=False,
    )
    if done.returncode not in (0, 1):
        sys.exit(done.returncode)
    lines = (folder / profile / "results.jsonl").read_text().splitlines()
    records = map(json.loads, lines)
    if profile == "counters" and any("ran on the CPU" in line for line in lines):
        sys.exit("the observer was not off")
    return {
        record["id"]: record["status"] == "fallback"
        for record in records
        if record["status"] in ("pass", "fallback")
    }


def main(selection: list[str]) -> int:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "lazy.yaml").write_text(json.dumps({"version": 1, "devices": PROFILES}))
        observed, counted = (fell_back(profile, folder, selection) for profile in PROFILES)
    cases = sorted(observed.keys() & counted.keys())
    differing = [case for case in cases if observed[case] != counted[case]]
    for case in differing:
        print(f"only the {'observer' if observed[case] else 'counters'}: {case}")
    both = sum(observed[case] and counted[case] for case in cases)
    print(f"{len(cases)} cases: {both} fall back by both, {len(differing)} by only one")
    return 1 if differing or not cases else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or ["--depth", "smoke", "--dtype", "float32,int64"]))
