"""DTensor, against plain tensors in one process. No size here divides evenly among the ranks."""

from __future__ import annotations

import itertools
from typing import Any

import torch
from torch import Tensor

from devgauge._ranks.rank import Rank


def whole(tensor: Any) -> Any:
    return tensor.full_tensor() if hasattr(tensor, "full_tensor") else tensor


def _placement(dim: int | None) -> Any:
    from torch.distributed.tensor import Replicate, Shard

    return [Replicate() if dim is None else Shard(dim)]


def _spread(place: Rank, tensor: Tensor, dim: int | None) -> Any:
    """Sharded along `dim`, or replicated, from the first rank's values."""
    from torch.distributed.tensor import distribute_tensor

    if place.reference:
        return tensor
    return distribute_tensor(tensor, place.mesh(shard=place.size), _placement(dim))


def dtensor_redistribute(place: Rank) -> None:
    from torch.distributed.tensor import DTensor, Partial

    for source, target in itertools.permutations((None, 0, 1), 2):
        tensor = _spread(place, place.tensor(11, 19), source)
        if not place.reference:
            tensor = tensor.redistribute(placements=_placement(target))
        place.keep(f"from dimension {source} to {target}, the tensor", whole(tensor), exact=True)
    terms = place.tensor(place.size, 11, 19)
    total = terms.sum(0)
    if not place.reference:
        partial = DTensor.from_local(terms[place.rank], place.mesh(shard=place.size), [Partial()])
        total = partial.redistribute(placements=_placement(1))
    place.keep("the sum of partial values", whole(total))


def dtensor_ops(place: Rank) -> None:
    x = _spread(place, place.tensor(11, 19), 1).requires_grad_()
    w = _spread(place, place.tensor(19, 7, low=-0.5, high=0.5), 0).requires_grad_()
    hidden = (x @ w).tanh()
    results = {"product": hidden, "softmax": x.softmax(1), "sum": x.square().sum(1)}
    place.keep("the", {name: whole(value) for name, value in results.items()})
    whole(hidden.square().sum()).backward()
    place.keep("the gradient", [whole(x.grad), whole(w.grad)])


def checkpoint_reshard(place: Rank) -> None:
    """Saved in shards of rows, and loaded in shards of columns or whole."""
    from torch.distributed import checkpoint

    state = {name: _spread(place, place.tensor(11, 19), 0) for name in ("columns", "whole")}
    if not place.reference:
        checkpoint.save(state, checkpoint_id=place.folder)
        blank = torch.zeros(11, 19)
        state = {"columns": _spread(place, place.put(blank), 1), "whole": place.put(blank)}
        checkpoint.load(state, checkpoint_id=place.folder)
    place.keep("loaded as", {name: whole(value) for name, value in state.items()}, exact=True)
