"""Prints, as its last line, whether one profile's device is here. `devgauge devices` runs it.

Its argument is the profile as JSON. It exits 0 when the device is present, and 3 when not.
"""

from __future__ import annotations

import importlib.util
import json
import os
import sys

from devgauge import _device


def describe(profile: _device.Profile) -> str:
    """Starts the device, and gives what follows "NAME " in the listing."""
    # Most profiles are absent, which this finds without the cost of importing torch.
    for package in [name.partition(".")[0] for name in profile["import"][:1]]:
        if importlib.util.find_spec(package) is None:
            raise _device.not_installed(package)
    _device.load(profile)
    device = _device.start(profile)
    count = "1 device" if device.count == 1 else f"{device.count} devices"
    return f"is present: {count}" + (f" ({device.hardware})" if device.hardware else "")


def main() -> None:
    """Reports on the profile in the first argument."""
    _device.search_current_folder_last()
    code = 0
    try:
        line = describe(json.loads(sys.argv[1]))
    except _device.Unavailable as error:
        line, code = f"{error.phrase}: {error}", 3
    print("\n" + " ".join(line.split()), flush=True)
    os._exit(code)  # before a vendor's library can print on its way out


if __name__ == "__main__":
    main()
