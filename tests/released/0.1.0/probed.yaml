# Drafted by `devgauge probe` from 73 cases of 2 ops.
version: 1
devices:
  sim:
    device_type: sim
    import: [devgauge.sim]
    capabilities: [native, strides, storage, streams, events, autocast, pinned_memory, generator, serialization, multi_device, inductor]
    # Registered with torch. The dynamo and distributed suites try them.
    dynamo_backends: [eager, aot_eager, inductor, sim_graphs]
    distributed_backends: [simccl]
dtypes:
  sim:
    default: [all, wide_unsigned, float8, complex32]
    ops:
      exp: [default, -float16]
