"""A device is held to what a program can see, and to all of that."""

import json

import pytest
import sim_process
from repro_scripts import outcomes

KERNELS = """
import torch
import devgauge.sim

def statistics(x, shape):
    rows = x.reshape(-1, torch.Size(shape).numel())
    return rows.mean(1), rows.var(1, correction=0)

def normalised(x, shape, mean, variance, eps=1e-5):
    rows = x.reshape(len(mean), -1)
    return ((rows - mean[:, None]) * (variance[:, None] + eps).rsqrt()).reshape(x.shape)

def layer_norm(x, shape, weight, bias, eps):
    "Saves a flat mean and a variance. In float64 its result is wrong."
    mean, variance = statistics(x, shape)
    y = normalised(x, shape, mean, variance, eps)
    y = y if weight is None else y * weight
    y = y if bias is None else y + bias
    return y + (x.dtype == torch.float64), mean, variance

def layer_norm_backward(grad, x, shape, mean, variance, weight, bias, mask):
    "Reads what that saves. In float64 it is wrong."
    n = len(mean)
    unit, grad = normalised(x, shape, mean, variance).reshape(n, -1), grad.reshape(n, -1)
    g = grad * weight.reshape(-1)
    dx = g - g.mean(1, True) - unit * (g * unit).mean(1, True)
    dx = dx * (variance[:, None] + 1e-5).rsqrt() + (x.dtype == torch.float64)
    return dx.reshape(x.shape), (grad * unit).sum(0).reshape(shape), grad.sum(0).reshape(shape)

def weight_norm(v, g, dim=0):
    "Saves twice the norm, which sim's backward kernel does not expect."
    norm = (v * v).sum(1, True).sqrt()
    return v * g / norm, 2 * norm

def group_norm(x, weight, bias, n, c, size, groups, eps):
    "What it saves has the wrong shape only for a transposed input."
    rest = (weight, bias, n, c, size, groups, eps)
    y, mean, rstd = torch._refs.native_group_norm(x.contiguous(), *rest)
    return y, mean if x.is_contiguous() else mean.flatten(), rstd

def widening_dot(a, b):
    return (a.double() * b.double()).sum().to(torch.result_type(a, b))

def truncating_mv(a, b):
    return (a * (b if b.dtype == a.dtype else b.long())).sum(1)

library = torch.library.Library("aten", "IMPL")
for name, kernel in {
    "native_layer_norm": layer_norm,
    "native_layer_norm_backward": layer_norm_backward,
    "_weight_norm_interface": weight_norm,
    "native_group_norm": group_norm,
    "dot": widening_dot,
    "mv": truncating_mv,
}.items():
    library.impl(name, kernel, "PrivateUse1")
"""

VERDICTS = {
    "native_layer_norm/float32/dense": ("pass", ""),
    "native_layer_norm/float32/backward": ("pass", ""),
    "native_layer_norm/float32/saved": ("fail", "wrong shape: [15], not [3, 5, 1]"),
    "native_layer_norm/float64/dense": ("fail", "output is wrong"),
    "native_group_norm/float32/saved": ("pass", ""),
    "native_group_norm/float32/input=transposed": ("fail", "wrong shape"),
    "native_layer_norm_backward/float32/dense": ("pass", ""),
    "native_layer_norm_backward/float32/mean=offset": ("pass", ""),
    "native_layer_norm_backward/float32/input=transposed": ("pass", ""),
    "native_layer_norm_backward/float64/dense": ("fail", "grad_input is wrong"),
    "_weight_norm_interface/float32/dense": ("pass", ""),
    "_weight_norm_interface/float32/saved": ("fail", "the saved norm is wrong"),
    "_weight_norm_interface_backward/float32/dense": ("fail", "_weight_norm_interface saves wrong"),
    "dot/float32/tensor=float64": ("pass", ""),
    "mv/float32/vec=float64": ("fail", "no error was raised"),
}
# Rows whose forward op sim leaves as the CPU has it.
PLANTED = [
    "native_batch_norm_backward",
    "native_group_norm_backward",
    "log_sigmoid_backward",
    "nll_loss_backward",
    "nll_loss2d_backward",
    "multilabel_margin_loss_backward",
    "_ctc_loss_backward",
    "_embedding_bag_backward",
]


