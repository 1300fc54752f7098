"""Data and model parallelism, against one process that trains on the whole batch.

torch's parallel packages are imported in the trials: they are slow to load, and a build may lack
them.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor, nn

from devgauge._ranks.rank import Parallel, Rank
from devgauge._suite.case import Case
from devgauge.suites.distributed import tensors
from devgauge.suites.distributed.case import parallel_case

_ROWS = 3  # of a batch, for each data-parallel rank


def _model(place: Rank, hidden: int = 19) -> nn.Sequential:
    return place.module(nn.Sequential(nn.Linear(7, hidden), nn.Tanh(), nn.Linear(hidden, 5)))


def _optimiser(model: nn.Module) -> torch.optim.Optimizer:
    return torch.optim.SGD(model.parameters(), lr=0.25, momentum=0.5)


def _backward(place: Rank, model: nn.Module, replicas: int, replica: int) -> None:
    batch = [place.draw(replicas * _ROWS, columns) for columns in (7, 5)]
    x, y = (place.put(t if place.reference else t.chunk(replicas)[replica]) for t in batch)
    (model(x).to(y.dtype) - y).square().mean().backward()


def _train(
    place: Rank, model: nn.Module, optimiser: Any = None, replicas: int = 0, replica: int = -1
) -> None:
    optimiser = optimiser or _optimiser(model)
    for _ in range(3):
        optimiser.zero_grad()
        _backward(place, model, replicas or place.size, replica if replicas else place.rank)
        optimiser.step()


def _keep(place: Rank, model: nn.Module) -> None:
    named = model.named_parameters()
    place.keep("the trained", {name: tensors.whole(value) for name, value in named})


def _replicated(place: Rank, model: nn.Module, **options: Any) -> Any:
    if place.reference:
        return model
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.add_(place.rank)  # the first rank's values have to replace these
    return nn.parallel.DistributedDataParallel(model, **options)


def ddp(place: Rank, **options: Any) -> None:
    model = _model(place)
    if options.get("find_unused_parameters"):
        model.register_parameter("unused", nn.Parameter(place.tensor(3)))
    _train(place, _replicated(place, model, **options))
    _keep(place, model)


def ddp_accumulation(place: Rank) -> None:
    model = _model(place)
    replica = _replicated(place, model)
    with contextlib.nullcontext() if place.reference else replica.no_sync():
        _backward(place, replica, place.size, place.rank)
    _backward(place, replica, place.size, place.rank)
    place.keep_gradients("", dict(model.named_parameters()))


def ddp_compression_hook(place: Rank) -> None:
    from torch.distributed.algorithms.ddp_comm_hooks import default_hooks

    model = _model(place)
    replica = _replicated(place, model)
    if not place.reference:
        replica.register_comm_hook(None, default_hooks.fp16_compress_hook)
    _train(place, replica)
    _keep(place, model)


def zero_redundancy(place: Rank) -> None:
    from torch.distributed.optim import ZeroRedundancyOptimizer

    model, optimiser = _model(place), None
    replica = _replicated(place, model)
    if not place.reference:
        parameters = list(model.parameters())
        optimiser = ZeroRedundancyOptimizer(parameters, torch.optim.SGD, lr=0.25, momentum=0.5)
    _train(place, replica, optimiser)
    _keep(place, model)


def fsdp(place: Rank, strategy: str, **options: Any) -> None:
    from torch.distributed.fsdp import FullyShardedDataParallel, ShardingStrategy, wrap

    model = _model(place)
    if place.reference:
        _train(place, model)
        _keep(place, model)
        return
    policy = wrap.ModuleWrapPolicy([nn.Linear])
    sharded = FullyShardedDataParallel(
        model, None, ShardingStrategy[strategy], None, policy, device_id=place.device, **options
    )
    _train(place, sharded)
    with FullyShardedDataParallel.summon_full_params(sharded):
        _keep(place, sharded)


def _sharded(place: Rank, model: nn.Sequential, mesh: Callable[[], Any], **options: Any) -> Any:
    from torch.distributed.fsdp import fully_shard

    if not place.reference:
        for module in (model[0], model):
            fully_shard(module, mesh=mesh(), **options)
    return model


def fsdp2(place: Rank, **options: Any) -> None:
    model = _sharded(place, _model(place), partial(place.mesh, shard=place.size), **options)
    _train(place, model)
    _keep(place, model)


def fsdp2_mixed_precision(place: Rank) -> None:
    from torch.distributed.fsdp import MixedPrecisionPolicy

    fsdp2(place, mp_policy=MixedPrecisionPolicy(torch.bfloat16, torch.float32))


def fsdp2_clipping(place: Rank) -> None:
    model = _sharded(place, _model(place), partial(place.mesh, shard=place.size))
    _backward(place, model, place.size, place.rank)
    place.keep("the norm", tensors.whole(nn.utils.clip_grad_norm_(model.parameters(), 0.125)))
    place.keep("the gradient", [tensors.whole(each.grad) for each in model.parameters()])


def hybrid_sharding(place: Rank) -> None:
    model = _sharded(place, _model(place), partial(place.mesh, replicate=2, shard=2))
    _train(place, model)
    _keep(place, model)


def _split(place: Rank, ways: int, mesh: Callable[[], Any]) -> nn.Sequential:
    from torch.distributed.tensor import parallel

    model = _model(place, 3 * ways)
    if not place.reference:
        plan = {"0": parallel.ColwiseParallel(), "2": parallel.RowwiseParallel()}
        parallel.parallelize_module(model, mesh(), plan)
    return model


def tensor_parallel(place: Rank) -> None:
    model = _split(place, place.size, partial(place.mesh, shard=place.size))
    _train(place, model, replicas=1, replica=0)
    _keep(place, model)


def sharded_tensor_parallel(place: Rank) -> None:
    mesh = partial(place.mesh, replicate=2, shard=2)
    model = _sharded(place, _split(place, 2, lambda: mesh()["shard"]), lambda: mesh()["replicate"])
    _train(place, model, replicas=2, replica=place.rank // 2)
    _keep(place, model)


def checkpoint_resume(place: Rank) -> None:
    """Training goes on, in another model and optimiser, from a sharded checkpoint."""
    from torch.distributed import checkpoint
    from torch.distributed.checkpoint import state_dict as states

    def state(model: nn.Module, optimiser: torch.optim.Optimizer) -> dict[str, Any]:
        return dict(zip(("model", "optim"), states.get_state_dict(model, optimiser), strict=True))

    mesh = partial(place.mesh, shard=place.size)
    model, fresh = (_sharded(place, _model(place), mesh) for _ in range(2))
    optimiser = _optimiser(model)
    _train(place, model, optimiser)
    if not place.reference:
        checkpoint.save(state(model, optimiser), checkpoint_id=place.folder)
        model, optimiser = fresh, _optimiser(fresh)
        loaded = state(model, optimiser)
        checkpoint.load(loaded, checkpoint_id=place.folder)
        states.set_state_dict(
            model, optimiser, model_state_dict=loaded["model"], optim_state_dict=loaded["optim"]
        )
    _train(place, model, optimiser)
    _keep(place, model)


def device_mesh(place: Rank) -> None:
    """Sums along each dimension of a mesh, then shares every rank's sums."""
    shares = place.draw(2, 2, 7)
    for dim, name in enumerate(("replicate", "shard")):
        sums: Tensor = shares.sum(dim, keepdim=True).expand(2, 2, 7).reshape(4, 7)
        if not place.reference:
            mine, sums = place.put(shares.view(4, 1, 7)[place.rank]), place.put(sums * 0)
            dist.all_reduce(mine, group=place.mesh(replicate=2, shard=2)[name].get_group())
            dist.all_gather_into_tensor(sums, mine)
        place.keep(f"the sum along {name}", sums)


