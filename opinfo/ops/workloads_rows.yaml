# Reductions, normalisations, sorting, indexing and image ops, whose kernels are chosen by the length
# and the number of their rows. A workload decides its cases' ids: once released, add another instead
# of changing it.
workloads:
  softmax:
    ops: [_softmax, _log_softmax]
    dtypes: &usual [float16, bfloat16, float32]
    factors:
      - [dense, backward]
      - &row_lengths [d1=8, d1=32, d1=77, d1=128, d1=257, d1=768, d1=1024, d1=2048, d1=4100]
      - &row_counts [d0=1, d0=12, d0=33]
      - [dense, self=offset, self=fused]
  vocabulary:
    ops: [_softmax, _log_softmax, argmax, max.dim, logsumexp, cumsum, topk, sort]
    dtypes: *usual
    ways: 2
    factors: [[d0=1 d1=50257, d0=2 d1=32000, d0=1 d1=151936]]
  reductions:
    ops: [sum.dim_IntList, mean.dim, amax, argmax, max.dim, var.correction, linalg_vector_norm, cumsum]
    dtypes: *usual
    factors:
      - [d1=16, d1=49, d1=256, d1=1000, d1=4096]
      - [d0=1, d0=8, d0=33]
      - [dense, self=offset, self=transposed]
  outer_reductions:
    ops: [sum.dim_IntList outer, mean.dim outer, amax outer, argmax outer, max.dim outer, var.correction outer,
          linalg_vector_norm outer, cumsum outer, _softmax outer, _log_softmax outer]
    dtypes: *usual
    ways: 2
    factors:
      - [d0=16, d0=49, d0=256, d0=1000]
      - [d1=3, d1=32, d1=130]
      - [dense, self=offset, self=padded]
  middle_reductions:
    ops: [sum.dim_IntList, mean.dim, amax, var.correction, linalg_vector_norm, logsumexp]
    dtypes: *usual
    options: {channels: {dim: [1]}, pixels: {dim: [2, 3]}, all_but_channels: {dim: [0, 2, 3]}, all_but_batch: {dim: [1, 2, 3]}}
    ways: 2
    factors:
      - [rank=4]
      - &images [d0=1 d1=64 d2=7 d3=7, d0=4 d1=3 d2=32 d3=32, d0=2 d1=33 d2=17 d3=5, d0=8 d1=128 d2=1 d3=1]
      - [channels, pixels, all_but_channels, all_but_batch]
      - [dense, keepdim=true]
      - &image_layouts [dense, self=channels_last, self=chunk]
  along_channels:
    ops: [_softmax, _log_softmax, argmax, argmin, max.dim, min.dim, cumsum, cummax, prod.dim_int, sort, topk]
    dtypes: *usual
    options: {channels: {dim: 1}, height: {dim: 2}}
    ways: 2
    factors: [[rank=4], *images, [channels, height], *image_layouts]
  whole_reductions:
    ops: [sum, mean, max, min, any, all, count_nonzero, nonzero]
    dtypes: [bool, int32, int64, float16, float32]
    ways: 2
    factors: [[d0=32 d1=32, d0=128 d1=256, d0=257 d1=255], [dense, self=offset, self=transposed]]
  # A count or an index that passes through float32 is exact only to 2^24.
  longest_rows:
    ops: [argmax, max.dim, count_nonzero, any last_true, flip]
    dtypes: [uint8]
    factors: [[d0=1 d1=16777283]]
  long_rows:
    ops: [sum.dim_IntList, _softmax, cumsum, topk]
    dtypes: [float32]
    factors: [[d0=1 d1=2097219]]

  broadcasts:
    ops: [add.Tensor, mul.Tensor, sub.Tensor, eq.Tensor, maximum, where.self]
    dtypes: [int64, float16, float32]
    ways: 2
    options:
      per_channel: {other: "[batch[1], 1, 1]"}
      per_pixel: {other: "[batch[0], 1, batch[2], batch[3]]"}
      per_column: {other: "[batch[0], 1, 1, batch[3]]"}
      crossed: {self: "[batch[0], batch[1], 1, batch[3]]", other: "[1, batch[1], batch[2], 1]"}
    factors: [[dense, backward], [rank=4], *images, [per_channel, per_pixel, per_column, crossed], [dense, self=channels_last, self=heads, self=fused]]

  layer_norm:
    ops: [native_layer_norm, rms_norm]
    dtypes: *usual
    factors:
      - [dense, backward]
      - [w=64, w=130, w=768, w=1023, w=2048, w=5120]
      - [d0=1 d1=1, d0=2 d1=7, d0=1 d1=32]
      - [dense, weight=None]
      - [dense, input=offset, input=heads]
  many_rows_normalised:
    ops: [native_layer_norm, rms_norm]
    dtypes: *usual
    ways: 2
    factors: [[dense, backward], [d0=4 d1=128 w=128, d0=2 d1=2050 w=32, d0=1 d1=197 w=384]]
  batch_norm:
    ops: [batch_norm]
    dtypes: *usual
    factors:
      - [dense, backward]
      - [n=1 h=32 w=32, n=8 h=7 w=7, n=33 h=1 w=4]
      - [c=1, c=3, c=32, c=65]
      - [dense, training=false, untracked]
      - [dense, plain]
      - &input_layouts [dense, input=channels_last, input=chunk, input=offset]
  group_norm:
    ops: [native_group_norm]
    dtypes: *usual
    factors:
      - [dense, backward]
      - [n=1 h=16 w=16, n=2 h=7 w=7, n=2 h=1 w=130]
      - [group=1 c=64, group=32 c=1, group=32 c=4, group=8 c=10]
      - [dense, plain]
      - [dense, input=channels_last]

  topk:
    ops: [topk]
    dtypes: [bfloat16, float32, int64]
    options: {k_2: {k: 2}, k_17: {k: 17}, k_50: {k: 50}, k_half: {k: "shape(self)[dim] // 2"}, k_all: {k: "shape(self)[dim]"}}
    factors:
      - [d0=64 d1=64, d0=3 d1=257, d0=8 d1=1024, d0=1 d1=5000]
      - [k=1, k_2, k_17, k_50, k_half, k_all]
      - [dense, largest=false]
      - [dense, sorted=false]
      - [dense, self=transposed]
  sort:
    ops: [sort.stable]
    dtypes: [uint8, int32, int64, float16, bfloat16, float32]
    factors:
      - [d0=64 d1=32, d0=9 d1=128, d0=3 d1=129, d0=4 d1=1024, d0=2 d1=2049, d0=2 d1=4096, d0=1 d1=8200]
      - [dense, descending=true]
      - [dense, all=ties]
      - [dense, self=transposed]

  embedding:
    ops: [embedding]
    dtypes: *usual
    factors:
      - [dense, backward]
      - [d0=1 d1=1, d0=2 d1=8, d0=4 d1=77]
      - [m=2, m=1000]
      - [n=1, n=64, n=130, n=256]
      - [dense, padding_idx=0]
      - [dense, int32]
  large_embedding:
    ops: [embedding]
    dtypes: [bfloat16, float32]
    ways: 2
    factors:
      - [dense, backward]
      - [d0=8 d1=512 m=1000 n=32, d0=2 d1=16 m=50257 n=8, d0=1 d1=8 m=64 n=4096]
      - [dense, padding_idx=0, scale_grad_by_freq=true]
  embedding_bag:
    ops: [embedding_bag.padding_idx]
    dtypes: *usual
    ways: 2
    factors: [[m=100 k=96, m=1000 k=300], [n=1, n=16, n=130], [dense, mode=1, mode=2], [dense, padding_idx=0], [dense, int32, last_offset, empty_bag]]
  indexing:
    ops: [index_select, index.Tensor, gather, index_add, scatter_add, index_put accumulate]
    dtypes: [int64, float16, float32]
    factors:
      - [m=16, m=500]
      - [k=1, k=16, k=17, k=512]
      - [d0=1, d0=64, d0=130]
      - [dense, self=offset, self=transposed]
  inner_indexing:
    ops: [index_select inner, gather inner, scatter_add inner, scatter_reduce.two inner]
    dtypes: [int64, float16, float32]
    ways: 2
    factors: [[rank=2], [d0=1 d1=12, d0=4 d1=33], [m=8, m=1000], [k=1, k=2, k=64], [dense, self=heads, index=expanded]]
  many_indices:
    ops: [index_select, gather, index_add, scatter_add, index_put accumulate, _unsafe_masked_index, _unsafe_masked_index_put_accumulate]
    dtypes: [float32]
    factors: [[m=64 k=8259 d0=128]]
  cache_update:
    ops: [index_copy, index_put, scatter.src, slice_scatter, cat]
    dtypes: [uint8, bfloat16, float32]
    ways: 2
    factors: [[rank=2], [m=2, m=64, m=257], [d0=1 d1=64, d0=8 d1=32, d0=3 d1=1], [dense, all=heads, all=cache, all=offset]]

  max_pool:
    ops: [max_pool2d_with_indices]
    dtypes: *usual
    options: &windows
      window_2: {window: [2, 2]}
      window_3: {window: [3, 3], padding: [1, 1]}
      window_13: {window: [13, 13], padding: [6, 6]}
      stride_1: {stride: [1, 1]}
    factors: &pooling
      - [dense, backward]
      - [n=1 h=14 w=14, n=2 h=15 w=17]
      - [c=1, c=16, c=33]
      - [window_2, window_3, window_13]
      - [dense, stride_1]
      - [dense, ceil_mode=true]
      - *image_layouts
  avg_pool: {ops: [avg_pool2d], dtypes: *usual, options: *windows, factors: *pooling}
  adaptive_pool:
    ops: [_adaptive_avg_pool2d, adaptive_max_pool2d]
    dtypes: *usual
    ways: 2
    options: {to_7: {output_size: [7, 7]}}
    factors: [[dense, backward], [n=1 h=14 w=14, n=2 h=7 w=7, n=2 h=33 w=20], [c=1, c=64, c=33], [global, to_7, more], *image_layouts]
  resizing:
    ops: [upsample_nearest2d, upsample_bilinear2d, upsample_bicubic2d]
    dtypes: *usual
    ways: 2
    options: {halved: {output_size: [h // 2, w // 2]}, quadrupled: {output_size: [4 * h, 4 * w]}}
    factors: [[dense, backward], [n=1 h=16 w=16, n=2 h=6 w=34], [c=1, c=3, c=16, c=33], [dense, halved, quadrupled], *image_layouts]

  cross_entropy:
    ops: [nll_loss_forward]
    dtypes: *usual
    ways: 2
    factors:
      - [dense, backward]
      - [n=1 c=1000, n=128 c=10, n=512 c=257, n=8 c=32000]
      - [dense, reduction=0, reduction=2]
      - [dense, weighted]
      - [dense, ignored_outside]

  fourier:
    ops: [_fft_r2c, _fft_c2c, _fft_c2r]
    dtypes: [float32, complex64]
    ways: 2
    factors:
      - [d0=1 d1=1, d0=2 d1=3]
      - [n=128, n=400, n=1024, n=2310, n=8192, n=16000]
      - [dense, plane]
  # A plan that is kept for a later call.
  fourier_again:
    ops: [_fft_r2c, _fft_c2c, _fft_c2r]
    dtypes: [float32, complex64]
    factors: [[d0=1 d1=1 n=16000, d0=1 d1=4 n=4099 plane, d0=1 d1=64 n=64 plane], [history]]

  # Libraries change algorithm with the size of a matrix and the number of them.
  factorisations:
    ops: [linalg_cholesky_ex, linalg_inv_ex, _linalg_slogdet, _linalg_solve_ex, cholesky_solve, linalg_solve_triangular]
    dtypes: [float32]
    factors: [[d0=1, d0=9], [n=2, n=16, n=17, n=32, n=33, n=129]]
