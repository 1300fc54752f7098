"""Kernels for sim that go wrong only over time, or only seem to. Every leak has a cap."""

import itertools
import mmap
import resource
import time

import torch

import devgauge.sim  # noqa: F401

resource.setrlimit(resource.RLIMIT_DATA, (4 << 30, 4 << 30))
LIBRARY = torch.library.Library("aten", "IMPL")
kept, plans, recent, garbage, scratch = [], {}, {}, [], []
calls = itertools.count()


def after(name):
    """The function gets the sound kernel's result and its first operand, and gives a result."""
    sound = torch.library.get_kernel(f"aten::{name}", "PrivateUse1")

    def register(change):
        def kernel(keys, x, *others, **keywords):
            return change(sound.call_boxed(keys, x, *others, **keywords), x)

        LIBRARY.impl(name, kernel, "PrivateUse1", with_keyset=True, allow_override=True)

    return register


def untouched(megabytes):
    return mmap.mmap(-1, megabytes << 20, flags=mmap.MAP_PRIVATE)


@after("sin")
def leaks_on_the_host(result, x):
    kept.extend([untouched(1)] if len(kept) < 300 else [])
    return result


@after("cos")
def caches_every_shape(result, x):
    if len(plans) < 400 and x.shape not in plans:
        plans[x.shape] = untouched(4)
    return result


@after("tan")
def caches_recent_shapes(result, x):
    recent[x.shape] = result.clone(), untouched(1)
    if len(recent) > 100:
        del recent[next(iter(recent))]
    return result


@after("exp")
def caches_until_emptied(result, x):
    garbage.append(untouched(1))
    return result


torch.sim.empty_cache = garbage.clear


@after("cumsum")
def varies_in_the_last_bit(result, x):
    return result.nextafter(result * 2) if next(calls) % 2 else result


@after("cosh")
def is_wrong_when_deterministic(result, x):
    return result + torch.are_deterministic_algorithms_enabled()


@after("tanh")
def refuses_to_be_deterministic(result, x):
    if torch.are_deterministic_algorithms_enabled():
        raise RuntimeError("tanh does not have a deterministic implementation")
    return result


@after("erf")
def shares_its_scratch(result, x):
    scratch[:] = [result]
    time.sleep(0.01)
    return scratch[0].clone()
