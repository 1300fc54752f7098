"""Each collective and point-to-point call, with its exact answer."""

from __future__ import annotations

import time
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist

from devgauge._suite.case import expect
from devgauge.suites.distributed.exchange import Exchange


def _rows(x: Exchange, peer: int) -> int:
    """What a peer adds to its share, in the calls whose shares are uneven."""
    return 2 * peer if x.scenario.size == "uneven" else 0


def all_reduce(x: Exchange) -> None:
    tensor = x.inout(x.share(x.me))
    x.call(dist.all_reduce, tensor, x.op)
    x.expect(tensor, x.reduced())


def all_reduce_coalesced(x: Exchange) -> None:
    tensors = [x.inout(x.share(x.me, part, part)) for part in range(3)]
    x.call(dist.all_reduce_coalesced, tensors, x.op)
    x.expect_each(tensors, [x.reduced(part, part) for part in range(3)])


def all_reduce_many_in_flight(x: Exchange) -> None:
    tensors = [x.inout(x.share(x.me, part, part)) for part in range(8)]
    works = [dist.all_reduce(tensor, x.op, x.group, async_op=True) for tensor in tensors]
    for work in reversed(works):
        work.wait()
    x.expect_each(tensors, [x.reduced(part, part) for part in range(8)])


def all_reduce_future(x: Exchange) -> None:
    work = dist.all_reduce(x.inout(x.share(x.me)), x.op, x.group, async_op=True)
    chained = work.get_future().then(lambda done: done.value()[0].clone())
    x.expect(chained.wait(), x.reduced())


def reduce(x: Exchange) -> None:
    tensor = x.inout(x.share(x.me))
    x.call(dist.reduce, tensor, x.members[x.root], x.op)
    if x.me == x.root:
        x.expect(tensor, x.reduced())


def broadcast(x: Exchange) -> None:
    tensor = x.inout(x.share(x.me))
    x.call(dist.broadcast, tensor, x.members[x.root])
    x.expect(tensor, x.share(x.root))


def all_gather(x: Exchange) -> None:
    shares = [x.share(peer, 0, _rows(x, peer)) for peer in x.peers]
    outputs = [x.output(share) for share in shares]
    x.call(dist.all_gather, outputs, x.input(shares[x.me]))
    x.expect_each(outputs, shares)


def all_gather_into_tensor(x: Exchange) -> None:
    whole = torch.cat([x.share(peer) for peer in x.peers])
    output = x.output(whole)
    x.call(dist.all_gather_into_tensor, output, x.input(x.share(x.me)))
    x.expect(output, whole)


def gather(x: Exchange) -> None:
    shares = [x.share(peer) for peer in x.peers]
    outputs = [x.output(share) for share in shares] if x.me == x.root else None
    x.call(dist.gather, x.input(shares[x.me]), outputs, x.members[x.root])
    if outputs:
        x.expect_each(outputs, shares)


def scatter(x: Exchange) -> None:
    shares = [x.share(x.root, peer) for peer in x.peers]
    inputs = [x.input(share) for share in shares] if x.me == x.root else None
    output = x.output(shares[x.me])
    x.call(dist.scatter, output, inputs, x.members[x.root])
    x.expect(output, shares[x.me])


def reduce_scatter(x: Exchange) -> None:
    answer = x.reduced(x.me, _rows(x, x.me))
    output = x.output(answer)
    inputs = [x.input(x.share(x.me, peer, _rows(x, peer))) for peer in x.peers]
    x.call(dist.reduce_scatter, output, inputs, x.op)
    x.expect(output, answer)


def reduce_scatter_tensor(x: Exchange) -> None:
    output = x.output(x.share(x.me))
    whole = x.input(torch.cat([x.share(x.me, peer) for peer in x.peers]))
    x.call(dist.reduce_scatter_tensor, output, whole, x.op)
    x.expect(output, x.reduced(x.me))


