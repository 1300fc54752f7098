"""Runs check_kernel on Triton kernels of liger-kernel and FlagGems, which must be installed.

    devgauge-python bench/triton_kernels.py [--without GLOB]... [--limit SECONDS] [NAME_GLOB...]

Some of torch's own kernels follow, as sound ones. bench/triton_findings.py shows the
findings again, with no help from devgauge.
"""

import argparse
import fnmatch
import importlib
import signal
import time
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from devgauge.testing import check_kernel

EPS = 1e-6


def rms_norm(x: Tensor, weight: Tensor, eps: float) -> Tensor:
    return F.rms_norm(x, x.shape[-1:], weight, eps)


def gems_rms_norm(x: Tensor, shape: list[int], weight: Tensor, eps: float) -> Tensor:
    return F.rms_norm(x, shape, weight, eps)


def add_rms_norm(x: Tensor, residual: Tensor, shape: list[int], weight: Tensor, eps: float) -> Any:
    total = x.float() + residual.float()
    residual.copy_(total)
    return x.copy_(F.rms_norm(total, shape, weight.float(), eps)), residual


def sparsemax(x: Tensor, dim: int) -> Tensor:
    wide = x.float()
    ordered = wide.sort(dim, descending=True).values
    counts = torch.arange(1, x.shape[dim] + 1)
    threshold = ((ordered.cumsum(dim) - 1) / counts).amax(dim, keepdim=True)
    return (wide - threshold).relu().to(x.dtype)


def kernels(device: str) -> dict[str, tuple[Any, ...]]:
    """By name: where the kernel is, its reference and the example."""

    def draw(*shape: int) -> Tensor:
        return torch.randn(shape).to(device)

    x, y, weight, bias = draw(12, 48), draw(12, 48), draw(48), draw(48)
    p, q, labels = x.softmax(-1), y.softmax(-1), torch.randint(48, [12]).to(device)
    return {
        "liger/swiglu": ("LigerSiLUMulFunction", lambda a, b: F.silu(a) * b, x, y),
        "liger/rms_norm": ("LigerRMSNormFunction", rms_norm, x, weight, EPS),
        "liger/softmax": ("LigerSoftmaxFunction", lambda x: x.softmax(-1), x),
        "liger/relu_squared": ("LigerReLUSquaredFunction", lambda x: x.relu().square(), x),
        "liger/geglu": (
            "LigerGELUMulFunction",
            lambda a, b: F.gelu(a, approximate="tanh") * b,
            x,
            y,
        ),
        "liger/layer_norm": (
            "LigerLayerNormFunction",
            lambda x, weight, bias, eps: F.layer_norm(x, x.shape[-1:], weight, bias, eps),
            *(x, weight, bias, EPS),
        ),
        "liger/cross_entropy": (
            "LigerCrossEntropyFunction",
            lambda x, labels, weight: F.cross_entropy(x, labels),
            *(x, labels, None),
        ),
        "liger/tvd": ("LigerTVDLossFunction", lambda p, q: (p - q).abs().sum() / 2 / len(p), p, q),
        "liger/sparsemax": ("LigerSparsemaxFunction", sparsemax, x, -1),
        "torch/softmax": ("softmax", lambda x, dim: x.softmax(dim), x, -1),
        "torch/layer_norm": ("layer_norm", F.layer_norm, x, [48], weight, bias),
        "torch/mm": ("mm", lambda a, b: a @ b, x, draw(48, 20)),
        "torch/cumsum": ("cumsum", lambda x, dim: x.cumsum(dim), x, -1),
        "torch/topk": ("topk", lambda x, k: x.topk(k), x, 3),
        "torch/var": ("var", lambda x, dim: x.var(dim), x, -1),
        "flaggems/dot": ("dot", lambda x, y: x.dot(y), weight, bias),
        "flaggems/argmax": ("argmax", lambda x, dim: x.argmax(dim), x, -1),
        "flaggems/cumsum": ("cumsum", lambda x, dim: x.cumsum(dim), x, -1),
        "flaggems/fused_add_rms_norm": (
            "fused_add_rms_norm",
            add_rms_norm,
            x,
            y,
            [48],
            weight,
            EPS,
        ),
        "flaggems/rms_norm": ("rms_norm", gems_rms_norm, x, [48], weight, EPS),
    }


def kernel_at(name: str, attribute: str) -> Any:
    project, _, module = name.partition("/")
    if project != "liger":
        return getattr(importlib.import_module(project.replace("gems", "_gems")), attribute)
    apply = getattr(importlib.import_module(f"liger_kernel.ops.{module}"), attribute).apply
    # The others are metrics, which are not asked for.
    return (lambda *args: apply(*args)[0]) if module == "cross_entropy" else apply


def interrupt(*_: object) -> None:
    raise KeyboardInterrupt


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["*"])
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--without", action="append", default=[])
    parser.add_argument("--limit", type=int, default=0, help="for each kernel")
    options = parser.parse_args()
    signal.signal(signal.SIGALRM, interrupt)
    torch.manual_seed(0)
    for name, (attribute, reference, *example) in kernels(options.device).items():
        if not any(fnmatch.fnmatch(name, glob) for glob in options.names):
            continue
        kernel, began = kernel_at(name, attribute), time.monotonic()
        signal.alarm(options.limit)
        try:
            report = str(check_kernel.without(*options.without)(kernel, reference, *example))
        except AssertionError as error:
            report = str(error)
        except KeyboardInterrupt:
            report = "stopped"
        signal.alarm(0)
        print(f"== {name}, {time.monotonic() - began:.1f} s\n{report}\n", flush=True)


if __name__ == "__main__":
    main()
