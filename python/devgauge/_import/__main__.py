"""Reads the list, writes the rules, and says what was left."""

import argparse
import difflib
import json
import os
import re
import sys
import tempfile
from pathlib import Path

from devgauge._import import json_lists, python_lists, reading, spyre, writing
from devgauge._import.conversion import BadListError, Conversion
from devgauge._import.folding import Folder

# Each format's reader, and the device whose tests it names.
_FORMATS = {
    "xpu": (python_lists.read_xpu, "xpu"),
    "npu": (json_lists.read_npu, "npu"),
    "pytorch": (json_lists.read_pytorch, "cuda"),
    "hpu": (json_lists.read_hpu, "hpu"),
    "xla": (python_lists.read_xla, "xla"),
    "spyre": (spyre.read_spyre, "spyre"),
}
_EXAMPLES = 3


def _convert(options: argparse.Namespace) -> Conversion:
    if options.format not in _FORMATS:
        nearest = difflib.get_close_matches(options.format.lower(), _FORMATS, 1, 0)[0]
        raise BadListError(f"unknown format {options.format!r}; did you mean {nearest!r}?")
    read, device = _FORMATS[options.format]
    conversion = Conversion(options.file, options.device or device, options.device_type or device)
    for name in (conversion.device, conversion.device_type):
        if not re.fullmatch(r"\w[\w.-]*", name, re.ASCII):
            raise BadListError(f"{name!r} is not a device's name")
    try:
        read(conversion)
    except (RecursionError, MemoryError):
        raise BadListError(f"{options.file}: nested more deeply than Python allows") from None
    folder = Folder(case for run in options.against for case in reading.run_ids(run))
    for effect, patterns in conversion.patterns.items():
        conversion.patterns[effect] = dict.fromkeys(folder.fold(patterns))
    return conversion


def _check_loads(text: str, conversion: Conversion) -> list[str]:
    """Let the registry judge the names and numbers from the list, and return its warnings."""
    os.environ.pop("DEVGAUGE_REGISTRY", None)  # it may name the output, which is not written yet
    base = {"devices": {conversion.device: {"device_type": "any"}}}  # the user's may not exist yet
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "base.yaml").write_text(json.dumps(base), encoding="ascii")
        Path(folder, "rules.yaml").write_text(text, encoding="utf-8")
        try:
            return reading.load_layer(Path(folder))
        except BadListError as error:
            cause = re.sub(rf"^{re.escape(folder)}/\w+\.yaml[:\d]* ", "", str(error))
            raise BadListError(f"{conversion.path}: its rules would not load: {cause}") from None


def _write(text: str, output: Path | None, source: Path) -> None:
    if output is None:
        sys.stdout.buffer.write(text.encode())
    elif output.exists() and output.samefile(source):
        raise BadListError(f"{output} is the list itself; choose another file for -o")
    else:
        output.write_text(text, encoding="utf-8")


def _report(conversion: Conversion, warnings: list[str]) -> None:
    for warning in dict.fromkeys(warnings):
        print(f"{conversion.path}: warning: {warning}", file=sys.stderr)
    for cause, entries in conversion.refused.items():
        print(f"{conversion.path}: not converted ({len(entries)}): {cause}", file=sys.stderr)
        for entry in entries[:_EXAMPLES]:
            print(f"  {entry!r}", file=sys.stderr)
    refused = sum(map(len, conversion.refused.values()))
    where = " (listed at the end of the output)" if refused else ""
    print(
        f"entries converted: {conversion.converted}, not converted: {refused}{where}",
        file=sys.stderr,
    )


def main() -> int:
    """Run the command, with the arguments that the C command has checked."""
    parser = argparse.ArgumentParser(prog="devgauge import")
    parser.add_argument("--from", dest="format")
    parser.add_argument("--device")
    parser.add_argument("--device-type")
    parser.add_argument("--against", action="append", default=[], type=Path)
    parser.add_argument("-o", dest="output", type=Path)
    parser.add_argument("file", type=Path)
    options = parser.parse_args()
    try:
        conversion = _convert(options)
        text = writing.registry_text(conversion)
        warnings = _check_loads(text, conversion)
        _write(text, options.output, options.file)
    except BadListError as error:
        print(f"devgauge: {error}", file=sys.stderr)
        return 2
    except OSError as error:
        print(f"devgauge: {error.filename or 'output'}: {error.strerror}", file=sys.stderr)
        return 2
    _report(conversion, warnings)
    return 4 if conversion.refused and not conversion.converted else 0


if __name__ == "__main__":
    sys.exit(main())
