"""A sound sim, driven by plain torch."""

import copy
import io
import threading

import pytest
import torch
from sim_process import on_sim
from torch import nn
from torch.nn import functional


def same(got, expected, **tolerance):
    torch.testing.assert_close(got, expected, check_device=False, **tolerance)


@on_sim()
def test_every_cpu_kernel_has_a_sim_kernel():
    has = torch._C._dispatch_has_kernel_for_dispatch_key
    names = [name for name in torch._C._dispatch_get_all_op_names() if name.startswith("aten::")]
    native = [name for name in names if has(name, "CPU")]
    assert len(native) > 1000
    assert [name for name in native if not has(name, "PrivateUse1")] == []


@on_sim()
def test_an_observer_sees_nothing_inside_a_kernel():
    x = torch.randn(4, 4).to("sim")
    with torch.autograd.profiler_legacy.profile() as profile:
        torch.linalg.inv_ex(x)
        x.sort()
    seen = {event.name for event in profile.function_events}
    assert "aten::sort" in seen
    assert not seen & {"aten::_to_cpu", "aten::_to_copy", "aten::copy_", "aten::_copy_from"}
    assert torch.sim.fallback_count() == 0


@on_sim()
def test_destinations_are_resized_and_views_share_memory():
    host = torch.arange(12.0).view(3, 4)
    x, out = host.to("sim"), torch.empty(0, device="sim")
    assert torch.add(x, 1, out=out) is out
    same(out, host + 1)
    x.t()[1].mul_(2)
    host.t()[1].mul_(2)
    same(x, host)
    row = x[0]
    x.resize_(100)
    x[0] = 7
    assert row[0].item() == 7
    assert out.set_(x.untyped_storage(), 1, (2,), (4,)).tolist() == [2, 10]
    assert out.set_().device == x.device
    with pytest.raises(RuntimeError, match="single memory location"):
        x[1:].add_(x[:-1])


@on_sim()
def test_fresh_memory_holds_junk():
    assert torch.empty(5, device="sim").gt(1e30).all()
    assert torch.zeros(1, device="sim").resize_(5).gt(1e30).tolist() == [False] + [True] * 4


@on_sim()
def test_lazy_bits_zero_tensors_and_lazy_clones():
    host = torch.randn(3, 3, dtype=torch.complex64)
    x = host.to("sim")
    same(x.conj().cpu(), host.conj())
    same(x.mH @ x, host.mH @ host)
    same(x.conj().imag.exp(), host.conj().imag.exp())
    same(host.conj().to("sim"), host.conj())
    same(torch._efficientzerotensor(3, device="sim").clone(), torch.zeros(3))
    same(torch._lazy_clone(x).add_(1), host + 1)
    same(x, host)
    solved = torch.empty_like(x)
    torch.linalg.solve(x, x.mT, left=False, out=solved)
    same(solved, torch.linalg.solve(host, host.mT, left=False, out=torch.empty_like(host)))


@on_sim()
def test_only_scalars_and_indices_may_come_from_the_host():
    x = torch.arange(3, dtype=torch.float16, device="sim")
    assert (x * 2.5).dtype == (x * torch.tensor(2.5)).dtype == torch.float16
    assert x[torch.tensor([2, 0])].tolist() == [2, 0]
    for mixed in (
        lambda: x + torch.ones(3),
        lambda: x + x.to("sim:1"),
        lambda: torch.cat([x, x.cpu()]),
        lambda: torch.sum(x, 0, out=torch.empty((), dtype=x.dtype)),
        lambda: x.cpu()[x.long()],
    ):
        with pytest.raises(RuntimeError, match="same device"):
            mixed()
    with pytest.raises(NotImplementedError, match="no quantized"):
        torch.quantize_per_tensor(x.float(), 0.5, 0, torch.qint8)


