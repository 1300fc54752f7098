# Pointwise ops of two or three operands.
families:
  binary:
    family: pointwise
    promotes: true
    exclude: [{dtypes: [complex], given: [inf, large], reason: how complex arithmetic overflows depends on how it is written}]
  with_alpha:
    family: binary
    overloads: [Tensor, Scalar]
    options: {alpha: [scalar(-1.5), 0]}
    exclude: [{dtypes: [bool], words: [alpha=0], reason: a bool tensor takes only a bool alpha}]
  float_binary:
    family: binary
    dtypes: [real]
    in_place: [inexact]
    exclude: [{given: [wide], reason: such integers are first rounded to a float}]
  exact_binary: {family: binary, oracle: exact}
  comparison:
    family: exact_binary
    overloads: [Tensor, Scalar]
    dtypes: [real]
    args: {Scalar: scalar(1)}
    usual: ties
    differentiable: false
    options: {endless: {other: inf}}
    exclude:
      - {words: [endless], except: {ops: ["*.Scalar"], dtypes: [floating]}, reason: the option is for a floating-point tensor and a number}
  logical: {family: exact_binary, differentiable: false}
  bitwise:
    family: logical
    dtypes: [bool, integral]
    overloads: [Tensor, Scalar, Scalar_Tensor]
  shift:
    family: logical
    dtypes: [integral]
    args: {other: "values([...], 0, 6)"}
    options: {past_width: {other: "values([...], 64, 100)"}}
  extremum:
    family: exact_binary
    dtypes: [real]
    exclude: [{operands: [all], given: [zeros], reason: which of two zeros is the larger is not defined}]
  bounding: {family: extremum, dtypes: [real, -bool], signed_zero: false, include: [{operands: [all], given: [zeros]}]}
  # The quotient is rounded, so the answer depends on the dtype.
  division:
    family: binary
    dtypes: [real, -bool]
    oracle: own
    signed_zero: false
    differentiable: false
  by_tensor: {family: division, args: {other: "divisors([...])"}}
  # Slow, so only one dtype has the largest case. The series converge only for moderate values.
  incomplete_gamma:
    family: float_binary
    dtypes: [floating]
    domain: [0.1, inf]
    differentiable: [other]
    steps: 4
    slowness: 18
    signed_zero: false
    exclude:
      - {dtypes: [float16], sizes: [largest], reason: too slow}
      - {ops: [special_*], sizes: [largest], reason: "too slow, and the same kernel as igamma's"}
      - {given: [large, denormal], reason: the series converge only for moderate values}
      - &no_host {given: [host], reason: torch takes no CPU scalar here}
  polynomial:
    family: float_binary
    dtypes: [real, -reduced]
    domain: [-1, 1]
    args: {n: "indices([...], 10, dtype=T)"}
    differentiable: false
    signed_zero: false
    promotes: false
    steps: 4
    slowness: 3
    # The lowest degrees take any value.
    variants:
      linear:
        dtypes: [float32, float64]
        domain: [-inf, inf]
        args: {n: "ones([...], dtype=T)"}
        signed_zero: true
        only: {operands: [all], given: [zeros, denormal, large], except: {words: [outside]},
               reason: the variant is for values that a higher degree could not take}
      constant:
        dtypes: [float32, float64]
        args: {n: "zeros([...], dtype=T)"}
        only: {operands: [all], given: [inf], except: {words: [outside]},
               reason: the variant is for values that a higher degree could not take}
    options: {outside: {x: "values([...], 710, 800)"}}
    spreads: true
    exclude:
      - {operands: [n], given: [out_of_range], reason: any degree is valid}
      - {given: [nan], cpu_wrong: true, reason: "before torch 2.14, the CPU answers NaN with a variable that it never set"}
      - {dtypes: [bool, uint8, int8], words: [outside], reason: the dtype cannot hold those values}
      - {dtypes: [int32], sizes: [largest], reason: too slow}

