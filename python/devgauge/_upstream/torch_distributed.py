"""The backend and device-count requirements of common_distributed, and its ranks."""

from __future__ import annotations

import functools
import os
import unittest
from typing import Any

from devgauge._upstream import context, observer
from devgauge._upstream.marks import NeedsBackend, marked
from devgauge._upstream.patching import needed, replaces


def _needs_devices(count: Any) -> Any:
    def decorate(test: Any) -> Any:
        @functools.wraps(test)
        def counted(*args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True
            if context.current().device.count < count():
                raise unittest.SkipTest(f"needs {count()} devices")
            return test(*args, **kwargs)

        return counted

    return decorate


def _install_requirements(module: Any) -> None:
    state = context.current()

    def backend_requirement(name: str) -> None:
        @replaces(module, f"requires_{name}")
        def requires(original: Any) -> Any:
            return lambda test: marked(test, NeedsBackend((name,)))

    # requires_nccl, requires_gloo and so on: one for each backend that c10d can be built with.
    for name in dir(needed(module, "c10d")):
        backend = name.removeprefix("is_").removesuffix("_available")
        if name == f"is_{backend}_available" and hasattr(module, f"requires_{backend}"):
            backend_requirement(backend)

    @replaces(module, "requires_accelerator_dist_backend")
    def requires_any(original: Any, backends: Any = None) -> Any:
        return lambda test: marked(test, NeedsBackend(tuple(backends or ())))

    @replaces(needed(module, "DistributedTestBase"), "backend")
    def backend_for(original: Any, self: Any, device: str) -> str:
        ours = str(device).partition(":")[0] == state.device_type
        return state.first_collective_backend() if ours else str(original(self, device))


def _install_counts(module: Any) -> None:
    state = context.current()
    if state.device_type == "cpu":
        return

    @replaces(module, "skip_if_lt_x_gpu")
    def at_least(original: Any, x: int, **options: Any) -> Any:
        return unittest.skipIf(state.device.count < x, f"needs {x} devices")

    @replaces(module, "at_least_x_gpu")
    def has_at_least(original: Any, x: int) -> bool:
        return state.device.count >= x

    @replaces(module, "skip_if_no_gpu")
    def one_for_each_rank(original: Any, test: Any) -> Any:
        return _needs_devices(lambda: int(os.environ["WORLD_SIZE"]))(test)


def lasting_ranks(module: Any) -> Any:
    """The test class whose ranks serve all its tests. Before torch 2.9 its name is misspelt."""
    misspelt = getattr(module, "MultiProcContinousTest", None)
    return misspelt or needed(module, "MultiProcContinuousTest")


def _install_ranks(module: Any) -> None:
    """A rank is a process of its own, so it watches its ops itself."""

    @replaces(needed(module, "MultiProcessTestCase"), "run_test")
    def run_test(original: Any, self: Any, *args: Any, **kwargs: Any) -> None:
        with observer.in_rank(self.rank):
            original(self, *args, **kwargs)

    lasting = lasting_ranks(module)
    run_given = needed(lasting, "_run_test_given_id").__func__

    def run_in_lasting_rank(cls: Any, *args: Any, **kwargs: Any) -> None:
        with observer.in_rank(cls.rank):
            run_given(cls, *args, **kwargs)

    lasting._run_test_given_id = classmethod(run_in_lasting_rank)


def install(module: Any) -> None:
    """Takes torch.testing._internal.common_distributed."""
    _install_requirements(module)
    _install_counts(module)
    _install_ranks(module)
