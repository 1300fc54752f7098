"""The op table, compiled one op at a time. harness/python/compiled_ops.c lists these cases.

The core suite's judge runs the case. On the device it calls a substitute, defined here with the
op's own schema, which compiles the op and runs it.
"""

from __future__ import annotations

import contextlib
import functools
import re
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor
from torch.utils import _pytree as pytree

from devgauge import _ids
from devgauge._suite.case import CaseEnded, Fact
from devgauge._suite.job import Job
from devgauge.suites.dynamo.compiler import Compiler

_NAMESPACE = "devgauge_compiled"
_kernels: dict[str, Callable[..., Any]] = {}
_libraries: list[torch.library.Library] = []


def _forward(name: str, /, *arguments: Any, **keywords: Any) -> Any:
    return _kernels[name](*arguments, **keywords)


def _substitute(op: Any, kernel: Callable[..., Any]) -> str:
    """The name of an op that has the schema of `op` and, for now, calls `kernel`."""
    name = "op_" + op.__name__.replace(".", "_")
    if name not in _kernels:
        library: Any = torch.library.Library(_NAMESPACE, "FRAGMENT")  # type: ignore[no-untyped-call]
        library.define(re.sub(r"^[^(]*", name, str(op._schema)))
        library.impl(name, functools.partial(_forward, name), "CompositeImplicitAutograd")
        _libraries.append(library)
    _kernels[name] = kernel
    return f"{_NAMESPACE}::{name}"


class _Call:
    def __init__(self, op: Any, compiler: Compiler) -> None:
        self.function = lambda *arguments, **keywords: op(*arguments, **keywords)  # noqa: PLW0108
        self._compiled = compiler.compile(self.function, dynamic=False, fullgraph=True)
        self.host_inputs: Any = None
        self.error: Exception | None = None

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        if self.error:
            raise self.error  # another try would fail for what the first left behind, and hide it
        if self.host_inputs is None:
            # Now, since even tracing may run the op's kernel, on zeros, and so kill the device.
            self.host_inputs = pytree.tree_map(_on_host, (arguments, keywords))
        try:
            return self._compiled(*arguments, **keywords)
        except Exception as error:
            self.error = error  # the dispatcher keeps neither its type nor its traceback
            raise


def _on_host(value: Any) -> Any:
    if isinstance(value, Tensor):
        return value.detach().to("cpu", copy=True).requires_grad_(value.requires_grad)
    return torch.device("cpu") if isinstance(value, torch.device) else value


def _tracing_problem(call: _Call) -> str | None:
    """Why torch cannot make a graph of this call even on the CPU, with no compiler; or None."""
    from torch._dynamo.backends.common import aot_autograd

    graphs = []

    def keep(graph: Any, inputs: Any) -> Any:
        graphs.append(graph)
        return graph

    arguments, keywords = call.host_inputs
    torch.compiler.reset()
    try:
        backend = aot_autograd(fw_compiler=keep)
        traced = torch.compile(call.function, backend=backend, dynamic=False, fullgraph=True)
        traced(*arguments, **keywords)
    except Exception as error:
        cause = getattr(error, "inner_exception", error)
        return f"{type(cause).__name__}: {str(cause).strip()}".partition("\n")[0]
    return None if graphs else "it leaves nothing to compile"


@contextlib.contextmanager
def _unless_untraceable(call: _Call) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if call.host_inputs and (problem := _tracing_problem(call)):
            reason = f"torch cannot trace this call even on the CPU: {problem}"
            raise CaseEnded(Fact.NO_REFERENCE, reason) from error
        raise


def _op_of(core: str) -> Any:
    function, _, overload = _ids.parse(core).name.partition(".")
    return getattr(getattr(torch.ops.aten, function), overload or "default")


def _judge_compiled(job: Job, core: str) -> None:
    op, compiler = _op_of(core), Compiler(job, job.backend)
    call = _Call(op, compiler)
    with _unless_untraceable(call), compiler.observed():
        try:
            job.judge_op(core, _substitute(op, call))
        except CaseEnded:
            if call.error:
                raise call.error from None
            raise


def _naming(job: Job, core: str) -> contextlib.AbstractContextManager[None]:
    return job.blaming(f"in {core}, ")


def _right_calls(job: Job, op: Any) -> dict[str, Any]:
    """The arguments of the variations that eager mode gets right. The core suite has the others."""
    calls: dict[str, Any] = {}

    def keep(core: str, /, *arguments: Any, **keywords: Any) -> Any:
        results = op(*arguments, **keywords)
        calls[core] = arguments, keywords
        return results

    for core in job.variations():
        try:
            job.judge_op(core, _substitute(op, functools.partial(keep, core)))
        except CaseEnded:
            calls.pop(core, None)
    return calls


def _blame_one(job: Job, cores: list[str], error: Exception) -> None:
    """After a graph of them all has raised. Returns if only torch's own tracing is at fault."""
    untraceable = 0
    for core in cores:
        try:
            with _naming(job, core):
                _judge_compiled(job, core)
        except CaseEnded as ending:
            untraceable += 1
            if ending.fact is not Fact.NO_REFERENCE or untraceable == len(cores):
                raise
    if not untraceable:
        raise error


def _judge_variations(job: Job, op: Any) -> None:
    """One graph makes all the calls, so that they cost one compilation."""
    calls, compiler = _right_calls(job, op), Compiler(job, job.backend)
    function = compiler.compile(
        lambda calls: [op(*arguments, **keywords) for arguments, keywords in calls],
        dynamic=False,
        fullgraph=True,
    )
    try:
        with compiler.observed(), job.observed():
            results = function(list(calls.values()))
    except Exception as error:
        _blame_one(job, list(calls), error)
        return
    for core, result in zip(calls, results, strict=True):
        with _naming(job, core):
            job.judge_op(core, _substitute(op, lambda *_, result=result, **__: result))


def run(job: Job) -> None:
    _, form, dtype, scenario, _ = _ids.parse(job.id)
    varied = scenario == "table,varied"
    core = f"core/{form}/{dtype}/{'dense' if varied else scenario.removeprefix('table,')}"
    with job.blaming("without compiling, "):
        job.judge_op(core, None)
    if not job.go_on_to_compile():
        return
    if varied:
        _judge_variations(job, _op_of(core))
    else:
        _judge_compiled(job, core)
