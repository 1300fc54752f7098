"""Kernels written over sim's. Each test's name starts with the status that it must get."""

import math
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

X = torch.arange(24.0).reshape(4, 6).cos()
KERNELS = {"fallback": {}, "pass": {}}


def kernel(status, op, call=None):
    def add(function):
        KERNELS[status][function.__name__] = op, function, call or getattr(torch, op)
        return function

    return add


def on_a_thread(work):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work).result()


def with_itself(x):
    return torch.equal(x, x)


def ramp(x):
    return torch.arange(6, device=x.device)


def noise(x):
    return torch.empty_like(x).uniform_().lt(2)


@kernel("fallback", "max")
def full(x):
    return torch.full((), x.cpu().max().item(), device=x.device)


@kernel("fallback", "max")
def fill_from_numpy(x):
    return x.new_empty(()).fill_(float(x.cpu().numpy().max()))


@kernel("fallback", "max")
def scalar_then_cast(x):
    return torch.scalar_tensor(
        max(x.flatten().tolist()), dtype=torch.double, device=x.device
    ).float()


@kernel("fallback", "max")
def maximum_of_chunks(x):
    return torch.stack([x.new_full((), row.cpu().max().item()) for row in x]).amax()


@kernel("fallback", "sin")
def cat(x):
    return torch.cat([part.cpu().sin().to(x.device) for part in x.chunk(2)])


@kernel("fallback", "sin")
def padded_chunks(x):
    rows = [torch.nn.functional.pad(row.cpu().sin(), (0, 2)).to(x.device) for row in x]
    return torch.stack(rows, out=x.new_empty(4, 8))[:, :6].contiguous()


@kernel("fallback", "sin")
def from_a_list(x):
    return torch.tensor([[math.sin(v) for v in row] for row in x.tolist()], device=x.device)


@kernel("fallback", "sin")
def element_by_element(x):
    result = x.new_empty(x.numel())
    for i, value in enumerate(x.flatten()):
        result[i].fill_(math.sin(value.item()))
    return result.view_as(x)


@kernel("fallback", "sin")
def pinned_round_trip(x):
    staged = torch.empty(x.shape, pin_memory=True).copy_(x)
    return torch.empty_like(x).copy_(staged.sin_(), non_blocking=True)


@kernel("fallback", "sin")
def helper_thread(x):
    return on_a_thread(lambda: x.double().cpu().sin().to(x.device).float())


@kernel("fallback", "sin")
def chunks_on_helper_threads(x):
    with ThreadPoolExecutor(2) as pool:
        return torch.cat(list(pool.map(lambda part: part.cpu().sin().to(x.device), x.chunk(4))))


@kernel("fallback", "max")
def download_on_a_helper_thread(x):
    return x.new_full((), on_a_thread(x.cpu).max().item())


@kernel("fallback", "equal", with_itself)
def python_number(x, y):
    return x.tolist() == y.tolist()


@kernel("fallback", "uniform_", noise)
def drawn_on_the_host(x, *bounds, generator=None):
    return x.copy_(torch.rand(x.shape))


@kernel("fallback", "arange", ramp)
def factory(end, device=None, **options):
    return torch.tensor(range(end)).to(device)


@kernel("pass", "equal", with_itself)
def reads_a_flag(x, y):
    return x.eq(y).all().item()


@kernel("pass", "equal", with_itself)
def reads_two_bounds(x, y):
    return torch.stack((x - y).aminmax()).tolist() == [0, 0]


@kernel("pass", "max")
def refills_a_scalar(x):
    return x.new_full((), x.amax().item())


@kernel("pass", "max")
def checks_then_accumulates(x):
    assert x.cpu().isfinite().all()
    return x.new_full((), 0.0).add_(x.amax())


@kernel("pass", "max")
def reads_sizes_then_writes_unseen(x):
    assert x.isfinite().sum(1).tolist() == [6] * 4
    return unseen_copy(x.new_full((), -math.inf), x.amax())


@kernel("pass", "sin")
def checks_then_writes_unseen(x):
    assert x.cpu().isfinite().all()
    return unseen_copy(torch.full_like(x, math.nan), (x - math.pi / 2).cos())


@kernel("pass", "sin")
def checks_then_scales_a_constant(x):
    assert x.cpu().isfinite().all()
    return torch.ones(1).to(x.device).expand_as(x).clone().mul_((x - math.pi / 2).cos())


@kernel("pass", "sin")
def checks_ends_then_uploads_a_table(x):
    assert max(x[0, 0].item(), x[-1, -1].item()) <= 1
    table = torch.ones(x.shape).pin_memory().to(x.device, non_blocking=True)
    return table.mul_((x - math.pi / 2).cos())


@kernel("pass", "sin")
def uploads_indices(x):
    rows = x.isfinite().all(1).cpu().nonzero().flatten()
    return (x - math.pi / 2).cos().index_select(0, rows.to(x.device))


@kernel("pass", "sin")
def computes_on_a_helper_thread(x):
    return on_a_thread(lambda: (x - math.pi / 2).cos() * x.isfinite().all().item())


@kernel("pass", "equal", with_itself)
def beside_another_threads_round_trip(x, y):
    other = x.clone()
    on_a_thread(lambda: other.cpu().to(x.device))
    return x.eq(y).all().item()


@kernel("pass", "sin")
def beside_a_round_trip_of_its_size(x):
    other = x.clone()
    on_a_thread(lambda: other.cpu().to(x.device))
    return (x - math.pi / 2).cos()


@kernel("pass", "uniform_", noise)
def uploads_a_seed(x, *bounds, generator=None):
    return x.copy_(torch.tensor([1, 2]).to(x.device).sum() * torch.ones_like(x) / 7)


def unseen_copy(result, values):
    """As a kernel that is launched without the dispatcher."""
    torch._C._autograd._enable_record_function(False)
    result.copy_(values)
    torch._C._autograd._enable_record_function(True)
    return result


def check(device, op, function, call):
    with torch.library._scoped_library("aten", "IMPL") as library, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        library.impl(op, function, "PrivateUse1")
        torch.testing.assert_close(call(X.to(device)), call(X), check_device=False)


@pytest.mark.parametrize("name", KERNELS["fallback"])
def test_fallback(device, name):
    check(device, *KERNELS["fallback"][name])


@pytest.mark.parametrize("name", KERNELS["pass"])
def test_pass(device, name):
    check(device, *KERNELS["pass"][name])
