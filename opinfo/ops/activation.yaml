# Activation functions and their backward kernels.
families:
  activation: {family: pointwise, dtypes: [floating], signed_zero: false, without: ["self=int64"]} # the CPU has no such kernel
  # Which side of a kink a NaN falls on is not defined.
  activation_backward: {family: activation, differentiable: false, broadcast: false, without: ["self*=nan", "all=nan"]}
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
  threshold: {family: activation, dtypes: [real, -bool], oracle: exact, args: {threshold: 1, value: 7}, variants: {open: {<<: &keeps_zeros {dtypes: [floating], signed_zero: true, without: ["*", "!all=zeros"]}, args: {threshold: -1}}}}
  threshold_backward: {family: activation_backward, dtypes: [real, -bool], oracle: exact, args: {threshold: 1}, options: {threshold: [0]}}
  elu: {family: activation, signed_zero: true, options: {alpha: [1.5], scale: [0.75], input_scale: [2.5]}}
  elu_backward:
    family: activation_backward
    signed_zero: true
    args: {alpha: 1.5, scale: 0.75, input_scale: 2.5, is_result: false}
  celu: {family: activation, signed_zero: true, options: {alpha: [1.5]}}
  gelu: {family: activation, variants: {tanh: {args: {approximate: "'tanh'"}}}}
  gelu_backward: {family: activation_backward, signed_zero: true, without: ["grad_output=scalar", "grad_output=int64", "*=float64"], # oneDNN refuses what the CPU's own kernel takes
                  variants: {tanh: {args: {approximate: "'tanh'"}}}}
  hardshrink: {family: activation, oracle: exact, options: {lambd: [1.5]}, variants: {open: {<<: *keeps_zeros, args: {lambd: -0.5}}}}
  hardshrink_backward: {family: activation_backward, oracle: exact, args: {lambd: 1.5}}
  softshrink: {family: activation, options: {lambd: [1.5]}}
  softshrink_backward: {family: activation_backward, oracle: exact, args: {lambd: 1.5}}
  hardsigmoid: {family: activation}
  hardsigmoid_backward: {family: activation_backward}
  hardswish: {family: activation, signed_zero: true}
  hardswish_backward: {family: activation_backward}
  hardtanh: {family: activation, signed_zero: true, dtypes: [real, -bool, -uint8], oracle: exact, options: {min_val: [-2], max_val: [3]}, variants: {unsigned: {dtypes: [uint8], args: {min_val: 1, max_val: 6}, options: {min_val: ~}}}}
  hardtanh_backward: {family: activation_backward, oracle: exact, args: {min_val: -1, max_val: 2}}
  leaky_relu: {family: activation, signed_zero: true, options: {negative_slope: [0.3, -1.5]}}
  leaky_relu_backward: {family: activation_backward, signed_zero: true, args: {negative_slope: 0.3, self_is_result: false}}
  # Only the CPU fills the buffer; other backends resize it, so the out= form is the public op's.
  log_sigmoid_forward: {family: activation, compare: ["out[0]"], differentiated: [0], keeps_strides: false, without: ["*.output/*/*"]}
  log_sigmoid: {family: activation, keeps_strides: false}
  log_sigmoid_backward:
    family: activation_backward
    args: {buffer: "log_sigmoid_forward(self)[1]"}
    forward: log_sigmoid_forward(self)
    saved: [_, buffer]
    keeps_strides: false
    without: ["buffer=float64"]
  logit_backward:
    family: activation_backward
    signed_zero: true
    args: {self: "values([...], 0.05, 0.95)"}
    options: {eps: [0.25]}
    variants: {clipped: {args: {eps: 0.25}, options: {eps: ~}, without: ["*", "!all=inf"]}}
  mish: {family: activation, signed_zero: true}
  mish_backward: {family: activation_backward, signed_zero: true}
  sigmoid_backward: {family: activation_backward, signed_zero: true, dtypes: [inexact], args: {output: "values([...], 0, 1)"}, without: ["*/complex*/*=inf"]}
  tanh_backward: {family: activation_backward, signed_zero: true, dtypes: [inexact], args: {output: "values([...], -1, 1)"}, without: ["*/complex*/*=inf"]}
  rrelu_with_noise_backward:
    family: activation_backward
    args: {lower: 0.125, upper: 0.375, training: true, self_is_result: false}
    options: {self_is_result: []}
    without: ["self=mismatched"] # in training it is not read
  silu: {family: activation, dtypes: [inexact], backward: [floating], signed_zero: true, without: ["*/complex*/*=inf", "*/complex*/*=far", "*/complex*/*=large"]}
  silu_backward: {family: activation_backward, signed_zero: true}
  softplus: {family: activation, options: {beta: [2.5], threshold: [1]}}
  softplus_backward: {family: activation_backward, signed_zero: true, args: {beta: 2, threshold: 5}}
  _prelu_kernel: {family: activation, signed_zero: true, broadcast: [weight], without: ["*=host"]}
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
    without: ["*=inf", "*=large", "*=far"] # a sum of products, whose order decides what overflows
