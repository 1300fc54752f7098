"""The `devgauge` console script: tells the C command which Python this is, and becomes it."""

import os
import signal
import sys
from typing import NoReturn

from devgauge import _entry_points
from devgauge._library import COMMAND


def main() -> NoReturn:
    """Replace this process with the C command."""
    os.environ["DEVGAUGE_PYTHON"] = sys.executable
    _entry_points.export()
    # Python ignores this signal, and the command would inherit that: `devgauge list | head`.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    if "TORCHELASTIC_RUN_ID" in os.environ and sys.argv[1:2] == ["run"]:
        from devgauge._ranks import torchrun

        signal.signal(signal.SIGPIPE, signal.SIG_IGN)
        sys.exit(torchrun.main([COMMAND, *sys.argv[1:]]))
    try:
        os.execv(COMMAND, ["devgauge", *sys.argv[1:]])
    except OSError as error:
        print(f"devgauge: cannot start {COMMAND}: {error.strerror}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
