"""The framework of the suites that are written in Python. harness/python/ is its other half."""

import ctypes

from devgauge import _library

_TEXT = ctypes.c_char_p


def _run(
    handle: int, case: bytes, seed: int, backend: bytes | None, options: bytes | None, limit: float
) -> None:
    # A worker that runs only the core suite never pays for this import.
    from devgauge._suite import execute

    execute.run(handle, case.decode(), seed, (backend or b"").decode(), options, limit)


_RUNNER = ctypes.CFUNCTYPE(
    None, ctypes.c_void_p, _TEXT, ctypes.c_uint64, _TEXT, _TEXT, ctypes.c_double
)(_run)


def register() -> None:
    """Lets this worker's C code run the Python suites' cases."""
    _library.load().dg_python_register(_RUNNER)
