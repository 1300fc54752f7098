"""`python -m devgauge._catalog FILE` lists the Python suites' cases for the planner."""

from __future__ import annotations

import json
import sys
from pathlib import Path

from devgauge._suite import case

_VERSION = 1
_SUITES = ("modules", "dynamo", "distributed")


def _entry(each: case.Case) -> dict[str, object]:
    fields = {"id": each.id, **vars(each)}
    unread = ("suite", "scenario", "run")
    return {name: value for name, value in fields.items() if value and name not in unread}


def main(path: Path) -> None:
    suites = {suite: [_entry(each) for each in case.load(suite).values()] for suite in _SUITES}
    path.write_text(json.dumps({"version": _VERSION, **suites}, separators=(",", ":")))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
