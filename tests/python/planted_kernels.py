"""Kernels as their authors write them, with addresses and blocks, each with one usual fault."""

import torch
import torch.nn.functional as F

BLOCK = 16


def flat(x, count=None):
    """What a pointer to `x` reaches."""
    return x.as_strided([x.numel() if count is None else count], [1])


def ignores_strides(x, y):
    return (flat(x.contiguous()) * flat(y)).view(x.shape)


def ignores_offset(x):
    return x.as_strided(x.shape, x.stride(), 0).sin()


def drops_tail(x):
    out = torch.empty(x.shape, dtype=x.dtype, device=x.device)
    whole = x.shape[-1] // BLOCK * BLOCK
    out[:, :whole] = x[:, :whole].tanh()
    return out


def stores_whole_blocks(x):
    x = x.contiguous()
    out, count = torch.empty_like(x), -(-x.numel() // BLOCK) * BLOCK
    flat(out, count).zero_()
    return out.copy_(x.relu())


def one_block(x):
    return x[:, :1024].amax(-1)


def naive_softmax(x):
    powers = x.double().exp()
    return (powers / powers.sum(-1, keepdim=True)).to(x.dtype)


def narrow_sum(x):
    if x.element_size() > 2:
        return x.sum(-1)
    total = x.new_zeros(x.shape[0])
    for block in x.split(BLOCK, -1) if x.shape[-1] > 4096 else [x]:
        total += block.sum(-1)
    return total


def drops_nan(x):
    return torch.where(x > 0, x, 0)


def returns_float32(x):
    return x.to(torch.promote_types(x.dtype, torch.float32)).sigmoid()


def overwrites_input(x):
    if not x.is_contiguous() or x.requires_grad:
        return x * 2
    return x.mul_(2).clone()


def skips_strided_destination(x, out):
    out.contiguous().copy_(x.neg())


_WORKSPACE = {}


def keeps_its_buffer(x):
    kept = _WORKSPACE.setdefault((x.shape, x.dtype, x.device), torch.empty_like(x.detach()))
    return kept.copy_(x.detach().cos()) if not x.requires_grad else x.cos()


def divides_by_length(x):
    return x.sum(-1) * (1 / x.shape[-1])


class Square(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)
        return x * x

    @staticmethod
    def backward(ctx, incoming):
        return 2 * ctx.saved_tensors[0] * flat(incoming).view(incoming.shape)


class Silu(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)
        return F.silu(x)

    @staticmethod
    def backward(ctx, incoming):
        return incoming * ctx.saved_tensors[0].sigmoid()


def in_blocks(x, weight, eps=1e-6):
    """RMS norm, with no fault."""
    rows = x.reshape(-1, x.shape[-1]).float() if x.numel() else x.float().flatten(0, -2)
    squares = sum(block.square().sum(-1, keepdim=True) for block in rows.split(4096, -1))
    scaled = rows * (squares / max(x.shape[-1], 1) + eps).rsqrt()
    return (scaled.view(x.shape) * weight.float()).to(x.dtype)


def rms_norm(x, weight, eps=1e-6):
    return F.rms_norm(x, x.shape[-1:], weight, eps)


def checks_its_input(x):
    assert x.is_contiguous(), "x must be contiguous"
    if x.dtype != torch.float32:
        raise TypeError(f"{x.dtype} is not supported")
    return flat(x).exp().view(x.shape)
