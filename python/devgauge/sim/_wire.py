"""simccl's transport: ordered messages between two ranks, through the group's store."""

from __future__ import annotations

import collections
import ctypes
import datetime
import time
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

_CHUNK = 4 << 20  # the store refuses a message past 8 MiB
_POLL_SECONDS = 0.001
Channel = int | str  # a tag, or the name of what collectives use


class Wire:
    def __init__(self, store: Any, rank: int, size: int, timeout: datetime.timedelta) -> None:
        self._store, self._rank, self._size, self._timeout = store, rank, size, timeout
        self._sent: collections.Counter[tuple[int, Channel]] = collections.Counter()
        self._claimed: collections.Counter[tuple[int, Channel]] = collections.Counter()

    def send(self, values: Tensor, peer: int, channel: Channel) -> None:
        """Never waits for the peer."""
        host = values.detach().cpu().resolve_conj().resolve_neg().contiguous()
        data = ctypes.string_at(host.data_ptr(), host.nbytes)
        key = f"{self._rank}>{peer}/{channel}/{self._sent[peer, channel]}"
        self._sent[peer, channel] += 1
        chunks = [data[start : start + _CHUNK] for start in range(0, len(data), _CHUNK)]
        for index, chunk in enumerate(chunks):
            self._store.set(f"{key}/{index}", chunk)
        self._store.set(key, str(len(chunks)))

    def claim(self, like: Tensor, peer: int, channel: Channel) -> Callable[[], Tensor]:
        """Takes a place in the order of messages. The result waits for that message."""
        key = self._next(peer, channel)
        self._claimed[peer, channel] += 1
        return lambda: self._read(key, like, peer)

    def first_sender(self, channel: Channel) -> int:
        deadline = time.monotonic() + self._timeout.total_seconds()
        while time.monotonic() < deadline:
            for peer in range(self._size):
                if self._store.check([self._next(peer, channel)]):
                    return peer
            time.sleep(_POLL_SECONDS)
        raise TimeoutError("no rank sent a message")

    def _next(self, peer: int, channel: Channel) -> str:
        return f"{peer}>{self._rank}/{channel}/{self._claimed[peer, channel]}"

    def _read(self, key: str, like: Tensor, peer: int) -> Tensor:
        self._store.wait([key], self._timeout)
        chunks = int(self._take(key))
        data = b"".join(self._take(f"{key}/{index}") for index in range(chunks))
        host = torch.empty(like.shape, dtype=like.dtype)
        if len(data) != host.nbytes:
            raise RuntimeError(f"rank {peer} sent {len(data)} bytes, not {host.nbytes}")
        ctypes.memmove(host.data_ptr(), data, len(data))
        return host

    def _take(self, key: str) -> bytes:
        data: bytes = self._store.get(key)
        self._store.delete_key(key)
        return data
