"""After intel/torch-xpu-ops: XPUFallback.cpp."""

import os

import stand_in

stand_in.register_listed("ypu", "xccl", "ZE_AFFINITY_MASK")
stand_in.lacks_erfinv(
    NotImplementedError("'aten::erfinv' is not currently implemented for the XPU device."),
    falls_back=os.getenv("PYTORCH_ENABLE_XPU_FALLBACK", "0") != "0",
)
