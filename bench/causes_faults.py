"""Draws the ops and the ten faults of one seed of causes.py."""

from __future__ import annotations

import dataclasses
import functools
import importlib
import os
import random
import re
import subprocess
from collections import defaultdict

import torch
from witness.corpus import Call, base_name
from witness.triggers import CONDITIONS, FLOATS, KINDS, Kind, by

OPS, MOST_CASES = 20, 1000
#: Gradients' formulas and composite ops call these, so their faults show in other ops' cases too.
INNER = ("mul", "sum", "neg", "where", "exp", "mm")
#: How many ops each fault is in; 0 stands for sim's `*`. The last two share their op.
WIDTHS = (0, 6, 4, 1, 1, 1, 1, 1, 1, 1)

#: The kinds that bench/faults.py leaves out because any call finds them.
BLUNT = [
    Kind("wrong_value", by()),
    Kind("unwritten", by()),
    Kind("raise", by(), conditions=True),
    Kind("segfault+empty", by()),
    Kind("abort+channels_last", by()),
    Kind("missing_dtype", by(), FLOATS, needs_dtype=True),
    Kind("missing", by(), ()),
    Kind("fallback", by(), ()),
]
#: Each op that lacks a kernel needs a fix of its own, so these are never one fault in many ops.
NEVER_WIDE = ("missing", "fallback")
#: These spoil every call of their op and dtype, and so leave no case for another fault to fail.
BLINDING = ("wrong_value", "unwritten", "raise", "input_mutated", "missing_dtype", "stale_dtype")

#: An op can show a kind only if one of its case ids has this.
NEEDS = {
    r"strided_out|offset_out|overrun|word_write|out_not_resized": r"out=",
    r"strided_input|mixed_layout|stale_strides|result_strides": r"all=transposed",
    r"channels_last|abort": r"=channels_last",
    r"stride_zero": r"=expanded",
    r"high_rank": r"rank=[68]",
    r"host_scalar": r"=host",
    r"neg_ignored": r"=neg\b",
    r"conj_ignored": r"=conj",
    r"bool_width": r"/bool/",
    r"large_dim": r"=65603",
    r"large_total": r"total=",
    r"vector_tail": r"=1091",
    r"empty_skipped|segfault": r"\b[a-z]\d?=0",
    r"zero_dim_skipped": r"rank=0|=scalar\b",
    r"nan_": r"=nan",
    r"inf_|exp_overflow|square_overflow|denormal|negative_zero": r"=far",
    r"_detour": r"/int64/.*=wide",
    r"unchecked_index": r"=out_of_range",
    r"unchecked_dim": r"error=dim",
    r"unchecked_shape": r"=mismatched",
    r"unchecked_dtype": r"=(float64|int32|int64)",
    r"promotion|result_dtype": r"other=int16",
    r"stale_scalar|stale_option|ignored_argument": r"\w=(true|false|scalar\(|-?\d+\.\d)",
    r"wrong_value\+backward": r"backward",
}


@dataclasses.dataclass(frozen=True)
class Op:
    ids: str
    call: Call


@functools.cache
def table() -> dict[str, Op]:
    """The ops of the standard depth that are small enough to keep a run short."""
    listed = subprocess.check_output(["devgauge", "list", "--device", "sim"], text=True)
    ids, overloads = defaultdict(list), {}
    for case in listed.splitlines():
        form = case.split("/")[1]
        if form not in overloads:
            name, _, overload = form.partition(".")
            overloads[form] = getattr(getattr(torch.ops.aten, name, None), overload or "default", 0)
        if overloads[form] and not form.startswith("__i"):  # `--op` knows __ilshift__ as __lshift__
            ids[base_name(overloads[form])].append(case)
    return {
        op: Op("\n".join(cases), Call(overloads[min(cases).split("/")[1]], {}))
        for op, cases in sorted(ids.items())
        if len(cases) <= MOST_CASES or op in INNER or any(op in k.ops.split() for k in KINDS)
    }


def fits(kind: Kind, op: str, dtype: str | None) -> bool:
    found = table()[op]
    needs = [need for kinds, need in NEEDS.items() if re.search(kinds, kind.name)]
    return (
        op != "copy"
        and kind.fits(found.call)
        and (not kind.ops or op in kind.ops.split())
        and (not dtype or f"/{dtype}/" in found.ids)
        and all(re.search(need, found.ids) for need in needs)
    )


