# Activation functions and their backward kernels.
families:
  activation:
    family: pointwise
    dtypes: [floating]
    signed_zero: false
    exclude: [{operands: [self], given: [int64], reason: the CPU has no such kernel}]
  activation_backward:
    family: activation
    differentiable: false
    broadcast: false
    exclude: [{operands: [self, self_or_result, all], given: [nan], reason: which side of a kink a NaN falls on is not defined}]
  gated:
    family: activation
    batch: [5]
    dims: {n: [4, 1]}
    args: {self: [..., 2 * n], dim: -1}
    options: {leading: {dim: 0, self: [2 * n, ...]}}
    broadcast: false
    keeps_strides: false

ops:
  relu: {family: activation, dtypes: [real, -bool], oracle: exact}
  threshold:
    family: activation
    dtypes: [real, -bool]
    oracle: exact
    args: {threshold: 1, value: 7}
    variants:
      open:
        <<: &keeps_zeros
          dtypes: [floating]
          signed_zero: true
          only: {operands: [all], given: [zeros], reason: the variant is for the sign of a zero that passes}
        args: {threshold: -1}
  threshold_backward: {family: activation_backward, dtypes: [real, -bool], oracle: exact, args: {threshold: 1}, options: {threshold: [0]}}
  elu: {family: activation, signed_zero: true, options: {alpha: [1.5], scale: [0.75], input_scale: [2.5]}}
  elu_backward:
    family: activation_backward
    signed_zero: true
    args: {alpha: 1.5, scale: 0.75, input_scale: 2.5, is_result: false}
  celu: {family: activation, signed_zero: true, options: {alpha: [1.5]}}
  gelu: {family: activation, variants: {tanh: {args: {approximate: "'tanh'"}}}}
  gelu_backward:
    family: activation_backward
    signed_zero: true
    exclude:
      - {given: [float64], cpu_wrong: true, reason: oneDNN refuses what the CPU's own kernel takes}
      - {operands: [grad_output], given: [scalar, int64], cpu_wrong: true, reason: oneDNN refuses what the CPU's own kernel takes}
    variants: {tanh: {args: {approximate: "'tanh'"}}}
  hardshrink: {family: activation, oracle: exact, options: {lambd: [1.5]}, variants: {open: {<<: *keeps_zeros, args: {lambd: -0.5}}}}
  hardshrink_backward: {family: activation_backward, oracle: exact, args: {lambd: 1.5}}
  softshrink: {family: activation, options: {lambd: [1.5]}}
  softshrink_backward: {family: activation_backward, oracle: exact, args: {lambd: 1.5}}
  hardsigmoid: {family: activation, exclude: [{words: [twice], reason: torch has no second derivative}]}
  hardsigmoid_backward: {family: activation_backward}
  hardswish: {family: activation, signed_zero: true}
  hardswish_backward: {family: activation_backward}
  hardtanh: {family: activation, signed_zero: true, dtypes: [real, -bool, -uint8], oracle: exact, options: {min_val: [-2], max_val: [3]}, variants: {unsigned: {dtypes: [uint8], args: {min_val: 1, max_val: 6}, options: {min_val: ~}}}}
  hardtanh_backward: {family: activation_backward, oracle: exact, args: {min_val: -1, max_val: 2}}
  leaky_relu: {family: activation, signed_zero: true, options: {negative_slope: [0.3, -1.5]}}
  leaky_relu_backward: {family: activation_backward, signed_zero: true, args: {negative_slope: 0.3, self_is_result: false}}
  log_sigmoid_forward:
    family: activation
    compare: ["out[0]"]
    differentiated: [0]
    keeps_strides: false
    exclude: [{forms: [out], reason: only the CPU fills the buffer; other backends resize it}]
  log_sigmoid: {family: activation, keeps_strides: false}
  log_sigmoid_backward:
    family: activation_backward
    args: {buffer: "log_sigmoid_forward(self)[1]"}
    forward: log_sigmoid_forward(self)
    saved: [_, buffer]
    keeps_strides: false
    exclude: [{operands: [buffer], given: [float64], reason: only the CPU reads the buffer}]
  logit_backward:
    family: activation_backward
    signed_zero: true
    args: {self: "values([...], 0.05, 0.95)"}
    options: {eps: [0.25]}
    variants:
      clipped:
        args: {eps: 0.25}
        options: {eps: ~}
        only: {operands: [all], given: [inf], reason: "the variant is for infinities, which the clipping removes"}
  mish: {family: activation, signed_zero: true}
  mish_backward: {family: activation_backward, signed_zero: true}
  sigmoid_backward:
    family: activation_backward
    signed_zero: true
    dtypes: [inexact]
    args: {output: "values([...], 0, 1)"}
    exclude: [&complex_inf {dtypes: [complex], given: [inf], reason: a complex product with infinity depends on how it is written}]
  tanh_backward:
    family: activation_backward
    signed_zero: true
    dtypes: [inexact]
    args: {output: "values([...], -1, 1)"}
    exclude: [*complex_inf]
  rrelu_with_noise_backward:
    family: activation_backward
    args: {lower: 0.125, upper: 0.375, training: true, self_is_result: false}
    options: {self_is_result: []}
    exclude: [{operands: [self], given: [mismatched], reason: in training it is not read}]
  silu:
    family: activation
    dtypes: [inexact]
    backward: [floating]
    signed_zero: true
    exclude: [{dtypes: [complex], given: [inf, far, large], reason: the complex exponential overflows on the way}]
  silu_backward: {family: activation_backward, signed_zero: true}
  softplus: {family: activation, options: {beta: [2.5], threshold: [1]}}
  softplus_backward: {family: activation_backward, signed_zero: true, args: {beta: 2, threshold: 5}}
  _prelu_kernel:
    family: activation
    signed_zero: true
    broadcast: [weight]
    exclude: [{given: [host], reason: torch takes no CPU scalar here}]
  _prelu_kernel_backward: {family: activation_backward, results: [grad_input, grad_weight]}

  glu: {family: gated}
  glu_backward:
    family: gated
    args: {grad_output: [..., n]}
    options: {leading: {dim: 0, self: [2 * n, ...], grad_output: [n, ...]}}
    differentiable: false
  glu_jvp:
    family: gated
    dtypes: [float32, float64]
    args: {x: [..., 2 * n], dx: [..., 2 * n], glu: "glu(x, dim)"}
    options: {leading: ~}
    errors: {dim: ~}
    differentiable: false
  glu_backward_jvp:
    family: gated
    args: {x: [..., 2 * n], dx: [..., 2 * n], grad_glu: [..., n], dgrad_glu: [..., n], grad_x: "glu_backward(grad_glu, x, dim)"}
    options: {leading: ~}
    errors: {dim: ~}
    differentiable: false
    mixes: true
    steps: 2
    exclude: [{given: [inf, large, far], reason: "a sum of products, whose order decides what overflows"}]
