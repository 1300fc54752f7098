"""Checks that a plant's witness is right on a sound sim, and goes wrong with the plant."""

from __future__ import annotations

import multiprocessing
import signal
import sys
import warnings
from typing import Any

import torch

from reported import hooks
from reported import plant as planting
from reported.plant import Plant, PlantedError

_AGREES, _DIFFERS, _RAISES_SOMETHING_ELSE = 0, 10, 11
_SECONDS = 300


def _outcome(plant: Plant, device: str) -> Any:
    generator = torch.Generator().manual_seed(0)

    def make(*shape: int, dtype: torch.dtype = torch.float32) -> torch.Tensor:
        return torch.randn(shape, generator=generator).to(dtype).to(device)

    torch.manual_seed(0)
    try:
        return torch.as_tensor(plant.witness(make)).detach().cpu()
    except Exception as error:
        return error


def _compare(plant: Plant, planted: bool) -> None:
    signal.alarm(_SECONDS)
    warnings.simplefilter("ignore")
    planting.witnessing = True
    expected = _outcome(plant, "cpu")
    hooks.install([plant] if planted else [])
    actual = _outcome(plant, "sim")
    if isinstance(actual, PlantedError):
        sys.exit(_DIFFERS)
    if isinstance(actual, Exception):
        sys.exit(_AGREES if type(actual) is type(expected) else _RAISES_SOMETHING_ELSE)
    if isinstance(expected, Exception) or actual.shape != expected.shape:
        sys.exit(_DIFFERS)
    close = torch.allclose(actual.float(), expected.float(), rtol=0.02, atol=0.02)
    sys.exit(_AGREES if close else _DIFFERS)


def _verdict(plant: Plant, planted: bool) -> int | None:
    process = multiprocessing.get_context("fork").Process(target=_compare, args=(plant, planted))
    process.start()
    process.join()
    return process.exitcode


def flaw(plant: Plant) -> str | None:
    """What is wrong with the witness, if anything."""
    if plant.on == "graph":
        import torch._dynamo.backends.common  # noqa: F401  (once, and not in each child)
    if _verdict(plant, planted=False) != _AGREES:
        return "its witness goes wrong on a sound sim"
    verdict = _verdict(plant, planted=True)
    if verdict == _AGREES:
        return "its witness is right with the plant"
    return None if verdict in (_DIFFERS, -signal.SIGABRT) else "the plant itself fails"
