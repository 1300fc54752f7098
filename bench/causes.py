"""Plants ten random faults at once in sim, and checks that `devgauge causes` finds each once.

    python bench/causes.py FOLDER [--seeds 11000-11019] [--repro] [--explain]

FOLDER keeps each seed's run and truth, and what is there is not made again. The truth comes from
ten more runs, each with one of the faults alone: a case is that fault's own if no other fails it.

A cause shows a fault if it holds one of that fault's own cases. A cause with no such case shows
the faults that fail all of its cases, or else any of them; if some of those have no case of their
own at all, then only these. A cause mixes faults if no one fault
fails all its cases. Every fault that fails a case counts; cases that no fault fails alone do not.
"""

from __future__ import annotations

import argparse
import collections
import contextlib
import json
import multiprocessing
import os
import shlex
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

from repro_agreement import exit_code
from warm_python import serving

FORKS = multiprocessing.get_context("fork")
FAILED = {"fail", "xfail", "crash", "timeout", "flaky", "missing", "fallback"}
#: An expected failure is neither rerun nor diagnosed, which saves time.
EXPECT_FAILURES = {"match": "*", "expect": "xfail", "strict": False, "reason": "planted"}
#: The cases that take most of a run's time, and the kind of fault for which they still run.
SLOW = {"*total=*": "large_total", "*=32835*": "large_dim", "*=65603*": "large_"}
GOAL_ONCE, GOAL_MIXED, GOAL_LINES = 90, 5, 20
Cause = dict[str, Any]
Truth = dict[str, set[str]]  # the faults that fail each case


def run(out: Path, faults: str, rules: list[dict[str, Any]], *options: str) -> None:
    layer = out.with_suffix(".yaml")
    layer.parent.mkdir(parents=True, exist_ok=True)
    layer.write_text(json.dumps({"devices": {"sim": {"rules": rules}}}))
    command = ["devgauge", "run", "--device", "sim", "--jobs", "1", "--out", str(out), *options]
    command += ["--registry", str(layer)]
    env = {**os.environ, "SIM_FAULTS": faults}
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        sys.exit(f"causes.py: with SIM_FAULTS={faults}: {done.stderr}")


def failures(out: Path) -> dict[str, dict[str, Any]]:
    records = map(json.loads, (out / "results.jsonl").read_text().splitlines())
    return {record["id"]: record for record in records if record["status"] in FAILED}


def alone(fault: str, faults: list[str]) -> str:
    """sim takes over a composite op that a fault names, so the others stay, but never fire."""
    ops = {entry.split(":")[1] for entry in ",".join(faults).split(",")} - {"*"}
    return ",".join([fault, *(f"wrong_value+out+inplace:{op}" for op in sorted(ops))])


def failed_alone(folder: Path, fault: str, faults: list[str], cases: dict[str, Any]) -> list[str]:
    """A fault that depends on earlier calls needs all the cases of its ops."""
    if not cases:
        return []
    chosen = list(cases)
    if "stale_" in fault:
        chosen += [f"core/{entry.split(':')[1]}*/*" for entry in fault.split(",")]
    options = [f"--case={case}" for case in chosen]
    options += ["--op", ",".join({record["op"] for record in cases.values()})]
    run(folder / "alone", alone(fault, faults), [EXPECT_FAILURES], *options)
    return sorted(failures(folder / "alone").keys() & cases.keys())


def prepare(folder: Path, seed: int) -> None:
    from causes_faults import draw

    ops, faults = draw(seed)
    skips = [
        {"match": pattern, "expect": "skip", "reason": "slow"}
        for pattern, kind in SLOW.items()
        if not any(fault.startswith(kind) for fault in faults)
    ]
    run(folder / "run", ",".join(faults), skips, "--op", ",".join(ops))
    failed = failures(folder / "run")
    truth = {fault: failed_alone(folder, fault, faults, failed) for fault in faults}
    (folder / "truth.json").write_text(json.dumps(truth))


def shown_by(cause: Cause, truth: Truth, masked: set[str]) -> set[str]:
    blames = [truth[case] for case in cause["ids"] if case in truth]
    own = {fault for blame in blames if len(blame) == 1 for fault in blame}
    if own or not blames:
        return own
    shared = set.intersection(*blames) or set.union(*blames)
    return shared & masked or shared


def mixes(cause: Cause, truth: Truth) -> bool:
    blames = [truth[case] for case in cause["ids"] if case in truth]
    return bool(blames) and not set.intersection(*blames)


def explain(title: str, causes: list[Cause], truth: Truth) -> None:
    print(f"  {title}")
    for cause in causes[:6]:
        print(f"    {cause['cases']:5} {cause['summary'][:150]}")
        cases = collections.defaultdict(list)
        for case in cause["ids"]:
            if len(truth.get(case, ())) == 1:
                cases[min(truth[case]).split(",")[0]].append(case)
        for fault, own in cases.items():
            print(f"          {len(own):5} of {fault}: {own[0]} {own[-1] if own[1:] else ''}")


def write_scripts(cases: dict[Path, str]) -> None:
    from devgauge import _repro

    _repro.start("sim", [], None)
    for path, command in cases.items():
        words = shlex.split(command)
        case = next(word for word in words if word.startswith("core/"))
        check = words[words.index("--check") + 1] if "--check" in words else None
        path.unlink(missing_ok=True)
        try:
            path.write_bytes(_repro.script(case, 0, check))
        except _repro.Refusal as refusal:
            print(f"  no script for {case}: {refusal.args[1]}")


