"""Lists the ops that a call dispatches, and has the CPU stand in for some of them.

It serves harness/ops/inner_ops.c, which finds the op at fault that way.
"""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

from devgauge import _device, _shield, _views

_COMPOSITES = (  # in the dispatcher's order of precedence
    "CompositeExplicitAutogradNonFunctional",
    "CompositeExplicitAutograd",
    "CompositeImplicitAutograd",
)
# They compute nothing, and a stand-in would only change the memory that later ops are given.
_ALLOCATING = ("empty", "new_empty", "resize", "_resize", "set_")


def _is_changed(now: Tensor, before: Tensor) -> bool:
    if now.shape != before.shape:
        return True
    return bool(((now != before) & ~(now.isnan() & before.isnan())).any())


def on_the_cpu(func: Any, arguments: Any) -> Any:
    """Makes a device's call with the CPU's kernel. `arguments` pairs its args and kwargs."""
    device = torch.device(_device.current().name)
    copies: dict[int, tuple[Tensor, Tensor]] = {}  # each with its original

    def download(value: Any) -> Any:
        if isinstance(value, torch.device):
            return torch.device("cpu")
        if not isinstance(value, Tensor):
            return value
        copy = value.to("cpu", copy=True)
        copies[id(copy)] = copy, value
        return copy

    def upload(value: Any) -> Any:
        if not isinstance(value, Tensor):
            return value
        return copies[id(value)][1] if id(value) in copies else value.to(device)

    # A dispatch mode runs with __torch_function__ off, and a subclass may serve to() from there.
    with torch._C._EnableTorchFunction():
        args, kwargs = tree_map(download, arguments)
        with _shield.lifted():
            before = {key: copy.clone() for key, (copy, _) in copies.items()}
            results = func(*args, **kwargs)
            # Batch norm writes more than its schema says.
            written = [pair for key, pair in copies.items() if _is_changed(pair[0], before[key])]
        for copy, original in written:
            if original.shape != copy.shape:
                original.resize_(copy.shape)
            original.copy_(copy)
        return tree_map(upload, results)


def _is_away(value: Any, device_type: str) -> bool:
    """Whether it is the device, or on it. A wrapper may say that it is on another, such as meta."""
    device = value.device if isinstance(value, Tensor) else value
    return isinstance(device, torch.device) and (device.type != "cpu" or device_type == "cpu")


def _copy_name(name: str, args: Any, kwargs: Any, device_type: str) -> str | None:
    """A cast is named by its dtypes. A transfer has no name, since a stand-in would need it too."""
    source = args[1] if name == "copy_" else args[0]
    if not isinstance(source, Tensor):
        return None
    place, dtype = kwargs.get("device") or source, kwargs.get("dtype") or source.dtype
    if name == "copy_":
        place, dtype = args[0], args[0].dtype
    if not (_is_away(source, device_type) and _is_away(place, device_type)):
        return None
    return name if dtype == source.dtype else f"{source.dtype}>{dtype}".replace("torch.", "")


def _visible_kernel(func: Any, device_type: str) -> Any:
    """The key of the kernel that serves the device, if it is torch's composite or is in Python.

    A backend's C++ kernel may hold a lock, or tensors that Python must not see.
    """
    key = torch._C._dispatch_key_for_device(device_type)
    has = torch._C._dispatch_has_kernel_for_dispatch_key
    name = func.name()
    if not torch._C._dispatch_has_kernel(name):
        return None
    if has(name, key):
        in_python = f"{name.replace('::', '/')}/{key}" in torch.library._impls
        return torch._C._parse_dispatch_key(key) if in_python else None
    return next(
        (torch._C._parse_dispatch_key(each) for each in _COMPOSITES if has(name, each)), None
    )


def _layout_words(tensor: Tensor) -> list[str]:
    words = ["offset"] if tensor.storage_offset() else []
    if tensor.is_contiguous():
        return words
    dims = sorted(pair for pair in zip(tensor.stride(), tensor.shape, strict=True) if pair[1] > 1)
    if dims[0][0] == 0:
        return [*words, "expanded"]
    if dims[-1][0] * dims[-1][1] != tensor.numel():
        return [*words, "sliced"]
    formats = (torch.channels_last, torch.channels_last_3d)
    is_last = any(tensor.is_contiguous(memory_format=each) for each in formats)
    return [*words, "channels_last" if is_last else "transposed"]


