"""For each kind of fault: the ops that it fits, and how to make a call meet its trigger."""

from __future__ import annotations

import dataclasses
import math
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import torch

from witness import alter
from witness.corpus import Call
from witness.observe import Experiment, Sample, calling, place, read, refusing

Trigger = Callable[[Call], Iterable[Experiment]]
Alteration = Callable[[Call], Iterable[Call]]

FLOATS = ("float32", "float64", "float16", "bfloat16")
ANY = (*FLOATS, "int64", "int32", "uint8", "bool", "complex64")
PRODUCTS = "mm bmm addmm baddbmm addbmm mv addmv dot vdot"
COPIES = "copy upload download"
DECOMPOSITIONS = re.compile(
    r"cholesky|geqrf|linalg_(lu|ldl|qr|svd|eig|inv|pinv|.*det|solve_ex|lstsq)"
)


def unchanged(call: Call) -> Iterator[Call]:
    yield call


def each(*changes: Callable[[torch.Tensor], torch.Tensor]) -> Alteration:
    """Each change to each tensor argument in turn, and then to all at once."""

    def alteration(call: Call) -> Iterator[Call]:
        names = call.tensor_names()
        for change in changes:
            yield from (call.mapped(change, name) for name in names)
            if len(names) > 1:
                yield call.mapped(change)

    return alteration


def destinations(*changes: Callable[[torch.Tensor], torch.Tensor]) -> Alteration:
    return lambda call: (
        form.mapped(change, *form.written_names())
        for form in alter.writing_forms(call)
        for change in changes
    )


def length(size: int) -> Alteration:
    return lambda call: alter.with_length(call, lambda others: size)


