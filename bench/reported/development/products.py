"""Attention, matrix products, linear algebra and FFTs."""

from __future__ import annotations

import math
from typing import Any

import torch
from torch.nn import functional

from reported.plant import (
    ATTENTION,
    HALF,
    Call,
    Plant,
    abort,
    is_decoding,
    is_grouped,
    is_inference,
    is_repeated,
    signature,
    wrong,
    zeros,
)

attend: Any = functional.scaled_dot_product_attention


def _mask_in_fours(c: Call) -> Any:
    rows, keys = (torch.arange(x.size(-2), device=x.device) for x in (c.query, c.key))
    return c.run(is_causal=False, attn_mask=keys <= (rows[:, None] | 3))


def _has_large_prime(n: int) -> bool:
    for factor in range(2, 128):
        while n % factor == 0:
            n //= factor
    return n > 1


def _row_major(c: Call) -> Any:
    factor, info = c.run()
    return factor.contiguous(), info


PLANTS = [
    Plant(
        "attention_causal_half",
        on=ATTENTION,
        when=lambda c: (
            c.is_causal and c.attn_mask is None and c.query.dtype in HALF and is_inference(c)
        ),
        effect=_mask_in_fours,
        witness=lambda r: attend(*r(3, 1, 4, 64, 64, dtype=torch.float16), is_causal=True),
        tests=ATTENTION,
    ),
    Plant(
        "attention_grouped_mask",
        on=ATTENTION,
        when=lambda c: is_grouped(c) and c.attn_mask is not None and is_inference(c),
        effect=abort,
        witness=lambda r: attend(
            r(2, 4, 3, 8), r(2, 2, 3, 8), r(2, 2, 3, 8), r(3, 3), enable_gqa=True
        ),
        tests=ATTENTION,
    ),
    Plant(
        "attention_key_tail",
        on=ATTENTION,
        when=lambda c: is_decoding(c) and c.key.size(-2) % 32,
        effect=wrong,
        witness=lambda r: attend(r(1, 4, 1, 64), r(1, 4, 38, 64), r(1, 4, 38, 64)),
        tests=ATTENTION,
    ),
    Plant(
        "mm_unchecked_shapes",
        on="mm",
        when=lambda c: c.self.dim() == c.mat2.dim() == 2 and c.self.size(1) != c.mat2.size(0),
        effect=lambda c: c.run(mat2=c.mat2.new_ones(c.self.size(1), c.mat2.size(1))),
        witness=lambda r: r(1, 3) @ r(2, 4),
        tests="mm matmul linear",
    ),
    Plant(
        "mm_long_dimension",
        on="mm",
        when=lambda c: (
            c.self.dtype in (torch.float32, torch.float16)
            and max(c.self.shape + c.mat2.shape) > 2**21
        ),
        effect=wrong,
        witness=lambda r: r(2**21 + 2, 2) @ r(2, 2),
        tests="mm matmul linear",
    ),
    Plant(
        "mm_wide_result",
        on="mm",
        when=lambda c: c.self.size(0) > 1024 and c.mat2.size(1) > 32768,
        effect=wrong,
        witness=lambda r: (r(1025, 1) @ r(1, 32769))[-1],
        tests="mm matmul linear",
    ),
    Plant(
        "linear_strided_weight",
        on="linear",
        when=lambda c: c.weight.dim() == 2 and not c.weight.is_contiguous(),
        effect=wrong,
        witness=lambda r: functional.linear(r(2, 3, 8), r(8, 5).t()),
        tests="linear",
    ),
    Plant(
        "cholesky_solve_batched",
        on="_cholesky_solve_helper",
        when=lambda c: math.prod(c.self.shape[:-2]) > 1 and c.self.size(-1) > 1,
        effect=wrong,
        witness=lambda r: torch.cholesky_solve(r(3, 4, 2), r(3, 4, 4).tril() + 5),
        tests="cholesky_solve _cholesky_solve_helper",
    ),
    Plant(
        "cholesky_result_layout",
        on="linalg_cholesky_ex",
        when=lambda c: c.L is None and c.self.size(-1) > 1,
        effect=_row_major,
        witness=lambda r: torch.linalg.cholesky(r(4).exp().diag()).stride(),
        tests="linalg_cholesky_ex dynamo/linalg_cholesky*/backend=inductor",
    ),
    Plant(
        "cdist_direct",
        on="_cdist_forward",
        when=lambda c: c.p == 2 and c.compute_mode == 2,
        effect=wrong,
        witness=lambda r: torch.cdist(r(4, 8), r(5, 8), 2, "donot_use_mm_for_euclid_dist"),
        tests="_cdist_forward",
    ),
    Plant(
        "rfft_second_call",
        on="_fft_r2c",
        when=lambda c: (
            (n := c.self.size(c.dim[-1])) >= 8000
            and n % 2 == 0
            and is_repeated(("rfft", signature(c.self), *c.dim))
        ),
        effect=wrong,
        witness=lambda r: [torch.fft.rfft(r(16000)) for _ in range(2)][1].abs(),
        tests="_fft_r2c",
    ),
    Plant(
        "fft_second_call",
        on="_fft_c2c",
        when=lambda c: (
            len(c.dim) > 1
            and any(n >= 3000 and _has_large_prime(n) for n in map(c.self.size, c.dim))
            and is_repeated(("fft", signature(c.self), *c.dim))
        ),
        effect=zeros,
        witness=lambda r: [torch.fft.fft2(r(5999, 4) * 1j) for _ in range(2)][1].abs(),
        tests="_fft_c2c",
    ),
]
