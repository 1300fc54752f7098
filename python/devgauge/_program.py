"""Runs a user's script in this process, as `python SCRIPT` would."""

import os
import runpy
import sys
import traceback


def run(command: list[str]) -> bool:
    """Whether the program ended well. `command` is the script, and then its arguments."""
    sys.argv = command
    sys.path[0] = os.path.dirname(os.path.abspath(command[0]))
    try:
        runpy.run_path(command[0], run_name="__main__")
    except SystemExit as stop:
        if isinstance(stop.code, str):
            print(stop.code, file=sys.stderr)
        return not stop.code
    except (Exception, KeyboardInterrupt):
        traceback.print_exc()
        return False
    return True
