"""Tests in PyTorch's style, with each way in which a name becomes an id."""

import torch
from torch.testing._internal.common_device_type import (
    dtypes,
    instantiate_device_type_tests,
    onlyCUDA,
)
from torch.testing._internal.common_utils import TestCase, parametrize


class TestSums(TestCase):
    @dtypes(torch.int8, torch.float32, torch.complex64)
    def test_ones(self, device, dtype):
        self.assertEqual(torch.ones(2, device=device, dtype=dtype).sum().item(), 2)

    @parametrize("size", [1, 3])
    def test_sized(self, device, size):
        self.assertEqual(torch.ones(size, device=device).sum().item(), size)

    def test_in_bfloat16(self, device):
        self.assertEqual(torch.ones(2, device=device, dtype=torch.bfloat16).sum().item(), 2)

    def test_known_to_fail(self, device):
        self.assertEqual(torch.ones(2, device=device).sum().item(), 3)

    @onlyCUDA
    def test_elsewhere(self, device):
        self.assertEqual(torch.ones(2, device=device).sum().item(), 2)


instantiate_device_type_tests(TestSums, globals())
