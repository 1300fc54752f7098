# Sorting, searching, counting and sets.
families:
  ordering:
    family: movement
    dtypes: [real]
    mixes: true
    slowness: 6
    signed_zero: false # the two zeros are equal, so either may come first
    batch: [5, 7]
    args: {self: "distinct([...])", dim: -1}
    variants: {outer: {args: {dim: 0}}}
    include: [{given: [ties]}]
    exclude:
      - {backward: true, given: [expanded], reason: &ties "the gradient follows the index, and the values would tie"}
      - {backward: true, sizes: [past_65536], reason: *ties}
  uniqueness:
    family: ordering
    batch: [35]
    ranks: [0, 6]
    args: {self: "cast(indices([...], 9, -3))", return_inverse: true, return_counts: true, dim: ~}
    let: {sizes: [...]}
    scales: [self]
    # Unsorted results may come in any order, and those not asked for may be anything.
    options:
      sorted: []
      wide: {self: "cast(indices(sizes, 4) + past_float)"}
      endless: {self: "cast(1 / indices(sizes, 9, -3))"}
    compare: ["out[0]", "pick(return_inverse, out[1], None)", "pick(return_counts, out[2], None)"]
    exclude:
      - &wide_integers {words: [wide], except: {dtypes: [int32, int64]}, reason: only these hold integers that a float would round}
      - {words: [endless], except: {dtypes: [floating]}, reason: integers have no infinity}
    differentiable: false
    variants: ~
  unique_rows:
    family: uniqueness
    batch: ~
    dims: {m: [9, 1, past_65536], n: [2, 1, past_1024]}
    args: {self: "cast(indices([m, n], 2))", dim: 0}
    let: {sizes: [m, n]}
    options: {dim: [1]}
  search:
    family: movement
    dtypes: [real, -bool]
    dims: {k: 9}
    batch: [5, 7]
    differentiable: false
    include: [{given: [ties]}]
  # Values lie at the middles of bins, where rounding cannot move them to the next.
  binning:
    dtypes: [float32, float64]
    mixes: true
    dims: {n: 35}
    let: {middles: "cast(indices([n], 12, -6)) + 0.5", points: "cast(indices([n, 2], 8, -4)) + 0.5"}
    scales: [self]
    exclude: [{operands: [self], given: [denormal], reason: they lie on an edge}]

