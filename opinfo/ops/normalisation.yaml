# Normalisations. Backends keep the statistics of 16-bit inputs in different dtypes, so these are
# compared in the result's.
families:
  normalising:
    family: summing
    args: {eps: 1e-5}
    # Far from zero, a variance found as the difference of two sums cancels.
    options: {eps: [0.5], weight: [None], bias: [None], plain: {weight: None, bias: None}, shifted: {input: "values(sizes, 100, 101)"}}
    spreads: true
    exclude:
      - {given: [inf], reason: "the mean of an infinity is infinite or NaN, depending on how it is accumulated"}
      - {dtypes: [reduced], words: [shifted], reason: 16 bits cannot tell those values apart}
  batch_norm:
    family: normalising
    dims: {n: [3, 1], c: [5, 1], h: [4, 1], w: [7, 4]}
    let: {sizes: [n, c, h, w]}
    args: {input: values(sizes), weight: [c], bias: [c], running_mean: [c], running_var: "values([c], 0.5, 2)", momentum: 0.1, training: true}
    options:
      training: []
      momentum: [0.75]
      features: {sizes: [9, c]}
      sequence: {sizes: [n, c, w]}
      volume: {sizes: [n, c, 2, h, w]}
      # As under autocast.
      wide_parameters:
        weight: "values([c], dtype=float32)"
        bias: "values([c], dtype=float32)"
        running_mean: "values([c], dtype=float32)"
        running_var: "values([c], 0.5, 2, dtype=float32)"
    differentiable: [input, weight, bias]
    differentiated: [0]
    length: "product(shape(input)) // shape(input)[1]"
    exclude:
      - {words: [twice], with: [weight=None], reason: "torch's formula raises for a bias with no weight", cpu_wrong: true}
      - {forms: [out], dtypes: [reduced], except: {words: [wide_parameters]},
         reason: backends agree on the statistics' dtype only for float32 parameters}
      - {dtypes: [float32, float64], words: [wide_parameters], reason: the option is for 16-bit inputs}
      - {operands: [running_mean, running_var], given: [float64],
         reason: &any_statistics a backend may take running statistics of any floating-point dtype}
      - {ops: [batch_norm_update_stats], operands: [input], given: [float64], reason: *any_statistics}
      - {words: [training=false], with: [untracked], reason: evaluation needs running statistics}
  # Out of training, the saved statistics are unspecified.
  frozen_batch_norm:
    family: batch_norm
    args: {training: false}
    options: {momentum: ~}
    compare: ["out[0]"]
    saves: ~
    length: 1
  updating_batch_norm:
    family: batch_norm
    mutates: [running_mean, running_var]
    exclude: &written_lazily
      - {operands: [running_mean, running_var], given: [neg], reason: torch cannot write through a lazy negation here}
    compare: ["out[0]", "type_as(out[1], out[0])", "type_as(out[2], out[0])", "out[-2]", "out[-1]"]
    saves: [1, 2]
  # The statistics of 16-bit inputs are float32 on every backend only when the parameters are too.
  batch_norm_gradient:
    family: batch_norm
    differentiable: false
    let:
      kept: pick(is_reduced, float32, T)
      # A traced call may have no running statistics.
      unit: "pick(running_var != None, ones_like(running_var), pick(weight != None, ones_like(weight), new_ones(input, [shape(input)[1]])))"
      measured: "native_batch_norm(input, unit, None, None, None, True, 0.1, eps)"
      # Out of training a backend may read either the saved statistics or the running ones, so they agree.
      saved: "pick(learning, measured, [None, running_mean, rsqrt(running_var + eps)])"
    args:
      grad_out: values(sizes)
      input: "values(sizes, -4, 4)"
      weight: "values([c], dtype=kept)"
      running_mean: "values([c], dtype=kept)"
      running_var: "values([c], 0.5, 2, dtype=kept)"
      save_mean: saved[1]
      save_invstd: saved[2]
      output_mask: [true, weight != None, true]
    options:
      wide_parameters: ~
      weight: ~
      plain: ~
      input_only: {output_mask: [true, false, false]}
      parameters_only: {output_mask: [false, true, true]}
    compare: &asked_for ["pick(output_mask[0], out[0], None)", "pick(output_mask[1], out[1], None)", "pick(output_mask[2], out[2], None)"]
  layer_norm:
    family: normalising
    batch: [3, 5]
    ranks: [0, 7]
    # A multiple of 4 reaches vectorised kernels; the long sizes are odd.
    dims: {w: [12, 4]}
    let: {sizes: "[..., *normalized_shape]"}
    args: {input: values(sizes), normalized_shape: [w], weight: values(normalized_shape), bias: values(normalized_shape)}
    options: {normalized_shape: [[7], [3, 5], [1024]]}
    errors: {shape: {input: [..., w + 1]}, weight: {weight: [w + 1]}}
    differentiated: [0]
    length: product(normalized_shape)
    exclude: [{words: [twice], with: [weight=None], reason: "torch's formula raises for a bias with no weight", cpu_wrong: true}]
  group_norm:
    family: normalising
    dims: {n: [2, 1], group: [3, 1], c: [2, 1], h: [4, 1], w: [7, 4]}
    let: {sizes: [n, group * c, h, w]}
    args:
      input: values(sizes)
      weight: [group * c]
      bias: [group * c]
      N: shape(input)[0]
      C: shape(input)[1]
      HxW: product(shape(input)) // (N * C)
    options: {features: {sizes: [n, group * c], c: 8}, volume: {sizes: [n, group * c, 2, h, w]}}
    differentiated: [0]
  weight_norm:
    family: summing
    dims: {m: [5, 1], n: [7, 2]}
    let: {sizes: [m, n], gains: [m, 1]}
    args: {dim: 0}
    options:
      last: {dim: 1, gains: [1, n]}
      filters: {sizes: [m, n, 3, 2], gains: [m, 1, 1, 1]}
    errors: {dim: ~}
    differentiated: [0]
    spreads: true
    exclude:
      - {given: [inf, zeros, ties, tiny], except: {backward: true, operands: [incoming]},
         reason: a norm of zero or infinity makes the quotient undefined}
      - {given: [transposed, sliced, padded, expanded], except: {backward: true, operands: [incoming]},
         reason: these kernels take only contiguous operands}

ops:
  native_batch_norm:
    results: [output, mean, invstd]
    family: updating_batch_norm
    variants:
      frozen: {family: frozen_batch_norm, mutates: false, exclude: [{sizes: [largest], reason: too slow}]}
      deep: &deep {family: six_dimensions, let: {sizes: [n, c, 3, 2, h, w]}}
  _native_batch_norm_legit: {family: updating_batch_norm, variants: {deep: *deep}, results: [output, mean, invstd]}
  _native_batch_norm_legit.no_stats:
    results: [output, mean, invstd]
    family: batch_norm
    compare: &with_statistics ["out[0]", "type_as(out[1], out[0])", "type_as(out[2], out[0])"]
    saves: [1, 2]
    exclude: [{sizes: [largest], reason: too slow}]
  _native_batch_norm_legit_no_training:
    family: frozen_batch_norm
    exclude: [{sizes: [largest], reason: too slow}]
    results: [output, mean, invstd]
  _batch_norm_with_update: {family: updating_batch_norm, options: {weight: ~, bias: ~, plain: ~}, variants: {deep: *deep}, results: [output, mean, invstd, reserve]}
  # The public op is the one that reaches a vendor's library.
  batch_norm:
    family: batch_norm
    mutates: [running_mean, running_var]
    exclude: *written_lazily
    args: {cudnn_enabled: true}
    options: {training: [false], untracked: {running_mean: None, running_var: None}}
    errors: {weight: {weight: [c + 1]}}
  batch_norm_update_stats:
    results: [mean, var]
    family: batch_norm
    differentiable: false
    mutates: [running_mean, running_var]
    exclude: *written_lazily
    options: {untracked: {running_mean: None, running_var: None}}
    compare: ["type_as(out[0], input)", "type_as(out[1], input)", "out[2]", "out[3]"]
  native_batch_norm_backward:
    results: [grad_input, grad_weight, grad_bias]
    family: batch_norm_gradient
    let: {learning: train}
    args: {train: true}
    options: {weight: [None]}
    # In training, the forward op would write to the running statistics.
    forward: "native_batch_norm(input, pick(weight != None, weight, unit), None, pick(train, None, running_mean), pick(train, None, running_var), train, 0.1, eps)"
    saved: [_, save_mean, save_invstd]
  batch_norm_backward:
    results: [grad_input, grad_weight, grad_bias]
    family: batch_norm_gradient
    let: {learning: update}
    args: {update: true, save_var: "saved[2]", reserve: "empty([0], dtype=uint8)"}
    exclude:
      - {operands: [reserve], reason: it is private to a vendor's library}
      - {dtypes: [float16], given: [channels_last], reason: a vendor's library may need `reserve` for it}
      - {sizes: [largest], reason: too slow}

  native_layer_norm:
    family: layer_norm
    compare: *with_statistics
    saves: [1, 2]
    exclude: [{forms: [out], dtypes: [reduced], reason: backends keep the statistics of 16-bit inputs in different dtypes}]
    results: [output, mean, rstd]
  # Backends want the statistics of 16-bit inputs in different dtypes; native_layer_norm's gradients cover those.
  native_layer_norm_backward:
    results: [grad_input, grad_weight, grad_bias]
    family: layer_norm
    dtypes: [float32, float64]
    differentiable: false
    let: {saved: "native_layer_norm(input, normalized_shape, None, None, 1e-5)"}
    args: {grad_out: values(sizes), input: "values(sizes, -4, 4)", mean: "saved[1]", rstd: "saved[2]", output_mask: [true, weight != None, bias != None]}
    options: {input_only: {output_mask: [true, false, false]}, parameters_only: {output_mask: [false, true, true]}}
    errors: {shape: ~}
    forward: "native_layer_norm(input, normalized_shape, weight, bias, 1e-5)"
    saved: [_, mean, rstd]
    compare: *asked_for
    length: "most(product(normalized_shape), product(shape(mean)))"
  rms_norm: {family: layer_norm, options: {plain: ~, default_eps: {eps: None}}}
  # In torch 2.8 this name is an op of MPS alone, with other arguments.
  _fused_rms_norm:
    family: layer_norm
    only_torch: ">=2.9"
    options: {plain: ~}
    errors: {shape: ~, weight: ~}
    compare: ["out[0]"]
    exclude: [{sizes: [largest], reason: too slow}]
    results: [output, rstd]

  native_group_norm:
    results: [output, mean, rstd]
    family: group_norm
    compare: *with_statistics
    saves: [1, 2]
    errors: {weight: {weight: [group * c + 1]}}
    length: "C * HxW // group"
    exclude:
      - {backward: true, words: [weight=None], cpu_wrong: true,
         reason: torch 2.11's CPU raises for the gradient of a bias that has no weight}
  native_group_norm_backward:
    results: [grad_input, grad_weight, grad_bias]
    family: group_norm
    dtypes: [float32, float64]
    differentiable: false
    let: {saved: "native_group_norm(input, None, None, N, C, HxW, group, 1e-5)"}
    args: {grad_out: values(sizes), input: "values(sizes, -4, 4)", mean: "saved[1]", rstd: "saved[2]", output_mask: [true, weight != None, weight != None]}
    options: {plain: ~, input_only: {output_mask: [true, false, false]}, parameters_only: {output_mask: [false, true, true]}}
    forward: "native_group_norm(input, weight, None, N, C, HxW, group, 1e-5)"
    saved: [_, mean, rstd]
    compare: *asked_for
    length: "most(N, C // group) * HxW"
    exclude:
      - {words: [parameters_only], given: [channels_last], cpu_wrong: true,
         reason: torch 2.11's CPU crashes when the input takes no gradient}

  _weight_norm_interface: {family: weight_norm, args: {v: divisors(sizes), g: values(gains)}, compare: ["out[0]", "type_as(out[1], out[0])"], saves: [1], results: [weight, norm]}
  _weight_norm_interface_backward:
    results: [grad_v, grad_g]
    family: weight_norm
    differentiable: false
    args: {grad_w: values(sizes), saved_v: "divisors(sizes, -4, 4)", saved_g: values(gains), saved_norms: "_weight_norm_interface(saved_v, saved_g, dim)[1]"}
    forward: _weight_norm_interface(saved_v, saved_g, dim)
    saved: [_, saved_norms]

left_out:
  _batch_norm_no_update: torch calls the CPU kernel for it on every device
  _fused_rms_norm_backward: has no CPU kernel; the gradients of rms_norm reach it
  cudnn_batch_norm: has no CPU kernel; batch_norm reaches it
  cudnn_batch_norm_backward: has no CPU kernel; the gradients of batch_norm reach it
