"""The fork server: makes a worker for each request, from a process that has imported torch.

The other end of its socket is harness/supervise/fork_server.c.
"""

from __future__ import annotations

import atexit
import contextlib
import os
import select
import signal
import socket
import struct
import warnings
from typing import NamedTuple

_REQUEST = struct.Struct("i")  # the slot's number, beside three descriptors
_NEWS = struct.Struct("iii")  # the slot's number, the worker's process id, its wait status
_RUNNING = -2


class Request(NamedTuple):
    """What the supervisor gives a new worker."""

    slot: int
    channel: int
    wakeup: int
    output: int


def _receive(control: socket.socket) -> Request | None:
    """Waits for a request; None when the supervisor needs no more workers."""
    message, descriptors, _, _ = socket.recv_fds(control, _REQUEST.size, 3)
    for descriptor in descriptors:
        os.set_inheritable(descriptor, False)
    return Request(*_REQUEST.unpack(message), *descriptors) if message else None


def take_alone(control: socket.socket) -> Request | None:
    """Makes this process the one worker that it gives."""
    if request := _receive(control):
        control.sendall(_NEWS.pack(request.slot, os.getpid(), _RUNNING))
    return request


def _report_endings(control: socket.socket, slots: dict[int, int]) -> None:
    for pid in list(slots):
        ended, status = os.waitpid(pid, os.WNOHANG)
        if ended:
            with contextlib.suppress(OSError):  # it left nothing behind
                os.killpg(pid, signal.SIGKILL)
            control.sendall(_NEWS.pack(slots.pop(pid), pid, status))


def _fork() -> int:
    with warnings.catch_warnings():
        # The thread that Python warns of only waits for the supervisor's end, and holds no lock.
        warnings.simplefilter("ignore", DeprecationWarning)
        return os.fork()


def serve(control: socket.socket) -> Request | None:
    """Returns a request in each new worker, and None in the server when it is done."""
    slots: dict[int, int] = {}
    wake, waker = socket.socketpair()
    with wake, waker:
        waker.setblocking(False)
        earlier_handler = signal.signal(signal.SIGCHLD, lambda *_: None)
        earlier_waker = signal.set_wakeup_fd(waker.fileno(), warn_on_full_buffer=False)
        watched = select.poll()
        for source in (control, wake):
            watched.register(source, select.POLLIN)
        while True:
            if wake.fileno() in dict(watched.poll()):
                wake.recv(4096)
                _report_endings(control, slots)
                continue
            if (request := _receive(control)) is None:
                return None
            if (pid := _fork()) == 0:
                break
            slots[pid] = request.slot
            control.sendall(_NEWS.pack(request.slot, pid, _RUNNING))
            for descriptor in request[1:]:
                os.close(descriptor)
        os.setpgid(0, 0)
        signal.set_wakeup_fd(earlier_waker)
        signal.signal(signal.SIGCHLD, earlier_handler or signal.SIG_DFL)
        atexit._clear()  # those are the server's to run
    return request