def selecting(cases):
    return [word for case in cases for word in ("--case", f"core/{case}")]


@pytest.fixture
def with_kernels(write_file, monkeypatch):
    def words(source):
        monkeypatch.syspath_prepend(write_file("own_kernels.py", source).parent)
        return ["--registry", write_file("own.yaml", "devices: {sim: {import: [own_kernels]}}")]

    return words


def check_scripts_agree(records, layer, trace=None, env=None):
    scripts = sim_process.call(env or {}, outcomes, list(records), trace, "sim", [str(layer)])
    assert {case: outcome.partition(":")[0] for case, outcome in scripts.items()} == {
        case: "ok" if record["status"] == "pass" else "AssertionError"
        for case, record in records.items()
    }


def test_private_values_and_extra_dtypes_hide_nothing_and_fail_nothing(run_device, with_kernels):
    words = [*with_kernels(KERNELS), "--jobs", 1, *selecting(VERDICTS)]
    records = run_device("sim", *words, expect=1).records
    for case, (status, phrase) in VERDICTS.items():
        record = records[f"core/{case}"]
        assert (case, record["status"]) == (case, status)
        assert phrase in record.get("reason", "")
    check_scripts_agree(records, words[1])


def test_faults_in_backward_kernels_are_caught_and_are_theirs(run_device):
    env = {"SIM_FAULTS": ",".join(f"wrong_value:{op}" for op in PLANTED)}
    words = selecting(f"{op}/float32/dense" for op in PLANTED)
    records = run_device("sim", "--jobs", 1, *words, env=env, expect=1).records
    assert [record["status"] for record in records.values()] == ["fail"] * len(PLANTED)
    assert not any("cannot be judged" in record["reason"] for record in records.values())


PROGRAM = """
import torch
from torch import nn

device = "cpu"
model = nn.Sequential(nn.Linear(4, 6), nn.LayerNorm(6))
nn.init.normal_(model[0].bias)
model.to(device)
made_there = nn.Embedding(5, 4, device=device)
data = torch.rand(3, 4).cos().to(device)
steps = torch.arange(3, device=device).flip(0).to(device)
for dtype in (torch.float32, torch.float64):
    y = model.to(dtype)((data + made_there(steps)).to(dtype))
    y.sin().to(device).sum().backward()
"""

OWN_GRADIENT = """
import torch
import devgauge.sim

def layer_norm(x, shape, weight, bias, eps):
    "In float64 its gradient is wrong."
    mean = x.mean(-1, True)
    rstd = ((x - mean).square().mean(-1, True) + eps).rsqrt()
    y = (x - mean) * (rstd.detach() if x.dtype == torch.float64 else rstd)
    return y * weight + bias, mean, rstd

library = torch.library.Library("aten", "IMPL")
library.impl("native_layer_norm", layer_norm, "AutogradPrivateUse1")
"""


@pytest.fixture(scope="module")
def trace(run_program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trace")
    (folder / "train.py").write_text(PROGRAM)
    run_program("devgauge", "record", "-o", "model.trace", "train.py", cwd=folder)
    return folder / "model.trace"


def test_a_trace_leaves_out_only_what_runs_before_the_move_to_the_device(trace):
    calls = [json.loads(line) for line in trace.read_text().splitlines()[1:]]
    ops = {call["op"] for call in calls}
    assert not ops & {"uniform_", "rand"}
    assert ops >= {"arange", "flip", "embedding", "addmm", "sin", "native_layer_norm_backward"}
    shapes = {op: [] for op in ops}
    for call in calls:
        shapes[call["op"]].append(call["arguments"].get("self", {}).get("shape"))
    assert shapes["normal_"] == [[5, 4]]
    assert [3, 4] not in shapes["cos"]


def test_a_trace_asks_for_the_gradient_that_the_device_takes(trace, run_device, with_kernels):
    words = [*with_kernels(OWN_GRADIENT), "--trace", trace, "--op", "native_layer_norm_backward"]
    env = {"SIM_FAULTS": "missing:native_layer_norm_backward"}
    records = run_device("sim", "--jobs", 1, *words, env=env, expect=1).records
    found = {case.split("/")[2]: record["status"] for case, record in records.items()}
    assert found == {"float32": "pass", "float64": "fail"}
    check_scripts_agree(records, words[1], str(trace), env)
