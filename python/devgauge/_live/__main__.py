"""The command. The program runs in a child, so that a crash is laid on the call that caused it."""

from __future__ import annotations

import argparse
import ctypes
import faulthandler
import mmap
import os
import signal
import sys

from devgauge import _device, _library, _program
from devgauge._live.comparison import Comparison, Folder, end_run, open_run
from devgauge._live.library import BAD_INPUT, UNAVAILABLE, Refusal, ask, say
from devgauge._live.options import Options

_PASSED_ON = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
_FAULTS = (signal.SIGSEGV, signal.SIGBUS, signal.SIGABRT, signal.SIGFPE, signal.SIGILL)


class _Shared(ctypes.Structure):
    _fields_ = (("begun", ctypes.c_bool), ("ended", ctypes.c_bool), ("code", ctypes.c_int64))


def _read_options() -> Options:
    parser = argparse.ArgumentParser()
    for name in ("--device", "--out", "--steps"):
        parser.add_argument(name)
    parser.add_argument("--per-signature", type=int)
    parser.add_argument("--registry", action="append", default=[])
    parser.add_argument("--table", dest="tables", action="append", default=[])
    parser.add_argument("--module", dest="modules", action="append", default=[])
    parser.add_argument("--on-cpu", action="append", default=[])
    parser.add_argument("--as-default", action="store_true")
    parser.add_argument("--no-repro", dest="repro", action="store_false")
    words = sys.argv[1:]
    script, *arguments = words[words.index("--") + 1 :]
    if not os.path.isfile(script):
        raise Refusal(BAD_INPUT, f"{script}: no such script")
    given = vars(parser.parse_args(words[: words.index("--")]))
    return Options(**given, command=[os.path.abspath(script), *arguments])


def _run(options: Options, folder: Folder, shared: _Shared, progress: int) -> int:
    faulthandler.enable()
    _device.search_current_folder_last()
    process = os.getpid()
    try:
        with Comparison(options, folder, progress) as comparison:
            shared.begun = True
            sys.path.insert(0, "")  # the place of the script's folder
            comparison.failed = not _program.run(options.command)
        code = comparison.exit_code or 0
    except Refusal as refusal:
        say(f"devgauge: {refusal}")
        code = refusal.code
    if os.getpid() == process:
        shared.ended, shared.code = True, code
    return code


def _wait_for(child: int) -> int:
    """Gives its exit code, or its signal negated. A terminal's signals reach it unaided."""
    while True:
        sent = signal.sigwaitinfo(_PASSED_ON | {signal.SIGCHLD})
        ended, status = os.waitpid(child, os.WNOHANG)
        if ended:
            return os.waitstatus_to_exitcode(status)
        if sent.si_signo in _PASSED_ON and sent.si_pid:
            os.kill(child, sent.si_signo)


def main() -> int:
    options = _read_options()
    folder = Folder.of(options)
    memory = mmap.mmap(-1, ctypes.sizeof(_Shared) + _library.load().dg_live_progress_size())
    shared = _Shared.from_buffer(memory)
    progress = ctypes.addressof(shared) + ctypes.sizeof(_Shared)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _PASSED_ON | {signal.SIGCHLD})
    if not (child := os.fork()):
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        return _run(options, folder, shared, progress)
    ending = _wait_for(child)
    if shared.ended:
        return int(shared.code)
    how = f"exited with status {ending}"
    if ending < 0:
        how = f"was killed by signal {-ending} ({signal.strsignal(-ending)})"
    if not shared.begun:
        folder.discard()
        raise Refusal(UNAVAILABLE, f"{options.device} does not start: the process {how}")
    say(f"devgauge: the program {how}")
    open_run(options, folder, progress)
    ask("take_over", how=f"the program {how}" if ending >= 0 or -ending in _FAULTS else None)
    code = end_run(folder, complete=False)
    ask("close")
    return code


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Refusal as refusal:
        say(f"devgauge: {refusal}")
        sys.exit(refusal.code)
