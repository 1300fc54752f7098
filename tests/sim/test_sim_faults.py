"""Each of sim's faults fires under its trigger, and not otherwise."""

import math
import re
import signal
import sys

import pytest
import torch
from sim_process import call, on_sim, start

# A fault, an expression that triggers it, and a like one that must not. See names() for the names.
CASES = [
    ("wrong_value:add", "x.add_(1)", "x.sub(1)"),
    ("wrong_value:add.out", "torch.add(x, x, out=x.clone())", "x + x"),
    ("wrong-value:add:torch.half", "x.half() + 1", "x + 1"),
    ("wrong_value:*", "x.exp()", "x.t()[1]"),
    ("wrong_value:linear", "F.linear(x, x)", "x @ x.t()"),
    ("wrong_value:convolution", "F.conv1d(x[None], x[None, :, :2])", "x @ x.t()"),
    ("wrong_value+backward:gelu", "gradient(F.gelu)", "F.gelu(x)"),
    ("wrong_value+backward:cos", "gradient(torch.sin)", "x.cos()"),
    ("wrong_value+strided+odd:exp", "x.t().exp()", "[x.exp(), x[:, :2].exp()]"),
    ("wrong_value+out:exp", "torch.exp(x, out=x.clone())", "x.exp_()"),
    ("wrong_value+inplace:exp", "x.exp_()", "torch.exp(x, out=x.clone())"),
    ("wrong_value:upload:int16", "on(x.cpu().short())", "x.short()"),
    ("flaky:exp", "x.exp()", "x.exp()"),
    ("unwritten+empty:sum", "x[:0].sum()", "x.sum()"),
    ("strided_out_lost:exp", "x.t().exp_()", "x.exp_()"),
    ("strided_out_dense:neg", "torch.neg(x, out=x.t().contiguous().t())", "x.t().neg()"),
    ("strided_input:exp", "x.t().exp()", "x[1:].exp()"),
    ("strided_input@1:mm", "x @ x.t()", "x.t() @ x"),
    ("strided_input@mat2:mm", "x @ x.t()", "x.t() @ x"),
    ("strided_input:download", "x.t().cpu()", "x.t().contiguous()"),
    ("channels_last:relu", "x.view(1, 3, 5, 1).permute(0, 2, 1, 3).relu()", "x.t().relu()"),
    ("stride_zero:exp", "x[:1].expand(3, 5).exp()", "x.t().exp()"),
    ("mixed_layout:add", "x + x.t().contiguous().t()", "x.t() + x.t()"),
    ("offset_input:exp", "x[1:].exp()", "x[:2].t().exp()"),
    ("offset_out:neg", "[x[1:].neg_(), x]", "x[1:].neg()"),
    ("unaligned:exp", "x.flatten()[3:].exp()", "x.flatten()[4:].exp()"),
    ("high_rank:neg", "ramp(2, 2, 2, 2, 2).permute(4, 3, 2, 1, 0).neg()", "-ramp(2, 2, 2, 2, 2)"),
    ("host_scalar:mul", "x * torch.tensor(3.0)", "[x * 3, x * on(3.0)]"),
    ("bool_width:add", "x + (x > 1)", "x + x.int()"),
    ("conj_ignored:exp", "(x * 1j).conj().exp()", "(x * 1j).exp()"),
    ("conj_ignored:mm", "(x * 1j).mH @ (x * 1j)", "(x * 1j).mT @ (x * 1j)"),
    ("neg_ignored:exp", "(x * 1j).conj().imag.exp()", "(x * 1j).imag.exp()"),
    ("large_dim:neg", "-ramp(2, 65537)", "-ramp(2, 65536)"),
    ("large_dim=32768:argmax", "ramp(32769).argmax()", "ramp(32768).argmax()"),
    ("large_total:neg", "-ramp(2049, 2048)", "-ramp(2048, 2048)"),
    ("index_overflow=14:neg", "-x", "-x[:2]"),
    ("vector_tail=512:amax", "ramp(2, 515).amax(1)", "[ramp(511).amax(), ramp(516).amax()]"),
    ("empty_skipped:mm", "x[:, :0] @ x[:0]", "x @ x.t()"),
    ("zero_dim_skipped:exp", "on(1.0).exp()", "on([1.0]).exp()"),
    ("nan_dropped:amax", "on([1, nan]).amax()", "on([1, inf]).amax()"),
    ("nan_leaked:where", "x.where(x > 0, on(nan))", "x.where(x > 1, on(2.0))"),
    ("inf_clamped:neg", "-on([inf])", "-on([nan, 3e38])"),
    ("denormal_flushed:mul", "on([1e-30]) * 1e-10", "on([1e-30]) * 1e-7"),
    ("negative_zero_lost:neg", "-on([0.0])", "-on([1.0])"),
    ("exp_overflow:sigmoid", "on([90.0]).sigmoid()", "on([80.0]).sigmoid()"),
    ("square_overflow:hypot", "x.hypot(on(1e20))", "x.hypot(on(1e18))"),
    ("division_sign:floor_divide", "on([-7]) // 2", "on([7, -6]) // 2"),
    ("division_sign:remainder", "on([7]) % on([-2])", "on([-7]) % on([-2])"),
    ("duplicate_indices:index_add", "x.index_add(0, twice, x)", "x.index_add(0, once, x)"),
    ("duplicate_indices:scatter_add",
     "x[0].scatter_add(0, twice, x[1])",
     "x[0].scatter_add(0, once, x[1])"),
    ("duplicate_indices:index_put",
     "x.index_put([twice], x, True)",
     "x.index_put([once], x, True)"),
    ("duplicate_indices:embedding",
     "gradient(lambda w: F.embedding(twice, w))",
     "gradient(lambda w: F.embedding(once, w))"),
    ("unstable_sort:sort",
     "(ramp(33) > 1).sort(stable=True)",
     "[ramp(33).sort(stable=True), (x > 1).sort(stable=True)]"),
    ("tf32:mm", "x @ x.t()", "x.double() @ x.double().t()"),
    ("single_precision:exp", "x.double().exp()", "x.exp()"),
    ("half_accumulation:sum", "x.new_ones(4000).half().sum()", "x.new_ones(2000).half().sum()"),
    ("half_accumulation:dot",
     "(v := x.new_ones(400).bfloat16()) @ v",
     "(v := x.new_ones(200).bfloat16()) @ v"),
    ("float_detour:neg", "-on([2**24 + 1])", "-on([2**24])"),
    ("double_detour:neg", "-on([2**53 + 1])", "-on([2**53])"),
    ("int32_detour:neg", "-on([2**32])", "-on([2**30])"),
    ("ignored_argument@alpha:add", "x.add(x, alpha=2)", "x.add(x)"),
    ("ignored_argument@approximate+backward:gelu",
     "gradient(lambda x: F.gelu(x, approximate='tanh'))",
     "F.gelu(x, approximate='tanh')"),
    ("unchecked_index:gather", "x[0].gather(0, on([9]))", "x.gather(4, on([[0]]))"),
    ("unchecked_dim:sum", "x.sum(4)", "x.sum(1)"),
    ("unchecked_shape:mm", "x.mm(x)", "x.mm(x.t().double())"),
    ("unchecked_dtype:mm", "x.mm(x.t().double())", "x.mm(x)"),
    ("promotion_first:add", "x.int() + x", "x + x.int()"),
    ("promotion_zero_dim:add", "x.half() + on(1.0)", "x.half() + on([1.0])"),
    ("result_dtype:add", "x.half() + x", "x + x.half()"),
    ("overrun:neg", "[x[0].neg_(), x]", "[x[0, :4].neg_(), x]"),
    ("word_write:fill", "[(b := x.byte())[1].fill_(7), b]", "[(b := x.byte())[0].fill_(7), b]"),
    ("input_mutated@other:add", "[x.clone() + x, x]", "[x + x.clone(), x]"),
    ("output_aliased:abs", "[x.abs().zero_(), x]", "[x.neg_().abs().zero_(), x]"),
    ("view_copied:transpose", "[x.transpose(0, 1).zero_(), x]", "x.transpose(0, 1)"),
    ("result_strides:exp", "x.t().exp()", "x[:, :2].exp()"),
    ("result_contiguous:exp", "x.t().exp().stride()", "x.t().exp()"),
    ("out_not_resized:exp", "torch.exp(x, out=x.new_empty(0))", "torch.exp(x, out=x.clone())"),
    ("stale_scalar:mul", "[x * 1.5, x * 1.500001]", "[x * 2.5, x * 2.501]"),
    ("stale_option:cumsum", "[x.cumsum(0), x.cumsum(1)]", "[x[1:].cumsum(1), x[:1].cumsum(0)]"),
    ("stale_strides:exp", "[x.exp(), x.t().contiguous().t().exp()]", "[x.t().exp(), x[1].exp()]"),
    ("stale_dtype:exp", "[x.exp(), x.double().exp()]", "[x[0].exp(), x.t().double().exp()]"),
    ("random_repeated:uniform", "draw().equal(draw())", "draw(1).equal(draw(1))"),
    ("random_unseeded:uniform", "draw(1).equal(draw(1))", "draw().equal(draw())"),
    ("random_biased:uniform", "draw(1).mean() > 0.52", "draw(1).max() < 1"),
    ("random_range:uniform", "draw(1).max() < 1", "draw(1).min() >= 0"),
    ("random_range:random", "x.new_empty(999).random_(0, 3).max()", "x.random_(0, 1).max() < 2"),
    ("late_copy:upload", "upload_then_clear(non_blocking=True)", "upload_then_clear()"),
    ("late_copy:download", "download_then_wait(non_blocking=True)", "download_then_wait()"),
    ("stream_race:exp",
     "on_side_stream(x.exp, 'wait_stream')",
     "on_side_stream(x.exp, 'synchronize')"),
    ("freed_memory:exp", "x.neg().exp().cpu()", "x.exp().cpu()"),
]  # fmt: skip

