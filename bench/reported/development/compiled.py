"""Faults of a device's compiler, planted in the backend sim_graphs."""

from __future__ import annotations

import math
from typing import Any

import torch
from torch.nn import functional

from reported.plant import (
    Plant,
    compiled,
    op_of,
    origin_of,
    refuse,
    zeros,
)


def _repeats_an_addmm(nodes: list[Any]) -> bool:
    return any(op_of(node) == "addmm" and nodes.count(node) > 1 for node in nodes)


def _is_sorted_values(node: Any) -> bool:
    return op_of(node) == "getitem" and op_of(node.args[0]) == "sort" and node.args[1] == 0


def _is_weighting_rms_norm(node: Any) -> bool:
    """The last step of rms_norm's decomposition, in a graph that saves nothing for a backward."""
    if op_of(node) != "mul" or origin_of(node) != "rms_norm" or op_of(node.args[0]) != "mul":
        return False
    return all(user.op != "output" for user in node.args[0].users)


PLANTS = [
    Plant(
        "compiled_tanh",
        on="graph",
        when=lambda c: op_of(c.node) == "tanh",
        effect=refuse,
        witness=lambda r: compiled(lambda x, y: torch.tanh(y) * (x - y), r(10), r(10)),
        tests="dynamo/tanh/*/backend=sim_graphs",
    ),
    Plant(
        "compiled_cat_twice",
        on="graph",
        when=lambda c: op_of(c.node) == "cat" and _repeats_an_addmm(c.node.args[0]),
        effect=refuse,
        witness=lambda r: compiled(
            lambda *x: torch.cat([functional.linear(*x)] * 2, 1), r(2, 10), r(30, 10), r(30)
        ),
        tests="",
    ),
    Plant(
        "compiled_random_scalar",
        on="graph",
        when=lambda c: (
            op_of(c.node) in ("randint", "randint_like") and c.node.meta["val"].dim() == 0
        ),
        effect=refuse,
        witness=lambda r: compiled(lambda x: x + torch.randint(1, (), device=x.device), r()),
        tests="dynamo/randint*/backend=sim_graphs",
    ),
    Plant(
        "compiled_sort_cumsum",
        on="graph",
        when=lambda c: op_of(c.node) == "cumsum" and _is_sorted_values(c.node.args[0]),
        effect=refuse,
        witness=lambda r: compiled(lambda x: x.sort().values.cumsum(-1), r(2, 16)),
        tests="",
    ),
    Plant(
        "compiled_polygamma_integer",
        on="graph",
        when=lambda c: (
            op_of(c.node) == "polygamma"
            and c.inputs[0] == 0
            and not c.inputs[1].is_floating_point()
        ),
        effect=lambda c: c.run().fill_(-math.inf),
        witness=lambda r: compiled(lambda x: torch.polygamma(0, x), r(3).abs().long() + 2),
        tests="dynamo/*polygamma*/backend=sim_graphs",
    ),
    Plant(
        "compiled_rms_norm",
        on="graph",
        when=lambda c: _is_weighting_rms_norm(c.node),
        effect=zeros,
        witness=lambda r: compiled(lambda x, w: torch.rms_norm(x, [1024], w), r(1024), r(1024)),
        tests="dynamo/*rms_norm*/backend=sim_graphs",
    ),
]
