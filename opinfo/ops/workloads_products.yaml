# Attention, matrix products and convolutions at the sizes of models, and just beside them.
# A workload decides its cases' ids: once released, add another instead of changing it.
workloads:
  decoding:
    ops: [scaled_dot_product_attention]
    dtypes: &usual [float16, bfloat16, float32]
    ways: 4
    options:
      grouped: {enable_gqa: true, shared: heads // 2}
      multi_query: {enable_gqa: true, shared: 1}
      padding_mask: {attn_mask: "mask([n, 1, 1, s]) + (arange(s) == 0)"}
      # Whole tiles of keys are masked before the first that is kept.
      late_keys: {attn_mask: "view(arange(s) >= s * 3 // 4, [1, 1, 1, s])"}
      narrow_values: {value: [n, shared, s, e // 2]}
      # Smaller scores, so that every key counts.
      gentle: {query: "values([n, heads, l, e], -1, 1)"}
    factors:
      - [n=1 heads=4, n=2 heads=2]
      - [l=1, l=4]
      - [s=38, s=256, s=1024, s=1091]
      - [e=64, e=80, e=96, e=128]
      - [dense, padding_mask, bias]
      - [dense, grouped]
      - [dense, all=heads, key=cache value=cache]
      - [gentle]
  long_decoding:
    ops: [scaled_dot_product_attention]
    dtypes: *usual
    factors:
      - [n=1 heads=4]
      - [l=1, l=8]
      - [s=4096 e=64, s=4163 e=128, s=1024 e=256]
      - [dense, late_keys, shared_bias]
      - [dense, grouped, multi_query]
      - [dense, gentle]
  prefill:
    ops: [scaled_dot_product_attention]
    dtypes: *usual
    factors:
      - [dense, backward]
      - [n=1 heads=4, n=2 heads=2]
      - [l=9 s=9, l=32 s=32, l=64 s=77, l=129 s=129, l=130 s=16]
      - [e=32, e=40, e=63, e=64, e=128, e=256]
      - [dense, is_causal=true, boolean_mask, late_keys, bias]
      - [dense, grouped, multi_query, narrow_values]
      - [dense, all=heads, all=fused]
      - [dense, scale=0.1, gentle]
  long_prefill:
    ops: [scaled_dot_product_attention]
    dtypes: *usual
    ways: 2
    factors:
      - [dense, backward]
      - [n=1 heads=2 l=512 s=512 e=64, n=1 heads=2 l=1091 s=77 e=40, n=1 heads=2 l=17 s=4163 e=64, n=1 heads=2 l=64 s=64 e=512,
         n=1 heads=32 l=16 s=48 e=128, n=67 heads=2 l=49 s=49 e=32]
      - [dense, is_causal=true, padding_mask]
      - [dense, grouped]
      - [gentle]
  attention_masks:
    ops: [scaled_dot_product_attention]
    dtypes: *usual
    options:
      batch_mask: {attn_mask: "mask([n, 1, l, s]) + (arange(s) == 0)"}
      head_bias: {attn_mask: [heads, l, s]}
      key_bias: {attn_mask: [1, s]}
      shared_keys: {key: [1, shared, s, e], value: [1, shared, s, e]}
    factors:
      - [n=1 heads=2, n=3 heads=2]
      - [l=1 s=40, l=8 s=1024, l=32 s=32, l=33 s=70]
      - [e=64]
      - [batch_mask, head_bias, key_bias, infinite_bias]
      - [dense, attn_mask=transposed, attn_mask=cache]
      - [dense, grouped, shared_keys]
      - [gentle]
  attention_ranks:
    ops: [scaled_dot_product_attention]
    dtypes: *usual
    options:
      nested: {query: [2, n, heads, l, e], key: [2, n, heads, s, e], value: [2, n, heads, s, e]}
      single_head: {query: [l, e], key: [s, e], value: [s, e]}
    factors:
      - [dense, backward]
      - [n=2 heads=2 l=1 s=256, n=1 heads=3 l=32 s=32]
      - [e=64]
      - [unbatched, nested, single_head]
      - [dense, is_causal=true, boolean_mask]
  longest_attention:
    ops: [scaled_dot_product_attention]
    dtypes: [bfloat16, float32]
    factors:
      - [n=1 heads=1 l=1091 s=1091 e=64 is_causal=true, n=1 heads=1 l=2048 s=2048 e=8, n=1 heads=2 l=1 s=16451 e=64,
         n=1 heads=1 l=16451 s=16 e=64, n=1 heads=2 l=1 s=1024 e=64 history]

  mm:
    ops: [mm]
    dtypes: *usual
    factors:
      - &rows [m=1, m=4, m=17, m=64, m=129]
      - &terms [k=32, k=72, k=255, k=768]
      - &columns [n=1, n=8, n=65, n=256]
      - [dense, mat2=transposed, self=transposed, all=transposed, all=padded, all=offset]
  addmm:
    ops: [addmm]
    dtypes: *usual
    factors:
      - *rows
      - *terms
      - *columns
      - [dense, mat2=transposed, mat1=transposed, mat1=fused]
      - [dense, self=row, self=column, ignored_nan]
  linear:
    ops: [linear]
    dtypes: *usual
    factors:
      - [dense, backward]
      - [b=1, b=3]
      - [m=1, m=8, m=33]
      - *terms
      - *columns
      - [dense, bias=None]
      - [dense, input=heads, input=chunk, weight=transposed]
  bmm:
    ops: [bmm]
    dtypes: *usual
    factors:
      - &heads [b=1, b=12]
      - &queries [m=1, m=16, m=77]
      - &head_sizes [k=1, k=40, k=64, k=129]
      - &keys [n=1, n=64, n=77]
      - [dense, mat2=transposed, all=heads, mat2=cache, mat2=expanded]
  baddbmm:
    ops: [baddbmm]
    dtypes: *usual
    factors: [*heads, *queries, *head_sizes, *keys, [dense, batch2=transposed, all=heads], [dense, self=row, ignored_nan]]
  matmul:
    ops: [matmul]
    dtypes: *usual
    ways: 2
    options:
      headed: {self: [2, b, m, k], other: [2, b, k, n]}
      shared_heads: {self: [2, b, m, k], other: [2, 1, k, n]}
      grouped_heads: {self: [2, b, 2, m, k], other: [2, b, 1, k, n]}
    factors: [[dense, backward], [b=1, b=4], *queries, *head_sizes, *keys, [folded, headed, shared_heads, grouped_heads], [dense, other=transposed, all=heads, all=fused]]
  matrix_by_vector:
    ops: [mv, addmv]
    dtypes: *usual
    factors: [[m=1, m=32, m=129, m=1024], [k=16, k=255, k=1024], [dense, all=transposed, all=padded]]
  other_products:
    ops: [mm]
    dtypes: [int8, int32, int64, float64, complex64]
    ways: 2
    factors: [*rows, *terms, *columns, [dense, mat2=transposed, self=transposed]]
  long_products:
    ops: [mm, addmm]
    dtypes: *usual
    factors:
      - [m=16 k=32835 n=16, m=32835 k=16 n=16, m=16 k=16 n=32835, m=1 k=1024 n=1024, m=256 k=256 n=256]
      - [dense, mat2=transposed]
  long_batched_products:
    ops: [bmm, baddbmm, linear]
    dtypes: [float16, float32]
    factors:
      - [b=2 m=16 k=32835 n=16, b=2 m=32835 k=16 n=16, b=2 m=16 k=16 n=32835, b=65603 m=4 k=4 n=4]
  longest_products:
    ops: [mm]
    dtypes: [float32]
    factors: [[m=2097219 k=2 n=2, m=2 k=2097219 n=2, m=2 k=2 n=2097219, m=1091 k=2 n=32835, m=128 k=128 n=128 history]]
  wide_results:
    ops: [addmm]
    dtypes: [float32]
    factors: [[m=4163 k=8 n=4163 self=row]]

  convolution:
    ops: [convolution]
    dtypes: *usual
    options: &windows
      window_3: {window: "[3] * axes", padding: "[1] * axes"}
      window_4: {window: "[4] * axes", padding: "[1] * axes"}
      window_7: {window: "[7] * axes", padding: "[3] * axes"}
      window_31: {window: "[31] * axes", padding: "[15] * axes"}
      stride_2: {stride: "[2] * axes"}
      patches: {window: "[14] * axes", stride: "[14] * axes"}
    factors:
      - [dense, backward]
      - [n=1 h=14 w=14, n=2 h=7 w=9, n=1 h=8 w=16]
      - [c=1, c=3, c=16, c=33]
      - [o=1, o=8, o=32]
      - [pointwise, window_3, large_window, window_7]
      - [dense, stride_2, strided, dilated]
      - [dense, groups=2]
      - [dense, bias=None]
      - [dense, all=channels_last, input=channels_last, input=chunk]
  depthwise_convolution:
    ops: [convolution depthwise]
    dtypes: *usual
    options: *windows
    factors:
      - [dense, backward]
      - [n=1 h=14 w=14, n=4 h=7 w=7, n=1 h=32 w=33]
      - [g=3, g=16, g=40]
      - [window_3, large_window, window_7]
      - [dense, stride_2, dilated]
      - [dense, multiplier]
      - [dense, all=channels_last]
  transposed_convolution:
    ops: [convolution transposed]
    dtypes: *usual
    options: *windows
    factors:
      - [dense, backward]
      - [n=1 h=8 w=8, n=2 h=7 w=9]
      - [c=3 o=16, c=32 o=3, c=16 o=16]
      - [pointwise, window_3, window_4]
      - [dense, stride_2, output_padding, dilated]
      - [dense, groups=2]
      - [dense, all=channels_last]
  other_convolutions:
    ops: [convolution 1d, convolution transposed_1d]
    dtypes: [float32]
    options: *windows
    factors:
      - [dense, backward]
      - [n=1 w=400, n=2 w=49]
      - [c=1 o=64, c=32 o=32, c=80 o=1]
      - [pointwise, window_3, window_4, window_31]
      - [dense, stride_2, dilated]
      - [dense, groups=2]
      - [dense, input=transposed]
  volume_convolution:
    ops: [convolution 3d, convolution transposed_3d]
    dtypes: *usual
    ways: 2
    options: *windows
    factors:
      - [dense, backward]
      - [n=1 d=4 h=8 w=8, n=2 d=3 h=5 w=7]
      - [c=3 o=16, c=16 o=8]
      - [pointwise, window_3]
      - [dense, stride_2, dilated]
      - [dense, groups=2]
      - [dense, all=channels_last]
  # The variants for these kernels lack some 16-bit dtypes.
  half_convolutions:
    ops: [convolution]
    dtypes: [float16, bfloat16]
    options:
      one_axis: {axes: 1, extent: [w]}
      groups_16: {groups: 16}
      upsampling: {transposed: true}
    factors:
      - [dense, backward]
      - [n=2 h=8 w=8, n=1 w=65 one_axis]
      - [c=1 o=1 groups_16, c=16 o=16, c=8 o=8 upsampling]
      - [window_3, window_4]
      - [dense, stride_2]
  large_convolutions:
    ops: [convolution]
    dtypes: [float32]
    factors:
      - [dense, backward]
      - [n=1 c=3 o=16 h=224 w=224 window_7 stride_2, n=1 c=3 o=64 h=224 w=224 patches, n=1 c=256 o=256 h=14 w=14 window_3,
         n=1 c=128 o=128 h=56 w=56 window_3 stride_2, n=64 c=16 o=16 h=16 w=16 window_3, n=2 c=1024 o=512 h=7 w=7 pointwise,
         n=1 c=4 o=4 h=512 w=512 window_3]
  large_half_convolutions:
    ops: [convolution]
    dtypes: [float16, bfloat16]
    ways: 2
    factors:
      - [dense, backward]
      - [n=1 c=3 o=8 h=112 w=112 window_7 stride_2, n=1 c=128 o=128 h=7 w=7 window_3, n=32 c=8 o=8 h=16 w=16 window_3]
      - [dense, all=channels_last]
  large_half_gradient:
    ops: [convolution_backward]
    dtypes: [float16]
    options: *windows
    factors: [[n=1 c=128 o=128 h=112 w=112 window_3 stride_2]]
  largest_convolutions:
    ops: [convolution]
    dtypes: [float32]
    factors: [[n=1 c=1 o=1 h=2560 w=2560 window_7 strided, n=1 c=16 o=16 h=32 w=32 window_3 history]]

  recurrent_layers:
    ops: [lstm.input, gru.input]
    dtypes: *usual
    ways: 2
    options:
      # All that passes between layers is dropped, so that training has one right answer too.
      dropped: {dropout: 1.0}
    factors:
      - [dense, backward]
      - [t=1, t=12]
      - [n=1, n=8, n=33]
      - [features=32 hidden=32, features=40 hidden=64]
      - [dense, bidirectional, stacked, has_biases]
      - [dense, batch_first]
  recurrent_modes:
    ops: [lstm.input, gru.input]
    dtypes: [float32]
    factors: [[stacked dropped], [dense, train=false]]
