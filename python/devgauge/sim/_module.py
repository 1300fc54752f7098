"""torch.sim: the device module, with the names that torch and its tests look for."""

from __future__ import annotations

import contextlib
import dataclasses
import secrets
from collections.abc import Iterator
from typing import Any

import torch

from devgauge import _resources
from devgauge.sim import _settings
from devgauge.sim._native import RandomState, library

# torch.accelerator's own, as far as this torch has them.
_SHARED = {
    "empty_cache",
    "max_memory_allocated",
    "max_memory_reserved",
    "memory_allocated",
    "memory_reserved",
    "memory_stats",
    "reset_accumulated_memory_stats",
    "reset_peak_memory_stats",
    "set_stream",
}
globals().update({name: each for name, each in vars(torch.accelerator).items() if name in _SHARED})

NAME = _settings.backend_name()
_MAX_DEVICES = 8
_Device = torch.device | str | int | None

# Both default to the current accelerator, which a registered PrivateUse1 backend always is.
Stream = torch.Stream
Event = torch.Event


def _index(device: _Device) -> int:
    if isinstance(device, str):
        device = torch.device(device)
    if isinstance(device, torch.device):
        if device.type != NAME:
            raise ValueError(f"Expected a {NAME} device, but got: {device}")
        device = device.index
    if device is None or device < 0:
        return current_device()
    if device >= device_count():
        raise RuntimeError(
            f"invalid device ordinal {device}: SIM_VISIBLE_DEVICES shows {device_count()} device(s)"
        )
    return device


def device_count() -> int:
    return int(library.sim_device_count())


def is_available() -> bool:
    return device_count() > 0


def init() -> None:
    """Nothing to do: each device opens when it is first used."""


_lazy_init = init


def is_initialized() -> bool:
    return True


def _is_in_bad_fork() -> bool:
    return False


def current_device() -> int:
    return torch.accelerator.current_device_index()


def set_device(device: _Device) -> None:
    torch.accelerator.set_device_index(_index(device))


class device(torch.accelerator.device_index):
    """A context in which another device is current."""

    def __init__(self, device: _Device) -> None:
        super().__init__(_index(device))


def synchronize(device: _Device = None) -> None:
    torch.accelerator.synchronize(_index(device))


def current_stream(device: _Device = None) -> torch.Stream:
    return torch.accelerator.current_stream(_index(device))


def default_stream(device: _Device = None) -> torch.Stream:
    current = current_stream(device)
    return torch.Stream(
        stream_id=0, device_index=current.device_index, device_type=current.device_type
    )


@contextlib.contextmanager
def stream(stream: torch.Stream | None) -> Iterator[None]:
    with contextlib.nullcontext() if stream is None else stream:
        yield


@dataclasses.dataclass(frozen=True)
class _Properties:
    name: str
    total_memory: int
    multi_processor_count: int = 1  # Inductor asks every device but the CPU


def mem_get_info(device: _Device = None) -> tuple[int, int]:
    _index(device)
    memory = _resources.memory()
    return memory.free, memory.total


def get_device_name(device: _Device = None) -> str:
    return "Simulated device"


def get_device_properties(device: _Device = None) -> Any:
    return _Properties(get_device_name(device), mem_get_info(device)[1])


def get_amp_supported_dtype() -> list[torch.dtype]:
    return [torch.float16, torch.bfloat16]


def is_bf16_supported(including_emulation: bool = True) -> bool:
    return True


def _random_state(device: _Device) -> Any:
    state = RandomState()
    library.sim_get_random_state(_index(device), state)
    return state


def initial_seed() -> int:
    return int(_random_state(None)[0])


def manual_seed(seed: int) -> None:
    library.sim_set_random_state(current_device(), RandomState(int(seed), 0))


def manual_seed_all(seed: int) -> None:
    for index in range(_MAX_DEVICES):
        library.sim_set_random_state(index, RandomState(int(seed), 0))


def seed() -> None:
    manual_seed(secrets.randbits(53))


def seed_all() -> None:
    manual_seed_all(secrets.randbits(53))


def get_rng_state(device: _Device = None) -> torch.Tensor:
    return torch.tensor(list(bytes(_random_state(device))), dtype=torch.uint8, device="cpu")


def set_rng_state(new_state: torch.Tensor, device: _Device = None) -> None:
    if new_state.dtype != torch.uint8 or new_state.shape != (len(bytes(RandomState())),):
        raise RuntimeError("RNG state must be a torch.ByteTensor that get_rng_state returned")
    state = RandomState.from_buffer_copy(bytes(new_state.tolist()))
    library.sim_set_random_state(_index(device), state)


def get_rng_state_all() -> list[torch.Tensor]:
    return [get_rng_state(index) for index in range(device_count())]


def set_rng_state_all(new_states: list[torch.Tensor]) -> None:
    for index, state in enumerate(new_states):
        set_rng_state(state, index)


def __getattr__(name: str) -> Any:
    """Inductor asks a PrivateUse1 backend's module for these when it first compiles."""
    if name in ("Scheduling", "PythonWrapperCodegen", "CppWrapperCodegen", "WrapperFxCodegen"):
        from devgauge.sim import _inductor

        return _inductor.part(name)
    raise AttributeError(f"module 'torch.{NAME}' has no attribute {name!r}")


def fallback_count() -> int:
    """How many calls a planted `fallback` has sent to the CPU."""
    return int(library.sim_fallback_count())
