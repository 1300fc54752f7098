"""A worker: imports the profile's modules, starts the device, and hands control to C.

The supervisor starts it as `python -m devgauge._worker CONTROL LIFELINE fork|spawn KEY=VALUE...`.
harness/worker/worker.h describes the C side.
"""

from __future__ import annotations

import atexit
import contextlib
import ctypes
import faulthandler
import json
import os
import signal
import socket
import sys
import traceback
from collections.abc import Callable, Iterator
from typing import Any, NoReturn, TypeVar

from devgauge import _device, _forks, _library, _suite

_SYNCHRONIZE = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)
_FALLBACK_COUNT = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)
_SEED = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_uint64, ctypes.c_void_p)
_LONGEST_REASON = 2000
_Run = TypeVar("_Run")

_hooks: list[object] = []  # C calls these for as long as the process lives


class _Hooks(ctypes.Structure):
    """dg_device_hooks."""

    _fields_ = (
        ("synchronize", _SYNCHRONIZE),
        ("fallback_count", _FALLBACK_COUNT),
        ("seed", _SEED),
        ("in_python", ctypes.c_bool),
        ("has_memory", ctypes.c_bool),
    )


def _call(name: str, *arguments: object) -> None:
    """Calls a C function that gives the reason for its failure."""
    function = getattr(_library.load(), name)
    function.restype = ctypes.c_char_p
    if reason := function(*arguments):
        raise _device.Broken(reason.decode(errors="backslashreplace"))


def _read_run(words: list[str]) -> tuple[_device.Profile, None]:
    library = _library.load()
    _call("dg_worker_open", (ctypes.c_char_p * len(words))(*map(os.fsencode, words)), len(words))
    library.dg_worker_profile.restype = ctypes.c_char_p
    profile: _device.Profile = json.loads(library.dg_worker_profile())
    return profile, None


def _users_tables() -> Any:
    describe = _library.load().dg_worker_tables
    describe.restype = ctypes.c_char_p
    return json.loads(describe())


def _load(profile: _device.Profile) -> None:
    _device.load(profile, shielded=True)
    if tables := _users_tables():
        from devgauge import _shield, _tables

        with _shield.watching(profile["device_type"]):
            _tables.load(tables)
    _device.use_declared_precision(profile)
    _suite.register()
    _call("dg_worker_prepare")


def _hook(kind: Any, function: Callable[..., int] | None) -> object:
    """A C function whose last argument takes the message of any exception."""
    if function is None:
        return kind()

    def guarded(*arguments: Any) -> int:
        try:
            return function(*arguments[:-1])
        except BaseException as error:  # ctypes would print it and report success
            message = f"{type(error).__name__}: {error}".encode(errors="backslashreplace")
            _library.load().dg_worker_set_error(ctypes.c_void_p(arguments[-1]), message)
            return -1

    _hooks.append(kind(guarded))
    return _hooks[-1]


def _ignoring_result(function: Callable[..., object] | None) -> Callable[..., int] | None:
    if function is None:
        return None

    def call(*arguments: object) -> int:
        function(*arguments)
        return 0

    return call


def load_bridge(cache: os.PathLike[str]) -> None:
    """For a process that has no run to open, and so does not call _load."""
    _call("dg_worker_load_bridge", os.fsencode(cache))


def start_bridge(device: _device.Device) -> None:
    """Makes this the bridge's device under test."""
    counter = device.fallback_count
    seed = device.seed if device.seed_hook else getattr(device.module, "manual_seed_all", None)
    hooks = _Hooks(
        _hook(_SYNCHRONIZE, _ignoring_result(device.synchronize_hook)),
        _hook(_FALLBACK_COUNT, (lambda: int(counter())) if counter else None),
        _hook(_SEED, _ignoring_result(seed)),
        device.in_python,
        {"strides", "storage"} <= set(device.profile["capabilities"]),
    )
    _call("dg_worker_start", device.name.encode(), ctypes.byref(hooks))


def opens_device() -> bool:
    """False in a worker that leaves the device to the processes that its cases start."""
    is_exclusive = _library.load().dg_worker_is_exclusive
    is_exclusive.restype = ctypes.c_bool
    return not is_exclusive()


