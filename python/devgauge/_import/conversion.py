"""What a skip list comes to: rules, and the entries that no rule can express."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from devgauge._upstream import ids

# The dtypes that PyTorch puts at the end of its tests' names.
DTYPES = (
    *("bool", "uint8", "int8", "int16", "int32", "int64"),
    *("float16", "bfloat16", "float32", "float64", "complex32", "complex64", "complex128"),
    *("uint16", "uint32", "uint64"),
    *("float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz", "float8_e8m0fnu"),
)
_LINK = re.compile(r"https?://[^\s\"'<>(),]*[^\s\"'<>(),.;:]")


class BadListError(Exception):
    """The file is not a list of the format. The message names the file and the cause."""


@dataclass(frozen=True)
class Effect:
    """All that a rule says but which tests it names. Entries with equal effects share a rule."""

    reason: str
    expect: str | None = "skip"
    strict: bool = True
    link: str | None = None
    ops: tuple[str, ...] = ()
    dtypes: tuple[str, ...] = ()
    tolerance: tuple[tuple[str, float], ...] = ()
    variant: tuple[str, ...] = ()  # the chip, the mode or both; empty for the device itself
    stage: int = 0  # a later stage's rules come later, and so win


@dataclass
class Conversion:
    """Filled in by a format's reader."""

    path: Path
    device: str
    device_type: str
    converted: int = 0
    # Each dict stands for an ordered set.
    patterns: dict[Effect, dict[str, None]] = field(default_factory=dict)
    functions: dict[tuple[Effect, str], dict[str, None]] = field(default_factory=dict)
    refused: dict[str, list[str]] = field(default_factory=dict)  # entries, by cause

    def skip(self, comment: str = "", variant: tuple[str, ...] = ()) -> Effect:
        """Return a skip whose reason is the list's own comment, where it has one."""
        link = _LINK.search(comment)
        reason = " ".join(comment.split()) or f"listed in {self.path.name}"
        labels = tuple(re.sub(r"[^a-z0-9]+", "_", part.lower()) for part in variant)
        return Effect(reason, link=link[0] if link else None, variant=labels)

    def add(self, effect: Effect, patterns: Iterable[str]) -> None:
        """Apply the effect to the cases whose ids match."""
        self.patterns.setdefault(effect, {}).update(dict.fromkeys(patterns))

    def add_function(self, effect: Effect, file: str, test_class: str, function: str) -> None:
        """Apply the effect to every variant of a test function."""
        key = (effect, ids.case_id(file, test_class, "*"))
        self.functions.setdefault(key, {})[function] = None

    def refuse(self, entry: str, cause: str) -> None:
        """Record an entry that has no rule."""
        self.refused.setdefault(cause, []).append(entry)

    def generic_class(self, name: str) -> str:
        """Return a class's name without the device's."""
        return ids.generic_names(name, f"test_{self.device_type}", self.device_type)[0]

    def generic_test(self, name: str) -> str:
        """Return the name of a device-generic class's test without the device's."""
        return ids.generic_names(self.device_type.upper(), name, self.device_type)[1]


def regex_as_glob(regex: str) -> str | None:
    """Return the pattern for the same strings, or None when a pattern cannot say it."""
    wildcards = {".*": "*", ".+": "?*", ".": "?"}
    tokens = re.findall(r"\.[*+]?|\\[^\w*?]|[\w -]", regex)
    if "".join(tokens) != regex:
        return None
    return re.sub(r"\*+", "*", "".join(wildcards.get(token, token[-1]) for token in tokens))
