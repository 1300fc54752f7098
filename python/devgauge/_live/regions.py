"""Judges each graph that torch.compile makes as a whole, and its gradient too.

Eager mode on the device gives the dtypes and shapes. The reference is the same graph on the CPU in
float64, with the tolerance of a program in the `dynamo` suite.
"""

from __future__ import annotations

import contextlib
import copy
import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from unittest import mock

import torch
from torch import Tensor
from torch._dynamo.output_graph import OutputGraph

from devgauge import _trace_format
from devgauge._live.ops import draws, reporting
from devgauge._live.signatures import Signature, described, key_of
from devgauge._live.snapshot import Snapshot, has_memory, storage_of
from devgauge._suite.case import CaseEnded, Fact, ending_of
from devgauge._suite.job import Job
from devgauge._suite.on_host import OnHost
from devgauge._suite.oracle import Oracle
from devgauge._suite.place import Place, is_inexact, widened
from devgauge._trace_format import Json, tensors_in

if TYPE_CHECKING:
    from devgauge._live.watcher import Watcher

_OP = "compiled_region"
_NO_NAN, _CARRIED, _CPU_TOO, _DEVICE_ONLY = range(4)  # dg_nan_source


def is_in_compiled_gradient() -> bool:
    node = torch._C._current_autograd_node()
    return node is not None and type(node).__name__ == "CompiledFunctionBackward"


class _InFloat64(OnHost):  # type: ignore[no-untyped-call, unused-ignore]
    """Keeps a graph on the CPU and in 64 bits, whatever devices and dtypes it names."""

    def __init__(self) -> None:
        dtypes = (each for each in vars(torch).values() if isinstance(each, torch.dtype))
        super().__init__({each for each in dtypes if each != widened(each)})

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return True

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if draws(func, _trace_format.by_name(func, args, kwargs)):
            raise CaseEnded(Fact.NO_REFERENCE, "it draws random numbers, in its compiler's own way")
        if func.namespace != "aten" and not func.has_kernel_for_dispatch_key(
            torch._C.DispatchKey.CPU
        ):
            raise CaseEnded(Fact.NO_REFERENCE, f"it calls {func.name()}, which has no CPU kernel")
        return super().__torch_dispatch__(func, types, args, kwargs)


class _Tap(torch.autograd.Function):
    """Passes tensors on as they are, and shows `listen` the gradients that come back."""

    @staticmethod
    def forward(ctx: Any, listen: Callable[..., None], *tensors: Tensor) -> tuple[Tensor, ...]:
        ctx.listen = listen
        ctx.set_materialize_grads(False)
        return tuple(tensor.detach() for tensor in tensors)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor | None) -> tuple[Tensor | None, ...]:
        ctx.listen(gradients)
        return None, *gradients


def _differentiable(values: Sequence[Any]) -> list[int]:
    return [
        i for i, value in enumerate(values) if isinstance(value, Tensor) and value.requires_grad
    ]


def _tapped(values: Sequence[Any], listen: Callable[[dict[int, Any]], None]) -> list[Any]:
    """`listen` gets the gradients by the places of their values."""
    places, values = _differentiable(values), list(values)

    def by_place(gradients: Any) -> None:
        listen(dict(zip(places, gradients, strict=True)))

    aliases = _Tap.apply(by_place, *(values[i] for i in places)) if places else ()  # type: ignore[no-untyped-call, unused-ignore]
    for place, alias in zip(places, aliases, strict=True):
        values[place] = alias
    return values


def _shares_memory(tensors: list[Tensor]) -> bool:
    storages = [storage_of(tensor) for tensor in tensors if tensor.numel()]
    return len(set(storages)) < len(storages)


def _has_nan(values: Any) -> bool:
    return any(bool(tensor.isnan().any()) for tensor in tensors_in(values))


@dataclass
class _Graph:
    module: torch.fx.GraphModule
    names: list[str]  # of its inputs
    dtypes: set[torch.dtype]  # that it computes in


