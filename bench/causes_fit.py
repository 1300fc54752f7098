"""Fits the points in reports/causes/clues.c or signs.c to runs whose faults are known.

    cmake --build build/release --target bench_causes_clues
    python bench/causes_fit.py signs build/release/python/devgauge/bin/bench_causes_clues FOLDER...

Each FOLDER is a seed's from causes.py, or any with a `run` and a `truth.json` like theirs.
A cluster chooses among its hosts and "none", and a group among its causes and "none". The right
choices are made likely. Points keep their sign, and are drawn towards what they were. The signs
rest on the clues, so fit them last. Score them on other seeds.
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

SOURCES = Path(__file__).parents[1] / "reports/causes"
#: The numbers that end a call: a clue has two, for the same op and another, and a sign has one.
CALL = re.compile(r"\b(?:clue\(c|sign\(o),[^;]*?((?:,\s+-?\d+)+)\);")
NUMBER = re.compile(r"-?\d+")
POINTS_PER_NAT = 4
#: What it costs to leave the old points, and for a clue's two to differ.
STIFFNESS, LIKENESS = 2.0, 0.4
#: A wrong host hides a fault, and so costs more than a missed one.
WRONG_HOST = 0.03
#: A choice that is less likely than this has misleading evidence, and is not worth bending to.
HOPELESS = 0.03
Faults = frozenset[str]


@dataclasses.dataclass
class Choice:
    """`hosts` tells of each whether it is right, and its "PLACE=VALUE,..."."""

    hosts: list[tuple[bool, str]]
    weight: float


def faults_of(effect: str, cases: list[str], truth: Truth, masked: set[str]) -> Faults:
    """Those that fail all the cases, or else the one that fails the most."""
    counts = collections.Counter(fault for case in cases for fault in sorted(truth.get(case, ())))
    known = sum(case in truth for case in cases)
    faults = {fault for fault, count in counts.items() if count == known}
    faults = faults or {fault for fault, _ in counts.most_common(1)}
    # A fault with no case of its own can still show, by an effect of its own.
    return frozenset(faults & masked if effect != "values" and faults & masked else faults)


def choice_of(own: Faults, line: str, faults: list[Faults], weight: float) -> Iterator[Choice]:
    words = [(*word.split(",", 2), "")[:3] for word in line.split()]
    if not own or not words or any(certainty == "1" for _, certainty, _ in words):
        return
    hosts = [(faults[int(rank)], values) for rank, _, values in words]
    # A host that may be of this fault or of another is neither right nor wrong.
    weighed = [
        (its <= own, values)
        for its, values in hosts
        if values and its and (its <= own or not its & own)
    ]
    if any(right for right, _ in weighed) or not any(its & own for its, _ in hosts):
        yield Choice(weighed, weight)


def choices_in(program: Path, folder: Path, of_groups: bool) -> Iterator[Choice]:
    _, truth, masked = read_truth(folder)
    lines = subprocess.check_output([program, folder / "run"], text=True).split("\n")[:-1]
    clusters = [line.split("\t") for line in lines[::3]]
    for rank, (_, lead, _, *cases) in enumerate(clusters):
        if of_groups and int(lead) != rank:
            clusters[int(lead)] += cases
    faults = [faults_of(effect, cases, truth, masked) for _, _, effect, *cases in clusters]
    counts = collections.Counter(faults)
    # A fault that has joined another's cause has no right one from then on.
    astray: set[str] = set()
    for own, (root, *_), line in zip(faults, clusters, lines[1 + of_groups :: 3], strict=True):
        if not own & astray:
            yield from choice_of(own, line, faults, 1 if of_groups else counts[own] ** -0.3)
        if of_groups and not own & faults[int(root)]:
            astray |= own


def fit(choices: list[Choice], old: Tensor) -> Tensor:
    """Points have a row for each call, and are in nats here."""
    hosts = [host for choice in choices for host in choice.hosts]
    owner = torch.repeat_interleave(torch.tensor([len(choice.hosts) for choice in choices]))
    right = torch.tensor([is_right for is_right, _ in hosts])
    # Each set of values that occurs is a row, and adds up some of the points.
    rows: dict[str, int] = {}
    row = torch.tensor([rows.setdefault(text, len(rows)) for _, text in hosts])
    held = [[term.split("=") for term in text.split(",")] for text in rows]
    places = torch.tensor([int(place) for terms in held for place, _ in terms])
    values = torch.tensor([float(value) for terms in held for _, value in terms])
    owners = torch.repeat_interleave(torch.tensor([len(terms) for terms in held]))
    weights = torch.tensor([choice.weight for choice in choices])
    zeros = torch.zeros(len(choices))
    alone = zeros.index_add(0, owner, right.float()) == 0
    low, high = torch.where(old > 0, 0.0, -30.0), torch.where(old < 0, 0.0, 30.0)
    new = old.clone().requires_grad_()
    optimizer = torch.optim.Adam([new])
    for step in range(250, 0, -1):
        terms = new.flatten().index_select(0, places) * values
        points = torch.zeros(len(rows)).index_add(0, owners, terms)
        odds = points.index_select(0, row).clamp(-40, 40).exp()
        good, bad = (zeros.index_add(0, owner, odds * each) for each in (right, ~right))
        chosen, refused = (good + alone) / (1 + good + bad), 1 / (1 + bad)
        losses = -(chosen + HOPELESS).log() - WRONG_HOST * (refused + HOPELESS).log()
        penalty = STIFFNESS * (new - old).square().sum()
        penalty = penalty + LIKENESS * (new[1:, 0] - new[1:, -1]).square().sum()
        optimizer.zero_grad()
        torch.autograd.backward((weights * losses).sum() + penalty / 2)
        optimizer.param_groups[0]["lr"] = step / 1000
        optimizer.step()
        with torch.no_grad():
            new.clamp_(low, high)
    return new.detach()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("points", choices=("clues", "signs"))
    parser.add_argument("program", type=Path, help="bench_causes_clues, built from this source")
    parser.add_argument("folders", type=Path, nargs="+", metavar="FOLDER")
    options = parser.parse_args()
    path = SOURCES / f"{options.points}.c"
    if options.program.stat().st_mtime < path.stat().st_mtime:
        parser.error(f"{options.program} is older than {path}; build it again")
    source = path.read_text()
    old = torch.tensor([list(map(int, NUMBER.findall(ends))) for ends in CALL.findall(source)])
    choices = [
        choice
        for folder in options.folders
        for choice in choices_in(options.program, folder, options.points == "signs")
    ]
    lasts = {text.rpartition(",")[2] for choice in choices for _, text in choice.hosts}
    if any(int(last.partition("=")[0]) // old.shape[1] != len(old) - 1 for last in lasts):
        parser.error(f"{options.program} does not have the {len(old)} {options.points} of {path}")
    new = fit(choices, old / POINTS_PER_NAT) * POINTS_PER_NAT
    points = iter(new.round().int().flatten().tolist())

    def rewritten(call: re.Match[str]) -> str:
        ends = NUMBER.sub(lambda _: str(next(points)), call[1])
        return f"{call[0][: call.start(1) - call.start()]}{ends});"

    path.write_text(CALL.sub(rewritten, source))
    print(f"{len(old)} {options.points} were fitted to {len(choices)} choices; build again")


if __name__ == "__main__":
    main()
