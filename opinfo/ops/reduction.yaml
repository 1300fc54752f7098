# Reductions and scans.
families:
  reduction:
    family: summing
    batch: [5, 7]
    args: {self: [...]}
  # Reducing the innermost dimension and reducing an outer one are different kernels.
  along_dim:
    family: reduction
    args: {dim: -1}
    options: {middle: {dim: 1, self: [..., 3]}}
    variants: {outer: {args: {dim: 0}}}
  along_dims:
    family: reduction
    args: {dim: [-1]}
    options: {dim: [None], apart: {dim: [0, 2], self: [..., 3]}, middle: {dim: [1], self: [..., 3]}}
    variants: {outer: {args: {dim: [0]}, options: {dim: ~, apart: ~, middle: ~}}}
  # The result is one of the elements, so nothing overflows.
  selection:
    family: reduction
    dtypes: [real]
    oracle: exact
    include: [{given: [large, denormal]}]
    exclude: [&nothing_computed {given: [tiny], reason: "nothing is computed, so it tells little"}]
  selection_along_dim:
    family: along_dim
    dtypes: [real]
    oracle: exact
    include: [{given: [large, denormal]}]
    exclude: [*nothing_computed]
  selection_along_dims:
    family: along_dims
    dtypes: [real]
    oracle: exact
    options: {dim: [[]]}
    include: [{given: [large, denormal]}]
    exclude: [*nothing_computed]
  # Any index of the selected value is right. The gradient follows the index, so it needs no ties.
  with_any_index:
    family: selection_along_dim
    args: {self: "distinct([...])"}
    options: {middle: {dim: 1, self: "distinct([..., 3])"}}
    let: {chosen: "pick(keepdim, out[1], unsqueeze(out[1], dim))"}
    compare: ["out[0]", "gather(self, dim, pick(rank, chosen, out[1]))"]
    exclude:
      - {backward: true, given: [expanded], reason: &ties "the gradient follows the index, and the values would tie"}
      - {dtypes: [reduced], backward: true, words: [middle], reason: *ties}
      - {backward: true, sizes: [past_65536], reason: *ties}
  # One element decides, and it is the last.
  truth:
    dtypes: [all]
    batch: [5, 7]
    oracle: exact
    let:
      last: "cast(view(arange(product(batch)) == product(batch) - 1, batch))"
    args: {self: "values([...], 0, 1)"}
    usual: zeros
    options: {zeros: {self: "zeros([...], dtype=T)"}, ones: {self: "ones([...], dtype=T)"}}
    variants:
      last_true: {dtypes: [bool, uint8, float32], args: {self: last}, options: {zeros: ~, ones: ~}}
      last_false: {dtypes: [bool, uint8, float32], args: {self: cast(last == 0)}, options: {zeros: ~, ones: ~}}
      any_value:
        dtypes: [floating]
        args: {self: [...]}
        options: {zeros: ~, ones: ~}
        exclude: [{sizes: [any], reason: the variant is for special values; the row has the sizes}]
  spread:
    family: along_dims
    slowness: 4
    dtypes: [inexact]
    options: {correction: [0, 2], shifted: {self: "values([...], 1000, 1001)"}}
    exclude: [{dtypes: [reduced], words: [shifted], reason: 16 bits cannot tell those values apart}]
  norm:
    family: along_dims
    dtypes: [inexact]
    options: {dim: ~}
    exclude:
      - &vanishing {given: [denormal], reason: their squares vanish}
      - {words: [twice], except: [{words: ["*=3"]}], reason: "the gradient has a constant norm, so only rounding errors are left"}
    variants:
      outer: {args: {dim: [0]}, options: {dim: ~, apart: ~, middle: ~}}
      unsquared:
        dtypes: [floating]
        args: {ord: 1, p: 1}
        only: {operands: [all], given: [denormal], reason: the variant is for values whose squares would vanish}
  # Factors near 1, so that a long product neither overflows nor vanishes.
  factors:
    family: along_dim
    dtypes: [all]
    domain: [0.9, 1.1]
    variants:
      outer: {args: {dim: 0}}
      lone:
        dtypes: [floating]
        batch: [1, 1]
        domain: [-inf, inf]
        only: {operands: [all], given: [far, large], reason: the variant is for values that a longer product could not take}
    options: {signed: {self: "values([...], -2, 2)"}, dtype: [float64], wide: {self: "cast((arange(7) == 0) * (past_float - 1) + ones([...], dtype=T))"}}
    exclude:
      - &wide_integers {words: [wide], except: {dtypes: [int32, int64]}, reason: only these hold integers that a float would round}
      - &complex_to_real {dtypes: [complex], words: [dtype=*], reason: the cast would drop the imaginary part}
      - {dtypes: [complex], sizes: [past_4096, past_65536, largest], reason: so long a product of complex factors overflows or vanishes}
      - {given: [far, wide, tiny], reason: the product would overflow or vanish}
  softmax:
    family: along_dim
    args: {half_to_float: false}
    options: {half_to_float: [], masked: {self: "masked_fill(values([...]), mask([...]), -inf)"}}
    exclude: [{backward: true, words: [masked], reason: a wholly masked row has no gradient}]
  softmax_backward:
    family: along_dim
    args: {self: ~, grad_output: [...], input_dtype: T}
    let: {logits: "values(shape(grad_output))"}
    options: {middle: {dim: 1, grad_output: [..., 3]}}
    errors: {dim: {dim: 17, output: [...]}}
    differentiable: false

