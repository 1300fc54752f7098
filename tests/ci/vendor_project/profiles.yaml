version: 1
devices:
  acme:
    extends: sim
    env: {ACME_MODE: eager}
    rules:
      - {match: "runtime/*.never_returns", expect: skip, reason: hangs the card}
      - {match: "runtime/*.counts/i=2", expect: xfail, reason: off by one}
  unplugged:
    device_type: unplugged
    import: [torch_unplugged]
  broken:
    device_type: broken
    import: [torch_broken]
