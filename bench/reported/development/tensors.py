"""Elementwise ops, reductions, selection and indexing."""

from __future__ import annotations

from typing import Any

import torch
from torch.nn import functional

from reported.plant import (
    Call,
    Make,
    Plant,
    abort,
    gradient,
    huge,
    refuse,
    span,
    zeros,
)


def _reduced_bytes(c: Call) -> int:
    reach = span(c.self) if c.dim is None else (c.self.size(c.dim) - 1) * c.self.stride(c.dim)
    return int(reach * c.self.itemsize)


def _sums_outer_only(c: Call) -> bool:
    return bool(c.dim and c.self.size(-1) > 1 and not {-1, c.self.dim() - 1} & set(c.dim))


def _masked_index_put(r: Make) -> Any:
    rows = r(4, 2048, 16).argmax(2)
    put = torch.ops.aten._unsafe_masked_index_put_accumulate
    return put(r(16, 128), r(4, 2048, 1) > 0, [rows], r(4, 2048, 128))


PLANTS = [
    Plant(
        "mul_in_place",
        on="mul_.Tensor",
        when=lambda c: True,
        effect=refuse,
        witness=lambda r: r(4).mul_(2.0),
        tests="mul",
    ),
    Plant(
        "var_default",
        on="var.correction var.correction_out",
        when=lambda c: c.correction is None,
        effect=lambda c: c.run(correction=0),
        witness=lambda r: r(4).var(correction=None),
        tests="var",
    ),
    Plant(
        "argmax_huge_offsets",
        on="argmax",
        when=lambda c: _reduced_bytes(c) > huge(2**31),
        effect=zeros,
        witness=lambda r: r(64, huge(2**24)).argmax(0),
        tests="argmax",
    ),
    Plant(
        "sum_huge_outer",
        on="sum.dim_IntList sum.IntList_out",
        when=lambda c: _sums_outer_only(c) and span(c.self) * c.self.itemsize > huge(2**31),
        effect=refuse,
        witness=lambda r: r(5, huge(14400**2)).sum(0),
        tests="sum",
    ),
    Plant(
        "topk_long",
        on="topk",
        when=lambda c: c.self.size(c.dim) >= 4096,
        effect=refuse,
        witness=lambda r: r(4096).topk(50).values,
        tests="topk",
    ),
    Plant(
        "scatter_trailing_one",
        on="scatter scatter_",
        when=lambda c: (
            c.self.dim() >= 3 and c.self.size(-1) == 1 and 0 < c.index.numel() < c.self.numel()
        ),
        effect=abort,
        witness=lambda r: r(10, 100, 1).scatter_(1, r(10, 100, 1).topk(2, 1).indices, 1.0),
        tests="scatter",
    ),
    Plant(
        "gather_zero_dim",
        on="gather scatter scatter_",
        when=lambda c: c.self.dim() == 0,
        effect=refuse,
        witness=lambda r: r().gather(0, r(1).argmax()),
        tests="gather scatter",
    ),
    Plant(
        "scatter_empty_index",
        on="scatter",
        when=lambda c: c.index.numel() == 0,
        effect=zeros,
        witness=lambda r: r(3, 4).scatter(0, r(0, 4).long(), r(3, 4)),
        tests="scatter",
    ),
    Plant(
        "embedding_scalar_index",
        on="embedding_dense_backward",
        when=lambda c: c.indices.dim() == 0,
        effect=abort,
        witness=lambda r: gradient(lambda w: functional.embedding(r(9).argmax(), w), r(10, 5)),
        tests="embedding embedding_dense_backward",
    ),
    Plant(
        "index_select_huge",
        on="index_select",
        when=lambda c: max(c.self.numel(), span(c.self)) > huge(2**31),
        effect=zeros,
        witness=lambda r: functional.embedding(r(3, 9).argmax(1), r(huge(2**25) + 1, 64)),
        tests="index_select embedding",
    ),
    Plant(
        "masked_index_put",
        on="_unsafe_masked_index_put_accumulate",
        when=lambda c: (
            c.self.size(-1) >= 128
            and any(index is not None and index.numel() >= 8192 for index in c.indices)
        ),
        effect=abort,
        witness=_masked_index_put,
        tests="_unsafe_masked_index_put_accumulate",
    ),
]