ops:
  sort: {family: ordering, compare: ["out[0]", "gather(self, dim, out[1])", "sort(out[1], dim)[0]"]}
  sort.stable:
    family: ordering
    args: {self: [...], stable: true}
    options: {descending_ties: {descending: true, self: "cast(indices([..., 300], 3))"}}
  topk:
    family: ordering
    dtypes: [real, -bool]
    args: {k: "pick(rank, least(shape(self)[dim], 3 + shape(self)[dim] // 16), 1)"}
    options: {k: [0, 1, 5]}
    errors: {k: {k: 99}, dim: {dim: 17, k: 1}}
    let: {ordered: "pick(sorted, out[0], sort(out[0], dim)[0])"}
    compare: [ordered]
    holds:
      - "isclose(gather(self, dim, out[1]), out[0], 0.0, 0.0, True)"
      - "pick(rank, diff(sort(out[1], dim)[0], 1, dim) > 0, True)"
    exclude: [{backward: true, words: [sorted=false], reason: the incoming gradient would meet the results in any order}]

  _unique: {family: uniqueness, compare: ["out[0]", "pick(return_inverse, out[1], None)"], results: [values, inverse]}
  _unique2: {family: uniqueness, results: [values, inverse, counts]}
  unique_consecutive: {family: uniqueness, args: {self: "cast(indices([...], 3))"}, options: {dim: [0]}, results: [values, inverse, counts]}
  unique_dim: {family: unique_rows, results: [values, inverse, counts]}
  unique_dim_consecutive: {family: unique_rows, results: [values, inverse, counts]}
  isin.Tensor_Tensor:
    family: search
    args: {elements: "cast(indices([...], 40))", test_elements: "cast(indices([k], 40))"}
    options: {assume_unique: [], unique: {assume_unique: true, elements: "cast(permutation(35))", test_elements: "cast(permutation(30) * 2)"}}
    exclude: [{dims: [k], size_over: 32768, reason: too slow}]
    variants:
      wide:
        dtypes: [int32, int64]
        args: {elements: "cast(indices([...], 40) + past_float)", test_elements: "cast(indices([k], 40) + past_float)"}
        only: {words: [dense], reason: the variant is for integers that a float would round}
      drawn:
        dtypes: [floating]
        usual: ties
        dims: {k: 3}
        args: {elements: [...], test_elements: [k]}
        only: {given: [nan, inf, denormal, expanded], except: {dims: [k]}, reason: the variant is for special values}
  isin.Tensor_Scalar: {family: search, dims: ~, args: {elements: [...], test_element: scalar(2)}, options: {assume_unique: []}}
  isin.Scalar_Tensor: {family: search, dims: ~, args: {test_elements: [...], element: scalar(2)}, options: {assume_unique: []}}

  nonzero: {family: search, dtypes: [all], dims: ~, args: {self: [...]}, usual: zeros}
  nonzero_static:
    family: search
    dtypes: [all]
    dims: ~
    ranks: [1, 8]
    usual: zeros
    args: {self: [...], size: "product(batch) // 2 + 1"}
    options: {size: [0, 40], padded: {fill_value: -7, size: 40}}
  bucketize.Tensor:
    family: search
    args: {self: [...], boundaries: "sort(cast(indices([k], 5, -4)))[0]"}
    options: {wide: {self: &wide_values "cast(indices([...], 9) + past_float)", boundaries: &wide_sequence "cast(arange(k) + past_float)"}}
    exclude: [*wide_integers]
  searchsorted.Tensor:
    family: search
    args: {sorted_sequence: "sort(cast(indices([k], 5, -4)))[0]", self: [...]}
    options:
      side: ["'right'"]
      rows: {sorted_sequence: "sort(values([5, k]))[0]"}
      sorter: {sorter: "argsort(sorted_sequence)", sorted_sequence: "distinct([k])"}
      wide: {self: *wide_values, sorted_sequence: *wide_sequence}
    exclude: [*wide_integers]

  bincount:
    dtypes: [integral]
    mixes: true
    dims: {n: 35}
    args: {self: "values([n], 0, 20)"}
    options: {minlength: [50], weights: {weights: "values([n], dtype=float32)"}, nothing: {self: "values([0], 0, 20)", minlength: 5}}
    errors: {negative: {self: "cast(indices([n], 3, -2))"}}
    oracle: own
    exclude: [{dtypes: [uint8], words: [error=negative], reason: the dtype has no negative number}]
  histc:
    family: binning
    dtypes: [floating]
    exclude:
      - {dtypes: [reduced], size_over: 99, reason: &stops a 16-bit count stops early}
      - {dtypes: [reduced], sizes: [largest], reason: *stops}
      - {operands: [out], given: [float64], reason: a backend may count in the dtype of `out`}
      - {words: [own_range], with: [uncounted], reason: such values have no finite range}
    args: {self: middles, bins: 4, min: -4, max: 4}
    options: {own_range: {min: 0, max: 0, bins: 5}, zero_dim: &one_value {self: "values([], 0.4, 0.6)"}, uncounted: &uncounted {self: "masked_fill(masked_fill(middles, mask([n]), nan), indices([n], 5) == 0, inf)"}}
  histogram.bin_ct: {family: binning, args: {self: middles, bins: 4, range: [-4.0, 4.0]}, options: {weight: [[n]], zero_dim: *one_value, uncounted: *uncounted}, errors: &weight_size {weight: {weight: [n + 1]}}}
  histogram.bins_tensor: {family: binning, args: {self: middles, bins: "cast(arange(-4, 5, 2))"}, options: {weight: [[n]]}}
  _histogramdd_bin_edges: {family: binning, args: {self: points, bins: [4, 2]}, options: {range: [[-4.0, 4.0, -2.0, 2.0]], weight: [[n]]}}
  _histogramdd_from_bin_cts: {family: binning, args: {self: points, bins: [4, 2], range: [-4.0, 4.0, -2.0, 2.0]}, options: {weight: [[n]]}, errors: *weight_size}
  _histogramdd_from_bin_tensors: {family: binning, args: {self: points, bins: ["cast(arange(-4, 5, 2))", "cast(arange(-2, 3, 2))"]}, options: {weight: [[n]]}, errors: *weight_size}