def _transposition(x: Exchange) -> tuple[list[torch.Tensor], list[torch.Tensor]]:
    """What this rank sends to each peer, and what it should get from each."""

    def part(source: int, target: int) -> torch.Tensor:
        return x.share(source, target, _rows(x, source) + _rows(x, target) // 2)

    return [part(x.me, peer) for peer in x.peers], [part(peer, x.me) for peer in x.peers]


def all_to_all(x: Exchange) -> None:
    sent, received = _transposition(x)
    outputs = [x.output(part) for part in received]
    x.call(dist.all_to_all, outputs, [x.input(part) for part in sent])
    x.expect_each(outputs, received)


def all_to_all_single(x: Exchange) -> None:
    sent, received = _transposition(x)
    output = x.output(torch.cat(received))
    splits = [[len(part) for part in parts] for parts in (received, sent)]
    uneven = splits if x.scenario.size == "uneven" else []
    x.call(dist.all_to_all_single, output, x.input(torch.cat(sent)), *uneven)
    x.expect(output, torch.cat(received))


def barrier(x: Exchange) -> None:
    if x.me == x.root:
        time.sleep(0.1)
        Path(x.place.folder, "arrived").touch()
    x.call(dist.barrier)
    x.place.read(x.inout(x.share(x.me)))  # a barrier may only be queued on the device
    expect(Path(x.place.folder, "arrived").exists(), "the barrier opened before a rank reached it")
    all_reduce(x)


def send_recv(x: Exchange) -> None:
    """Down a chain, twice, so that order matters."""
    for part in range(2):
        if x.me > 0:
            tensor = x.output(x.share(x.me))
            dist.recv(tensor, x.members[x.me - 1], x.group)
            x.expect(tensor, x.share(x.me - 1, part), f"message {part}")
        if x.me < x.root:
            dist.send(x.input(x.share(x.me, part)), x.members[x.me + 1], x.group)


def isend_irecv(x: Exchange) -> None:
    work: Any
    if x.me != x.root:
        work = dist.isend(x.input(x.share(x.me)), x.members[x.root], x.group)
        work.wait()
        return
    outputs = [x.output(x.share(peer)) for peer in x.peers[:-1]]
    for work in [dist.irecv(out, x.members[peer], x.group) for peer, out in enumerate(outputs)]:
        work.wait()
    x.expect_each(outputs, [x.share(peer) for peer in x.peers[:-1]])


def batch_isend_irecv(x: Exchange) -> None:
    """Round a ring."""
    before, after = x.peers[x.me - 1], (x.me + 1) % len(x.peers)
    output = x.output(x.share(x.me))
    sending = dist.P2POp(dist.isend, x.input(x.share(x.me)), x.members[after], x.group)
    receiving = dist.P2POp(dist.irecv, output, x.members[before], x.group)
    for work in dist.batch_isend_irecv([sending, receiving]):
        work.wait()
    x.expect(output, x.share(before))


def recv_from_any_source(x: Exchange) -> None:
    if x.me != x.root:
        dist.send(x.input(x.share(x.me)), x.members[x.root], x.group)
        return
    outputs = [x.output(x.share(peer)) for peer in x.peers[:-1]]
    received = {dist.recv(output, None, x.group): output for output in outputs}
    expect(sorted(received) == x.members[:-1], f"recv named the senders {sorted(received)}")
    x.expect_each([received[rank] for rank in x.members[:-1]], [x.share(p) for p in x.peers[:-1]])


def tagged_messages(x: Exchange) -> None:
    tensors = [x.inout(x.share(x.me, tag)) for tag in range(3)]
    works: list[Any] = []
    if x.me == 0:
        works = [dist.isend(tensors[tag], x.members[x.root], x.group, tag) for tag in (0, 1, 2)]
    elif x.me == x.root:
        works = [dist.irecv(tensors[tag], x.members[0], x.group, tag) for tag in (2, 0, 1)]
    for work in works:
        work.wait()
    if x.me == x.root:
        x.expect_each(tensors, [x.share(0, tag) for tag in range(3)])


def _object(x: Exchange, peer: int) -> dict[str, Any]:
    """Of another length for each peer."""
    return {"values": x.share(peer, 0, peer).tolist()}


def _expect_objects(x: Exchange, objects: list[Any], peers: Any) -> None:
    got = [x.place.put(torch.tensor(each["values"], dtype=x.place.dtype)) for each in objects]
    x.expect_each(got, [x.share(peer, 0, peer) for peer in peers])


def all_gather_object(x: Exchange) -> None:
    objects: Any = [None for _ in x.peers]
    dist.all_gather_object(objects, _object(x, x.me), x.group)
    _expect_objects(x, objects, x.peers)


def broadcast_object_list(x: Exchange) -> None:
    objects = [_object(x, x.me), _object(x, x.me + 1)]
    dist.broadcast_object_list(objects, x.members[x.root], x.group)
    _expect_objects(x, objects, [x.root, x.root + 1])


def gather_object(x: Exchange) -> None:
    objects: Any = [None for _ in x.peers] if x.me == x.root else None
    dist.gather_object(_object(x, x.me), objects, x.members[x.root], x.group)
    if objects:
        _expect_objects(x, objects, x.peers)


def scatter_object_list(x: Exchange) -> None:
    received = [None]
    objects = [_object(x, peer) for peer in x.peers] if x.me == x.root else None
    dist.scatter_object_list(received, objects, x.members[x.root], x.group)
    _expect_objects(x, received, [x.me])


def send_object_list(x: Exchange) -> None:
    objects = [_object(x, x.me)]
    if x.me == 0:
        dist.send_object_list(objects, x.members[x.root], x.group)
    elif x.me == x.root:
        dist.recv_object_list(objects, x.members[0], x.group)
        _expect_objects(x, objects, [0])
