"""Test files for the pytest plugin to run."""

import sys

PYTEST = (sys.executable, "-m", "pytest", "-p", "no:cacheprovider")
HEADER = """
import os, pathlib, time, torch
def use(device, op="abs"):
    getattr(torch.ones(4, device=device), op)().cpu()
    with open("pids", "a") as pids:
        print(os.getpid(), file=pids)
"""
FAULTS = {"SIM_FAULTS": "segfault:sin,hang:cos,poison:tan"}


def written(**bodies):
    return HEADER + "".join(f"def test_{name}(device): {body}\n" for name, body in bodies.items())
