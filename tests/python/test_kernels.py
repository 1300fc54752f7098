"""devgauge.testing.check_kernel: planted faults are named, and sound kernels raise no alarm."""

import re
import shlex

import planted_kernels as planted
import pytest
import torch
import torch.nn.functional as F

from devgauge.testing import check_kernel

KINDS = {"layouts", "sizes", "dtypes", "values", "backward", "repeated"}


def draw(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape)))


X, Y, WEIGHT = draw(6, 32), draw(32, 6).reshape(6, 32), draw(32)


def only(*kinds):
    """Fewer cases, for the test's own time."""
    return check_kernel.without(*KINDS - set(kinds), "*=656??")


def complaint(check, *call, **kwargs):
    with pytest.raises(AssertionError) as caught:
        check(*call, **kwargs)
    return str(caught.value)


def causes(text):
    return re.findall(r"^\d+\. ([^:\n]*)", text, re.MULTILINE)


@pytest.fixture(autouse=True)
def one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


FAULTS = {
    "a wrong result when y is not contiguous": ("layouts", planted.ignores_strides, torch.mul, Y),
    "a wrong result when x starts inside its storage, at an unaligned address": (
        *("layouts backward", planted.ignores_offset, torch.sin),
    ),
    "a wrong result when out is not contiguous": (
        *("layouts", planted.skips_strided_destination, lambda x, out: out.copy_(-x), -X),
    ),
    "a wrong result when x.d1 is no multiple of a block's size": (
        *("sizes", planted.drops_tail, torch.tanh),
    ),
    "a write outside a tensor when x.d1 is no multiple of a block's size": (
        *("sizes", planted.stores_whole_blocks, torch.relu),
    ),
    "a wrong result when x.d1 is past 1024": ("sizes", planted.one_block, lambda x: x.amax(-1)),
    "an error that is no clear refusal when a tensor is empty": (
        *("sizes", planted.divides_by_length, lambda x: x.mean(-1)),
    ),
    "a wrong result on large values": ("values", planted.naive_softmax, lambda x: x.softmax(-1)),
    "a wrong result when an input holds NaN": ("values", planted.drops_nan, torch.relu),
    "a wrong result in a long sum of positive terms": (
        *("sizes dtypes values", planted.narrow_sum, lambda x: x.sum(-1)),
    ),
    "the wrong dtype when the dtype is float16": ("dtypes", planted.returns_float32, torch.sigmoid),
    "an overwritten input on the example itself": (
        "dtypes",
        planted.overwrites_input,
        lambda x: x * 2,
    ),
    "a result that shares memory with an input on the example itself": (
        *("", lambda x: x, torch.clone),
    ),
    "a wrong result after a second call": ("repeated", planted.keeps_its_buffer, torch.cos),
    "a wrong gradient when the incoming gradient is not contiguous": (
        *("layouts backward", planted.Square.apply, torch.square),
    ),
    "a wrong gradient in the example's backward pass": ("backward", planted.Silu.apply, F.silu),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_planted_fault_is_one_cause_that_can_be_seen_again(cause, monkeypatch):
    kinds, kernel, reference, *others = FAULTS[cause]
    before = X.clone()
    text = complaint(only(*kinds.split()), kernel, reference, X, *others)
    assert causes(text) == [cause]
    assert X.equal(before)
    setting, program, test = shlex.split(re.search("again: (.*)", text)[1])
    assert program == "pytest"
    assert test.endswith(f"can_be_seen_again[{cause}]")
    monkeypatch.setenv(*setting.split("=", 1))
    again = complaint(check_kernel, kernel, reference, X, *others)
    assert "0 of 1 cases are right" in again
    assert again.splitlines()[4] == text.splitlines()[4]


def test_a_sound_kernel_meets_every_kind_of_case():
    report = check_kernel.without("x.d0=656??")(
        planted.in_blocks, planted.rms_norm, X, WEIGHT, eps=1e-5
    )
    assert set(report.cases.values()) == {"pass"}
    expected = "weight=sliced all=offset x=nan bfloat16 x.d0=0 x.d1=65603,x.d0=2 backward,x.d1=1091"
    assert set(expected.split()) <= set(report.cases)
    assert "float64 is right only to float32's precision" in str(report)


def attention(q, k, v):
    return (q @ k.mT / max(q.shape[-1], 1) ** 0.5).softmax(-1) @ v


def quantised(x):
    return (x.float() * 20).round().clamp(-127, 127).nan_to_num().to(torch.int8)


def segments(x, offsets):
    assert offsets[-1] == len(x) or pytest.fail("the offsets no longer fit")
    return torch.stack([part.sum(0) for part in x.split(offsets.diff().tolist())])


def gated(x, weight):
    half = x.shape[-1] // 2
    return x[..., :half].sigmoid() * x[..., half:] * weight


LABELS = torch.tensor([31, 0, 7, 7, 20, 3])
SOUND = {
    # Each ends with a case that has to have been compared.
    "product": (lambda a, b: (a[..., None] * b).sum(1), torch.mm, X, draw(32, 5), "a.d1=1091"),
    "quadratic": (F.scaled_dot_product_attention, attention, *[draw(5, 8)] * 3, "q.d0=1091"),
    "indices": (
        *(lambda x, at: -x.log_softmax(1).gather(1, at[:, None]).mean(), F.cross_entropy),
        *(X, LABELS, "x.d1=2"),
    ),
    "offsets": (segments, segments, X, torch.tensor([0, 2, 6]), "x.d1=67"),
    "multiples": (
        gated,
        lambda x, w: F.glu(x.roll(len(w), -1)) * w,
        X,
        draw(16),
        "weight.d0=67,x.d1=134",
    ),
    "size argument": (
        lambda x, n: x.flatten()[:n].view(x.shape) + 1,
        lambda x, n: x + 1,
        X,
        192,
        "x.d0=67",
    ),
    "captured": (lambda x: x * WEIGHT[: x.shape[1]], lambda x: x * WEIGHT, X, "x.d0=1"),
    "ties": (lambda x: x.shape[1] - 1 - x.flip(1).argmax(1), lambda x: x.argmax(1), X, "x.d1=1091"),
    "rounding": (lambda x: quantised(x.float() * 1.0000001), quantised, X, "x.d0=1091"),
    "in place": (lambda x, y: (x.add_(y), None)[1], lambda x, y: x.add_(y), X, Y, "x.d0=1"),
    "op": ("aten::log_softmax.int", lambda x, dim: x - x.logsumexp(dim, True), X, 1, "self.d1=67"),
}


@pytest.mark.parametrize("name", SOUND)
def test_the_relations_of_an_example_are_kept(name):
    *call, case = SOUND[name]
    assert only("sizes").without("*=41??")(*call).cases[case] == "pass"


def test_a_gradient_may_go_to_any_of_the_values_that_tie():
    report = only("values", "backward")(lambda x: x.max(-1).values, lambda x: x.amax(-1), X)
    assert (report.cases["backward,x=nought"], report.cases["backward,x=far"]) == ("skip", "pass")


def test_two_overwritten_inputs_are_one_cause():
    def kernel(x, y):
        return x.contiguous().mul_(2) + y.contiguous().mul_(3)

    text = complaint(only("layouts"), kernel, lambda x, y: 2 * x + 3 * y, X, Y)
    assert causes(text) == ["an overwritten input on the example itself"]
    assert re.search("x was changed.*\n.*y was changed", text)


def test_an_operand_in_8_bits_does_not_widen_the_tolerance():
    call = (lambda x: x.float() * 1.01, lambda x: x.float(), X.to(torch.float8_e4m3fn))
    assert causes(complaint(only(), *call)) == ["a wrong result on the example itself"]


def test_a_custom_op_is_seen_from_inside():
    library = torch.library.Library("planted", "DEF")
    library.define("relu(Tensor rows) -> Tensor")
    library.impl("relu", planted.stores_whole_blocks, "CPU")
    assert causes(complaint(only("sizes"), "planted::relu", torch.relu, X)) == [
        "a write outside a tensor when rows.d1 is no multiple of a block's size"
    ]
    library._destroy()


def test_a_refusal_is_reported_and_is_no_fault():
    with pytest.warns(UserWarning, match="refused: x=transposed; .*\n.* x must be contiguous"):
        report = only("layouts", "dtypes")(planted.checks_its_input, torch.exp, X)
    assert report.cases["float16"] == report.cases["x=sliced"] == "unsupported"
    assert report.cases["x=offset"] == "pass"


def test_a_known_fault_can_be_left_out():
    check = only("layouts").without("y=*")
    assert check(planted.ignores_strides, torch.mul, X, Y).cases["all=transposed"] == "pass"
    assert only().without("unchanged")(planted.overwrites_input, lambda x: x * 2, X).cases


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ((planted.checks_its_input, torch.exp, X.t()), "x must be contiguous"),
        ((lambda x: None, lambda x: None, X), "returns no number"),
        ((torch.exp, torch.exp, X[:0]), "returns no number"),
        ((torch.log, torch.log, -X.abs()), "returns no number"),
        ((torch.exp, lambda x: x.nothing, X), "the reference failed"),
        ((F.dropout, F.dropout, X), "random numbers"),
        ((lambda x: x.detach() + 1, lambda x: x + 1, X.clone().requires_grad_()), "no gradient"),
    ],
)
def test_a_check_that_compared_nothing_does_not_pass(call, words):
    assert re.search(f"was not checked.*{words}", complaint(only("backward"), *call))


