"""Runs the cases of FlagGems' figures in docs/results-backends.md, with one worker.

    python bench/flaggems_cases.py --timeout 30 --out out     # any options of `devgauge run`

A kernel's first use costs a compile, so these are a sample. FlagGems' source is read and not
imported, so choosing needs no GPU.
"""

import ast
import importlib.util
import re
import subprocess
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

OTHER_DTYPES = "bfloat16,float64,int32,bool,complex64"
# Calls that are invalid or not promised, mixed dtypes, and millions of elements.
LEFT_OUT = re.compile(
    r"=(mismatched|stray|out_of_range)|error=|total=|_assert_async"
    r"|(?<!dtype)=(bool|u?int\d+|b?float\d+|complex\d+)\b"
)
# By their source, the first compiles one block for a whole dimension, and the others read far
# outside an operand.
AVOIDED = re.compile(
    r"group_norm.*=\d{3}|mse_loss/.*=(column|row|scalar|host)|nearest_exact1d/.*w=\d{5}"
)
DEVGAUGE = [sys.executable, "-m", "devgauge"]


def untuned_overloads(package: Path) -> Iterator[str]:
    """Those that FlagGems replaces from a file that does not tune kernels by timing."""
    files = {
        name.asname or name.name: package.parent / f"{node.module.replace('.', '/')}.py"
        for node in ast.parse((package / "ops/__init__.py").read_text()).body
        if isinstance(node, ast.ImportFrom) and node.module
        for name in node.names
    }
    table = (package / "__init__.py").read_text().partition("_FULL_CONFIG = (")[2]
    for overload, function in re.findall(r'^    \(\s*"([\w.]+)",\s*(\w+)', table, re.MULTILINE):
        if function in files and not re.search("autotune|libtuner", files[function].read_text()):
            yield overload


def listed(overloads: set[str], *options: str) -> list[str]:
    command = [*DEVGAUGE, "list", "--device", "flaggems", *options]
    cases = subprocess.check_output(command, text=True).split()
    return [case for case in cases if case.split("/")[1] in overloads]


def op_of(case: str) -> str:
    return case.split("/")[1].partition(".")[0].rstrip("_")


def chosen(overloads: set[str]) -> list[str]:
    standard = listed(overloads, "--dtype", "float32")
    indexed = {op_of(case) for case in standard if "out_of_range" in case}
    ops = sorted(set(map(op_of, standard)) - indexed)[::5]
    broadcast = {(op_of(case), x) for case in standard for x in re.findall(r"(\w+)=column", case)}

    def is_promised(case: str) -> bool:
        scalars = re.findall(r"(\w+)=(?:scalar|host)(?:,|$)", case)
        return all((op_of(case), operand) in broadcast for operand in scalars)

    half = [case for case in standard if zlib.crc32(case.encode()) % 2 == 0 and is_promised(case)]
    smoke = listed(overloads, "--depth", "smoke", "--dtype", OTHER_DTYPES)
    return [
        case
        for case in half + [case for case in smoke if case.endswith("/dense")]
        if op_of(case) in ops and not LEFT_OUT.search(case) and not AVOIDED.search(case)
    ]


if __name__ == "__main__":
    spec = importlib.util.find_spec("flag_gems")
    if not spec or not spec.origin:
        sys.exit("flag_gems is not installed")
    overloads = set(untuned_overloads(Path(spec.origin).parent))
    cases = [f"--case={case}" for case in chosen(overloads)]
    if not cases:  # a run with no --case would try every kernel
        sys.exit(f"no case was chosen: {spec.origin} is not laid out as in FlagGems 5.0.2")
    command = [*DEVGAUGE, "run", "--device", "flaggems", "--jobs", "1", *cases, *sys.argv[1:]]
    sys.exit(subprocess.call(command))
