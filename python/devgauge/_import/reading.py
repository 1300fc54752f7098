"""Reads JSON, YAML, Python literals and runs as data, with errors that name the place."""

import ast
import codecs
import ctypes
import io
import json
import os
import re
import tokenize
import warnings
from pathlib import Path
from typing import Any, TypeVar

from devgauge import _library
from devgauge._import.conversion import BadListError

SIZE_LIMIT = 16 << 20
_Kind = TypeVar("_Kind")
_KIND_NAMES: dict[type, str] = {dict: "a map", list: "a list", str: "text"}


def _text(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(SIZE_LIMIT + 1)
    if len(data) > SIZE_LIMIT:
        raise BadListError(f"{path}: larger than the limit of {SIZE_LIMIT >> 20} MiB")
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return re.sub(r"\r\n?", "\n", data.decode("utf-16" if wide else "utf-8-sig"))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadListError(f"{path}:{line}: not valid text; save the file as UTF-8") from None


def expect(value: object, kind: type[_Kind], path: Path, what: str) -> _Kind:
    """Return the value if it is of that kind."""
    if not isinstance(value, kind):
        raise BadListError(f"{path}: {what} should be {_KIND_NAMES[kind]}; is --from right?")
    return value


class Pairs(list[tuple[str, Any]]):
    """A JSON object. Hand-edited lists repeat keys, and a dict would keep only the last."""


def json_pairs(path: Path) -> Pairs:
    """Return the object that is the file."""
    try:
        return expect_pairs(json.loads(_text(path), object_pairs_hook=Pairs), path, "the file")
    except json.JSONDecodeError as error:
        raise BadListError(f"{path}:{error.lineno}:{error.colno}: not JSON: {error.msg}") from None
    except ValueError as error:
        raise BadListError(f"{path}: not JSON: {error}") from None


def expect_pairs(value: object, path: Path, what: str) -> Pairs:
    """Return the value if it is a JSON object."""
    if not isinstance(value, Pairs):
        raise BadListError(f"{path}: {what} should be a JSON object; is --from right?")
    return value


class PythonFile:
    """A parsed Python file and its comments."""

    def __init__(self, path: Path) -> None:
        text = _text(path)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                self.tree = ast.parse(text)
            tokens = list(tokenize.generate_tokens(io.StringIO(text).readline))
        except (SyntaxError, ValueError, tokenize.TokenError) as error:
            line = getattr(error, "lineno", None) or 1
            raise BadListError(f"{path}:{line}: not Python: {error.args[0]}") from None
        self._lines = text.split("\n")
        self._comments = {
            token.start[0]: token.string.lstrip("# ")
            for token in tokens
            if token.type == tokenize.COMMENT
        }

    def _is_comment(self, line: int) -> bool:
        return line in self._comments and self._lines[line - 1].lstrip().startswith("#")

    def comment_beside(self, node: ast.expr) -> str:
        """Return the comment that ends the node's line."""
        return self._comments.get(node.lineno, "")

    def comment_above(self, node: ast.expr) -> str:
        """Return the comment lines just above the node, as one."""
        first = node.lineno
        while self._is_comment(first - 1):
            first -= 1
        return " ".join(self._comments[line] for line in range(first, node.lineno))

    def place(self, node: ast.expr | ast.stmt) -> str:
        """Describe the node for a report."""
        return f"line {node.lineno}: {self._lines[node.lineno - 1].strip()[:200]}"


def _from_library(function: str, path: Path) -> list[str]:
    texts: list[str] = []
    sink = ctypes.CFUNCTYPE(None, ctypes.c_char_p)(
        lambda text: texts.append(text.decode(errors="replace"))
    )
    if getattr(_library.load(), function)(os.fsencode(path), sink):
        raise BadListError(texts[-1])
    return texts


def yaml_value(path: Path) -> object:
    """Return the file's contents, read as a registry file is."""
    return json.loads(_from_library("dg_import_yaml_as_json", path)[0])


def run_ids(folder: Path) -> list[str]:
    """Return the ids of a whole run's cases."""
    return _from_library("dg_import_run_ids", folder)


def load_layer(path: Path) -> list[str]:
    """Fail as the registry would on this file or folder, or return its warnings."""
    return _from_library("dg_import_load_layer", path)
