"""Copies one op's operands and results to the host, and hands them to tools/live/made_call.h."""

from __future__ import annotations

import contextlib
import re
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor

from devgauge import _trace_format
from devgauge._device import Device
from devgauge._live.library import Refusal, ask
from devgauge._live.repro import Repros
from devgauge._live.snapshot import Snapshot, has_memory, storage_of
from devgauge._runtime_ops import HELD
from devgauge._suite.case import CaseEnded, Fact, ending_of
from devgauge._suite.job import Job
from devgauge._trace_format import Json, tensors_in

_LONGEST_DETAIL = 2000
_SMALL = 1 << 16  # elements
_ON_LISTS = re.compile(r"_foreach_|_fused_(adam|adagrad|sgd)")


def draws(func: Any, given: dict[str, Any]) -> bool:
    """Whether this call's results depend on random numbers, its forward op's included."""
    if given.get("train", given.get("training")) is False:
        return False
    rates = [each.name for each in func._schema.arguments if each.name.startswith("dropout")]
    return bool(given.get(rates[0])) if rates else torch.Tag.nondeterministic_seeded in func.tags


def _is_pointwise(func: Any) -> bool:
    """Of a list's op, only the shapes of its results tell whether it is a reduction."""
    if func.namespace != "aten":
        return False
    return torch.Tag.pointwise in func.tags or bool(_ON_LISTS.match(func.__name__))


@contextlib.contextmanager
def reporting(job: Job) -> Iterator[None]:
    """Nothing that goes wrong while a call is judged may reach the program."""
    try:
        yield
    except CaseEnded as ending:
        job.conclude(ending)
    except Refusal:
        raise
    except Exception as error:
        fault = ending_of(error)
        job.conclude(CaseEnded(Fact.HARNESS_FAIL, fault.reason, fault.detail))


def _without_traceback(ending: CaseEnded) -> CaseEnded:
    """It would show only devgauge. For a missing kernel, torch goes on to list all that it has."""
    rest = "" if ending.fact is Fact.NOT_IMPLEMENTED_ERROR else ending.reason.partition("\n")[2]
    return CaseEnded(ending.fact, ending.reason, rest[:_LONGEST_DETAIL])


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """C calls back into Python, and would take a KeyboardInterrupt for the reference's failure."""
    usual = signal.getsignal(signal.SIGINT)
    if not callable(usual) or threading.current_thread() is not threading.main_thread():
        yield
        return
    caught: list[Any] = []
    signal.signal(signal.SIGINT, lambda *how: caught.append(how))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
    if caught:
        usual(*caught[0])


def _hold(tensor: Tensor) -> int:
    HELD.append(tensor)
    return len(HELD) - 1


