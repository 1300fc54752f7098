"""`devgauge record`: runs a program, and writes each distinct call that reaches the dispatcher."""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

try:
    import torch
    from torch.nn.attention import SDPBackend, sdpa_kernel
    from torch.utils._python_dispatch import TorchDispatchMode

    from devgauge import _program, _trace_format, _whole_attention
    from devgauge._host_calls import HostCalls
    from devgauge._trace_format import tensors_in
except ImportError as missing:
    print(f"devgauge: torch is not available to {sys.executable}: {missing}", file=sys.stderr)
    sys.exit(3)

_HEADER = {"format": "devgauge-trace", "version": 1}
_UNSIGNED_OR_BOOL = (torch.bool, torch.uint16, torch.uint32, torch.uint64)


def _integer_facts(tensor: torch.Tensor) -> dict[str, Any]:
    """What synthetic indices need in order to be valid. Only the order of the largest is kept."""
    if tensor.is_floating_point() or tensor.is_complex() or tensor.dtype in _UNSIGNED_OR_BOOL:
        return {}
    if tensor.numel() == 0 or type(tensor) not in (torch.Tensor, torch.nn.Parameter):
        return {}
    least, most = int(tensor.min()), int(tensor.max())
    power = 1 << (max(most + 1, 1).bit_length() - 1)
    count = tensor.numel()
    if least >= 0 and 1 < count <= most + 1 and torch.unique(tensor).numel() == count:
        return {"range": [0, max(power, count) - 1], "distinct": True}
    return {"range": [1 if least > 0 and power > 1 else 0, power - 1]}


def _tensor(tensor: torch.Tensor, among_devices: bool) -> dict[str, Any]:
    layout = _trace_format.layout(tensor, among_devices)
    return layout if "opaque" in layout else layout | _integer_facts(tensor)


def _call(func: Any, args: Any, kwargs: dict[str, Any]) -> dict[str, Any] | None:
    """None for a call that no device would see."""
    given = _trace_format.by_name(func, args, kwargs)
    tensors = tensors_in(given)
    if _trace_format.is_bookkeeping(func):
        return None
    if any(tensor.is_meta for tensor in tensors) or str(given.get("device")) == "meta":
        return None
    among_devices = not all(tensor.is_cpu for tensor in tensors)
    return {
        **_trace_format.line(func, given, lambda tensor: _tensor(tensor, among_devices)),
        **({"random": True} if torch.Tag.nondeterministic_seeded in func.tags else {}),
    }


class Recorder(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call, unused-ignore]
        self.calls: dict[str, dict[str, Any]] = {}
        self.host = HostCalls()
        self._attention = _whole_attention.WholeAttention(self._note_attention)

    @contextlib.contextmanager
    def recording(self) -> Iterator[None]:
        with sdpa_kernel(SDPBackend.MATH), self._attention.watching(), self.host, self:
            yield

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if self._attention.is_running():
            return func(*args, **kwargs)
        call = _call(func, args, kwargs)  # first, since the op may change its operands
        result = func(*args, **kwargs)
        if call:
            self._note(call, tensors_in([args, kwargs]), tensors_in(result))
        return result

    def _note(self, call: dict[str, Any], operands: list[Any], results: list[Any]) -> None:
        call["results"] = sum(tensor.numel() for tensor in results)
        key = json.dumps([call["op"], call["arguments"], call.get("gradient")])
        self.calls.setdefault(key, call)
        self.host.note(key, operands, results)

    def _note_attention(self, given: dict[str, Any], result: Any) -> Callable[[Any], None]:
        call = _call(_whole_attention.OP, (), given)
        if call:
            call.pop("random", None)
            self._note(call, tensors_in(given), [result])

        def note_gradient(incoming: torch.Tensor | None) -> None:
            if call and incoming is not None:
                self._note(call | {"gradient": _tensor(incoming, False)}, [incoming], [incoming])

        return note_gradient


def trace_text(calls: list[dict[str, Any]]) -> str:
    header = {**_HEADER, "torch": str(torch.__version__), "calls": len(calls)}
    return "".join(f"{json.dumps(line, separators=(',', ':'))}\n" for line in (header, *calls))


def _run(command: list[str], recorder: Recorder) -> bool:
    # Or torch would choose ops that only the recording device has.
    torch.backends.cudnn.enabled = False
    torch.backends.mkldnn.enabled = False  # type: ignore[assignment, unused-ignore]
    with recorder.recording():
        return _program.run(command)


def _refusal(script: str, trace: Path) -> str | None:
    if not os.path.isfile(script):
        return f"{script}: no such script"
    if trace.is_dir() or not os.access(trace.parent, os.W_OK):
        return f"{trace}: cannot be written"
    if trace.is_file() and trace.stat().st_size:
        with trace.open("rb") as old:
            if b'"format":"devgauge-trace"' not in old.read(64):
                return f"{trace}: exists and is not a trace, so it is left alone"
    return None


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("-o", dest="trace", type=Path)
    parser.add_argument("command", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    command = options.command[1:] if options.command[0] == "--" else options.command
    trace = options.trace.absolute()  # the program may change folder
    if refusal := _refusal(command[0], trace):
        print(f"devgauge: {refusal}", file=sys.stderr)
        return 2

    recorder = Recorder()
    ended_well = _run(command, recorder)
    calls = [call for key, call in recorder.calls.items() if recorder.host.reaches_device(key)]
    if not calls:
        print(f"devgauge: {command[0]} called no op, so no trace was written", file=sys.stderr)
        return 4 if ended_well else 1
    try:
        trace.write_text(trace_text(calls))
    except OSError as error:
        print(f"devgauge: {trace}: {error.strerror}", file=sys.stderr)
        return 2
    extent = "" if ended_well else ", up to the program's failure"
    print(f"devgauge: {len(calls)} distinct calls are in {trace}{extent}", file=sys.stderr)
    if left_out := len(recorder.calls) - len(calls):
        print(f"devgauge: {left_out} more ran only on the host, and are left out", file=sys.stderr)
    return 0 if ended_well else 1


if __name__ == "__main__":
    sys.exit(main())
