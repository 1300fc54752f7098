# Padding, resizing, sampling and shuffling of images.
families:
  edge_1d:
    family: movement
    dtypes: [numeric]
    dims: {n: 2, c: [3, 1], w: [7, 3]}
    let: {extent: [w], image: "[n, c, *extent]", cropping: [-1, 2]}
    args: {self: values(image), padding: [2, 1]}
    options: {unbatched: {image: "[c, *extent]"}, cropped: {padding: cropping}, unpadded: {padding: "[0] * (2 * len(extent))"}}
    errors: {rank: {self: "[2, 2, n, c, *extent]"}}
    exclude:
      - {sizes: [past_32768], reason: too slow}
      - {sizes: [past_65536], except: [{dtypes: [float32]}, {dims: [w], sizes: [past_65536]}], reason: too slow}
      - {dtypes: [reduced, int16, int32], sizes: [largest], reason: too slow}
  edge_2d:
    family: edge_1d
    dims: {n: 2, c: [3, 1], h: [5, 2], w: [7, 3]}
    let: {extent: [h, w], cropping: [-1, 2, 3, -2]}
    args: {padding: [2, 1, 0, 1]}
  edge_3d:
    family: edge_1d
    dims: {n: 2, c: [3, 1], d: [4, 2], h: [5, 2], w: [7, 3]}
    let: {extent: [d, h, w], cropping: [-1, 2, 3, -2, 2, 3]}
    args: {padding: [2, 1, 0, 1, 1, 0]}

  # Doubling keeps source coordinates exact at any size. The other sizes share no factor with the
  # usual ones, so that no coordinate lies between two nearest pixels.
  resize_1d:
    family: costly
    dims: {n: 2, c: [3, 1], w: [7, 1]}
    let: {extent: [w], doubled: [2 * w], larger: [11], smaller: [4], factors: [1.63]}
    args:
      self: "[n, c, *extent]"
      input: "[n, c, *extent]"
      grad_output: "[n, c, *output_size]"
      input_size: "[n, c, *extent]"
      output_size: doubled
      align_corners: false
    options:
      larger: {output_size: larger}
      smaller: {output_size: smaller}
      same: {output_size: extent}
      single: {output_size: "[1] * len(extent)"}
      align_corners: {align_corners: true, output_size: larger}
      corners_to_single: {align_corners: true, output_size: "[1] * len(extent)"}
      scales: {scales: 1.63, output_size: larger}
      scaled: {scales_w: 1.63, scales_h: 1.73, scales_d: 1.43, output_size: larger}
      scale_factors: {scale_factors: factors, output_size: None}
    errors: {size: {output_size: "[0] * len(extent)"}}
    length: 16
    spreads: true
    include: [{given: [huge]}, {dims: [w], sizes: [past_65536]}]
    exclude: [{operands: [all], given: [transposed], sizes: [past_65536], reason: too slow}]
  resize_2d:
    family: resize_1d
    dims: {n: 2, c: [3, 1], h: [5, 1], w: [7, 1]}
    let: {extent: [h, w], doubled: [2 * h, 2 * w], larger: [8, 11], smaller: [3, 4], factors: [1.73, 1.63]}
    options: {mixed: {output_size: [h, 11]}}
  # Bytes are interpolated in fixed point, one axis after the other, so each may round. In this
  # range no overshoot is cut off.
  resize_bytes:
    dtypes: [uint8]
    domain: [64, 191]
    oracle: metadata
    differentiable: false
    let: {pixels: "to.dtype(self, float32)"}
    exclude:
      - {given: [wide, float64], reason: the variant is for bytes in a range where no overshoot is cut off}
      - {sizes: [largest], reason: too slow}
      - {forms: [out], cpu_wrong: true, reason: the CPU's kernel writes out of bounds in a strided `out`}
      - {words: [single, corners_to_single], cpu_wrong: true, reason: the CPU's kernel refuses a single pixel}
  resize_3d:
    family: resize_1d
    dims: {n: 2, c: [3, 1], d: [3, 1], h: [5, 1], w: [7, 1]}
    let: {extent: [d, h, w], doubled: [2 * d, 2 * h, 2 * w], larger: [4, 8, 11], smaller: [2, 3, 4]}
    slowness: 8
    exclude: [{backward: true, sizes: [past_65536], reason: too slow}]

  # Points lie well away from the whole and half pixels at which a result or its gradient jumps,
  # and reach two pixels past each edge.
  sampling_2d:
    family: costly
    dims: {n: 2, c: [3, 1], h: [5, 2, past_1024], w: [7, 2, past_1024], rows: [4, 1], columns: [6, 1]}
    let:
      points: [n, rows, columns]
      corner: pick(align_corners, 1, 0)
      x: "(indices(points, 2 * w + 8) + values(points, -2.7, -2.3, dtype=float64) - corner) / (w - corner) - 1"
      y: "(indices(points, 2 * h + 8) + values(points, -2.7, -2.3, dtype=float64) - corner) / (h - corner) - 1"
    args:
      input: [n, c, h, w]
      grid: "cast(stack([x, y], -1))"
      grad_output: [n, c, rows, columns]
      interpolation_mode: 0
      padding_mode: 0
      align_corners: false
      output_mask: [true, true]
    options:
      interpolation_mode: [1, 2]
      padding_mode: [1, 2]
      reflected_corners: {padding_mode: 2, align_corners: true}
      nearest_border: {interpolation_mode: 1, padding_mode: 1}
      cubic_reflected: {interpolation_mode: 2, padding_mode: 2}
      grid_only: {output_mask: [false, true]}
      no_channels: {c: 0}
    errors: {batch: {input: [n + 1, c, h, w]}}
    spreads: true
    scales: [grid]
    exclude:
      - {dtypes: [reduced], dims: [h, w, d], reason: a 16-bit coordinate cannot tell the pixels of a long axis apart}
      - {given: [inf], reason: "a pixel outside the image may be passed over, or read with a weight of zero"}
      - {sizes: [largest], reason: too slow}
      - {operands: [grid], given: [denormal], reason: "so scaled, points fall on the jumps"}
      - {operands: [grid], given: [huge, spreading_nan, spreading_inf], reason: where a point past any integer lies is open}
      - {dtypes: [reduced], operands: [input], given: [vast_last], cpu_wrong: true, reason: in 16 bits the CPU gets large offsets within an image wrong and crashes}
  sampling_3d:
    family: sampling_2d
    dims: {n: 2, c: [3, 1], d: [4, 2, past_1024], h: [5, 2, past_1024], w: [7, 2, past_1024], rows: [4, 1, past_4096], columns: [6, 1]}
    exclude: [{backward: true, sizes: [past_65536], reason: too slow}]
    let:
      points: [n, 3, rows, columns]
      z: "(indices(points, 2 * d + 8) + values(points, -2.7, -2.3, dtype=float64) - corner) / (d - corner) - 1"
    args: {input: [n, c, d, h, w], grid: "cast(stack([x, y, z], -1))", grad_output: [n, c, 3, rows, columns]}
    options: {interpolation_mode: [1], cubic_reflected: ~}
    errors: {batch: {input: [n + 1, c, d, h, w]}}

  shuffling:
    family: movement
    dims: {n: 2, c: [2, 1], h: [3, 1], w: [5, 1]}
    exclude:
      - {words: [nested], operands: [all], given: [channels_last], reason: that format is for one batch dimension}
      - {sizes: [past_32768], reason: too slow}
      - {words: ["*scale_factor=3"], with: [unbatched, nested], reason: their sizes are for a factor of 2}

ops:
  reflection_pad1d: {family: edge_1d, errors: &too_wide {padding: {padding: "replaced([0] * (2 * len(extent)), 0, w)"}}}
  reflection_pad2d: {family: edge_2d, errors: *too_wide}
  reflection_pad3d: {family: edge_3d, errors: *too_wide}
  replication_pad1d: {family: edge_1d, options: &far_out {wide: {padding: "[9] * (2 * len(extent))"}}}
  replication_pad2d: {family: edge_2d, options: *far_out}
  replication_pad3d: {family: edge_3d, options: {wide: {padding: [9, 0, 0, 6, 1, 2]}}}
  reflection_pad1d_backward: &edge_gradient
    family: edge_1d
    dtypes: [inexact]
    oracle: float64
    mixes: true
    signed_zero: false
    differentiable: false
    args: {self: "values(image, -4, 4)", grad_output: "values(shape(constant_pad_nd(self, padding)))"}
    errors: {rank: ~, shape: {grad_output: "values(replaced(image, -1, 99))"}}
    length: 27
    exclude:
      - {given: [large], reason: whether a partial sum overflows depends on the order of its terms}
      - {given: [denormal], reason: an atomic addition may flush a denormal}
  reflection_pad2d_backward: {<<: *edge_gradient, family: edge_2d}
  reflection_pad3d_backward: {<<: *edge_gradient, family: edge_3d}
  replication_pad1d_backward: *edge_gradient
  replication_pad2d_backward: {<<: *edge_gradient, family: edge_2d}
  replication_pad3d_backward: {<<: *edge_gradient, family: edge_3d}

  upsample_nearest1d: &nearest
    family: resize_1d
    dtypes: [uint8, floating]
    oracle: exact
    signed_zero: true
    include: [{given: [large, denormal]}]
    exclude: [{given: [tiny, ties], reason: "nothing is computed, so values that are hard on a formula tell little"}]
  upsample_nearest2d: {<<: *nearest, family: resize_2d}
  upsample_nearest2d.vec: {<<: *nearest, family: resize_2d, include: [], exclude: [{sizes: [past_65536, largest], reason: too slow}]}
  upsample_nearest3d: {<<: *nearest, family: resize_3d}
  _upsample_nearest_exact1d: *nearest
  _upsample_nearest_exact2d: {<<: *nearest, family: resize_2d}
  _upsample_nearest_exact3d: {<<: *nearest, family: resize_3d}
  upsample_nearest1d_backward: {family: resize_1d, differentiable: false}
  upsample_nearest2d_backward: {family: resize_2d, differentiable: false}
  upsample_nearest3d_backward: {family: resize_3d, differentiable: false}
  _upsample_nearest_exact1d_backward: {family: resize_1d, differentiable: false}
  _upsample_nearest_exact2d_backward: {family: resize_2d, differentiable: false}
  _upsample_nearest_exact3d_backward: {family: resize_3d, differentiable: false}

  upsample_linear1d:
    family: resize_1d
    exclude: [&zero_weight {given: [inf], reason: a neighbour with a weight of zero may or may not give NaN}]
  upsample_bilinear2d:
    family: resize_2d
    exclude: [*zero_weight]
    variants: {bytes: {family: resize_bytes, holds: ["abs(upsample_bilinear2d.default(pixels, output_size, align_corners, scales_h, scales_w) - out[0]) < 2"]}}
  upsample_bilinear2d.vec: {family: resize_2d, exclude: [*zero_weight, {sizes: [past_65536, largest], reason: too slow}]}
  upsample_bicubic2d:
    family: resize_2d
    exclude:
      - *zero_weight
      - {dtypes: [float16], sizes: [largest], reason: too slow}
    variants: {bytes: {family: resize_bytes, holds: ["abs(upsample_bicubic2d.default(pixels, output_size, align_corners, scales_h, scales_w) - out[0]) < 2"]}}
  upsample_trilinear3d: {family: resize_3d, exclude: [*zero_weight]}
  upsample_linear1d_backward: &interpolating_gradient {family: resize_1d, differentiable: false, exclude: [*zero_weight]}
  upsample_bilinear2d_backward: {<<: *interpolating_gradient, family: resize_2d}
  upsample_bicubic2d_backward:
    <<: *interpolating_gradient
    family: resize_2d
    length: 64
    exclude:
      - *zero_weight
      - {sizes: [largest], reason: too slow}
  upsample_trilinear3d_backward: {<<: *interpolating_gradient, family: resize_3d, length: 64}
  _upsample_bilinear2d_aa: &filtering
    family: resize_2d
    dtypes: [float32, float64]
    length: 64
    exclude:
      - {given: [inf, nan], reason: a filter may be cut off before or after its weights of zero}
      - {dims: [h, c], sizes: [past_65536, largest], reason: too slow}
      - {backward: true, sizes: [past_65536], reason: too slow}
  _upsample_bicubic2d_aa: *filtering
  _upsample_lanczos2d_aa: {<<: *filtering, options: &no_corners {align_corners: [], corners_to_single: ~}}
  _upsample_bilinear2d_aa_backward: {<<: *filtering, differentiable: false}
  _upsample_bicubic2d_aa_backward: {<<: *filtering, differentiable: false}
  _upsample_lanczos2d_aa_backward: {<<: *filtering, differentiable: false, options: *no_corners}

  grid_sampler_2d: {family: sampling_2d, length: 16}
  grid_sampler_3d: {family: sampling_3d, length: 8}
  grid_sampler_2d_backward: &sampling_gradient
    results: [grad_input, grad_grid]
    family: sampling_2d
    differentiable: false
    compare: ["pick(output_mask[0], out[0], None)", "out[1]"]
    length: "product(shape(grad_output)) // most(1, shape(grad_output)[0])"
    exclude:
      - {given: [nan, spreading_nan, spreading_inf], reason: a weight of zero or a point outside may be passed over}
      - {dtypes: [float16], given: [far], reason: a partial sum may overflow}
  grid_sampler_3d_backward: {<<: *sampling_gradient, family: sampling_3d, results: [grad_input, grad_grid]}

  pixel_shuffle:
    family: shuffling
    args: {self: [n, c * upscale_factor * upscale_factor, h, w], upscale_factor: 2}
    options: {upscale_factor: [1, 3], unbatched: {self: [c * 4, h, w]}, nested: {self: [3, n, c * 4, h, w]}}
    errors: {channels: {self: [n, 7, h, w]}}
    variants: {deep: {family: six_dimensions, args: {self: [3, 2, n, c * 4, h, w]}}}
    exclude:
      - {backward: true, dims: [n], sizes: [empty], cpu_wrong: true,
         reason: "its gradient is pixel_unshuffle, for which the CPU returns an empty batch in the input's shape"}
  pixel_unshuffle:
    family: shuffling
    args: {self: [n, c, h * downscale_factor, w * downscale_factor], downscale_factor: 2}
    options: {downscale_factor: [1, 3], unbatched: {self: [c, h * 2, w * 2]}, nested: {self: [3, n, c, h * 2, w * 2]}}
    errors: {size: {self: [n, c, 7, 4]}}
    variants: {deep: {family: six_dimensions, args: {self: [3, 2, n, c, h * 2, w * 2]}}}
    exclude: [{dims: [n], sizes: [empty], cpu_wrong: true, reason: for an empty batch the CPU returns the input's shape}]
  channel_shuffle: &channel_shuffle
    family: shuffling
    args: {self: [n, c * groups, h, w], groups: 3}
    options: {groups: [1, 4], sequence: {self: [n, c * groups, w]}}
    errors: {channels: {self: [n, 7, h, w]}}
    variants: {deep: {family: six_dimensions, args: {self: [n, c * groups, 3, 2, h, w]}}}
  native_channel_shuffle: {<<: *channel_shuffle, differentiable: false}
