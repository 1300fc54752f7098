"""Programs for test_compare.py, each in a comparison of its own, on a sim with planted faults.

Each one's results go in a folder of its name, inside the argument. Then the repros are run.
"""

import contextlib
import copy
import gc
import io
import runpy
import sys
import weakref
from pathlib import Path

import torch
from torch import nn

import devgauge

PROGRAMS = {}


def program(**options):
    return lambda function: PROGRAMS.setdefault(function.__name__, (function, options)) and function


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear, self.act = nn.Linear(4, 4), nn.ELU()

    def forward(self, x):
        x = self.act(self.linear(x))  # the line of elu
        return x, torch.tanh(x)  # the line of tanh


def train(steps=3):
    """Only the second block's tanh overflows, and only in the third step."""
    torch.manual_seed(0)
    model = nn.ModuleList([Block(), Block()])
    model.forward = lambda x, scale: model[1](model[0](x)[0] * scale)[1]
    model.to("sim")
    optimiser = torch.optim.Adam(model.parameters())
    for step in range(steps):
        loss = model(torch.randn(8, 4, device="sim"), 1000 if step == 2 else 1).sum()
        loss.backward()
        optimiser.step()  # the line of the optimiser
        loss.item()


program()(train)
PROGRAMS["sampled"] = train, {"per_signature": 1, "on_cpu": "elu_backward,_foreach_addcdiv"}
PROGRAMS["third_step"] = train, {"steps": "3-", "modules": "1", "repro": False}


@program()
def accidents():
    x = torch.arange(1.0, 13, device="sim")
    x.view(3, 4).t().sin()
    x.clone().cos()
    x.clone()[:5].neg_()
    x.erfc()
    (-x).log()
    for mistake in (x.erfinv, lambda: x + x[:5], lambda: x * torch.ones(12)):
        try:
            mistake()
        except RuntimeError:
            continue
        raise AssertionError("an exception did not reach the program")
    batch = torch.randn(2, 8, 8, device="sim")
    batch @ batch
    torch.set_float32_matmul_precision("high")
    batch[:1] @ batch[:1]
    torch.set_float32_matmul_precision("highest")


def sound_values():
    torch.manual_seed(0)
    layers = nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.ReLU(True), nn.Dropout(), nn.LayerNorm(6)
    model = nn.Sequential(*layers).to("sim")
    optimiser = torch.optim.SGD(model.parameters(), 0.1, 0.9, foreach=True)
    for autocast in (False, True):
        with torch.autocast("sim", enabled=autocast):
            loss = model(torch.randn(2, 3, 8, 8, device="sim")).softmax(1).var()
        loss.backward()
        optimiser.step()
    model = copy.deepcopy(model)
    model[0].bias.data.add_(torch.randint(3, (4,), device="sim"))
    for bias in (model[0].bias, model[0].bias.to("meta")):
        torch.zeros_like(bias + 1, device="sim")
    with torch.inference_mode():
        x = model.eval()(torch.randn(2, 3, 8, 8).to("sim")).flatten()
        x.add_(x)
        torch.mul(x[:4], 2, out=x[4:8])
    return x.tolist(), torch.rand(2).tolist(), torch.rand(2, device="sim").tolist()


@program()
def sound():
    assert sound_values() == UNWATCHED, "the results or the random streams have changed"
    gc.disable()
    operand = torch.ones(2, device="sim")
    freed = weakref.ref(operand), weakref.ref(operand + operand)
    del operand
    assert [each() for each in freed] == [None, None], "a judged call's tensors are kept"
    gc.enable()


def adam_with_float32_betas(
    params, grads, means, squares, _, steps, *, lr, beta1, beta2, eps, **__
):
    """As CUDA's kernel is written. 1 - 0.999 is then off by a hundred roundings."""
    beta1, beta2 = torch.tensor(beta1), torch.tensor(beta2)
    for p, grad, mean, square, step in zip(params, grads, means, squares, steps, strict=True):
        mean.mul_(beta1).add_(grad * (1 - beta1))
        square.mul_(beta2).add_(grad * grad * (1 - beta2))
        scale = (square / (1 - beta2 ** step.item())).sqrt() + eps
        p.sub_(mean * (lr / (1 - beta1 ** step.item())) / scale)


@program(repro=False)
def large():
    library = torch.library.Library("aten", "IMPL")
    library.impl("_fused_adam_", adam_with_float32_betas, "PrivateUse1")
    torch.manual_seed(0)
    for sizes in ((300_000, 5), (7,)):
        params = [torch.randn(size).to("sim") for size in sizes]
        optimiser = torch.optim.Adam(params, fused=True)
        for each in params:
            each.grad = torch.randn(each.shape).to("sim")
        optimiser.step()
    x = torch.ones(3, 100_001)
    x.to("sim").tanh()
    x[-1, -1] = 100
    x.to("sim").tanh()
    library._destroy()


@program(tables=Path(__file__).with_name("compare_table.yaml"))
def custom():
    library = torch.library.Library("acme", "DEF")
    for name in ("halve", "opaque", "negate"):
        library.define(f"{name}(Tensor x) -> Tensor")
        library.impl(name, lambda x: x / 3, "PrivateUse1")
    library.impl("halve", lambda x: x / 2, "CPU")
    torch.ops.acme.halve(torch.ones(3, device="sim"))
    torch.ops.acme.negate(torch.ones(3, device="sim"))
    torch.ops.acme.opaque(torch.ones(3, device="sim"))


class Steeper(torch.autograd.Function):
    forward = staticmethod(lambda ctx, x: x.clone())
    backward = staticmethod(lambda ctx, gradient: gradient * 1.01)


@program()
def compiled():
    backends = {
        3: lambda graph, _: graph,
        4: lambda graph, _: lambda *inputs: [each * 1.01 for each in graph(*inputs)],
        5: lambda graph, _: lambda *inputs: list(map(Steeper.apply, graph(*inputs))),
    }
    for size, backend in backends.items():
        x = torch.randn(size, device="sim", requires_grad=True)
        function = torch.compile(lambda x: x.exp() * x.float(), backend=backend, dynamic=False)
        function(x).sum().backward()
        assert torch.allclose(x.grad.cpu(), (x.exp() * (x + 1)).detach().cpu(), rtol=0.1, atol=0.1)
    torch.compile(lambda x: x + torch.rand_like(x), backend=backends[3])(
        torch.ones(6, device="sim")
    )


def exit_code_of(script):
    try:
        with contextlib.redirect_stderr(io.StringIO()):
            runpy.run_path(str(script))
    except AssertionError:
        return 1
    except SystemExit as stop:
        return stop.code
    return 0


def try_repros(folder):
    """The fault goes when the script's device is the CPU."""
    for script in (*folder.glob("train/repro/*.py"), *folder.glob("accidents/repro/*.py")):
        before = exit_code_of(script)
        script.write_text(script.read_text().replace("sim:0", "cpu").replace("'sim'", "'cpu'"))
        print(f"{script.stem.split('-')[2]}: {before} then {exit_code_of(script)}")


if __name__ == "__main__":
    import devgauge.sim

    UNWATCHED = sound_values()
    for name, (function, options) in PROGRAMS.items():
        print(f"==== {name}", file=sys.stderr)
        with devgauge.compare("sim", out=Path(sys.argv[1], name), **options) as run:
            function()
        print(f"exit {run.exit_code}", file=sys.stderr)
    try_repros(Path(sys.argv[1]))
