# yaml-language-server: $schema=registry.schema.json
# torchax: a tensor subclass over JAX's arrays, served by a function mode and a dispatch mode.
# docs/results-backends.md lists its bugs.
version: 1

devices:
  torchax:
    extends: privateuse1
    device_type: jax
    verified: x86-64 Linux, torchax 0.0.13 on JAX 0.12's CPU, torch 2.9, a quarter of core smoke
    import: [torchax]
    setup: torchax:enable_globally
    # torch.manual_seed does not reach it. This is default_env(), which the set-up makes.
    seed: torchax:_env.manual_seed
    # What torchax.enable_accuracy_mode() sets. Without it, no dtype has 64 bits.
    env: {JAX_ENABLE_X64: "1", JAX_DEFAULT_MATMUL_PRECISION: highest}
    missing_messages: ["Operator with name * has no lowering"]
    workers_per_device: 1
    capabilities: []
    dynamo_backends: []
