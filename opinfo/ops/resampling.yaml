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
    without: ["*=32835", "*=65603", "!*/float32/*=65603", "!*/*/w=65603", "*/*16/total=*", "*/int32/total=*"]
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
    without: ["!*=huge", "!w=65603", "*=65603,all=transposed"]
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
    # The CPU's kernel writes out of bounds in a strided `out`, and refuses a single pixel.
    without: ["*=wide", "*=float64", "total=*", "*.out/*/*", "*single"]
  resize_3d:
    family: resize_1d
    dims: {n: 2, c: [3, 1], d: [3, 1], h: [5, 1], w: [7, 1]}
    let: {extent: [d, h, w], doubled: [2 * d, 2 * h, 2 * w], larger: [4, 8, 11], smaller: [2, 3, 4]}
    slowness: 8
    without: ["backward,?=65603"]

  # Points lie well away from the whole and half pixels at which a result or its gradient jumps,
  # and reach two pixels past each edge.
  sampling_2d:
    family: costly
    dims: {n: 2, c: [3, 1], h: [5, 2, 1091], w: [7, 2, 1091], rows: [4, 1], columns: [6, 1]}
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
    # A 16-bit coordinate cannot tell the pixels of a long axis apart. A pixel outside the image
    # may be passed over, or read with a weight of zero.
    without: ["*/*float16/h=*", "*/*float16/w=*", "*/*float16/d=*", "*=inf", "total=*",
              # So scaled, points fall on the jumps. Where one past any integer lies is open.
              "grid=denormal", "grid=huge", "grid=spreading_*"]
  sampling_3d:
    family: sampling_2d
    dims: {n: 2, c: [3, 1], d: [4, 2, 1091], h: [5, 2, 1091], w: [7, 2, 1091], rows: [4, 1, 4163], columns: [6, 1]}
    without: ["backward,*=65603"]
    let:
      points: [n, 3, rows, columns]
      z: "(indices(points, 2 * d + 8) + values(points, -2.7, -2.3, dtype=float64) - corner) / (d - corner) - 1"
    args: {input: [n, c, d, h, w], grid: "cast(stack([x, y, z], -1))", grad_output: [n, c, 3, rows, columns]}
    options: {interpolation_mode: [1], cubic_reflected: ~}
    errors: {batch: {input: [n + 1, c, d, h, w]}}

  shuffling:
    family: movement
    dims: {n: 2, c: [2, 1], h: [3, 1], w: [5, 1]}
    without: ["nested,all=channels_last", "*=32835"] # that format is for one batch dimension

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
    without: ["*=large", "*=denormal"]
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
    without: ["!*=large", "!*=denormal", "*=tiny", "*=ties"]
  upsample_nearest2d: {<<: *nearest, family: resize_2d}
  upsample_nearest2d.vec: {<<: *nearest, family: resize_2d, without: ["total=*", "?=65603"]}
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

  # At an edge a neighbour has a weight of zero, so an infinite one may or may not give NaN.
  upsample_linear1d: {family: resize_1d, without: ["*=inf"]}
  upsample_bilinear2d:
    family: resize_2d
    without: ["*=inf"]
    variants: {bytes: {family: resize_bytes, holds: ["abs(upsample_bilinear2d.default(pixels, output_size, align_corners, scales_h, scales_w) - out[0]) < 2"]}}
  upsample_bilinear2d.vec: {family: resize_2d, without: ["*=inf", "total=*", "?=65603"]}
  upsample_bicubic2d:
    family: resize_2d
    without: ["*=inf", "*/float16/total=*"]
    variants: {bytes: {family: resize_bytes, holds: ["abs(upsample_bicubic2d.default(pixels, output_size, align_corners, scales_h, scales_w) - out[0]) < 2"]}}
  upsample_trilinear3d: {family: resize_3d, without: ["*=inf"]}
  upsample_linear1d_backward: &interpolating_gradient {family: resize_1d, differentiable: false, without: ["*=inf"]}
  upsample_bilinear2d_backward: {<<: *interpolating_gradient, family: resize_2d}
  upsample_bicubic2d_backward: {<<: *interpolating_gradient, family: resize_2d, length: 64, without: ["*=inf", "total=*"]}
  upsample_trilinear3d_backward: {<<: *interpolating_gradient, family: resize_3d, length: 64}
  # A filter may be cut off before or after its weights of zero.
  _upsample_bilinear2d_aa: &filtering {family: resize_2d, dtypes: [float32, float64], length: 64, without: ["*=inf", "*=nan", "total=*", "h=65603", "c=65603", "backward,?=65603"]}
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
    # A weight of zero or a point outside may be passed over, and a float16 partial sum may overflow.
    without: ["*=nan", "*=spreading_*", "*/float16/*=far"]
  grid_sampler_3d_backward: {<<: *sampling_gradient, family: sampling_3d, results: [grad_input, grad_grid]}

  pixel_shuffle:
    family: shuffling
    args: {self: [n, c * upscale_factor * upscale_factor, h, w], upscale_factor: 2}
    options: {upscale_factor: [1, 3], unbatched: {self: [c * 4, h, w]}, nested: {self: [3, n, c * 4, h, w]}}
    errors: {channels: {self: [n, 7, h, w]}}
    variants: {deep: {family: six_dimensions, args: {self: [3, 2, n, c * 4, h, w]}}}
    without: ["backward,n=0"] # its gradient is pixel_unshuffle
  pixel_unshuffle:
    family: shuffling
    args: {self: [n, c, h * downscale_factor, w * downscale_factor], downscale_factor: 2}
    options: {downscale_factor: [1, 3], unbatched: {self: [c, h * 2, w * 2]}, nested: {self: [3, n, c, h * 2, w * 2]}}
    errors: {size: {self: [n, c, 7, 4]}}
    variants: {deep: {family: six_dimensions, args: {self: [3, 2, n, c, h * 2, w * 2]}}}
    without: ["n=0"] # for an empty batch the CPU returns the input's shape
  channel_shuffle: &channel_shuffle
    family: shuffling
    args: {self: [n, c * groups, h, w], groups: 3}
    options: {groups: [1, 4], sequence: {self: [n, c * groups, w]}}
    errors: {channels: {self: [n, 7, h, w]}}
    variants: {deep: {family: six_dimensions, args: {self: [n, c * groups, 3, 2, h, w]}}}
  native_channel_shuffle: {<<: *channel_shuffle, differentiable: false}
