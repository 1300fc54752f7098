"""Reads a collected pytest item as a case: its id, op, dtypes and restrictions."""

from __future__ import annotations

import functools
from typing import Any

import pytest

from devgauge._upstream import context, ids, variants
from devgauge._upstream.context import Case
from devgauge._upstream.marks import (
    Backends,
    Dtypes,
    Instantiated,
    Listed,
    NeedsBackend,
    Replaced,
    Restriction,
    Variant,
    marks_of,
    unsupported,
)
from devgauge._upstream.redirect import nvidia
from devgauge._upstream.redirect.usage import REWRITTEN, Usage
from devgauge._upstream.torch_classes import parameters_of
from devgauge._upstream.torch_infos import aten_name
from devgauge._upstream.variants import as_tuple, dtype_name


class Reader:
    def __init__(self, item: pytest.Item) -> None:
        self.item = item
        self.owner: type | None = getattr(item, "cls", None)
        self.instantiated = self.owner is not None and issubclass(self.owner, Instantiated)
        # Not item.obj, which would make an instance of every collected class.
        holder = self.owner or getattr(item, "module", None)
        self.test: Any = getattr(holder, getattr(item, "originalname", item.name), None)
        self.function: str = getattr(self.test, "__name__", item.name)
        self.variant = next(iter(marks_of(Variant, self.test)), None)

    @functools.cached_property
    def values(self) -> dict[str, Any]:
        """The arguments that this variant of the test was made for."""
        values = dict(getattr(getattr(self.item, "callspec", None), "params", {}))
        if self.instantiated:
            values.update(parameters_of(self.test))
        return {**values, **(self.variant.values if self.variant else {})}

    @property
    def backend(self) -> str | None:
        listed = marks_of(Backends, self.test, self.owner)
        return self.values.get("backend") if listed else None

    def id(self) -> str:
        names = [node.name for node in self.item.listchain() if isinstance(node, pytest.Class)]
        name, backend = self.item.name, self.backend
        stem = "test"
        if self.variant:
            # Our copy's name is set aside: its dtype is a parameter, though it precedes the device.
            template, dtype = self.variant.template, self.variant.values.get("dtype")
            name = stem + name.removeprefix(variants.method_name(template, dtype, backend))
        if self.instantiated:
            device = context.current().device_type
            name = ids.generic_names(names[-1], name, device)[1]
            names[-1] = names[-1].removesuffix(device.upper())
        if self.variant:
            name = variants.method_name(template, dtype) + name.removeprefix(stem)
        elif backend is not None:
            name = _without(backend, name)
        if backend is None:
            return ids.case_id(str(self.item.path), *names, name)
        return ids.case_id(str(self.item.path), *names, name, f"backend={backend}")

    def _subject(self) -> tuple[str, str | None]:
        """The op, and the name in the module dictionary if there is one."""
        for mark in marks_of(Dtypes, self.test, self.owner)[:1]:
            if name := mark.op or mark.module:
                return name, mark.module
        if hasattr(self.values.get("op"), "aten_name"):
            return aten_name(self.values["op"]), None
        for key, prefix in (("module_info", ""), ("optim_info", "optim.")):
            if name := getattr(self.values.get(key), "name", None):
                return prefix + name, prefix + name
        return self.function, None

    def op(self) -> str:
        return self._subject()[0]

    def case(self, case_id: str) -> Case:
        op, module = self._subject()
        dtypes = as_tuple(self.values.get("dtypes", self.values.get("dtype", ())))
        listings: tuple[Dtypes | Listed, ...] = (
            *marks_of(Dtypes, self.test, self.owner),
            *marks_of(Listed, self.test),
        )
        backward = any(mark.backward for mark in listings)
        names = [dtype_name(dtype) for dtype in dtypes if type(dtype).__name__ == "dtype"]
        case = Case(case_id, op, names, module, backward, None, self.function)
        case.backend = None if self.backend == variants.NO_BACKEND else self.backend
        state = context.current()
        case.trial = state.unlocks
        case.restrictions = marks_of(Restriction, self.owner, self.test)
        if self.instantiated:
            case.restrictions += [mark.restriction for mark in marks_of(Replaced, self.test)]
            if not self._is_listed(dtypes, backward, state.device_type):
                if state.redirect and self._is_listed(dtypes, backward, state.redirect):
                    case.restricted = True
                else:
                    why = f"PyTorch lists {', '.join(names)} only for other devices"
                    case.restrictions.append(_closed(why))
        case.restrictions += self._backend_restrictions(case)
        if state.redirect:
            self._redirect(case)
        return case

    def _redirect(self, case: Case) -> None:
        """Opens a test that is for CUDA, unless it needs more of CUDA than a device."""
        usage = Usage(self.test, self.function, self.owner)
        kept = [each for each in case.restrictions if not context.current().lifts(each)]
        for_cuda = len(kept) < len(case.restrictions) or REWRITTEN in usage.gates
        # With no `device` argument, only what was rewritten leads a test to the device.
        case.restricted |= for_cuda or (usage.is_rewritten and not self.instantiated)
        case.redirected |= usage.is_rewritten
        case.restrictions = kept
        skips = [name for name in usage.gates if nvidia.CUDA_SKIP.fullmatch(name)]
        if any(getattr(each, "__unittest_skip__", False) for each in (self.test, self.owner)):
            why = nvidia.reason(usage.gates.difference(() if for_cuda else skips))
        else:
            why = nvidia.reason(skips if for_cuda else ())
        if why:
            case.restricted = True
            case.restrictions.insert(0, unsupported(why))

    def _is_listed(self, dtypes: tuple[Any, ...], backward: bool, device: str) -> bool:
        """Whether that device's own list has the dtypes, which come from all devices' lists."""
        state = context.current()
        if not dtypes:
            return True
        if marks_of(Listed, self.test):
            info = self.values.get("op") or self.values["module_info"]
            method = info.supported_backward_dtypes if backward else info.supported_dtypes
            with state.listing("own"):
                return dtypes[0] in method(device)
        lists = getattr(self.test, "dtypes", {})
        own = (lists[key] for key in (device, state.like, "all") if key in lists)
        return dtypes in map(as_tuple, next(own, [dtypes]))

    def _backend_restrictions(self, case: Case) -> list[Restriction]:
        if self.backend == variants.NO_BACKEND:
            return [Restriction(final=True, why="the profile lists no backend for it")]
        found = []
        for mark in marks_of(NeedsBackend, self.owner, self.test):
            listed = context.current().backends("distributed", case)
            if listed and "nccl" in set(mark.names) - set(listed) and context.current().redirect:
                case.redirected = case.restricted = True
            elif not (set(mark.names) & set(listed) if mark.names else listed):
                wanted = " or ".join(mark.names) or "any backend"
                found.append(_closed(f"the profile's distributed_backends lack {wanted}"))
        return found


def _closed(why: str) -> Restriction:
    return Restriction(skip_on=(context.current().device_type,), why=why)


def _without(parameter: str, name: str) -> str:
    """Takes the last such parameter out of "test[a-b]"."""
    stem, _, inner = name.removesuffix("]").partition("[")
    before, _, after = f"-{inner}-".rpartition(f"-{parameter}-")
    inner = "-".join(filter(None, (before[1:], after[:-1])))
    return f"{stem}[{inner}]" if inner else stem
