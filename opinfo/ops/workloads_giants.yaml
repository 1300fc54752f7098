# Dense tensors of over 2^32 bytes, for the kernels that copy a strided operand before they start.
# Each op here gives the same answer, in its last rows, when rows of zeros come before its operand's.
workloads:
  giant_bytes:
    ops: [add.Tensor, eq.Tensor, where.self, clone, fill.Scalar, flip, argmax, amax outer, count_nonzero]
    dtypes: [uint8]
    factors: [[d0=3 d1=1091 all=giant]]
  giant_scan:
    ops: [cumsum narrow]
    dtypes: [uint8]
    factors: [[rank=1 self=giant], [dense, reach=1073741824]] # the second fits where memory is short
  giant_vector:
    ops: [cumsum]
    dtypes: [float32]
    factors: [[rank=1 self=giant]]
  giant_rows:
    ops: [mul.Tensor, relu, _softmax, sum.dim_IntList, sum.dim_IntList outer, sum, max.dim, constant_pad_nd]
    dtypes: [bfloat16]
    factors: [[d0=3 d1=1091 all=giant]]
  giant_cast:
    ops: [_to_copy]
    dtypes: [uint8]
    factors: [[d0=3 d1=1091 dtype=bfloat16 self=giant]]
  giant_normalisation:
    ops: [native_layer_norm]
    dtypes: [bfloat16]
    factors: [[d0=2 d1=3 w=1091 input=giant]]
  giant_lookup:
    ops: [embedding]
    dtypes: [uint8]
    factors: [[d0=3 d1=4 m=5 n=1091 indices=giant]]
  giant_gather:
    ops: [index_select]
    dtypes: [uint8]
    factors: [[m=5 k=8 d0=1091 index=giant]]
  giant_product:
    ops: [mm]
    dtypes: [float32]
    factors: [[m=5 k=2 n=1091 self=giant reach=8589934592, m=5 k=1091 n=2 self=giant]]
  giant_batched_product:
    ops: [bmm]
    dtypes: [float32]
    factors: [[b=2 m=323 k=2 n=323 all=giant reach=8589934592]]
  giant_images:
    ops: [avg_pool2d, upsample_nearest2d, reflection_pad2d]
    dtypes: [bfloat16]
    factors: [[n=2 c=8 h=129 w=129 self=giant]]
  giant_convolution:
    ops: [convolution]
    dtypes: [float32]
    factors: [[n=2 c=1 o=16 h=129 w=129 pointwise input=giant reach=8589934592]]
  giant_channels:
    ops: [batch_norm]
    dtypes: [bfloat16]
    factors: [[n=2 c=8 h=129 w=129 training=false input=giant]]
  giant_source:
    ops: [index_select inner]
    dtypes: [uint8]
    factors: [[d0=3 m=1091 k=8 self=giant]]
