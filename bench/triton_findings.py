"""Shows each finding of bench/triton_kernels.py in plain torch, on a GPU and without devgauge.

A finding is confirmed when the kernel agrees with torch on a plain input, and not on the other.
"""

import importlib
from collections.abc import Callable, Iterator
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

Pair = tuple[Tensor, Tensor]  # what the kernel gives, and what torch does


def liger(module: str, name: str) -> Any:
    return getattr(importlib.import_module(f"liger_kernel.ops.{module}"), name).apply


def draw(*shape: int) -> Tensor:
    return torch.randn(shape, device="cuda")


def holding(value: float) -> Tensor:
    x = draw(12, 48)
    x[:, 5] = value
    return x


def findings() -> Iterator[tuple[str, Callable[[Any], Pair], Any, Any]]:
    """Words, a trial, its plain input and the other."""
    gems = importlib.import_module("flag_gems")
    weight, transposed = draw(48), draw(48, 12).t()
    labels = torch.randint(48, [12], device="cuda")
    entropy = liger("cross_entropy", "LigerCrossEntropyFunction")
    sparsemax = liger("sparsemax", "LigerSparsemaxFunction")
    squared = liger("relu_squared", "LigerReLUSquaredFunction")
    tvd = liger("tvd", "LigerTVDLossFunction")

    def in_place(which: int) -> Callable[[Tensor], Pair]:
        def trial(operand: Tensor) -> Pair:
            both = [draw(12, 48), draw(12, 48)]
            both[which] = operand
            total = both[0] + both[1]
            expected = [F.rms_norm(total, [48], weight, 1e-6), total]
            gems.fused_add_rms_norm(*both, [48], weight, 1e-6)
            return operand, expected[which]

        return trial

    def input_after(kernel: Callable[[Tensor], Tensor]) -> Callable[[bool], Pair]:
        def trial(backward: bool) -> Pair:
            x = draw(12, 48).requires_grad_(backward)
            before, result = x.detach().clone(), kernel(x)
            if backward:
                torch.autograd.backward(result.sum())
            return x.detach(), before

        return trial

    def incoming_after(in_place: bool) -> Pair:
        norm, incoming = liger("rms_norm", "LigerRMSNormFunction"), draw(12, 48)
        options = () if in_place else (0.0, "llama", False)  # in place is the default
        before = incoming.clone()
        norm(draw(12, 48).requires_grad_(), weight, 1e-6, *options).backward(incoming)
        return incoming, before

    def entropy_gradient(x: Tensor) -> Pair:
        ours, theirs = x.clone().requires_grad_(), x.clone().requires_grad_()
        expected = torch.autograd.grad(F.cross_entropy(ours, labels), ours)[0]
        return torch.autograd.grad(entropy(theirs, labels, None)[0], theirs)[0], expected

    def distance(dtype: torch.dtype) -> Pair:
        p, q = (draw(12, 48).softmax(-1).to(dtype) for _ in range(2))
        return tvd(p, q), (p - q).abs().sum() / 24

    plain, nan, inf = draw(12, 48), holding(torch.nan), holding(torch.inf)
    sliced = draw(96)[::2]
    yield "dot: strided x", lambda x: (gems.dot(x, weight), x @ weight), draw(48), sliced
    yield "dot: strided y", lambda y: (gems.dot(weight, y), weight @ y), draw(48), sliced
    yield "argmax: NaN", lambda x: (gems.argmax(x, -1), x.argmax(-1)), plain, nan
    yield "fused_add_rms_norm: strided x", in_place(0), draw(12, 48), transposed.clone()
    yield "fused_add_rms_norm: strided residual", in_place(1), draw(12, 48), transposed.clone()
    for module, name in (("swiglu", "LigerSiLUMulFunction"), ("geglu", "LigerGELUMulFunction")):
        gated = liger(module, name)
        trial = input_after(lambda x, gated=gated: gated(x, draw(12, 48)))  # type: ignore[misc]
        yield f"{module}: backward overwrites an input", trial, False, True
    yield "rms_norm: backward overwrites its gradient", incoming_after, False, True
    trial = input_after(lambda x: entropy(x, labels, None)[0])
    yield "cross_entropy: the logits are overwritten", trial, False, True
    yield "cross_entropy: gradient of transposed logits", entropy_gradient, plain, transposed
    yield "relu_squared: NaN", lambda x: (squared(x), x.relu().square()), plain, nan
    for words, x in (("NaN", nan), ("infinity", inf)):
        # Each row of a softmax sums to 1 too, or else to NaN.
        sums = lambda x: (sparsemax(x, -1).sum(-1), x.softmax(-1).sum(-1))  # noqa: E731
        yield f"sparsemax: the sum of a row with {words}", sums, holding(-torch.inf), x
    yield "tvd: the dtype for float16", distance, torch.float32, torch.float16


def agree(got: Tensor, expected: Tensor) -> bool:
    return got.dtype == expected.dtype and got.allclose(expected, 1e-3, 1e-4, equal_nan=True)


def main() -> None:
    torch.manual_seed(0)
    for words, trial, plain, other in findings():
        control, (got, expected) = agree(*trial(plain)), trial(other)
        verdict = "confirmed" if control and not agree(got, expected) else "NOT CONFIRMED"
        values = (f"{each.flatten()[:6].tolist()} {each.dtype}" for each in (got, expected))
        print(f"{verdict}: {words}", " against ".join(values), sep="\n  ", flush=True)


if __name__ == "__main__":
    main()
