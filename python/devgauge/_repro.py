"""`devgauge repro`: loads torch, with whose help on the CPU the C library writes the script."""

from __future__ import annotations

import argparse
import ctypes
import importlib
import os
import sys

from devgauge import _cache, _library, _worker


class Refusal(Exception):
    """The library's status and its reason."""


def _answer(status: int) -> bytes:
    answer = _library.load().dg_repro_answer
    answer.restype = ctypes.c_char_p
    if status:
        raise Refusal(status, os.fsdecode(answer()))
    return bytes(answer())


def start(device: str, layers: list[str], trace: str | None) -> None:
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
    )
    _answer(status)


def script(case: str, seed: int = 0) -> bytes:
    return _answer(_library.load().dg_repro_write(os.fsencode(case), ctypes.c_uint64(seed)))


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("id")
    parser.add_argument("--device")
    parser.add_argument("--trace")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--registry", action="append", default=[])
    options = parser.parse_args()

    os.environ["TORCH_DEVICE_BACKEND_AUTOLOAD"] = "0"
    try:
        start(options.device, options.registry, options.trace)
        sys.stdout.buffer.write(script(options.id, options.seed))
    except Refusal as refusal:
        status, reason = refusal.args
        print(f"devgauge: {reason}", file=sys.stderr)
        return int(status)
    return 0


if __name__ == "__main__":
    sys.exit(main())
