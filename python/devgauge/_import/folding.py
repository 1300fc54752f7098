"""Replaces listed tests by a pattern where, among known tests, it selects no other."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator


def _starts(case: str) -> Iterator[str]:
    """Yield the id's beginnings that end with a class or a word of the test, shortest first."""
    last_slash = case.partition("[")[0].rindex("/")
    return (case[: mark.end()] for mark in re.compile(r"[/_\[]").finditer(case, last_slash))


class Folder:
    """Knows every test of some files, and so what a pattern would select in them."""

    def __init__(self, known: Iterable[str]) -> None:
        # Each test counts both under its file and under any file, as lists name them both ways.
        self._known: set[str] = set()
        for case in known:
            if parts := re.fullmatch(r"(\w+)/[^/]+/(.+)", case, re.DOTALL):
                self._known.add(case)
                names = parts[2].split("/")
                self._known.update(f"{parts[1]}/*/{'/'.join(names[i:])}" for i in range(len(names)))
        self._sizes: dict[str, int] = defaultdict(int)
        for case in self._known:
            for mark in re.finditer(r"[/_\[]", case):
                self._sizes[case[: mark.end()]] += 1

    def fold(self, patterns: Iterable[str]) -> list[str]:
        """Return patterns that select the same known tests, and still every listed one."""
        listed = list(patterns)
        counts: dict[str, int] = defaultdict(int)
        for case in self._known.intersection(listed):
            for start in _starts(case):
                counts[start] += 1
        whole = {start for start, count in counts.items() if 1 < count == self._sizes[start]}
        folded = (
            next((start + "*" for start in _starts(pattern) if start in whole), pattern)
            for pattern in listed
        )
        return list(dict.fromkeys(folded))
