"""`devgauge record` captures a program's calls, and `run --trace` tests just those."""

import json
import re

import pytest
import sim_process
from repro_scripts import outcomes, text_of

PROGRAM = """
import sys, torch
from torch import nn

assert sys.argv[1:] == ["--steps", "2"] and __name__ == "__main__"
torch.manual_seed(0)
sees = nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.MaxPool2d(2), nn.Flatten(2))
reads = nn.Embedding(9000, 4)
thinks = nn.TransformerEncoderLayer(4, 2, 8, activation="gelu", batch_first=True)
images = torch.full([2, 3, 6, 6], 0.5).to(memory_format=torch.channels_last)
images = images * torch.tensor(0.7654321)
tokens = torch.tensor([[7919, 7907, 7919], [7901, 7883, 7877]])
for step in range(2):
    features = thinks(torch.cat([sees(images), reads(tokens)], 1))
    nn.functional.cross_entropy(features[:, -1], torch.tensor([1, 3])).backward()
    with torch.no_grad():
        features.scatter(2, features.argsort(2), features)
        weights = list(thinks.parameters())
        torch._foreach_add_(weights, [each.grad for each in weights], alpha=-0.1)

# Operands that must fit each other.
grid, chosen = torch.zeros(5, 6, 7, requires_grad=True), torch.arange(30).view(5, 6) % 11 == 0
rows = torch.ones(3, 7, requires_grad=True)
filled = grid.index_put([chosen], rows) + grid.masked_scatter(chosen[..., None], rows)
bags = nn.EmbeddingBag(9, 4, mode="mean")(torch.arange(9), torch.tensor([0, 2, 7]))
lengths = torch.tensor([5] * 6), torch.tensor([2] * 6)
spoken = nn.functional.ctc_loss(grid.log_softmax(2), torch.ones(6, 2).long(), *lengths)
earlier = torch.ones(6, 6).bool().tril()
attended = nn.functional.scaled_dot_product_attention(grid, filled, filled, earlier)
(bags.sum() + spoken + attended.sum()).backward()
"""


@pytest.fixture(scope="module")
def trace(run_program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trace")
    (folder / "train.py").write_text(PROGRAM)
    run_program("devgauge", "record", "-o", "my model.trace", "train.py", "--steps", 2, cwd=folder)
    return folder / "my model.trace"


def test_a_trace_has_each_call_once_with_its_strides_and_no_data(trace):
    header, *lines = trace.read_text().splitlines()
    assert json.loads(header)["calls"] == len(lines) == len(set(lines))
    calls = {call["op"]: call["arguments"] for call in map(json.loads, lines)}
    assert calls["convolution_backward"]["input"]["strides"] == [108, 1, 18, 3]
    assert calls["embedding"]["indices"]["range"] == [1, 4095]
    assert not any(secret in line for secret in ("7919", "7877", "7654") for line in lines)


def test_attention_is_one_call_and_its_gradient_another(trace):
    calls = [json.loads(line) for line in trace.read_text().splitlines()[1:]]
    whole = [call for call in calls if call["op"] == "scaled_dot_product_attention"]
    assert ["gradient" in call for call in whole] == [False, True]
    assert '"shape":[5,6,6]' not in trace.read_text()  # the scores, which only its pieces see


def test_every_call_passes_on_a_sound_device_and_so_does_its_script(trace, run_device):
    results = run_device("sim", "--jobs", 1, "--trace", trace, env={"SIM_DIFFERENT": 1})
    assert len(results.having("pass")) == len(trace.read_text().splitlines()) - 1
    scripts = sim_process.call({}, outcomes, list(results.records), str(trace))
    assert scripts == dict.fromkeys(results.records, "ok")


def test_synthetic_indices_that_collide_have_one_right_answer(trace, run_device):
    faults = {"SIM_FAULTS": "wrong_value:scatter"}
    words = ["--jobs", 1, "--trace", trace, "--op", "scatter"]
    (case,) = run_device("sim", *words, env=faults, expect=1).records
    script = sim_process.call({}, text_of, case, str(trace))
    (source,) = [line for line in script.splitlines() if line.startswith("src = ")]
    assert set(re.findall(r"-?\d+\.\d+", source)) == {"1.0"}


def test_saved_statistics_fit_the_input_where_no_running_ones_are_kept(devgauge, write_file):
    data = {"dtype": "float32", "shape": [1, 16, 4], "strides": [64, 4, 1]}
    saved = {"dtype": "float32", "shape": [16], "strides": [1]}
    arguments = dict.fromkeys(["weight", "running_mean", "running_var"])
    arguments |= {"grad_out": data, "input": data, "save_mean": saved, "save_invstd": saved}
    arguments |= {"train": True, "eps": 1e-5, "output_mask": [True, False, False]}
    call = {"op": "native_batch_norm_backward", "arguments": arguments, "results": 64}
    lines = [{"format": "devgauge-trace", "version": 1}, call]
    trace = write_file("untracked.trace", "".join(f"{json.dumps(line)}\n" for line in lines))
    case = devgauge("list", "--device=sim", "--trace", trace).stdout.strip()
    script = devgauge("repro", case, "--device=sim", "--trace", trace).stdout
    values = re.search(r"save_invstd = torch.tensor\((.*?)\)", script, re.S)[1]
    assert min(json.loads(values)) > 0


def test_faulty_and_missing_ops_are_named_and_no_others(trace, run_device):
    faults = "wrong_value:gelu_backward,channels_last:convolution,missing:native_layer_norm"
    results = run_device("sim", "--jobs", 1, "--trace", trace, env={"SIM_FAULTS": faults}, expect=1)
    found = {(each["op"], each["status"]) for each in results.records.values()}
    assert {pair for pair in found if pair[1] != "pass"} == {
        ("gelu_backward", "fail"),
        ("convolution", "fail"),
        ("convolution_backward", "fail"),
        ("native_layer_norm", "missing"),
        ("native_layer_norm_backward", "missing"),
    }


def test_a_fault_inside_attention_is_put_down_to_the_op_that_has_it(trace, run_device):
    words = ["--jobs", 1, "--trace", trace, "--op", "scaled_dot_product_attention"]
    results = run_device("sim", *words, env={"SIM_FAULTS": "wrong_value:bmm"}, expect=1)
    assert [each["evidence"]["culprit"] for each in results.records.values()] == ["bmm", "bmm"]


def test_a_program_that_fails_leaves_its_calls_with_the_undescribable(devgauge, write_file):
    program = write_file("p.py", "import torch\ntorch.eye(2).to_sparse().neg()\nraise KeyError(7)")
    done = devgauge("record", "-o", "t", program, expect=1)
    assert "KeyError: 7" in done.stderr
    last = json.loads((program.parent / "t").read_text().splitlines()[-1])
    assert (last["op"], list(last["arguments"]["self"])) == ("neg", ["opaque"])


def test_a_file_that_is_no_trace_is_neither_overwritten_nor_run(devgauge, write_file):
    program = write_file("train.py", "print('devgauge-trace')")
    assert "is not a trace" in devgauge("record", "-o", program, program, expect=2).stderr
    assert program.read_text() == "print('devgauge-trace')"
    done = devgauge("run", "--device", "sim", "--out", "out", "--trace", program, expect=2)
    assert "train.py:1: this is not a trace" in done.stderr
