"""How the time and memory of `devgauge causes` grow with the number of failures.

    python bench/causes_scale.py [FAILURES]

Half of each made-up run fails, in five ways, of which one gives each op messages of its own.
"""

import itertools
import json
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from reports_scale import measure
from synthetic_runs import cases

COMMANDS = ["causes out", "causes out --json --ids", "causes out --rules"]


def failure(case: str, op: str, rng: random.Random) -> dict[str, Any]:
    word = "".join(rng.choices("abc", k=3)) + op.translate(
        str.maketrans("0123456789", "ghijklmnop")
    )
    wrong = {
        "status": "fail",
        "reason": f"the result is wrong: {rng.randrange(1, 35)} of 35 values differ",
        "detail": f"worst at [0, 1]: got {rng.random():.4f}, expected 1.0233, allowed 1.0e-05",
    }
    diagnosis = {"symptom": "wrong_values", "trigger": case.split("/")[-1], "smallest": case}
    choices: list[dict[str, Any]] = [
        wrong,
        {**wrong, "evidence": diagnosis},
        {"status": "fail", "reason": f"raised: the {word} is out of order"},
        {"status": "missing", "reason": f"no kernel: Could not run 'aten::{op}'"},
        {"status": "crash", "reason": "the worker was killed by SIGSEGV"},
    ]
    return rng.choice(choices)


def write_run(folder: Path, failures: int) -> None:
    folder.mkdir()
    rng = random.Random(0)
    counts: Counter[str] = Counter()
    with (folder / "results.jsonl").open("w") as results:
        for case, op, dtype in itertools.takewhile(lambda _: counts["bad"] < failures, cases()):
            fields = failure(case, op, rng) if rng.random() < 0.5 else {"status": "pass"}
            counts.update([fields["status"], "good" if len(fields) == 1 else "bad"])
            line = {"id": case, "suite": "core", "op": op, "dtype": dtype, "status": ""}
            whole = {**line, "checks": 1, "seconds": 0.001, **fields}
            results.write(json.dumps(whole, separators=(",", ":")) + "\n")
    planned = counts.pop("good") + counts.pop("bad")
    summary = {"version": 1, "device": "acme", "complete": True, "planned": planned}
    (folder / "run.json").write_text(json.dumps({**summary, "counts": counts}))


def main() -> None:
    most = int(sys.argv[1]) if len(sys.argv) > 1 else 200_000
    for failures in (most // 10, most):
        with tempfile.TemporaryDirectory() as scratch:
            write_run(Path(scratch, "out"), failures)
            start = min(measure("--help", Path(scratch))[0] for _ in range(3))
            for command in COMMANDS:
                seconds, megabytes = measure(command, Path(scratch))
                print(f"{failures:9,} {command:25} {seconds - start:5.2f} s {megabytes:5.0f} MB")


if __name__ == "__main__":
    main()
