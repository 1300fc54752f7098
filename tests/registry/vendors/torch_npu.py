"""After Ascend/pytorch: CpuFallbackUtils.h and npu/npu_config.py."""

import os
from types import SimpleNamespace

import stand_in

_module = stand_in.register_listed("npu", "hccl", "ASCEND_RT_VISIBLE_DEVICES")
_module.conv = SimpleNamespace(allow_hf32=True)
stand_in.rounds_dot_while(lambda: _module.conv.allow_hf32)
stand_in.lacks_erfinv(
    RuntimeError("'aten::erfinv' would run on CPU, but CPU fallback is disabled by TORCH_NPU_..."),
    falls_back=os.getenv("TORCH_NPU_FALLBACK_CPU_DISABLE") != "1",
)
