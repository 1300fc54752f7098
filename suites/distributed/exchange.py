"""One rank's side of a call. Every rank can work out every other's share, and so the answer."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor

from devgauge._ranks.rank import Rank
from devgauge._suite.place import widened

SHAPES = {"odd": (5, 7), "uneven": (5, 7), "empty": (0, 7), "one": (1, 1), "large": (257, 1031)}
_COMBINE: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "sum": torch.add,
    "avg": torch.add,
    "product": torch.mul,
    "min": torch.minimum,
    "max": torch.maximum,
    "band": torch.bitwise_and,
    "bor": torch.bitwise_or,
    "bxor": torch.bitwise_xor,
}
# A low or high bit that a detour through a narrower type would lose. Sums stay exact.
_FINE = {torch.float32: 2**-12, torch.float64: 2**-40, torch.int32: 2**24, torch.int64: 2**53}


@dataclass(frozen=True)
class Scenario:
    size: str = "odd"
    op: str = "sum"
    layout: str = "dense"
    mode: str = "sync"  # or "async"
    group: str = "world"  # or "subgroup", which leaves out the first rank


class Exchange:
    """Peers are numbered within the group; `members` gives their ranks in the world."""

    def __init__(self, place: Rank, scenario: Scenario) -> None:
        self.place, self.scenario = place, scenario
        self.members, self.group = list(range(place.size)), dist.group.WORLD
        if scenario.group == "subgroup":
            self.members = self.members[1:] or self.members
            self.group = place.subgroup(self.members)
        self.peers = range(len(self.members))
        self.me = self.members.index(place.rank) if place.rank in self.members else -1
        self.root = self.peers[-1]
        self.op = getattr(dist.ReduceOp, scenario.op.upper())
        self._inputs: list[tuple[Tensor, Tensor]] = []

    def share(self, peer: int, part: int = 0, extra_rows: int = 0) -> Tensor:
        """On the host. Sums and products over 64 ranks are exact in each float dtype."""
        rows, columns = SHAPES[self.scenario.size]
        dtype, op = self.place.dtype, self.scenario.op
        generator = torch.Generator().manual_seed(self.place.seed + 1009 * peer + part)

        def draw(limit: int) -> Tensor:
            return torch.randint(limit, (rows + extra_rows, columns), generator=generator)

        if dtype == torch.bool:
            return draw(2).bool()
        values = draw(4) + 1 if op in ("sum", "avg") else draw(100)
        if op == "product":
            values = draw(3 if peer < 4 else 1) + 1
        if dtype.is_signed:
            values *= draw(2) * 2 - 1
        if dtype.is_complex:
            return torch.complex(values.double(), draw(4).double()).to(dtype)
        return values.to(dtype) + (
            0 if op == "product" else draw(2).to(dtype) * _FINE.get(dtype, 0)
        )

    def reduced(self, part: int = 0, extra_rows: int = 0) -> Tensor:
        shares = (self.share(peer, part, extra_rows) for peer in self.peers)
        wide = (share.to(widened(share.dtype)) for share in shares)
        total = functools.reduce(_COMBINE[self.scenario.op], wide)
        return total / len(self.peers) if self.scenario.op == "avg" else total.to(self.place.dtype)

    def inout(self, values: Tensor) -> Tensor:
        return self.place.put(values, self.scenario.layout)

    def input(self, values: Tensor) -> Tensor:
        """A tensor that the call must leave as it is."""
        self._inputs.append((self.inout(values), values))
        return self._inputs[-1][0]

    def output(self, like: Tensor) -> Tensor:
        return self.inout(torch.full(like.shape, 113).to(self.place.dtype))

    def call(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> None:
        waits = self.scenario.mode == "async"
        work = function(*arguments, **keywords, group=self.group, async_op=waits)
        if waits:
            work.wait()

    def expect(self, got: Tensor, expected: Tensor, name: str = "the result") -> None:
        self.place.answer(name, got, expected, exact=self.scenario.op != "avg")

    def expect_each(self, got: list[Tensor], expected: list[Tensor]) -> None:
        for peer, pair in enumerate(zip(got, expected, strict=True)):
            self.expect(*pair, f"part {peer} of the result")

    def finish(self) -> None:
        for index, pair in enumerate(self._inputs):
            self.place.answer(f"the untouched input {index}", *pair)
