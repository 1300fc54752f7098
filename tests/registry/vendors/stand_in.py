"""What the vendors' stand-ins share: sim under their name, on a machine with exclusive cards.

CARDS lists the machine's cards. Each process that opens one adds a line to $MACHINE/opened.
"""

import fcntl
import os
from pathlib import Path

import torch

MACHINE = Path(os.environ["MACHINE"])
CARDS = os.environ["CARDS"].split(",")
_held = []


def register(name, collectives, cards_to_try, count):
    """Gives the device module. A process takes the first free one of `cards_to_try()`."""
    os.environ.update(SIM_NAME=name, SIM_VISIBLE_DEVICES="0")
    from devgauge.sim import _collectives, _module

    def acquire():
        if not (_held or any(map(_take, cards_to_try()))):
            raise RuntimeError("Device acquire failed")

    _module._lazy_init, _module.device_count = acquire, count
    if collectives != f"{name}ccl":
        backends = torch.distributed.Backend
        backends.register_backend(collectives, _collectives._create, devices=[name, "cpu"])
    return _module


def register_listed(name, collectives, variable):
    """For a vendor whose variable hides the cards that it does not list, as CUDA's does."""

    def listed():
        cards = os.environ.get(variable, ",".join(CARDS)).split(",")
        return [card for card in cards if card in CARDS]

    return register(name, collectives, lambda: listed()[:1], lambda: len(listed()))


def _take(card):
    if card not in CARDS:
        return False
    lock = os.open(MACHINE / card, os.O_CREAT | os.O_RDWR)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    _held.append(lock)
    with (MACHINE / "opened").open("a") as log:
        print(card, file=log)
    return True


def lacks_erfinv(error, falls_back=False):
    @torch.library.impl("aten::erfinv", "PrivateUse1")
    def erfinv(x):
        if falls_back:
            return x.cpu().erfinv().to(x.device)
        raise error


def rounds_dot_while(switched_on):
    @torch.library.impl("aten::dot", "PrivateUse1")
    def dot(x, y):
        if switched_on():
            x, y = x.half().to(x.dtype), y.half().to(y.dtype)
        return (x * y).sum()
