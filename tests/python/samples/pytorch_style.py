"""Tests written as PyTorch writes its own, one for each decorator that the plugin replaces."""

import unittest

import torch
from torch.testing._internal import common_device_type as d
from torch.testing._internal.common_dtype import empty_types, floating_types, floating_types_and
from torch.testing._internal.common_modules import ModuleInfo, modules
from torch.testing._internal.common_utils import TestCase, parametrize
from torch.testing._internal.opinfo.core import DecorateInfo, OpInfo

from devgauge import testing


def works(device, dtype=torch.float32):
    assert torch.ones(2, device=device, dtype=dtype).sum().item() == 2


def on_cuda(decorator, test):
    return DecorateInfo(decorator, "TestInfos", test, device_type="cuda")


OPS = [
    OpInfo(
        "sin",
        dtypes=floating_types_and(torch.int8),
        dtypesIfCUDA=floating_types_and(torch.float16, torch.int8),
        backward_dtypes=floating_types(),
        sample_inputs_func=list,
        decorators=[
            on_cuda(unittest.skip("too large"), "test_skips"),
            on_cuda(unittest.expectedFailure, "test_fails"),
            on_cuda(d.toleranceOverride({torch.float32: d.tol(0.1, 0)}), "test_inexact"),
        ],
    ),
    OpInfo("cos", dtypes=floating_types(), dtypesIfHpu=empty_types(), sample_inputs_func=list),
]


class TestDecorators(TestCase):
    def test_plain(self, device):
        works(device)

    @d.onlyNativeDeviceTypes
    def test_native(self, device):
        works(device)

    @d.onlyNativeDeviceTypesAnd(["sim"])
    def test_native_and_named(self, device):
        works(device)

    @d.onlyCUDA
    def test_cuda(self, device):
        works(device)

    @d.onlyCUDA
    def test_opened_cuda(self, device):
        works(device)

    @d.onlyOn(["cuda", "xpu"])
    def test_opened_and_failing(self, device):
        self.assertEqual(torch.ones(1, device=device).item(), 2)

    @d.onlyOn(["cuda", "sim"])
    def test_named(self, device):
        works(device)

    @d.onlyCPU
    def test_opened_cpu(self, device):
        works(device)

    @d.skipCUDAIf(True, "no such kernel")
    def test_skip_cuda(self, device):
        works(device)

    @d.skipCUDAIf(True, "no such kernel")
    def test_opened_skip_cuda(self, device):
        works(device)

    @d.skipCUDAIf(False, "never")
    @d.skipCUDAIfNoMagma
    @d.skipXLA
    def test_skips_that_do_not_hold(self, device):
        works(device)

    @d.expectedFailureCUDA
    def test_fails_on_cuda(self, device):
        self.assertEqual(torch.ones(1, device=device).item(), 2)

    @d.expectedFailureCUDA
    def test_fails_on_cuda_alone(self, device):
        works(device)

    @unittest.expectedFailure
    def test_fails_everywhere(self, device):
        self.assertEqual(torch.ones(1, device=device).item(), 2)

    @unittest.expectedFailure
    def test_fails_no_more(self, device):
        works(device)

    @unittest.skip("broken")
    def test_opened_but_skipped_everywhere(self, device):
        works(device)

    def test_skipped_by_rule(self, device):
        raise AssertionError

    @d.dtypes(torch.float32, torch.int16)
    @d.dtypesIfCUDA(torch.float16, torch.int16)
    def test_dtypes(self, device, dtype):
        works(device, dtype)

    def test_dtypes_int16(self, device):
        works(device)

    @d.dtypes((torch.float32, torch.int16))
    def test_pairs(self, device, dtypes):
        works(device, dtypes[1])

    @d.precisionOverride({torch.float32: 0.01})
    @d.dtypes(torch.float32)
    def test_loose(self, device, dtype):
        self.assertEqual(torch.ones(1, device=device), torch.full((1,), 1.05, device=device))

    @d.largeTensorTest(1024)
    def test_opened_large(self, device):
        works(device)

    @d.deviceCountAtLeast(2)
    def test_two_devices(self, devices):
        self.assertEqual(torch.ones(1, device=devices[1]).device.index, 1)

    @parametrize("target", ["sim"])
    def test_named_after_a_device(self, device, target):
        works(device)

    @testing.dtypes("float32", "int16")
    def test_our_dtypes(self, device, dtype):
        works(device, dtype)

    def test_host_alone(self, device):
        works("cpu")

    def test_falls_back(self, device):
        torch.ones(4, device=device).erfinv()

    def test_lacks_a_kernel(self, device):
        torch.ones(4, device=device).lgamma()

    def test_takes_it_for_its_error(self, device):
        with self.assertRaises(RuntimeError):
            torch.ones(4, device=device).lgamma()

    def test_takes_it_for_its_message(self, device):
        with self.assertRaisesRegex(RuntimeError, "must be positive"):
            torch.ones(4, device=device).lgamma()

    def test_expects_a_real_error(self, device):
        with self.assertRaisesRegex(RuntimeError, "must match"):
            torch.ones(2, device=device) + torch.ones(3, device=device)

    def test_one_subtest_fails(self, device):
        for value in (1, 2):
            with self.subTest(value):
                self.assertEqual(torch.ones(1, device=device).item(), value)


class TestInfos(TestCase):
    @d.ops(OPS)
    def test_forward(self, device, dtype, op):
        op(torch.ones(2, device=device, dtype=dtype))

    @d.ops(OPS[:1], dtypes=d.OpDTypes.supported_backward)
    def test_backward(self, device, dtype, op):
        works(device, dtype)

    @d.ops(OPS[:1], dtypes=d.OpDTypes.none)
    def test_claims(self, device, op):
        works(device)
        self.assertNotIn(torch.int8, op.supported_dtypes(device))

    @d.ops(OPS[:1], dtypes=d.OpDTypes.any_one)
    def test_skips(self, device, dtype, op):
        works(device)

    @d.ops(OPS[:1], dtypes=d.OpDTypes.any_one)
    def test_fails(self, device, dtype, op):
        self.assertEqual(torch.ones(1, device=device).item(), 2)

    @d.ops(OPS[:1], dtypes=d.OpDTypes.any_one)
    def test_inexact(self, device, dtype, op):
        self.assertEqual(torch.ones(1, device=device), torch.full((1,), 1.05, device=device))

    @modules([ModuleInfo(torch.nn.Linear, module_inputs_func=list)])
    def test_module(self, device, dtype, module_info, training):
        module_info.module_cls(2, 2, device=device, dtype=dtype)


def template(name):
    def test_it(self, device):
        works(device)

    return globals().setdefault(name, type(name, (TestCase,), {"test_it": test_it}))


d.instantiate_device_type_tests(TestDecorators, globals())
d.instantiate_device_type_tests(TestInfos, globals())
d.instantiate_device_type_tests(template("TestOpened"), globals(), only_for="cuda")
d.instantiate_device_type_tests(template("TestHost"), globals(), only_for=("cpu",))
d.instantiate_device_type_tests(template("TestExcepted"), globals(), except_for="sim")
