"""The ATen calls that PyTorch's own OpInfo samples make on the CPU."""

from __future__ import annotations

import collections
import contextlib
import dataclasses
import itertools
from collections.abc import Iterator
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

SAMPLES_PER_ENTRY = 12
CALLS_PER_OVERLOAD = 10
#: Ops whose results are unspecified, and ops that only reach memory.
UNFIT = ("empty", "new_empty", "resize", "set", "_local_scalar", "lift", "detach", "_efficient")


@dataclasses.dataclass(frozen=True)
class Call:
    """An overload and its arguments by name. Tensors are on the CPU, laid out as they will be."""

    op: Any
    arguments: dict[str, Any]
    on_host: frozenset[str] = frozenset()  # arguments that stay on the CPU
    dtypes: frozenset[torch.dtype] = frozenset()  # op_db's, for any entry that reaches the overload

    def having(self, /, **changes: Any) -> Call:
        return dataclasses.replace(self, arguments={**self.arguments, **changes})

    def mapped(self, change: Any, *names: str) -> Call:
        """With `change` applied to the tensors of the named arguments, or of all."""
        chosen = {name: self.arguments[name] for name in names or self.tensor_names()}
        return self.having(**tree_map_only(torch.Tensor, change, chosen))

    def tensors(self) -> list[torch.Tensor]:
        return tensors_in(self.arguments)

    def tensor_names(self) -> list[str]:
        return [name for name, value in self.arguments.items() if tensors_in(value)]

    def written_names(self) -> list[str]:
        schema = self.op._schema.arguments
        return [a.name for a in schema if a.alias_info is not None and a.alias_info.is_write]


def tensors_in(value: Any) -> list[torch.Tensor]:
    return [leaf for leaf in tree_leaves(value) if isinstance(leaf, torch.Tensor)]


def base_name(op: Any) -> str:
    name = str(op._schema.name).removeprefix("aten::")
    return name if name.startswith("__") else name.removesuffix("_")


class _Recorder(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.calls: dict[Any, dict[str, Call]] = collections.defaultdict(dict)
        self.dtypes: dict[Any, set[torch.dtype]] = collections.defaultdict(set)
        self.entry: Any = None

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        names = (argument.name for argument in func._schema.arguments)
        given = {**dict(zip(names, args, strict=False)), **(kwargs or {})}
        known = self.calls[func]
        backward = "_backward" in func.name()
        listed = self.entry.supported_backward_dtypes if backward else self.entry.supported_dtypes
        self.dtypes[func].update(listed("cpu"))
        if func.namespace == "aten" and len(known) < 4 * CALLS_PER_OVERLOAD:
            key = str([_outline(value) for value in given.values()])
            if key not in known and all(map(_is_plain, tensors_in(given))):
                known[key] = Call(func, given).mapped(_dense_copy)
        return func(*args, **(kwargs or {}))


def _outline(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_outline(item) for item in value]
    return (value.dtype, value.dim()) if isinstance(value, torch.Tensor) else value


def _is_plain(tensor: torch.Tensor) -> bool:
    dense = tensor.layout == torch.strided and not tensor._is_zerotensor()
    return dense and tensor.numel() < 20_000


def _dense_copy(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.detach().clone(memory_format=torch.contiguous_format)


def _run_sample(entry: Any, sample: Any) -> None:
    results = tensors_in(entry.op(sample.input, *sample.args, **sample.kwargs))
    results = [result for result in results if result.requires_grad]
    if results:
        torch.autograd.backward(results, [torch.randn_like(result) for result in results])


def _samples(entry: Any) -> Iterator[Any]:
    dtypes = entry.supported_dtypes("cpu")
    dtype = next((d for d in (torch.float32, torch.int64, torch.complex64) if d in dtypes), None)
    gradients = entry.supports_autograd and dtype in entry.supported_backward_dtypes("cpu")
    if dtype is not None:
        samples = entry.sample_inputs("cpu", dtype, requires_grad=gradients)
        yield from itertools.islice(samples, SAMPLES_PER_ENTRY)


def _most_telling(calls: list[Call]) -> list[Call]:
    """Calls with several dimensions first: more can be done to them."""

    def merit(call: Call) -> tuple[bool, int]:
        tensors = call.tensors()
        rank = max((sum(size > 1 for size in t.shape) for t in tensors), default=0)
        return all(t.numel() > 0 for t in tensors), min(rank, 2)

    return sorted(calls, key=merit, reverse=True)[:CALLS_PER_OVERLOAD]


def collect() -> dict[str, list[Call]]:
    """Calls by base name. A backward kernel is filed under its forward op, where there is one."""
    from torch.testing._internal.common_methods_invocations import op_db

    recorder = _Recorder()
    for entry in op_db:
        if entry.name.startswith("jiterator"):  # needs CUDA
            continue
        recorder.entry = entry
        for sample in _samples(entry):
            with contextlib.suppress(RuntimeError), recorder:  # some samples need sparse support
                _run_sample(entry, sample)
    bases = {base_name(op) for op in recorder.calls}
    corpus: dict[str, list[Call]] = collections.defaultdict(list)
    for op, calls in sorted(recorder.calls.items(), key=lambda item: str(item[0])):
        base = base_name(op)
        forward = base.partition("_backward")[0]
        if calls and not base.startswith(UNFIT):
            corpus[forward if forward in bases else base] += [
                dataclasses.replace(call, dtypes=frozenset(recorder.dtypes[op]))
                for call in _most_telling(list(calls.values()))
            ]
    return dict(corpus)
