"""Draws faults at random, and keeps those that have a witness."""

from __future__ import annotations

import dataclasses
import importlib
import itertools
import mmap
import os
import random
import signal
import traceback
from collections.abc import Iterator

import torch

from witness import alter
from witness.corpus import Call
from witness.observe import Experiment, reads_out_of_bounds, shows_a_difference
from witness.triggers import CONDITIONS, COPIES, Kind, unchanged

#: Limits on the search for one witness. A fault whose witness lies past them is not planted.
MOST_EXPERIMENTS = 40
MOST_SECONDS = 3
#: How many faults of a kind are drawn in the hope of one with a witness.
MOST_DRAWS = 20

_PLUMBING = {"device", "layout", "pin_memory", "generator", "non_blocking", "implicit"}


@dataclasses.dataclass(frozen=True)
class Fault:
    kind: Kind
    op: str
    dtype: str | None  # of the witness
    restricted: bool  # to that dtype
    operand: str | None
    condition: str | None

    def __str__(self) -> str:
        name, plus, conditions = self.kind.name.partition("+")
        words = [name, f"@{self.operand}" if self.operand else "", plus, conditions]
        words += [f"+{self.condition}" if self.condition else "", f":{self.op}"]
        return "".join([*words, f":{self.dtype}" if self.restricted else ""])


def with_copy_path(corpus: dict[str, list[Call]]) -> dict[str, list[Call]]:
    """Adds sim's three copies, from the arguments that clone was given."""
    copies = [
        Call(torch.ops.aten.copy_.default, {"self": torch.ones_like(t), "src": t})
        for t in (call.arguments["self"] for call in corpus["clone"])
    ]
    hosts = {"copy": (), "upload": ("src",), "download": ("self",)}
    return corpus | {
        op: [dataclasses.replace(call, on_host=frozenset(hosts[op])) for call in copies]
        for op in COPIES.split()
    }


def _operands(kind: Kind, call: Call) -> list[str]:
    if kind.name != "ignored_argument":
        return call.tensor_names()
    return sorted(call.arguments.keys() - _PLUMBING - set(call.tensor_names()[:1]))


def _draw(kind: Kind, op: str, calls: list[Call], rng: random.Random) -> Fault:
    restricted = bool(kind.dtypes) and rng.random() < 0.4
    operands = _operands(kind, rng.choice(calls)) if kind.operand else []
    aimed = kind.name == "ignored_argument" or (len(operands) > 1 and rng.random() < 0.5)
    return Fault(
        kind,
        op,
        rng.choice(kind.dtypes) if restricted or kind.needs_dtype else None,
        restricted,
        rng.choice(operands) if aimed and operands else None,
        rng.choice(list(CONDITIONS)) if kind.conditions and rng.random() < 0.3 else None,
    )


def _experiments(fault: Fault, calls: list[Call]) -> Iterator[Experiment]:
    """A few from each call in turn, so that one unfit call cannot use up the search."""
    for call in calls:
        if fault.dtype and call.dtypes and getattr(torch, fault.dtype) not in call.dtypes:
            continue
        typed = alter.in_dtype(call, getattr(torch, fault.dtype)) if fault.dtype else call
        met = CONDITIONS.get(fault.condition or "", unchanged)(typed)
        yield from itertools.islice((e for each in met for e in fault.kind.trigger(each)), 10)


def _try_each(fault: Fault, calls: list[Call], progress: mmap.mmap, last: int | None) -> bool:
    """With `last`, the device is sound, and only that experiment is tried for a flaw of its own."""
    os.environ["SIM_FAULTS"] = str(fault) if last is None else ""
    importlib.import_module("devgauge.sim")
    torch.manual_seed(0)
    for number, experiment in enumerate(
        itertools.islice(_experiments(fault, calls), MOST_EXPERIMENTS)
    ):
        progress[0] = number
        if last in (None, number):
            with torch.random.fork_rng([]):
                if shows_a_difference(experiment, "sim"):
                    return True
                if last == number:
                    return reads_out_of_bounds(experiment)
    return False


def _in_child(fault: Fault, calls: list[Call], last: int | None = None) -> tuple[bool | None, int]:
    """Whether a difference or a crash was seen (None if time ran out), and in which experiment."""
    with mmap.mmap(-1, 1) as progress:
        child = os.fork()
        if child == 0:
            signal.setitimer(signal.ITIMER_VIRTUAL, MOST_SECONDS)
            try:
                os._exit(int(_try_each(fault, calls, progress, last)))
            except BaseException:
                traceback.print_exc()
                os._exit(2)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        return None if code in (2, -signal.SIGVTALRM) else code != 0, progress[0]


def has_witness(fault: Fault, calls: list[Call]) -> bool:
    seen, number = _in_child(fault, calls)
    return bool(seen) and _in_child(fault, calls, number)[0] is False


def find(kind: Kind, corpus: dict[str, list[Call]], rng: random.Random) -> Fault | None:
    """A random fault of this kind that changes a result, if one turns up."""
    backward_only = kind.name.endswith("+backward")
    fitting = {
        op: calls
        for op in kind.ops.split() or corpus
        if (calls := [call for call in corpus.get(op, []) if kind.fits(call)])
        and (not backward_only or any("_backward" in call.op.name() for call in calls))
    }
    for _ in range(MOST_DRAWS if fitting else 0):
        op = rng.choice(sorted(fitting))
        calls = rng.sample(fitting[op], len(fitting[op]))
        fault = _draw(kind, op, calls, rng)
        if has_witness(fault, calls):
            return fault
    return None