def total(size: int) -> Alteration:
    return lambda call: alter.with_length(call, lambda others: size // others + 3)


def by(*alterations: Alteration, watch: Callable[[Call], Experiment] = calling) -> Trigger:
    """Applies the alterations one after another, and watches each call that results."""

    def altered(call: Call, remaining: tuple[Alteration, ...]) -> Iterator[Call]:
        if not remaining:
            yield call
            return
        for result in remaining[0](call):
            yield from altered(result, remaining[1:])

    return lambda call: map(watch, altered(call, alterations))


def after(alteration: Alteration) -> Trigger:
    """The call, and then an altered one."""
    return lambda call: (calling(call, later) for later in alteration(call))


def options(change: Callable[[str, Any], Any]) -> Alteration:
    """Each argument in turn for which `change` gives a new value."""
    return lambda call: (
        call.having(**{name: new})
        for name, value in call.arguments.items()
        if (new := change(name, value)) is not None
    )


def host_scalar(call: Call) -> Iterator[Call]:
    for name in call.tensor_names()[1:]:
        scalar = call.mapped(alter.first_element, name)
        yield dataclasses.replace(scalar, on_host=frozenset([name]))


def cast(*dtypes: torch.dtype) -> list[Callable[[torch.Tensor], torch.Tensor]]:
    return [lambda t, d=d: t.to(d) if t.is_floating_point() else t for d in dtypes]  # type: ignore[misc]


def indices(value: int) -> Callable[[torch.Tensor], torch.Tensor]:
    return lambda t: torch.full_like(t, value) if t.dtype == torch.int64 else t


def wide(bias: int) -> Alteration:
    return lambda call: [alter.in_dtype(call, torch.int64, bias)] * (torch.int64 in call.dtypes)


def accumulating(call: Call) -> Iterator[Call]:
    takes = any(argument.name == "accumulate" for argument in call.op._schema.arguments)
    yield call.mapped(indices(0)).having(**({"accumulate": True} if takes else {}))


def drawing(call: Call) -> Experiment:
    """Whether a second draw differs, whether a seed repeats the first, and its distribution."""

    def experiment(device: str) -> list[Any]:
        draws = []
        for reseed in (True, False, True):
            if reseed:
                torch.manual_seed(1)
            draws.append(read(call.op(**place(call, device)))[0])
        return [draws[0].equal(draws[1]), draws[0].equal(draws[2]), Sample(draws[0])]

    return experiment


def on_side_stream(call: Call) -> Experiment:
    def experiment(device: str) -> list[Any]:
        arguments = place(call, device)
        if device == "cpu":
            return read(call.op(**arguments))
        side, main = torch.Stream(device), torch.accelerator.current_stream()
        side.wait_stream(main)
        with side:
            results = call.op(**arguments)
        main.wait_stream(side)
        return read(results)

    return experiment


def freeing_inputs(call: Call) -> Experiment:
    return lambda device: read(call.op(**place(call, device)))


def without_blocking(call: Call) -> Experiment:
    def experiment(device: str) -> list[Any]:
        arguments = place(call.having(non_blocking=True), device)
        result = call.op(**arguments)
        if "src" in call.on_host:
            arguments["src"].zero_()
        torch.accelerator.synchronize()
        return read(result.clone())

    return experiment


def is_seeded(call: Call) -> bool:
    return torch.Tag.nondeterministic_seeded in call.op.tags


def computes(call: Call) -> bool:
    is_view = call.op.is_view or torch.Tag.inplace_view in call.op.tags
    return not is_seeded(call) and not is_view


def takes_any_value(call: Call) -> bool:
    """LAPACK leaves open what a NaN or an infinity does to a decomposition."""
    return computes(call) and not DECOMPOSITIONS.search(call.op.name())


def is_pointwise(call: Call) -> bool:
    return torch.Tag.pointwise in call.op.tags and computes(call)


@dataclasses.dataclass(frozen=True)
class Kind:
    name: str
    trigger: Trigger
    dtypes: tuple[str, ...] = ANY  # those that the fault can be restricted to
    needs_dtype: bool = False  # the trigger is one of those dtypes, restricted or not
    fits: Callable[[Call], bool] = computes
    ops: str = ""  # the only ops that it fits, where they are few
    operand: bool = False  # it can be aimed at one operand
    conditions: bool = False  # it can be made to need a second condition


def _layout(name: str, alteration: Alteration, **more: Any) -> Kind:
    return Kind(name, by(alteration), **{"operand": True, "conditions": True, **more})


def _value(name: str, *changes: Callable[[torch.Tensor], torch.Tensor], **more: Any) -> Kind:
    return Kind(name, by(each(*changes)), FLOATS, operand=True, **more)


def _only_in(dtypes: Iterable[str], name: str, *alterations: Alteration, **more: Any) -> Kind:
    return Kind(name, by(*alterations), tuple(dtypes), needs_dtype=True, **more)


def _random(name: str) -> Kind:
    return Kind(name, by(total(1 << 16), watch=drawing), FLOATS, fits=is_seeded)


_STRIDED = (alter.transposed, alter.sliced)
_MIXED = each(*cast(torch.float64, torch.float16, torch.int32))
_NEARBY = options(lambda name, v: v * (1 + 3e-5) if isinstance(v, float) else None)
_TOGGLED = options(lambda name, v: not v if isinstance(v, bool) else None)
_BAD_DIM = options(lambda name, v: ([17] if isinstance(v, list) else 17) if name == "dim" else None)
_LONGER = each(lambda t: torch.cat([t, t[..., :1]], -1) if t.dim() > 0 else t)

KINDS = [
    _layout("strided_out_lost", destinations(*_STRIDED), operand=False),
    _layout("strided_out_dense", destinations(*_STRIDED), operand=False),
    _layout("strided_input", each(*_STRIDED)),
    _layout("channels_last", each(alter.channels_last)),
    _layout("stride_zero", each(alter.expanded)),
    _layout("mixed_layout", each(alter.transposed)),
    _layout("offset_input", each(alter.offset)),
    _layout("offset_out", destinations(alter.offset), operand=False),
    _layout("unaligned", each(alter.offset)),
    _layout("high_rank", each(alter.six_dimensions), conditions=False),
    _layout("host_scalar", host_scalar, fits=is_pointwise, conditions=False),
    _layout("neg_ignored", each(alter.negated), conditions=False),
    _only_in(["complex64", "complex128"], "conj_ignored", each(alter.conjugated), operand=True),
    _only_in(["bool"], "bool_width", unchanged, operand=True),
    Kind("large_dim=32768", by(length(32771))),
    Kind("large_dim=65536", by(length(65539))),
    Kind("large_total", by(total(1 << 22))),
    Kind("vector_tail=512", by(length(515))),
    Kind("vector_tail=1024+rows", by(length(1027))),
    Kind("empty_skipped", by(length(0))),
    Kind("zero_dim_skipped", by(each(alter.first_element)), operand=True),
    _value("nan_dropped", alter.holding(math.nan), fits=takes_any_value),
    _value("nan_leaked", alter.holding(math.nan), alter.holding(math.inf), fits=takes_any_value),
    _value("inf_clamped", alter.holding(math.inf), alter.holding(-math.inf), fits=takes_any_value),
    _value("denormal_flushed", alter.denormal),
    _value("negative_zero_lost", alter.holding(-0.0), fits=is_pointwise),
    _value("exp_overflow", alter.holding(800)),
    _value("square_overflow", alter.huge),
    _only_in(
        ["int64", "int32", "int8"],
        "division_sign",
        each(lambda t: t.abs() + 2, lambda t: -t.abs() - 2),
        ops="div floor_divide remainder fmod",
    ),
    Kind(
        "duplicate_indices",
        by(accumulating),
        ops="index_add index_reduce index_put put scatter_add scatter_reduce"
        " embedding_dense_backward",
    ),
    Kind("unstable_sort=256", by(length(1027)), ops="sort"),
    _only_in(["float32"], "tf32", unchanged, ops=PRODUCTS + " convolution"),
    _only_in(["float64", "complex128"], "single_precision", unchanged),
    _only_in(
        ["float16", "bfloat16"],
        "half_accumulation",
        length(4099),
        lambda call: [call.mapped(alter.positive)],
        ops=PRODUCTS + " sum nansum mean cumsum linalg_vector_norm _softmax _log_softmax",
    ),
    Kind("float_detour", by(wide(2**24 + 1)), ("int64",)),
    Kind("double_detour", by(wide(2**53 + 1)), ("int64",)),
    Kind("ignored_argument", by(unchanged), operand=True),
    Kind("unchecked_index", by(each(indices(10_000)), watch=refusing), FLOATS),
    Kind("unchecked_dim", by(_BAD_DIM, watch=refusing), ()),
    Kind("unchecked_shape", by(_LONGER, watch=refusing), ()),
    Kind("unchecked_dtype", by(_MIXED, watch=refusing), ()),
    Kind("promotion_first", by(_MIXED), ()),
    Kind("promotion_zero_dim", by(each(alter.first_element), _MIXED), ()),
    Kind("result_dtype", by(_MIXED), ()),
    Kind("overrun", by(destinations(alter.offset))),
    _only_in(["uint8", "int8", "bool"], "word_write", destinations(alter.offset)),
    Kind("input_mutated", by(unchanged), operand=True, conditions=True),
    Kind("output_aliased", by(unchanged)),
    Kind("view_copied", by(unchanged), fits=lambda call: call.op.is_view),
    Kind("result_strides", by(each(alter.transposed, alter.channels_last))),
    Kind(
        "result_contiguous",
        by(each(alter.transposed), watch=lambda call: calling(call, layouts=True)),
        fits=is_pointwise,
    ),
    Kind("out_not_resized", by(destinations(lambda t: t.new_empty(0)))),
    Kind("stale_scalar=4", after(_NEARBY), ("float32", "float64")),
    Kind("stale_option", after(_TOGGLED)),
    Kind("stale_strides", after(each(*_STRIDED))),
    Kind("stale_dtype", after(lambda call: [alter.in_dtype(call, torch.float64)]), ()),
    _random("random_repeated"),
    _random("random_unseeded"),
    _random("random_biased"),
    _random("random_range"),
    Kind("late_copy", by(unchanged, watch=without_blocking), (), ops=COPIES),
    Kind("stream_race", by(unchanged, watch=on_side_stream), ()),
    Kind("freed_memory", by(unchanged, watch=freeing_inputs), ()),
    Kind("wrong_value+backward", by(unchanged), FLOATS),
]

#: Second conditions, and how to meet each.
CONDITIONS: dict[str, Alteration] = {
    "backward": unchanged,
    "odd": unchanged,
    "offset": each(alter.offset),
    "zero_dim": each(alter.first_element),
    "out": alter.writing_forms,
    "inplace": alter.writing_forms,
}
