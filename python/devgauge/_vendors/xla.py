"""For registry/xla.yaml."""

import torch_xla.backends
from torch_xla.debug import metrics


def use_full_precision() -> None:
    """By default a TPU multiplies float32 matrices in bfloat16."""
    torch_xla.backends.set_mat_mul_precision("highest")


def count_fallbacks() -> int:
    """Its metrics have a counter for each op that has run on the CPU."""
    return sum(metrics.counter_value(op) for op in metrics.executed_fallback_ops())