class OpCall:
    """`earlier` calls of its signature have been judged."""

    def __init__(self, func: Any, args: Any, kwargs: Json, device: Device, earlier: int) -> None:
        self._func, self._device, self._earlier = func, device, earlier
        self._given = _trace_format.by_name(func, args, kwargs)
        self._operands = tensors_in(self._given)
        self.note: str | None = None  # about its repro
        self._before: Snapshot | None = None
        self._names: dict[int, tuple[Any, ...]] = {}  # how a script reaches each held result

    def make(
        self, job: Job, call: Callable[[], Any], repros: Repros
    ) -> tuple[Any, Exception | None]:
        """Gives what `call` returned, or what it raised."""
        with reporting(job), job.blaming("its operands cannot be read: "):
            self._before = Snapshot(self._operands, self._device)
        result, raised = None, None
        try:
            with job.observed():
                result = call()
        except Exception as error:
            raised = error
            job.conclude(_without_traceback(ending_of(error)))
        if self._before:
            with reporting(job):
                self._judge(job, self._before, None if raised else [result], repros)
        HELD.clear()
        return result, raised

    def _judge(self, job: Job, before: Snapshot, outcome: list[Any] | None, repros: Repros) -> None:
        described: dict[int, Json] = {}

        def operand(tensor: Tensor) -> Json:
            view = before.views[id(tensor)]
            layout = _trace_format.layout(view, False) | {"host": tensor.is_cpu}
            return described.setdefault(id(tensor), layout | {"before": _hold(view)})

        line = _trace_format.line(self._func, self._given, operand)
        line["random"] = draws(self._func, self._given)
        line["pointwise"] = _is_pointwise(self._func) and not line["random"]
        if "pin_memory" in line["arguments"]:
            line["arguments"]["pin_memory"] = None
        if outcome:
            with job.blaming("its results cannot be read: "):
                line |= self._outcome(before, described, outcome[0])
        else:
            places = {each.device for each in self._operands if each.dim() or not each.is_cpu}
            line["mixes_devices"] = len(places) > 1
        seeded = torch.Tag.nondeterministic_seeded in self._func.tags
        with _uninterrupted(), contextlib.ExitStack() as afterwards:
            if seeded:
                afterwards.callback(torch.set_rng_state, torch.get_rng_state())
            parts = ask("judge", **line, repro=repros.wants(self._func)).get("repro")
        if parts:
            wrong = self._names.get(parts["result"])
            self.note = repros.save(
                job.id, self._func, self._given, before, parts, wrong, not outcome
            )

    def _outcome(self, before: Snapshot, described: dict[int, Json], result: Any) -> Json:
        fresh = [each for each in tensors_in(result) if id(each) not in described]
        if not all(map(_trace_format.is_dense, fresh)):
            raise CaseEnded(Fact.NO_REFERENCE, "it gives a tensor that is not dense")
        after = Snapshot(self._to_read_again(before, result), self._device)
        results = Snapshot(fresh, self._device)
        spans: dict[int, list[int]] = {}  # by the block before the call
        owners: dict[int, str] = {}
        for name, value in self._given.items():
            for index, tensor in enumerate(value if isinstance(value, list | tuple) else [value]):
                if isinstance(tensor, Tensor) and has_memory(self._device):
                    owners[storage_of(tensor)] = name
                if id(tensor) not in after.views:
                    continue
                described[id(tensor)]["after"] = _hold(after.views[id(tensor)])
                self._names[len(HELD) - 1] = (name,) if value is tensor else (name, index)
                old, new = before.block_of[id(tensor)], after.block_of[id(tensor)]
                if old not in before.separated and before.geometry[old] == after.geometry[new]:
                    spans[old] = [_hold(before.blocks[old]), _hold(after.blocks[new])]
                    described[id(tensor)]["span"] = old

        listed = self._returned(result, (None,), after.views | results.views, owners)
        return {
            "returned": listed if len(self._func._schema.returns) > 1 else [listed],
            "spans": [spans.get(block) for block in range(len(before.blocks))],
        }

    def _returned(
        self, value: Any, path: tuple[Any, ...], views: dict[int, Tensor], owners: dict[int, str]
    ) -> Any:
        if isinstance(value, list | tuple):
            return [self._returned(it, (*path, i), views, owners) for i, it in enumerate(value)]
        if not isinstance(value, Tensor):
            return _trace_format.describe(value, lambda _: {})
        self._names[len(HELD)] = path
        shares = owners.get(storage_of(value)) if owners and value.numel() else None
        return {"shape": list(value.shape), "after": _hold(views[id(value)]), "shares": shares}

    def _to_read_again(self, before: Snapshot, result: Any) -> list[Tensor]:
        """Large inputs are checked for changes only once. Small ones may be written unannounced."""
        if not self._earlier or self._func.namespace != "aten":
            return self._operands
        parameters = self._func._schema.arguments
        names = [each.name for each in parameters if each.alias_info]
        changed = tensors_in([result, *map(self._given.get, names)])
        changed += [each for each in self._operands if each.numel() <= _SMALL]
        blocks = {before.block_of.get(id(each)) for each in changed}
        return [each for each in self._operands if before.block_of[id(each)] in blocks]
