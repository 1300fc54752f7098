# Convolutions, and the rearrangements that turn them into matrix products.
families:
  # `extent` is the input's spatial sizes; `narrow`, `wide` and `spaced` differ from axis to axis.
  convolving_1d:
    dims: {w: [9, 3], n: 2, c: [3, 1], o: [5, 1]}
    let: {axes: 1, extent: [w], window: [3], narrow: [1], wide: [2], spaced: [2]}
  convolving:
    family: costly
    dims: {h: [7, 3], w: [9, 2], n: 2, c: [3, 1], o: [5, 1]}
    let:
      extent: [h, w]
      window: [3, 2]
      narrow: [0, 1]
      wide: [2, 3]
      spaced: [2, 1]
      axes: 2
      image: "[n, c * groups, *extent]"
      filters: "pick(transposed, [c * groups, o, *window], [o * groups, c, *window])"
      groups: 1
      transposed: false
    args:
      input: values(image)
      self: values(image)
      weight: values(filters)
      bias: [o * groups]
      kernel_size: window
      stride: "[1] * axes"
      padding: "[0] * axes"
      dilation: "[1] * axes"
      output_padding: "[0] * axes"
    options:
      transposed: []
      bias: [None]
      strided: {stride: wide}
      with_padding: {padding: wide}
      dilated: {dilation: spaced}
      combined: {stride: spaced, padding: narrow, dilation: wide}
      pointwise: {window: "[1] * axes"}
      large_window: {window: "[5] * axes", padding: "[2] * axes"}
      # The shape of a real layer, which reaches matrix units and Winograd kernels.
      layer: {window: "[3] * axes", padding: "[1] * axes", extent: "[24 // axes] * axes", c: 32, o: 16}
    errors:
      channels: {filters: "[c + 1, c + 1, *window]"}
      bias: {bias: [o * groups + 1]}
      stride: {stride: "[0] * axes"}
    length: "product(shape(weight)) // most(1, shape(weight)[pick(transposed, 1, 0)])"
    spreads: true
    exclude:
      - {dtypes: [float16], size_over: 512, except: {dims: [w, c], sizes: [past_1024]},
         reason: the CPU's 16-bit kernels are very slow at long sizes}
      - {dtypes: [bfloat16], size_over: 512, cpu_wrong: true, reason: at long sizes the CPU's bfloat16 kernels can crash}
      - {given: [inf], reason: &padding "a kernel may multiply its padding by the weights or pass over it, and may transform its operands"}
      - {operands: [weight, all], given: [nan], reason: *padding}
      - {dtypes: [reduced], given: [nan], reason: a 16-bit kernel may read a neighbour with a weight of zero}
      - {dtypes: [float16], given: [far], reason: partial sums may overflow}
  convolving_3d:
    dims: {d: [5, 2, past_1024], h: [7, 3, past_1024], w: [8, 2], n: [2, 0, past_1024], c: [3, 1, past_1024], o: [4, 1, past_1024]}
    let: {axes: 3, extent: [d, h, w], window: [2, 3, 2], narrow: [1, 0, 1], wide: [2, 1, 3], spaced: [1, 2, 3]}
    exclude: [{sizes: [largest], reason: too slow}]
  transposing:
    dims: {h: [7, 3], w: [9, 2], n: [2, 0, past_1024], c: [3, 1, past_1024], o: [5, 1, past_1024]}
    let: {transposed: true}
    args: {transposed: true}
    options: {output_padding: {output_padding: narrow, stride: wide}}
    exclude:
      - {sizes: [largest], reason: too slow}
      - {given: [nan], reason: "a kernel may multiply the gaps that it inserts by the weights, or pass over them"}
  # `c` and `o` count the input and output channels of one group.
  any_convolution:
    family: convolving
    options: {groups: [2]}
    exclude: [{backward: true, sizes: [past_65536], reason: too slow}]
    variants:
      1d: {family: convolving_1d, dtypes: [float32], exclude: [{sizes: [largest], reason: too slow}]}
      3d: {family: convolving_3d, dtypes: [float16, float32]}
      transposed: {family: transposing, dtypes: [float16, float32]}
      transposed_1d: {family: transposing, dtypes: [float32], dims: {w: [9, 3], n: [2, 0, past_1024], c: [3, 1, past_1024], o: [5, 1, past_1024]}, let: {axes: 1, extent: [w], window: [3], narrow: [1], wide: [2], spaced: [2]}}
      transposed_3d:
        dtypes: [float32]
        family: transposing
        dims: {d: [5, 2, past_1024], h: [7, 3, past_1024], w: [8, 2, past_1024], n: [2, 0, past_64], c: [3, 1, past_64], o: [4, 1, past_64]}
        let: {axes: 3, extent: [d, h, w], window: [2, 3, 2], narrow: [1, 0, 1], wide: [2, 1, 3], spaced: [1, 2, 3]}
      integer: {dtypes: [int64], exclude: [{sizes: [past_1024], reason: too slow}]}
      grouped:
        dtypes: [float16, float32]
        dims: {h: [7, 3, past_1024], w: [9, 2, past_1024], n: [2, 0, past_1024], c: [2, 1, past_1024], o: [4, 1, past_1024]}
        args: {groups: 3}
        options: {groups: ~}
      depthwise:
        dtypes: [float16, float32]
        dims: {h: [7, 3], w: [9, 2], n: 2, g: [5, 1, past_1024]}
        let: {c: 1, o: 1}
        args: {groups: g}
        options: {groups: ~, multiplier: {o: 2}, layer: {window: [3, 3], padding: [1, 1], extent: [16, 16], g: 32}}
        exclude: [{sizes: [largest], reason: too slow}]
  # The incoming gradient has the shape of the forward result.
  convolution_gradient:
    family: convolving
    differentiable: false
    let: {forward: "convolution(input, weight, None, stride, padding, dilation, transposed, output_padding, groups)"}
    args: {grad_output: values(shape(forward)), bias_sizes: [o * groups], output_mask: [true, true, true]}
    options:
      groups: [2]
      input_only: {output_mask: [true, false, false]}
      parameters_only: {output_mask: [false, true, true]}
    errors: {channels: ~, stride: ~}
    # A gradient that was not asked for may be computed all the same.
    compare: ["pick(output_mask[0], out[0], None)", "pick(output_mask[1], out[1], None)", "pick(output_mask[2], out[2], None)"]
    length: "product(shape(grad_output)) // shape(grad_output)[1] + product(shape(weight)) // shape(input)[1]"
  # These kernels make one matrix product for each image in turn.
  slow_2d:
    family: convolving
    dims: {h: [7, 3], w: [9, 2], n: [2, 1, past_1024], c: [3, 1, past_1024], o: [5, 1, past_1024]}
    exclude: [{sizes: [largest], reason: too slow}]
  slow_3d:
    family: slow_2d
    dims: {d: [5, 2, past_1024], h: [7, 3, past_1024], w: [8, 2], n: [2, 1, past_1024], c: [3, 1, past_1024], o: [4, 1, past_1024]}
    let: {axes: 3, extent: [d, h, w], window: [2, 3, 2], narrow: [1, 0, 1], wide: [2, 1, 3], spaced: [1, 2, 3]}
  patches:
    dims: {h: [7, 3], w: [9, 2], n: [2, 0, past_1024], c: [3, 1]}
    args: {kernel_size: [3, 2], dilation: [1, 1], padding: [0, 0], stride: [1, 1]}
    options: {kernel_size: [[1, 4]], dilation: [[2, 3]], padding: [[2, 1]], stride: [[2, 3]]}
    errors: {stride: {stride: [0, 1], self: [n, 6, 1]}}
    exclude:
      - {sizes: [past_32768, largest], reason: too slow}
      - {dtypes: [complex, bfloat16], sizes: [past_65536], reason: too slow}

ops:
  convolution: {family: any_convolution}
  convolution_backward:
    results: [grad_input, grad_weight, grad_bias]
    family: convolution_gradient
    exclude:
      - {sizes: [largest], reason: too slow}
      - {words: [shapes=*, calls=128], reason: too slow}
    variants:
      1d: {family: convolving_1d, dtypes: [float32]}
      3d: {family: convolving_3d, dtypes: [float16, float32], exclude: [{sizes: [past_65536], reason: too slow}]}
      transposed: {family: transposing, dtypes: [float16, float32], exclude: [{sizes: [past_65536], reason: too slow}]}
      depthwise:
        dtypes: [float16, float32]
        dims: {h: [7, 3, past_1024], w: [9, 2, past_1024], n: [2, 0, past_1024], g: [5, 1, past_1024]}
        let: {c: 1, o: 1}
        args: {groups: g}
        options: {groups: ~, multiplier: {o: 2}, layer: {window: [3, 3], padding: [1, 1], extent: [16, 16], g: 32}}
  # Only the public ops take complex numbers, and padding by name.
  conv2d.padding:
    family: slow_2d
    dtypes: [float32, complex64]
    args: {padding: "'same'"}
    options: {padding: ["'valid'"], groups: [2], strided: ~, with_padding: ~, combined: ~, large_window: ~, layer: ~}
    exclude:
      - {sizes: [past_65536], reason: too slow}
      - {words: [shapes=*], reason: too slow}

  _slow_conv2d_forward:
    family: slow_2d
    dtypes: [numeric, -complex]
    options: {dilated: ~}
    exclude:
      - &wide_sums {given: [wide], reason: the sums would overflow}
      - {backward: true, operands: [self],
         reason: &one_format the gradient kernel relies on convolution to give the input and the weight one memory format}
      - {backward: true, operands: [weight], given: [channels_last], reason: *one_format}
  _slow_conv2d_backward.output_mask:
    family: slow_2d
    differentiable: false
    args: {grad_output: "values(shape(_slow_conv2d_forward(self, weight, kernel_size, None, stride, padding)))", output_mask: [true, true, true]}
    options: {dilated: ~, input_only: {output_mask: [true, false, false]}, parameters_only: {output_mask: [false, true, true]}}
    errors: {channels: ~, stride: ~}
    length: "product(shape(grad_output)) // shape(grad_output)[1] + product(shape(weight)) // shape(self)[1]"
    exclude:
      - {operands: [self], given: [sliced, transposed, padded, permuted, channels_last], reason: *one_format}
      - {operands: [weight], given: [channels_last], reason: *one_format}
      - {operands: [all], given: [transposed], reason: *one_format}
  slow_conv3d_forward:
    family: slow_3d
    dtypes: [numeric, -complex]
    options: {dilated: ~}
    exclude:
      - *wide_sums
      - {sizes: [past_65536], reason: too slow}
  slow_conv_dilated2d: {family: slow_2d, dtypes: [int64, floating], exclude: [*wide_sums]}
  slow_conv_dilated3d: {family: slow_3d, dtypes: [int64, floating], exclude: [*wide_sums, {sizes: [past_65536], reason: too slow}]}
  slow_conv_transpose2d: &slow_transposed
    family: slow_2d
    dtypes: [int64, floating]
    let: {transposed: true}
    options: {output_padding: {output_padding: narrow, stride: wide}}
    exclude: [*wide_sums]
  slow_conv_transpose3d: {<<: *slow_transposed, family: slow_3d, exclude: [*wide_sums, {sizes: [past_65536], reason: too slow}]}

  im2col:
    family: patches
    dtypes: [bool, inexact]
    oracle: exact
    differentiable: true
    signed_zero: true
    args: {self: [n, c, h, w]}
    options: {unbatched: {self: [c, h, w]}}
    errors: {window: {kernel_size: [h + 1, 1]}}
    exclude: [{given: [tiny, ties], reason: "nothing is computed, so values that are hard on a formula tell little"}]
  col2im:
    family: patches
    dtypes: [bool, inexact]
    mixes: true
    differentiable: true
    let:
      rows: "(output_size[0] + 2 * padding[0] - dilation[0] * (kernel_size[0] - 1) - 1) // stride[0] + 1"
      columns: "(output_size[1] + 2 * padding[1] - dilation[1] * (kernel_size[1] - 1) - 1) // stride[1] + 1"
    args: {self: [n, c * product(kernel_size), rows * columns], output_size: [h, w]}
    options: {unbatched: {self: [c * product(kernel_size), rows * columns]}}
    errors: {blocks: {self: [n, c * product(kernel_size), rows * columns + 1]}}
    length: product(kernel_size)
    exclude:
      - {given: [large], reason: whether a partial sum overflows depends on the order of its terms}
      - {given: [denormal], reason: an atomic addition may flush a denormal}

left_out:
  cudnn_convolution: has no CPU kernel; convolution reaches it
  _conv_depthwise2d: has no CPU kernel; the depthwise variant of convolution reaches it
