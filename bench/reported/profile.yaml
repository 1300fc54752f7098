version: 1
devices:
  planted:
    extends: sim
    import: [devgauge.sim, reported.worker]
    capabilities: [inherited, large_memory]  # as the devices in the reports have
