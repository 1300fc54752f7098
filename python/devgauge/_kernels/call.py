"""One case: the call that harness/kernels/words.c describes, made and judged."""

from __future__ import annotations

import contextlib
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode

from devgauge._kernels import buffers
from devgauge._kernels.buffers import Geometry, Guarded, GuardedAllocations
from devgauge._kernels.example import Example
from devgauge._kernels.harness import KernelJob
from devgauge._kernels.oracle import KernelOracle
from devgauge._kernels.reference import Measured, TooLarge, results_of
from devgauge._kernels.values import incoming_values, values_of
from devgauge._suite.case import CaseEnded, Fact, ending_of
from devgauge._suite.place import HOST, Place, Result, is_inexact, widened

_ACCIDENTS = (ArithmeticError, AttributeError, LookupError, NameError, RecursionError)
_FOLDER, _FRAMES, _LONGEST_GIST = os.path.dirname(__file__), 4, 200


def _read(tensor: Tensor) -> Result:
    host = tensor.detach().to(HOST, copy=True)
    return Result(host.resolve_conj().resolve_neg().contiguous(), exact=False)


def _is_refusal(error: Exception, operands: list[Tensor]) -> bool:
    """One that its author raised, or that torch or a compiler raised about the input."""
    if "INTERNAL ASSERT" in str(error) or type(error).__name__ == "AcceleratorError":
        return False
    line = traceback.extract_tb(error.__traceback__)[-1].line or ""
    if isinstance(error, KeyError) and any(str(each.dtype) in str(error) for each in operands):
        return True
    if isinstance(error, IndexError) and not all(each.numel() for each in operands):
        return True  # as torch turns an empty dimension down
    return not isinstance(error, _ACCIDENTS) or line.startswith("raise ")


def _gist(error: BaseException) -> str:
    """One line. A compiler quotes the code, and gives its reason last or in the error's cause."""
    lines = str(error).strip().splitlines() or [
        traceback.extract_tb(error.__traceback__)[-1].line or ""
    ]
    quotes_code = re.match(r"at \d+:\d+:", lines[0])
    if quotes_code and error.__cause__ and lines[-1].strip() == "^":
        return _gist(error.__cause__)
    return f"{type(error).__name__}: {lines[-1 if quotes_code else 0]}"[:_LONGEST_GIST]


def _traceback(error: Exception) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [each for each in frames if os.path.dirname(each.filename) != _FOLDER]
    return "".join(traceback.format_list(theirs[-_FRAMES:])).rstrip()


