"""Kernels written in Python over sim's, as a young backend has. samples.c calls them."""

import warnings

import torch

import devgauge.sim  # noqa: F401

LIBRARY = torch.library.Library("aten", "IMPL")


def kernel(function):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        LIBRARY.impl(function.__name__, function, "PrivateUse1")


@kernel
def sin(x):
    return x.cpu().sin().to(x.device)


@kernel
def cos(x):
    """What is uploaded is not yet the result."""
    return x.cpu().double().cos().to(x.device).to(x.dtype)


@kernel
def floor_(x):
    return x.copy_(x.cpu().floor())


@kernel
def prod(x, dtype=None):
    return x.cpu().prod().to(x.device)


@kernel
def trace(x):
    """No op runs on the CPU."""
    total = sum(row[i] for i, row in enumerate(x.tolist()))
    return torch.empty((), device=x.device).copy_(torch.tensor(total))


@kernel
def sinh(x):
    """Reads scalars, and uploads an operand."""
    assert x.abs().max().item() == x.abs().max().cpu()
    return (x.expm1() - (-x).expm1()) * torch.full(x.shape, 0.5).to(x.device)


@kernel
def tan(x):
    """Checks its operand on the host, and uploads only a constant."""
    assert x.cpu().isfinite().all()
    return torch.tan(x, out=torch.empty_like(x)) * torch.ones(1).to(x.device)


@kernel
def cosh(x):
    raise ValueError("a Python kernel's own error")


@kernel
def frac(x):
    """Runs after cosh, whose exception must be gone."""
    return x - x.trunc()


@kernel
def erfc(x):
    raise NotImplementedError(
        "The operator 'aten::erfc' is not currently implemented for the ACME device."
    )