def _start(profile: _device.Profile) -> dict[str, object]:
    """Starts the device, and gives the greeting."""
    import torch

    library = _library.load()
    opens = opens_device()
    if "OMP_NUM_THREADS" not in os.environ:
        torch.set_num_threads(library.dg_worker_threads())
    device = _device.start(profile, opens=opens, shielded=True)
    if tables := _users_tables():
        from devgauge import _tables

        _tables.check_schemas(tables)
    if opens:
        start_bridge(device)
    return {
        "count": device.count,
        "hardware": device.hardware,
        "vendor_versions": _device.vendor_versions(profile),
    }


def _refusal(error: _device.Unavailable) -> dict[str, object]:
    if error.__cause__:
        traceback.print_exception(error.__cause__)
    reason = str(error)[:_LONGEST_REASON].encode(errors="backslashreplace").decode()
    return {"absent": isinstance(error, _device.Absent), "reason": reason.replace("\0", " ")}


def leave() -> NoReturn:
    """Lets a vendor save its caches, but skips Python's slow teardown."""
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError, ValueError):
            stream.flush()
    os._exit(0)


@contextlib.contextmanager
def refusing(request: _forks.Request) -> Iterator[None]:
    """Tells the supervisor why a step of start-up failed, and leaves."""
    try:
        with _device.starting("start-up"):
            yield
    except _device.Unavailable as error:
        _library.load().dg_worker_greet(request.wakeup, json.dumps(_refusal(error)).encode())
        leave()


def serve(request: _forks.Request, greeting: dict[str, object]) -> None:
    """Runs cases until the supervisor needs no more of this worker."""
    library = _library.load()
    library.dg_worker_greet(request.wakeup, json.dumps(greeting).encode())
    library.dg_worker_serve(request.wakeup)


def _attach(request: _forks.Request) -> None:
    _call("dg_worker_attach", request.channel)
    os.close(request.channel)
    faulthandler.register(signal.SIGUSR2, file=request.output, all_threads=False)
    _library.load().dg_worker_catch_hangs(request.output)


def _await_request(control: socket.socket, lifeline: int, *, forks: bool) -> _forks.Request:
    request = _forks.serve(control) if forks else _forks.take_alone(control)
    control.close()
    if request is None:
        leave()
    if forks:
        _library.load().dg_worker_guard(lifeline)
    for stream in (1, 2):
        os.dup2(request.output, stream)
    return request


def become(
    arguments: list[str],
    read: Callable[[list[str]], tuple[_device.Profile, _Run]],
    load: Callable[[_device.Profile], None],
) -> tuple[_device.Profile, _Run, _forks.Request]:
    """Returns in each worker that this process forks.

    It calls `read` once. `load` imports the profile's modules: once with `start: fork`, and
    otherwise in each worker.
    """
    control, lifeline = socket.socket(fileno=int(arguments[0])), int(arguments[1])
    control.set_inheritable(False)
    os.set_inheritable(lifeline, False)
    _library.load().dg_worker_guard(lifeline)
    loads_once, forks, failure = arguments[2] == "fork", True, None
    try:
        with _device.starting("start-up"):
            profile, run = read(arguments[3:])
            _device.search_current_folder_last()
            if loads_once:
                load(profile)
            else:
                forks = _device.load_torch_alone(profile)
    except _device.Unavailable as error:
        failure = error
    request = _await_request(control, lifeline, forks=forks)
    with refusing(request):
        try:
            if failure:
                raise failure
            if not loads_once:
                _device.autoload(profile)
                load(profile)
        finally:
            _attach(request)  # last, since an import may set signal handlers of its own
    return profile, run, request


def main(arguments: list[str]) -> NoReturn:
    profile, _, request = become(arguments, _read_run, _load)
    with refusing(request):
        greeting = _start(profile)
        _call("dg_worker_stand_by", request.wakeup)
    serve(request, greeting)
    leave()


if __name__ == "__main__":
    main(sys.argv[1:])