class Call:
    def __init__(self, example: Example, job: KernelJob, request: dict[str, Any]) -> None:
        self.example, self.job, self.request = example, job, request
        self.dtype: torch.dtype = getattr(torch, request["dtype"])
        self.operands = example.operands
        self.layouts = [changes.get("layout") for changes in request["operands"]]
        self.geometries: list[Geometry] = []
        self.values: list[Tensor] = []
        for index, operand in enumerate(self.operands):
            values = values_of(operand, request["operands"][index], dict(request["resized"]), index)
            self.geometries.append(Geometry.of(self.layouts[index], values.shape, operand.given))
            self.values.append(self.geometries[-1].held(values))
        # Nothing is computed in an 8-bit float, whose values the wider types hold exactly.
        computed = [
            each.dtype for each in self.values if is_inexact(each.dtype) and each.itemsize > 1
        ]
        job.dtype = max(computed, key=lambda each: torch.finfo(each).eps, default=torch.float32)
        self.leaves = [
            index
            for index, operand in enumerate(self.operands)
            if is_inexact(self.values[index].dtype)
            and (operand.given.requires_grad if example.wants_gradient else not operand.written)
        ]
        self.ends: list[int] = []  # the results that a gradient is sent back from
        self.shared: set[tuple[int, int]] = set()  # results and operands, by the reference
        self.guarded: list[Guarded] = []
        self.band = buffers.band_for(self.geometries)

    def _forward(
        self, function: Any, tensors: list[Tensor], dtype: torch.dtype, backward: bool
    ) -> tuple[list[Tensor], list[Tensor]]:
        """Gives the results and the leaves, and leaves in `tensors` what the function got."""
        leaves = []
        for index in self.leaves if backward else ():
            tensor, geometry = tensors[index], self.geometries[index]
            once = buffers.unrepeated(geometry.view_in(torch.empty(geometry.extent)))
            leaves.append(tensor[once].detach().requires_grad_())
            if leaves[-1].shape != tensor.shape:  # as in a program, it is expanded from its leaf
                expanded = leaves[-1].expand(tensor.shape)
                tensors[index] = expanded.contiguous() if tensor.is_contiguous() else expanded
            else:
                tensors[index] = leaves[-1].clone() if self.operands[index].written else leaves[-1]
        results = results_of(self.example.call(function, tensors, dtype), dtype)
        written = [each for each, was in zip(tensors, self.operands, strict=True) if was.written]
        if not self.example.returned:
            only_written = all(any(each is other for other in written) for each in results)
            return [] if only_written else results, leaves
        return results or [tensors[index] for index in self.example.returned], leaves

    def _named(self, results: list[Tensor], tensors: list[Tensor]) -> dict[str, Result]:
        named = {each.name: tensors[i] for i, each in enumerate(self.operands) if each.written}
        for index, result in enumerate(results):
            named["the result" if len(results) == 1 else f"result {index}"] = result
        return {name: _read(tensor) for name, tensor in named.items()}

    def _gradients(
        self, results: list[Tensor], leaves: list[Tensor], put: Callable[[Tensor, int], Tensor]
    ) -> dict[str, Tensor | None]:
        ends = {index: results[index] for index in self.ends if results[index].requires_grad}
        if not ends:
            raise ValueError("its result has no gradient")
        incoming = [put(end, index) for index, end in ends.items()]
        found = torch.autograd.grad(list(ends.values()), leaves, incoming, allow_unused=True)
        names = (f"the gradient of {self.operands[index].name}" for index in self.leaves)
        return dict(zip(names, found, strict=True))

    def _incoming(self, end: Tensor, index: int) -> tuple[Tensor, Geometry]:
        geometry = Geometry.of(self.request.get("incoming") if end.dim() else None, end.shape)
        return geometry.held(incoming_values(end, index)), geometry

    def _sharing(self, results: list[Tensor], tensors: list[Tensor]) -> set[tuple[int, int]]:
        return {
            (i, k)
            for i, result in enumerate(results)
            for k, tensor in enumerate(tensors)
            if result.numel() and buffers.address_of(result) == buffers.address_of(tensor) != 0
        }

    def _on_the_host(self, place: Place, backward: bool) -> None:
        def put(values: Tensor) -> Tensor:
            if place.wide and is_inexact(values.dtype):
                return place.disturb(values.to(widened(values.dtype), copy=True))
            return values.clone()

        tensors = [put(values) for values in self.values]
        dtype = widened(self.dtype) if place.wide else self.dtype
        with Measured(place.wide, None if place.wide or backward else self.example.work):
            results, leaves = self._forward(self.example.reference, tensors, dtype, backward)
            found = backward and self._gradients(
                results, leaves, lambda end, index: put(self._incoming(end, index)[0]).to(end.dtype)
            )
        if found:
            for (name, gradient), leaf in zip(found.items(), leaves, strict=True):
                place.results[name] = _read(
                    torch.zeros_like(leaf) if gradient is None else gradient
                )
        else:
            place.results = self._named(results, tensors)
        if not (place.wide or backward):
            self.shared = self._sharing(results, tensors)
        # As for an op, a sum runs over a whole dimension, or over all that a result loses.
        fewest = min((each.values.numel() for each in place.results.values()), default=1)
        most = max(each.numel() for each in self.values)
        longest = max(max(each.shape, default=1) for each in self.values)
        place.longest = max(longest, most // max(fewest, 1))

    def _oracle(self, backward: bool) -> KernelOracle:
        try:
            return KernelOracle(self.job, lambda place: self._on_the_host(place, backward))
        except CaseEnded as ending:
            if isinstance(ending.__cause__, TooLarge):
                raise CaseEnded(Fact.NO_REFERENCE, "too large for the reference") from None
            raise

    @contextlib.contextmanager
    def _on_the_device(self) -> Iterator[None]:
        devices = {each.given.device for each in self.operands} - {HOST}
        with self.job.calling(devices):
            try:
                yield
            except CaseEnded:
                raise
            except Exception as error:
                ending = ending_of(error)
                if _is_refusal(error, self.values):
                    ending = CaseEnded(Fact.UNMET_NEED, _gist(error))
                ending.detail = _traceback(error)
                raise ending from error

    def _guard(self, name: str, values: Tensor, geometry: Geometry, written: bool) -> Guarded:
        band = max(self.band, buffers.band_for([geometry]))
        self.guarded.append(Guarded(name, values, geometry, band, len(self.guarded), written))
        return self.guarded[-1]

    def _upload(self, values: list[Tensor]) -> list[Tensor]:
        tensors = []
        for operand, own, geometry, layout in zip(
            self.operands, values, self.geometries, self.layouts, strict=True
        ):
            stored = own.conj().resolve_conj() if layout == "conj" else own
            guarded = self._guard(operand.name, stored, geometry, operand.written)
            tensor = guarded.upload(operand.given.device)
            tensors.append(tensor.conj() if layout == "conj" else tensor)
        return tensors

    def _send(self, end: Tensor, index: int) -> Tensor:
        values, geometry = self._incoming(end, index)
        return self._guard("the incoming gradient", values, geometry, False).upload(end.device)

    def _call_again(self) -> None:
        others = [
            (each.double() / -2).to(each.dtype) if each.is_floating_point() else each
            for each in self.values
        ]
        with contextlib.suppress(Exception):  # the kernel need not take these
            self.example.call(self.example.kernel, self._upload(others), self.dtype)

    def run(self) -> None:
        """Ends the case unless the kernel is right. It is called only if the reference answers."""
        oracle, backward = self._oracle(False), self.request.get("backward", False)
        if self.request["case"] == "example" and not any(
            map(_has_number, oracle.expected.values())
        ):
            raise CaseEnded(Fact.NO_REFERENCE, "the reference returns no number, and writes none")
        allocations = GuardedAllocations(self.band)
        watching = allocations if _can_watch(self.example.kernel) else contextlib.nullcontext()
        with self._on_the_device():
            tensors = self._upload(self.values)
            with watching:
                results, leaves = self._forward(self.example.kernel, tensors, self.dtype, backward)
            if self.request.get("repeated"):
                self._call_again()
            got, gradients = self._named(results, tensors), {}
            self.ends = [index for index, each in enumerate(results) if each.requires_grad]
            if backward and self.ends:
                sent = {index: self._send(results[index], index) for index in self.ends}
                with watching:
                    found = self._gradients(results, leaves, lambda end, index: sent[index])
                gradients = {name: _read(each) for name, each in found.items() if each is not None}
            damage = [each.damage(self.request["unchanged"]) for each in self.guarded]
            damage += allocations.damage(), self._aliasing(results, tensors)
        judgements = [lambda: self._judge_results(oracle, got), lambda: self._report(damage)]
        if backward:
            judgements.insert(1, lambda: self._judge_gradients(gradients))
        _each_in_turn(judgements)

    def _aliasing(self, results: list[Tensor], tensors: list[Tensor]) -> tuple[str, str] | None:
        for _, index in self._sharing(results, tensors) - self.shared:
            if self.request["unchanged"] and not self.operands[index].written:
                return "aliased", f"the result lies in {self.operands[index].name}'s memory"
        return None

    def _report(self, damage: list[tuple[str, str] | None]) -> None:
        found = list(filter(None, damage))
        for worst in ("out_of_bounds", "input_changed", "aliased"):
            if lines := [words for symptom, words in found if symptom == worst]:
                raise self.job.mismatch(worst, lines[0], "\n".join(lines[1:]))

    def _judge_results(self, oracle: KernelOracle, got: dict[str, Result]) -> None:
        expected = oracle.expected
        if len(got) != len(expected):
            counts = f"{len(got)} results, and the reference {len(expected)}"
            raise self.job.mismatch("wrong_shape", f"the kernel gives {counts}")
        sets = {changes.get("values") for changes in self.request["operands"]}
        for word, is_special in (("nan", torch.isnan), ("inf", torch.isinf)):
            due = word in sets and any(is_special(each).any() for each in expected.values())
            if due and all(_widest(each.values).isfinite().all() for each in got.values()):
                words = f"every result is finite, though the reference gives {word}"
                raise self.job.mismatch("nan_lost", words)
        oracle.judge(got)

    def _judge_gradients(self, got: dict[str, Result]) -> None:
        if not got:
            raise CaseEnded(Fact.NO_REFERENCE, "the kernel gives no gradient")
        oracle = self._oracle(True)
        absent = [
            name
            for name, values in oracle.expected.items()
            if name not in got and not (self.example.wants_gradient and values.any())
        ]
        oracle.less(absent).judge_gradients(got)

    def describe(self) -> str:
        """The operands, as the kernel got them."""
        lines = []
        for each in self.guarded[: None if self.request.get("backward") else len(self.operands)]:
            if (tensor := each.tensor) is not None:
                words = f"{each.name}: {tensor.dtype} {list(tensor.shape)}".replace("torch.", "")
                if not tensor.is_contiguous():
                    words += f", strides {tensor.stride()}"
                if tensor.storage_offset():
                    words += f", offset {tensor.storage_offset()}"
                lines.append(words)
        return "with " + "; ".join(lines) if lines else ""


def _widest(values: Tensor) -> Tensor:
    return values.to(widened(values.dtype))


def _has_number(values: Tensor) -> bool:
    return bool(_widest(values).isfinite().any())


def _can_watch(kernel: Any) -> bool:
    """A compiled function has to be compiled. Before torch 2.9, under a mode it never is."""
    if "torch._dynamo" in sys.modules and not hasattr(
        TorchDispatchMode, "ignore_compile_internals"
    ):
        return False
    return not hasattr(kernel, "_torchdynamo_orig_callable")


def _each_in_turn(judgements: list[Callable[[], None]]) -> None:
    """One that cannot be made does not hide a fault that a later one finds."""
    unmade = None
    for judge in judgements:
        try:
            judge()
        except CaseEnded as ending:
            if ending.fact not in (Fact.NO_REFERENCE, Fact.REFERENCE_FAIL):
                raise
            unmade = unmade or ending
    if unmade:
        raise unmade
