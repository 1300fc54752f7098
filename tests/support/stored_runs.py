"""Run folders written as another tool would write them, for the tests of the gate and reports."""

import json
from collections import Counter
from pathlib import Path

HOSTILE = (
    "=cmd|'/c calc'!A1 </script><img src=x onerror=\"document.title='broken'\"> ]]> <!-- &amp; "
    "`a` [b](c) @d \x1b[31m\x00 \udcff \ufffe \u2028 é\n| e |\r\n# f"
)


def record(case, status="pass", **fields):
    """A result whose suite, op, dtype and backend are read from its id."""
    suite, name, *rest = case.split("/")
    if suite == "models":
        name, *rest = rest
    line = {"id": case, "suite": suite, "op": name.split(".")[0].rstrip("_"), "dtype": None}
    if rest and rest[0].startswith(("float", "int")):
        line["dtype"] = rest[0]
    if "/backend=" in case:
        line["backend"] = case.split("/backend=")[1]
    if status != "pass":
        line["reason"] = f"because of {status}"
    return {**line, "status": status, "checks": 1, "seconds": 0.25, **fields}


def write_run(folder, results, **summary):
    """`results` is a list of records, or maps ids to statuses."""
    if isinstance(results, dict):
        results = [record(*item) for item in results.items()]
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "results.jsonl").write_text("".join(json.dumps(line) + "\n" for line in results))
    counts = Counter(line["status"] for line in results)
    whole = {"version": 1, "device": "acme", "complete": True, "planned": len(results)}
    (folder / "run.json").write_text(json.dumps({**whole, "counts": counts, **summary}))
    return folder


def many(status, count, op="add", suite="core"):
    return {f"{suite}/{op}/float32/{status}{number}": status for number in range(count)}
