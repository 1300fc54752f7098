# Quantisation, conversions to sparse and nested tensors, assertions, and torch's own test ops.
families:
  # Scales are powers of two, so that dividing and multiplying by the inverse round alike.
  fake_quantiser:
    dtypes: [floating]
    batch: [5, 7]
    oracle: own
    args: {self: [...], grad: [...], quant_min: -8, quant_max: 7}
    options: {unsigned: {quant_min: 0, quant_max: 255}}
    errors: {range: {quant_min: 9}}
    differentiable: true
    exclude:
      - {given: [nan, inf, large, huge, denormal], reason: "values go through an integer, so they must fit in one"}
      - {sizes: [largest], reason: too slow}
  by_channel:
    family: fake_quantiser
    ranks: [1, 8]
    let: {channels: "[shape(self)[axis]]"}
    args: {scale: "exp2(floor(values(channels, -3, 0, dtype=float32)))", zero_point: "values(channels, 0, 3, dtype=int32)", axis: 0}
    options: {axis: [1]}
    exclude: [&needs_channels {operands: [self], given: [scalar, stray], reason: a 0-dim tensor has no channels}]
  # The gradients of a learnt scale and zero point are sums.
  learnt_tensor:
    family: fake_quantiser
    dtypes: [float32]
    args: {scale: "full([1], 0.25, dtype=float32)", zero_point: "full([1], 2, dtype=float32)"}
    options: {grad_factor: [0.5]}
    mixes: true
  learnt_channel:
    family: by_channel
    dtypes: [float32]
    args: {zero_point: "floor(values(channels, 0, 4, dtype=float32))"}
    options: {grad_factor: [0.5]}
    mixes: true
  quantiser:
    dtypes: [float32]
    needs: [quantized]
    batch: [5, 7]
    oracle: exact
    args: {self: [...], scale: 0.03125, zero_point: 4, dtype: "'quint8'"}
    options: {dtype: ["'qint8'", "'qint32'"]}
    read_with: int_repr
    # Backends round a half before or after they add the zero point, which an even one hides.
    exclude:
      - {given: [nan, inf, large], reason: "values go through an integer, so they must fit in one"}
      - {sizes: [largest], reason: too slow}
  channel_quantiser:
    family: quantiser
    ranks: [1, 8]
    let: {channels: "[shape(self)[axis]]", powers: "exp2(floor(values(channels, -6, -3, dtype=float64)))", evens: "indices(channels, 4) * 2"}
    args: {axis: 0, scales: powers, zero_points: evens}
    options: {axis: [1]}
    exclude: [*needs_channels]
  sparsifier:
    family: movement
    needs: [sparse]
    dims: {m: [3, 1, past_1024], n: [4, 1]}
    args: {self: "values([2 * m, 2 * n]) * mask([2 * m, 2 * n])"}
    options: {zeros: {self: "zeros([2 * m, 2 * n], dtype=T)"}, hybrid: {dense_dim: 1, self: "values([2 * m, 2 * n, 3], 0, 2)"}}
    read_with: to_dense
    differentiable: false
    exclude: [{sizes: [largest], reason: too slow}]
  block_sparsifier:
    family: sparsifier
    args: {blocksize: [2, 2]}
    options: {blocksize: [[1, 2]]}
    errors: {blocksize: {blocksize: [2 * m + 1, 2]}}
  # Rows of unlike lengths, none longer than `longest`.
  ragged:
    family: movement
    dtypes: [floating]
    dims: {rows: [5, 1, past_1024], longest: [7, 1, past_1024], width: [3, 1, past_1024]}
    let:
      lengths: "indices([rows], longest + 1, 1)"
      ends: "cumsum(lengths, 0)"
      bounds: "constant_pad_nd(ends, [1, 0])"
      elements: "_local_scalar_dense(sum(lengths))"
      sizes: "stack([lengths, full([rows], width, dtype=int64)], 1)"
      kept: "arange(longest) < unsqueeze(lengths, 1)"
    differentiable: false
  nesting: {family: ragged, needs: [nested], read_with: values}
  compressed_indices:
    dtypes: [int32, int64]
    needs: [sparse]
    oracle: exact
    dims: {size: [7, 1], count: 35}
    let:
      rows: "cast(sort(indices([count], size))[0])"
      starts: "cast(searchsorted.Tensor(rows, cast(arange(size + 1))))"
    exclude:
      - {sizes: [largest], reason: too slow}
      - {given: [strided], cpu_wrong: true,
         reason: "the CPU's kernels take contiguous indices for granted, and write out of bounds without them"}
  assertion:
    dtypes: [all]
    oracle: exact
    args: {self: "values([1], 1, 3)", assert_msg: "'expected'"}
    errors: {zero: {self: "zeros([1], dtype=T)"}, many: {self: "ones([2], dtype=T)"}}
    exclude: [{words: [error=zero], except: {dtypes: [bool]}, reason: "a failed assertion may cost a worker, so one dtype has to do"}]
  # No backend but the CPU is meant to have these.
  cpu_only: {dtypes: [float32], needs: [cpu_internals], oracle: exact, args: {Tensor: "values([5], -4, 4)"}}
  addends: {family: cpu_only, dtypes: [int32], args: {values: "values([2], -9, 9)", addends: [3, 4]}}

