"""Tests written for CUDA, as PyTorch's are. Each name starts with its status under `redirect`."""

import unittest

import torch
import torch.distributed as dist
from cuda_helper import ones
from torch.cuda.amp import autocast
from torch.testing._internal import common_device_type as generic
from torch.testing._internal import common_distributed as d
from torch.testing._internal.common_cuda import TEST_CUDNN, TEST_MULTIGPU
from torch.testing._internal.common_utils import TEST_CUDA, TestCase

IS_RECENT = torch.cuda.is_available() and torch.cuda.get_device_capability() >= (8, 0)
needs_cuda = unittest.skipUnless(TEST_CUDA, "no CUDA")


class TestNames(TestCase):
    @unittest.skipIf(not TEST_MULTIGPU, "one GPU")
    def test_pass_devices(self):
        x = torch.ones(2)
        placed = x.cuda(), x.cuda(1), x.cuda(device="cuda:1"), x.to(f"cuda:{0}"), ones()
        assert [str(each.device) for each in placed] == ["sim:0", "sim:1", "sim:1", *["sim:0"] * 2]
        assert torch.nn.Linear(2, 2).cuda().weight.is_cuda
        assert not x.is_cuda

    def test_pass_runtime(self):
        torch.cuda.manual_seed(1)
        first = torch.rand(4, device="cuda")
        torch.cuda.random.manual_seed(1)
        with torch.cuda.stream(torch.cuda.Stream()), autocast():
            assert (first @ first.expand(4, 4)).dtype == torch.float16
            torch.cuda.Event().record()
        torch.cuda.synchronize()
        self.assertEqual(first, torch.rand(4, device="cuda"))

    def test_pass_torch_is_not_deceived(self):
        assert eval("torch.cuda.is_available()") == (
            torch._C._get_accelerator().type == "cu" + "da"
        )
        assert ["torch.cuda", "is", "a", "word"][0] == "torch.cu" + "da"
        ones()

    def test_pass_fused_optimizer(self):
        from torch.testing._internal.common_optimizers import optim_db

        (info,) = (each for each in optim_db if each.name == "Adam")
        assert "cuda" in info.supports_fused_on
        ones()

    def test_pass_through_a_helper(self):
        self.helper()

    def helper(self):
        ones()

    def test_skip_on_the_host(self):
        torch.ones(2).sum()

    @needs_cuda
    def test_skip_without_an_op(self):
        torch.cuda.synchronize()

    @needs_cuda
    def test_fail_wrong_kernel(self):
        self.assertEqual(ones().erf(), torch.ones(2).erf())

    def test_fallback_kernel(self):
        ones().erfinv()

    @unittest.skipIf(not TEST_CUDNN, "no cuDNN")
    def test_unsupported_cudnn(self):
        ones()

    @unittest.skipUnless(IS_RECENT, "old GPU")
    def test_unsupported_capability(self):
        ones()

    def test_unsupported_graph_though_caught(self):
        with self.assertRaises(Exception):  # noqa: B017
            ones(), torch.cuda.CUDAGraph()

    def test_unsupported_by_the_module(self):
        torch.cuda._sleep(1)

    def test_fail_miscompiled(self):
        self.assertEqual(torch.compile(lambda x: x.cuda().cos())(torch.ones(2)), ones().cos())

    def test_skip_no_compiler(self):
        torch.compile(lambda x: x.sin())(ones())


class TestGeneric(TestCase):
    def test_pass_open(self, device):
        torch.ones(2, device=device)

    @generic.onlyCUDA
    def test_pass_only_cuda(self, device):
        torch.ones(2, device=device)

    @generic.onlyCUDA
    @generic.skipCUDAIfNoCudnn
    def test_unsupported_only_cudnn(self, device):
        torch.ones(2, device=device)

    @generic.onlyCPU
    def test_skip_only_cpu(self, device):
        torch.ones(2, device=device)

    @generic.dtypes(torch.float32)
    @generic.dtypesIfCUDA(torch.float16)
    def test_pass_dtypes(self, device, dtype):
        torch.ones(2, device=device, dtype=dtype)


generic.instantiate_device_type_tests(TestGeneric, globals())


class TestRanks(getattr(d, "MultiProcContinousTest", None) or d.MultiProcContinuousTest):
    world_size = 1

    @classmethod
    def backend_str(cls):
        return "nccl"

    @d.requires_nccl()
    def test_fail_with_the_backend_of_a_rule(self):
        ones()
        raise ValueError(f"{dist.get_backend()} for {dist.Backend.NCCL}")

    @d.requires_nccl()
    @d.skip_if_lt_x_gpu(1)
    def test_unsupported_after_a_failure(self):
        assert dist.get_backend() == "simccl"
        dist.all_reduce(ones())
        dist.ProcessGroupNCCL.Options()
