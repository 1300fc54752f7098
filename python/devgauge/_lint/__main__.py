"""Reads, checks and rewrites the files. The C command supplies the registry's names."""

import argparse
import codecs
import io
import os
import re
import shutil
import signal
import sys
import tempfile
import tokenize
import warnings
from collections.abc import Iterator
from pathlib import Path

from devgauge._lint import c_source, python_source
from devgauge._lint.findings import Finding, Names

SIZE_LIMIT = 16 << 20
_SUFFIXES = {".py", ".c", ".h", ".cc", ".cpp", ".hpp"}
_ALLOW = re.compile(rb"(?:#|//|/\*)\s*devgauge:\s*allow(-file)?\b", re.IGNORECASE)
_HOST = "cpu"  # the reference, which every test may name


def _sources(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    for folder, folders, files in os.walk(path, onerror=_raise):
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".") and not Path(folder, name, "pyvenv.cfg").exists()
        )
        yield from (
            Path(folder, name) for name in sorted(files) if Path(name).suffix.lower() in _SUFFIXES
        )


def _raise(error: OSError) -> None:
    raise error


def _read(path: Path) -> tuple[str, str]:
    """The text, with its line ends as they are, and the encoding that gives its bytes back."""
    with path.open("rb") as file:
        if path.suffix.lower() not in _SUFFIXES:
            raise ValueError(f"only these files can be checked: {' '.join(sorted(_SUFFIXES))}")
        data = file.read(SIZE_LIMIT + 1)
    if len(data) > SIZE_LIMIT:
        raise ValueError(f"larger than the limit of {SIZE_LIMIT >> 20} MiB")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise ValueError("saved as UTF-16, which compilers and Python do not read: save as UTF-8")
    encoding = "latin-1"
    if path.suffix.lower() == ".py":
        encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
    try:
        return data.decode(encoding), encoding
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise SyntaxError(f"not valid {encoding}", (str(path), line, 0, "")) from None


def _check(path: Path, text: str, names: Names) -> list[Finding]:
    check = python_source.check if path.suffix.lower() == ".py" else c_source.check
    comments = [_ALLOW.search(line) for line in text.encode().splitlines()]
    if any(comment and comment[1] for comment in comments):
        return []
    found = [finding for finding in check(text, names) if not comments[finding.line - 1]]
    return sorted(found, key=lambda finding: (finding.line, finding.what))


def _edited(text: str, findings: list[Finding]) -> str:
    source = bytearray(text.encode())
    edits = {edit for finding in findings for edit in finding.edits}
    for edit in sorted(edits, key=lambda edit: -edit.start):
        source[edit.start : edit.end] = edit.text.encode()
    return source.decode()


def _replace(path: Path, data: bytes) -> None:
    """Writes through any link, so that a failure leaves the old file whole."""
    path = path.resolve()
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.write_bytes(data)
        shutil.copymode(path, draft)
        draft.replace(path)


def _lint(path: Path, names: Names, fix: bool) -> list[Finding]:
    text, encoding = _read(path)
    findings = _check(path, text, names)
    if fix and any(finding.edits for finding in findings):
        text = _edited(text, findings)
        before, findings = len(findings), _check(path, text, names)
        _replace(path, text.encode(encoding))
        print(f"{path}: fixed {before - len(findings)}")
    for finding in findings:
        fixable = " [--fix]" if finding.edits else ""
        print(f"{path}:{finding.line}: {finding.what}: {finding.advice}{fixable}")
    return findings


def _complaint(path: Path, error: Exception) -> str:
    if isinstance(error, SyntaxError):
        return f"{path}:{error.lineno or 1}: {error.msg}"
    if isinstance(error, OSError):
        return f"{error.filename or path}: {error.strerror}"
    if isinstance(error, RecursionError | MemoryError):
        return f"{path}: nested more deeply than Python's parser allows"
    return f"{path}: {error}"


def main() -> int:
    parser = argparse.ArgumentParser()
    for option in ("--device-type", "--profile", "--backend"):
        parser.add_argument(option, action="append", default=[])
    parser.add_argument("--fix", action="store_true")
    parser.add_argument("paths", nargs="+", type=Path)
    options = parser.parse_args()
    lists = (options.device_type, options.profile, options.backend)
    names = Names(*(frozenset(words) - {_HOST} for words in lists))
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    warnings.simplefilter("ignore")  # the parser's, about the user's files

    checked = found = refused = 0
    for given in options.paths:
        try:
            paths = list(_sources(given))
        except OSError as error:
            paths, refused = [], refused + 1
            print(f"devgauge: {_complaint(given, error)}", file=sys.stderr)
        for path in paths:
            try:
                found += len(_lint(path, names, options.fix))
                checked += 1
            except (OSError, SyntaxError, ValueError, RecursionError, MemoryError) as error:
                refused += 1
                print(f"devgauge: {_complaint(path, error)}", file=sys.stderr)
    if refused:
        return 2
    if not checked:
        print("devgauge: there is no Python or C file to check", file=sys.stderr)
        return 4
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
