"""Writes a release's test data with that release's own build. What it has written is never edited.

    python tests/released/pin.py BUILD FOLDER

FOLDER starts with the inputs, acme.yaml and upstream_sample.py. Run it with the build's Python.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import released_ids
from released_runs import FAULTS, LATER_FAULTS, PROFILE, PYTEST, RULED, SELECTION

PROGRAM = """
import torch
from torch import nn

torch.manual_seed(0)
model = nn.Sequential(nn.Conv2d(2, 3, 3), nn.GELU("tanh"), nn.Dropout(), nn.Flatten())
images = torch.randn(2, 2, 4, 4).to(memory_format=torch.channels_last)
logits = model(images) + nn.Embedding(9, 12)(torch.tensor([7, 2]))
nn.functional.cross_entropy(logits, torch.tensor([1, 3])).backward()
torch.optim.SGD(model.parameters(), lr=0.1, foreach=True).step()
logits.detach()[:, 1:].masked_fill(torch.ones(11, dtype=torch.bool), -torch.inf).half()
torch.ones(2, dtype=torch.complex64) * (1 + 2j)
"""
SKIP_LIST = {
    "test_ones_npu_int8 (__main__.TestSumsPRIVATEUSE1)": ["overflows", [""]],
    "test_sized_size_3_npu (__main__.TestSumsPRIVATEUSE1)": ["", ["910A"]],
    "test_no_class": ["", [""]],
}


def call(program, *words, faults="", expect=0):
    env = {**os.environ, "SIM_FAULTS": faults}
    done = subprocess.run([program, *words], env=env, capture_output=True, text=True, check=False)
    assert expect in (None, done.returncode), done
    return done.stdout


def kill_at_the_hang(command):
    words = [*command, "--out", "killed"]
    env = {**os.environ, "SIM_FAULTS": "hang:sqrt"}
    with subprocess.Popen(words, env=env, stdout=subprocess.DEVNULL) as process:
        results = Path("killed/results.jsonl")
        while not (results.exists() and '"pass"' in results.read_text()):
            time.sleep(0.1)
        process.send_signal(signal.SIGKILL)
    shutil.rmtree("killed/.devgauge-state")  # megabytes that only this release would read


def write_runs(devgauge, python):
    run = (devgauge, "run", *PROFILE, *SELECTION, "--jobs", "1")
    call(*run, "--label", "commit=a", "--out", "run", faults=FAULTS, expect=1)
    call(*run, "--label", "commit=b", "--out", "later", faults=LATER_FAULTS, expect=1)
    for shard in (1, 2, 3):
        words = ("--label", "commit=a", "--shard", f"{shard}/3", "--out", f"shard{shard}")
        call(*run, *words, faults=FAULTS, expect=None)
    kill_at_the_hang(run)
    call(python, *PYTEST, "-pno:cacheprovider", "--devgauge-out=pytest")
    call(devgauge, "baseline", "run", "--out", "acme.baseline")
    call(devgauge, "baseline", "run", "--fold", "--out", "folded.baseline")


def write_trace(devgauge):
    Path("program.py").write_text(PROGRAM)
    call(devgauge, "record", "-o", "model.trace", "program.py")
    Path("program.py").unlink()
    words = ("--device", "sim", "--trace", "model.trace", "--jobs", "1", "--out", "replay")
    call(devgauge, "run", *words, faults="wrong_value:gelu_backward", expect=1)


def write_registries(devgauge):
    probe = ("probe", "--import", "devgauge.sim", "--op", "exp,abs", "--jobs", "1")
    draft = call(devgauge, *probe, faults="missing_dtype:exp:float16")
    Path("probed.yaml").write_text(draft)
    Path("list.json").write_text(json.dumps(SKIP_LIST))
    call(
        devgauge, "import", "--from", "npu", "list.json", "--device", "acme", "-o", "imported.yaml"
    )
    Path("list.json").unlink()
    ruled = call(devgauge, "list", *PROFILE, *RULED, "--why")
    ruled += call(devgauge, "list", *PROFILE, "--depth", "smoke", "--suite", "dynamo", "--why")
    Path("acme.plan").write_text(ruled)


def without_local_paths(text, build):
    places = {Path.cwd(): "/home/ci", build: "/opt/devgauge", Path(sys.prefix): "/opt/python"}
    places |= {build.parent.parent: "/src/devgauge", Path.home() / ".cache": "/var/cache"}
    for path, neutral in places.items():
        text = text.replace(str(path), neutral)
    return re.sub(r'hostname="[^"]*"', 'hostname="ci"', text)


def main(build, folder):
    devgauge = build / "bin/devgauge"
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        for name in ("acme.yaml", "upstream_sample.py"):
            shutil.copy(folder / name, name)
        write_runs(devgauge, build / "bin/devgauge-python")
        write_trace(devgauge)
        write_registries(devgauge)
        for path in Path().rglob("*"):
            if path.is_file() and path.suffix not in (".bin", ".pyc"):
                path.write_text(without_local_paths(path.read_text(), build))
        shutil.copytree(work, folder, dirs_exist_ok=True, ignore=lambda *_: ["__pycache__"])
    listing = (devgauge, *released_ids.LISTING)
    ids = {depth: call(*listing, depth).split() for depth in released_ids.DEPTHS}
    released_ids.write(folder / "ids.xz", ids)


if __name__ == "__main__":
    main(*(Path(word).resolve() for word in sys.argv[1:]))
