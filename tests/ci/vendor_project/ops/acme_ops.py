"""A vendor's own ops, with kernels for its device. ACME_BUG plants a fault in one."""

import os

import torch

BUG = os.environ.get("ACME_BUG")
KEY = os.environ.get("ACME_KEY", "PrivateUse1")
library = torch.library.Library("acme", "DEF")
library.define("rms_norm(Tensor x, Tensor weight, float eps=1e-06) -> Tensor")
library.define(
    "rms_norm.out(Tensor x, Tensor weight, float eps=1e-06, *, Tensor(a!) out) -> Tensor(a!)"
)
library.define("accumulate(Tensor(a!) total, Tensor x, *, float by=1.) -> ()")


def widened(x):
    return x.float() if x.dtype.itemsize < 4 else x


def rms_norm(x, weight, eps=1e-6):
    if x.dtype != weight.dtype or not x.is_floating_point() or weight.shape != x.shape[-1:]:
        raise RuntimeError("the weight does not fit x")
    if BUG == "strides":
        x = x.as_strided(x.shape, torch.empty(x.shape).stride())
    if BUG == "host" and not x.is_cpu:
        return rms_norm(x.cpu(), weight.cpu(), eps).to(x.device)
    wide = widened(x)
    return (wide * torch.rsqrt((wide * wide).mean(-1, True) + eps) * weight).to(x.dtype)


def rms_norm_out(x, weight, eps=1e-6, *, out):
    result = rms_norm(x, weight, eps)
    return out.resize_(result.shape).copy_(result) if out.numel() == 0 else out.copy_(result)


def accumulate(total, x, *, by=1.0):
    total.add_(x, alpha=by)


def rms_norm_backward(context, incoming):
    x, weight, incoming = map(widened, (*context.saved_tensors, incoming))
    scale = torch.rsqrt((x * x).mean(-1, True) + context.eps)
    unit, weighted = x * scale, incoming * weight
    return (
        scale * (weighted - unit * (weighted * unit).mean(-1, True)),
        (incoming * unit).sum_to_size(weight.shape),
        None,
    )


def keep(ctx, inputs, output):
    ctx.save_for_backward(*inputs[:2])
    ctx.eps = inputs[2]


library.impl("rms_norm", rms_norm, KEY)
library.impl("rms_norm.out", rms_norm_out, KEY)
library.impl("accumulate", accumulate, KEY)
torch.library.register_autograd("acme::rms_norm", rms_norm_backward, setup_context=keep)
