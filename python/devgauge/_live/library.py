"""The requests of tools/live/session.c. Importing this module does not import torch."""

from __future__ import annotations

import ctypes
import json
import sys
from typing import Any

from devgauge import _library

BAD_INPUT, UNAVAILABLE, EMPTY = 2, 3, 4
_SYSTEM = 5


class Refusal(RuntimeError):
    """The comparison cannot go on. `code` is the command's exit code."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = BAD_INPUT if code == _SYSTEM else code


def ask(verb: str, /, **request: Any) -> dict[str, Any]:
    """Prints any news in the reply, and leaves standard output to the program."""
    text = json.dumps(request, ensure_ascii=False).encode(errors="replace")
    reply = ctypes.c_char_p()
    status = _library.load().dg_live_call(verb.encode(), text, ctypes.byref(reply))
    answer = (reply.value or b"").decode(errors="backslashreplace")
    if status:
        raise Refusal(status, answer)
    parsed: dict[str, Any] = json.loads(answer)
    if parsed.get("news"):
        say(parsed["news"].rstrip("\n"))
    return parsed


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