ops:
  fake_quantize_per_tensor_affine_cachemask: {family: fake_quantiser, args: {scale: 0.25, zero_point: 2}}
  _fake_quantize_per_tensor_affine_cachemask_tensor_qparams:
    family: fake_quantiser
    args: {scale: "full([1], 0.25, dtype=float32)", zero_point: "full([1], 2, dtype=int32)", fake_quant_enabled: "ones([1], dtype=int64)"}
    options: {disabled: {fake_quant_enabled: "zeros([1], dtype=int64)"}}
    differentiable: [self]
  fake_quantize_per_channel_affine_cachemask: {family: by_channel, differentiable: [self], errors: {shape: {scale: "ones([99], dtype=float32)"}}}
  _fake_quantize_learnable_per_tensor_affine: {family: learnt_tensor, exclude: [{words: [twice], reason: torch has no second derivative}]}
  _fake_quantize_learnable_per_tensor_affine_backward:
    family: learnt_tensor
    differentiable: false
    # A clamped value adds a term of about 32 to the scale's gradient, which rounds at that size however little is left.
    compare: &beside_terms ["out[0]", "out[1] + 32", "out[2]"]
    exclude: [&returns_operands {dims: [batch], sizes: [empty], reason: "with no elements, the op returns its operands"}]
  _fake_quantize_learnable_per_channel_affine: {family: learnt_channel, exclude: [{words: [twice], reason: torch has no second derivative}]}
  _fake_quantize_learnable_per_channel_affine_backward: {family: learnt_channel, differentiable: false, compare: *beside_terms, exclude: [*returns_operands]}
  # It rounds with the scale that it finds, so its output is held to that scale.
  _fused_moving_avg_obs_fq_helper: &observer
    family: fake_quantiser
    dtypes: [float32]
    batch: [[5, 1], [7, 1]]
    let: {each: "[pick(per_row_fake_quant, shape(self)[0], 1)]"}
    ranks: [1, 8]
    args:
      self: "values([...], -1, 1)"
      observer_on: "ones([1], dtype=int64)"
      fake_quant_on: "ones([1], dtype=int64)"
      running_min: "values(each, -3, -2)"
      running_max: "values(each, 4, 5)"
      scale: "values(each, 0.1, 0.2)"
      zero_point: "values(each, 0, 0, dtype=int32)"
      averaging_const: 0.125
      quant_min: -128
      quant_max: 127
      ch_axis: 0
    options: {frozen: {observer_on: "zeros([1], dtype=int64)"}, observing: {fake_quant_on: "zeros([1], dtype=int64)"}}
    errors: {range: ~}
    compare: ["out[1]", "out[2]", "out[3]", "out[4]"]
    holds: ["abs(out[0] - self) <= max(out[4]) * 0.501"]
    exclude:
      - {operands: [running_min, running_max, scale, zero_point, all], reason: "its state is a module's buffers, which are always dense"}
      - {operands: [self], given: [far], reason: "such values are clamped, and the output is then not near them"}
    differentiable: false
  _fused_moving_avg_obs_fq_helper_functional: *observer

  quantize_per_tensor: {family: quantiser}
  quantize_per_tensor.tensor_qparams: {family: quantiser, args: {scale: "scalar_tensor(0.03125)", zero_point: "scalar_tensor(4, dtype=int64)"}}
  quantize_per_channel: {family: channel_quantiser}
  # A range of 255 / 32 gives a scale that is a power of two.
  quantize_per_tensor_dynamic:
    family: quantiser
    batch: ~
    dims: {n: 35}
    args: {self: "cat([values([n], 0, 3), full([1], pick(reduce_range, 127, 255) / 32)])", reduce_range: false}
    options: {dtype: ["'qint8'"]}
  # A backend may dequantise with the scale in float32 or in float64.
  _make_per_tensor_quantized_tensor:
    family: quantiser
    dtypes: [uint8, int8, int32]
    oracle: own
    read_with: dequantize.self
    exclude: &no_backend
      - {given: [wide], reason: "the result is dequantised to float32, which rounds such integers"}
      - {operands: [self], given: [int64, float64], reason: such a dtype names no quantised one}
  _make_per_channel_quantized_tensor:
    family: channel_quantiser
    dtypes: [uint8, int8, int32]
    args: {scale: powers, zero_point: evens}
    read_with: dequantize.self
    exclude: *no_backend
  _empty_affine_quantized: {family: quantiser, oracle: metadata, args: {size: [...]}}
  _empty_per_channel_affine_quantized: {family: channel_quantiser, oracle: metadata, let: {channels: "[size[axis]]"}, args: {size: [...], device: tested_device}}
  # It converts a tensor that is not quantised to float32, and returns a float32 one itself.
  dequantize.self:
    family: movement
    dtypes: [real, -float32]
    needs: [cpu_internals]
    batch: [5, 7]
    args: {self: [...]}
    differentiable: false
    exclude: [{sizes: [largest], reason: too slow}]

  _to_sparse: {family: sparsifier, options: {layout: ["'sparse_csr'"]}}
  _to_sparse.sparse_dim: {family: sparsifier, args: {sparse_dim: 2}, options: {sparse_dim: [1]}, errors: {sparse_dim: {sparse_dim: 3}}}
  to_sparse:
    family: sparsifier
    exclude:
      - {given: [any], except: {given: [transposed]}, reason: &calls it only calls _to_sparse}
      - {sizes: [any], except: {given: [transposed]}, reason: *calls}
  _sparse_coo_tensor_with_dims_and_tensors:
    family: sparsifier
    dims: {m: [5, 1, past_1024], n: [7, 1, past_1024], count: [9, 0, 35]}
    let: {places: "slice(permutation(m * n), 0, 0, count)"}
    args:
      sparse_dim: 2
      dense_dim: 0
      size: [m, n]
      indices: "stack([places // n, places % n])"
      values: "values([least(count, m * n)])"
      dtype: T
      layout: "'sparse_coo'"
      device: tested_device
    options: {hybrid: ~}
    signed_zero: false
    exclude: [{given: [denormal], reason: "to_dense adds the values to zeros, and an atomic addition may flush a denormal"}]
  _to_sparse_csr: {family: sparsifier}
  _to_sparse_csc: {family: sparsifier}
  _to_sparse_bsr: {family: block_sparsifier}
  _to_sparse_bsc: {family: block_sparsifier}
  _spdiags:
    family: sparsifier
    needs: [sparse, cpu_internals]
    dims: {m: [5, 3, past_1024], n: [7, 3, past_1024]}
    args: {diagonals: [3, n], offsets: "arange(3) * 2 - 2", shape: [m, n]}
    options: {layout: ["'sparse_csr'"]}
  _convert_indices_from_coo_to_csr: {family: compressed_indices, args: {self: rows}}
  _convert_indices_from_csr_to_coo: {family: compressed_indices, args: {crow_indices: starts, col_indices: "values([count], 0, 99)"}}
  _validate_compressed_sparse_indices:
    family: compressed_indices
    args: {is_crow: true, compressed_idx: starts, plain_idx: cast(arange(count)), cdim: size, dim: count, nnz: count}
    errors: {dim: ~, unsorted: {plain_idx: "flip(cast(arange(count)), [0])"}}

  _jagged_to_padded_dense_forward:
    family: ragged
    args: {values: "values([elements, width])", offsets: [bounds], max_lengths: [longest]}
    options: {padding_value: [2.5], cut: {max_lengths: [3]}}
  _padded_dense_to_jagged_forward: {family: ragged, args: {dense: [rows, longest, width], offsets: [bounds]}, options: {total_L: [elements]}}
  _nested_from_padded:
    family: nesting
    args: {padded: [rows, longest, width], cpu_nested_shape_example: sizes}
    options: {fuse_transform_0213: []}
    host: [cpu_nested_shape_example]
  _nested_tensor_from_mask: {family: nesting, args: {t: [rows, longest, width], mask: kept}}
  _nested_tensor_from_mask_left_aligned:
    family: ragged
    needs: [nested]
    args: {t: "values([rows, longest, width], 0, 1)", mask: kept}
    options: {gaps: {mask: "flip(kept, [1])"}}
  _nested_view_from_buffer:
    family: nesting
    let: {layout: _nested_compute_contiguous_strides_offsets(sizes)}
    args: {self: "values([elements * width])", nested_size: sizes, nested_strides: "layout[0]", offsets: "layout[1]"}
    host: [nested_size, nested_strides, offsets]
    exclude: [{operands: [self, all], reason: the buffer is all of its storage}]
  _nested_compute_contiguous_strides_offsets:
    family: ragged
    dtypes: [int64]
    needs: [cpu_internals]
    args: {nested_size: sizes}
    exclude: [{operands: [nested_size, all], reason: "it is a nested tensor's own table of sizes, which is dense"}]

  _assert_async: {family: assertion, overloads: [default, msg]}
  _functional_assert_async.msg: {family: assertion, needs: [cpu_internals], args: {dep_token: "zeros([], dtype=float32)"}}
  _make_dep_token: {family: cpu_only, oracle: metadata}
  _test_functorch_fallback: {family: cpu_only}
  _test_optional_intlist: {family: addends}
  _test_optional_filled_intlist: {family: addends}
  _test_optional_floatlist: {family: addends, dtypes: [float32], args: {addends: [0.5, 2.25]}}

left_out:
  _foobar: a placeholder for torch's own tests, which returns its operand
  from_file: maps a file into the host's memory
  to_mkldnn: makes a tensor in oneDNN's opaque layout
  sspaddmm: takes sparse operands; its dense kernel only raises
  adaptive_avg_pool3d_backward: has only an out= form, which shares its kernel with _adaptive_avg_pool3d_backward
  quantized_gru: &script_objects takes packed weights as TorchScript objects
  quantized_lstm: *script_objects