class _RegionCall:
    """One call, with host copies of its inputs."""

    def __init__(self, graph: _Graph, inputs: Sequence[Any], watcher: Watcher) -> None:
        self._graph, self._watcher = graph, watcher
        kind = watcher.device.profile["device_type"]
        self._autocast: Any = contextlib.nullcontext
        if torch.amp.is_autocast_available(kind):
            state = kind, torch.get_autocast_dtype(kind), torch.is_autocast_enabled(kind)
            self._autocast = lambda: torch.autocast(*state, cache_enabled=False)
        self._records = torch.is_grad_enabled()
        self._leaves = _differentiable(inputs) if self._records else []
        self._homes = [getattr(each, "device", None) for each in inputs]
        self._inputs = self._read(inputs)
        self.incoming: dict[int, Any] = {}

        # A first run shows whether there is a reference, before the device is asked for more.
        with torch.inference_mode(False):
            given = self._given(Place(0, torch.float64, wide=True))
            versions = [getattr(each, "_version", 0) for each in given]
            outputs = self._run(given, wide=True)
        self._written = [
            i for i, old in enumerate(versions) if getattr(given[i], "_version", 0) != old
        ]
        if self._written and has_memory(watcher.device) and _shares_memory(tensors_in(inputs)):
            raise CaseEnded(Fact.NO_REFERENCE, "it writes to inputs, and some share memory")
        # Autograd would lose track of a write to, or a view of, what has been tapped.
        tapped = [outputs[i] for i in _differentiable(outputs)] + [given[i] for i in self._leaves]
        self.has_gradient = bool(self._leaves and _differentiable(outputs))
        self.can_tap = not _shares_memory(tapped) and not set(self._written) & set(self._leaves)

    def _read(self, values: Sequence[Any]) -> list[Any]:
        with torch.no_grad():
            views = Snapshot(tensors_in(values), self._watcher.device).views
        return [views[id(each)] if isinstance(each, Tensor) else each for each in values]

    @staticmethod
    def _placed(place: Place, value: Tensor, home: Any) -> Tensor:
        place.longest = max(place.longest, value.numel())
        if not place.wide:
            return value.to(home, copy=True)
        wide = value.to(widened(value.dtype), copy=True)
        return place.disturb(wide) if wide.is_floating_point() else wide

    def _given(self, place: Place) -> list[Any]:
        return [
            self._placed(place, value, home).requires_grad_(i in self._leaves) if home else value
            for i, (value, home) in enumerate(zip(self._inputs, self._homes, strict=True))
        ]

    def _run(self, given: list[Any], wide: bool) -> list[Any]:
        mode: Any = _InFloat64 if wide else contextlib.nullcontext
        with torch.set_grad_enabled(self._records), self._autocast(), mode():
            return list(self._graph.module(*given))

    def _forward(self, inputs: Sequence[Any], outputs: Sequence[Any]) -> Json:
        results = {
            f"result {i}": each for i, each in enumerate(outputs) if isinstance(each, Tensor)
        }
        return results | {self._graph.names[i]: inputs[i] for i in self._written}

    def _backward(self, gradients: dict[int, Any]) -> Json:
        """A compiler may give zeros where eager mode gives None."""
        return {f"the gradient of {self._graph.names[i]}": each for i, each in gradients.items()}

    def judge_results(self, job: Job, inputs: Sequence[Any], outputs: Sequence[Any]) -> int:
        def trial(place: Place) -> Json:
            given = self._given(place)
            return self._forward(given, self._run(given, place.wide))

        return self._judge(job, trial, self._forward(inputs, outputs), self._inputs)

    def judge_gradients(self, job: Job, gradients: dict[int, Any]) -> int:
        ends = [i for i, each in self.incoming.items() if each is not None]
        incoming = self._read([self.incoming[i] for i in ends])

        def trial(place: Place) -> Json:
            given = self._given(place)
            outputs = self._run(given, place.wide)
            pairs = [(outputs[i], each) for i, each in zip(ends, incoming, strict=True)]
            pairs = [
                (end, self._placed(place, it, end.device)) for end, it in pairs if end.requires_grad
            ]
            found = torch.autograd.grad(
                [end for end, _ in pairs],
                [given[i] for i in self._leaves],
                [each for _, each in pairs],
                materialize_grads=True,
            )
            return self._backward(dict(zip(self._leaves, found, strict=True)))

        whole = {
            i: torch.zeros_like(self._inputs[i]) if each is None else each
            for i, each in gradients.items()
        }
        return self._judge(job, trial, self._backward(whole), [self._inputs, incoming])

    def _judge(self, job: Job, trial: Callable[[Place], Json], got: Json, inputs: Any) -> int:
        """Gives a dg_nan_source."""
        inexact = sorted(filter(is_inexact, self._graph.dtypes), key=lambda it: torch.finfo(it).eps)
        job.dtype = inexact[-1] if inexact else torch.int64
        references: list[Json] = []

        def keep(place: Place, results: Json) -> Json:
            """Rounding may move an index or a mask, so beside floats these are held as floats."""
            results = dict(zip(results, self._read(list(results.values())), strict=True))
            for name, each in results.items():
                place.keep(name, each if is_inexact(each.dtype) or not inexact else each.double())
            return results

        def kept_trial(place: Place) -> None:
            results = keep(place, trial(place))
            if place.wide and not references:
                references.append(results)

        actual = Place(0, job.dtype)
        got = keep(actual, got)
        with reporting(job), _lacking_reference():
            Oracle(job, kept_trial, products=True).judge(actual.results)
        if not (references and _has_nan(got)):
            return _NO_NAN
        return (
            _DEVICE_ONLY if not _has_nan(references) else _CARRIED if _has_nan(inputs) else _CPU_TOO
        )


