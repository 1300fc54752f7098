"""A DEVGAUGE_PYTHON whose workers start with torch imported, for many short runs.

Run as a program, this file hands a worker's arguments and descriptors to a server, which forks.
Without arguments it is that server, and listens on its standard input.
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
    arguments, environment, folder = json.loads(message)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(out, 1)
    os.dup2(errors, 2)
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    sys.path[:1] = [folder, *environment.get("PYTHONPATH", "").split(os.pathsep)]
    from devgauge import _worker

    _worker.main([str(control), str(lifeline), *arguments])


def _serve(listener: socket.socket) -> None:
    os.environ |= {"TORCH_DEVICE_BACKEND_AUTOLOAD": "0", "OPENBLAS_NUM_THREADS": "1"}
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    import torch  # noqa: F401

    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        with listener.accept()[0] as client:
            if os.fork() == 0:
                _become_worker(client)


@contextlib.contextmanager
def serving() -> Iterator[str]:
    """Gives the value for DEVGAUGE_PYTHON."""
    import shlex
    import subprocess
    import tempfile
    from pathlib import Path

    with tempfile.TemporaryDirectory() as folder:
        address, python = f"{folder}/socket", Path(folder, "python")
        command = shlex.join([sys.executable, "-S", __file__, address])
        python.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        python.chmod(0o700)
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
            listener.bind(address)
            listener.listen()
            server = subprocess.Popen([sys.executable, __file__], stdin=listener.fileno())
        try:
            yield str(python)
        finally:
            server.terminate()
            server.wait()


def _hand_over(address: str, words: list[str]) -> None:
    if _WORKER not in words:
        os.execv(sys.executable, [sys.executable, *words])
    control, lifeline, *rest = words[words.index(_WORKER) + 1 :]
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as server:
        server.connect(address)
        message = json.dumps([rest, dict(os.environ), os.getcwd()]).encode()
        socket.send_fds(server, [message], [1, 2, int(control), int(lifeline)])
        os.close(int(control))
        server.recv(1)  # until the worker ends


if __name__ == "__main__":
    if len(sys.argv) > 1:
        _hand_over(sys.argv[1], sys.argv[2:])
    else:
        _serve(socket.socket(fileno=0))
