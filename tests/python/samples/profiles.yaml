version: 1
devices:
  # Opens, borrows and narrows.
  eager:
    extends: sim
    like: cuda
    capabilities: [inherited, large_memory]
    dynamo_backends: [eager, aot_eager]
    distributed_backends: [gloo]
    rules:
      - {match: "upstream/*/test_opened_*", expect: run, reason: "works here"}
      - {match: "upstream/*/TestOpened/*", expect: run, reason: "works here"}
      - {match: "*/test_opened_and_failing", expect: xfail, reason: "known"}
      - {tests: [test_skipped_by_rule], expect: skip, reason: "too slow"}
      - {tests: [test_loose], tolerance: {atol: 0.1}, reason: "table lookup"}
      - {ops: [cos], dtypes: [float64], expect: skip, reason: "no double cosine"}
      - {match: "*/test_compiled", add_backends: [extra], reason: "one more"}
      - {match: "*/test_backendless", remove_backends: [eager, aot_eager], reason: "none work"}
  # Says as little as it can.
  bare:
    extends: sim
    capabilities: []
    distributed_backends: []
    rules:
      - {tests: [test_opened_large], expect: run, reason: "no rule can open this"}
  redirected:
    extends: sim
    redirect: cuda
    dynamo_backends: [eager]
    rules:
      - {tests: [test_fail_miscompiled], add_backends: [sim_graphs], reason: "its own compiler"}
      - tests: [test_fail_with_the_backend_of_a_rule]
        add_backends: [gloo]
        remove_backends: [simccl]
        reason: another backend
  fragile:
    extends: sim
    workers_per_device: 2
    recover_command: echo recovered >> recoveries
    rules:
      - {match: "*/test_expected_segfault", expect: xfail, reason: "known to crash"}
dtypes:
  eager:
    default: [all, -int16]
    ops:
      sin: {forward: [float16, float32, float64], backward: [float32]}
    modules:
      nn.Linear: [float32]
