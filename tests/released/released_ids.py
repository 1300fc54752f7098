"""A release's million case ids, in a tenth of a megabyte.

An id is SUITE/OP/DTYPE/SCENARIO, and an op's ids are a few products of dtypes and scenarios.
`xzcat` shows each op, then a line for each product, with the depth at which each dtype starts:

    core/exp
     smoke:/float32|deep:/float16 /self=offset|/self=transposed

The dtype and the scenario are empty in an id that has fewer parts.
"""

import lzma
from collections import defaultdict

DEPTHS = ("smoke", "standard", "deep")
#: The profile decides only the backends that end an id.
LISTING = ("list", "--device", "cpu", "--suite", "core,modules,dynamo,distributed", "--depth")


def _lines(ids_by_depth):
    first_depth = {case: depth for depth in reversed(DEPTHS) for case in ids_by_depth[depth]}
    ops = defaultdict(lambda: defaultdict(list))
    for case, depth in first_depth.items():
        suite, op, *rest = case.split("/")
        rest = [f"/{part}" for part in rest]
        ops[f"{suite}/{op}"]["".join(rest[1:])].append(f"{depth}:{''.join(rest[:1])}")
    for op, scenarios in ops.items():
        products = defaultdict(list)
        for scenario, dtypes in scenarios.items():
            products["|".join(dtypes)].append(scenario)
        yield f"{op}\n"
        yield from (f" {dtypes} {'|'.join(names)}\n" for dtypes, names in products.items())


def write(path, ids_by_depth):
    text = "".join(_lines(ids_by_depth))
    path.write_bytes(lzma.compress(text.encode(), preset=6 | lzma.PRESET_EXTREME))
    assert all(set(read(path, depth)) == set(ids_by_depth[depth]) for depth in DEPTHS)


def read(path, depth):
    depths = DEPTHS[: DEPTHS.index(depth) + 1]
    for line in lzma.decompress(path.read_bytes()).decode().splitlines():
        if not line.startswith(" "):
            op = line
            continue
        dtypes, scenarios = (words.split("|") for words in line[1:].split(" "))
        for first_depth, dtype in (word.split(":", 1) for word in dtypes):
            if first_depth in depths:
                yield from (op + dtype + scenario for scenario in scenarios)
