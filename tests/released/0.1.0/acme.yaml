# Every key of registry 1, on a device that is sim with planted faults.
version: 1

capabilities:
  acme_scratchpad: Tensors can be placed in on-chip memory.

dtype_groups:
  acme_fast: [bfloat16, int8]

devices:
  acme_family:
    abstract: true
    extends: privateuse1
    device_type: sim
    import: [devgauge.sim]
    autoload: false
    setup: torch:get_default_dtype
    present_if: torch:sim.is_available
    env: {ACME_MODE: eager, ACME_LEVEL: 3, ACME_OLD: dropped below}
    visible_devices_env: SIM_VISIBLE_DEVICES
    start: fork
    workers_per_device: 2
    synchronize: torch:sim.synchronize
    timeout: 90
    startup_timeout: 240
    recover_command: "true"
    fallback_counter: devgauge.sim:fallback_count
    like: cuda
    rules: {ops: floor, expect: skip, reason: not written yet}

  acme:
    extends: acme_family
    verified: a simulator
    env: {ACME_OLD: null}
    capabilities: [inherited, -streams, acme_scratchpad]
    dynamo_backends: [eager, aot_eager, {name: sim_graphs, options: {}}]
    distributed_backends: [simccl]
    allow_fallback: false
    precision: {tf32: true, narrowed: {float64: float32}}
    gate:
      min_pass: 50
      min_coverage: 60
      suites:
        core: {min_pass: 45, min_coverage: 55}
    rules:
      - match: "core/sin/*"
        dtypes: [floating]
        expect: xfail
        error: is wrong
        reason: the last element is wrong
        link: https://example.com/acme/1
        expires: 2999-12-31
      - {ops: [cos], expect: xfail, torch: ">=2.9", reason: "kills the process"}
      - {ops: [cos], expect: skip, torch: "<2.0", reason: hangs}
      - {ops: [ceil], expect: xfail, strict: false, reason: wrong on some boards}
      - {ops: [trunc], expect: xfail, reason: "was wrong: <b>é</b>"}
      - {match: core/floor/float32/self=offset, expect: run, reason: this much is written}
      - {ops: [exp], dtypes: [half], tolerance: {rtol: 0.002, atol: 1e-4}, reason: table lookup}
      - {match: "dynamo/matmul/*", remove_backends: [aot_eager, sim_graphs], reason: too slow}
      - {match: "dynamo/matmul/*", expect: skip, reason: no compiler yet}
      - {match: "dynamo/graph_break/*", add_backends: [inductor], reason: being brought up}
      - {tests: [test_known_to_fail], expect: xfail, reason: off by one}

dtypes:
  acme:
    default: [all, -complex]
    ops:
      exp: {forward: [default, -int64], backward: [float64, acme_fast]}
      abs: [default, -torch.float16]
    modules:
      nn.LayerNorm: [bfloat16]
