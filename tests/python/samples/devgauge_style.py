"""Tests written with devgauge's own decorators and fixtures."""

import unittest

import pytest
import torch

from devgauge.testing import backends, dtypes, onlyOn, requires, skipIfDevice, xfailIfDevice


def works(device, dtype=torch.float32):
    x = torch.ones(2, device=device, dtype=dtype)
    assert (x.device.type, x.dtype, x.cpu().tolist()) == ("sim", dtype, [1, 1])


def test_fixtures(device, dtype):
    works(device, dtype)


@dtypes("floating", "-float64", op="sin")
def test_dictionary(device, dtype):
    works(device, dtype)


@pytest.mark.parametrize("dtype", [torch.int16], ids=["short"])
def test_own_parameter(device, dtype):
    works(device, dtype)


@skipIfDevice("privateuse1", reason="an ancestor")
def test_skipped(device):
    raise AssertionError


@skipIfDevice("hpu", reason="another")
@onlyOn("eager", "cuda")
@requires("large_memory")
def test_open(device):
    works(device)


@onlyOn("cuda")
def test_opened_by_rule(device):
    works(device)


@xfailIfDevice("sim", reason="known")
@pytest.mark.parametrize("value", [1, 2])
def test_xfail(device, value):
    assert torch.ones(1, device=device).item() == value


@backends("dynamo")
def test_compiled(device, backend):
    works(device)
    assert backend != "aot_eager"


@backends("dynamo")
def test_backendless(device, backend):
    raise AssertionError


def test_raises(device):
    with pytest.raises(RuntimeError):
        torch.ones(4, device=device).lgamma()


def test_no_such_fixture(devise):
    pass


@requires("streams")
class TestUnit(unittest.TestCase):
    def test_device(self, device):
        works(device)

    @dtypes(torch.float32, torch.int16)
    @backends("distributed")
    def test_both(self, device, dtype, backend):
        works(device, dtype)
        self.assertEqual(backend, "gloo")

    @xfailIfDevice("sim", reason="sometimes", strict=False)
    def test_lenient(self, device):
        works(device)
