# yaml-language-server: $schema=registry.schema.json
# The dtypes that each profile claims. docs/registry.md describes the keys.
version: 1

dtype_groups:
  integral: [uint8, int8, int16, int32, int64]
  reduced: [float16, bfloat16]
  floating: [reduced, float32, float64]
  complex: [complex64, complex128]
  inexact: [floating, complex]
  all: [bool, integral, inexact]
  real: [all, -complex]
  numeric: [all, -bool]
  wide_unsigned: [uint16, uint32, uint64]
  float8: [float8_e4m3fn, float8_e5m2]
  every_float8: [float8, float8_e4m3fnuz, float8_e5m2fnuz, float8_e8m0fnu]

dtypes:
  defaults:
    default: [all]

  cpu:
    default: [all, wide_unsigned, complex32, every_float8]

  sim:
    default: [all, every_float8]

  cuda:
    default: [all, wide_unsigned, complex32, every_float8]
    ops:
      # cuBLAS has no integer products.
      mm: &blas [inexact]
      bmm: *blas
      addmm: *blas
      addbmm: *blas
      baddbmm: *blas
      addmv: *blas
      mv: *blas
      dot: *blas
      vdot: *blas
      _trilinear: *blas
      igamma: &single_and_double [float32, float64]
      igammac: *single_and_double
      special_gammainc: *single_and_double
      special_gammaincc: *single_and_double
      cat: &no_scales [default, -float8_e8m0fnu]
      stack: *no_scales
      roll: [default, -every_float8]
      range: [default, -bfloat16]
      angle: [default, -reduced]
      histc: [default, -reduced]
      upsample_bilinear2d: [floating]
      upsample_bicubic2d: [floating]
      _amp_foreach_non_finite_check_and_unscale: [default, -bfloat16]
      _embedding_bag_per_sample_weights_backward: [default, -bfloat16]
      _add_relu: []
      convolution: [floating]
      _slow_conv2d_forward: [floating]
      slow_conv_dilated2d: [floating]
      slow_conv_dilated3d: [floating]
      slow_conv_transpose2d: [floating]
      slow_conv_transpose3d: [floating]
      avg_pool2d: [floating]
      avg_pool3d: [floating]
      max_pool2d_with_indices: [floating]
      max_pool3d_with_indices: [floating]
      slow_conv3d_forward: []
      mkldnn_rnn_layer: []
      histogram: []
      _histogramdd_bin_edges: []
      _histogramdd_from_bin_cts: []
      _histogramdd_from_bin_tensors: []
      _scaled_dot_product_flash_attention_for_cpu: []
      _scaled_dot_product_flash_attention_for_cpu_backward: []

  rocm:
    default: [all, every_float8]

  xpu:
    default: [all, float8]

  hpu:
    default: [all, -complex, -float64, float8]

  spyre:
    default: [all, -complex, -float64]

  mps:
    default: [all, -float64, -complex128]
