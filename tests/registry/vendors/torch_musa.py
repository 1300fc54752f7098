"""After MooreThreads/torch_musa 2.7.1: core/mudnn.py and aten/utils/Utils.cpp."""

from types import SimpleNamespace

import stand_in
import torch

stand_in.register_listed("musa", "mccl", "MUSA_VISIBLE_DEVICES")
torch.backends.mudnn = SimpleNamespace(allow_tf32=True)
stand_in.rounds_dot_while(lambda: torch.backends.mudnn.allow_tf32)
stand_in.lacks_erfinv(RuntimeError("SetMUTensorDType Unsupported tensor dtype: Float"))
