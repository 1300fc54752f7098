"""Which reports are held out. The list itself is the seed, so there was no seed to choose."""

import random


def draw(urls: list[str]) -> set[int]:
    """The numbers, from 1, of a random third of the reports, given in order of collection."""
    return set(random.Random("\n".join(urls)).sample(range(1, len(urls) + 1), round(len(urls) / 3)))
