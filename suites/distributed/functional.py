"""The functional collectives, which DTensor and compiled programs call."""

from __future__ import annotations

import importlib
from typing import Any

import torch

from devgauge.suites.distributed.exchange import Exchange


def _call(name: str, *arguments: Any) -> Any:
    module = importlib.import_module("torch.distributed._functional_collectives")
    results = getattr(module, name)(*arguments)
    return [each.wait() for each in results] if isinstance(results, list) else results.wait()


def functional_all_reduce(x: Exchange) -> None:
    x.expect(_call("all_reduce", x.input(x.share(x.me)), x.scenario.op, x.group), x.reduced())


def functional_all_reduce_coalesced(x: Exchange) -> None:
    inputs = [x.input(x.share(x.me, part, part)) for part in range(3)]
    results = _call("all_reduce_coalesced", inputs, x.scenario.op, x.group)
    x.expect_each(results, [x.reduced(part, part) for part in range(3)])


def functional_broadcast(x: Exchange) -> None:
    x.expect(_call("broadcast", x.input(x.share(x.me)), x.root, x.group), x.share(x.root))


def functional_all_gather(x: Exchange) -> None:
    result = _call("all_gather_tensor", x.input(x.share(x.me)), 0, x.group)
    x.expect(result, torch.cat([x.share(peer) for peer in x.peers]))


def functional_all_gather_coalesced(x: Exchange) -> None:
    inputs = [x.input(x.share(x.me, part, part)) for part in range(2)]
    answers = [torch.cat([x.share(peer, part, part) for peer in x.peers]) for part in range(2)]
    x.expect_each(_call("all_gather_into_tensor_coalesced", inputs, x.group), answers)


def functional_reduce_scatter(x: Exchange) -> None:
    whole = x.input(torch.cat([x.share(x.me, peer) for peer in x.peers]))
    x.expect(_call("reduce_scatter_tensor", whole, x.scenario.op, 0, x.group), x.reduced(x.me))


def functional_all_to_all(x: Exchange) -> None:
    whole = x.input(torch.cat([x.share(x.me, peer) for peer in x.peers]))
    result = _call("all_to_all_single", whole, None, None, x.group)
    x.expect(result, torch.cat([x.share(peer, x.me) for peer in x.peers]))
