# yaml-language-server: $schema=registry.schema.json
# torch_xla: a graph compiler behind functionalization, with no storage, strides or streams.
# docs/results-backends.md lists its bugs.
version: 1

devices:
  # On the hardware that PJRT_DEVICE names; without it, on a TPU if there is one.
  xla:
    device_type: xla
    import: [torch_xla, torch_xla.distributed.xla_backend]
    setup: devgauge._vendors.xla:use_full_precision
    synchronize: torch_xla:sync
    seed: torch_xla:manual_seed
    fallback_counter: devgauge._vendors.xla:count_fallbacks
    env:
      XLA_SYNC_WAIT: "1"  # otherwise sync() only launches the graph
      # Without these, a process takes every chip, whichever are listed.
      TPU_CHIPS_PER_PROCESS_BOUNDS: 1,1,1
      TPU_PROCESS_BOUNDS: 1,1,1
    visible_devices_env: TPU_VISIBLE_CHIPS
    # Its ranks meet only under torch_xla.launch, so none are claimed.
    capabilities: [autocast]
    dynamo_backends: [openxla]
    distributed_backends: [xla]

  pjrt_cpu:
    extends: xla
    verified: x86-64 Linux, torch_xla 2.9.0 on PJRT's CPU, torch 2.9.1; a fifth of core smoke, and traces
    env:
      PJRT_DEVICE: CPU
      TPU_SKIP_MDS_QUERY: "1"  # or it may ask the network for a TPU
    workers_per_device: 16
