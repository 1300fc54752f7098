"""What the linter looks for, and what it reports."""

import re
from dataclasses import dataclass

GENERIC_DEVICE = "use the test's `device`"
GENERIC_BACKEND = 'use `@backends("distributed")` and the test\'s `backend`'


@dataclass(frozen=True)
class Edit:
    """Replaces the bytes from `start` to `end` of the file's text in UTF-8."""

    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Finding:
    line: int
    what: str
    advice: str
    edits: tuple[Edit, ...] = ()


@dataclass(frozen=True)
class Names:
    """The words that tie a test to a device. They come from the registry."""

    device_types: frozenset[str]
    profiles: frozenset[str]
    backends: frozenset[str]

    def device_in(self, literal: str) -> bool:
        """Whether the string is "cuda", "cuda:1" or the start of f"cuda:{n}"."""
        name, _, index = literal.partition(":")
        return name in self.device_types and re.fullmatch(r"\d*|\{\w*\}|%d", index) is not None

    def backend_in(self, literal: str) -> bool:
        """Whether the string is "nccl" or "cpu:gloo,cuda:nccl"."""
        pairs = [re.fullmatch(r"(?:\w+:)?(\w+)", part) for part in literal.split(",")]
        return all(pair and pair[1] in self.backends for pair in pairs)

    def word_in(self, identifier: str) -> str | None:
        """The device or backend that a name such as skipCUDAIf or requires_nccl mentions."""
        for word in re.findall(r"[A-Z]+\d*(?![a-z])|[A-Z]?[a-z]+\d*", identifier):
            if any(word.lower() in s for s in (self.device_types, self.profiles, self.backends)):
                return str(word.lower())
        return None
