"""Descriptions of tensor arguments, whose values are drawn when a case runs."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from torch import Tensor
from torch.utils import _pytree as pytree

from devgauge._suite.place import Place


@dataclass(frozen=True)
class Operand:
    draw: Callable[[Place], Tensor]
    grad: bool = False
    rank: int = 0
    layout: str = "dense"


def real(
    *shape: int, low: float = -2, high: float = 2, grad: bool = True, layout: str = "dense"
) -> Operand:
    return Operand(lambda place: place.draw(*shape, low=low, high=high), grad, len(shape), layout)


def distinct(*shape: int) -> Operand:
    return Operand(lambda place: place.draw_distinct(*shape), True, len(shape))


def lattice(*shape: int, shift: float = 0) -> Operand:
    """Multiples of 3/8, whose differences are exact and miss the margins 1/2 and 1."""
    return Operand(lambda place: (place.draw_integers(11, *shape) - 5) * 0.375 + shift, True)


def indices(limit: int, *shape: int) -> Operand:
    return Operand(lambda place: place.draw_integers(limit, *shape))


def signs(*shape: int) -> Operand:
    return Operand(lambda place: place.draw_integers(2, *shape) * 2.0 - 1)


def given(values: Tensor) -> Operand:
    return Operand(lambda place: values)


def drawn(place: Place, tree: Any, grad: bool = False, layout: str | None = None) -> Any:
    """`tree`, with a new tensor for each operand in it."""

    def put(operand: Operand) -> Tensor:
        return place.put(operand.draw(place), layout or operand.layout, grad and operand.grad)

    return pytree.tree_map_only(Operand, put, tree)
