"""simccl: every collective as one exchange of messages, with faults that can be planted in it."""

from __future__ import annotations

import datetime
import functools
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor
from torch._C._distributed_c10d import _create_work_from_future

from devgauge.sim import _settings
from devgauge.sim._module import NAME
from devgauge.sim._wire import Wire

Tensors = Sequence[Tensor]
_COMBINE: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "SUM": torch.add,
    "AVG": torch.add,
    "PRODUCT": torch.mul,
    "MIN": torch.minimum,
    "MAX": torch.maximum,
    "BAND": torch.bitwise_and,
    "BOR": torch.bitwise_or,
    "BXOR": torch.bitwise_xor,
}


def _is_planted(kind: str, call: str) -> bool:
    return bool(_settings.planted(kind) & {"*", call})


def _done(result: Tensors) -> Any:
    future: torch.futures.Future[Any] = torch.futures.Future()
    future.set_result(list(result))
    return _create_work_from_future(future)


def _write(targets: Tensors, values: Tensors) -> Any:
    with torch.no_grad():
        for target, value in zip(targets, values, strict=True):
            target.copy_(value.view(target.shape))
    return _done(targets)


def _combined(shares: Tensors, options: Any) -> Tensor:
    name = options.reduceOp.op.name if options else "SUM"
    if name not in _COMBINE:
        raise RuntimeError(f"{NAME}ccl has no ReduceOp.{name}")
    total = functools.reduce(_COMBINE[name], shares)
    return total / len(shares) if name == "AVG" else total


class _Receipt(dist.Work):
    def __init__(self, finish: Callable[[], object], source: int) -> None:
        super().__init__()
        self._finish, self._source = functools.cache(finish), source

    def wait(self, timeout: Any = None) -> bool:
        self._finish()
        return True

    def _source_rank(self) -> int:
        return self._source


# torch's stubs describe what callers pass, which differs from what C++ passes to an override.
_ProcessGroup: Any = dist.ProcessGroup


