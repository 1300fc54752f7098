# Pointwise ops of one tensor.
families:
  exact_unary: {family: pointwise, oracle: exact}
  # Integers give floating-point results, which cannot be written in place.
  float_unary:
    family: pointwise
    in_place: [inexact]
    promotes: true
    exclude:
      - {given: [wide], reason: such integers are first rounded to a float}
      - {dtypes: [complex], given: [inf, zeros, ties, large],
         reason: a complex function's value on a branch cut or at infinity is up to the maths library}
  real_unary: {family: float_unary, dtypes: [real]}
  special_unary:
    family: real_unary
    dtypes: [real, -reduced]
    differentiable: false
    signed_zero: false
    slowness: 6
    exclude: [{dtypes: [int32], sizes: [largest], reason: "slow, and the same kernel as float32's"}]
  rounding: {family: exact_unary, dtypes: [real, -bool]}
  predicate: {family: exact_unary, differentiable: false}

ops:
  abs: {family: pointwise, dtypes: [numeric], in_place: [real], exclude: [{dtypes: [complex], words: [twice], reason: "the gradient has a constant norm, so only rounding errors are left"}]}
  acos: {family: float_unary, domain: [-1, 1]}
  acosh: {family: float_unary, domain: [1, inf]}
  angle: {family: float_unary}
  asin: {family: float_unary, domain: [-1, 1]}
  asinh: {family: float_unary}
  atan: {family: float_unary}
  atanh: {family: float_unary, domain: [-1, 1]}
  bitwise_not: {family: predicate, dtypes: [bool, integral]}
  ceil: {family: rounding}
  conj_physical: {family: exact_unary, dtypes: [complex]}
  _conj_physical: {family: exact_unary}
  cos: {family: float_unary}
  cosh: {family: float_unary}
  deg2rad: {family: real_unary, promotes: false}
  digamma: {family: real_unary, domain: [0.05, inf], options: {negative: {self: "values([...], -3.9, -3.1)"}}}
  erf: {family: real_unary}
  erfc: {family: real_unary}
  erfinv: {family: real_unary, domain: [-1, 1]}
  exp: {family: float_unary}
  exp2: {family: float_unary}
  expm1: {family: float_unary}
  floor: {family: rounding}
  frac: {family: exact_unary, dtypes: [floating], signed_zero: false}
  # Autograd raises 2 to the exponent in float32, whatever the dtype.
  frexp.Tensor: {family: exact_unary, dtypes: [floating], backward: [reduced, float32], compare: ["out[0]", "out[1] * isfinite(self)"]}
  i0: {family: real_unary, slowness: 8}
  isinf: {family: predicate, usual: inf}
  isnan: {family: predicate, usual: nan, variants: {float8: {family: moves_float8}}}
  isneginf: {family: predicate, usual: inf, dtypes: [real]}
  isposinf: {family: predicate, usual: inf, dtypes: [real]}
  lgamma: {family: real_unary, domain: [0.05, inf], options: {negative: {self: "values([...], -1.9, -1.1)"}}}
  log: {family: float_unary, domain: [0, inf], options: {negative: {self: "values([...], -2, 2)"}}}
  log10: {family: float_unary, domain: [0, inf]}
  log1p: {family: float_unary, domain: [-1, inf]}
  log2: {family: float_unary, domain: [0, inf]}
  logical_not: {family: predicate, usual: zeros}
  logit: {family: real_unary, domain: [0, 1], options: {eps: [0.25]}}
  mvlgamma:
    family: real_unary
    dtypes: [real, -bool]
    domain: [2, inf]
    args: {p: 2}
    slowness: 8
    options: {p: [3]}
    mixes: true
    promotes: false
    keeps_strides: false
    spreads: true
    exclude: [{given: [inf, zeros, denormal, tiny], reason: "they lie outside the domain, or add infinities"}]
  nan_to_num:
    family: exact_unary
    backward: [floating]
    variants:
      replacing: {dtypes: [floating], args: {nan: 1.5, posinf: 7.0, neginf: -3.0}}
  neg:
    family: exact_unary
    dtypes: [numeric]
    exclude: [{dtypes: [complex], given: [zeros], reason: "a backend may subtract from zero, which loses the sign of a zero part"}]
  polygamma: {family: real_unary, domain: [0.25, inf], args: {n: 1}, options: {n: [0, 2, 3]}, in_place: []}
  polygamma_: {family: real_unary, dtypes: [floating], domain: [0.25, inf], args: {n: 1}, options: {n: [2]}, differentiable: false, broadcast: false}
  rad2deg: {family: real_unary, promotes: false}
  reciprocal: {family: float_unary}
  round: {family: rounding}
  round.decimals: {family: pointwise, dtypes: [floating], oracle: own, args: {decimals: 1}, options: {decimals: [0, 2, -1]}}
  rsqrt: {family: float_unary, domain: [0, inf]}
  sgn: {family: pointwise, signed_zero: false}
  sigmoid: {family: float_unary}
  sign: {family: exact_unary, dtypes: [real], signed_zero: false}
  signbit: {family: predicate, dtypes: [real], exclude: [{given: [nan], reason: a NaN's sign is not kept}]}
  sin: {family: float_unary}
  # Near zero, its gradient's formula divides one rounding error by another.
  sinc: {family: float_unary, args: {self: "divisors([...])"}, steps: 2}
  sinh: {family: float_unary}
  sqrt: {family: float_unary, domain: [0, inf], options: {negative: {self: "values([...], -2, 2)"}}}
  tan: {family: float_unary}
  tanh: {family: float_unary}
  trunc: {family: rounding}

  special_airy_ai: {family: special_unary}
  special_bessel_j0: {family: special_unary}
  special_bessel_j1: {family: special_unary, signed_zero: true}
  special_bessel_y0: {family: special_unary, domain: [0, inf]}
  special_bessel_y1: {family: special_unary, domain: [0, inf]}
  special_entr: {family: real_unary, domain: [0, inf], signed_zero: false}
  special_erfcx: {family: special_unary, differentiable: true}
  special_i0e: {family: real_unary}
  special_i1: {family: real_unary, backward: [float32, float64]}
  special_i1e: {family: real_unary, backward: [float32, float64]}
  special_log_ndtr: {family: special_unary, differentiable: true}
  special_modified_bessel_i0: {family: special_unary}
  special_modified_bessel_i1: {family: special_unary, signed_zero: true}
  special_modified_bessel_k0: {family: special_unary, domain: [0, inf]}
  special_modified_bessel_k1: {family: special_unary, domain: [0, inf]}
  special_ndtr: {family: real_unary, promotes: false, steps: 2}
  special_ndtri: {family: special_unary, domain: [0, 1], differentiable: true}
  special_scaled_modified_bessel_k0: {family: special_unary, domain: [0, inf]}
  special_scaled_modified_bessel_k1: {family: special_unary, domain: [0, inf]}
  special_spherical_bessel_j0: {family: special_unary}
