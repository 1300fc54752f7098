"""Made-up run folders of any size, laid out as real ones are, for the benchmarks of the reports."""

import itertools
import json
import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

DTYPES = [
    "bool",
    "uint8",
    "int8",
    "int32",
    "int64",
    "float16",
    "bfloat16",
    "float32",
    "float64",
    "complex64",
]
LAYOUTS = [
    "dense",
    "transposed",
    "offset",
    "sliced",
    "expanded",
    "channels_last",
    "empty",
    "scalar",
    "large",
]
SCENARIOS = [f"{operand}={layout}" for operand in ("self", "other", "out") for layout in LAYOUTS]


def cases() -> Iterator[tuple[str, str, str]]:
    """Endless (id, op, dtype), 810 for each op."""
    for number in itertools.count():
        op = f"op{number:04}"
        for form, dtype in itertools.product((op, f"{op}.out", f"{op}_"), DTYPES):
            for scenario in SCENARIOS:
                yield f"core/{form}/{dtype}/{scenario}", op, dtype


def outcome(case: str, op: str, dtype: str, trouble: float) -> dict[str, str]:
    """`trouble` is an op's draw from 0 to 1: the lower, the worse."""
    if dtype == "complex64":
        return {"status": "unsupported", "reason": "the profile does not claim complex64"}
    if trouble < 0.02:
        return {"status": "missing", "reason": f"no kernel for aten::{op}"}
    if trouble < 0.06:
        return {"status": "fallback", "reason": "computed on the CPU"}
    if trouble < 0.08:
        return {"status": "skip", "reason": "no library yet", "rule": "acme.yaml:12"}
    if trouble < 0.3 and dtype.endswith("float16") and "transposed" in case:
        return {
            "status": "fail",
            "reason": f"{random.randrange(1, 35)} of 35 values differ",
            "detail": f"worst at [0, 1]: got {random.random():.4f}, expected 1.0233",
        }
    return {"status": "pass"}


def write_run(folder: Path, count: int, device: str = "acme", day: int = 0) -> None:
    """Each `day` has fewer failing ops than the one before, and a few that fail only then."""
    folder.mkdir(parents=True)
    random.seed(f"{device} {day}")
    counts: Counter[str] = Counter()
    troubles: dict[str, float] = {}
    with (folder / "results.jsonl").open("w") as results:
        for case, op, dtype in itertools.islice(cases(), count):
            if op not in troubles:
                lasting = random.Random(device + op).random() * (1 + day / 5)
                troubles[op] = 0.2 if random.random() < 0.01 else lasting
            fields = outcome(case, op, dtype, troubles[op])
            status = fields.pop("status")
            counts[status] += 1
            rest = "".join(f',"{key}":"{value}"' for key, value in fields.items())
            results.write(
                f'{{"id":"{case}","suite":"core","op":"{op}","dtype":"{dtype}",'
                f'"status":"{status}","checks":1,"seconds":0.000020{rest}}}\n'
            )
    summary = {"version": 1, "device": device, "complete": True, "planned": count}
    summary |= {"counts": counts, "started": f"2026-01-{day + 1:02}T02:00:00Z"}
    (folder / "run.json").write_text(json.dumps(summary))
