"""Plants public bug reports in sim, and counts how many `devgauge run` catches.

docs/reported-bugs.md gives the method. Of the held-out reports, only the total is printed.
Exits 1 if a group has fewer than --goal percent caught, and 2 if a witness or a run is unsound.
"""

from __future__ import annotations

import argparse
import importlib
import os
import resource
import sys

from memory_limits import GB, jobs_that_fit, limit_each_process

SCORED = ["development", "held_out"]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--group", nargs="+", choices=[*SCORED, "known"], default=SCORED)
    which.add_argument("--plant", nargs="+", metavar="NAME", help="only these")
    parser.add_argument("--goal", type=float, default=80, help="the percentage to reach (80)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--suite", default="core", help="where an op's cases are (core)")
    parser.add_argument("--memory", type=float, default=12, help="the GB a process may take (12)")
    parser.add_argument("--reveal", action="store_true", help="name the held-out reports too")
    parser.add_argument("--no-witnesses", action="store_true", help="do not check them")
    parser.add_argument(
        "--stop-after",
        choices=["witnesses", "ops", "tests", "everything"],
        default="tests",
        help="how far to search (tests)",
    )
    return parser.parse_args()


def measure(options: argparse.Namespace) -> int:
    importlib.import_module("devgauge.sim")
    from reported import catalog, runs, witnesses
    from reported.plant import Plant, Unplanted

    groups = {group: catalog.GROUPS[group] for group in options.group}
    hidden = set() if options.reveal else {each.name for each in catalog.GROUPS["held_out"]}
    if options.plant:
        everyone = [each for group in catalog.GROUPS.values() for each in group]
        named = {each.name: each for each in everyone if each.name not in hidden}
        if unknown := set(options.plant) - set(named):
            print(f"reported_bugs.py: no plant is named {min(unknown)}", file=sys.stderr)
            return 2
        groups = {"chosen": [named[name] for name in options.plant]}
    plants = [each for group in groups.values() for each in group if isinstance(each, Plant)]

    checked = [] if options.no_witnesses else plants
    flaws = {plant.name: flaw for plant in checked if (flaw := witnesses.flaw(plant))}
    for name, flaw in flaws.items():
        print(f"{'a held-out plant' if name in hidden else name}: {flaw}", file=sys.stderr)
    print(f"{len(checked) - len(flaws)} of {len(plants)} witnesses were seen to hold", flush=True)
    if flaws or options.stop_after == "witnesses":
        return 2 if flaws else 0

    def tell(name: str, news: str) -> None:
        if name not in hidden:
            print(f"{name}: {news}", file=sys.stderr)

    search = runs.Search([f"--seed={options.seed}"], options.suite, tell)
    try:
        caught = search.alone(plants)
        if options.stop_after != "ops":
            missed = [plant for plant in plants if plant.name not in caught]
            caught |= search.together(missed, options.stop_after == "everything")
    except runs.UnsoundRunError as error:
        print(f"reported_bugs.py: {error}", file=sys.stderr)
        return 2

    lowest = 100.0
    for group, members in groups.items():
        for each in (each for each in members if each.name not in hidden):
            if isinstance(each, Unplanted):
                print(f"MISS   {each.name}: not planted, since {each.why}")
            elif each.name in caught:
                print(f"caught {each.name}: {caught[each.name]}")
            elif each.name in search.fired:
                print(f"MISS   {each.name}: it was triggered, and no case failed")
            else:
                print(f"MISS   {each.name}: no case meets its trigger")
        count = sum(each.name in caught for each in members)
        percent = 100 * count / len(members)
        print(f"{group}: caught {count} of {len(members)} ({percent:.0f}%)")
        lowest = min(lowest, percent)
    return 0 if lowest >= options.goal else 1


def main() -> int:
    options = parse_options()
    for name in [name for name in os.environ if name.startswith("SIM_")]:
        del os.environ[name]
    os.environ.update(OMP_NUM_THREADS="1", CUDA_VISIBLE_DEVICES="", TORCH_CPP_LOG_LEVEL="ERROR")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    jobs_that_fit(1, int(options.memory * GB))
    limit_each_process(int(options.memory * GB))
    return measure(options)


if __name__ == "__main__":
    sys.exit(main())
