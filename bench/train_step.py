"""One training step of a pretrained model, for `devgauge record`: see docs/tracing.md.

    devgauge record -o resnet18.trace bench/train_step.py resnet18

It needs transformers or timm, and downloads the weights.
"""

import argparse
import importlib

import torch


def distilgpt2() -> None:
    transformers = importlib.import_module("transformers")
    model = transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2").train()
    optimiser = torch.optim.AdamW(model.parameters(), lr=1e-4)
    tokens = torch.randint(model.config.vocab_size, (2, 16))
    model(tokens, labels=tokens).loss.backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimiser.step()


def resnet18() -> None:
    timm = importlib.import_module("timm")
    model = timm.create_model("resnet18.a1_in1k", pretrained=True).train()
    optimiser = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9, weight_decay=1e-4)
    images, labels = torch.randn(2, 3, 224, 224), torch.randint(1000, (2,))
    torch.autograd.backward(torch.nn.functional.cross_entropy(model(images), labels))
    optimiser.step()


if __name__ == "__main__":
    steps = {step.__name__: step for step in (distilgpt2, resnet18)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=steps)
    torch.manual_seed(0)
    steps[parser.parse_args().model]()