_SHARDS = ("reduce_scatter",)
# A trial, its scenario, its options, and the capabilities that it needs.
_ANY_SIZE: tuple[tuple[Any, str, dict[str, Any], tuple[str, ...]], ...] = (
    (ddp, "", {}, ()),
    (ddp, "bucket_views", {"gradient_as_bucket_view": True, "bucket_cap_mb": 1e-4}, ()),
    (ddp, "unused", {"find_unused_parameters": True}, ()),
    (ddp, "static_graph", {"static_graph": True}, ()),
    (ddp_accumulation, "", {}, ()),
    (ddp_compression_hook, "", {}, ()),
    (zero_redundancy, "", {}, ()),
    (fsdp, "full_shard", {"strategy": "FULL_SHARD"}, _SHARDS),
    (fsdp, "shard_grad_op", {"strategy": "SHARD_GRAD_OP", "use_orig_params": True}, _SHARDS),
    (fsdp2, "", {}, _SHARDS),
    (fsdp2, "no_reshard", {"reshard_after_forward": False}, _SHARDS),
    (fsdp2_mixed_precision, "", {}, _SHARDS),
    (fsdp2_clipping, "", {}, _SHARDS),
    (tensor_parallel, "", {}, ()),
    (tensors.dtensor_redistribute, "", {}, (*_SHARDS, "all_to_all", "rooted_collectives")),
    (tensors.dtensor_ops, "", {}, (*_SHARDS, "all_to_all", "rooted_collectives")),
    (tensors.checkpoint_reshard, "", {}, ("rooted_collectives",)),
    (checkpoint_resume, "", {}, (*_SHARDS, "rooted_collectives")),
)
_TWO_BY_TWO: tuple[tuple[Any, str, dict[str, Any], tuple[str, ...]], ...] = (
    (device_mesh, "", {}, ()),
    (hybrid_sharding, "", {}, _SHARDS),
    (sharded_tensor_parallel, "", {}, _SHARDS),
)
_PRECISION = {ddp_compression_hook: "float16", fsdp2_mixed_precision: "bfloat16"}


def cases(ranks: int | None) -> Iterator[Case]:
    for trial, scenario, options, needs in _TWO_BY_TWO if ranks == 4 else _ANY_SIZE:
        run = Parallel(partial(trial, **options), ranks, True, _PRECISION.get(trial))
        both = trial in (ddp, fsdp2, tensors.dtensor_ops) and not scenario
        for dtype in ("float32", "bfloat16") if both else ("float32",):
            yield parallel_case(trial.__name__, dtype, scenario, run, needs, smoke=False)
