"""Runs the checks and prints them. cli/doctor.c passes the registry's profiles."""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Iterator

from devgauge import _cache
from devgauge._doctor import start, toolchain, vendor
from devgauge._doctor.finding import Finding, examine


def _installed_vendors(profiles: list[vendor.Profile]) -> list[vendor.Profile]:
    """One for each set of imports, without its device: only --device says that one is wanted."""
    by_imports = {
        tuple(profile["import"]): {**profile, "device_type": None}
        for profile in reversed(profiles)
        if (names := vendor.packages(profile))
        and "devgauge" not in names
        and all(map(vendor.is_installed, names))
    }
    return list(by_imports.values())


def _findings(profiles: list[vendor.Profile], chosen: vendor.Profile | None) -> Iterator[Finding]:
    found = toolchain.installation()
    yield found
    if found.level != "ok":
        return
    yield from toolchain.building()
    try:
        bridge = _cache.filled("bridge")
    except _cache.Unavailable:  # there is no cache, as building() has said
        bridge = None
    answer = examine({"bridge": bridge and str(bridge)})
    yield from toolchain.loading(answer)
    if "unavailable" in answer:
        return
    yield from vendor.openmp(answer)
    for profile in [chosen] if chosen else _installed_vendors(profiles):
        yield from vendor.pins(profile)
        yield from vendor.overwritten(profile)
        with_vendor = start.attempt(profile)
        yield start.finding(profile, with_vendor)
        yield from start.hooks(profile, with_vendor)
        if with_vendor.get("openmp") != answer["openmp"]:
            yield from vendor.openmp(with_vendor)
    yield from vendor.switches(profiles, chosen)


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("--profile", action="append", type=json.loads, default=[])
    parser.add_argument("--chosen", type=json.loads)
    options = parser.parse_args()
    status = 0
    for finding in _findings(options.profile, options.chosen):
        print(f"{finding.level:8} {finding.text}", flush=True)
        if finding.fix:
            print(f"{'':8} fix: {finding.fix}", flush=True)
        if finding.level == "problem":
            status = 3
    return status


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