def test_bad_input_is_named(monkeypatch):
    with pytest.raises(ValueError, match=r"torch\.ops has no acme::absent"):
        check_kernel("acme::absent", torch.exp, X)
    with pytest.raises(TypeError, match="with a tensor"):
        check_kernel(abs, abs, 3)
    with pytest.raises(TypeError, match="no ordinary strided tensor"):
        check_kernel(torch.exp, torch.exp, X.to_sparse())
    monkeypatch.setenv("DEVGAUGE_KERNEL_CASE", "drops_nan/y=transposed")
    with pytest.raises(ValueError, match="has no case 'y=transposed'"):
        check_kernel(planted.drops_nan, torch.relu, X)


SUPERVISED = """
import os, pytest, signal, torch
from devgauge.testing import check_kernel
check = check_kernel.without("sizes", "backward", "dtypes")

def crashes(x):
    if x.storage_offset():
        os.kill(os.getpid(), signal.SIGSEGV)
    return torch.where(x > 0, x, 0)

def refuses(x):
    assert x.is_contiguous(), "no strides"
    return torch.empty(x.shape).copy_(x.clone().exp())

def test_crashes(device): check(crashes, torch.relu, torch.randn(3, 5).to(device))
def test_refuses(device):
    with torch.device(device):
        check(refuses, torch.exp, torch.randn(3, 5))
def test_device_fault(device):
    with pytest.raises(AssertionError):
        check("aten::sin", torch.sin, torch.randn(3, 5).to(device))
"""


def test_under_the_plugin_a_crash_costs_one_case(plugin, write_file):
    write_file("test_mine.py", SUPERVISED)
    results = plugin(device="sim", env={"SIM_FAULTS": "strided_input:sin"}, expect=1)
    crashed, refused, faulty = (
        results.records[f"upstream/test_mine/test_{name}"]
        for name in ("crashes", "refuses", "device_fault")
    )
    assert (crashed["status"], refused["status"], faulty["status"]) == ("crash", "pass", "pass")
    assert "SIGSEGV" in crashed["reason"]
    assert causes(crashed["detail"]) == [
        "a crash when x starts inside its storage, at an unaligned address",
        "a wrong result when an input holds NaN",
    ]
    assert "='crashes/x=offset' pytest --devgauge-device sim " in crashed["detail"]
    assert "AssertionError: no strides" in refused["detail"]
    assert "sin: a wrong result when self is not contiguous" in faulty["detail"]
