"""Fits the points in reports/causes/clues.c to runs whose faults are known.

    cmake --build build/release --target bench_causes_clues
    python bench/causes_fit.py build/release/bench_causes_clues FOLDER...

Each FOLDER is a seed's from causes.py, or any with a `run` and a `truth.json` like theirs.
Every cluster is a choice among its hosts and "none", and the right choices are made likely.
Points keep their sign, and are drawn towards what they were. Score them on other seeds.
"""

from __future__ import annotations

import argparse
import collections
import dataclasses
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

import torch
from causes import Truth, read_truth
from torch import Tensor

SOURCE = Path(__file__).parents[1] / "reports/causes/clues.c"
POINTS = re.compile(r"(\bclue\(c,[^;]*?,\s+)(-?\d+)(,\s+)(-?\d+)\);")
POINTS_PER_NAT = 4
#: What it costs to leave the old points, and for a clue's two to differ.
STIFFNESS, LIKENESS = 2.0, 0.4
#: A wrong host hides a fault, and so costs more than a missed one.
WRONG_HOST = 0.03
#: A choice that is less likely than this has misleading evidence, and is not worth bending to.
HOPELESS = 0.03


@dataclasses.dataclass
class Choice:
    """`hosts` tells of each whether it is right, whether it has the same op, and its clues."""

    hosts: list[tuple[bool, bool, str]]
    weight: float


def faults_of(line: str, truth: Truth, masked: set[str]) -> frozenset[str]:
    """Those that fail all of a cluster's cases, or else the one that fails the most."""
    effect, *cases = line.split("\t")
    counts = collections.Counter(fault for case in cases for fault in sorted(truth.get(case, ())))
    known = sum(case in truth for case in cases)
    faults = {fault for fault, count in counts.items() if count == known}
    faults = faults or {fault for fault, _ in counts.most_common(1)}
    # A fault with no case of its own can still show, by an effect of its own.
    return frozenset(faults & masked if effect != "values" and faults & masked else faults)


def choices_in(program: Path, folder: Path) -> Iterator[Choice]:
    _, truth, masked = read_truth(folder)
    lines = subprocess.check_output([program, folder / "run"], text=True).split("\n")[:-1]
    faults = [faults_of(line, truth, masked) for line in lines[::2]]
    clusters = collections.Counter(faults)
    for own, line in zip(faults, lines[1::2], strict=True):
        words = [word.split(",") for word in line.split()]
        if not own or any(certainty == "1" for _, certainty, _, _ in words):
            continue
        hosts = [(faults[int(rank)], same == "1", clues) for rank, _, same, clues in words]
        # A host that may be of this fault or of another is neither right nor wrong.
        weighed = [
            (its <= own, same, clues)
            for its, same, clues in hosts
            if clues and its and (its <= own or not its & own)
        ]
        if any(right for right, _, _ in weighed) or not any(its & own for its, _, _ in hosts):
            yield Choice(weighed, clusters[own] ** -0.3)


def fit(choices: list[Choice], old: Tensor) -> Tensor:
    """Points have a row for each clue, and are in nats here."""
    hosts = [host for choice in choices for host in choice.hosts]
    owner = torch.repeat_interleave(torch.tensor([len(choice.hosts) for choice in choices]))
    right = torch.tensor([host[0] for host in hosts])
    # Each set of clues that occurs is a row, and adds up some of the points.
    rows: dict[tuple[bool, str], int] = {}
    row = torch.tensor([rows.setdefault(host[1:], len(rows)) for host in hosts])
    held = [
        [2 * n + (not same_op) for n, digit in enumerate(clues) if digit == "1"]
        for same_op, clues in rows
    ]
    columns = torch.tensor([column for each in held for column in each])
    owners = torch.repeat_interleave(torch.tensor([len(each) for each in held]))
    weights = torch.tensor([choice.weight for choice in choices])
    zeros = torch.zeros(len(choices))
    alone = zeros.index_add(0, owner, right.float()) == 0
    low, high = torch.where(old > 0, 0.0, -30.0), torch.where(old < 0, 0.0, 30.0)
    new = old.clone().requires_grad_()
    optimizer = torch.optim.Adam([new])
    for step in range(250, 0, -1):
        points = torch.zeros(len(rows)).index_add(0, owners, new.flatten().index_select(0, columns))
        odds = points.index_select(0, row).clamp(-40, 40).exp()
        good, bad = (zeros.index_add(0, owner, odds * each) for each in (right, ~right))
        chosen, refused = (good + alone) / (1 + good + bad), 1 / (1 + bad)
        losses = -(chosen + HOPELESS).log() - WRONG_HOST * (refused + HOPELESS).log()
        penalty = STIFFNESS * (new - old).square().sum()
        penalty = penalty + LIKENESS * (new[1:, 0] - new[1:, 1]).square().sum()
        optimizer.zero_grad()
        torch.autograd.backward((weights * losses).sum() + penalty / 2)
        optimizer.param_groups[0]["lr"] = step / 1000
        optimizer.step()
        with torch.no_grad():
            new.clamp_(low, high)
    return new.detach()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="bench_causes_clues, built from this source")
    parser.add_argument("folders", type=Path, nargs="+", metavar="FOLDER")
    options = parser.parse_args()
    source = SOURCE.read_text()
    old = torch.tensor([[int(found[2]), int(found[4])] for found in POINTS.finditer(source)])
    choices = [it for folder in options.folders for it in choices_in(options.program, folder)]
    if any(len(clues) != len(old) for choice in choices for *_, clues in choice.hosts):
        parser.error(f"{options.program} does not have the {len(old)} clues of {SOURCE}")
    points = iter((fit(choices, old / POINTS_PER_NAT) * POINTS_PER_NAT).round().int().tolist())

    def rewritten(found: re.Match[str]) -> str:
        same_op, other_op = next(points)
        return f"{found[1]}{same_op}{found[3]}{other_op});"

    SOURCE.write_text(POINTS.sub(rewritten, source))
    print(f"{len(old)} clues were fitted to {len(choices)} choices; build again to use them")


if __name__ == "__main__":
    main()
