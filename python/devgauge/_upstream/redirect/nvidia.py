"""The names by which a test asks for something that only NVIDIA's, or AMD's, own stack has."""

from __future__ import annotations

import re
from collections.abc import Iterable

# In torch, torch._C and torch.ops.aten.
ENTRY_POINT = re.compile(r"_?(cudnn|miopen|cslt)_|_cuda_")
# They leave other devices alone, so they mean something only on a test that is for CUDA alone.
CUDA_SKIP = re.compile(r"skipCUDAIf(NoCudnn|CudnnVersionLessThan|NotRocm|NoMiopen|NotMiopen\w+)")

_NEEDS = {
    "cuDNN": r"(?i:.*cudnn.*)",
    "ROCm": r"(?i:.*miopen.*)|skipCUDAIfNotRocm|runOnRocm\w*",
    "a CUDA compute capability": r"SM\d+OrLater|IS_(SM\d+|[AH]100|BIG_GPU)|sm_is_or_\w+"
    r"|(cuda\.)?get_device_capability|cuda\.(get_arch_list|major|minor|gcnArchName)",
    "a CUDA attention or float8 kernel": r"PLATFORM_SUPPORTS_(\w+_ATTENTION|FUSED_SDPA|FP8|MX\w+)",
    "CUDA graphs": r"TEST_CUDA_GRAPH|cuda\.(CUDAGraph|graphs?|graph_pool_handle|make_graphed\w+)",
    "NVRTC": r"cuda\.(jiterator|_compile_kernel)",
    "NCCL itself": r"ProcessGroupNCCL|requires_nccl_version|requires_multicast_support|cuda\.nccl",
    "a CUDA library": r"_?cslt_\w+|TEST_(MAGMA|CUDA_CUDSS|NUMBA_CUDA)|cuda\.(tunable|gds|nvtx)",
    "the CUDA runtime": r"_cuda_\w+|CUDA_HOME|cuda\.(cudart|profiler)",
}
_PATTERNS = {what: re.compile(pattern) for what, pattern in _NEEDS.items()}


def reason(names: Iterable[str]) -> str | None:
    """Why a test that uses these names is unsupported. Those of torch.cuda start with "cuda."."""
    listed = list(names)
    found = (what for what, pattern in _PATTERNS.items() if any(map(pattern.fullmatch, listed)))
    return next((f"needs {what}, which only NVIDIA or AMD has" for what in found), None)
