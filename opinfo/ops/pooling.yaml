# Pooling and unpooling.
families:
  # `narrow`, `wide` and `spaced` differ from axis to axis.
  pool_1d:
    family: costly
    dims: {n: 2, c: [3, 1], w: [10, 3]}
    let: {extent: [w], window: [3], narrow: [1], wide: [2], fewer: [4], image: "[n, c, *extent]", axes: len(extent)}
    args: {self: values(image)}
    options: {unbatched: {image: "[c, *extent]"}}
    include: [{given: [huge]}, {dims: [w], sizes: [past_65536]}]
    exclude: [{operands: [all], given: [transposed], sizes: [past_65536], reason: too slow}]
  pool_2d:
    family: pool_1d
    dims: {n: 2, c: [3, 1], h: [8, 3], w: [9, 2]}
    let: {extent: [h, w], window: [3, 2], narrow: [1, 0], wide: [1, 3], spaced: [2, 3], fewer: [3, 4]}
  pool_3d:
    family: pool_1d
    dims: {n: 2, c: [3, 1], d: [5, 2], h: [6, 3], w: [7, 2]}
    let: {extent: [d, h, w], window: [2, 3, 2], narrow: [0, 1, 1], wide: [2, 1, 3], spaced: [3, 2, 1], fewer: [2, 4, 3]}
    exclude: [{words: [unbatched], operands: [all], given: [channels_last], reason: a volume's channels-last format has a batch}]

ops:
  avg_pool1d:
    family: pool_1d
    args: &windows {kernel_size: window, stride: "[2] * axes", padding: "[0] * axes", ceil_mode: false, count_include_pad: true}
    options: &averaging
      stride: [[], wide]
      with_padding: {padding: narrow}
      count_include_pad: {count_include_pad: false, padding: narrow}
      # The last window hangs over the padding, which the divisor must not count.
      overhang: {ceil_mode: true, padding: narrow, stride: "[3] * axes"}
      divisor_override: [5]
      whole: {kernel_size: extent}
    errors: &bad_windows {padding: {padding: "[2] * axes"}, window: {kernel_size: "[99] * axes"}}
    length: product(kernel_size)
  avg_pool2d: {family: pool_2d, dtypes: [int64, floating], args: *windows, options: *averaging, errors: *bad_windows, length: product(kernel_size)}
  avg_pool3d: {family: pool_3d, dtypes: [int64, float32, float64], args: *windows, options: *averaging, errors: *bad_windows, length: product(kernel_size)}
  avg_pool2d_backward: &average_gradient
    family: pool_2d
    differentiable: false
    let: {pooled: "avg_pool2d(self, kernel_size, stride, padding, ceil_mode)"}
    args: {<<: *windows, self: "values(image, -4, 4)", grad_output: values(shape(pooled))}
    options: *averaging
    errors: &bad_gradient {shape: {grad_output: "values(replaced(image, -1, 99))"}}
    length: product(kernel_size)
  avg_pool3d_backward:
    <<: *average_gradient
    family: pool_3d
    dtypes: [float32, float64]
    let: {pooled: "avg_pool3d(self, kernel_size, stride, padding, ceil_mode)"}

  adaptive_avg_pool1d: &adaptive_average
    family: pool_1d
    args: {output_size: fewer}
    options: &adapting {global: {output_size: "[1] * axes"}, more: {output_size: "[11] * axes"}, same: {output_size: extent}}
    length: "product(shape(self)) // most(1, shape(self)[0])"
  _adaptive_avg_pool2d: {<<: *adaptive_average, family: pool_2d}
  _adaptive_avg_pool3d: {<<: *adaptive_average, family: pool_3d}
  adaptive_avg_pool2d:
    <<: *adaptive_average
    family: pool_2d
    only: &for_out {words: [dense], reason: the row is for the out= form; the private op has the other cases}
    include: [{operands: [out]}]
  adaptive_avg_pool3d: {<<: *adaptive_average, family: pool_3d, only: *for_out, include: [{operands: [out]}]}
  _adaptive_avg_pool2d_backward: &adaptive_average_gradient
    family: pool_2d
    differentiable: false
    let: {output_size: fewer, outer: [n, c]}
    args: {self: "values(image, -4, 4)", grad_output: "[*outer, *output_size]"}
    options: {<<: *adapting, unbatched: {image: "[c, *extent]", outer: [c]}}
    length: 27
  _adaptive_avg_pool3d_backward: {<<: *adaptive_average_gradient, family: pool_3d}

  # Any index of the largest value is right. The gradient follows the index, so it needs no ties.
  max_pool2d_with_indices: &maximum
    results: [output, indices]
    family: pool_2d
    dtypes: [real, -bool]
    oracle: exact
    args: {<<: *windows, self: distinct(image), dilation: "[1] * axes"}
    options: &maximising
      stride: [[], wide]
      with_padding: {padding: narrow}
      # The padding must not count as zero.
      negative: {padding: narrow, self: "distinct(image, -9, -1)"}
      dilated: {dilation: spaced}
      overhang: {ceil_mode: true, padding: narrow, stride: "[3] * axes"}
      whole: {kernel_size: extent}
    errors: *bad_windows
    compare: &any_index ["out[0]", "gather(flatten(self, -axes), -1, flatten(out[1], -axes))"]
    include: [{given: [large, denormal]}]
    exclude: [&nothing_computed {given: [tiny], reason: "nothing is computed, so it tells little"}]
  max_pool3d_with_indices: {<<: *maximum, family: pool_3d}
  max_pool2d_with_indices_backward: &maximum_gradient
    family: pool_2d
    differentiable: false
    let: {pooled: "max_pool2d_with_indices(self, kernel_size, stride, padding, dilation, ceil_mode)"}
    args: {<<: *windows, dilation: "[1] * axes", self: "distinct(image, -4, 4)", grad_output: "values(shape(indices))", indices: "pooled[1]"}
    options: {<<: *maximising, negative: ~}
    errors: *bad_gradient
    length: product(kernel_size)
  max_pool3d_with_indices_backward:
    <<: *maximum_gradient
    family: pool_3d
    let: {pooled: "max_pool3d_with_indices(self, kernel_size, stride, padding, dilation, ceil_mode)"}

  adaptive_max_pool2d: &adaptive_maximum
    results: [output, indices]
    family: pool_2d
    oracle: exact
    args: {self: distinct(image), output_size: fewer}
    options: *adapting
    compare: *any_index
    include: [{given: [large, denormal]}]
    exclude: [*nothing_computed]
  adaptive_max_pool3d: {<<: *adaptive_maximum, family: pool_3d}
  adaptive_max_pool2d_backward: &adaptive_maximum_gradient
    family: pool_2d
    differentiable: false
    let: {output_size: fewer, pooled: "adaptive_max_pool2d(self, output_size)"}
    args: &through_indices {self: "distinct(image, -4, 4)", grad_output: "values(shape(indices))", indices: "pooled[1]"}
    options: *adapting
    errors: {shape: {indices: "pooled[1]", grad_output: "values(replaced(shape(indices), -1, 99))"}}
    length: 27
  adaptive_max_pool3d_backward:
    <<: *adaptive_maximum_gradient
    family: pool_3d
    let: {output_size: fewer, pooled: "adaptive_max_pool3d(self, output_size)"}
    exclude: &gaps
      - {operands: [indices], given: [sliced, padded, permuted], cpu_wrong: true,
         reason: "the CPU reads indices as if dense, so gaps would send it out of bounds"}
      - {sizes: [past_65536], reason: too slow}

  # A window starts at a product that is rounded down. Samples that are odd eighths, and few windows
  # along each axis, keep that product exact in float32 at any size.
  fractional_max_pool2d: &fractional
    results: [output, indices]
    family: pool_2d
    dims: &fractional_2d {n: 2, c: [3, 1], h: [8, 6], w: [9, 6]}
    oracle: exact
    args: {self: distinct(image), kernel_size: window, output_size: "[3] * axes", random_samples: "cast(indices([n, c, axes], 4) / 4 + 0.125)"}
    options: {unbatched: ~, uneven: {output_size: "replaced([2] * axes, -1, 5)"}, single: {output_size: "[1] * axes"}}
    errors: {window: {kernel_size: "[99] * axes"}}
    differentiable: [self]
    compare: *any_index
    include: [{given: [large, denormal]}]
    exclude:
      - *nothing_computed
      - {dtypes: [reduced], dims: [d, h, w], cpu_wrong: true,
         reason: "the CPU works out a window's start in the case's dtype, where 16 bits are too few for a long axis"}
  fractional_max_pool3d:
    <<: *fractional
    family: pool_3d
    dims: &fractional_3d {n: 2, c: [2, 1], d: [5, 5, past_1024], h: [6, 6, past_1024], w: [7, 5, past_1024]}
  fractional_max_pool2d_backward: &fractional_gradient
    family: pool_2d
    dims: *fractional_2d
    differentiable: false
    let: {pooled: "fractional_max_pool2d(self, kernel_size, output_size, values([n, c, 2], 0, 0.9))"}
    args: {<<: *through_indices, kernel_size: window, output_size: "[3] * axes"}
    options: {unbatched: ~, uneven: {output_size: "replaced([2] * axes, -1, 5)"}}
    length: product(kernel_size)
    exclude: *gaps
  fractional_max_pool3d_backward:
    <<: *fractional_gradient
    family: pool_3d
    dims: *fractional_3d
    let: {pooled: "fractional_max_pool3d(self, kernel_size, output_size, values([n, c, 3], 0, 0.9))"}

  # Each value has a place of its own, since any of several may win a shared one.
  max_unpool2d: &unpooling
    family: pool_2d
    dims: {n: 2, c: [3, 1], h: [4, 1], w: [5, 1]}
    oracle: exact
    signed_zero: true
    args:
      indices: "view(permutation(product(extent)), extent) * 2 + indices(shape(self), 2)"
      output_size: "replaced(extent, -1, 2 * w)"
      stride: "[1] * axes"
      padding: "[0] * axes"
    errors: {shape: {indices: "zeros(replaced(image, -1, w + 1), dtype=int64)"}}
    include: [{given: [large, denormal]}]
    exclude: [*nothing_computed]
  max_unpool3d: {<<: *unpooling, family: pool_3d, dims: {n: 2, c: [3, 1], d: [3, 1], h: [4, 1], w: [5, 1]}}
