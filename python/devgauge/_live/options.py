"""What to judge, as the command and the context manager both ask for it."""

from __future__ import annotations

import math
import os
import re
from dataclasses import dataclass, field

from devgauge._live.library import BAD_INPUT, Refusal

_RANGE = re.compile(r"\s*([0-9]{1,18})\s*(?:(-)\s*([0-9]{0,18})\s*)?")


def _range(text: str) -> tuple[int, float]:
    if found := _RANGE.fullmatch(text):
        first = int(found[1])
        last = int(found[3]) if found[3] else math.inf if found[2] else first
        if 1 <= first <= last:
            return first, last
    raise Refusal(BAD_INPUT, f"--steps takes ranges from 1, such as 1-3,100,500-, not {text!r}")


def _pattern(glob: str) -> str:
    return re.escape(glob).replace(r"\*", ".*").replace(r"\?", ".")


@dataclass
class Options:
    device: str
    out: str | None = None
    registry: list[str] = field(default_factory=list)
    tables: list[str] = field(default_factory=list)
    per_signature: int | None = None
    steps: str | None = None
    modules: list[str] = field(default_factory=list)
    on_cpu: list[str] = field(default_factory=list)
    as_default: bool = False
    repro: bool = True
    command: list[str] = field(default_factory=list)  # the script and its arguments

    def __post_init__(self) -> None:
        if self.per_signature is not None and self.per_signature < 1:
            raise Refusal(BAD_INPUT, f"per_signature must be 1 or more, not {self.per_signature}")
        self.registry = list(map(os.path.abspath, self.registry))
        self.tables = list(map(os.path.abspath, self.tables))
        names = (name for names in self.on_cpu for name in names.replace(",", " ").split())
        self.on_cpu = [name.removeprefix("aten::") for name in names]
        self._steps = [] if self.steps is None else list(map(_range, self.steps.split(",")))
        self._modules = re.compile(rf"({'|'.join(map(_pattern, self.modules))})(\..*)?")

    def has_step(self, step: int) -> bool:
        return not self._steps or any(first <= step <= last for first, last in self._steps)

    def has_module(self, path: str | None) -> bool:
        """A module takes in those inside it."""
        return not self.modules or bool(path and self._modules.fullmatch(path))

    def words(self) -> list[str]:
        """What the command needs, beside --device and --registry, to do the same again."""
        valued = [
            *(("--table", path) for path in self.tables),
            ("--per-signature", self.per_signature),
            ("--steps", self.steps),
            *(("--module", glob) for glob in self.modules),
            ("--on-cpu", ",".join(self.on_cpu)),
        ]
        words = [word for name, value in valued if value for word in (name, str(value))]
        words += ["--as-default"] * self.as_default + ["--no-repro"] * (not self.repro)
        return [*words, "--", *(self.command or ["SCRIPT"])]
