# yaml-language-server: $schema=../table.schema.json
# Ops that Inductor calls on CUDA and that have no CPU kernel. Their gradients reach their backward ops.
torch: ">=2.11, <2.15"

families:
  # `s` is never less than `l`, so that each query has a key however the diagonal is aligned.
  fused_attention:
    family: costly
    dtypes: [reduced]
    dims: {n: [2, 1, past_64], heads: [4, 1, past_64], l: [5, 1, past_512], extra: [3, 0, past_1024], vectors: [2, 1, 16]}
    let: {s: l + extra, e: 8 * vectors, shared: heads}
    args: {query: [n, heads, l, e], key: [n, shared, s, e], value: [n, shared, s, e], dropout_p: 0.0, is_causal: false}
    options:
      scale: [0.1]
      return_debug_mask: []
      compute_log_sumexp: []
      tiled: {shared: 2, heads: 2, n: 1, l: 131, s: 259, e: 64}
      tiled_causal: {is_causal: true, heads: 2, n: 1, l: 131, s: 259, e: 64}
      decoding: {shared: 2, heads: 2, l: 1, s: 579, e: 128}
    differentiable: [query, key, value]
    differentiated: [0]
    length: s + e
    exclude:
      - given: [strided, offset]
        except: [{given: [expanded]}, {operands: [incoming], given: [transposed, constant, sliced]}]
        reason: &aligned these kernels read rows of whole vectors at aligned addresses
      - {given: [offset], reason: *aligned}
      - {given: [nan, inf], reason: a score that is not finite meets the kernel's own use of -inf for what is masked}
      - {sizes: [largest], reason: too slow}
      - {words: [dims=*], reason: too slow}
  sequence_first:
    family: fused_attention
    args: {query: [n, l, heads, e], key: [n, s, shared, e], value: [n, s, shared, e]}
  only_judged: {dtypes: [], args: {Tensor: [], bool: true, float: 0.1}, mixes: true, spreads: true}
  fused_cell:
    family: summing
    dims: {n: [3, 1], hidden: [6, 1]}
    args:
      input_gates: [n, gates * hidden]
      hidden_gates: [n, gates * hidden]
      input_bias: [gates * hidden]
      hidden_bias: [gates * hidden]
    options: {unbiased: {input_bias: None, hidden_bias: None}}
    errors: {shape: {hidden_gates: [n, gates * hidden + 1]}}
    length: 4
    steps: 3
    exclude:
      - {given: [inf], reason: an infinite input meets a gate of zero}
      - &workspace {forms: [out], reason: the reference does not know the size of the kernel's workspace}

ops:
  _scaled_dot_product_flash_attention:
    family: fused_attention
    reference: cuda_references:flash_attention
    options: {grouped: {shared: 2}}
    compare: ["out[0]", "out[1]"]
  _flash_attention_forward:
    family: sequence_first
    reference: cuda_references:flash_attention_forward
    args: {max_q: l, max_k: s, return_debug_mask: false}
    options:
      grouped: {shared: 2}
      window: {window_size_left: 2, window_size_right: 1}
      tiled_window: {window_size_left: 70, window_size_right: 0, heads: 2, n: 1, l: 131, s: 259, e: 64}
    compare: ["out[0]", "out[1]"]
    variants:
      # Sequences of l and of 2 queries, end to end.
      ragged:
        dims: {heads: [4, 1, past_64], l: [5, 2, past_512], extra: [3, 0, past_1024], vectors: [2, 1, 16]}
        args:
          query: [l + 2, heads, e]
          key: [2 * s, shared, e]
          value: [2 * s, shared, e]
          cum_seq_q: "clamp_max(arange(3, dtype=int32) * l, l + 2)"
          cum_seq_k: "arange(3, dtype=int32) * s"
        options: {decoding: ~}
        exclude: [{operands: [cum_seq_q, cum_seq_k, all], except: {given: [zeros, denormal, tiny, far, ties]}, reason: the offsets are dense int32}]
  _scaled_dot_product_efficient_attention:
    family: fused_attention
    reference: cuda_references:efficient_attention
    dtypes: [reduced, float32]
    args: {compute_log_sumexp: true}
    options: {bias: {attn_bias: [n, heads, l, s], s: 16}, value_size: {value: [n, shared, s, 24]}}
    differentiable: true
    exclude:
      - &one_key {backward: true, words: [is_causal=true, custom_mask_type=1, window], with: [decoding, bias],
                  reason: "the first query has one key, so its gradient is the difference of two equal sums"}
    compare: ["out[0]", "pick(compute_log_sumexp, narrow(out[1], -1, 0, shape(query)[2]), None)"]
  _efficient_attention_forward:
    family: sequence_first
    reference: cuda_references:efficient_attention_forward
    dtypes: [reduced, float32]
    args: {custom_mask_type: 0, compute_log_sumexp: true}
    options:
      custom_mask_type: [1, 2]
      bias: {bias: [n, heads, l, s], s: 16}
      window: {window_size: 3, custom_mask_type: 1}
    differentiable: true
    exclude: [*one_key]
    compare: ["out[0]", "pick(compute_log_sumexp, narrow(out[1], -1, 0, shape(query)[1]), None)"]
  _scaled_dot_product_cudnn_attention:
    family: fused_attention
    reference: cuda_references:cudnn_attention
    # cuDNN compiles a kernel for each shape.
    dtypes: [bfloat16]
    dims: {l: [5, 2, past_64], extra: [3, 0, past_1024]}
    let: {n: 2, heads: 4, e: 16}
    args: {compute_log_sumexp: true}
    options: {grouped: {shared: 2}, bias: {attn_bias: [n, heads, l, s], s: 16}}
    exclude: [*one_key]
    compare: ["out[0]", "pick(compute_log_sumexp, flatten(out[1]), None)"]

  # These two have no cases, since batch_norm's reach them. They serve `devgauge compare`.
  cudnn_batch_norm:
    family: only_judged
    reference: cuda_references:cudnn_batch_norm
    mutates: [running_mean, running_var]
    results: [output, mean, invstd, reserve]
    compare: ["out[0]", "pick(training, out[1], None)", "pick(training, out[2], None)", "out[-2]", "out[-1]"]
  cudnn_batch_norm_backward:
    family: only_judged
    reference: cuda_references:cudnn_batch_norm_backward
    results: [grad_input, grad_weight, grad_bias]

  _thnn_fused_lstm_cell:
    family: fused_cell
    reference: cuda_references:lstm_cell
    let: {gates: 4}
    args: {cx: [n, hidden]}
    compare: ["out[0]", "out[1]"]
    differentiated: [0, 1]
  _thnn_fused_gru_cell:
    family: fused_cell
    reference: cuda_references:gru_cell
    let: {gates: 3}
    args: {hx: [n, hidden]}
    compare: ["out[0]"]
    differentiated: [0]
  # Modes 1, 2 and 3 are tanh, LSTM and GRU.
  _cudnn_rnn:
    family: summing
    reference: cuda_references:cudnn_rnn
    dtypes: [float16, float32, float64]
    dims: {t: [5, 1, past_64], n: [3, 1, past_1024], features: [7, 1, past_1024], hidden_size: [6, 1, past_64]}
    let:
      rows: "[0, 1, 4, 3][mode] * hidden_size"
      span: 5 / (features + 3)
      reach: 2 / (hidden_size + 2)
    args:
      input: [t, n, features]
      weight: ["values([rows, features], -span, span)", "values([rows, hidden_size], -reach, reach)", "values([rows], -1, 1)", "values([rows], -1, 1)"]
      weight_stride0: 4
      hx: "values([1, n, hidden_size], -1, 1)"
      cx: "values([1, n, hidden_size], -1, 1)"
      mode: 2
      proj_size: 0
      num_layers: 1
      batch_first: false
      dropout: 0.0
      train: true
      bidirectional: false
      batch_sizes: []
    options:
      batch_first: {batch_first: true, input: [n, t, features]}
      bidirectional: []
      tanh: {mode: 1, cx: None}
      gru: {mode: 3, cx: None}
    compare: ["out[0]", "out[1]", "pick(mode == 2, out[2], None)"]
    may_alias: true  # the last result is weight_buf
    differentiated: [0, 1]
    steps: 3
    exclude:
      - {given: [inf], reason: an infinite input meets a gate of zero}
      - *workspace
      - {operands: [hx, cx, all], given: [strided], reason: lstm gives it a contiguous state}
      - {operands: [weight], given: [far], reason: large weights make the recurrence chaotic}
      - {backward: true, words: [train=false], reason: gradients need the state that only training keeps}

  # Whole numbers, since the matrix units' accumulators are narrower than float32.
  _scaled_grouped_mm:
    reference: cuda_references:scaled_grouped_mm
    dtypes: [bfloat16]
    needs: [float8_matmul]
    dims: {groups: 3, m: 2, k: 2, n: 3}
    let: {rows: [groups, 16 * m]}
    args:
      self: "to.dtype(values([*rows, 16 * k], -3, 3, dtype=int8), float8_e4m3fn)"
      mat2: "to.dtype(values([groups, 16 * k, 16 * n], -3, 3, dtype=int8), float8_e4m3fn)"
      scale_a: "values(rows, 0.5, 2, dtype=float32)"
      scale_b: "values([groups, 16 * n], 0.5, 2, dtype=float32)"
      out_dtype: T
    oracle: own
    mixes: true
    length: 16 * k
    only: {operands: [mat2], given: [transposed], reason: "matrix units want the second matrix column-major, and both aligned"}
    variants:
      tiles: {dims: {groups: 2, m: 17, k: 9, n: 9}}
      ragged: {let: {rows: [groups * 16 * m]}, args: {offs: "arange.start(1, groups + 1, dtype=int32) * 16 * m"}}
      fast: {args: {use_fast_accum: true}}
  # Any bits are a packed matrix: tiles of 8 rows and of 16 columns, `inner` of which lie together.
  _weight_int4pack_mm:
    family: summing
    reference: cuda_references:int4_mm
    dtypes: [bfloat16]
    dims: {m: [5, 1, past_1024], k: [2, 1, past_64], n: [2, 1, past_64]}
    let: {inner: 2}
    args:
      self: [m, 256 * k]
      mat2: "values([n, 16 * k // inner, 32, inner // 2], -2147483648, 2147483647, dtype=int32)"
      qGroupSize: 32
      qScaleAndZeros: "values([256 * k // qGroupSize, 8 * n, 2], 0.01, 0.1)"
    options: {qGroupSize: [64, 128, 256], inner: [4, 8]}
    differentiable: false
    length: 256 * k
    exclude:
      - {given: [strided, offset], reason: it reads contiguous operands at aligned addresses}
      - {operands: [qScaleAndZeros], given: [inf], reason: a weight of zero meets an infinite scale}
      - {sizes: [largest], reason: too slow}
      - {words: [dims=*], reason: too slow}
