"""Which dtypes, sizes, reductions, layouts and groups each call is tried with."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from devgauge._ranks.rank import Parallel, Rank
from devgauge._suite.case import FLOATS, Case
from devgauge.suites.distributed import calls, functional
from devgauge.suites.distributed.case import parallel_case
from devgauge.suites.distributed.exchange import Exchange, Scenario

_STRIDED = ("transposed", "sliced", "scattered")
_INTEGERS = ("uint8", "int8", "int32", "int64")


@dataclass(frozen=True)
class _Row:
    call: Callable[[Exchange], None]
    # Any of: data (each dtype, size and layout), reduces, complex, async, uneven, pairs (it needs
    # two ranks) and smoke.
    traits: str = ""
    needs: tuple[str, ...] = ()


_ROWS = (
    _Row(calls.all_reduce, "data reduces complex async smoke"),
    _Row(calls.all_reduce_coalesced, "reduces async"),
    _Row(calls.all_reduce_many_in_flight),
    _Row(calls.all_reduce_future),
    _Row(calls.reduce, "data reduces async", ("rooted_collectives",)),
    _Row(calls.broadcast, "data complex async smoke"),
    _Row(calls.all_gather, "data complex async uneven smoke"),
    _Row(calls.all_gather_into_tensor, "data async"),
    _Row(calls.gather, "data async", ("rooted_collectives",)),
    _Row(calls.scatter, "data async", ("rooted_collectives",)),
    _Row(calls.reduce_scatter, "data reduces async uneven", ("reduce_scatter",)),
    _Row(calls.reduce_scatter_tensor, "data reduces async smoke", ("reduce_scatter",)),
    _Row(calls.all_to_all, "data async uneven", ("all_to_all",)),
    _Row(calls.all_to_all_single, "data async uneven", ("all_to_all",)),
    _Row(calls.barrier, "async"),
    _Row(calls.send_recv, "data complex pairs smoke", ("send_recv",)),
    _Row(calls.isend_irecv, "data pairs", ("send_recv",)),
    _Row(calls.batch_isend_irecv, "data pairs", ("send_recv",)),
    _Row(calls.recv_from_any_source, "pairs", ("send_recv", "message_matching")),
    _Row(calls.tagged_messages, "pairs", ("send_recv", "message_matching")),
    _Row(calls.all_gather_object),
    _Row(calls.broadcast_object_list),
    _Row(calls.gather_object, needs=("rooted_collectives",)),
    _Row(calls.scatter_object_list, needs=("rooted_collectives",)),
    _Row(calls.send_object_list, "pairs", ("send_recv",)),
    _Row(functional.functional_all_reduce, "data reduces"),
    _Row(functional.functional_all_reduce_coalesced),
    _Row(functional.functional_broadcast, "data"),
    _Row(functional.functional_all_gather, "data"),
    _Row(functional.functional_all_gather_coalesced),
    _Row(functional.functional_reduce_scatter, "data reduces", ("reduce_scatter",)),
    _Row(functional.functional_all_to_all, "data", ("all_to_all",)),
)
_OP_NEEDS = {"avg": "reduce_avg", **dict.fromkeys(("band", "bor", "bxor"), "reduce_bitwise")}


def _variants(traits: list[str], ranks: int | None) -> Iterator[tuple[str, dict[str, str]]]:
    """Dtypes, each with what differs from the plain scenario."""
    yield "float32", {}
    if "pairs" not in traits or ranks == 3:
        yield "float32", {"group": "subgroup"}
    if "async" in traits:
        yield "float32", {"mode": "async"}
    if "complex" in traits:
        yield "complex64", {}
    if "uneven" in traits:
        yield from ((dtype, {"size": "uneven"}) for dtype in ("float32", "uint8"))
    if "reduces" in traits:
        for op in ("product", "min", "max"):
            yield from ((dtype, {"op": op}) for dtype in ("float32", "bfloat16", "int8", "int64"))
        yield from ((dtype, {"op": "avg"}) for dtype in FLOATS)
        for op in ("band", "bor", "bxor"):
            yield from ((dtype, {"op": op}) for dtype in ("uint8", "int64"))
    if "data" in traits:
        dtypes = (*FLOATS[1:], *_INTEGERS, *(() if "reduces" in traits else ("bool",)))
        yield from ((dtype, {}) for dtype in dtypes)
        for dtype in ("float32", "uint8"):
            yield from ((dtype, {"size": size}) for size in ("empty", "one", "large"))
            yield dtype, {"layout": "offset"}
        yield from (("float32", {"layout": layout}) for layout in _STRIDED)
        if "async" in traits:
            yield "bfloat16", {"size": "large", "mode": "async"}


def _trial(call: Callable[[Exchange], None], scenario: Scenario, place: Rank) -> None:
    exchange = Exchange(place, scenario)
    if place.rank in exchange.members:
        call(exchange)
        exchange.finish()


def cases(ranks: int | None) -> Iterator[Case]:
    for row in _ROWS:
        traits = row.traits.split()
        if "pairs" in traits and ranks is None:
            continue
        for dtype, changes in _variants(traits, ranks):
            scenario, needs = Scenario(**changes), row.needs
            if scenario.op in _OP_NEEDS:
                needs += (_OP_NEEDS[scenario.op],)
            if scenario.size == "uneven" and row.call is not calls.all_to_all_single:
                needs += ("uneven_collectives",)
            strided = scenario.layout in _STRIDED
            if scenario.layout != "dense":
                needs += ("strides",)
            yield parallel_case(
                row.call.__name__,
                dtype,
                ",".join(f"{name}={value}" for name, value in changes.items()),
                Parallel(partial(_trial, row.call, scenario), ranks, may_refuse=strided),
                needs,
                smoke="smoke" in traits and dtype == "float32" and not changes,
            )
