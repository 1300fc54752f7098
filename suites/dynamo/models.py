"""Small whole models, compiled directly and after torch.export."""

from __future__ import annotations

import io
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from devgauge._suite.operands import indices, real
from devgauge.suites.dynamo.compiler import Stage
from devgauge.suites.dynamo.program import Programs

programs = Programs(products=True)


class _Residual(nn.Sequential):
    def forward(self, input: Tensor) -> Any:
        return input + super().forward(input)  # type: ignore[no-untyped-call]


class _Decoder(nn.Module):
    """A language model of one block: rotary attention, a gated MLP and tied embeddings."""

    def __init__(self) -> None:
        super().__init__()
        self.embedding, self.norm = nn.Embedding(11, 16), nn.RMSNorm(16, 1e-3)
        self.attention, self.up, self.down = nn.Linear(16, 48), nn.Linear(16, 48), nn.Linear(24, 16)

    def forward(self, tokens: Tensor, labels: Tensor) -> Any:
        x = self.embedding(tokens)
        heads = self.attention(self.norm(x)).unflatten(2, (3, 2, 8)).permute(2, 0, 3, 1, 4)
        angle = torch.arange(tokens.shape[1], device=x.device, dtype=x.dtype)[:, None] / 4
        query, key = heads[:2] * angle.cos() + heads[:2].roll(4, -1) * angle.sin()
        mixed = functional.scaled_dot_product_attention(query, key, heads[2], is_causal=True)
        x = x + mixed.transpose(1, 2).flatten(2)
        gate, value = self.up(self.norm(x)).chunk(2, -1)
        logits = (x + self.down(functional.silu(gate) * value)) @ self.embedding.weight.T
        return logits, functional.cross_entropy(logits.flatten(0, 1), labels.flatten())


class _Recurrent(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.gates = nn.Linear(11, 10)

    def forward(self, steps: Tensor) -> Tensor:
        state = steps.new_zeros(steps.shape[1], 5)
        for step in steps:
            gate, candidate = self.gates(torch.cat([step, state], 1)).chunk(2, 1)
            state = torch.lerp(state, candidate.tanh(), gate.sigmoid())
        return state


@programs.model(real(5, 19))
def mlp() -> nn.Module:
    return nn.Sequential(nn.Linear(19, 33), nn.GELU(), nn.LayerNorm(33), nn.Linear(33, 7))


@programs.model(real(3, 4, 7, 9))
def residual_network() -> nn.Module:
    block = _Residual(nn.Conv2d(4, 4, 3, padding=1, bias=False), nn.BatchNorm2d(4), nn.SiLU())
    return nn.Sequential(block, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(4, 7))


@programs.model(real(3, 4, 6, 8))
def autoencoder() -> nn.Module:
    down, up = nn.Conv2d(4, 6, 2, 2), nn.Conv2d(6, 4, 3, padding=1)
    return _Residual(down, nn.GroupNorm(2, 6), nn.Mish(), nn.Upsample(scale_factor=2), up)


@programs.model(real(3, 5, 16))
def transformer_encoder() -> nn.Module:
    return nn.TransformerEncoderLayer(16, 2, 24, 0.0, "gelu", batch_first=True)


@programs.model(indices(11, 3, 5), indices(11, 3, 5))
def language_model() -> nn.Module:
    return _Decoder()


@programs.model(real(4, 3, 6))
def recurrent_network() -> nn.Module:
    return _Recurrent()


@programs.model(indices(11, 5, 7))
def bag_of_embeddings() -> nn.Module:
    return nn.Sequential(nn.EmbeddingBag(11, 19), nn.Linear(19, 3), nn.Sigmoid())


def _exported(stage: Stage, module: nn.Module, x: Tensor, after: Any = None, **options: Any) -> Any:
    if stage.compiler is None:
        return module
    program = torch.export.export(module, (x,), **options)
    return stage.compile((after(program) if after else program).module(), None)


@programs.script()
def export_to_core_aten(stage: Stage) -> None:
    module, x = stage.module(residual_network()).eval(), stage.tensor(3, 4, 7, 9)
    compiled = _exported(stage, module, x, lambda program: program.run_decompositions())
    with torch.no_grad():
        stage.keep("output", compiled(stage.tensor(3, 4, 7, 9)))


@programs.script()
def export_with_a_dynamic_batch(stage: Stage) -> None:
    batch = [{0: torch.export.Dim.DYNAMIC}]
    compiled = _exported(stage, stage.module(mlp()), stage.tensor(5, 19), dynamic_shapes=batch)
    with torch.no_grad():
        for rows in (5, 33):
            stage.keep(f"with {rows} rows, output", compiled(stage.tensor(rows, 19)))


@programs.script()
def export_with_buffer_updates(stage: Stage) -> None:
    module = stage.module(nn.BatchNorm1d(19))
    compiled = _exported(stage, module, stage.tensor(5, 19), strict=True)
    with torch.no_grad():
        stage.keep("output", compiled(stage.tensor(5, 19)))
    stage.keep("buffer", dict(module.named_buffers()))


@programs.script(needs=("serialization",))
def export_through_a_file(stage: Stage) -> None:
    def reload(program: torch.export.ExportedProgram) -> torch.export.ExportedProgram:
        file = io.BytesIO()
        with stage.reading():
            torch.export.save(program, file)
            file.seek(0)
            return torch.export.load(file)

    compiled = _exported(stage, stage.module(mlp()), stage.tensor(5, 19), reload)
    with torch.no_grad():
        stage.keep("output", compiled(stage.tensor(5, 19)))