@contextlib.contextmanager
def _lacking_reference() -> Iterator[None]:
    """A program's graph may be one that cannot run elsewhere, through nobody's fault."""
    try:
        yield
    except CaseEnded as ending:
        if ending.fact is not Fact.REFERENCE_FAIL:
            raise
        cause = ending.__cause__ if isinstance(ending.__cause__, CaseEnded) else ending
        raise CaseEnded(Fact.NO_REFERENCE, cause.reason) from ending


@contextlib.contextmanager
def _paused(watcher: Watcher) -> Iterator[None]:
    with watcher.lock:
        paused, watcher.paused = watcher.paused, True
        try:
            yield
        finally:
            watcher.paused = paused


class _Region:
    def __init__(self, graph: _Graph, compiled: Any, active: list[Watcher]) -> None:
        self._graph, self._compiled, self._active = graph, compiled, active

    def __call__(self, *inputs: Any) -> Any:
        watcher = self._active[0] if self._active else None
        if not watcher or watcher.paused:
            return self._compiled(*inputs)
        with _paused(watcher), contextlib.ExitStack() as afterwards:
            afterwards.callback(watcher.places.follow)
            watcher.count_steps(inputs)
            on_device = any(map(watcher.is_devices, inputs))
            if on_device and watcher.is_selected() and not watcher.is_capturing():
                signature = self._signature(watcher, inputs, gradient=False)
                if signature.is_wanted:
                    return self._judged(watcher, signature, inputs)
            return self._compiled(*inputs)

    def _signature(
        self, watcher: Watcher, inputs: Any, gradient: bool, obstacle: str | None = None
    ) -> Signature:
        def line() -> Json:
            code = hashlib.sha256(self._graph.module.code.encode()).hexdigest()
            arguments = {"graph": code, "inputs": [described(each) for each in inputs]}
            plain = all(type(each) in (Tensor, torch.nn.Parameter) for each in tensors_in(inputs))
            why = obstacle if plain else "it takes a tensor subclass"
            line = {"op": _OP, "arguments": arguments, "obstacle": why}
            return line | {"gradient": True} if gradient else line

        return watcher.signature((self, gradient, key_of(inputs)), line)

    def _judged(self, watcher: Watcher, signature: Signature, inputs: Sequence[Any]) -> Any:
        place, tf32 = watcher.places.describe(), watcher.allows_tf32(_OP, tensors_in(inputs))
        call, raised = None, None

        def listen(gradients: dict[int, Any]) -> None:
            if not call or watcher not in self._active:
                return
            with _paused(watcher):
                backward = self._signature(watcher, inputs, gradient=True)
                if backward.is_wanted:
                    with backward.entered(place, tf32) as (job, last), reporting(job):
                        last["nan"] = call.judge_gradients(job, gradients)

        with signature.entered(place, tf32) as (job, last):
            with reporting(job), _lacking_reference(), job.on_host():
                call = _RegionCall(self._graph, inputs, watcher)
            taps = call and call.has_gradient and call.can_tap
            try:
                outputs = self._compiled(*(_tapped(inputs, listen) if taps else inputs))
            except Exception as error:
                raised = error
                if call:
                    job.conclude(ending_of(error))
            if call and not raised:
                with reporting(job):
                    last["nan"] = call.judge_results(job, inputs, outputs)
        if raised:
            raise raised
        if call and call.has_gradient and not taps:
            self._signature(watcher, inputs, True, "it writes to, or returns, an input or a view")
        return _tapped(outputs, call.incoming.update) if call and taps else outputs


@contextlib.contextmanager
def wrapping(active: list[Watcher]) -> Iterator[None]:
    """Wraps what each backend returns. The wrappers serve whichever watcher is `active`."""
    compile_graph = OutputGraph.call_user_compiler

    def wrapped(self: Any, module: torch.fx.GraphModule, *args: Any, **kwargs: Any) -> Any:
        nodes = module.graph.nodes
        examples = tensors_in([node.meta.get("example_value") for node in nodes])
        graph = _Graph(
            torch.fx.GraphModule(module, copy.deepcopy(module.graph)),  # a backend may change it
            [node.name for node in nodes if node.op == "placeholder"],
            {each.dtype for each in examples},
        )
        with contextlib.ExitStack() as stack:
            for watcher in active:
                stack.enter_context(_paused(watcher))
            return _Region(graph, compile_graph(self, module, *args, **kwargs), active).__call__

    torch._dynamo.reset()  # what was compiled before has no wrapper
    with mock.patch.object(OutputGraph, "call_user_compiler", wrapped):
        yield