def try_repros(scripts: dict[Path, tuple[str, str]]) -> tuple[list[list[str]], int]:
    """The lines of each script, and how many fail with their fault alone and pass without it."""
    import torch  # noqa: F401  once, for all the forks

    writer = FORKS.Process(target=write_scripts, args=({p: c for p, (c, _) in scripts.items()},))
    writer.start()
    writer.join()
    lines, right = [], 0
    for path, (case, fault) in scripts.items():
        codes = []
        for planted in (fault, ""):
            os.environ["SIM_FAULTS"] = planted
            codes.append(exit_code(path, fresh=False))
        lines += [path.read_text().splitlines()] if path.exists() else []
        right += bool(codes[0]) and codes[0] != 125 and codes[1] == 0
        if codes != [1, 0]:
            print(f"  {path} exits {codes} with and without {fault.split(',')[0]}: {case}")
    return lines, right


def read_truth(folder: Path) -> tuple[dict[str, list[str]], Truth, set[str]]:
    """The cases of each fault, the other way round, and the faults with no case of their own."""
    by_fault = json.loads((folder / "truth.json").read_text())
    truth: Truth = collections.defaultdict(set)
    for fault, cases in by_fault.items():
        for case in cases:
            truth[case].add(fault)
    masked = by_fault.keys() - {min(blame) for blame in truth.values() if len(blame) == 1}
    return by_fault, truth, masked


def score(folder: Path, verbose: bool) -> tuple[collections.Counter[str], dict[Path, Any]]:
    by_fault, truth, masked = read_truth(folder)
    command = ["devgauge", "causes", str(folder / "run"), "--json", "--ids"]
    causes = json.loads(subprocess.check_output(command))
    shown = [shown_by(cause, truth, masked) for cause in causes]
    mixed = [cause for cause in causes if mixes(cause, truth)]
    tally = collections.Counter(planted=len(by_fault), causes=len(causes), mixed=len(mixed))
    tally.update(cases=sum(cause["cases"] for cause in causes), attributed=len(truth))
    scripts = {}
    for number, fault in enumerate(fault for fault, cases in by_fault.items() if cases):
        showing = [cause for cause, faults in zip(causes, shown, strict=True) if fault in faults]
        tally.update(faults=1, once=len(showing) == 1)
        tally.update(pure=len(showing) == 1 and not mixes(showing[0], truth))
        if showing:
            largest = max(showing, key=lambda cause: cause["cases"])
            scripts[folder / f"repro{number}.py"] = (
                largest["command"],
                alone(fault, list(by_fault)),
            )
        if verbose and len(showing) != 1:
            explain(f"{len(showing)} causes show {fault[:120]}", showing, truth)
    if verbose and mixed:
        explain("mixed", mixed, truth)
    return tally, scripts


def main(stack: contextlib.ExitStack) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", default="11000-11019", metavar="FIRST-LAST")
    parser.add_argument("--repro", action="store_true", help="also run each fault's script")
    parser.add_argument("--explain", action="store_true", help="show what is split or mixed")
    options = parser.parse_args()
    os.environ.update(OMP_NUM_THREADS="1", TORCH_DEVICE_BACKEND_AUTOLOAD="0")
    first, _, last = options.seeds.partition("-")
    total: collections.Counter[str] = collections.Counter()
    scripts: dict[Path, tuple[str, str]] = {}
    warm = ""
    for seed in range(int(first), int(last or first) + 1):
        folder = options.folder / str(seed)
        if not (folder / "truth.json").exists():
            os.environ["DEVGAUGE_PYTHON"] = warm = warm or stack.enter_context(serving())
            prepare(folder, seed)
        tally, more = score(folder, options.explain)
        print(f"seed {seed}: {dict(tally)}", flush=True)
        total += tally
        scripts |= more
    once, mixed = 100 * total["once"] / total["faults"], 100 * total["mixed"] / total["causes"]
    print(f"{total['faults']} of {total['planted']} faults failed a case")
    print(f"{total['attributed']} of {total['cases']} failures also come with one fault alone")
    print(f"{total['once']} faults ({once:.1f}%) are exactly one cause, {total['pure']} unmixed")
    print(f"{total['mixed']} of {total['causes']} causes ({mixed:.1f}%) mix faults")
    met = once >= GOAL_ONCE and mixed <= GOAL_MIXED
    if options.repro:
        texts, right = try_repros(scripts)
        lines = sorted(map(len, texts))
        folded = sorted(sum(-(-len(line) // 100) or 1 for line in text) for text in texts)
        widths = sorted(max(map(len, text)) for text in texts)
        measures = {"lines": lines, "lines if folded at 100": folded, "longest line": widths}
        for name, sizes in measures.items():
            median, high = statistics.median(sizes), sizes[9 * len(sizes) // 10]
            print(f"{name}: median {median:g}, 90th percentile {high}, of {len(sizes)} scripts")
        print(f"{right} scripts fail with their fault alone, and pass without it")
        met = met and statistics.median(lines) <= GOAL_LINES and 2 * right > total["faults"]
    return 0 if met else 1


if __name__ == "__main__":
    with contextlib.ExitStack() as resources:
        sys.exit(main(resources))
