"""The modes in which a sound sim imitates other hardware."""

import os

import pytest
import torch
from sim_process import call, on_sim
from torch.nn import functional


def in_fork(action):
    child = os.fork()
    if child == 0:
        try:
            os._exit(action())
        except RuntimeError as error:
            os._exit(101 if "busy" in str(error) else 102)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


@on_sim()
def test_a_fork_after_the_import_chooses_its_devices_and_can_differentiate():
    def worker():
        os.environ["SIM_VISIBLE_DEVICES"] = "5,2,7"
        x = torch.ones((), device="sim:2", requires_grad=True)
        return int(torch.autograd.grad(x * torch.sim.device_count(), x)[0])

    assert in_fork(worker) == 3


@on_sim(SIM_VISIBLE_DEVICES="")
def test_no_visible_device():
    assert not torch.sim.is_available()
    with pytest.raises(RuntimeError, match="shows 0 device"):
        torch.ones(1, device="sim")


@on_sim(SIM_NAME="acme")
def test_another_name():
    assert str(torch.ones(1).acme().exp().device) == "acme:0"
    assert torch.acme.device_count() == 2
    assert not hasattr(torch, "sim")


def open_first_device():
    return int(torch.ones((), device="sim"))


def compete():
    """Exit codes of processes that want devices 0 and 1 while another holds device 0."""
    (held, hold), (released, release) = os.pipe(), os.pipe()
    holder = os.fork()
    if holder == 0:
        os.write(hold, bytes([open_first_device()]))
        os._exit(len(os.read(released, 1)))
    os.read(held, 1)
    codes = [in_fork(open_first_device), in_fork(lambda: int(torch.ones((), device="sim:1")))]
    os.write(release, b"x")
    os.waitpid(holder, 0)
    return [*codes, in_fork(open_first_device)]


def test_exclusive_devices_admit_one_process(tmp_path):
    assert call({"SIM_EXCLUSIVE": tmp_path}, compete) == [101, 1, 1]
    assert call({}, compete) == [1, 1, 1]


@on_sim(SIM_DEFERRED=1, SIM_FAULTS="raise:exp")
def test_deferred_errors_surface_at_the_next_wait_or_read():
    x = torch.ones(3, device="sim")
    y = x.exp().sin()
    with pytest.raises(RuntimeError, match="exp failed"):
        torch.sim.synchronize()
    y = x.index_select(0, torch.tensor([5], device="sim"))
    with pytest.raises((RuntimeError, IndexError), match="out of"):
        y.cpu()
    with pytest.raises(IndexError, match="Dimension out of range"):
        x.sum(4)
    assert x.sum().item() == 3


def add_in_shapes(*lengths):
    for length in lengths:
        x = torch.ones(length).to("sim")
        x.add(x)


def test_each_new_signature_is_compiled_once(tmp_path):
    settings = {"SIM_COMPILE_MS": 1, "SIM_COMPILE_CACHE": tmp_path}
    call(settings, add_in_shapes, 3, 3, 4)
    assert len(list(tmp_path.iterdir())) == 2
    call(settings, add_in_shapes, 4, 5)
    assert len(list(tmp_path.iterdir())) == 3


@on_sim(SIM_NARROW="float64,int64")
def test_narrowed_dtypes_keep_their_names():
    x = torch.tensor([1 + 2**-40], dtype=torch.float64).to("sim")
    assert (x.dtype, x.item()) == (torch.float64, 1)
    assert x.div(3).item() == torch.tensor(1 / 3).item()
    assert torch.tensor(2**32 + 5).to("sim").item() == 5


@on_sim(SIM_DIFFERENT=1)
def test_different_rounding_is_close_but_not_equal():
    torch.manual_seed(0)
    x, images = torch.randn(40, 300), torch.randn(3, 16, 9, 9)
    for compute in (
        lambda x, _: x.sum(1),
        lambda x, _: x.cumsum(1),
        lambda x, _: x.softmax(1),
        lambda x, _: x @ x.t(),
        lambda x, _: x.tanh(),
        lambda x, _: x.double().exp(),
        lambda x, _: functional.layer_norm(x, [300], x[0], x[1]),
        lambda _, images: functional.conv2d(images, images[:2, :8, :3, :3], groups=2),
        lambda _, images: functional.conv_transpose2d(images, images[0].view(16, 9, 3, 3)),
    ):
        got, expected = compute(x.to("sim"), images.to("sim")).cpu(), compute(x, images)
        torch.testing.assert_close(got, expected, rtol=1e-5, atol=1e-4)
        assert not got.equal(expected)


@on_sim(SIM_DIFFERENT=1)
def test_different_rounding_keeps_what_is_exact():
    def on(*values):
        return torch.tensor(values, device="sim")

    assert on(0.0, -torch.inf, torch.inf).exp().tolist() == [1, 0, torch.inf]
    assert on(8.0, 1.0).log2().tolist() == [3, 0]
    assert on(-0.0).sin().signbit().item()
    assert torch.linspace(5, 12, 9999, device="sim").tanh().max().item() <= 1
    x = torch.rand(999)
    assert (x.to("sim").sqrt() / 3 + 1).cpu().equal(x.sqrt() / 3 + 1)
    fused = on(1 + 2**-12)
    assert on(-1.0).addcmul(fused, fused).item() == 2**-11 + 2**-24
