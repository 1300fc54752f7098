"""Saves a wrong call's inputs, and a script that makes the call again."""

from __future__ import annotations

import json
import re
import shlex
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from devgauge._live.options import Options
from devgauge._live.snapshot import Snapshot
from devgauge._repro import with_own_hooks
from devgauge._runtime_ops import HELD

_MOST = 5
_SCRIPT = """\
# {id}
# {data} holds the program's own data: inputs, weights or gradients. Take care in sharing it.
import os, pathlib, pkgutil
from math import inf, nan
{environment}import torch

saved = torch.load(pathlib.Path(__file__).with_suffix(".pt"))
{start}
blocks = [b.to(device) if away else b for b, away in zip(saved["blocks"], saved["on_device"])]
given = {{
{arguments}}}
"""
_VALUES = """\
got, expected = {wrong}.cpu().to(saved["expected"].dtype), saved["expected"]
right = (got == expected) | (got.isnan() & expected.isnan())
if got.is_floating_point() or got.is_complex():
    right |= (got - expected).abs() <= saved["allowed"]
assert right.all(), f"got {{got[~right]}}, expected {{expected[~right]}}"
"""
_JUDGED = """\
import devgauge  # the fault is not simply in the values of one result

files = {{"registry": {o.registry!r}, "tables": {o.tables!r}}}
with devgauge.compare({o.device!r}, **files, repro=False) as run:
    {call}
raise SystemExit(run.exit_code)
"""


def _spelled(value: Any, snapshot: Snapshot) -> str:
    if isinstance(value, Tensor):
        index, view = snapshot.block_of[id(value)], snapshot.views[id(value)]
        if view is snapshot.blocks[index]:
            return f"blocks[{index}]"
        geometry = f"{list(view.shape)}, {list(view.stride())}, {view.storage_offset()}"
        return f"blocks[{index}].as_strided({geometry})"
    if isinstance(value, list | tuple):
        return f"[{', '.join(_spelled(item, snapshot) for item in value)}]"
    if isinstance(value, torch.device):
        return 'torch.device("cpu")' if value.type == "cpu" else "device"
    if isinstance(value, complex):
        return f"complex({value.real}, {value.imag})"
    return "None" if isinstance(value, torch.Generator) else repr(value)


class Repros:
    """Only each op's first, and only for a few ops, since one may be as large as the model."""

    def __init__(self, folder: Path, options: Options) -> None:
        self._folder, self._options = folder / "repro", options
        self._saved: list[Any] = []
        for data in self._folder.glob("live-[0-9]-*.pt"):  # an earlier run's
            data.unlink()
            data.with_suffix(".py").unlink(missing_ok=True)

    def wants(self, func: Any) -> bool:
        return self._options.repro and len(self._saved) < _MOST and func not in self._saved

    def save(
        self,
        case: str,
        func: Any,
        given: dict[str, Any],
        snapshot: Snapshot,
        parts: dict[str, Any],
        wrong: tuple[Any, ...] | None,
        raised: bool,
    ) -> str:
        """Gives a line for the record. `wrong` leads to a tensor from an argument's name, or from
        None for the result. `parts` are those of dg_made_call_repro."""
        self._saved.append(func)
        name = re.sub(r"\W", "_", func.__name__.partition(".")[0])
        script = self._folder / f"live-{len(self._saved)}-{name}.py"
        data = script.with_suffix(".pt")
        saved: dict[str, Any] = {"blocks": snapshot.blocks, "on_device": snapshot.on_device}
        arguments = "".join(
            f'    "{key}": {_spelled(it, snapshot)},\n' for key, it in given.items()
        )
        text = _SCRIPT.format(id=case, data=data.name, arguments=arguments, **parts)
        call = f"torch.ops.{func}(**given)"
        if wrong:
            saved["expected"], saved["allowed"] = HELD[-2:]
            path = "".join(f"[{json.dumps(step)}]" for step in wrong if step is not None)
            reached = ("given" if wrong[0] else "result") + path
            text += f"result = {call}\n" + _VALUES.format(wrong=reached)
        elif raised:
            text += f"print({call})\n"
        else:
            text += _JUDGED.format(o=self._options, call=call)
        try:
            self._folder.mkdir(exist_ok=True)
            data.touch(mode=0o600)
            torch.save(saved, data)
            script.write_bytes(with_own_hooks(text.encode()))
        except (OSError, RuntimeError) as error:
            return f"no repro could be saved in {self._folder}: {error}"
        command = f"python {shlex.quote(str(script))}"
        return f"repro: {command}\nwarning: {data.name}, beside it, holds your program's data"
