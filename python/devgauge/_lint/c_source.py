"""Device names in C and C++ tests."""

import re
from collections.abc import Iterator

from devgauge._lint.findings import Finding, Names

_TOKENS = re.compile(
    r"""
      //[^\n]* | /\*.*?(?:\*/|\Z) | '(?:\\.|[^'\\\n])*'
    | \bDG_(?:ONLY|SKIP|XFAIL)_\w+\s*\((?:"(?:\\.|[^"\\\n])*"|[^")])*\)  # these name devices
    | "(?P<string>(?:\\.|[^"\\\n])*)"
    | \b(?:k|DeviceType::)(?P<constant>[A-Z]+)\b
    """,
    re.DOTALL | re.VERBOSE,
)


def check(text: str, names: Names) -> Iterator[Finding]:
    text = re.sub(r"\r\n?", "\n", text)
    for token in _TOKENS.finditer(text):
        word = token["string"] or (token["constant"] or "").lower()
        if names.device_in(word):
            advice = "use the device under test, as dg_to_device does"
        elif names.backend_in(word):
            advice = "take the backend from the profile's list"
        else:
            continue
        yield Finding(text.count("\n", 0, token.start()) + 1, token[0], advice)
