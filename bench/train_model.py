"""A training script that knows nothing of devgauge, for bench/compare.py.

It prints a digest of its losses, its weights and its next random numbers, and its steps' wall and
CPU seconds and memory.
distilgpt2 needs transformers and resnet18 needs timm; both download their weights.
"""

import argparse
import hashlib
import importlib
import json
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import nn

Training = tuple[nn.Module, torch.optim.Optimizer, Callable[[int], Any]]
TEXT = (Path(__file__).parent.parent / "LICENSE").read_text()


def distilgpt2(device: str, pretrained: bool) -> Training:
    os.environ["USE_HUB_KERNELS"] = "0"
    transformers = importlib.import_module("transformers")
    if pretrained:
        name = "distilbert/distilgpt2"
        model = transformers.AutoModelForCausalLM.from_pretrained(name)
        words = transformers.AutoTokenizer.from_pretrained(name)(TEXT).input_ids
    else:
        model = transformers.GPT2LMHeadModel(transformers.GPT2Config(n_layer=6))
        words = list(TEXT.encode())
    batches = torch.tensor(words[: len(words) // 12 * 12]).view(-1, 1, 12)
    model.to(device)

    def loss_of(step: int) -> Any:
        tokens = batches[step % len(batches)].to(device)
        return model(tokens, labels=tokens).loss

    return model, torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True), loss_of


def resnet18(device: str, pretrained: bool) -> Training:
    timm = importlib.import_module("timm")
    model = timm.create_model("resnet18.a1_in1k", pretrained=pretrained).to(device)

    def loss_of(step: int) -> Any:
        images, labels = torch.randn(4, 3, 32, 32), torch.randint(1000, (4,))
        return nn.functional.cross_entropy(model(images.to(device)), labels.to(device))

    optimiser = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9, weight_decay=1e-4)
    return model, optimiser, loss_of


def perceptron(device: str, pretrained: bool) -> Training:
    model = nn.Sequential(nn.Linear(8, 16), nn.ELU(), nn.Linear(16, 1)).to(device)

    def loss_of(step: int) -> Any:
        features = torch.randn(32, 8).to(device)
        return nn.functional.mse_loss(model(features), features.sum(1, keepdim=True).sin())

    return model, torch.optim.SGD(model.parameters(), lr=0.1), loss_of


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def main() -> None:
    models = {each.__name__: each for each in (distilgpt2, resnet18, perceptron)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=models)
    parser.add_argument("device")
    parser.add_argument("--import", dest="module", help="the device's package")
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--autocast", choices=("bfloat16", "float16"))
    parser.add_argument("--compile", metavar="BACKEND")
    parser.add_argument("--random-weights", action="store_true")
    options = parser.parse_args()
    module = options.module and importlib.import_module(options.module)

    torch.manual_seed(0)
    model, optimiser, loss_of = models[options.model](options.device, not options.random_weights)
    if options.compile:
        model.forward = torch.compile(model.forward, backend=options.compile)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, 100)
    scaler = torch.amp.GradScaler(options.device, enabled=options.autocast == "float16")
    dtype = getattr(torch, options.autocast or "bfloat16")
    losses, memory, began = [], [], (time.perf_counter(), time.process_time())
    model.train()
    for step in range(options.steps):
        with torch.autocast(options.device, dtype, enabled=bool(options.autocast)):
            loss = loss_of(step)
        torch.autograd.backward(scaler.scale(loss))
        scaler.step(optimiser)
        scaler.update()
        optimiser.zero_grad()
        schedule.step()
        getattr(module, "sync", lambda: None)()
        losses.append(loss.item())
        memory.append(round(resident_megabytes()))
    seconds = time.perf_counter() - began[0], time.process_time() - began[1]
    weights = [each.detach().cpu().double().sum().item() for each in model.parameters()]
    draws = torch.rand(4).tolist(), torch.rand(4, device=options.device).tolist()
    digest = hashlib.sha256(repr((losses, weights, draws)).encode()).hexdigest()[:16]
    print(json.dumps({"digest": digest, "losses": losses, "seconds": seconds, "memory": memory}))


if __name__ == "__main__":
    main()
