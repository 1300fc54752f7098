"""What is done with each row: inference, training in several layouts, and a saved state."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from torch import nn
from torch.nn.modules.lazy import LazyModuleMixin

from devgauge._suite import oracle
from devgauge._suite.case import Case, Depth
from devgauge._suite.operands import Operand, drawn
from devgauge._suite.place import Place
from devgauge.suites.modules.row import Row

_SMOKE = {"BatchNorm2d", "Conv2d", "CrossEntropyLoss", "Embedding", "GELU", "LayerNorm", "Linear"}


def cases(row: Row) -> Iterator[Case]:
    name, scenarios = f"nn.{row.name}", list(_scenarios(row))
    for dtype in row.dtypes:
        quick = row.name in _SMOKE and row.variant == "plain" and dtype == "float32"
        for scenario, trial, backward in scenarios:
            yield Case(
                "modules",
                name,
                dtype,
                f"{row.variant},{scenario}",
                partial(oracle.check, trial=trial, products=row.products),
                Depth.SMOKE if quick and "," not in scenario else Depth.STANDARD,
                needs=("serialization",) if scenario == "state_dict" else (),
                module=name,
                backward=backward,
                cost=5000,
            )


def _scenarios(row: Row) -> Iterator[tuple[str, Callable[[Place], None], bool]]:
    module = row.build()
    layouts = ["transposed", "reversed", "sliced", "scattered"]
    if any(isinstance(operand, Operand) and operand.rank > 3 for operand in row.inputs):
        layouts.append("channels_last")
    yield "eval", partial(_infer, row, "dense"), False
    yield "eval,offset", partial(_infer, row, "offset"), False
    yield "train", partial(_train, row, "dense", "dense"), row.backward
    for layout in layouts:
        yield f"train,{layout}", partial(_train, row, layout, layout), row.backward
    if row.backward and "channels_last" in layouts:
        yield "train,input=channels_last", partial(_train, row, "channels_last", "dense"), True
        yield "train,grad=channels_last", partial(_train, row, "dense", "channels_last"), True
    if getattr(module, "track_running_stats", False):
        yield "eval,backward", partial(_train, row, "dense", "dense", training=False), True
    if module.state_dict():
        yield "state_dict", partial(_restore, row), False


def _operands(row: Row, place: Place, layout: str, grad: bool = False) -> Any:
    return drawn(place, (row.inputs, dict(row.keywords)), grad, layout)


def _module(row: Row, place: Place, layout: str = "dense") -> nn.Module:

    module = row.build()
    if isinstance(module, LazyModuleMixin):
        inputs, _ = _operands(row, place, "dense")
        module.to(place.device, place.dtype)(*inputs)
    # A vendor's library may need all of a recurrent network's weights in one flat buffer.
    return place.module(module, "dense" if isinstance(module, nn.RNNBase) else layout)


def _infer(row: Row, layout: str, place: Place) -> None:
    module = _module(row, place, layout).eval()
    inputs, keywords = _operands(row, place, layout)
    with torch.no_grad():
        place.keep("output", row.call(module, *inputs, **keywords), row.exact)
    place.keep("the untouched input", inputs, exact=True)
    place.keep("the untouched buffer", dict(module.named_buffers()), exact=True)


def _train(row: Row, layout: str, grad_layout: str, place: Place, training: bool = True) -> None:
    module = _module(row, place, layout).train(training)
    inputs, keywords = _operands(row, place, layout, grad=True)
    outputs = row.call(module, *inputs, **keywords)
    place.keep("output", outputs, row.exact)
    place.keep("buffer", dict(module.named_buffers()))
    if row.backward:
        place.backward(outputs, grad_layout)
        place.keep_gradients("input", inputs)
        place.keep_gradients("", dict(module.named_parameters()))
    place.keep("the untouched input", inputs, exact=True)


def _restore(row: Row, place: Place) -> None:
    """Takes a state through a file to a second module, and through the host to a third."""
    source, from_file, from_host = (_module(row, place) for _ in range(3))
    file = io.BytesIO()
    with place.reading():
        torch.save(source.state_dict(), file)
    file.seek(0)
    loaded = torch.load(file, weights_only=True)
    place.keep("the loaded", loaded, exact=True)
    from_file.load_state_dict(loaded)
    from_host.load_state_dict({key: place.read(value) for key, value in loaded.items()})
    place.keep("restored from a file,", from_file.state_dict(), exact=True)
    place.keep("restored from the host,", from_host.state_dict(), exact=True)
    inputs, keywords = _operands(row, place, "dense")
    with torch.no_grad():
        place.keep("output", row.call(from_file.eval(), *inputs, **keywords), row.exact)
