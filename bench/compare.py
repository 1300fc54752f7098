"""Measures `devgauge compare` on real models: see docs/compare.md. Exits 1 if a goal is missed.

python bench/compare.py faults
SIM_DIFFERENT=1 python bench/compare.py alarms cost --device sim
python bench/compare.py elu --device pjrt_cpu
"""

import argparse
import json
import linecache
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from level_time import cpu_seconds

SCRIPT = str(Path(__file__).with_name("train_model.py"))
DEVGAUGE = [sys.executable, "-m", "devgauge"]
#: A profile's device type and package, where they are not its name and none.
DEVICES = {"sim": ["sim", "--import", "devgauge.sim"], "pjrt_cpu": ["xla", "--import", "torch_xla"]}
FIRST_WRONG = re.compile(
    r"^first wrong op: (\S+), in step (\d+), (.*), at (.*):(\d+)$", re.MULTILINE
)
MOST_COST, MOST_GROWTH = 2, 1.05


@dataclass
class Finding:
    op: str
    step: int
    where: str
    code: str  # part of the source line


#: Each fires only on certain values: an input past 88.7, a token that occurs twice in a batch, or
#: a step size that is near an earlier one. Hooks on the CPU show which module first gets past 88.7.
FAULTS = [
    (
        "distilgpt2",
        "exp_overflow:tanh",
        Finding("tanh", 1, "module transformer.h.1.mlp.act", "torch.tanh("),
    ),
    (
        "distilgpt2",
        "duplicate_indices:embedding_dense_backward",
        Finding(
            "embedding_dense_backward", 1, "the gradient of module transformer.wte", "self.wte("
        ),
    ),
    (
        "resnet18",
        "exp_overflow@input:native_batch_norm",
        Finding("native_batch_norm", 1, "module layer2.0.bn1", "self.bn1("),
    ),
    (
        "resnet18",
        "stale_scalar=2:add_",
        Finding("_foreach_add", 2, "the optimiser SGD", "scaler.step("),
    ),
]
ELU = Finding("elu_backward", 1, "the gradient of module 1 (ELU)", "model(features)")


@dataclass
class Run:
    code: int
    printed: dict[str, Any]  # by the program
    news: str
    records: list[dict[str, Any]]
    cpu_seconds: float

    def ops(self, status: str) -> list[str]:
        return sorted({each["op"] for each in self.records if each["status"] == status})


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options

    def train(self, model: str, words: str, compare: str | None = None, faults: str = "") -> Run:
        """Under `devgauge compare` with those options, unless they are None."""
        device = self.options.device
        program = [SCRIPT, model, *DEVICES.get(device, [device]), *words.split()]
        program += ["--random-weights"] * self.options.random_weights
        with tempfile.TemporaryDirectory() as out:
            tool = [
                *DEVGAUGE,
                "compare",
                "--device",
                device,
                "--out",
                out,
                *(compare or "").split(),
            ]
            began = cpu_seconds()
            done = subprocess.run(
                [*([sys.executable] if compare is None else tool), *program],
                env={**os.environ, "SIM_FAULTS": faults},
                capture_output=True,
                text=True,
                check=False,
            )
            if not done.stdout:
                raise SystemExit(done.stderr)
            lines = [] if compare is None else Path(out, "results.jsonl").read_text().splitlines()
        printed = json.loads(done.stdout.splitlines()[-1])
        records = list(map(json.loads, lines))
        return Run(done.returncode, printed, done.stderr, records, cpu_seconds() - began)

    @staticmethod
    def names(run: Run, label: str, wanted: Finding) -> bool:
        found = FIRST_WRONG.search(run.news)
        print(f"{label}: {found[0] if found else 'nothing was found'}", flush=True)
        return bool(
            found
            and (found[1], int(found[2])) == (wanted.op, wanted.step)
            and f"{found[3]} ".startswith(f"{wanted.where} ")
            and wanted.code in linecache.getline(found[4], int(found[5]))
        )

    def faults(self, model: str) -> bool:
        """Each is named by op, step, module and line."""
        named = []
        for fault, wanted in (each[1:] for each in FAULTS if each[0] == model):
            run = self.train(model, f"--steps {wanted.step}", "--no-repro", fault)
            named.append(self.names(run, f"{model}, {fault}", wanted))
            print(f"  ops that fail: {run.ops('fail')}")
        return all(named)

    def elu(self) -> bool:
        """torch_xla's wrong gradient is named, and with it on the CPU nothing else is."""
        named = self.names(self.train("perceptron", "--steps 2", ""), "perceptron", ELU)
        confirmed = self.train("perceptron", "--steps 2", "--on-cpu elu_backward")
        print(f"with --on-cpu elu_backward: exit {confirmed.code}")
        return named and confirmed.code == 0

    def alarms(self, model: str) -> bool:
        """Every call of every step is judged, none is accused, and the program's results stay."""
        sound = True
        for precision in self.options.precisions:
            words = f"--steps {self.options.steps or 20}"
            words += "" if precision == "float32" else f" --autocast {precision}"
            plain, run = self.train(model, words), self.train(model, words, "--no-repro")
            same = plain.printed["digest"] == run.printed["digest"]
            skipped = run.ops("skip")
            print(
                f"{model}, {precision}: exit {run.code}; {sum(r['checks'] for r in run.records)} "
                f"calls of {len(run.records)} signatures; not judged: {skipped}; "
                f"{'the same' if same else 'OTHER'} results; {self.costs(plain, run)}",
                run.news if run.code else "",
                flush=True,
            )
            if not same and self.train(model, words).printed["digest"] != plain.printed["digest"]:
                print("  the program's results also differ from one plain run to the next")
                same = True
            sound &= run.code == 0 and same
        return sound

    @staticmethod
    def costs(plain: Run, run: Run) -> str:
        memory = run.printed["memory"]
        pairs = zip(plain.printed["seconds"], run.printed["seconds"], strict=True)
        wall, cpu = (
            f"{alone:.1f} -> {watched:.1f} ({watched / alone:.2f}x)" for alone, watched in pairs
        )
        return (
            f"steps, wall s {wall}, CPU s {cpu}; whole process "
            f"{plain.cpu_seconds:.0f} -> {run.cpu_seconds:.0f} CPU s "
            f"({run.cpu_seconds / plain.cpu_seconds:.2f}x); "
            f"{max(memory[: len(memory) // 2 or 1])} MB in the first half, "
            f"{max(memory[len(memory) // 2 :])} MB in the second"
        )

    def cost(self, model: str) -> bool:
        """Each signature once, in 100 steps."""
        words = f"--steps {self.options.steps or 100}"
        plain, run = self.train(model, words), self.train(model, words, "--per-signature 1")
        print(f"{model}, each signature once: {self.costs(plain, run)}", flush=True)
        memory, half = run.printed["memory"], len(run.printed["memory"]) // 2
        flat = max(memory[half:]) <= MOST_GROWTH * max(memory[:half])
        return run.code == 0 and flat and run.cpu_seconds <= MOST_COST * plain.cpu_seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=("faults", "alarms", "cost", "elu"))
    parser.add_argument("--device", default="sim")
    parser.add_argument("--models", nargs="+", default=["distilgpt2", "resnet18"])
    parser.add_argument("--precisions", nargs="+", default=["float32", "bfloat16"])
    parser.add_argument("--steps", type=int)
    parser.add_argument("--random-weights", action="store_true", help="download nothing")
    options = parser.parse_args()
    bench = Bench(options)
    met = [bench.elu()] if "elu" in options.parts else []
    for part in (part for part in options.parts if part != "elu"):
        met += [getattr(bench, part)(model) for model in options.models]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
