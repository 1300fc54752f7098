"""`devgauge repro`: loads torch, with whose help on the CPU the C library writes the script."""

from __future__ import annotations

import argparse
import ctypes
import os
import sys

from devgauge import _cache, _library, _worker


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("id", type=os.fsencode)
    parser.add_argument("--device", type=os.fsencode)
    parser.add_argument("--trace", type=os.fsencode)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--registry", type=os.fsencode, action="append", default=[])
    options = parser.parse_args()

    os.environ["TORCH_DEVICE_BACKEND_AUTOLOAD"] = "0"
    cache = _cache.fill("bridge")
    import torch  # noqa: F401  (the bridge needs its libraries)

    _worker.load_bridge(cache)
    text = ctypes.c_char_p()
    status: int = _library.load().dg_repro_script(
        os.fsencode(cache),
        (ctypes.c_char_p * len(options.registry))(*options.registry),
        len(options.registry),
        options.device,
        options.id,
        ctypes.c_uint64(options.seed),
        options.trace,
        ctypes.byref(text),
    )
    if status:
        print(f"devgauge: {os.fsdecode(text.value or b'')}", file=sys.stderr)
    else:
        sys.stdout.buffer.write(text.value or b"")
    return status


if __name__ == "__main__":
    sys.exit(main())
