# yaml-language-server: $schema=registry.schema.json
# FlagGems: Triton kernels that replace over 400 of CUDA's. docs/results-backends.md has its results.
version: 1

devices:
  flaggems:
    extends: cuda
    verified: FlagGems 5.0.2 on one NVIDIA H200, torch 2.11.0 with Triton 3.6; 31 of its ops
    import: [flag_gems]
    setup: flag_gems:enable
    start: spawn  # the import opens the GPU
    workers_per_device: 1  # kernels are tuned by timing them
    rules:
      # The inherited rules still hold for the kernels that FlagGems leaves to CUDA.
      - match: "core/*"
        ops: [_safe_softmax, _upsample_bicubic2d_aa, _upsample_bicubic2d_aa_backward, _weight_norm_interface, atan,
              avg_pool2d, avg_pool2d_backward, cumsum, hardsigmoid, hardswish, index_add, logical_and, logical_or,
              logical_xor, logspace, native_batch_norm, native_batch_norm_backward, native_group_norm,
              native_group_norm_backward, native_layer_norm, nll_loss2d_forward, reflection_pad1d, reflection_pad2d,
              scatter, scatter_add, std, var]
        expect: run
        reason: &replaced FlagGems replaces the kernel, so CUDA's faults do not excuse it.
      - match: ["modules/nn.AvgPool2d/*", "modules/nn.*BatchNorm?d/*", "modules/nn.Hardsigmoid/*", "modules/nn.NLLLoss/*"]
        expect: run
        reason: *replaced
      - match: ["core/*=out_of_range", "core/*=mismatched", "core/*error=*"]
        dangerous: true
        reason: Many kernels check neither indices nor shapes, so an invalid call may write outside its operands.
