"""torch.compile with one case's backend, and the evidence that the backend did the work."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from unittest import mock

import torch

from devgauge._suite.case import CaseEnded, Fact, expect
from devgauge._suite.job import Job
from devgauge._suite.place import Place

# Added once to a backend's first case in a worker, for the imports and probes of its first use.
_WARM_UP_SECONDS = 300
_warm: set[str] = set()


class Compiler:
    def __init__(self, job: Job, backend: str) -> None:
        self._job, self.backend = job, backend
        self.graphs = 0  # received by the backend
        self.calls = 0  # of what it returned
        self._reached = False

    def compile(self, function: Any, **settings: Any) -> Any:
        options = dict(self._job.options)
        mode = options.pop("mode", None)
        return torch.compile(
            function, backend=self.backend, mode=mode, options=options or None, **settings
        )

    @contextlib.contextmanager
    def observed(self) -> Iterator[None]:
        """Starts from no compiled code, and fails unless the backend's own code has run."""
        if self.backend not in _warm:
            _warm.add(self.backend)
            self._job.extend(_WARM_UP_SECONDS)
        with contextlib.ExitStack() as stack:
            stack.enter_context(self._retiring_after_errors())
            stack.enter_context(_without_caches())
            for wrapper in (torch._TorchCompileWrapper, torch._TorchCompileInductorWrapper):
                spy = self._spy(wrapper.__call__)
                stack.enter_context(mock.patch.object(wrapper, "__call__", spy))
            try:
                yield
            except torch._dynamo.exc.InvalidBackend as error:
                reason = f"no compile backend is registered as {self.backend}"
                raise CaseEnded(Fact.ABSENCE, reason) from error
            except torch._dynamo.exc.BackendCompilerFailed as error:
                raise error.inner_exception from error
        expect(self.graphs, f"{self.backend} never received a graph: the program ran eagerly")
        expect(self.calls, f"what {self.backend} compiled never ran")

    @contextlib.contextmanager
    def _retiring_after_errors(self) -> Iterator[None]:
        """A backend that raises may leave its work half done, as a failed capture of a graph does.

        Copies can still work then, while later cases fail through no fault of their own.
        """
        try:
            yield
        except Exception as error:
            # The op table's judge reports what a gradient or a late read raises.
            raised = not isinstance(error, CaseEnded) or error.raised
            if raised and self._reached:
                self._job.retire_worker()
            raise

    def _spy(self, original: Callable[..., Any]) -> Callable[..., Any]:
        def receive(wrapper: Any, *arguments: Any, **keywords: Any) -> Any:
            if wrapper.compiler_name != self.backend:
                return original(wrapper, *arguments, **keywords)
            self._reached = True
            compiled = original(wrapper, *arguments, **keywords)
            self.graphs += 1

            def run(*inputs: Any) -> Any:
                self.calls += 1
                return compiled(*inputs)

            return run

        return receive


@contextlib.contextmanager
def _without_caches() -> Iterator[None]:
    """Turns off the caches of whole graphs. Kernels, which are keyed by their source, stay."""
    from torch._dynamo import config as dynamo
    from torch._functorch import config as autograd
    from torch._inductor import config as inductor

    torch.compiler.reset()
    with (
        dynamo.patch(suppress_errors=False, automatic_dynamic_local_pgo=False),
        autograd.patch(enable_autograd_cache=False, enable_remote_autograd_cache=False),
        # Cases already run side by side, so a pool of compilers in each worker only costs memory.
        inductor.patch(fx_graph_cache=False, fx_graph_remote_cache=False, compile_threads=1),
    ):
        yield


@dataclass
class Stage(Place):
    """A place that may compile. Without a compiler, a program runs eagerly."""

    compiler: Compiler | None = None

    def compile(self, function: Any, dynamic: bool | None = False, fullgraph: bool = True) -> Any:
        if self.compiler is None:
            return function
        return self.compiler.compile(function, dynamic=dynamic, fullgraph=fullgraph)

    def expect_graphs(self, count: int) -> None:
        if self.compiler:
            received = self.compiler.graphs
            expect(received == count, f"the backend received {received} graphs, not {count}")

    def require(self, claim: str, holds: object) -> None:
        """A property of the results that has to hold in every place."""
        expect(holds, f"it is false that {claim}")
        self.keep(claim, bool(holds))
