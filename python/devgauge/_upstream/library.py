"""The C library, which decides every verdict. harness/upstream/ answers the requests."""

from __future__ import annotations

import ctypes
import json
import os
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any

from devgauge import _library

UNEXPECTED, BAD_INPUT, UNAVAILABLE, EMPTY = 1, 2, 3, 4
_LISTENER = ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_char_p)


class Stop(Exception):
    """The run cannot go on. `code` is the exit code."""

    def __init__(self, message: str, code: int = BAD_INPUT) -> None:
        super().__init__(message, code)
        self.message, self.code = message, code

    def __str__(self) -> str:
        return self.message


def clean(text: str) -> str:
    """Spells out what a C string in UTF-8 cannot hold."""
    return text.replace("\0", "\\x00").encode(errors="backslashreplace").decode()


def supersede(folder: str) -> None:
    """Marks the results that the folder holds, so that they never stand for this run's."""
    error = ctypes.create_string_buffer(4096)  # a dg_error
    if _library.load().dg_superseded_mark(os.fsencode(folder), error):
        cause = error.value.decode(errors="replace")
        print(f"devgauge: the old results are not marked as superseded: {cause}", file=sys.stderr)


class Library:
    """One profile of the registry."""

    def __init__(self, device: str, layers: Sequence[str]) -> None:
        self._c = _library.load()
        self._c.dg_upstream_new.restype = ctypes.c_void_p
        self._handle = ctypes.c_void_p(self._c.dg_upstream_new())
        self._lock = threading.RLock()  # some tests run their ranks as threads
        opened = self.call("open", device=device, layers=layers)
        self.profile: dict[str, Any] = opened["profile"]
        self.like: str | None = opened.get("like")  # a device type

    def call(self, verb: str, **request: object) -> dict[str, Any]:
        encoded = json.dumps(request, ensure_ascii=False).encode(errors="replace")
        reply = ctypes.c_char_p()
        with self._lock:
            status = self._c.dg_upstream_call(
                self._handle, verb.encode(), encoded, ctypes.byref(reply)
            )
            text = (reply.value or b"").decode(errors="replace")
        if status:
            raise Stop(text, UNAVAILABLE if status == UNAVAILABLE else BAD_INPUT)
        answer: dict[str, Any] = json.loads(text)
        return answer

    def listen(self, listener: Callable[[dict[str, Any]], bool]) -> None:
        """Sets the dg_upstream_listener, which must not raise."""
        self._listener = _LISTENER(lambda text: listener(json.loads(text)))
        self._c.dg_upstream_listen(self._handle, self._listener)

    @property
    def handle(self) -> ctypes.c_void_p:
        """The dg_upstream."""
        return self._handle

    def close(self) -> None:
        self._c.dg_upstream_free(self._handle)