class Group(_ProcessGroup):  # type: ignore[misc]
    supports_coalescing = supports_splitting = False

    def __init__(self, store: Any, rank: int, size: int, timeout: datetime.timedelta) -> None:
        super().__init__(rank, size)
        self._wire, self._peers = Wire(store, rank, size, timeout), range(size)
        self._name = ""

    def getBackendName(self) -> str:
        return f"{NAME}ccl"

    def getGroupName(self) -> str:
        return self._name

    def setGroupName(self, name: str) -> None:
        self._name = name

    def setGroupDesc(self, description: str) -> None:
        """torch's own would need a C++ backend to keep it in."""

    def _get_backend(self, device: torch.device) -> Any:
        return self

    def _send(self, call: str, values: Tensor, peer: int, channel: int | str) -> None:
        values = values.detach()
        if _is_planted("strided_collective", call):
            values = values.as_strided((values.numel(),), (1,))
        if _is_planted("dropped_share", call) and self.rank() == self._peers[-1]:
            values = torch.zeros_like(values)
        self._wire.send(values, peer, channel)

    def _enter(self, call: str) -> None:
        """The last rank is the one that faults strike."""
        if self.rank() == self._peers[-1]:
            if _is_planted("dead_rank", call):
                os.abort()
            if _is_planted("hung_rank", call):
                threading.Event().wait()

    def _exchange(self, call: str, sent: Mapping[int, Tensor], like: Mapping[int, Tensor]) -> Any:
        """Sends a tensor to some peers, and gives host tensors from those in `like`."""
        self._enter(call)
        for peer, values in sent.items():
            self._send(call, values, peer, "collective")
        return [self._wire.claim(each, peer, "collective")() for peer, each in like.items()]

    def _everyone(self, tensor: Tensor) -> dict[int, Tensor]:
        return dict.fromkeys(self._peers, tensor)

    def _at_root(self, options: Any, parts: Callable[[], Tensors]) -> dict[int, Tensor]:
        return dict(enumerate(parts())) if self.rank() == options.rootRank else {}

    def allreduce(self, tensors: Any, opts: Any = None) -> Any:
        shares = [self._exchange("all_reduce", *[self._everyone(each)] * 2) for each in tensors]
        return _write(tensors, [_combined(each, opts) for each in shares])

    def reduce(self, tensors: Any, opts: Any) -> Any:
        like = self._at_root(opts, lambda: tensors * self.size())
        shares = self._exchange("reduce", {opts.rootRank: tensors[0]}, like)
        return _write(tensors, [_combined(shares, opts)]) if shares else _done(tensors)

    def broadcast(self, tensors: Any, opts: Any) -> Any:
        sent = self._at_root(opts, lambda: tensors * self.size())
        return _write(tensors, self._exchange("broadcast", sent, {opts.rootRank: tensors[0]}))

    def allgather(self, outputs: Any, inputs: Any, opts: Any = None) -> Any:
        like = dict(enumerate(outputs[0]))
        return _write(outputs[0], self._exchange("all_gather", self._everyone(inputs[0]), like))

    def all_gather_single_coalesced(self, outputs: Any, inputs: Any, opts: Any = None) -> Any:
        shares = [self._exchange("all_gather", *[self._everyone(each)] * 2) for each in inputs]
        return _write(outputs, [torch.stack(each) for each in shares])

    def all_gather_single(self, output: Tensor, input: Tensor, opts: Any = None) -> Any:
        return self.all_gather_single_coalesced([output], [input], opts)

    def gather(self, outputs: Any, inputs: Any, opts: Any) -> Any:
        like = self._at_root(opts, lambda: outputs[0])
        shares = self._exchange("gather", {opts.rootRank: inputs[0]}, like)
        return _write(list(like.values()), shares)

    def scatter(self, outputs: Any, inputs: Any, opts: Any) -> Any:
        sent = self._at_root(opts, lambda: inputs[0])
        return _write(outputs, self._exchange("scatter", sent, {opts.rootRank: outputs[0]}))

    def reduce_scatter(self, outputs: Any, inputs: Any, opts: Any = None) -> Any:
        shares = [
            self._exchange("reduce_scatter", dict(enumerate(parts)), self._everyone(output))
            for output, parts in zip(outputs, inputs, strict=True)
        ]
        return _write(outputs, [_combined(each, opts) for each in shares])

    def reduce_scatter_single_coalesced(self, outputs: Any, inputs: Any, opts: Any = None) -> Any:
        parts = [each.tensor_split(self.size()) for each in inputs]
        return self.reduce_scatter(outputs, parts, opts)

    def reduce_scatter_single(self, output: Tensor, input: Tensor, opts: Any = None) -> Any:
        return self.reduce_scatter_single_coalesced([output], [input], opts)

    def alltoall(self, outputs: Any, inputs: Any, opts: Any = None) -> Any:
        sent, like = dict(enumerate(inputs)), dict(enumerate(outputs))
        return _write(outputs, self._exchange("all_to_all", sent, like))

    def all_to_all_single(
        self, output: Tensor, input: Tensor, output_rows: Any, input_rows: Any, opts: Any = None
    ) -> Any:
        def parts(tensor: Tensor, rows: list[int]) -> Any:
            return tensor.split_with_sizes(rows) if rows else tensor.tensor_split(self.size())

        self.alltoall(parts(output.detach(), output_rows), parts(input, input_rows))
        return _done([output])

    def barrier(self, opts: Any = None) -> Any:
        self._exchange("barrier", *[self._everyone(torch.empty(0))] * 2)
        return _done([])

    def send(self, tensors: Any, dstRank: int, tag: int) -> Any:
        self._enter("send")
        self._send("send", tensors[0], dstRank, tag)
        return _done(tensors)

    def recv(self, tensors: Any, srcRank: int, tag: int) -> Any:
        self._enter("recv")
        message = self._wire.claim(tensors[0], srcRank, tag)
        return _Receipt(lambda: _write(tensors, [message()]), srcRank)

    def recv_anysource(self, tensors: Any, tag: int) -> Any:
        return self.recv(tensors, self._wire.first_sender(tag), tag)

    allreduce_coalesced = allreduce
    # The names that earlier versions of torch call.
    _allgather_base = all_gather_single
    allgather_into_tensor_coalesced = all_gather_single_coalesced
    _reduce_scatter_base = reduce_scatter_single
    reduce_scatter_tensor_coalesced = reduce_scatter_single_coalesced
    alltoall_base = all_to_all_single
