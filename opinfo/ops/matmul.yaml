# Matrix products, and distances between rows.
families:
  product:
    family: summing
    dtypes: [numeric]
    dims: {m: 5, k: 7, n: 3}
    length: k
    include: [{given: [huge]}]
    exclude: [{dtypes: [float16, int32], sizes: [largest], reason: it costs minutes in the CPU's half-precision and integer loops}]
  matrix_product:
    family: product
    args: {self: [m, k], mat2: [k, n]}
    errors: {shape: {mat2: [k + 1, n]}}
  batched_product:
    family: product
    dims: {b: 2, m: 5, k: 7, n: 3}
  # beta * self + alpha * product. A zero beta must keep NaN and infinity in self out of the result.
  product_sum:
    family: product
    broadcast: [self]
    options:
      alpha: [scalar(-1.5), 0]
      beta: [scalar(2.5), 0]
      ignored_nan: {beta: 0, self: "full(result, nan, dtype=T)"}
      ignored_inf: {beta: 0, self: "full(result, inf, dtype=T)"}
    exclude:
      - {dtypes: [integral], words: [ignored_nan, ignored_inf], reason: integers have no such value}
      - {operands: [self], given: [host], reason: only pointwise ops take a 0-dim operand from the host}
      - {words: [alpha=0], operands: [all], given: [nan, inf], reason: BLAS need not read what alpha zeroes}
  matrix_product_sum:
    family: product_sum
    let: {result: [m, n]}
    args: {self: [m, n], mat1: [m, k], mat2: [k, n]}
    errors: {shape: {mat2: [k + 1, n]}}
  vector_product:
    family: product
    dims: {k: 35}
    args: {Tensor: [k]}
  scaled_product:
    dtypes: [float16, bfloat16, float32]
    needs: [float8_matmul]
    dims: {m: 2, k: 2, n: 3}
    # Whole numbers, since the units' accumulators are narrower than float32.
    args:
      self: "to.dtype(values([16 * m, 16 * k], -3, 3, dtype=int8), float8_e4m3fn)"
      mat2: "to.dtype(values([16 * k, 16 * n], -3, 3, dtype=int8), float8_e4m3fn)"
      out_dtype: T
    oracle: own
    mixes: true
    length: 16 * k
    only: {operands: [mat2], given: [transposed], reason: "matrix units want the second matrix column-major, and both aligned"}
    let:
      left: "cast(values([16 * m, 16 * k], -3, 3, dtype=int8))"
      right: "cast(values([16 * k, 16 * n], -3, 3, dtype=int8))"
    variants: &scaled_variants
      biased: {dtypes: [bfloat16], args: {bias: "values([16 * n], -4, 4)"}}
      tiles: {dims: {m: 17, k: 9, n: 9}}
      fast: {dims: {m: 9, k: 16, n: 16}, args: {use_fast_accum: true}}
      one_row: {args: {self: "to.dtype(narrow(left, 0, 0, 1), float8_e4m3fn)"}}
      left_e5m2: {args: {self: "to.dtype(left, float8_e5m2)"}}
      right_e5m2: {args: {mat2: "to.dtype(right, float8_e5m2)"}}
      fnuz: {needs: [float8_fnuz_matmul], args: {self: "to.dtype(left, float8_e4m3fnuz)", mat2: "to.dtype(right, float8_e4m3fnuz)"}}
      left_e5m2fnuz: {needs: [float8_fnuz_matmul], args: {self: "to.dtype(left, float8_e5m2fnuz)", mat2: "to.dtype(right, float8_e4m3fnuz)"}}
      # Denormals against values near the largest.
      extremes: {args: {self: "to.dtype(left / 512, float8_e4m3fn)", mat2: "to.dtype(right * 128, float8_e4m3fn)"}}
      one_nan: {args: {self: "to.dtype(masked_fill(left, view(arange(256 * m * k) == 19, shape(left)), nan), float8_e4m3fn)"}}
  packed:
    dtypes: [float32]
    needs: [cpu_internals]
    dims: {m: [5, 1, past_64], k: [2, 1, past_64], n: [2, 1, past_64]}
    oracle: own
    mixes: true
    exclude:
      - {given: [large, denormal], reason: there is no float64 kernel to say what overflows or vanishes}
      - {words: [dims=64, dims=65], reason: too slow}
      - {sizes: [largest], reason: too slow}
      - {given: [strided, offset], reason: "these kernels read contiguous, aligned operands only"}
  dynamically_packed:
    family: packed
    let: {nibbles: "values([16 * n, 16 * k], 0, 255, dtype=uint8)", scales: "values([16 * n, 1], 0.01, 0.1, dtype=float32)"}
    args: {block_size: 32 * k, in_features: 32 * k, out_features: 16 * n}
  distance:
    family: summing
    dtypes: [float32, float64]
    dims: {b: 2, m: 5, n: 3, k: 7}
    args: {x1: [b, m, k], x2: [b, n, k], p: 2.0}
    differentiable: false
    spreads: true
    exclude: [{sizes: [largest], reason: too slow}]
  row_distance:
    family: distance
    dims: {m: [5, 2, past_512], k: 7}
    args: {self: [m, k]}
    exclude:
      - {operands: [self], given: [strided], reason: &contiguous these kernels take contiguous operands only}
      - {operands: [all], given: [transposed, padded], reason: *contiguous}

ops:
  mm: {family: matrix_product}
  bmm:
    family: batched_product
    args: {self: [b, m, k], mat2: [b, k, n]}
    errors: {shape: {mat2: [b, k + 1, n]}, batch: {mat2: [b + 1, k, n]}}
  addmm: {family: matrix_product_sum}
  _addmm_activation:
    family: matrix_product_sum
    dtypes: [floating]
    options: {use_gelu: [], bias: {self: [n]}}
    differentiable: false
    exclude: [{given: [nan, inf], reason: "the backend's max(0, NaN) is not specified"}]
    variants:
      # A fused kernel may approximate the GELU with tanh, which is within 5e-4 of it.
      gelu:
        dtypes: [float32]
        oracle: metadata
        domain: [-1, 1]
        args: {self: [n], use_gelu: true}
        holds: ["isclose(out[0], gelu(addmm(self, mat1, mat2)), 1e-2, 5e-3)"]
        only: {words: [dense], reason: the variant is for the fused GELU alone}
        include: [{given: [transposed]}]
        options: {alpha: ~, beta: ~, ignored_nan: ~, ignored_inf: ~}
  baddbmm:
    family: product_sum
    dims: {b: 2, m: 5, k: 7, n: 3}
    let: {result: [b, m, n]}
    args: {self: [b, m, n], batch1: [b, m, k], batch2: [b, k, n]}
    errors: {shape: {batch2: [b, k + 1, n]}, batch: {batch2: [b + 1, k, n]}}
  addbmm:
    family: product_sum
    # Backends add one product at a time, and round each sum to the dtype.
    dims: {b: [2, 0, past_64], m: 5, k: 7, n: 3}
    let: {result: [m, n]}
    args: {self: [m, n], batch1: [b, m, k], batch2: [b, k, n]}
    errors: {shape: {batch2: [b, k + 1, n]}, batch: {batch2: [b + 1, k, n]}}
    length: b * k
  addmv:
    family: product_sum
    dims: {m: 5, k: 7}
    let: {result: [m]}
    args: {self: [m], mat: [m, k], vec: [k]}
    errors: {shape: {vec: [k + 1]}}
  addr:
    family: product_sum
    dtypes: [all]
    dims: {m: 5, n: 7}
    let: {result: [m, n]}
    args: {self: [m, n], vec1: [m], vec2: [n]}
    errors: {shape: {vec2: [n + 1]}}
    length: 2
    exclude: [{dtypes: [bool], words: [ignored_nan, ignored_inf], reason: bools have no such value}]
  mv: {family: product, dims: {m: 5, k: 7}, args: {self: [m, k], vec: [k]}, errors: {shape: {vec: [k + 1]}}}
  dot: {family: vector_product, errors: {shape: {tensor: [k + 1]}}}
  vdot: {family: vector_product, errors: {shape: {other: [k + 1]}}}
  matmul:
    family: batched_product
    dtypes: [inexact]
    args: {self: [b, m, k], other: [b, k, n]}
    options:
      folded: {other: [k, n]}
      shared_left: {self: [m, k]}
      vector_left: {self: [k]}
      vector_right: {other: [k]}
      broadcast: {self: [3, 1, m, k]}
    errors: {shape: {other: [b, k + 1, n]}}
    exclude: [{sizes: [largest], reason: too slow}]
  linear:
    family: batched_product
    dtypes: [inexact]
    args: {input: [b, m, k], weight: [n, k], bias: [n]}
    options: {bias: [None], matrix: {input: [m, k]}, vector: {input: [k]}}
    errors: {shape: {weight: [n, k + 1]}}
    exclude: [{sizes: [largest], reason: too slow}]
  _trilinear:
    family: product
    dims: {b: 3, m: [5, 0, past_1024], k: [7, 0, past_1024], n: [3, 0, past_64]}
    args: {i1: [b, m], i2: [n, m, k], i3: [b, k], expand1: [1, 3], expand2: [0], expand3: [1, 2], sumdim: [2, 3]}
    errors: {shape: {i3: [b, k + 1]}}
    length: m * k
    steps: 2
    backward: [floating]
    exclude:
      - {sizes: [largest], reason: too slow}
      - {dtypes: [float16], given: [far], reason: the product of two factors overflows}
  _compute_linear_combination:
    family: product
    dtypes: [float32, float64, complex64, complex128]
    dims: {m: [5, 1], k: [7, 1, past_1024], n: [3, 1]}
    args: {input: [k, n], coefficients: "values([m, k], dtype=real_T)"}
    differentiable: false
    exclude:
      - {forms: [out], reason: the out= form adds to what its destination holds}
      - {sizes: [largest], reason: too slow}
      - {given: [float64, int64], cpu_wrong: true, reason: the CPU reads any dtype as the first operand's}
  linalg_cross:
    family: summing
    dtypes: [numeric]
    batch: [5, 7]
    ranks: [0, 7]
    args: {Tensor: [..., 3]}
    options: {first: {dim: 0, self: [3, ...], other: [3, ...]}, shared: {other: "values([*[1] * rank, 3])"}}
    errors: {size: {self: [..., 4], other: [..., 4]}}
    length: 2

  # The quantised products take the shapes that matrix units do: more than 16 rows, and multiples of 8 or 32.
  _int_mm:
    dtypes: [int8]
    dims: {m: [5, 1], k: [3, 1, past_1024], n: [2, 1, past_1024]}
    domain: [-128, 127]
    args: {self: [m + 16, 8 * k], mat2: [8 * k, 8 * n]}
    errors: {shape: {mat2: [8 * k + 8, 8 * n]}}
    exclude:
      - {sizes: [largest], reason: too slow}
      - {operands: [out], reason: it writes to a contiguous destination of the right size only}
  _weight_int8pack_mm:
    family: packed
    needs: []
    dtypes: [float16, bfloat16, float32]
    dims: {m: [5, 1, past_64], k: [2, 1, past_1024], n: [2, 1, past_1024]}
    args: {self: [m, 32 * k], mat2: "values([8 * n, 32 * k], -128, 127, dtype=int8)", scales: "values([8 * n], 0.002, 0.02)"}
    length: 32 * k
    exclude:
      - {words: [calls=128], reason: too slow}
      - {operands: [scales], given: [inf, far], reason: a backend may scale each weight or each sum}
      - {operands: [self, scales], given: [int64, float64], reason: a backend may convert its operands first}
    # Among many rows some sums cancel, and no float64 form tells by how much. Sums of quarters are exact.
    variants: {tall: {dims: {m: [5, 1], k: [2, 2, 2], n: [2, 2, 2]}, args: {self: "cast(indices([m, 32 * k], 33) / 4 - 4)"}}}
  _scaled_mm:
    family: scaled_product
    args: {scale_a: "values([1, 1], 0.5, 2, dtype=float32)", scale_b: "values([1, 1], 0.5, 2, dtype=float32)"}
    variants:
      <<: *scaled_variants
      row_scales:
        only_torch: ">=2.14" # the CPU of 2.11 takes one scale for each matrix
        dtypes: [bfloat16]
        args: {scale_a: "values([16 * m, 1], 0.5, 2, dtype=float32)", scale_b: "values([1, 16 * n], 0.5, 2, dtype=float32)"}
  # Recipe 0 is one scale for each tensor, and swizzle 0 is none.
  _scaled_mm_v2:
    family: scaled_product
    args:
      scale_a: ["values([1, 1], 0.5, 2, dtype=float32)"]
      scale_b: ["values([1, 1], 0.5, 2, dtype=float32)"]
      "int[]": [0]
  _grouped_mm:
    family: batched_product
    dtypes: [float16, bfloat16, float32]
    dims: {b: [3, 1, past_64], m: [2, 1, past_1024], k: [3, 1, past_1024], n: [2, 1, past_1024]}
    args: {self: [b, 8 * m, 8 * k], mat2: [b, 8 * k, 8 * n]}
    options: {ragged: {self: [b * 8 * m, 8 * k], offs: "arange.start(1, b + 1, dtype=int32) * 8 * m"}}
    length: 8 * k
    oracle: own # it has no float64 kernel
    differentiable: false
    exclude:
      - {words: [calls=128], reason: too slow}
      - {sizes: [largest], reason: too slow}
      - {words: [dims=64, dims=65], reason: too slow}
      - {given: [offset, sliced, padded, permuted, expanded],
         reason: &aligned "matrix units need rows that are a multiple of 16 bytes, and aligned"}
      - {words: [ragged], given: [transposed], reason: *aligned}
      - {dtypes: [bfloat16], given: [denormal], cpu_wrong: true, reason: the CPU's bfloat16 product flushes denormals}
  # The CPU's own packings of 4-bit weights.
  _convert_weight_to_int4pack_for_cpu: {family: packed, dtypes: [int32], args: {self: "values([16 * n, 32 * k], 0, 15)", innerKTiles: 1}}
  _weight_int4pack_mm_for_cpu:
    family: packed
    dtypes: [float16, bfloat16, float32]
    args:
      self: [m, 32 * k]
      mat2: "_convert_weight_to_int4pack_for_cpu(values([16 * n, 32 * k], 0, 15, dtype=int32), 1)"
      qGroupSize: 32
      qScaleAndZeros: "values([k, 16 * n, 2], 0.01, 0.1)"
  _dyn_quant_pack_4bit_weight: {family: dynamically_packed, dtypes: [uint8], args: {weights: nibbles, scales_zeros: scales}}
  _dyn_quant_matmul_4bit:
    family: dynamically_packed
    args: {inp: "values([m, 32 * k], -4, 4)", packed_weights: "_dyn_quant_pack_4bit_weight(nibbles, scales, None, block_size, in_features, out_features)"}

  _cdist_forward:
    family: distance
    args: {compute_mode: 2}
    options: {p: [0, 1, 3, 0.5, inf], shared: {x2: [1, n, k]}}
    errors: {shape: {x2: [b, n, k + 1]}}
    differentiable: true
    variants:
      unsquared: &unsquared
        args: {p: 1.0}
        options: {p: ~}
        only: {given: [huge, denormal], reason: the variant is for values whose squares would overflow or vanish}
    exclude: [&counting {backward: true, words: [p=0], reason: a count has no gradient}]
  _euclidean_dist:
    family: distance
    dims: {b: 2, m: 5, n: 3, k: [7, 7]}
    differentiable: true
    steps: 4
    exclude: [{given: [tiny, far, ties, inf, positive], reason: "it subtracts sums of squares, which cancel for such values"}]
  _cdist_backward:
    family: distance
    args: {grad: [b, m, n], grad_output: [b, m, n], cdist: "_cdist_forward(x1, x2, p, 2)"}
    options: {p: [1, 3, 1.5]}
    exclude: [&nan_distance {given: [nan, inf], reason: a distance that is not finite has no gradient}]
  _pdist_forward:
    family: row_distance
    options: {p: [0, 1, 3, 0.5, inf]}
    differentiable: true
    variants: {unsquared: *unsquared}
    exclude: [*counting]
  _pdist_backward:
    family: row_distance
    args: {grad: [m * (m - 1) // 2], grad_output: [m * (m - 1) // 2], pdist: "_pdist_forward(contiguous(self), p)"}
    options: {p: [1, 3, 1.5]}
    exclude:
      - *nan_distance
      - {operands: [pdist], reason: it is as the forward op left it}

left_out:
  _scaled_grouped_mm: &in_table has no CPU kernel; tables/cuda.yaml has its row
  _weight_int4pack_mm: *in_table
  _weight_int4pack_mm_with_scales_and_zeros: has no CPU kernel, and reads weights in its backend's own packing
