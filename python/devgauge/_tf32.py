"""Whether a program's own settings let a device round the float32 in its products."""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Iterator

import torch
from torch import Tensor


@contextlib.contextmanager
def _older_switches() -> Iterator[None]:
    """torch warns of them, and refuses to read them once the newer ones have been set."""
    with warnings.catch_warnings(), contextlib.suppress(RuntimeError):
        warnings.simplefilter("ignore")
        yield


def in_matrix_products() -> bool:
    with _older_switches():
        return torch.get_float32_matmul_precision() != "highest"
    libraries = torch.backends.cuda, torch.backends.mkldnn
    return any(each.matmul.fp32_precision in ("tf32", "bf16") for each in libraries)


def in_cudnn(operands: list[Tensor]) -> bool:
    with _older_switches():
        cudnn = torch.backends.cudnn
        return any(map(cudnn.is_acceptable, operands)) and bool(cudnn.allow_tf32)
    return True
