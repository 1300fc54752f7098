import torch


def rms_norm(x, weight, eps):
    return torch.nn.functional.rms_norm(x, x.shape[-1:], weight, eps)


def accumulate(total, x, *, by):
    total.add_(x, alpha=by)
