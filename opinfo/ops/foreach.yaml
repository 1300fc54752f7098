# Ops over lists of tensors, and the fused optimisers.
families:
  # Tensors of unlike sizes, so that a kernel that packs them together must keep them apart.
  foreach:
    dtypes: [inexact]
    dims: {m: 5, n: 7}
    args:
      "Tensor[]": ["values([m, n])", "values([3])", "values([])"]
      Scalar: scalar(2.5)
      "Scalar[]": [scalar(2.5), scalar(-1.5), scalar(3)]
    exclude:
      - {dtypes: [complex], operands: [all], except: {operands: [all], given: [transposed]},
         reason: the row of the op on one tensor tests its complex values and layouts}
      - {ops: ["*_", "*_.*"], operands: [self], given: [neg, conj], reason: torch cannot write to a list of tensors that have lazy bits}
      - {dtypes: [float16, int32], sizes: [largest], reason: the row of the op on one tensor tests that size}
  foreach_unary: {family: foreach, options: {many: {self: "[values([2, 3]), values([1])] * 60"}}}
  foreach_binary: {family: foreach, dtypes: [numeric], overloads: [List, Scalar, ScalarList]}
  foreach_extremum: {family: foreach_binary, dtypes: [real, -bool], oracle: exact}
  foreach_reduction:
    family: foreach_unary
    mixes: true
    exclude:
      - {given: [large], reason: whether a partial sum overflows depends on the order of its terms}
      - {given: [denormal], reason: their squares vanish}
      - {dtypes: [float64], given: [huge], reason: the reference's own squares overflow}
  optimiser:
    dtypes: [floating]
    dims: {m: [5, 1], n: [7, 1]}
    overloads: [default, tensor_lr]
    args:
      "Tensor[]": ["values([m, n])", "values([3, 2])"]
      Tensor: "full([], 0.125)"
      float: 0.125
      state_steps: ["full([], 3.0)", "full([], 1.0)"]
      weight_decay: 0.0
      eps: 1.0e-3
      bool: false
    options:
      weight_decay: [0.25]
      grad_scale: {grad_scale: "full([], 4.0)"}
      overflowed: {found_inf: "full([], 1.0)"}
    unwidened: [state_steps, lr, grad_scale, found_inf]
    mixes: true
    length: 1
    steps: 2
    slowness: 4
    exclude:
      - {given: [strided, neg], except: {operands: [all], given: [transposed]},
         reason: "fused kernels walk each tensor's memory from end to end, so all must be dense in the same way"}
      - {given: [large, denormal, inf, far], reason: where a moment overflows or vanishes depends on the dtype in which a kernel works}
  adam:
    family: optimiser
    args:
      exp_avg_sqs: ["values([m, n], 0.1, 2)", "values([3, 2], 0.1, 2)"]
      max_exp_avg_sqs: []
      beta1: 0.9
      beta2: 0.95
    options:
      amsgrad: {amsgrad: true, max_exp_avg_sqs: ["values([m, n], 0.1, 2)", "values([3, 2], 0.1, 2)"]}
    exclude: [{words: [amsgrad], given: [nan], reason: whether a running maximum keeps a NaN is open}]

ops:
  _foreach_abs: {family: foreach_unary, dtypes: [numeric], in_place: [real]}
  _foreach_acos: {family: foreach_unary, domain: [-1, 1]}
  _foreach_asin: {family: foreach_unary, domain: [-1, 1]}
  _foreach_atan: {family: foreach_unary}
  _foreach_ceil: {family: foreach_unary, dtypes: [real, -bool], oracle: exact}
  _foreach_cos: {family: foreach_unary}
  _foreach_cosh: {family: foreach_unary}
  _foreach_erf: {family: foreach_unary, dtypes: [floating]}
  _foreach_erfc: {family: foreach_unary, dtypes: [floating]}
  _foreach_exp: {family: foreach_unary}
  _foreach_expm1: {family: foreach_unary}
  _foreach_floor: {family: foreach_unary, dtypes: [real, -bool], oracle: exact}
  _foreach_frac: {family: foreach_unary, dtypes: [floating], oracle: exact}
  _foreach_lgamma: {family: foreach_unary, dtypes: [floating], domain: [0.05, inf]}
  _foreach_log: {family: foreach_unary, domain: [0, inf]}
  _foreach_log10: {family: foreach_unary, domain: [0, inf]}
  _foreach_log1p: {family: foreach_unary, domain: [-1, inf]}
  _foreach_log2: {family: foreach_unary, domain: [0, inf]}
  _foreach_neg: {family: foreach_unary, dtypes: [numeric], oracle: exact}
  _foreach_reciprocal: {family: foreach_unary}
  _foreach_round: {family: foreach_unary, dtypes: [real, -bool], oracle: exact}
  _foreach_rsqrt: {family: foreach_unary, domain: [0, inf]}
  _foreach_sigmoid: {family: foreach_unary}
  _foreach_sign: {family: foreach_unary, dtypes: [real, -bool], oracle: exact}
  _foreach_sin: {family: foreach_unary}
  _foreach_sinh: {family: foreach_unary}
  _foreach_sqrt: {family: foreach_unary, domain: [0, inf]}
  _foreach_tan: {family: foreach_unary}
  _foreach_tanh: {family: foreach_unary}
  _foreach_trunc: {family: foreach_unary, dtypes: [real, -bool], oracle: exact}
  _foreach_zero_: {family: foreach_unary, dtypes: [all], oracle: exact}
  _foreach_copy_: {family: foreach, dtypes: [all], oracle: exact}

  _foreach_add: {family: foreach_binary, options: {alpha: [scalar(-1.5)]}}
  _foreach_sub: {family: foreach_binary, options: {alpha: [scalar(-1.5)]}}
  _foreach_mul: {family: foreach_binary, overloads: [List, Scalar, ScalarList, Tensor], args: {Tensor: []}}
  _foreach_div: {family: foreach_binary, dtypes: [inexact], overloads: [List, Scalar, ScalarList, Tensor], args: {Tensor: "divisors([])"}}
  _foreach_pow: {family: foreach_binary, dtypes: [floating], domain: [0, inf]}
  _foreach_maximum: {family: foreach_extremum}
  _foreach_minimum: {family: foreach_extremum}
  _foreach_clamp_max: {family: foreach_extremum}
  _foreach_clamp_min: {family: foreach_extremum}
  _foreach_addcmul: {family: foreach, overloads: [Scalar, ScalarList], options: {value: [scalar(-1.5)]}}
  _foreach_addcdiv: {family: foreach, overloads: [Scalar, ScalarList], options: {value: [scalar(-1.5)]}}
  _foreach_lerp: {family: foreach_binary, dtypes: [inexact]}
  _foreach_norm.Scalar:
    family: foreach_reduction
    options: {ord: [1, 3, inf], dtype: [float64]}
    exclude: [{dtypes: [complex], words: [dtype=*], reason: the cast would drop the imaginary part}]
  _foreach_max: {family: foreach_reduction, dtypes: [real], oracle: exact}

  _fused_adam_: {family: adam}
  _fused_adamw_: {family: adam}
  _fused_adagrad_: {family: optimiser, args: {state_sums: ["values([m, n], 0.1, 2)", "values([3, 2], 0.1, 2)"]}}
  _fused_sgd_: {family: optimiser, args: {momentum: 0.75}, options: {plain: {momentum: 0.0, momentum_buffer_list: []}}}
  _amp_foreach_non_finite_check_and_unscale_:
    family: foreach
    dtypes: [floating]
    args: {found_inf: "zeros([1])", inv_scale: "full([1], 0.25)"}
    oracle: exact
    exclude:
      - {given: [denormal], reason: "scaled down, they may be flushed"}
      - {given: [neg], reason: &lazy torch cannot write through a lazy negation here}
  _amp_update_scale_:
    dtypes: [float32]
    oracle: own
    args:
      self: "values([1], 1, 1024)"
      growth_tracker: "full([1], 2, dtype=int32)"
      found_inf: "zeros([1])"
      scale_growth_factor: 2.0
      scale_backoff_factor: 0.25
      growth_interval: 3
    options: {growth_interval: [5], overflowed: {found_inf: "ones([1])"}}
    exclude: [{given: [neg], reason: *lazy}]