TESTED_BELOW = {"segfault", "abort", "hang", "raise", "poison", "flood", "fallback"}
TESTED_BELOW |= {"missing", "missing_stub", "missing_dtype"}


def names(device):
    def on(values):
        return torch.as_tensor(values).to(device)

    def ramp(*shape):
        return on(torch.linspace(0.3, 2.9, math.prod(shape)).view(shape))

    x = ramp(3, 5)

    def gradient(function):
        leaf = x.clone().requires_grad_()
        result = function(leaf)
        return torch.autograd.grad(result, leaf, torch.ones_like(result))[0]

    def draw(seed=None):
        if seed is not None:
            torch.manual_seed(seed)
        return x.new_empty(20_000).uniform_()

    def upload_then_clear(**how):
        host = torch.ones(3)
        result = x.new_zeros(3).copy_(host, **how)
        host.zero_()
        return result

    def download_then_wait(**how):
        host = torch.zeros(3, 5).copy_(x, **how)
        torch.sim.synchronize()
        return host.clone()

    def on_side_stream(action, wait):
        with torch.sim.Stream() as side:
            result = action()
        side.synchronize() if wait == "synchronize" else torch.sim.current_stream().wait_stream(
            side
        )
        return result

    constants = {"torch": torch, "F": torch.nn.functional, "nan": math.nan, "inf": math.inf}
    return {**locals(), **constants, "once": on([2, 0, 1]), "twice": on([1, 0, 1])}


