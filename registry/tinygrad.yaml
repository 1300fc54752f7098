# yaml-language-server: $schema=registry.schema.json
# tinygrad's torch backend: Python kernels on PrivateUse1, over tensors that have no storage.
# Put a checkout of tinygrad on PYTHONPATH; its DEV variable chooses the hardware.
# docs/results-backends.md lists its bugs.
version: 1

devices:
  tinygrad:
    extends: privateuse1
    device_type: tiny
    verified: x86-64 Linux, tinygrad a9069c177a with DEV=CPU and clang 14, torch 2.9.1
    import: [extra.torch_backend.backend]
    capabilities: []
    dynamo_backends: []

dtypes:
  tinygrad:
    # It has no complex dtype. It has bfloat16, but no such tensor can be put on it, so no op can
    # be judged in it. The upload's own test keeps that bug in view.
    default: [real, -bfloat16]
    ops:
      upload_dense: [default, bfloat16]
