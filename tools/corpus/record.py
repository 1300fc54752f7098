"""Records the traces in suites/models, and writes their index, opinfo/corpus.tsv.

    pip install -r tools/corpus/requirements.txt
    build/release/bin/devgauge-python tools/corpus/record.py [NAME...]

With names, only those are recorded again. Nothing is downloaded. Build afterwards.
"""

import importlib.metadata
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path
from unittest import mock

import numpy
import torch
from models import MODELS
from torch.nn import functional

from devgauge._record import Recorder, trace_text

HERE = Path(__file__).resolve().parent
TRACES = HERE.parents[1] / "suites/models"
INDEX = HERE.parents[1] / "opinfo/corpus.tsv"


def check_versions():
    """Other versions make other calls, and so other ids."""
    for line in (HERE / "requirements.txt").read_text().splitlines():
        name, _, pinned = line.partition("==")
        if pinned and (found := importlib.metadata.version(name).partition("+")[0]) != pinned:
            sys.exit(f"record.py: needs {line}, and found {found}")


def device_dropout(input, p=0.5, training=True, inplace=False):
    """On a GPU or an out-of-tree device, torch calls this op. On the CPU it calls its pieces."""
    return torch.native_dropout(input, p, True)[0] if training and p else input


def in_float32(norm):
    """A device's autocast widens a norm's input. The CPU's leaves a mix that a GPU refuses."""

    def call(input, *args, **kwargs):
        return norm(input.float() if torch.is_autocast_enabled("cpu") else input, *args, **kwargs)

    return call


AS_ON_A_DEVICE = {
    "dropout": device_dropout,
    "layer_norm": in_float32(functional.layer_norm),
    "group_norm": in_float32(functional.group_norm),
}


class RepeatableRecorder(Recorder):
    """Memory that was never written would put its accidents in the recorded ranges."""

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        result = super().__torch_dispatch__(func, types, args, kwargs)
        return result.zero_() if "empty" in func.name() else result


def is_training(name):
    return name.endswith("_training")


def record(name):
    for seed in (random.seed, numpy.random.seed, torch.manual_seed):
        seed(0)
    torch.set_default_dtype(torch.float32 if is_training(name) else MODELS[name].dtype)
    step = MODELS[name].build()
    torch.set_default_dtype(torch.float32)
    recorder = RepeatableRecorder()
    with mock.patch.multiple(functional, **AS_ON_A_DEVICE), recorder.recording():
        step()
    (TRACES / f"{name}.trace").write_text(trace_text(list(recorder.calls.values())))
    print(f"{name}: {len(recorder.calls)} calls")


def index_lines(name):
    kind, dtype, _ = MODELS[name]
    mode = "training" if is_training(name) else "inference"
    yield "model", name, kind, str(dtype).removeprefix("torch."), mode
    command = [sys.executable, "-m", "devgauge", "list", "--device", "sim", "--trace"]
    ids = subprocess.check_output([*command, TRACES / f"{name}.trace"], text=True).split()
    for key, calls in sorted(Counter(tuple(each.split("/")[1:3]) for each in ids).items()):
        yield *key, str(calls)


def main(names):
    check_versions()
    if unknown := sorted(set(names) - set(MODELS)):
        sys.exit(f"record.py: no such model: {', '.join(unknown)}")
    for name in names or MODELS:
        record(name)
    INDEX.write_text(
        "".join("\t".join(line) + "\n" for each in MODELS for line in index_lines(each))
    )


if __name__ == "__main__":
    main(sys.argv[1:])