def outcome(expression, device):
    """Every bit of the expression's value, or that it raised."""

    def bits(value):
        if isinstance(value, list | tuple):
            return [bits(item) for item in value]
        if not isinstance(value, torch.Tensor):
            return value
        dense = value.detach().contiguous().cpu().resolve_conj().flatten()
        return value.dtype, value.shape, dense[-999:].clone().view(torch.uint8).tolist()

    try:
        return bits(eval(expression, names(device)))
    except (RuntimeError, IndexError):
        return "raised"


def agree_with_the_cpu(*expressions):
    return [outcome(each, "sim") == outcome(each, "cpu") for each in expressions]


@pytest.mark.parametrize(("fault", "trigger", "other"), CASES, ids=[case[0] for case in CASES])
def test_a_fault_fires_only_under_its_trigger(fault, trigger, other):
    assert call({"SIM_FAULTS": fault}, agree_with_the_cpu, trigger, other) == [False, True]


@on_sim()
def test_no_trigger_shows_anything_on_a_sound_sim():
    assert [case[0] for case in CASES if agree_with_the_cpu(*case[1:]) != [True, True]] == []


def refusal(settings):
    with pytest.raises(AssertionError, match="ValueError: SIM_") as refused:
        call(settings, exp)
    return str(refused.value).rpartition("ValueError: ")[2].splitlines()[0]