@on_sim()
def test_each_device_has_its_own_generator():
    torch.manual_seed(3)
    host_state, state = torch.get_rng_state(), torch.sim.get_rng_state()
    first = torch.rand(50, device="sim")
    dropped = functional.dropout(torch.ones(200, device="sim"))
    assert not first.equal(torch.rand(50, device="sim"))
    same(torch.rand(50, device="sim:1"), first)
    assert torch.get_rng_state().equal(host_state)
    torch.sim.set_rng_state(state)
    same(torch.rand(50, device="sim"), first)
    same(functional.dropout(torch.ones(200, device="sim")), dropped)
    generator = torch.Generator("sim").manual_seed(3)
    assert generator.get_state().equal(state)
    same(torch.rand(50, device="sim", generator=generator), first)
    with pytest.raises(RuntimeError, match="device type for generator"):
        torch.rand(3, device="sim", generator=torch.Generator())


@on_sim()
def test_modules_agree_with_the_cpu_forward_and_backward():
    for module, shape in (
        (nn.Conv1d(4, 2, 3), (2, 4, 7)),
        (nn.ConvTranspose2d(4, 6, 2, stride=2, groups=2), (2, 4, 3, 3)),
        (nn.LSTM(3, 4, 2), (5, 2, 3)),
        (nn.GRU(3, 4, 2), (5, 2, 3)),
        (nn.GRU(3, 4, bias=False), (5, 2, 3)),
        (nn.TransformerEncoderLayer(8, 2, 16, dropout=0), (5, 2, 8)),
    ):
        x, outcomes = torch.randn(shape, dtype=torch.float64), []
        for device in ("cpu", "sim"):
            moved = copy.deepcopy(module).to(device, torch.float64)
            y = moved(x.to(device))
            y = y[0] if isinstance(y, tuple) else y
            outcomes.append((y, torch.autograd.grad(y.sin().sum(), list(moved.parameters()))))
        same(*outcomes)


@on_sim()
def test_optimisers_keep_their_parameters_and_agree_with_the_cpu():
    for form in ({"foreach": True}, {"fused": True}):
        layer = nn.Linear(3, 2)
        layers = [layer, copy.deepcopy(layer)]
        for moved, device in zip(layers, ("cpu", "sim"), strict=True):
            weight = moved.weight
            assert moved.to(device).weight is weight
            moved(torch.ones(3, device=device)).square().sum().backward()
            torch.optim.Adam(moved.parameters(), lr=0.1, **form).step()
        same(layers[1].weight, layers[0].weight)


@on_sim()
def test_autocast():
    x = torch.ones(2, 2, device="sim")
    with torch.autocast("sim", dtype=torch.bfloat16):
        product = x @ x
        assert product.dtype == torch.bfloat16
        assert product.softmax(0).dtype == product[0].dot(x[0]).dtype == torch.float32
        assert product.relu().dtype == torch.bfloat16


@on_sim()
def test_memory_storage_and_serialisation():
    before = torch.accelerator.memory_allocated(1)
    x = torch.arange(256.0, device="sim:1")
    assert torch.accelerator.memory_allocated(1) == before + 1024
    buffer = io.BytesIO()
    torch.save([x, x[3:]], buffer)
    whole, view = torch.load(io.BytesIO(buffer.getvalue()))
    assert whole.device == x.device
    assert view.data_ptr() == whole[3:].data_ptr()
    same(whole, x)
    x.untyped_storage().resize_(2048)
    same(x, whole)
    del x, whole, view
    assert torch.accelerator.memory_allocated(1) == before
    host = torch.ones(9)
    assert host.pin_memory()[4:].is_pinned()
    assert not host.is_pinned()


@on_sim()
def test_devices_streams_and_events():
    assert torch.accelerator.current_accelerator().type == "sim"
    assert torch.accelerator.device_count() == 2
    with torch.sim.device(1):
        assert torch.ones(1, device="sim").device.index == 1
        seen = []
        thread = threading.Thread(target=lambda: seen.append(torch.sim.current_device()))
        thread.start()
        thread.join()
        assert seen == [0]
    with pytest.raises(RuntimeError, match="invalid device ordinal"):
        torch.ones(1, device="sim:2")
    side = torch.sim.Stream()
    events = [torch.sim.Event(enable_timing=True) for _ in range(2)]
    with torch.sim.stream(side):
        assert torch.sim.current_stream() == side != torch.sim.default_stream()
        for event in events:
            event.record()
    torch.sim.current_stream().wait_stream(side)
    assert torch.sim.current_stream() == torch.sim.default_stream()
    assert events[0].elapsed_time(events[1]) >= 0
