"""`devgauge repro`: loads torch, with whose help on the CPU the C library writes the script."""

from __future__ import annotations

import argparse
import ast
import ctypes
import importlib
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from devgauge import _cache, _library, _worker

_OWN_HOOK = re.compile(rb'pkgutil\.resolve_name\("devgauge\._vendors\.(\w+):(\w+)"\)')


class Refusal(Exception):
    """The library's status and its reason."""


def _answer(status: int) -> bytes:
    answer = _library.load().dg_repro_answer
    answer.restype = ctypes.c_char_p
    if status:
        raise Refusal(status, os.fsdecode(answer()))
    return bytes(answer())


def start(device: str, layers: list[str], trace: str | None, tables: Sequence[str] = ()) -> None:
    """Call it once in a process."""
    cache = _cache.fill("bridge")
    importlib.import_module("torch")  # the bridge needs its libraries
    _worker.load_bridge(cache)
    status = _library.load().dg_repro_open(
        os.fsencode(cache),
        (ctypes.c_char_p * len(layers))(*map(os.fsencode, layers)),
        len(layers),
        os.fsencode(device),
        os.fsencode(trace) if trace else None,
        (ctypes.c_char_p * len(tables))(*map(os.fsencode, tables)),
        len(tables),
    )
    _answer(status)


def with_own_hooks(text: bytes) -> bytes:
    """Copies in the hooks that devgauge ships for a profile, so that the script stands alone."""
    for module in dict.fromkeys(found[1] for found in _OWN_HOOK.finditer(text)):
        source = Path(__file__).with_name("_vendors") / f"{module.decode()}.py"
        used = {found[2].decode() for found in _OWN_HOOK.finditer(text)}
        _docstring, *statements = ast.parse(source.read_bytes()).body
        kept = [it for it in statements if not isinstance(it, ast.FunctionDef) or it.name in used]
        code = ast.unparse(ast.Module(kept, []))
        line = text.rindex(b"\n", 0, text.index(b'"devgauge._vendors.' + module + b":")) + 1
        text = text[:line] + code.encode() + b"\n\n" + text[line:]
    text = _OWN_HOOK.sub(rb"\2", text)
    return text if b"pkgutil." in text else re.sub(rb"pkgutil, |, pkgutil", b"", text, count=1)


def script(case: str, seed: int = 0, check: str | None = None) -> bytes:
    write = _library.load().dg_repro_write
    status = write(os.fsencode(case), ctypes.c_uint64(seed), check and os.fsencode(check))
    return with_own_hooks(_answer(status))


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("id")
    parser.add_argument("--device")
    parser.add_argument("--check")
    parser.add_argument("--trace")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--registry", action="append", default=[])
    parser.add_argument("--table", action="append", default=[])
    options = parser.parse_args()

    os.environ["TORCH_DEVICE_BACKEND_AUTOLOAD"] = "0"
    try:
        start(options.device, options.registry, options.trace, options.table)
        sys.stdout.buffer.write(script(options.id, options.seed, options.check))
    except Refusal as refusal:
        status, reason = refusal.args
        print(f"devgauge: {reason}", file=sys.stderr)
        return int(status)
    return 0


if __name__ == "__main__":
    sys.exit(main())
