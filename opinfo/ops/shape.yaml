# Views, copies, casts and ops that rearrange elements.
families:
  rearranging: {family: movement, batch: [5, 7], args: {self: [...]}, keeps_strides: false}
  view: {family: rearranging, exclude: [{given: [nan, inf, zeros, denormal, large, wide], reason: a view reads no value}]}
  matrix_view: {family: view, batch: [3], dims: {m: 5, n: 7}, ranks: [0, 6], args: {self: [..., m, n]}}
  # These ask about, or depend on, the operand's own strides, so only a dense one has the dense answer.
  dense_only:
    family: view
    exclude: [{given: [transposed, permuted, channels_last, sliced, padded, expanded], reason: only a dense operand has the dense answer}]
  matrix_copy: {family: rearranging, batch: [3], dims: {m: 5, n: 7}, ranks: [0, 6], args: {self: [..., m, n]}}
  dense_copy:
    family: dense_only
    include: [{given: [nan, inf, zeros, denormal, large, wide]}, {operands: [out]}]
    exclude: [{operands: [all], given: [transposed], reason: only a dense operand has the dense answer}]
  view_gradient: {family: movement, dtypes: [inexact], dims: {m: 5, n: 7}, differentiable: false, errors: {shape: {grad_output: [m, n + 1]}}}
  triangle:
    family: rearranging
    batch: []
    dims: {m: 5, n: 7}
    ranks: [0, 6]
    args: {self: [..., m, n]}
    options: {diagonal: [2, -1, 9]}
    variants: {batched: {batch: [3]}}
    exclude:
      - {words: [rank=*], operands: [out], given: [channels_last, permuted], cpu_wrong: true,
         reason: the CPU's kernel writes out of bounds there}
  joining:
    family: movement
    dims: {m: 5}
    batch: [7]
    ranks: [0, 7]
    errors: {shape: {tensors: ["values([5, 7])", "values([4, 6])"]}}
  # Casting a negative number to an unsigned type, or NaN to an integer, is undefined.
  casting: {family: movement, batch: [5, 7], domain: [0, 100], args: {self: [...]}, keeps_strides: true}
  between_floats: {dtypes: [floating], domain: [-inf, inf], options: {dtype: ~, memory_format: ~}, include: [{given: [far, tiny, ties]}]}

ops:
  alias: {family: view}
  view: &view {family: dense_only, args: {size: [product(batch)]}, options: {size: [[7, -1], [5, 1, 7]]}, errors: {size: {size: [34]}}}
  _reshape_alias: {family: dense_only, args: {size: [product(batch)], stride: [1]}}
  reshape:
    family: view
    args: {shape: [product(batch)]}
    options: {shape: [[7, -1]]}
    errors: {shape: {shape: [34]}}
    exclude: [{words: [alias, strides], reason: it may return a view or a copy}]
  as_strided: &as_strided
    family: dense_only
    batch: ~
    dims: {m: [5, 2], n: [7, 2]}
    args: {self: [m, n], size: [n - 1, m], stride: [1, n]}
    options: {overlapping: {size: [3, 4], stride: [2, 1]}, offset: {storage_offset: 1}, same: {size: [m, n], stride: [n, 1]}, zero_dim: {self: [], size: [], stride: []}}
    exclude:
      - {words: [offset], given: [offset], reason: "storage_offset counts from the start of the storage, not of the operand"}
      - {words: [offset], with: [same, zero_dim], reason: the view would leave its storage}
  view_as_real:
    family: view
    dtypes: [complex]
    exclude:
      - {given: [conj], reason: torch refuses an unresolved conjugate}
      - {operands: [incoming], given: [offset], reason: &even a view as complex numbers needs an even offset}
  view_as_complex:
    family: dense_only
    dtypes: [float32, float64]
    makes_complex: true
    args: {self: [..., 2]}
    ranks: [0, 7]
    exclude:
      - {given: [offset], reason: *even}
      - {given: [neg], reason: torch gives no complex view of a lazy negation}
  permute: &permute {family: matrix_view, batch: ~, dims: {k: 3, m: 5, n: 7}, args: {self: [k, m, n], dims: [2, 0, 1]}, options: {dims: [[0, -1, 1]], zero_dim: {self: [], dims: []}}, errors: {repeated: {dims: [0, 0, 1]}}}
  transpose.int: &transpose_int {family: matrix_view, args: {dim0: -1, dim1: 0}, options: {zero_dim: {self: []}}}
  t: &t {family: matrix_view, batch: ~, args: {self: [m, n]}, options: {vector: {self: [n]}, zero_dim: {self: []}}}
  diagonal: &diagonal {family: matrix_view, args: {dim1: -2, dim2: -1}, options: {offset: [2, -1], dim1: [0]}}
  expand: &expand {family: view, args: {self: [..., 1], size: [2, ..., 3]}, ranks: [0, 6], options: {zero_dim: {self: [], size: [2, 3]}, same: {size: [..., 1]}}, errors: {size: {size: [5, 8, 3]}}}
  select.int: &select_int {family: matrix_view, dims: {m: [5, 1], n: 7}, args: {dim: -2, index: -1}, options: {index: [2], dim: [0, -1]}, errors: {index: {index: 5}}}
  slice.Tensor: &slice_Tensor {family: matrix_view, args: {dim: -1, start: 1}, options: {dim: [0], start: [-3, 9], end: [-2], step: [3]}}
  narrow: {family: matrix_view, dims: {m: 5, n: [7, 1]}, args: {dim: -1, start: 1, length: n - 1}, errors: {length: {length: 9}}}
  split_with_sizes: &split_with_sizes {family: matrix_view, args: {split_sizes: [n // 2, 0, n - n // 2], dim: -1}, options: {outer: {dim: 0, split_sizes: [1, 2]}}, errors: {sizes: {split_sizes: [3, 3]}}, exclude: [{words: [outer], sizes: [any], reason: its sizes are for the usual batch}]}
  squeeze: &squeeze {family: view, args: {self: [1, ..., 1]}}
  squeeze.dim: &squeeze_dim {family: view, args: {self: [..., 1], dim: -1}, options: {dim: [0]}}
  squeeze.dims: &squeeze_dims {family: view, args: {self: [1, ..., 1], dim: [0, -1]}, options: {dim: [[0], [1]]}}
  unsqueeze: &unsqueeze {family: view, args: {dim: -1}, options: {dim: [0, 1]}}
  unfold: &unfold {family: matrix_view, dims: {m: 5, n: [7, 3]}, args: {dimension: -1, size: 3, step: 2}, options: {step: [1, 4], dimension: [0]}}
  unbind.int: &unbind
    family: matrix_view
    dims: {m: [5, 0, past_64], n: 7}
    args: {dim: -2}
    options: {dim: [0, -1]}
    exclude: [{backward: true, dims: [m], sizes: [empty], reason: there is no result to differentiate}]
  split.Tensor: &split {family: matrix_view, args: {split_size: n // 3 + 1, dim: -1}, options: {outer: {dim: 0, split_size: 2}}}
  _conj: {family: view, dtypes: [complex]}
  # These return views, though their schemas do not say so.
  _unsafe_view:
    <<: *view
    may_alias: true
    variants:
      same:
        args: {size: [...]}
        options: {size: ~}
        only: {given: [transposed, sliced, expanded, permuted, channels_last], except: [{dims: [batch]}, {words: [strides]}],
               reason: "the variant is for strided operands, which can keep their shape"}
    include: [{given: [nan, inf, denormal, large, wide]}]
    exclude: [{words: [alias, freed], reason: the result may be a view}]
  unsafe_split.Tensor:
    <<: *split
    may_alias: true
    include: [{given: [nan, inf, denormal, large, wide]}]
    exclude: [{words: [alias, freed], reason: the result may be a view}]

  # A device without views of its own, and every compiled graph, is given these in their place.
  alias_copy: {family: rearranging}
  view_copy: {<<: *view, family: rearranging}
  as_strided_copy: {<<: *as_strided, family: dense_copy}
  permute_copy: {<<: *permute, family: matrix_copy}
  transpose_copy.int: {<<: *transpose_int, family: matrix_copy}
  t_copy: {<<: *t, family: matrix_copy}
  diagonal_copy:
    <<: *diagonal
    family: matrix_copy
    variants:
      square:
        batch: []
        dims: {n: [7, 0, past_1024]}
        args: {self: [n, n]}
        only: {dims: [n], sizes: [past_1024], except: [{operands: [all, out]}, {backward: true}],
               reason: the variant is for a long diagonal}
  expand_copy: {<<: *expand, family: rearranging}
  select_copy.int: {<<: *select_int, family: matrix_copy, backward: [floating]}
  slice_copy.Tensor: {<<: *slice_Tensor, family: matrix_copy, backward: [floating]}
  split_with_sizes_copy: {<<: *split_with_sizes, family: matrix_copy}
  squeeze_copy: {<<: *squeeze, family: rearranging}
  squeeze_copy.dim: {<<: *squeeze_dim, family: rearranging}
  squeeze_copy.dims: {<<: *squeeze_dims, family: rearranging}
  unsqueeze_copy: {<<: *unsqueeze, family: rearranging}
  unfold_copy: {<<: *unfold, family: matrix_copy}
  unbind_copy.int: {<<: *unbind, family: matrix_copy}

  select_backward: {family: view_gradient, args: {grad_output: [m, n], input_sizes: [m, 3, n], dim: 1, index: -1}, options: {zero_dim: {grad_output: [], input_sizes: [m], dim: 0}}}
  slice_backward: {family: view_gradient, args: {grad_output: [m, n], input_sizes: [m, 2 * n + 1], dim: 1, start: 1, end: 2 * n + 1, step: 2}, options: {whole: {input_sizes: [m, n], start: 0, step: 1}, zero_dim: {grad_output: []}}}
  diagonal_backward:
    family: view_gradient
    args: {grad_output: [m, n, 3], input_sizes: [m, n, 3, 5], offset: 1, dim1: 2, dim2: 3}
    exclude: [{sizes: [largest], reason: too slow}]
  unfold_backward:
    family: summing
    dtypes: [inexact]
    dims: {m: [5, 1], n: [7, 3]}
    args: {grad_in: [m, (n - 3) // step + 1, 3], input_sizes: [m, n], dim: 1, size: 3, step: 2}
    options: {step: [1, 4]}
    differentiable: false

  sym_numel:
    family: view
    differentiable: false
    exclude: [&sizes_only {sizes: [past_4096, past_65536, largest], reason: it reads no element}]
  sym_size.int: {family: view, differentiable: false, ranks: [1, 8], args: {dim: -1}, options: {dim: [0]}, exclude: [*sizes_only]}
  sym_stride.int:
    family: dense_only
    differentiable: false
    needs: [strides]
    ranks: [1, 8]
    args: {dim: 0}
    exclude:
      - *sizes_only
      - &no_elements {dims: [batch], sizes: [empty], reason: the answer for an empty tensor is left open}
  sym_is_contiguous: {family: dense_only, differentiable: false, needs: [strides], exclude: [*sizes_only]}
  sym_storage_offset:
    family: view
    differentiable: false
    needs: [strides]
    exclude:
      - *sizes_only
      - {given: [offset], reason: the reference has no offset}
  is_set_to: {family: view, differentiable: false, args: {tensor: [...]}, needs: [storage], exclude: [*sizes_only, *no_elements]}
  set_.source_Tensor:
    family: dense_only
    differentiable: false
    needs: [storage]
    args: {self: [3], source: [...]}
    exclude:
      - {operands: [self, all], reason: the op discards what self held}
      - {given: [conj, neg], reason: "the op takes the source's storage, and not its lazy bits"}
      - {dtypes: [bool, int64, float64, complex], operands: [source], given: [int32],
         reason: &bytes "a source of another dtype lends its bytes, which may be too few, or no bools"}
      - {dtypes: [bool, complex128], operands: [source], given: [float64], reason: *bytes}
  # Growing keeps the old elements, and leaves the new ones unspecified.
  resize_:
    family: dense_only
    args: {size: [2 * product(batch) + 1]}
    options: {smaller: {size: [3, 4]}}
    compare: ["narrow(flatten(out[0]), 0, 0, least(product(batch), product(shape(out[0]))))", "shape(out[0])"]
    differentiable: false
    exclude: [&lazy_resize {given: [conj, neg], reason: torch cannot resize a tensor that has a lazy bit}]
  resize_as_:
    family: dense_only
    args: {the_template: [2 * product(batch) + 1]}
    compare: ["narrow(out[0], 0, 0, product(batch))", "shape(out[0])"]
    differentiable: false
    exclude:
      - *lazy_resize
      - {operands: [the_template], given: [scalar, stray], reason: the result would be shorter than the part that is compared}
  _local_scalar_dense: {family: movement, args: {self: []}, options: {one: {self: [1, 1]}}, differentiable: false}

  clone:
    family: casting
    dtypes: [all, wide_unsigned, every_float8]
    domain: [-inf, inf]
    options: {memory_format: ["'contiguous_format'"], channels_last: {memory_format: "'channels_last'", self: [2, 3, ...]}}
    exclude: [{dtypes: [every_float8], given: [sliced], reason: a backend may lack a strided copy of these dtypes}]
  copy:
    family: casting
    args: {src: [...]}
    broadcast: [src]
    promotes: [src]
    differentiable: false
    keeps_strides: false
    variants: {signed: {domain: [-inf, inf], promotes: false, broadcast: false}, float8: {family: moves_float8}}
    exclude: &whole_storage [{forms: [functional], operands: [self], given: [vast], reason: the result is a copy of self's whole storage}]
  _to_copy:
    family: casting
    dtypes: [all, wide_unsigned, float8]
    backward: [floating]
    options:
      dtype: [bool, uint8, int8, int16, int32, int64, float16, bfloat16, float32, float64, complex64, complex128, uint16, uint32, uint64, float8_e4m3fn, float8_e5m2]
      memory_format: ["'contiguous_format'"]
      channels_last: {memory_format: "'channels_last'", self: [2, 3, ...]}
    variants:
      to_float16: {family: between_floats, args: {dtype: float16}}
      to_bfloat16: {family: between_floats, args: {dtype: bfloat16}}
      to_float32: {family: between_floats, dtypes: [real], args: {dtype: float32}}
      to_float64: {family: between_floats, dtypes: [real], args: {dtype: float64}}
      to_int64:
        family: between_floats
        dtypes: [real]
        args: {dtype: int64}
        differentiable: false
        exclude: [{given: [nan, inf, large], reason: such a cast is undefined}]
      to_bool: {family: between_floats, dtypes: [all], args: {dtype: bool}, differentiable: false}
    exclude:
      - {backward: true, words: [dtype=*int*, dtype=bool, dtype=float8*], reason: the result has no gradient}
      - {words: [dtype=*int*], operands: [all], given: [nan, inf], reason: such a cast is undefined}

  cat:
    family: joining
    args: {tensors: ["values([m, ...])", "values([0, ...])", "values([2, ...])"]}
    options:
      one: {tensors: ["values([m, ...])"]}
      many: {tensors: "[values([1, ...]), values([2, ...]), values([1, ...])] * 50"}
      promoted: {tensors: ["values([m, ...])", "values([2, ...], dtype=int8)", "mask([1, ...])"]}
    exclude: [{backward: true, words: [promoted], reason: integers have no gradient}]
    variants:
      float8: {family: moves_float8}
      inner: {args: {tensors: ["values([..., m])", "values([..., 3])"], dim: -1}, options: {one: ~, many: ~, promoted: ~}}
      images: {batch: ~, dims: {b: 2, c: 3, h: 4, w: 5}, args: {tensors: ["values([b, c, h, w])", "values([b, 2, h, w])"], dim: 1}, options: {one: ~, many: ~, promoted: ~}, keeps_strides: true}
  _stack: {family: joining, args: {tensors: ["values([m, ...])", "values([m, ...])", "values([m, ...])"]}, options: {dim: [1, -1]}, differentiable: false}
  stack: {family: joining, args: {tensors: ["values([m, ...])", "values([m, ...])"]}, options: {dim: [1, -1]}, variants: {float8: {family: moves_float8}}}
  _chunk_cat:
    family: joining
    ranks: [0, 6]
    batch: [[7, 1]]
    dims: {m: [5, 1]}
    args: {tensors: ["values([m, ...])", "values([2, 3])"], dim: 0, num_chunks: 3}
    options: {inner: {dim: 1, tensors: ["values([m, 7])", "values([m, 2, 3])"]}}
    errors: {shape: ~}
    differentiable: false
  block_diag: {family: movement, dims: {m: 5, n: 7}, args: {tensors: ["values([m, n])", "values([3])", "values([2, 2])"]}, options: {zero_dim: {tensors: ["values([])", "values([m, n])"]}}}
  diag_embed:
    family: rearranging
    batch: [5]
    ranks: [0, 6]
    dims: {n: [7, 0, past_1024]}
    args: {self: [..., n]}
    options: {offset: [2, -1], dim1: [0], hollow: {offset: 2, self: [..., 0]}}
    exclude: [{sizes: [largest], reason: too slow}]
  rot90: {family: matrix_copy, options: {k: [0, 2, -1], dims: [[2, 1]]}}
  repeat: {family: rearranging, ranks: [0, 6], args: {repeats: "[2, *[1] * rank]"}, options: {repeats: [[2, 3], [0, 1], [1, 2, 2], [1, 1]]}, variants: {float8: {family: moves_float8}}}
  flip: {family: rearranging, args: {dims: [-1]}, options: {dims: [[0], [0, 1], []]}, errors: {dims: {dims: [17]}}}
  roll: {family: rearranging, ranks: [1, 8], args: {shifts: [2], dims: [-1]}, options: {shifts: [[-9]], dims: [[], [0]], both: {shifts: [1, 3], dims: [0, 1]}}, variants: {float8: {family: moves_float8}}}
  tril: {family: triangle}
  triu: {family: triangle}
  narrow_copy: {family: rearranging, ranks: [1, 8], batch: [5, [7, 1]], args: {dim: -1, start: 1, length: "shape(self)[dim] - 1"}, options: {dim: [0]}, errors: {dim: {dim: 17, length: 1}}, differentiable: false}
  constant_pad_nd: {family: rearranging, ranks: [1, 8], args: {pad: [1, 2]}, options: {pad: [[2, -1, 0, 3], [-1, -2], [0, 0]], value: [scalar(2.5)]}, variants: {float8: {family: moves_float8}}}
  pad:
    family: rearranging
    batch: ~
    dims: {b: 2, c: [3, 1], n: [7, 3]}
    args: {self: [b, c, n], pad: [1, 2]}
    options: {mode: ["'circular'"], value: [2.0]}
    exclude: [{words: [mode=circular], with: ["value=*"], reason: only constant padding takes a value}]
  select_scatter: {family: rearranging, backward: [floating], dims: {m: [5, 1]}, batch: [7], args: {self: [m, ...], src: [...], dim: 0, index: -1}, options: {inner: {dim: 1, index: 2, src: [m]}}, errors: {shape: {src: [8]}, index: {index: m}}, ranks: [0, 7], exclude: *whole_storage}
  slice_scatter:
    backward: [floating]
    family: rearranging
    dims: {m: [5, 1]}
    batch: [7]
    ranks: [0, 7]
    args: {self: [m, ...], src: [m - 1, ...], start: 1}
    options: {inner: {dim: 1, start: 1, end: 6, step: 2, src: [m, 3]}}
    errors: {shape: {src: [m, ...]}}
    variants: {float8: {family: moves_float8}}
    exclude: *whole_storage
  diagonal_scatter: {family: matrix_copy, backward: [floating], args: {src: [..., "least(m, n)"], dim1: -2, dim2: -1}, options: {above: {offset: 3, src: [..., 4]}}, errors: {shape: {src: [..., 6]}}, exclude: *whole_storage}
  as_strided_scatter:
    <<: *as_strided
    family: dense_copy
    args: {self: [m, n], src: [n - 1, m], size: [n - 1, m], stride: [1, n]}
    options: {offset: {storage_offset: 1}}
    errors: {shape: {src: [n, m]}}
    differentiable: false
    include: [{operands: [src], given: [transposed, sliced, padded, expanded]}]
    exclude:
      - {operands: [self], given: [offset, transposed, sliced], reason: &own_strides the strides are those of a dense self}
      - {operands: [all], given: [offset], reason: *own_strides}
