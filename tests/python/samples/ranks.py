"""Tests written as PyTorch writes its distributed ones."""

import torch
from torch.testing._internal import common_distributed as d
from torch.testing._internal.common_device_type import instantiate_device_type_tests


class TestRanks(d.DistributedTestBase):
    world_size = 1

    @d.requires_accelerator_dist_backend()
    @d.requires_gloo()
    @d.skip_if_lt_x_gpu(2)
    @d.skip_if_no_gpu
    def test_in_a_rank(self, device):
        self.assertEqual(self.backend(device), self.distributed_backend())
        self.assertEqual(torch.ones(2, device=device).sum().item(), 2)

    @d.requires_nccl()
    def test_other_backend(self, device):
        raise AssertionError

    @d.skip_if_lt_x_gpu(3)
    def test_more_devices(self, device):
        raise AssertionError


instantiate_device_type_tests(TestRanks, globals())