def spelled(kind: Kind, ops: list[str], dtype: str | None, rng: random.Random) -> str:
    name, plus, conditions = kind.name.partition("+")
    if kind.operand and len(ops) == 1 and ops != ["*"] and kind.name != "ignored_argument":
        arguments = table()[ops[0]].call.op._schema.arguments
        tensors = [a.name for a in arguments if "Tensor" in str(a.type) and not a.is_out]
        name += f"@{rng.choice(tensors)}" if len(tensors) > 1 and rng.random() < 0.5 else ""
    extra = f"+{rng.choice(list(CONDITIONS))}" if kind.conditions and rng.random() < 0.3 else ""
    end = f":{dtype}" if dtype else ""
    return ",".join(f"{name}{plus}{conditions}{extra}:{op}{end}" for op in ops)


def plant(
    kind: Kind, width: int, ops: list[str], rng: random.Random, grow: bool
) -> tuple[str, list[str]] | None:
    """The value for SIM_FAULTS, and its ops. With `grow`, an op may come from outside `ops`."""
    if width != 1 and (kind.name in NEVER_WIDE or kind.ops):
        return None
    blinding = width == 0 and kind.name in BLINDING
    dtypes = [dtype for dtype in kind.dtypes if not blinding or dtype != "float32"]
    restricted = dtypes and (kind.needs_dtype or blinding or rng.random() < 0.4)
    dtype = rng.choice(dtypes) if restricted else None
    fitting = [op for op in ops if fits(kind, op, dtype)]
    if not fitting and grow and width == 1:
        fitting = [op for op in table() if fits(kind, op, dtype)]
    if len(fitting) < (width or 4):
        return None
    chosen = rng.sample(fitting, width) if width else ["*"]
    return spelled(kind, chosen, dtype, rng), chosen


def hides(fault: str, other: str) -> bool:
    """Whether `fault` spoils every call in which `other` could show."""
    kind, _, *dtype = fault.split(",")[0].split(":")
    _, _, *other_dtype = other.split(",")[0].split(":")
    ops, other_ops = ({entry.split(":")[1] for entry in it.split(",")} for it in (fault, other))
    return (
        kind.partition("@")[0] in (*BLINDING, *NEVER_WIDE)
        and dtype in ([], other_dtype)
        and (other_ops <= ops or ops == {"*"})
    )


def sim_takes(faults: list[str]) -> bool:
    """It refuses an op that it cannot run, and does not start if it cannot allocate."""
    if (child := os.fork()) == 0:
        os.environ["SIM_FAULTS"] = ",".join(faults)
        try:
            importlib.import_module("devgauge.sim")
            torch.ones(2).to("sim").cpu()
            torch.empty(2, device="sim")
        except (ValueError, RuntimeError):
            os._exit(1)
        os._exit(0)
    return os.waitpid(child, 0)[1] == 0


def draw(seed: int) -> tuple[list[str], list[str]]:
    """The ops to run, and ten faults of ten kinds."""
    rng = random.Random(seed)
    while len((drawn := attempt(rng))[1]) < len(WIDTHS) or not sim_takes(drawn[1]):
        continue
    return drawn


def attempt(rng: random.Random) -> tuple[list[str], list[str]]:
    small = [op for op, found in table().items() if found.ids.count("\n") < MOST_CASES]
    ops = sorted({*rng.sample(small, OPS - 2), *rng.sample(INNER, 2)})
    kinds = rng.sample([*KINDS, *BLUNT], len(KINDS) + len(BLUNT))
    faults: list[str] = []
    chosen: list[str] = []
    for width in WIDTHS:
        shares = len(faults) == len(WIDTHS) - 1
        used = {re.split("[=@+:]", fault)[0] for fault in faults}
        for kind in kinds:
            if re.split("[=+]", kind.name)[0] in used:
                continue
            planted = plant(kind, width, chosen if shares else ops, rng, grow=not shares)
            if planted and not any(hides(f, planted[0]) or hides(planted[0], f) for f in faults):
                faults.append(planted[0])
                chosen = planted[1]
                ops = sorted({*ops, *chosen} - {"*"})
                break
    return ops, faults
