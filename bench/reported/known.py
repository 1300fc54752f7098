"""One input for each kind of bug that the first release missed. These are in no score."""

from __future__ import annotations

import math
import threading
import time
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from reported.plant import (
    ATTENTION,
    COPIES,
    HALF,
    Call,
    Make,
    Plant,
    Unplanted,
    casts_on_device,
    compiled,
    huge,
    is_conv2d,
    is_decoding,
    op_of,
    refuse,
    signature,
    spoil,
    wrong,
)

attend = functional.scaled_dot_product_attention
LEAK_CAP = 256 << 20
_KERNELS = "add.Tensor mul.Tensor mm addmm relu sum.dim_IntList"
_leaked: list[Tensor] = []
_leaked_bytes = 0
_running: set[int] = set()
_streak: tuple[object, int] = (None, 0)


def _is_cut_in_the_middle(x: Tensor) -> bool:
    return x.size(0) > 1 and x[0].is_contiguous() and x.stride(0) > x[0].numel() > 0


def _leak(c: Call) -> Any:
    global _leaked_bytes  # noqa: PLW0603
    result = c.run()
    cost = max(result.nbytes, 1024)  # a small tensor costs more than its bytes
    if _leaked_bytes + cost <= LEAK_CAP:
        _leaked_bytes += cost
        _leaked.append(result.detach().clone())
    return result


def _memory_grows(r: Make) -> bool:
    q = r(1, 2, 16, 8)
    before = torch.accelerator.memory_allocated()
    for _ in range(10):
        attend(q, q, q)
    return torch.accelerator.memory_allocated() > before


def _allocate_or_run(c: Call) -> Any:
    """Making a tensor raises while another thread is inside a kernel."""
    thread = threading.get_ident()
    if c.size is not None:
        return refuse(c) if _running - {thread} else c.run()
    _running.add(thread)
    try:
        time.sleep(0)  # lets other threads in, as a real kernel does
        return c.run()
    finally:
        _running.discard(thread)


def _two_threads(r: Make) -> Tensor:
    x = r(256, 256)
    worker = threading.Thread(target=lambda: [x @ x for _ in range(100)])
    worker.start()
    while worker.is_alive():
        torch.zeros(8, device=x.device)
    return x


def _is_hundredth(c: Call) -> bool:
    """Counts the calls in a row that have the same shapes, strides and options."""
    global _streak  # noqa: PLW0603
    operands = c.query, c.key, c.value
    key = signature(*operands, c.attn_mask), [x.stride() for x in operands], c.is_causal, c.scale
    _streak = key, _streak[1] + 1 if key == _streak[0] else 1
    return _streak[1] % 100 == 0


def _skip_a_tile(c: Call) -> Any:
    result = c.run()
    spoil(result.data[..., -16:, -16:])
    return result


def _sums_a_broadcast_product(c: Call) -> bool:
    if op_of(c.node) != "sum" or op_of(product := c.node.args[0]) != "mul":
        return False
    dims = c.inputs[1] if len(c.inputs) > 1 and c.inputs[1] else []
    shapes = {str(factor.meta["val"].shape) for factor in product.all_input_nodes}
    return len(shapes) > 1 and len(dims) > 1 and math.prod(map(c.inputs[0].size, dims)) > 1024


def _sparse_addmm(r: Make) -> Any:
    values = r(3)
    diagonal = torch.arange(3, device=values.device).repeat(2, 1)
    sparse = torch.sparse_coo_tensor(diagonal, values, (3, 3))
    return torch.sparse.addmm(r(3, 4), sparse, r(3, 4), beta=0.5)


PLANTS: list[Plant | Unplanted] = [
    Plant(
        "known_attention_decoding",
        on=ATTENTION,
        when=lambda c: is_decoding(c) and c.query.dtype in HALF and c.key.size(-2) >= 1024,
        effect=wrong,
        witness=lambda r: attend(r(1, 2, 1, 64).bfloat16(), *r(2, 1, 2, 1024, 64).bfloat16()),
        tests=ATTENTION,
    ),
    Plant(
        "known_long_dimension",
        on="mm",
        when=lambda c: c.self.size(1) > 32768 and min(c.self.size(0), c.mat2.size(1)) >= 16,
        effect=wrong,
        witness=lambda r: r(16, 32769) @ r(32769, 16) / 100 % 1,
        tests="mm matmul linear",
    ),
    Plant(
        "known_middle_chunk",
        on="convolution",
        when=lambda c: is_conv2d(c) and _is_cut_in_the_middle(c.input),
        effect=lambda c: c.run(
            input=c.input.as_strided(c.input.shape, c.input.contiguous().stride())
        ),
        witness=lambda r: functional.conv2d(r(2, 4, 5, 5).chunk(2, dim=1)[0], r(3, 2, 3, 3)),
        tests="convolution",
    ),
    Plant(
        "known_leak",
        on=ATTENTION,
        when=lambda c: c.query.dtype == torch.float32,
        effect=_leak,
        witness=_memory_grows,
        tests=ATTENTION,
    ),
    Plant(
        "known_two_threads",
        on=f"empty.memory_format empty_strided {_KERNELS}",
        when=lambda c: True,
        effect=_allocate_or_run,
        witness=_two_threads,
        tests="core/*thread*",
    ),
    Plant(
        "known_race",
        on=ATTENTION,
        when=_is_hundredth,
        effect=_skip_a_tile,
        witness=lambda r: torch.stack([attend(q, q, q) for q in [r(1, 2, 32, 16)] * 100]),
        tests=ATTENTION,
    ),
    Plant(
        "known_float8_zero",
        on="copy_",
        when=lambda c: (
            casts_on_device(c)
            and (c.src.dtype, c.self.dtype) == (torch.float16, torch.float8_e4m3fn)
        ),
        effect=lambda c: c.run(src=c.src.masked_fill(c.src == 0, 0)),
        witness=lambda r: (r(1).abs().half() * -0.0).to(torch.float8_e4m3fn).view(torch.uint8),
        tests=COPIES,
    ),
    Plant(
        "known_fusion",
        on="graph",
        when=_sums_a_broadcast_product,
        effect=wrong,
        witness=lambda r: compiled(lambda x, y: (x * y).sum((1, 2)), r(3, 40, 30), r(40, 1)),
        tests="",
    ),
    Plant(
        "known_huge_cumsum",
        on="cumsum cumsum_",
        when=lambda c: c.self.size(c.dim) == c.self.numel() > huge(2**30),
        effect=wrong,
        witness=lambda r: r(huge(2**30) + 1).cumsum(0),
        tests="cumsum",
    ),
    Plant(
        "known_sparse_beta",
        on="_sparse_addmm",
        key="SparsePrivateUse1",
        when=lambda c: c.beta not in (0, 1),
        effect=lambda c: c.run(beta=1),
        witness=_sparse_addmm,
        tests="core/*sparse*addmm*",
    ),
]
