"""A DEVGAUGE_PYTHON whose workers start with torch imported, for benchmarks of many short runs.

Run as a program, this file hands a worker's arguments and descriptors to `serving`, which forks.
"""

import contextlib
import json
import os
import signal
import socket
import sys
from collections.abc import Iterator

_WORKER = "devgauge._worker"
_SIZE = 1 << 20


def _become_worker(client: socket.socket) -> None:
    os.setsid()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    message, (out, errors, control, lifeline), _, _ = socket.recv_fds(client, _SIZE, 4)
    arguments, environment = json.loads(message)
    os.dup2(out, 1)
    os.dup2(errors, 2)
    os.environ.clear()
    os.environ.update(environment)
    from devgauge import _worker

    _worker.main([str(control), str(lifeline), *arguments])


def _serve(listener: socket.socket) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        with listener.accept()[0] as client:
            if os.fork() == 0:
                _become_worker(client)


@contextlib.contextmanager
def serving() -> Iterator[str]:
    """Gives the value for DEVGAUGE_PYTHON."""
    import multiprocessing
    import shlex
    import tempfile
    from pathlib import Path

    import torch  # noqa: F401

    with tempfile.TemporaryDirectory() as folder:
        address, python = f"{folder}/socket", Path(folder, "python")
        command = shlex.join([sys.executable, "-S", __file__, address])
        python.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        python.chmod(0o700)
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
            listener.bind(address)
            listener.listen()
            server = multiprocessing.get_context("fork").Process(target=_serve, args=(listener,))
            server.start()
        try:
            yield str(python)
        finally:
            server.terminate()


def _hand_over(address: str, words: list[str]) -> None:
    if _WORKER not in words:
        os.execv(sys.executable, [sys.executable, *words])
    control, lifeline, *rest = words[words.index(_WORKER) + 1 :]
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as server:
        server.connect(address)
        message = json.dumps([rest, dict(os.environ)]).encode()
        socket.send_fds(server, [message], [1, 2, int(control), int(lifeline)])
        os.close(int(control))
        server.recv(1)  # until the worker ends


if __name__ == "__main__":
    _hand_over(sys.argv[1], sys.argv[2:])