class _Operands:
    """What the calls of some ops were given. docs/results.md lists the words."""

    def __init__(self) -> None:
        self.words: set[str] = set()
        self.most = {"rank": 0, "size": 0, "total": 0}

    def add_call(self, func: Any, args: Any, kwargs: Any, device_type: str) -> None:
        strides: dict[Any, Any] = {}
        for index, parameter in enumerate(func._schema.arguments):
            value = args[index] if index < len(args) else kwargs.get(parameter.name)
            for tensor in value if isinstance(value, (list, tuple)) else [value]:
                if not isinstance(tensor, Tensor) or tensor.layout != torch.strided:
                    continue
                if tensor.is_nested:
                    continue
                layout = _layout_words(tensor)
                if parameter.is_write:
                    self.words.update(f"out={word}" for word in layout)
                if parameter.is_out:
                    if tensor.numel() == 0 and "empty" not in self.words:
                        self.words.add("out=resized")
                    continue
                self.words.update(layout)
                self._add_input(tensor, device_type)
                if strides.setdefault(tensor.shape, tensor.stride()) != tensor.stride():
                    self.words.add("unlike")

    def _add_input(self, tensor: Tensor, device_type: str) -> None:
        self.words.add(str(tensor.dtype).removeprefix("torch."))
        if tensor.dim() == 0:
            self.words.add("scalar" if _is_away(tensor, device_type) else "host")
        if tensor.numel() == 0:
            self.words.add("empty")
        if tensor.is_conj() or tensor.is_neg():
            self.words.add("conj" if tensor.is_conj() else "neg")
        self._reach(rank=tensor.dim(), size=max(tensor.shape, default=0), total=tensor.numel())

    def add_results(self, results: Any) -> None:
        for tensor in results if isinstance(results, (list, tuple)) else [results]:
            if not isinstance(tensor, Tensor) or tensor.layout != torch.strided or tensor.is_nested:
                continue
            if not tensor.is_contiguous():
                self.words.add("result=strided")
            self._reach(size=max(tensor.shape, default=0), total=tensor.numel())

    def _reach(self, **numbers: int) -> None:
        self.most |= {key: max(number, self.most[key]) for key, number in numbers.items()}

    def merge(self, other: _Operands) -> None:
        self.words |= other.words
        self._reach(**other.most)

    def __str__(self) -> str:
        return ",".join([*sorted(self.words), *(f"{k}={n}" for k, n in self.most.items())])


class Diversion(TorchDispatchMode):
    """A view op is met only where it makes a copy, and a true view then stands in for it."""

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call, unused-ignore]
        self.diverted: list[str] = []
        self.looks_inside = False  # the kernels that are made of other ops
        self._met: dict[str, int] = {}  # how deep each was called
        self._depth = 0
        self._operands: dict[str, _Operands] = {}  # of each op met, while none is diverted

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Skipping it would import it, which takes seconds in each worker."""
        return False

    def watch(self, looks_inside: bool) -> None:
        """Forgets what it has met."""
        self.looks_inside, self._met, self._operands = looks_inside, {}, {}

    def operands_of(self, ops: list[str]) -> str:
        found = [self._operands[op] for op in ops if op in self._operands]
        merged = _Operands()
        for operands in found:
            merged.merge(operands)
        return str(merged) if found else ""

    def met(self) -> list[str]:
        """Spelled as in case ids, such as "mul.Tensor". An op comes before those that it calls."""
        return sorted(self._met, key=lambda name: (self._met[name], name))

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        device_type = _device.current().name.partition(":")[0]
        name = func.__name__.removesuffix(".default")
        on_device = any(_is_away(each, device_type) for each in tree_leaves((args, kwargs)))
        if func.namespace != "aten" or not on_device or name.startswith(_ALLOCATING):
            return func(*args, **kwargs)
        copies = name in ("_to_copy", "copy_")
        if copies:
            name = _copy_name(name, args, kwargs, device_type)
        if func.is_view and not types:
            if name in self.diverted:
                return _views.true_view(func, args, kwargs)
            views = self._call(func, types, args, kwargs, device_type)
            if _views.is_wrongly_copied(views, func, args, kwargs):
                self._meet(name)
            return views
        if name and not func.is_view and torch.Tag.inplace_view not in func.tags:
            self._meet(name)
            if name in self.diverted:
                return on_the_cpu(func, (args, kwargs))
            if not self.diverted:
                operands = self._operands.setdefault(name, _Operands())
                operands.add_call(func, args, kwargs, device_type)
                results = self._call(func, copies or types, args, kwargs, device_type)
                operands.add_results(results)
                return results
        return self._call(func, copies or types, args, kwargs, device_type)

    def _meet(self, name: str) -> None:
        self._met[name] = max(self._depth, self._met.get(name, 0))

    def _call(self, func: Any, is_closed: Any, args: Any, kwargs: Any, device_type: str) -> Any:
        # Going straight to the kernel would pass over a subclass, or over a vendor's own mode.
        opens = self.looks_inside and not (is_closed or _shield.changes.dispatch_modes)
        key = _visible_kernel(func, device_type) if opens else None
        if key is None:
            return func(*args, **kwargs)
        self._depth += 1
        try:
            with self:
                return func._op_dk(key, *args, **kwargs)
        finally:
            self._depth -= 1


DIVERSION = Diversion()
