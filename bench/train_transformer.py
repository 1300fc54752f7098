"""Trains a small transformer to continue a sequence, for `devgauge record`: see docs/tracing.md.

    devgauge record -o transformer.trace bench/train_transformer.py --steps 2
    python bench/train_transformer.py --device xla --synchronize torch_xla:sync

It prints each step's loss. The weights and the data are the same on every device.
"""

import argparse
import pkgutil
from collections.abc import Callable

import torch
from torch import Tensor, nn

VOCABULARY, LENGTH, WIDTH, BATCH = 50, 12, 32, 8


class Transformer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.tokens = nn.Embedding(VOCABULARY, WIDTH)
        self.places = nn.Embedding(LENGTH, WIDTH)
        layer = nn.TransformerEncoderLayer(
            WIDTH, 4, 2 * WIDTH, dropout=0, activation="gelu", batch_first=True
        )
        self.layers = nn.TransformerEncoder(layer, 2)
        self.head = nn.Linear(WIDTH, VOCABULARY)

    def forward(self, tokens: Tensor) -> Tensor:
        states = self.tokens(tokens) + self.places(torch.arange(LENGTH, device=tokens.device))
        mask = nn.Transformer.generate_square_subsequent_mask(LENGTH, tokens.device)
        logits: Tensor = self.head(self.layers(states, mask, is_causal=True))
        return logits


def train(device: str, steps: int, synchronize: Callable[[], object]) -> None:
    torch.manual_seed(0)
    model = Transformer().to(device)
    optimiser = torch.optim.AdamW(model.parameters(), lr=1e-2)
    for step in range(steps):
        starts = torch.randint(VOCABULARY, (BATCH, 1))
        text = ((starts + 3 * torch.arange(LENGTH + 1)) % VOCABULARY).to(device)
        optimiser.zero_grad()
        loss = nn.functional.cross_entropy(model(text[:, :-1]).flatten(0, 1), text[:, 1:].flatten())
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        synchronize()
        print(f"{step} {loss.item():.6f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument(
        "--synchronize",
        type=pkgutil.resolve_name,
        default=lambda: None,
        metavar="MODULE:CALLABLE",
        help="ends a step, on a device that collects a graph",
    )
    options = parser.parse_args()
    train(options.device, options.steps, options.synchronize)
