# Attention, and recurrent layers.
families:
  # A head size that is a multiple of 8 lets a backend choose its fused kernels; the odd sizes do not.
  attention:
    family: costly
    dims: {n: [2, 1, past_1024], heads: [3, 1, past_1024], l: [5, 1], s: [7, 1], e: [16, 1, past_512]}
    let:
      shared: heads
      # The first key is always kept, since backends differ on a query that has none.
      kept: "mask([l, s]) + (arange(s) == 0)"
    args: {query: [n, heads, l, e], key: [n, shared, s, e], value: [n, shared, s, e], dropout_p: 0.0, is_causal: false}
    options:
      scale: [0.1]
      bias: {attn_mask: [n, heads, l, s]}
      shared_bias: {attn_mask: [1, 1, l, s]}
      infinite_bias: {attn_mask: "masked_fill(values([l, s]), kept == 0, -inf)"}
      causal_square: {is_causal: true, l: 131, s: 131, e: 64, n: 1}
      # Several tiles of queries and of keys, each with a ragged edge.
      tiled: {shared: 2, heads: 2, n: 1, l: 131, s: 259, e: 64}
      aligned: {shared: 2, heads: 2, n: 1, l: 128, s: 128, e: 128}
      decoding: {shared: 2, heads: 2, l: 1, s: 579, e: 64}
    differentiable: [query, key, value]
    differentiated: [0]
    length: "shape(key)[-2] + shape(key)[-1]"
    exclude:
      - {words: [twice], reason: torch has no second derivative}
      - {given: [inf], reason: a score that is not finite meets a kernel's own use of -inf for what is masked}
      - {operands: [all, key, query], given: [nan], reason: a NaN score may count as masked}
      - {sizes: [largest], reason: too slow}
      - {words: [is_causal=true], with: ["*bias", "*mask"], reason: a causal call takes no mask}
  cpu_flash:
    family: attention
    exclude:
      - {sizes: [past_65536], reason: too slow}
      - {operands: [query, all], given: [transposed, channels_last],
         reason: &last_contiguous the public op chooses this kernel only for a query whose last dimension is contiguous}
      - {operands: [query], given: [permuted], reason: *last_contiguous}
  self_attention:
    family: summing
    differentiable: false
    dims: {n: [2, 1, past_1024], l: [5, 1, past_512], heads: [3, 1, past_64], e: [8, 1, past_64]}
    let: {width: heads * e, reach: 1 / (e + heads), padding: "mask([n, l]) * (arange(l) > 0)"}
    args:
      embed_dim: width
      num_head: heads
      num_heads: heads
      qkv_weight: "values([3 * width, width], -reach, reach)"
      qkv_bias: "values([3 * width], -1, 1)"
      proj_weight: "values([width, width], -reach, reach)"
      proj_bias: "values([width], -1, 1)"
    options:
      padding_mask: {mask: padding, mask_type: 1, heads: 4} # torch's fast path takes a mask for an even number of heads
      causal_mask: {mask: "triu(ones([l, l], dtype=bool), 1)", mask_type: 0}
    spreads: true
    exclude:
      - {words: [shapes=*], reason: too slow}
      - {given: [inf, nan, far], reason: how a score that is not finite spreads is left open}
      - {sizes: [largest], reason: too slow}
      - {words: [dims=*], reason: "the width is a product of two sizes, and would be too great"}
      - {given: [float64], cpu_wrong: true, reason: the CPU reads a bias of any dtype as the operand's}
  recurrent:
    family: summing
    dims: {t: [5, 1, past_64], n: [3, 1, past_1024], features: [7, 1, past_1024], hidden: [6, 1, past_64]}
    let:
      rows: gates * hidden
      # Weights shrink as their number grows. Saturated gates would leave a gradient of rounding errors.
      span: 5 / (features + 3)
      reach: 2 / (hidden + 2)
      state: [num_layers * pick(bidirectional, 2, 1), n, hidden]
    args:
      input: [t, n, features]
      params: ["values([rows, features], -span, span)", "values([rows, hidden], -reach, reach)", "values([rows], -1, 1)", "values([rows], -1, 1)"]
      has_biases: true
      num_layers: 1
      dropout: 0.0
      train: true
      bidirectional: false
      batch_first: false
    options:
      batch_first: {batch_first: true, input: [n, t, features]}
      has_biases: {has_biases: false, params: ["values([rows, features], -span, span)", "values([rows, hidden], -reach, reach)"]}
      bidirectional:
        bidirectional: true
        params: ["values([rows, features], -span, span)", "values([rows, hidden], -reach, reach)", "values([rows], -1, 1)", "values([rows], -1, 1)",
                 "values([rows, features], -span, span)", "values([rows, hidden], -reach, reach)", "values([rows], -1, 1)", "values([rows], -1, 1)"]
      stacked:
        num_layers: 2
        params: ["values([rows, features], -span, span)", "values([rows, hidden], -reach, reach)", "values([rows], -1, 1)", "values([rows], -1, 1)",
                 "values([rows, hidden], -reach, reach)", "values([rows, hidden], -reach, reach)", "values([rows], -1, 1)", "values([rows], -1, 1)"]
    # A step is a product, a gate and another product, each rounded.
    steps: 3
    exclude:
      - {words: [calls=128], reason: too slow}
      - {given: [inf], reason: an infinite input meets a gate of zero}
      - {backward: true, words: [train=false], reason: gradients need the state that only training keeps}
      - {operands: [params], given: [far], reason: large weights make the recurrence chaotic}
  # oneDNN has no float64, and its workspace is opaque.
  mkldnn_lstm:
    family: recurrent
    dtypes: [float32]
    oracle: own
    differentiable: false
    let:
      gates: 4
      from_input: "values([rows, features], -span, span)"
      from_state: "values([rows, hidden], -reach, reach)"
    args: {hx_: "values([n, hidden], -1, 1)", reverse: false, batch_sizes: [], mode: 2, hidden_size: hidden}
    options: {batch_first: [], has_biases: [], bidirectional: [], train: [], stacked: ~}
    exclude:
      - {given: [nan, far], reason: there is no float64 kernel to say how far such values reach}
      - {given: [strided], reason: lstm gives it contiguous operands}

ops:
  scaled_dot_product_attention:
    family: attention
    options:
      boolean_mask: {attn_mask: kept}
      tiled_mask: {attn_mask: kept, n: 1, l: 131, s: 259, e: 64}
      enable_gqa: {enable_gqa: true, heads: 6, shared: 2}
      value_size: {value: [n, shared, s, 24]}
      unbatched: {query: [heads, l, e], key: [heads, s, e], value: [heads, s, e]}
    errors: {head_size: {key: [n, heads, s, e + 8]}, heads: {shared: heads + 1}}
    variants:
      causal:
        dtypes: [reduced, float32]
        dims: {n: [2, 1, past_64], heads: [3, 1, past_64], l: [9, 1, past_1024], e: [32, 1, past_64]}
        let: {s: l}
        args: {is_causal: true}
        options: {is_causal: [], bias: ~, shared_bias: ~, infinite_bias: ~, boolean_mask: ~, tiled_mask: ~, causal_square: ~, decoding: ~}
        exclude: [{given: [nan], reason: "a masked value may be passed over, or given a weight of zero"}]
      biased:
        dtypes: [bfloat16, float32]
        dims: {n: [2, 1, past_64], heads: [3, 1, past_64], l: [5, 1, past_1024], s: [8, 1, past_1024], e: [16, 1, past_64]}
        args: {attn_mask: [n, heads, l, s]}
        options: {is_causal: [], bias: ~, infinite_bias: ~, boolean_mask: ~, tiled_mask: ~, causal_square: ~, unbatched: ~}
        include: [{backward: true, words: [s=1], except: {given: [any]}}] # a level has it
        differentiable: true
        exclude: [{operands: [attn_mask], given: [nan], reason: a NaN score may count as masked}]
  _scaled_dot_product_flash_attention_for_cpu: {family: cpu_flash, saves: [1]}
  _scaled_dot_product_flash_attention_for_cpu_backward:
    family: cpu_flash
    differentiable: false
    let: {forward: &flash "_scaled_dot_product_flash_attention_for_cpu(query, key, value, 0.0, is_causal, attn_mask=attn_mask, scale=scale)"}
    args: {grad_out: [n, heads, l, e], out: "forward[0]", logsumexp: "forward[1]"}
    forward: *flash
    saved: [_, logsumexp]
    length: "shape(query)[-2] + shape(key)[-2] + shape(key)[-1]"
    exclude: [{given: [nan, far], reason: "the saved logsumexp is then not finite, or too coarse"}]
  # Which kernel it names is the backend's choice, but it must name one.
  _fused_sdp_choice:
    family: attention
    oracle: metadata
    differentiable: false
    options: {enable_gqa: {enable_gqa: true, heads: 6, shared: 2}}
    holds: ["out[0] >= 0"]
    exclude: [{sizes: [past_65536], reason: too slow}]

  _transform_bias_rescale_qkv:
    family: self_attention
    args: {qkv: [n, l, 3 * width]}
    errors: {heads: {num_heads: 7}}
    length: 1
    include: [{given: [inf, nan, far]}]
  _native_multi_head_attention:
    family: self_attention
    args: {query: [n, l, width], key: [n, l, width], value: [n, l, width]}
    compare: ["out[0]", "pick(need_weights, out[1], None)"]
    errors: {width: {embed_dim: width + 1}}
    steps: 4 # two projections, the scores and their weighted sum
  _transformer_encoder_layer_fwd:
    family: self_attention
    args:
      src: [n, l, width]
      use_gelu: false
      norm_first: false
      eps: 1e-5
      norm_weight_1: "values([width], 0.5, 2)"
      norm_bias_1: "values([width], -1, 1)"
      norm_weight_2: "values([width], 0.5, 2)"
      norm_bias_2: "values([width], -1, 1)"
      ffn_weight_1: "values([16, width], -reach, reach)"
      ffn_bias_1: "values([16], -1, 1)"
      ffn_weight_2: "values([width, 16], -0.25, 0.25)"
      ffn_bias_2: "values([width], -1, 1)"
    dims: {n: [2, 1, past_1024], l: [5, 1, past_512], heads: [3, 1, past_64], e: [8, 4, past_64]}
    options: {eps: [0.5]}
    steps: 8 # attention, two norms and two more projections

  lstm.input: {family: recurrent, let: {gates: 4}, args: {hx: ["values(state, -1, 1)", "values(state, -1, 1)"]}, results: [output, h_n, c_n]}
  gru.input: {family: recurrent, let: {gates: 3}, args: {hx: "values(state, -1, 1)"}, results: [output, h_n]}
  mkldnn_rnn_layer:
    family: mkldnn_lstm
    args: {weight0: from_input, weight1: from_state, weight2: "values([rows], -1, 1)", weight3: "values([rows], -1, 1)", cx_: "values([n, hidden], -1, 1)"}
    compare: ["out[0]", "out[1]", "out[2]"]
    exclude: [{words: [shapes=*], reason: too slow}]

left_out:
  mkldnn_rnn_layer_backward: takes an opaque workspace of oneDNN's; the gradients of lstm reach it
  _scaled_dot_product_flash_attention: &in_table has no CPU kernel; tables/cuda.yaml has its row
  _scaled_dot_product_flash_attention_backward: &fused has no CPU kernel; scaled_dot_product_attention reaches it
  _scaled_dot_product_efficient_attention: *in_table
  _scaled_dot_product_efficient_attention_backward: *fused
  _scaled_dot_product_cudnn_attention: *in_table
  _scaled_dot_product_cudnn_attention_backward: *fused
  _scaled_dot_product_fused_attention_overrideable: *fused
  _scaled_dot_product_fused_attention_overrideable_backward: *fused
  _flash_attention_forward: *in_table
  _flash_attention_backward: *fused
  _flash_attention_forward_no_dropout_inplace: *fused
  _scaled_dot_product_attention_math_for_mps: *fused
  _efficient_attention_forward: *in_table
  _efficient_attention_backward: *fused
  _cudnn_rnn: *in_table
  _cudnn_rnn_backward: &recurrent has no CPU kernel; lstm and gru reach it
  miopen_rnn: *recurrent
  miopen_rnn_backward: *recurrent
  _thnn_fused_lstm_cell: *in_table
  _thnn_fused_gru_cell: *in_table
