"""Plants a wrong value in one op of `sim`, runs all the models, and sees which of them fail.

    python bench/model_faults.py [OP...]

Each op takes one run of the suite, with the `devgauge` on PATH. Which models use it is read from
the traces. Exits 1 unless exactly those fail, and every other model passes all its calls.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

TRACES = Path(__file__).resolve().parents[1] / "suites/models"
OPS = ["gelu", "cumsum", "mm", "convolution", "native_layer_norm_backward", "_grouped_mm"]


def users(op: str) -> set[str]:
    def uses(trace: Path) -> bool:
        calls = map(json.loads, trace.read_text().splitlines()[1:])
        return any(call["op"].partition(".")[0].removesuffix("_") == op for call in calls)

    return {trace.stem for trace in TRACES.glob("*.trace") if uses(trace)}


def not_passing(op: str) -> list[dict[str, str]]:
    with tempfile.TemporaryDirectory() as out:
        done = subprocess.run(
            [
                "devgauge",
                "run",
                "--device",
                "sim",
                "--suite",
                "models",
                "--jobs",
                "1",
                "--out",
                out,
            ],
            env={**os.environ, "SIM_FAULTS": f"wrong_value:{op}"},
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode not in (0, 1):
            sys.exit(done.stderr)
        records = map(json.loads, Path(out, "results.jsonl").read_text().splitlines())
        return [record for record in records if record["status"] != "pass"]


def main(ops: list[str]) -> int:
    exact = True
    print("| Op | Models that use it | Of those, fail | Others that do not pass | Failing calls |")
    print("|---|---|---|---|---|")
    for op in ops:
        expected, records = users(op), not_passing(op)
        failing = {each["id"].split("/")[1] for each in records if each["status"] == "fail"}
        others = {each["id"].split("/")[1] for each in records} - expected
        counts = len(expected), len(expected & failing), len(others), len(records)
        print(f"| `{op}` | {' | '.join(map(str, counts))} |", flush=True)
        for model in sorted((expected - failing) | others):
            print(f"{op}: {model} {'is accused' if model in others else 'passes'}", file=sys.stderr)
        exact &= bool(expected) and failing == expected and not others
    return 0 if exact else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or OPS))
