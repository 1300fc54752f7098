"""The usual way to test a device's ops: op_db's samples, on it and on the CPU, under pytest.

speed.py runs this file. Each test appends its start, its end and its compared calls to USUAL_LOG.
"""

import importlib
import os
import time
from typing import Any

import torch

for module in os.environ["USUAL_IMPORTS"].split():
    importlib.import_module(module)

# These read the registered devices when they are imported.
from torch.testing._internal import common_device_type, common_utils  # noqa: E402
from torch.testing._internal.common_methods_invocations import op_db  # noqa: E402

NAMES = os.environ["USUAL_OPS"].split(",")
DTYPES = [getattr(torch, name) for name in os.environ["USUAL_DTYPES"].split(",")]
CHOSEN = [op for op in op_db if op.name in NAMES]
upstream: Any = common_device_type


def on_cpu(value: object) -> object:
    return value.cpu() if isinstance(value, torch.Tensor) else value


def compare(self: Any, device: str, dtype: torch.dtype, op: Any) -> None:
    began, calls = time.time(), 0
    try:
        for sample in op.sample_inputs(device, dtype):
            host = sample.transform(on_cpu)
            got = op(sample.input, *sample.args, **sample.kwargs)
            expected = op(host.input, *host.args, **host.kwargs)
            calls += 1
            self.assertEqual(got, expected, exact_device=False)
    finally:
        with open(os.environ["USUAL_LOG"], "a") as log:
            print(began, time.time(), calls, file=log)


class TestAgainstCpu(common_utils.TestCase):
    test_op = upstream.ops(CHOSEN, allowed_dtypes=DTYPES)(compare)


upstream.instantiate_device_type_tests(TestAgainstCpu, globals(), except_for=["cpu", "lazy"])
