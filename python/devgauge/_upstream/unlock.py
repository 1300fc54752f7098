"""--devgauge-unlock: from a run's records to a registry layer that opens the tests that passed."""

from __future__ import annotations

import json
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from devgauge._import.folding import Folder
from devgauge._import.writing import quoted
from devgauge._upstream.library import Stop

Record = dict[str, Any]

_FIRST_LINE = "# Written by pytest --devgauge-unlock."
_NOT_ATTEMPTED = ("skip", "unsupported")
_ABOUT_A_SAMPLE = "Exception: Caused by "  # PyTorch wraps an OpInfo test's error in this
_LONGEST_CAUSE = 120
_CAUSES_SHOWN = 10


def check(file: str, layers: Iterable[str]) -> None:
    """Before the run, which may take hours."""
    path = Path(file).resolve()
    if path.is_dir() or not os.access(path.parent, os.W_OK):
        raise Stop(f"--devgauge-unlock cannot write {file}")
    if not path.is_file() or not path.stat().st_size:
        return
    if not path.read_bytes().startswith(_FIRST_LINE.encode()):
        raise Stop(f"--devgauge-unlock did not write {file}, so it will not replace it")
    loaded = filter(None, (*layers, *os.environ.get("DEVGAUGE_REGISTRY", "").split(":")))
    if any(Path(layer).resolve() in (path, path.parent) for layer in loaded):
        raise Stop(f"{file} is a layer of this run, and would keep tests closed: remove it first")


def cause_of(record: Record) -> str:
    """The status and the start of the reason, without the numbers that differ between tests."""
    text = f"{record['status']}: {record.get('reason', '')}"
    if "failure" in record:
        text = record["detail"]  # it starts with what the expectation has covered
    if _ABOUT_A_SAMPLE in text.partition("\n")[0]:
        first = record["detail"].partition("The above exception was the direct cause")[0]
        if raised := re.findall(r"^(?:E +)?([\w.]+(?:Error|Exception): .*)", first, re.MULTILINE):
            text = f"{text.partition(':')[0]}: {raised[-1]}"
    line = re.sub(r"(?<![\w.:])(0x[\da-f]+|\d[\d.]*(e[-+]?\d+)?)", "N", text.partition("\n")[0])
    return line[:_LONGEST_CAUSE].rstrip()


class Layer:
    def __init__(self, results: Path, profile: dict[str, Any], known: list[str] | None) -> None:
        """`known` are the ids of all the files' tests, run or not; None if some were not seen."""
        records = [json.loads(line) for line in results.read_bytes().splitlines()]
        self.profile, self.folder = profile, Folder(known or ())
        self.passing = [each["id"] for each in records if each["status"] == "pass"]
        closed = [each for each in records if each.get("restricted")]
        self.opened = [each for each in closed if each["status"] == "pass"]
        self.rest: dict[str, list[Record]] = defaultdict(list)
        for record in closed:
            if record["status"] != "pass":
                self.rest[cause_of(record)].append(record)

    def _patterns(self, records: list[Record], alike: Iterable[str] = ()) -> Iterator[str]:
        """A pattern may also cover the tests that are `alike`, and no others."""
        own = {each["id"].replace("*", "?") for each in records}
        for pattern in self.folder.fold(sorted({*own, *alike})):
            if pattern in own or (
                pattern.endswith("*") and any(each.startswith(pattern[:-1]) for each in own)
            ):
                yield pattern

    def _rule(self, expect: str, reason: str, patterns: Iterable[str]) -> Iterator[str]:
        yield f"      - expect: {expect}"
        yield f"        reason: {quoted(reason)}"
        yield "        match:"
        yield from (f"          - {quoted(each)}" for each in patterns)

    def _lines(self, device: str) -> Iterator[str]:
        yield from (_FIRST_LINE, "version: 1", "devices:", f"  {quoted(device)}:")
        redirects = "redirect" in self.profile
        if not redirects and any(each.get("redirected") for each in self.opened):
            redirects = True
            yield "    redirect: cuda  # also opens the CUDA tests of files that were not tried"
        rules: list[str] = []
        comments: list[str] = []
        if self.opened:
            patterns = self._patterns(self.opened, self.passing)
            rules += self._rule("run", "PyTorch closes it, but it passes", patterns)
        for cause, records in sorted(self.rest.items(), key=lambda each: (-len(each[1]), each[0])):
            # A skip must not hide what one of the profile's own rules expects.
            failed = [r for r in records if r["status"] not in _NOT_ATTEMPTED and "rule" not in r]
            if redirects and failed:
                rules += self._rule("skip", cause, self._patterns(failed))
                records = [each for each in records if each not in failed]  # noqa: PLW2901
            if records:
                comments += ["", f"# Not opened, {len(records)}: {quoted(cause)}"]
                comments += (f"#   {quoted(each)}" for each in self._patterns(records))
        yield "    rules:" if rules else "    rules: []"
        yield from (*rules, *comments)

    def write(self, file: str, device: str) -> None:
        try:
            Path(file).write_text("\n".join(self._lines(device)) + "\n", encoding="utf-8")
        except OSError as error:
            raise Stop(f"cannot write {file}: {error.strerror}") from None

    def summary(self, file: str) -> list[str]:
        counts = Counter({cause: len(records) for cause, records in self.rest.items()})
        total = len(self.opened) + counts.total()
        lines = [f"{file} opens {len(self.opened)} of {total} closed tests"]
        lines += (f"{count:6}  {cause}" for cause, count in counts.most_common(_CAUSES_SHOWN))
        if len(counts) > _CAUSES_SHOWN:
            lines.append(f"        and {len(counts) - _CAUSES_SHOWN} more causes, in that file")
        return lines
