# Reading and writing through indices and masks.
families:
  # `self` has m rows, of which k are indexed; `...` is what each row holds.
  by_rows:
    family: movement
    dims: {m: [5, 1], k: 8}
    batch: [7]
    ranks: [0, 7]
    args: {self: [m, ...], dim: 0, index: "indices([k], m)", source: [k, ...]}
    options:
      int32: {index: "indices([k], m, dtype=int32)"}
      zero_dim: {dim: 0, self: [], index: "indices([1], 1)", source: []}
      one_index: {dim: 0, self: [m, ...], index: "indices([], m)", source: [1, ...]}
    errors: {source: {source: [k + 1, ...], self: [m, ...], dim: 0}, rows: {source: [k, 8], self: [m, 7], dim: 0}}
    variants:
      inner: &inner_rows {args: {self: [..., m], dim: -1, source: [..., k]}}
  by_elements:
    family: movement
    dims: {m: [5, 1], k: 8}
    batch: [7]
    ranks: [0, 7]
    args: {self: [m, ...], dim: 0, index: "indices([k, ...], m)", src: [k, ...], value: scalar(2.5)}
    options: {partial: {index: "indices([2, 3], m)"}, zero_dim: {dim: 0, self: [], index: "indices([], 1)", src: []}}
    errors: {rank: {dim: 0, index: "indices([2, 1, 1], 1)"}}
    variants:
      inner: {args: {self: [..., m], dim: -1, index: "indices([..., k], m)", src: [..., k]}}
  # Without accumulation, two writes to one place may land in either order; so no index repeats.
  scattering:
    family: by_elements
    dims: {m: [9, 1]}
    let:
      k: (m + 1) // 2
      chosen: "narrow(permutation(m), 0, 0, k)"
    args: {index: "(view(chosen, [k, *[1] * rank]) + indices([1, ...], m)) % m"}
    options: {partial: ~}
    errors: {index: {index: "full([k, ...], m)"}}
    variants:
      inner: {args: {self: [..., m], dim: -1, index: "(chosen + indices([..., 1], m)) % m", src: [..., k]}, errors: {index: ~}}
    exclude:
      - &float_assertion {words: [error=index], except: {dtypes: [floating]},
         reason: "a failed assertion may cost a worker, so a few dtypes have to do"}
  accumulating:
    oracle: float64
    mixes: true
    signed_zero: false
    exclude:
      - &partial_sums {given: [large], reason: whether a partial sum overflows depends on the order of its terms}
      - &complex_sums {dtypes: [complex], given: [denormal, inf], reason: how complex terms underflow or meet infinity is left open}
  summing_rows: {family: by_rows, oracle: float64, mixes: true, signed_zero: false, exclude: [*partial_sums, *complex_sums]}
  summing_elements: {family: by_elements, oracle: float64, mixes: true, signed_zero: false, exclude: [*partial_sums, *complex_sums]}
  putting:
    family: movement
    dims: {m: [9, 1]}
    batch: [7]
    ranks: [0, 7]
    let: {k: (m + 1) // 2}
    args: {self: [m, ...], indices: ["narrow(permutation(m), 0, 0, k) - m * mask([k])"], values: [k, ...]}
    options:
      accumulate: []
      unsafe: []
      scalar: {values: []}
      row: {values: [...]}
      mask: {indices: ["mask([m, ...])"], values: []}
      inner: {indices: [None, "narrow(permutation(7), 0, 0, 3)"], values: [m, 3]}
      pair: {indices: ["narrow(permutation(m), 0, 0, k)", "indices([k], 7)"], values: [k]}
    errors: {values: {values: [k + 1, ...]}}
    variants:
      accumulate:
        family: accumulating
        dims: {m: [5, 1], k: 8}
        let: {k: ~}
        args: {indices: ["indices([k], m, -m)"], accumulate: true}
        options: {pair: {indices: ["indices([k], m)", "indices([k], 2)"], values: [k]}}
  bag:
    family: summing
    dims: {m: [9, 1], k: [12, 3], n: [7, 1]}
    let: {table: "distinct([m, n])", starts: "arange(3) * (k // 3)"}
    args: {weight: "distinct([m, n])", indices: "indices([k], m)", offsets: starts}
    options:
      mode: [1, 2]
      padding_idx: [0]
      per_sample_weights: [[k]]
      include_last_offset: []
      sparse: []
      scale_grad_by_freq: []
      last_offset: {include_last_offset: true, offsets: "arange(4) * (k // 3)"}
      empty_bag: {offsets: "arange(3) // 2 * 5"}
      int32: {indices: "indices([k], m, dtype=int32)", offsets: "to(starts, int32)"}
    compare: ["out[0]"] # the other results are each backend's own bookkeeping
    differentiated: [0]
    exclude:
      - {words: [twice], reason: torch has no second derivative}
      - {operands: [indices], given: [sliced, expanded], reason: &dense_indices the public op hands these kernels dense indices}
      - {operands: [offsets, all], given: [transposed], reason: *dense_indices}
      - {operands: [offsets], given: [sliced, padded], reason: *dense_indices}
      - {words: ["mode=*"], with: ["per_sample_weights=*"], reason: &only_sums only a sum takes weights}
  bag_backward:
    family: summing
    dims: {m: [9, 1], k: [12, 3], n: [7, 1]}
    let:
      starts: "arange(3) * (k // 3)"
      bags: "_embedding_bag(distinct([m, n]), indices, starts, False, 2, False, None, False, padding_idx)"
    args:
      grad: [3, n]
      weight: [m, n]
      indices: "indices([k], m)"
      offsets: starts
      offset2bag: "clamp_max(arange(k) // (k // 3), 2)"
      bag_size: "bincount(offset2bag)"
      maximum_indices: "bags[3]"
      num_weights: m
      scale_grad_by_freq: false
      mode: 0
      sparse: false
    options: {mode: [1, 2], padding_idx: [0], per_sample_weights: [[k]], sparse: [], scale_grad_by_freq: []}
    differentiable: false
    exclude:
      - {operands: [indices, offsets, offset2bag, bag_size, maximum_indices], reason: &as_left they are as the forward op left them}
      - {operands: [all], given: [transposed], reason: *as_left}
      - {sizes: [largest], reason: too slow}
      - {words: ["mode=*"], with: ["per_sample_weights=*"], reason: *only_sums}
  segments:
    family: summing
    dims: {m: [9, 3], n: [4, 1]}
    let: {sizes: "bincount(arange(shape(data)[0]) * 3 // shape(data)[0])"}
    args: {data: "distinct([m, n])", reduce: "'sum'", lengths: sizes}
    options: {reduce: ["'mean'", "'max'", "'min'"], initial: [1.5], offsets: {lengths: None, offsets: "constant_pad_nd(cumsum(sizes, 0), [1, 0])"}}

ops:
  index_select: {family: by_rows, variants: {inner: *inner_rows, float8: {family: moves_float8}}}
  index_add: {family: summing_rows, options: {alpha: [scalar(-1.5)]}}
  index_reduce:
    family: summing_rows
    dtypes: [real, -bool]
    args: {self: "distinct([m, ...])", source: "values([k, ...])", reduce: "'amax'"}
    options: {reduce: ["'amin'", "'mean'", "'prod'"]}
    variants: ~
    exclude:
      - {dtypes: [reduced], backward: true, reason: "rounding makes ties, which float64 shares, and its perturbations do not"}
      - {backward: true, words: [include_self=false], with: [int32], cpu_wrong: true, reason: that gradient takes only int64 indices}
  index_fill: {family: by_rows, overloads: [int_Scalar, int_Tensor], args: {Scalar: scalar(2.5), Tensor: []}, options: {int32: ~}, dims: {m: [9, 1], k: 4}}
  index_copy:
    family: by_rows
    dims: {m: [9, 1]}
    let: {k: (m + 1) // 2}
    args: {index: "narrow(permutation(m), 0, 0, k)"}
    options: {int32: ~}
    errors: {index: {index: "arange(k) + m"}}
    variants:
      inner: {args: {self: [..., m], dim: -1, source: [..., k]}}
      every_row:
        let: {k: m}
        only: {given: [transposed], except: {dims: [m]}, reason: the variant is for a copy that writes every row of a strided tensor}
        options: {zero_dim: ~, one_index: ~}
    exclude: [*float_assertion]
  gather: {family: by_elements, options: {sparse_grad: []}}
  scatter: {family: scattering, overloads: [src, value]}
  scatter.reduce: {family: summing_elements, args: {reduce: "'add'"}, options: {reduce: ["'multiply'"]}, differentiable: false, variants: ~}
  scatter.value_reduce: {family: summing_elements, args: {reduce: "'add'"}, options: {reduce: ["'multiply'"]}, differentiable: false, variants: ~}
  scatter_add:
    family: summing_elements
    exclude: [&partial_gradient {backward: true, words: [partial], reason: torch's gradient needs an index of the source's shape}]
  scatter_reduce.two:
    family: summing_elements
    dtypes: [real]
    args: {reduce: "'sum'"}
    options: {reduce: ["'prod'", "'mean'", "'amin'"]}
    variants:
      amax: {oracle: exact, args: {reduce: "'amax'"}, options: {reduce: ~}}
      inner: {args: {self: [..., m], dim: -1, index: "indices([..., k], m)", src: [..., k]}}
    exclude:
      - *partial_gradient
      - {dtypes: [bool], words: [reduce=mean], reason: bools have no mean}
  take: {family: by_rows, args: {index: "indices([k, 3], m * product(batch), -m * product(batch))"}, batch: [[7, 1]], options: {int32: ~}, variants: ~}
  put:
    family: movement
    dims: {m: [5, 1], n: [7, 1]}
    let: {k: (m * n + 1) // 2}
    args: {self: [m, n], index: "narrow(permutation(m * n), 0, 0, k)", source: [k]}
    options: {accumulate: [], zero_dim: {self: [], index: "indices([], 1)", source: []}}
    errors: {source: {source: [k + 1]}}
    variants:
      accumulate: {family: accumulating, args: {index: "indices([k], m * n, -m * n)", accumulate: true}}
  index.Tensor:
    family: by_rows
    args: {indices: ["indices([k], m, -m)"]}
    options:
      int32: {indices: ["indices([k], m, dtype=int32)"]}
      mask: {indices: ["mask([m, ...])"]}
      row_mask: {indices: ["mask([m])"]}
      one_index: {indices: ["indices([], m)"]}
      pair: {indices: ["indices([k, 1], m)", "indices([3], 7)"]}
      apart: {indices: ["indices([k], m)", None, "indices([k], 3)"], self: [m, 4, 3]}
    variants:
      float8: {family: moves_float8}
      inner: {batch: ~, dims: {n: 7, m: [5, 1], k: 8}, args: {self: [n, m], indices: [None, "indices([k], m, -m)"]}, options: {int32: ~, mask: ~, row_mask: ~, pair: ~, apart: ~}}
  index_put: {family: putting}
  _index_put_impl_: {family: putting, differentiable: false}
  # Indices are clamped, and count only where the mask is set.
  _unsafe_masked_index: &masked_index
    family: movement
    dims: {m: [5, 1], k: 8}
    batch: [7]
    ranks: [0, 7]
    args: {self: [m, ...], mask: "mask([k, ...])", indices: ["indices([k], m)"], fill: scalar(2.5), values: [k, ...]}
    errors: {shape: {mask: "mask([k + 1, ...])"}}
    exclude: [{operands: [indices], given: [out_of_range], reason: indices are clamped}]
  _unsafe_masked_index_put_accumulate: {<<: *masked_index, family: accumulating, dtypes: [all], differentiable: true}
  masked_select:
    family: movement
    batch: [5, 7]
    args: {self: [...], mask: "mask([...])"}
    broadcast: true
    exclude: [&no_host {given: [host], reason: torch takes no CPU scalar here}]
    variants: {float8: {family: moves_float8}}
  masked_scatter:
    family: movement
    batch: [5, 7]
    args: {self: [...], mask: "mask([...])", source: [...]}
    errors: {source: {source: [2]}}
    broadcast: [mask]
    exclude: [*no_host]
  masked_scatter_backward: {family: movement, batch: [5, 7], args: {grad_output: [...], mask: "mask([...])", sizes: shape(grad_output)}, differentiable: false}
  repeat_interleave.Tensor:
    dtypes: [int32, int64]
    oracle: exact
    dims: {n: 9}
    args: {repeats: "values([n], 0, 3)"}
    options: {output_size: [item(sum(repeats))]}
    exclude: [{operands: [repeats], given: [neg], reason: they are indices}]

  embedding:
    family: movement
    dims: {m: [5, 1], n: 7}
    batch: [3, 4]
    ranks: [0, 6]
    args: {weight: [m, n], indices: "indices([...], m)"}
    options: {padding_idx: [0], sparse: [], int32: {indices: "indices([...], m, dtype=int32)"}}
    backward: [floating]
    variants: {float8: {family: moves_float8}}
  embedding_dense_backward:
    family: summing
    dims: {m: [5, 1], n: 7}
    batch: [3, 4]
    ranks: [0, 6]
    args: {grad_output: [..., n], indices: "indices([...], m)", num_weights: m, padding_idx: -1, scale_grad_by_freq: false}
    options: {padding_idx: [0], int32: {indices: "indices([...], m, dtype=int32)"}}
    differentiable: false
    exclude: [{operands: [indices], given: [out_of_range], reason: the forward op has checked them}]
  embedding_renorm_:
    family: summing
    dims: {m: [9, 1], k: 5, n: [7, 1]}
    args: {self: [m, n], indices: "indices([k], m)", max_norm: 5.0, norm_type: 2.0}
    options: {norm_type: [1.0, 3.0]}
    differentiable: false
  embedding_bag.padding_idx:
    family: bag
    args: {scale_grad_by_freq: false, mode: 0, sparse: false, include_last_offset: false}
    include: [{operands: [indices, offsets, all]}]
    exclude:
      - {operands: [all], given: [large, denormal], reason: how the sums overflow or vanish depends on the order of their terms}
      - {words: [twice], reason: torch has no second derivative}
    results: [output, offset2bag, bag_size, max_indices]
  _embedding_bag: {family: bag, results: [output, offset2bag, bag_size, max_indices]}
  _embedding_bag_forward_only: {family: bag, differentiable: false, results: [output, offset2bag, bag_size, max_indices]}
  _embedding_bag_backward:
    family: bag_backward
    forward: "_embedding_bag(distinct([num_weights, shape(grad)[1]]), indices, offsets, False, mode, False, per_sample_weights, False, padding_idx)"
    saved: [_, offset2bag, bag_size, maximum_indices]
  _embedding_bag_dense_backward: {family: bag_backward}
  _embedding_bag_per_sample_weights_backward: {family: bag_backward, options: {mode: ~}, errors: {shape: {grad: [3, n + 1]}}}

  segment_reduce: {family: segments, errors: {lengths: {lengths: sizes + 1}}, exclude: [{words: [twice], reason: torch has no second derivative}]}
  _segment_reduce_backward:
    family: segments
    args: {grad: [3, n], output: "segment_reduce(data, reduce, lengths=lengths, offsets=offsets, initial=initial)"}
    differentiable: false
    oracle: own # the maximum is found again by comparing, so `output` must stay as it was rounded
