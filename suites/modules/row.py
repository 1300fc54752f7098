"""A row of the module tables: how to build a module, and what to call it with."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from torch import nn

from devgauge._suite.case import FLOATS


@dataclass(frozen=True)
class Row:
    name: str  # of a class in torch.nn
    arguments: tuple[Any, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    variant: str = "plain"
    inputs: tuple[Any, ...] = ()
    keywords: Mapping[str, Any] = field(default_factory=dict)
    dtypes: tuple[str, ...] = FLOATS
    exact: bool = False  # its forward pass only moves data
    products: bool = False  # it multiplies matrices or convolves, perhaps in TF32
    backward: bool = True
    call: Callable[..., Any] = lambda module, *inputs, **keywords: module(*inputs, **keywords)

    def on(self, *inputs: Any, **keywords: Any) -> Row:
        return replace(self, inputs=inputs, keywords=keywords)

    def but(self, variant: str, *arguments: Any, **options: Any) -> Row:
        """The same row, with other arguments or further options for the constructor."""
        return replace(
            self,
            variant=variant,
            arguments=arguments or self.arguments,
            options={**self.options, **options},
        )

    def having(self, **fields: Any) -> Row:
        return replace(self, **fields)

    def build(self) -> nn.Module:
        module: nn.Module = getattr(nn, self.name)(*self.arguments, **self.options)
        return module


def row(name: str, *arguments: Any, **options: Any) -> Row:
    return Row(name, arguments, options)