def test_every_kind_is_tested_and_documented(source_folder):
    kinds = set(refusal({"SIM_FAULTS": "nonsense:add"}).rpartition(" are ")[2].split(", "))
    tested = {re.split("[=@+:]", case[0])[0].replace("-", "_") for case in CASES}
    assert kinds == tested | TESTED_BELOW
    assert kinds <= set(re.findall(r"`(\w+)", (source_folder / "docs/sim.md").read_text()))


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("SIM_FAULTS", "hang", "expected KIND"),
        ("SIM_FAULTS", "hang:add:float32:x", "expected KIND"),
        ("SIM_FAULTS", "hang:exp, hang:ad", "in 'hang:ad': 'ad' is not an ATen op"),
        ("SIM_FAULTS", "hang:add:float17", "unknown dtype 'float17'"),
        ("SIM_FAULTS", "hang+sometimes:add", "unknown condition 'sometimes'"),
        ("SIM_FAULTS", "hang=3:add", "hang takes no value"),
        ("SIM_FAULTS", "large_dim=big:add", "positive whole number"),
        ("SIM_FAULTS", "strided_input@weight:add", "add has no operand 'weight'"),
        ("SIM_FAULTS", "fallback:upload", "a fallback needs upload itself"),
        ("SIM_NARROW", "float32", "is not float64"),
        ("SIM_DEFERRED", "maybe", "is not 0 or 1"),
        ("SIM_COMPILE_MS", "-1", "is not a whole number"),
        ("SIM_NAME", "my device", "is not a device type"),
    ],
)
def test_a_bad_setting_is_refused(name, value, cause):
    assert cause in refusal({name: value})


def exp():
    return torch.zeros((), device="sim").exp().item()


@pytest.mark.parametrize(("kind", "number"), [("segfault", "SIGSEGV"), ("abort", "SIGABRT")])
def test_crashes(kind, number):
    assert call({"SIM_FAULTS": f"{kind}:sin"}, exp) == 1
    process, _ = start({"SIM_FAULTS": f"{kind}:exp"}, exp)
    process.join(120)
    assert process.exitcode == -signal.Signals[number]


def test_hang():
    assert call({"SIM_FAULTS": "hang:sin"}, exp) == 1
    process, pipe = start({"SIM_FAULTS": "hang:exp"}, exp)
    finished = pipe.poll(1.5)
    process.kill()
    process.join()
    assert not finished


def test_flaky_fires_once_across_processes(tmp_path):
    settings = {"SIM_FAULTS": "flaky:exp", "SIM_ONCE_FILE": tmp_path / "fired"}
    assert [call(settings, exp), call(settings, exp)] == [2, 1]


def test_flood(run_program):
    script = "import torch, devgauge.sim; torch.ones(1, device='sim').exp()"
    done = run_program(sys.executable, "-c", script, env={"SIM_FAULTS": "flood=8:exp"})
    assert done.stdout.count("[driver]") == done.stderr.count("[driver]") == 8


@on_sim(SIM_FAULTS="raise:sin,poison:cos")
def test_an_error_is_survived_and_poison_is_not():
    x = torch.ones(3, device="sim")
    with pytest.raises(RuntimeError, match="sin failed"):
        x.sin()
    assert exp() == 1
    for action in (x.cos, exp, x.cpu, torch.sim.synchronize):
        with pytest.raises(RuntimeError, match="illegal memory access"):
            action()


@on_sim(SIM_FAULTS="missing:sin,missing:tril:int8,missing_stub:cos,missing_dtype:tan:float16")
def test_missing_kernels():
    x = torch.ones(3, 3, device="sim")
    assert not torch._C._dispatch_has_kernel_for_dispatch_key("aten::sin.out", "PrivateUse1")
    for action, message in (
        (x.sin, "Could not run 'aten::sin.out' with arguments from the 'sim' backend"),
        (x.char().tril, "Could not run 'aten::tril' with arguments from the 'sim' backend"),
        (x.cos, "DispatchStub: missing kernel for sim"),
        (x.half().tan, "\"tan\" not implemented for 'Half'"),
    ):
        with pytest.raises(RuntimeError, match=message):
            action()
    assert x.tril().tan().count_nonzero() == 6


def fallbacks():
    x, counts = torch.zeros(3).to("sim"), []
    for action in (x.cos, x.exp, x.uniform_, x.t):
        with torch.autograd.profiler_legacy.profile() as profile:
            assert action().device == x.device
        copied = any(event.name == "aten::_to_cpu" for event in profile.function_events)
        counts.append((torch.sim.fallback_count(), copied))
    return counts


def test_fallbacks_copy_to_the_host_and_are_counted():
    one, every = (call({"SIM_FAULTS": f"fallback:{op}"}, fallbacks) for op in ("exp", "*"))
    assert one == [(0, False), (1, True), (1, False), (1, False)]
    assert every == [(1, True), (2, True), (3, True), (3, False)]