ops:
  add: {family: with_alpha}
  sub: {family: with_alpha, dtypes: [numeric]}
  rsub: {family: with_alpha, dtypes: [numeric]}
  _add_relu.Tensor: {family: with_alpha, dtypes: [integral, -uint8, float32, float64], promotes: false, differentiable: false, signed_zero: false}
  mul: {family: binary, overloads: [Tensor, Scalar]}
  div.Tensor: {family: float_binary, dtypes: [all], args: {other: "divisors([...])"}}
  div.Scalar: {family: float_binary, dtypes: [all]}
  div.Tensor_mode:
    family: by_tensor
    args: {rounding_mode: "'floor'"}
    signed_zero: true
    variants: {trunc: {args: {rounding_mode: "'trunc'"}}}
  div.Scalar_mode:
    family: division
    args: {rounding_mode: "'floor'"}
    options: {other: [scalar(-3)]}
    variants: {trunc: {args: {rounding_mode: "'trunc'"}}}
  floor_divide: {family: by_tensor, signed_zero: true}
  floor_divide.Scalar: {family: division, options: {other: [scalar(-3)]}}
  fmod.Tensor: {family: by_tensor, differentiable: [self], signed_zero: true}
  fmod.Scalar: {family: division, differentiable: true, options: {other: [scalar(-3)]}}
  remainder.Tensor: {family: by_tensor, differentiable: [self], signed_zero: true}
  remainder.Scalar:
    family: division
    differentiable: true
    options: {other: [scalar(-3)]}
    variants: {of_bools: {dtypes: [bool], in_place: [], args: {other: 2}, options: {other: ~}}}
  remainder.Scalar_Tensor:
    family: by_tensor
    exclude: [{dtypes: [integral], operands: [other], given: [nought], reason: an integer cannot be divided by zero}]
  gcd: {family: logical, dtypes: [integral], exclude: [*no_host]}
  lcm: {family: logical, dtypes: [integral], exclude: [*no_host, {operands: [all], given: [wide], reason: the result would overflow}]}

  pow.Tensor_Tensor:
    family: binary
    dtypes: [numeric]
    domain: [0, inf]
    options: {negative: {self: "values([...], -3, -1)", exponent: "cast(indices([...], 4, -3))"}}
    exclude:
      - {operands: [exponent, all], given: [wide], reason: the result would overflow}
      - {dtypes: [complex], given: [zeros, ties, far],
         reason: "a complex power at zero, on the branch cut or near overflow is up to the maths library"}
  pow.Tensor_Scalar:
    family: binary
    dtypes: [numeric]
    domain: [0, inf]
    options: {exponent: [0, 1, 2, 3, 0.5, -0.5, -1, -2], negative: {self: "values([...], -3, -1)", exponent: 3}}
    variants:
      cubed:
        dtypes: [bool, int32, int64]
        args: {exponent: 3}
        in_place: [integral]
        only: {words: [dense], reason: the variant is for exact integer powers}
        include: [{operands: [all], given: [wide]}]
      odd: {dtypes: [floating], args: {exponent: 3}, only: {operands: [all], given: [zeros], reason: the variant is for the sign of a zero}}
    exclude:
      - {given: [wide], reason: the result would overflow}
      - {dtypes: [integral], words: [exponent=-*, exponent=0.5],
         reason: "integers have no negative powers, and cannot take a fractional one in place"}
      - {dtypes: [complex], given: [zeros, ties], reason: a complex power at zero or on the branch cut is up to the maths library}
  ldexp.Tensor:
    family: float_binary
    dtypes: [all]
    promotes: false
    steps: 2
    exclude:
      - *no_host
      - {operands: [other, all], given: [far, large, inf], reason: 2 ** other may overflow first}
      - {dtypes: [int32], sizes: [largest], reason: too slow}
  pow.Scalar:
    family: binary
    dtypes: [all]
    domain: [0, inf]
    args: {self: "pick(is_bool, 3, scalar(2.5))"}
    options: {self: [1, 2]}
    exclude: [{given: [wide], reason: the result would overflow}]

  atan2: {family: float_binary}
  copysign:
    family: float_binary
    overloads: [Tensor, Scalar]
    oracle: exact
    exclude:
      - {operands: [other, all], given: [nan], reason: a NaN's sign is not kept}
      - {words: [twice], reason: "the gradient has a constant norm, so only rounding errors are left"}
  hypot: {family: float_binary, dtypes: [floating], exclude: [{words: [twice], reason: "the gradient has a constant norm, so only rounding errors are left"}]}
  igamma: {family: incomplete_gamma}
  igammac: {family: incomplete_gamma}
  special_gammainc: {family: incomplete_gamma}
  special_gammaincc: {family: incomplete_gamma}
  logaddexp:
    family: float_binary
    dtypes: [inexact]
    exclude:
      - *no_host
      - {dtypes: [complex], given: [far], reason: the phase of so large an exponent is lost to rounding}
  logaddexp2: {family: float_binary, dtypes: [floating], exclude: [*no_host]}
  nextafter: {family: exact_binary, dtypes: [floating], differentiable: false, promotes: false, exclude: [*no_host]}
  heaviside: {family: logical, usual: zeros, dtypes: [real], promotes: false}
  xlogy:
    family: float_binary
    overloads: [Tensor, Scalar_Self, Scalar_Other]
    domain: [0, inf]
    signed_zero: false
    options: {ignored: {self: "cast(mask([...]))", other: "where(self == 0, inf, values([...], 1, 2))"}}
    exclude:
      - {words: [ignored], except: {ops: ["*.Tensor", "*.OutTensor"], dtypes: [floating]},
         reason: the option is for two floating-point tensors}
      - {backward: true, words: [ignored], reason: there is no gradient at infinity}
  special_xlog1py: {family: float_binary, domain: [-1, inf], signed_zero: false}
  special_zeta:
    family: float_binary
    dtypes: [real, -reduced, -bool]
    domain: [1.5, inf]
    differentiable: [other]
    steps: 2
    slowness: 36
    exclude: [{dtypes: [int32], sizes: [largest], reason: too slow}]
    variants: {poles: {dtypes: [bool], differentiable: false, exclude: [{sizes: [largest], reason: too slow}]}}
  complex: {family: exact_binary, dtypes: [float32, float64], makes_complex: true, promotes: false, exclude: [*no_host]}
  polar: {family: binary, dtypes: [float32, float64], makes_complex: true, domain: [0, inf], promotes: false, exclude: [*no_host]}

  eq: {family: comparison, dtypes: [all]}
  ne: {family: comparison, dtypes: [all]}
  lt: {family: comparison}
  le: {family: comparison}
  gt: {family: comparison}
  ge: {family: comparison}
  logical_and:
    family: logical
    usual: zeros
    exclude: [&no_host_self {operands: [self], given: [host], reason: torch takes no CPU scalar here}]
  logical_or: {family: logical, usual: zeros, exclude: [*no_host_self]}
  logical_xor: {family: logical, usual: zeros, exclude: [*no_host_self]}
  bitwise_and: {family: bitwise}
  bitwise_or: {family: bitwise}
  bitwise_xor: {family: bitwise}
  bitwise_left_shift.Tensor: {family: shift}
  bitwise_right_shift.Tensor: {family: shift}
  __lshift__.Tensor: {family: shift}
  __rshift__.Tensor: {family: shift}
  bitwise_left_shift.Tensor_Scalar: {family: logical, dtypes: [integral], args: {other: 3}}
  bitwise_right_shift.Tensor_Scalar: {family: logical, dtypes: [integral], args: {other: 3}}
  __lshift__.Scalar: {family: logical, dtypes: [integral], args: {other: 3}}
  __rshift__.Scalar: {family: logical, dtypes: [integral], args: {other: 3}}

  maximum: {family: extremum}
  minimum: {family: extremum}
  fmax: {family: extremum}
  fmin: {family: extremum}
  clamp:
    family: bounding
    args: {min: scalar(1), max: 3}
    options: {min: [None], max: [None], crossed: {min: 3, max: 1}}
    exclude:
      - {given: [wide], reason: both bounds would hide such values}
      - &unbounded {words: [min=None], with: [max=None], reason: it needs a bound}
    variants:
      below:
        dtypes: [int32, int64]
        args: {max: None}
        options: {min: ~, max: ~, crossed: ~}
        only: {operands: [all], given: [wide], reason: the variant is for integers that a float would round}
  clamp.Tensor:
    family: extremum
    dtypes: [real, -bool]
    args: {min: [...], max: [...]}
    options: {min: [None], max: [None]}
    exclude: [*no_host, *unbounded]
  clamp_min: {family: bounding, args: {Scalar: scalar(1)}}
  clamp_max: {family: bounding, args: {Scalar: scalar(1)}}
  clamp_min.Tensor: &by_tensor_bound {family: extremum, exclude: [*no_host]}
  clamp_max.Tensor: *by_tensor_bound

  where.self: {family: exact_binary, args: {condition: "mask([...])"}, promotes: [self, other], variants: {float8: {family: moves_float8}}}
  masked_fill.Scalar:
    family: exact_binary
    args: {mask: "mask([...])"}
    options: {value: [-inf]}
    promotes: false
    broadcast: [mask]
    keeps_strides: false
    exclude:
      - *no_host
      - {dtypes: [bool, integral], words: [value=-inf], reason: integers have no infinity}
  masked_fill.Tensor:
    family: exact_binary
    args: {mask: "mask([...])", value: []}
    promotes: false
    broadcast: [mask]
    keeps_strides: false
    exclude: [*no_host]
  fill.Scalar: {family: exact_binary, promotes: false, options: {value: [0]}, variants: {float8: {family: moves_float8}}}
  fill.Tensor:
    family: exact_binary
    args: {value: []}
    promotes: false
    broadcast: false
    exclude:
      - {given: [mismatched], reason: "the value is 0-dim, and fits any shape"}
      - {operands: [self], given: [stray], reason: that would be a call on the CPU}
  zero_: {family: logical, promotes: false, variants: {float8: {family: moves_float8}}}

  addcmul:
    family: binary
    dtypes: [numeric]
    options: {value: [scalar(-1.5), 0]}
    exclude: [{operands: [self, tensor1], given: [host], reason: torch takes no CPU scalar here}]
  addcdiv: {family: binary, dtypes: [inexact], args: {tensor2: "divisors([...])"}, options: {value: [scalar(-1.5), 0]}, exclude: [*no_host]}
  lerp.Tensor:
    family: binary
    dtypes: [inexact]
    promotes: false
    signed_zero: false
    exclude: [{operands: [self, end], given: [host], reason: torch takes no CPU scalar here}]
  lerp.Scalar:
    family: binary
    dtypes: [inexact]
    args: {weight: 0.3}
    options: {weight: [0, 0.75, 1, scalar(1.5)]}
    promotes: false
    signed_zero: false
    exclude: [*no_host]

  special_chebyshev_polynomial_t: {family: polynomial}
  special_chebyshev_polynomial_u: {family: polynomial}
  special_chebyshev_polynomial_v: {family: polynomial}
  special_chebyshev_polynomial_w: {family: polynomial}
  special_shifted_chebyshev_polynomial_t: {family: polynomial, domain: [0, 1]}
  special_shifted_chebyshev_polynomial_u: {family: polynomial, domain: [0, 1]}
  special_shifted_chebyshev_polynomial_v: {family: polynomial, domain: [0, 1]}
  special_shifted_chebyshev_polynomial_w: {family: polynomial, domain: [0, 1]}
  special_hermite_polynomial_h: {family: polynomial}
  special_hermite_polynomial_he: {family: polynomial}
  special_laguerre_polynomial_l: {family: polynomial}
  special_legendre_polynomial_p: {family: polynomial}
