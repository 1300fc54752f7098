"""Where the package keeps the C command, the C library and their data."""

from __future__ import annotations

import functools
import os
from typing import TYPE_CHECKING

# The console script needs only COMMAND, and each import here delays every command.
if TYPE_CHECKING:
    import ctypes
    import pathlib

# Links are not followed: in a build tree this file is a link to the checkout.
_PACKAGE = os.path.dirname(os.path.abspath(__file__))

COMMAND = os.path.join(_PACKAGE, "bin", "devgauge")
LIBRARY = os.path.join(_PACKAGE, "lib", "libdevgauge.so")


def data_folder() -> pathlib.Path:
    """Return the folder that dg_data_folder() gives in C."""
    import pathlib

    return pathlib.Path(_PACKAGE, "share")


@functools.cache
def load() -> ctypes.CDLL:
    """Return the C library. Its functions run without the GIL."""
    import ctypes

    from devgauge import _entry_points

    _entry_points.export()
    return ctypes.CDLL(LIBRARY)
