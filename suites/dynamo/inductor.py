"""What a device has to register with Inductor, and whether Inductor then uses it."""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any
from unittest import mock

import torch

from devgauge import _cache
from devgauge._suite.case import Case, CaseEnded, Fact, expect
from devgauge._suite.job import Job
from devgauge._suite.oracle import Oracle
from devgauge.suites.dynamo.compiler import Compiler, Stage

_BACKEND_CALL = "torch._inductor.codegen.common.register_backend_for_device"
# The capability that promises a language, and the call that loads a kernel written in it.
_LANGUAGES = {
    "inductor_triton": ("Triton", "async_compile.triton"),
    "inductor_cpp": ("C++", "async_compile.cpp"),
}


def _common() -> Any:
    from torch._inductor.codegen import common

    common.init_backend_registration()
    return common


def _absent(job: Job, what: str, call: str) -> CaseEnded:
    return CaseEnded(Fact.ABSENCE, f"no {what} is registered for {job.device.type}: see {call}")


def _scheduling(job: Job) -> Any:
    if found := _common().get_scheduling_for_device(job.device.type):
        return found
    raise _absent(job, "scheduling", _BACKEND_CALL)


def _wrapper(job: Job) -> Any:
    if found := _common().get_wrapper_codegen_for_device(job.device.type):
        return found
    raise _absent(job, "wrapper code generator", _BACKEND_CALL)


def _overrides(job: Job) -> Any:
    try:
        return _common().get_device_op_overrides(job.device.type)
    except KeyError:
        call = "torch._inductor.codegen.common.register_device_op_overrides"
        raise _absent(job, "DeviceOpOverrides", call) from None


def _interface(job: Job) -> Any:
    from torch._dynamo.device_interface import get_interface_for_device

    try:
        return get_interface_for_device(job.device.type)
    except NotImplementedError:
        call = "torch._dynamo.device_interface.register_interface_for_device"
        raise _absent(job, "DeviceInterface", call) from None


@dataclass
class _Compilation:
    """What Inductor used for one graph."""

    code: str = ""
    wrapper: Any = None
    overrides: Any = None
    schedulings: list[Any] = field(default_factory=list)


def _fused(stage: Stage) -> None:
    compiled = stage.compile(lambda x, y: (x * y + x).sin() - y)
    stage.keep("output", compiled(stage.tensor(5, 19), stage.tensor(5, 19)))


def _compile(job: Job) -> _Compilation:
    """Compiles a chain of pointwise ops, and checks that the result is right."""
    from torch._inductor.graph import GraphLowering

    for registration in (_scheduling, _wrapper, _overrides):
        registration(job)
    seen, original = _Compilation(), GraphLowering.codegen

    def codegen(graph: Any) -> Any:
        result = original(graph)
        seen.code, seen.wrapper = result[0].value, graph.wrapper_code
        seen.overrides, backends = graph.device_ops, graph.scheduler.backends
        seen.schedulings = [each for at, each in backends.items() if at.type == job.device.type]
        return result

    compiler = Compiler(job, "inductor")
    stage = Stage(job.seed, job.dtype, job.device, reading=job.unobserved, compiler=compiler)
    with mock.patch.object(GraphLowering, "codegen", codegen), compiler.observed(), job.observed():
        _fused(stage)
    Oracle(job, _fused, place=Stage).judge(stage.results)
    expect(seen.code, "Inductor generated no code")
    return seen


def _expect_used(what: str, used: object, right: bool) -> None:
    expect(right, f"Inductor used {type(used).__name__}, not the registered {what}")


def scheduling(job: Job) -> None:
    registered, made = _scheduling(job), []

    def make(scheduler: Any) -> Any:
        made.append(registered(scheduler))
        return made[-1]

    with mock.patch.object(_common().device_codegens[job.device.type], "scheduling", make):
        used = _compile(job).schedulings
    expect(used, f"Inductor scheduled nothing on {job.device.type}")
    _expect_used("scheduling", used[0], used[0] in made)