ops:
  # In `narrow`, bytes are summed as bytes.
  sum:
    family: reduction
    dtypes: [all]
    options: {dtype: [float64]}
    exclude: [*complex_to_real]
    variants:
      narrow: &narrow
        dtypes: [uint8, int8]
        in_place: [integral]
        args: {dtype: T}
        options: {dtype: ~, middle: ~}
        only: {given: [offset, giant], except: {dims: [batch]}, reason: "the variant is for bytes that are summed as bytes, at an odd or a far address"}
  sum.dim_IntList: {family: along_dims, dtypes: [all], options: {dtype: [float64, float32]}, exclude: [*complex_to_real]}
  nansum: {family: along_dims, dtypes: [real], options: {dtype: [float64]}}
  mean: {family: reduction, dtypes: [inexact], options: {dtype: [float64]}, exclude: [*complex_to_real]}
  mean.dim: {family: along_dims, dtypes: [inexact], options: {dtype: [float64]}, exclude: [*complex_to_real]}
  prod: {family: factors, overloads: [dim_int, default]}
  var: {family: spread, overloads: [correction, dim]}
  std.correction: {family: spread, exclude: [{words: [twice], reason: "the gradient has a constant norm, so only rounding errors are left"}, *vanishing]}
  var_mean.correction:
    family: spread
    spreads: true
    exclude: [&running_mean {given: [inf], reason: "a running mean of infinities is NaN, and a sum divided at the end is not"}]
    results: [var, mean]
  std_mean.correction: {family: spread, spreads: true, exclude: [{words: [twice], reason: "the gradient has a constant norm, so only rounding errors are left"}, *running_mean, *vanishing], results: [std, mean]}
  # A complex logarithm is open by whole turns, which its exponential does not show.
  logsumexp:
    family: along_dims
    dtypes: [all]
    options: {dim: ~}
    compare: &exponential ["pick(is_complex, exp(out[0]), out[0])"]
    exclude:
      - {given: [wide], reason: such integers are first rounded to a float}
      - {dtypes: [complex], given: [far], reason: the phase of so large an exponent is lost to rounding}
  linalg_vector_norm:
    family: norm
    options: {ord: [0, 1, 3, 0.5, -1, inf, -inf], dim: [None], dtype: [float64]}
    exclude:
      - *complex_to_real
      - {backward: true, words: [ord=inf, ord=-inf],
         reason: &extreme_ties "the gradient goes to the extreme element, for which rounding makes ties"}
  linalg__powsum: {family: norm, options: {ord: [1, 3], dtype: [float64]}, differentiable: false, exclude: [*complex_to_real]}
  norm.ScalarOpt_dim:
    family: norm
    args: {p: 2}
    options: {p: [1, 3, inf]}
    exclude: [{backward: true, words: [p=inf], reason: *extreme_ties}]
  dist:
    family: reduction
    dtypes: [inexact]
    args: {other: [...]}
    options: {p: [1, 3]}
    broadcast: true
    exclude:
      - {words: [twice], reason: "the gradient has a constant norm, so only rounding errors are left"}
      - *vanishing
      - {given: [host], reason: torch takes no CPU scalar here}
  renorm: {family: along_dim, dtypes: [inexact], ranks: [2, 8], args: {p: 2, maxnorm: 5}, options: {p: [1, 3]}}
  trace:
    family: summing
    dtypes: [numeric]
    dims: {m: [5, 0, past_1024], n: [7, 0, past_1024]}
    args: {self: [m, n]}
    variants:
      square:
        dims: {n: [7, 0, past_1024]}
        args: {self: [n, n]}
        only: {dims: [n], sizes: [past_1024], except: {operands: [all]}, reason: the variant is for a long diagonal}
  hash_tensor: {family: selection_along_dims, differentiable: false, exclude: [{given: [nan, zeros], reason: it hashes bits}]}

  max: {family: selection}
  min: {family: selection}
  amax: {family: selection_along_dims}
  amin: {family: selection_along_dims}
  aminmax: {family: selection_along_dim, options: {dim: [None]}, differentiable: false}
  _aminmax: {family: selection_along_dim, overloads: [dim, default], differentiable: false, results: [min, max]}
  max.dim: {family: selection_along_dim}
  min.dim: {family: selection_along_dim}
  argmax: {family: selection_along_dim, dtypes: [real, -bool], options: {dim: [None]}, differentiable: false}
  argmin: {family: selection_along_dim, dtypes: [real, -bool], options: {dim: [None]}, differentiable: false}
  median: {family: selection, dtypes: [real, -bool]}
  nanmedian: {family: selection, dtypes: [real, -bool]}
  median.dim: {family: with_any_index, dtypes: [real, -bool]}
  nanmedian.dim: {family: with_any_index, dtypes: [real, -bool]}
  kthvalue: {family: with_any_index, dtypes: [real, -bool], args: {k: "most(1, pick(rank, shape(self)[dim], 1) // 2)"}, options: {k: [1]}, errors: {k: {k: 99}, dim: {dim: 17, k: 1}}}
  # Of several values that are equally common, any may be the mode; so one is made the commonest.
  mode:
    family: with_any_index
    let: {drawn: "distinct([...])"}
    args: {self: "pick(rank * product(batch), slice_scatter(drawn, expand_as(narrow(drawn, dim, 0, 1), slice(drawn, dim, 0, None, 2)), dim, 0, None, 2), drawn)"}
    scales: [self]
    options:
      middle: ~
      endless: {drawn: "masked_fill(distinct([...]), arange(7) == 0, inf)"}
      wide: {drawn: "distinct([...]) + 4 * past_float"}
    errors: {dim: {dim: 17, self: [...]}}
    differentiable: false
    exclude:
      - {words: [endless], except: {dtypes: [floating]}, reason: integers have no infinity}
      - *wide_integers

  any: {family: truth, overloads: [dim, default], args: {dim: -1}, options: {dim: [0]}}
  all: {family: truth, overloads: [dim, default], args: {dim: -1}, options: {dim: [0]}}
  any.dims: {family: truth, args: {dim: [-1]}, options: {dim: [None, [0, 1]]}, variants: ~}
  all.dims: {family: truth, args: {dim: [-1]}, options: {dim: [None, [0, 1]]}, variants: ~}
  count_nonzero.dim_IntList: {family: truth, args: {dim: [-1]}, options: {dim: [[0], [0, 1]]}}
  count_nonzero: {family: truth, options: {dim: [0]}, variants: ~}
  allclose:
    family: truth
    let: {last: "view(arange(product(batch)) == product(batch) - 1, batch)"}
    args: {self: [...], other: clone(self)}
    options:
      zeros: ~
      ones: ~
      rtol: {rtol: 0.75, other: "cast(self * 2)"}
      atol: {atol: 1.5, other: "cast(self + 1)"}
      equal_nan: {equal_nan: true, self: "cast(pick(is_inexact, full([...], nan), ones([...])))"}
    variants: {last_differs: {args: {other: "where(last, cast(self == 0), self)"}, options: {rtol: ~, atol: ~, equal_nan: ~}}}
  equal:
    family: truth
    let: {last: "view(arange(product(batch)) == product(batch) - 1, batch)"}
    args: {self: [...], other: clone(self)}
    options: {zeros: ~, ones: ~, longer: {other: [..., 2]}}
    variants: {last_differs: {args: {other: "where(last, cast(self == 0), self)"}, options: {longer: ~}}}

  cumsum:
    family: along_dim
    dtypes: [all]
    in_place: [int64, inexact]
    options: {dtype: [float64]}
    exclude:
      - *complex_to_real
      - {forms: [in_place], words: [dtype=*], reason: &own_dtype "in place, the dtype is the operand's"}
    variants: {outer: {args: {dim: 0}}, narrow: *narrow}
  cumprod: {family: factors, in_place: [int64, inexact], exclude: [{forms: [in_place], words: [dtype=*], reason: *own_dtype}]}
  logcumsumexp:
    family: along_dim
    dtypes: [inexact]
    compare: *exponential
    exclude:
      - {backward: true, sizes: [past_65536],
         reason: "the gradient is the exponential of a running sum, which loses too much of a long one"}
      - {dtypes: [complex], given: [far], reason: &compared the exponential that is compared loses too much}
      - {dtypes: [complex], size_over: 1024, reason: *compared}
  _logcumsumexp: {family: along_dim, differentiable: false, variants: ~, errors: {dim: ~}}
  cummax: {family: selection_along_dim}
  cummin: {family: selection_along_dim}
  _cummax_helper: &scan_helper
    family: selection
    ranks: [1, 8]
    batch: [[5, 1], [7, 1]]
    args: {values: zeros_like(self), indices: "zeros_like(self, dtype=int64)", dim: "rank - 1"}
    options: {dim: [0]}
    errors: {dim: ~}
    differentiable: false
    exclude: [{operands: [values], given: [neg], reason: torch cannot write through a lazy negation here}]
  _cummin_helper: *scan_helper

  _softmax: {family: softmax}
  _log_softmax: {family: softmax}
  _safe_softmax: {family: softmax, variants: ~, options: {dtype: [float64]}}
  _softmax_backward_data: {family: softmax_backward, args: {output: "softmax(logits, dim)"}, errors: {shape: {output: "values([..., 2])"}}}
  _log_softmax_backward_data: {family: softmax_backward, args: {output: "log_softmax(logits, dim)"}}
  # The first element of each row is kept, since a wholly masked row has no defined result.
  _masked_softmax:
    family: summing
    dims: {m: [5, 1], n: [7, 1]}
    args: {self: [m, n], mask: "mask(shape(self)) * (arange(shape(self)[1]) > 0)", dim: 1, mask_type: 2}
    exclude:
      - {operands: [self, all], given: [transposed], reason: its callers pass dense tensors}
      - {words: [twice], reason: torch has no second derivative}
    errors: {dim: ~}
  _masked_softmax_backward:
    family: summing
    dims: {m: [5, 1], n: [7, 1]}
    args:
      grad_output: [m, n]
      mask: "mask(shape(grad_output)) * (arange(shape(grad_output)[1]) > 0)"
      output: "_masked_softmax(values(shape(mask)), mask, 1, 2)"
      dim: 1
    errors: {dim: ~}
    differentiable: false
