"""What a worker found when it collected the tests."""

from __future__ import annotations

import os
import pickle
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple


class Test(NamedTuple):
    node: str  # pytest's id
    id: str
    op: str
    path: str


@dataclass
class Plan:
    facts: dict[str, Any]  # for run.json
    tests: list[Test] = field(default_factory=list)
    deselected: list[str] = field(default_factory=list)
    deselected_by: list[str] = field(default_factory=list)  # the words of the options
    patterns: list[str] = field(default_factory=list)  # what the command line asked for
    # By node: what became of a file, or class, that could not be collected. Each is in `tests`.
    uncollected: dict[str, dict[str, Any]] = field(default_factory=dict)
    with_ranks: set[str] = field(default_factory=set)  # the nodes that start processes


def publish(path: Path, value: object) -> None:
    """Leaves a value in the run's private folder. Several processes may do so at once."""
    draft = path.with_suffix(f".{os.getpid()}")
    draft.write_bytes(pickle.dumps(value))
    draft.replace(path)


def published(path: Path) -> Any:
    """None when nothing has been left."""
    return pickle.loads(path.read_bytes()) if path.exists() else None