def wrapper_codegen(job: Job) -> None:
    registered, used = _wrapper(job), _compile(job).wrapper
    _expect_used(f"wrapper code generator {registered.__name__}", used, type(used) is registered)


def device_op_overrides(job: Job) -> None:
    registered, used = _overrides(job), _compile(job).overrides
    _expect_used("DeviceOpOverrides", used, used is registered)
    # The wrapper of a device that runs Triton kernels calls all of these.
    calls: dict[str, tuple[object, ...]] = {"set_device": (0,), "device_guard": (0,)}
    if job.has("inductor_triton"):
        calls |= {"synchronize": (), "import_get_raw_stream_as": ("get_raw_stream",)}
    for name, arguments in calls.items():
        compile(_implemented(registered, "DeviceOpOverrides", name, *arguments), name, "exec")


def device_interface(job: Job) -> None:
    call = functools.partial(_implemented, _interface(job), "DeviceInterface")
    expect(call("is_available"), "the registered DeviceInterface says that there is no device")
    index = call("current_device")
    expect(index == (job.device.index or 0), f"DeviceInterface.current_device() is {index}")
    if job.has("inductor_triton"):
        call("get_raw_stream", index)
        _implemented(_interface(job).Worker, "DeviceInterface.Worker", "get_device_properties")
    _compile(job)
    call("synchronize")


def _implemented(owner: Any, kind: str, name: str, *arguments: object) -> Any:
    try:
        return getattr(owner, name)(*arguments)
    except NotImplementedError:
        raise CaseEnded(Fact.ABSENCE, f"the registered {kind} lacks {name}") from None


def generated_code(job: Job) -> None:
    code = _compile(job).code
    try:
        called = re.findall(r"= (torch\.ops\.aten\.[\w.]+)\(", code)
        expect(not called, f"pointwise ops were not fused: the code calls {', '.join(called)}")
        for capability, (language, loader) in _LANGUAGES.items():
            kernels = code.count(loader)
            if job.has(capability):
                expect(kernels == 1, f"the code has {kernels} {language} kernels, not one")
    except CaseEnded as ending:
        ending.detail = code[code.find("def call(") :]
        raise


def _fallback_overloads() -> dict[str, list[str]]:
    """By base name, the overloads that Inductor calls as they are and that the CPU implements."""
    schemas = json.loads((_cache.fill() / "schemas.json").read_text())["schemas"]
    found: dict[str, list[str]] = {}
    for name, base, flags, *_ in schemas:
        if "i" in flags and "k" in flags and "mkldnn" not in name:
            found.setdefault(base, []).append(name)
    return found


def _has_kernel(overload: str, key: str) -> bool:
    return torch._C._dispatch_has_kernel_for_dispatch_key(f"aten::{overload}", key)


def _fallback_exists(overloads: list[str], job: Job) -> None:
    key = torch._C._dispatch_key_for_device(job.device.type)
    kinds = ("Explicit", "Implicit")
    keys = [
        key,
        "CompositeExplicitAutogradNonFunctional",
        *(f"Composite{k}Autograd" for k in kinds),
    ]
    absent = [name for name in overloads if not any(_has_kernel(name, each) for each in keys)]
    if absent:
        reason = f"Inductor calls {', '.join(absent)}, which has no kernel under {key}"
        raise CaseEnded(Fact.ABSENCE, reason)
    job.count_check()


def cases() -> Iterator[Case]:
    checks: tuple[Callable[[Job], None], ...] = (
        scheduling,
        wrapper_codegen,
        device_op_overrides,
        device_interface,
        generated_code,
    )
    for check in checks:
        name = f"inductor_{check.__name__}"
        yield Case("dynamo", name, "float32", "", check, needs=("inductor",), group="inductor")
    for base, overloads in _fallback_overloads().items():
        run = functools.partial(_fallback_exists, overloads)
        yield Case("dynamo", base, None, "inductor_fallback", run, needs=("inductor",), cost=100)
