"""Writes the installed torch's ATen schemas to a file, which opinfo/schemas.c reads.

A schema is [name, base, flags, parameters, results], and a parameter or result is
[name, type, flags, default]. Flags are letters.
"""

from __future__ import annotations

import contextlib
import json
import re
import sys
from pathlib import Path
from typing import Any

import torch

# Up to the next comma that is outside quotes and brackets.
_ITEM = re.compile(r"""(?:"(?:\\.|[^"\\])*"|\[[^\]]*\]|\([^)]*\)|[^,])+""")
_ALIAS_OR_LENGTH = re.compile(r"\([^)]*\)|(?<=\[)\d+(?=\])")


def _letters(**flags: bool) -> str:
    return "".join(letter for letter, on in flags.items() if on)


def _describe(arguments: list[Any], spelled: str) -> list[list[str | None]]:
    """Types come from the printed schema: the parsed one turns ScalarType and others into int."""
    items = [item.strip() for item in _ITEM.findall(spelled) if item.strip() != "*"]
    described = []
    for argument, item in zip(arguments, items, strict=True):
        declared, has_default, default = item.partition("=")
        kind = _ALIAS_OR_LENGTH.sub("", declared).split()[0]
        alias = argument.alias_info
        written = alias is not None and alias.is_write
        flags = _letters(
            k=argument.kwarg_only, w=written, a=alias is not None and not written, o=argument.is_out
        )
        kind = kind.replace("SymInt", "int").replace("SymBool", "bool")
        described.append([argument.name, kind, flags, default if has_default else None])
    return described


def _base(function: str) -> str:
    if function.startswith("__"):
        return re.sub(r"^__i(?=and|or|xor|[lr]shift)", "__", function)
    return function.removesuffix("_")


def _inductor_fallbacks() -> set[str]:
    """Inductor's lowering table, and the calls that ahead-of-time compilation makes."""
    names: list[str] = []
    with contextlib.suppress(ImportError):
        from torchgen.aoti.fallback_ops import inductor_fallback_ops  # type: ignore[import-untyped]

        names += inductor_fallback_ops
    with contextlib.suppress(ImportError):
        from torch._inductor.lowering import fallbacks

        names += map(str, fallbacks)
    return {name.removeprefix("aten.").removesuffix(".default") for name in names}


def _schema(name: str, inductor: set[str]) -> list[Any]:
    function, _, overload = name.partition(".")
    op = getattr(getattr(torch.ops.aten, function), overload or "default")
    parameters, _, results = str(op._schema).partition("(")[2].rpartition(") -> ")
    tags = {tag.name for tag in op.tags}
    flags = _letters(
        c="core" in tags,
        g="generated" in tags,
        k=torch._C._dispatch_has_kernel_for_dispatch_key(f"aten::{name}", "CPU"),
        i=name in inductor,
    )
    return [
        name,
        _base(function),
        flags,
        _describe(op._schema.arguments, parameters),
        _describe(op._schema.returns, results[1:-1] if results.startswith("(") else results),
    ]


def main(path: str) -> None:
    names = [name[6:] for name in torch._C._dispatch_get_all_op_names() if name[:6] == "aten::"]
    inductor = _inductor_fallbacks()
    schemas = sorted((_schema(name, inductor) for name in names), key=lambda row: (row[1], row[0]))
    document = {"version": 1, "torch": str(torch.__version__), "schemas": schemas}
    Path(path).write_text(json.dumps(document, separators=(",", ":")))


if __name__ == "__main__":
    main(sys.argv[1])
