"""Every case id of a release still exists, at each depth that had it. Ids may be added."""

import json
from collections import Counter
from pathlib import Path

import pytest
import released_ids

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/ids.xz"))


def minor(version):
    return version.split(".")[:2]


def by_op(cases):
    counts = Counter("/".join(case.split("/")[:2]) for case in cases)
    return ", ".join(f"{op} ({count})" for op, count in counts.most_common(40))


@pytest.mark.parametrize("depth", released_ids.DEPTHS)
@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_no_id_has_vanished(devgauge, release, depth):
    """Ids follow torch's schemas, so only the release's torch shows one to be lost."""
    from devgauge._installed import torch

    planned = set(devgauge(*released_ids.LISTING, depth).stdout.split())
    gone = [case for case in released_ids.read(release / "ids.xz", depth) if case not in planned]
    pinned_with = json.loads((release / "run/run.json").read_text())["torch_version"]
    summary = f"{len(gone)} ids are gone, from {by_op(gone)}"
    if gone and minor(torch().version) != minor(pinned_with):
        pytest.skip(f"needs torch {pinned_with} to judge; with {torch().version}, {summary}")
    if gone:
        pytest.fail("\n".join([summary, *gone[:100]]), pytrace=False)


def test_the_pinned_ids_of_the_first_release_are_whole():
    ids = list(released_ids.read(RELEASES[0] / "ids.xz", "standard"))
    assert len(ids) == len(set(ids))
    suites = Counter(case.partition("/")[0] for case in ids)
    assert suites == {"core": 423_665, "modules": 10_810, "dynamo": 3_294, "distributed": 1_763}
